from collections.abc import Callable
from typing import Any, Self

import numpy as np

from . import _arrays
from ._cuda import Stream

class Array:
    name: str
    given: Any  # the caller's object
    data: Any  # that, or the array that it has been converted to
    shape: tuple[int, ...]
    dtype: np.dtype[Any]  # what the given elements count as
    gpu: int  # the device's number, or -1

def wrap(name: str, data: Any, /) -> _arrays.Array:
    """The argument as an Array of numbers."""

def read_coordinates(names: str, values: tuple[Any, ...], /) -> list[_arrays.Array]:
    """Real vectors of one length, in C's order of axes."""

def is_single(*arrays: Array) -> bool:
    """True if single precision holds all of them exactly. As in NumPy, integers ask for double."""

def pack_problem(
    kind: int,
    dim: int,
    single: bool,
    sign: int,
    vectors: int,
    eps: float,
    points: int,
    sizes: tuple[int, ...],
    options: bytes,
    /,
) -> bytes:
    """A problem of native/problem.h. `sizes` has the modes, or the number of targets."""

def check_problem(problem: bytes, /) -> None:
    """Raises, or warns of, whatever libnufft finds in the parameters."""

class Handle:
    streams: dict[int, Stream]  # those that `perform` has used, by their address
    def __new__(cls, problem: bytes) -> Self: ...
    def free(self) -> None: ...
    def identify(self) -> tuple[int, int]:
        """The number of the plan's slot, and its serial."""

    def set_bytes(self, c: int, f: int, /) -> None:
        """The sizes that XLA's arrays must have. Only for an action of `perform`."""

    def xla_gpus(self) -> int:
        """A bit for each GPU on which XLA has queued the plan's work."""

def perform(
    action: bytes | int | Callable[..., None],
    inputs: list[_arrays.Array],
    dtypes: tuple[np.dtype[Any], ...],
    result: tuple[int, ...] | Array | None,
    plan: Handle = ...,
    /,
) -> Any:
    """Makes one call, in the order of its arrays' streams, and returns the result.

    action  A problem, for a one-shot; a verb of the plan; or a function. That is given the plan's
            address or else the stream's or None, the result's, and each input's.
    dtypes  Of the result, and then of each input. The last serves for any more.
    result  An array to fill, None, or the shape of a new array. That is of the kind of the first
            input that is not NumPy's.
    """

def xla_handlers() -> dict[str, tuple[object, object]]:
    """For each of XLA's platforms, the custom calls for a one-shot and for a plan."""

def last_error(status: int, dim: int, /) -> str:
    """libnufft's message for this thread's last call, in Python's order of `dim` axes."""

def call(
    function: Callable[..., int],
    arguments: tuple[Any, ...],
    progress: Callable[[float], object] | None,
    /,
) -> int:
    """Calls a function of libnufft, and raises whatever `progress` or a signal handler raised."""

def options(
    stream: int,
    interruptible: bool,
    server: str | None,
    modeord: int,
    spread_only: bool,
    upsampfac: float,
    real: bool,
    /,
) -> bytes:
    """A nufft_opts."""

def status(options: bytes, /) -> tuple[int, tuple[str, str, str, str, str, int]]:
    """The result of nufft_get_status, and the fields of a Status."""
