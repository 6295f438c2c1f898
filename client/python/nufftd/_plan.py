"""Many transforms on the same points."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ._errors import bad_value
from ._handle import Owner
from ._jobs import APPLY, BIND, Progress, describe, pack, perform, read_integer, read_real
from ._libraries import ArrayLike, wrap
from ._native import Array
from ._nufft import Modes, make_job, name_axes, read_modes, read_parameters

_PRECISIONS = {np.dtype(np.complex64): "single", np.dtype(np.complex128): "double"}

# Each apply job, by its names for `data` and for `out`.
_JOBS = {
    names: make_job(APPLY, 0, {names[0]: "data", names[1]: "out"}, queued=True, quiet=True)
    for names in ("cf", "fc", "fg")
}
_OTHER = make_job(APPLY, 0, {"c": "data", "f": "out"}, quiet=True)


class Solution(NamedTuple):
    """What `Plan.solve` found. With several images, the figures are those of the worst."""

    f: Any
    converged: bool
    iterations: int
    residual: float  # of the normal equations, as a share of their right side
    toeplitz: bool  # whether A^H W A ran as a Toeplitz embedding


def _given(**arrays: Any) -> dict[str, Any]:
    return {name: array for name, array in arrays.items() if array is not None}


class Plan(Owner):
    """A transform whose points are sorted once, for many calls of `execute`.

    nufft_type      1, 2 or 3.
    n_modes_or_dim  The shape of the modes or, for type 3, the number of dimensions.
    n_trans         How many stacked vectors each call transforms.
    eps             The relative error allowed.
    isign           The sign in the exponent: by default -1 for type 2, and otherwise +1.
    dtype           complex128 or complex64.
    real            The values at the points are real, and the last axis keeps the modes 0 to n//2.
    options         `modeord=1` for modes in FFT order; `server` to name a daemon or "embedded";
                    `nthreads` for the most threads to use in this process.

    The plan is freed with its last reference, by `close`, or at the end of a `with` block.
    Threads that share a plan take turns.
    """

    def __init__(
        self,
        nufft_type: int,
        n_modes_or_dim: Modes,
        n_trans: int = 1,
        eps: float = 1e-6,
        isign: int | None = None,
        dtype: DTypeLike = "complex128",
        *,
        real: bool = False,
        **options: Any,
    ) -> None:
        super().__init__()
        self._type, self._dtype = read_integer("nufft_type", nufft_type), np.dtype(dtype)
        sizes = read_modes(n_modes_or_dim)
        if self._type == 3 and len(sizes) != 1:
            raise bad_value("n_modes_or_dim", f"is {sizes}, but a type 3 plan takes the dimension")
        if self._dtype not in _PRECISIONS:
            raise bad_value("dtype", f"is {self._dtype}, but must be complex64 or complex128")
        self._dim, self._n_modes = (sizes[0], ()) if self._type == 3 else (len(sizes), sizes)
        self._n_trans, self._real = read_integer("n_trans", n_trans), bool(real)
        self._server = options.get("server")
        self._model: Array | None = None  # the points, without their data
        self._adjoint = False  # new points are readied for the direction that was used last

        self._parameters = read_parameters(self._type, eps, isign, real, options)
        self._parameters.update(dim=self._dim, precision=_PRECISIONS[self._dtype])
        self._parameters.update(vectors=self._n_trans, modes=self._n_modes[::-1] or None)
        job = make_job(BIND, self._dim, {})
        describe(job, pack(job, self._parameters | {"points": 0}), [], None)
        self._bind = job._replace(quiet=True)
        self._forward, self._backward = (self._pack(adjoint=flag) for flag in (False, True))

    type = property(lambda self: self._type, doc="1, 2 or 3.")
    dim = property(lambda self: self._dim, doc="The number of dimensions.")
    n_modes = property(lambda self: self._n_modes, doc="The shape of the modes; () for type 3.")
    n_trans = property(lambda self: self._n_trans, doc="How many vectors each call transforms.")
    dtype = property(lambda self: self._dtype, doc="That of the modes.")
    real = property(lambda self: self._real, doc="Whether the values at the points are real.")

    def setpts(
        self,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        z: ArrayLike | None = None,
        s: ArrayLike | None = None,
        t: ArrayLike | None = None,
        u: ArrayLike | None = None,
        *,
        offsets: ArrayLike | None = None,
    ) -> None:
        """Copies the points and, for type 3, the frequencies. Points on a GPU put the plan there.

        With `offsets`, each of the `n_trans` vectors has points of its own: vector i has those from
        offsets[i] up to offsets[i + 1]. The values at the points are then one flat array.
        """
        given = {"x": x, "y": y, "z": z, "s": s, "t": t, "u": u}
        axes = name_axes(self._dim, "xyz") | name_axes(self._dim * (self._type == 3), "stu")
        coordinates = {name: given.pop(label) for name, label in axes.items()}
        for label, value in given.items():
            if value is not None and np.size(value):
                reason = f"is given, but a {self._dim}D plan of type {self._type} takes no {label}"
                raise bad_value(label, reason)
        arrays = wrap(coordinates | _given(offsets=offsets), self._bind.terms)
        with self._handle.change("setpts"):
            parameters = pack(self._bind, self._parameters | {"adjoint": self._adjoint})
            perform(self._bind, parameters, arrays, self._server, self._handle)
            self._model = arrays[0]
            self._model.drop()

    def execute(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Transforms `n_trans` vectors: strengths for types 1 and 3, or modes for type 2."""
        self._adjoint = False
        return self._apply("fc" if self._type == 2 else "cf", self._forward, data, out)

    def execute_adjoint(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Applies the conjugate transpose, to data shaped like the result of `execute`. For real
        data it is the transform of the other type, with the sign reversed."""
        self._adjoint = True
        return self._apply("cf" if self._type == 2 else "fc", self._backward, data, out)

    def density_weights(self, iterations: int = 10) -> Any:
        """Positive weights that make up for the points' uneven density, so that A^H W A is near the
        identity. They are of the points' kind. The plan must be of type 1 or 2."""
        parameters = self._pack(action="density", iterations=read_integer("iterations", iterations))
        with self._handle.turn():
            return perform(_OTHER, parameters, [], None, self._handle, model=self._model)["weights"]

    def set_weights(self, weights: ArrayLike | None) -> None:
        """Copies a weight for each point, as the W of `normal` and `solve`. None means ones, as
        after each `setpts`."""
        arrays = wrap(_given(weights=weights), {})
        with self._handle.change("set_weights"):
            perform(_OTHER, self._pack(action="weigh"), arrays, None, self._handle)

    def normal(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Applies A^H W A to `n_trans` vectors of modes, where A is this type 2 transform."""
        return self._apply("fg", self._pack(action="normal"), data, out)

    def solve(
        self,
        data: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        maps: ArrayLike | None = None,
        tikhonov: float = 0,
        iterations: int = 100,
        rtol: float | None = None,
        progress: Progress | None = None,
        out: ArrayLike | None = None,
    ) -> Solution:
        """Finds the modes f that minimise sum(weights |A f - data|^2) + tikhonov sum(|f|^2), where
        A is this type 2 transform, by conjugate gradients from zero.

        data        `n_trans` vectors of values at the points. Each is a problem of its own.
        weights     One for each point, none negative; by default those of `set_weights`.
        maps        Sensitivities of shape (coils, *n_modes). Data of shape (..., coils, points) are
                    then fitted by A (maps f), and f has no axis of coils.
        iterations  The most to take.
        rtol        The residual to stop at: at least `eps`, and by default 10 times that. With 0,
                    the solve takes exactly `iterations`.
        progress    Is called with a fraction from 0 to 1. An exception from it cancels the solve.

        If the residual does not reach `rtol`, there is a ConvergenceWarning.
        """
        parameters = self._pack(
            action="solve",
            tikhonov=read_real("tikhonov", tikhonov),
            iterations=read_integer("iterations", iterations),
            rtol=None if rtol is None else read_real("rtol", rtol),
        )
        arrays = wrap({"c": data} | _given(maps=maps, weights=weights, f=out), _OTHER.terms)
        if maps is not None and len(arrays[0].shape) < 2:
            raise bad_value("data", "is one vector, but with maps it needs an axis of coils")
        with self._handle.turn():
            results = perform(_OTHER, parameters, arrays, None, self._handle, progress)
        outcome, taken, residual, toeplitz = results["report"].tolist()[:4]
        return Solution(results["f"], outcome == 0, int(taken), residual, bool(toeplitz))

    def _pack(self, adjoint: bool = False, **parameters: Any) -> bytes:
        return pack(_OTHER, {"vectors": self._n_trans, "adjoint": adjoint, **parameters})

    def _apply(self, names: str, parameters: bytes, data: Any, out: Any) -> Any:
        job = _JOBS[names]
        given = {names[0]: data} if out is None else {names[0]: data, names[1]: out}
        arrays = wrap(given, job.terms)
        with self._handle.turn():
            return perform(job, parameters, arrays, None, self._handle)[names[1]]
