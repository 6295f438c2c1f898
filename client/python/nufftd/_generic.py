"""Any operator by its name, with the parameters and arrays that the engine gives it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _jobs, _native
from ._handle import Owner
from ._jobs import APPLY, BIND, RUN, Job, Progress, pack, perform
from ._libraries import TYPES, ArrayLike, ArraySpec, wrap

Arrays = Mapping[str, ArrayLike]


def _describe(job: Job, arrays: Arrays, parameters: Any, plan: Any) -> dict[str, ArraySpec]:
    listed = wrap(dict(arrays), {})
    _jobs.describe(job, pack(job, parameters), listed, plan)
    return {a.name: ArraySpec(a.shape, TYPES[a.wanted], a.output) for a in listed}


def describe(operator: str, arrays: Arrays, /, **parameters: Any) -> dict[str, ArraySpec]:
    """The shape and the type of each array of a job, outputs included. It checks the job, but runs
    nothing. An ArraySpec may stand in for an array."""
    return _describe(Job(operator, RUN, {}), arrays, parameters, None)


def run(
    operator: str,
    arrays: Arrays,
    /,
    *,
    server: str | None = None,
    progress: Progress | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """Runs a job, and returns its outputs by name. Any that `arrays` has are filled in place.

    spectrum = nufftd.run("fft", {"input": a}, inverse=True)["output"]
    """
    job = Job(operator, RUN, {})
    return perform(job, pack(job, parameters), wrap(dict(arrays), {}), server, None, progress)


class Bound(Owner):
    """What `bind` has kept. It is shared and freed as a Plan is."""

    def __init__(self, operator: str) -> None:
        super().__init__()
        self._job = Job(operator, APPLY, {}, quiet=True)

    def describe(self, arrays: Arrays, /, **parameters: Any) -> dict[str, ArraySpec]:
        """As nufftd.describe, for `apply`."""
        with self._handle.turn():
            return _describe(self._job, arrays, parameters, self._handle)

    def apply(
        self, arrays: Arrays, /, *, progress: Progress | None = None, **parameters: Any
    ) -> dict[str, Any]:
        """As nufftd.run, with the arrays and the parameters that were bound."""
        job, handle = self._job, self._handle
        packed, listed = pack(job, parameters), wrap(dict(arrays), {})
        with handle.turn():
            _jobs.describe(job, packed, described := listed.copy(), handle)
            if any(array.output for array in described):
                return perform(job, packed, listed, None, handle, progress)
        with handle.change("apply"):  # a job with no output is there to change what is bound
            return perform(job, packed, listed, None, handle, progress)


def bind(
    operator: str, arrays: Arrays, /, *, server: str | None = None, **parameters: Any
) -> Bound:
    """Copies an operator's lasting arrays, such as a NUFFT's points, for many calls of `apply`."""
    job, bound = Job(operator, BIND, {}), Bound(operator)
    perform(job, pack(job, parameters), wrap(dict(arrays), {}), server, bound._handle)
    return bound


class Status(NamedTuple):
    server: str  # an endpoint, or "embedded"
    chosen_by: str  # such as "NUFFT_SERVER"
    version: str
    device: str  # "cpu" or "cuda:N"
    description: str
    jobs_done: int  # by a daemon, for all its clients


def status(server: str | None = None) -> Status:
    """Says where calls on host arrays would run. Raises `ServerError` if that daemon is absent."""
    fault, fields = _native.status(server)
    if fault:
        _jobs.report(fault, Job("", RUN, {}), [])
    return Status(*fields)
