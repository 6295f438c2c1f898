"""Many transforms on the same points."""

import functools
import math
from ctypes import byref, c_int, c_int64, c_void_p, sizeof
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array, DType, Shape, read_result
from ._errors import TOLERANCE_STATUS, ArgumentError, ConvergenceWarning, StateError
from ._handle import ADJOINT, EXECUTE, NORMAL, Handle
from ._library import Function, Progress, call, declare, integer, report
from ._native import pack_problem, perform, read_coordinates, wrap
from ._one_shots import ArrayLike
from ._options import pack_options
from ._shapes import (
    DOUBLE,
    SINGLE,
    Modes,
    Precision,
    halve,
    read_modes,
    read_offsets,
    read_sign,
    read_stack,
    require_real,
    require_shape,
)
from ._solver import Solution, SolveOptions, SolveReport, read_maps, read_weights


class _Functions(NamedTuple):
    setpts: Function
    setpts_ragged: Function
    density_weights: Function
    set_weights: Function
    solve: Function


@functools.cache
def _declare(precision: Precision) -> _Functions:
    prefix, pointer = precision.prefix, c_void_p
    coordinates = [c_int64, pointer, pointer, pointer]
    return _Functions(
        declare(f"{prefix}_setpts", pointer, *coordinates, *coordinates),
        declare(f"{prefix}_setpts_ragged", pointer, *coordinates, pointer),
        declare(f"{prefix}_density_weights", pointer, c_int, pointer),
        declare(f"{prefix}_set_weights", pointer, pointer),
        declare(f"{prefix}_solve", pointer, pointer, pointer, pointer, pointer),
    )


def _pack_axes(arrays: list[Array], addresses: tuple[int, ...]) -> list[int]:
    return [arrays[0].shape[0] if arrays else 0, *addresses, *[0] * (3 - len(arrays))]


class Plan:
    """A transform whose points are sorted once, for many calls of `execute`.

    nufft_type      1, 2 or 3.
    n_modes_or_dim  The shape of the modes or, for type 3, the number of dimensions.
    n_trans         How many stacked vectors each call transforms.
    eps             The relative error allowed.
    isign           The sign in the exponent: by default -1 for type 2, and otherwise +1.
    dtype           complex128 or complex64.
    real            The values at the points are real, and the last axis keeps the modes 0 to n//2.
    options         `modeord=1` for modes in FFT order; `server` to name a daemon or "embedded".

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
        self.type = integer("nufft_type", nufft_type)
        if self.type == 3 and np.size(n_modes_or_dim) != 1:  # type: ignore[arg-type]
            raise ArgumentError(f"a type 3 plan takes the dimension, not {n_modes_or_dim}")
        sizes = read_modes(n_modes_or_dim)
        self.dim = integer("the dimension", sizes[0]) if self.type == 3 else len(sizes)
        self.n_modes: Shape = () if self.type == 3 else sizes
        self.n_trans = integer("n_trans", n_trans)
        self.dtype: DType = np.dtype(dtype)
        if self.dtype not in (SINGLE.complex, DOUBLE.complex):
            raise ArgumentError(f"dtype is {self.dtype}, but must be complex64 or complex128")
        self._precision = SINGLE if self.dtype == SINGLE.complex else DOUBLE
        self._functions = _declare(self._precision)
        self.real = bool(real)
        self._c_type = self._precision.real if real else self._precision.complex
        self._shapes: tuple[Shape, Shape] | None = None  # of one vector of c, and of f
        self._ragged = False

        sign = (-1 if self.type == 2 else 1) if isign is None else read_sign(isign)
        parameters = self.type, self.dim, self._precision is SINGLE, sign, self.n_trans, eps
        self._handle = Handle(
            pack_problem(*parameters, 0, sizes, pack_options(options, None, real))
        )
        self._token = self._handle.make_token()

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
        sources = self._read_axes("xyz", (x, y, z), self.dim)
        frequencies = self._read_axes("stu", (s, t, u), self.dim if self.type == 3 else 0)
        inputs, dtypes = [*sources, *frequencies], [self._precision.real] * (1 + self.dim)
        if offsets is not None:
            inputs = [*sources, read_offsets(offsets, self.n_trans)]
            dtypes.append(np.dtype(np.int64))
        c_shape, f_shape = sources[0].shape, frequencies[0].shape if frequencies else self.n_modes
        f_shape = halve(f_shape) if self.real else f_shape

        def send(plan: int, _: int, *addresses: int) -> None:
            points, others = _pack_axes(sources, addresses[: self.dim]), addresses[self.dim :]
            self._shapes, self._ragged = None, offsets is not None
            self._handle.set_bytes(-1, -1)
            if self._ragged:
                call(self._functions.setpts_ragged, plan, *points, *others, dim=self.dim)
            else:
                targets = _pack_axes(frequencies, others)
                call(self._functions.setpts, plan, *points, *targets, dim=self.dim)
            self._handle.set_bytes(
                (1 if self._ragged else self.n_trans) * c_shape[0] * self._c_type.itemsize,
                self.n_trans * math.prod(f_shape) * self.dtype.itemsize,
            )
            self._shapes, self._points_model = (c_shape, f_shape), sources[0]

        self._handle.refuse_tracing("setpts")
        with self._handle.change("setpts"):
            try:
                perform(send, inputs, tuple(dtypes), None, self._handle)
            finally:
                sources[0].given = sources[0].data = None  # only its kind is kept

    def execute(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Transforms `n_trans` vectors: strengths for types 1 and 3, or modes for type 2."""
        return self._apply(EXECUTE, data, out, self.type == 2)

    def execute_adjoint(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Applies the conjugate transpose, to data shaped like the result of `execute`. For real
        data it is the transform of the other type, with the sign reversed."""
        return self._apply(ADJOINT, data, out, self.type != 2)

    def density_weights(self, iterations: int = 10) -> Any:
        """Positive weights that make up for the points' uneven density, so that A^H W A is near the
        identity. They are of the points' kind. The plan must be of type 1 or 2."""
        count, dtype = integer("iterations", iterations), self._precision.real

        def compute(plan: int, target: int) -> None:
            call(self._functions.density_weights, plan, count, target, dim=self.dim)

        with self._handle.turn():
            points = self._require_points()[0]
            weights = wrap("the result", self._points_model.allocate(points, dtype))
            return perform(compute, [], (dtype,), weights, self._handle)

    def set_weights(self, weights: ArrayLike | None) -> None:
        """Copies a weight for each point, as the W of `normal` and `solve`. None means ones, as
        after each `setpts`."""

        def send(plan: int, _: int, address: int | None = None) -> None:
            call(self._functions.set_weights, plan, address, dim=self.dim)

        self._handle.refuse_tracing("set_weights")
        with self._handle.change("set_weights"):
            points = self._require_points()[0]
            given = [] if weights is None else [read_weights(weights, points)]
            perform(send, given, (self._precision.real,), None, self._handle)

    def normal(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Applies A^H W A to `n_trans` vectors of modes, where A is this type 2 transform."""
        values, dtype = wrap("data", data), self._precision.complex
        with self._handle.turn():
            self._read_stack(values, self._require_points()[1])
            return perform(
                NORMAL, [values], (dtype,), read_result(out, values.shape, dtype), self._handle
            )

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
        rtol        The residual to stop at: at least `eps`, and by default 10 times that.
        progress    Is called with a fraction from 0 to 1. An exception from it cancels the solve.

        If the residual does not reach `rtol`, there is a ConvergenceWarning.
        """
        inputs = [wrap("data", data)]
        options = SolveOptions(sizeof(SolveOptions), tikhonov=tikhonov)
        options.iterations = integer("iterations", iterations)
        options.rtol = rtol or 0
        found = SolveReport(sizeof(SolveReport))
        dtypes = [self._precision.complex] * 2

        def run(plan: int, target: int, source: int, *others: int) -> None:
            options.maps = None if maps is None else others[0]
            options.weights = None if weights is None else others[-1]
            arguments = plan, source, target, byref(options), byref(found)
            call(self._functions.solve, *arguments, dim=self.dim, progress=progress)

        with self._handle.turn():
            points, modes = self._require_points()
            if self._ragged:
                raise ArgumentError("the points are a ragged batch, which solve does not take")
            stack = self._read_stack(inputs[0], points)
            if maps is not None:
                inputs.append(read_maps(maps, modes, inputs[0]))
                dtypes.append(self._precision.complex)
                stack, options.coils = stack[:-1], stack[-1]
            if weights is not None:
                inputs.append(read_weights(weights, points))
                dtypes.append(self._precision.real)
            f = perform(
                run,
                inputs,
                tuple(dtypes),
                read_result(out, stack + modes, self.dtype),
                self._handle,
            )
        if not found.converged:
            report(TOLERANCE_STATUS, warning=ConvergenceWarning)
        converged, toeplitz = bool(found.converged), bool(found.toeplitz)
        return Solution(f, converged, found.iterations, found.residual, toeplitz)

    def close(self) -> None:
        """Frees the plan now, once any work that JAX has queued on it is done."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a Plan cannot be copied or pickled; make one in each process")

    def _read_axes(self, names: str, values: tuple[Any, ...], count: int) -> list[Array]:
        for name, value in zip(names[count:], values[count:], strict=True):
            if value is not None and np.size(value):
                raise ArgumentError(f"a {self.dim}D plan of type {self.type} takes no {name}")
        arrays = read_coordinates(names, values[:count])
        for array, value in zip(reversed(arrays), values, strict=False):
            rounds = array.dtype.kind == "f" and array.dtype.itemsize > SINGLE.real.itemsize
            if rounds and self._precision is SINGLE and hasattr(value, "dtype"):
                raise TypeError(
                    f"{array.name} is {array.dtype}, and rounding it would lose accuracy; "
                    "convert it to float32, or make the plan complex128"
                )
        return arrays

    def _require_points(self) -> tuple[Shape, Shape]:
        if not self._shapes:
            raise StateError("the plan has no points; setpts must succeed first")
        return self._shapes

    def _read_stack(self, values: Array, vector: Shape) -> Shape:
        stack, vectors = read_stack(values, vector)
        if vectors != self.n_trans:
            raise ArgumentError(f"data holds {vectors} vectors, but n_trans is {self.n_trans}")
        return stack

    def _apply(self, verb: int, data: Any, out: Any, writes_c: bool) -> Any:
        values = wrap("data", data)
        if self.real and not writes_c:
            require_real(values)
        f_type = self._precision.complex
        dtypes = (self._c_type, f_type) if writes_c else (f_type, self._c_type)
        with self._handle.turn():
            c_shape, f_shape = self._require_points()
            if self._ragged and not writes_c:
                require_shape(values, c_shape)
                stack: Shape = (self.n_trans,)
            else:
                stack = self._read_stack(values, f_shape if writes_c else c_shape)
                stack = () if self._ragged else stack
            result = read_result(out, stack + (c_shape if writes_c else f_shape), dtypes[0])
            return perform(verb, [values], dtypes, result, self._handle)
