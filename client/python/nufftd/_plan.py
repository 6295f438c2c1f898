"""Many transforms on the same points."""

import functools
import os
import threading
import weakref
from ctypes import byref, c_int, c_int64, c_void_p, sizeof
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array, DType, Shape, wrap
from ._call import Call
from ._cuda import Stream
from ._errors import TOLERANCE_STATUS, ArgumentError, ConvergenceWarning, StateError
from ._library import Function, Progress, call, declare, integer, report
from ._one_shots import ArrayLike
from ._options import pack_options
from ._shapes import (
    DOUBLE,
    SINGLE,
    Modes,
    Precision,
    read_coordinates,
    read_modes,
    read_offsets,
    read_sign,
    read_stack,
    require_shape,
    restore_axis_names,
)
from ._solver import Solution, SolveOptions, SolveReport, read_maps, read_weights

# A plan keeps alive the streams that it has used, up to this many.
_MOST_STREAMS = 64


class _Functions(NamedTuple):
    makeplan: Function
    set_stream: Function
    setpts: Function
    setpts_ragged: Function
    execute: Function
    execute_adjoint: Function
    density_weights: Function
    set_weights: Function
    normal: Function
    solve: Function
    destroy: Function


@functools.cache
def _declare(precision: Precision) -> _Functions:
    prefix, pointer = precision.prefix, c_void_p
    shape = [c_int, c_int, pointer, c_int, c_int, precision.c_real]
    coordinates = [c_int64, pointer, pointer, pointer]
    return _Functions(
        declare(f"{prefix}_makeplan", *shape, pointer, pointer),
        declare(f"{prefix}_set_stream", pointer, pointer),
        declare(f"{prefix}_setpts", pointer, *coordinates, *coordinates),
        declare(f"{prefix}_setpts_ragged", pointer, *coordinates, pointer),
        declare(f"{prefix}_execute", pointer, pointer, pointer),
        declare(f"{prefix}_execute_adjoint", pointer, pointer, pointer),
        declare(f"{prefix}_density_weights", pointer, c_int, pointer),
        declare(f"{prefix}_set_weights", pointer, pointer),
        declare(f"{prefix}_normal", pointer, pointer, pointer),
        declare(f"{prefix}_solve", pointer, pointer, pointer, pointer, pointer),
        declare(f"{prefix}_destroy", pointer),
    )


_locks: "weakref.WeakSet[threading.Lock]" = weakref.WeakSet()  # of all plans


def _release_locks() -> None:
    """A forked child has none of the threads that held them."""
    for lock in _locks:
        if lock.locked():
            lock.release()


os.register_at_fork(after_in_child=_release_locks)


def _settle(streams: dict[int, Stream]) -> None:
    """libnufft frees points in the order of one stream, so any others must have finished."""
    if len(streams) > 1:
        for stream in streams.values():
            stream.synchronize()


def _destroy(destroy: Function, handle: c_void_p, lock: Any, streams: dict[int, Stream]) -> None:
    with lock:
        _settle(streams)
        destroy(handle)


class Plan:
    """A transform whose points are sorted once, for many calls of `execute`.

    nufft_type      1, 2 or 3.
    n_modes_or_dim  The shape of the modes or, for type 3, the number of dimensions.
    n_trans         How many stacked vectors each call transforms.
    eps             The relative error allowed.
    isign           The sign in the exponent: by default -1 for type 2, and otherwise +1.
    dtype           complex128 or complex64.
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
        self._lock = threading.Lock()
        _locks.add(self._lock)
        self._streams: dict[int, Stream] = {}
        self._current_stream: int | None = None
        self._shapes: tuple[Shape, Shape] | None = None  # of one vector of c, and of f
        self._ragged = False
        self._points_model = wrap("x", ())  # empty, and of the points' kind

        self._handle = c_void_p()
        self._free = weakref.finalize(
            self, _destroy, self._functions.destroy, self._handle, self._lock, self._streams
        )
        sign = (-1 if self.type == 2 else 1) if isign is None else read_sign(isign)
        modes = (c_int64 * len(sizes))(*reversed(sizes))
        shape = (self.type, self.dim, modes, sign, self.n_trans, float(eps))
        self._call(self._functions.makeplan, *shape, byref(self._handle), pack_options(options))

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
        if offsets is None:
            function, others = self._functions.setpts, frequencies
            arguments = [*self._pack_axes(sources), *self._pack_axes(frequencies)]
        else:
            function, others = self._functions.setpts_ragged, [read_offsets(offsets, self.n_trans)]
            arguments = [*self._pack_axes(sources), others[0].address(np.dtype(np.int64))]
        with self._lock:
            self._shapes, self._ragged = None, offsets is not None
            _settle(self._streams)
            self._run(Call([*sources, *others], {}), function, *arguments)
            self._shapes = sources[0].shape, frequencies[0].shape if frequencies else self.n_modes
            self._points_model = sources[0].empty((0,), self._precision.real)

    def execute(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Transforms `n_trans` vectors: strengths for types 1 and 3, or modes for type 2."""
        return self._apply(self._functions.execute, data, out, writes_c=self.type == 2)

    def execute_adjoint(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Applies the conjugate transpose, to data shaped like the result of `execute`."""
        return self._apply(self._functions.execute_adjoint, data, out, writes_c=self.type != 2)

    def density_weights(self, iterations: int = 10) -> Any:
        """Positive weights that make up for the points' uneven density, so that A^H W A is near the
        identity. They are of the points' kind. The plan must be of type 1 or 2."""
        count = integer("iterations", iterations)
        with self._lock:
            arrays = Call([self._points_model], {})
            target = arrays.output(self._require_points()[0], self._precision.real)
            return self._run(arrays, self._functions.density_weights, count, target)

    def set_weights(self, weights: ArrayLike | None) -> None:
        """Copies a weight for each point, as the W of `normal` and `solve`. None means ones, as
        after each `setpts`."""
        with self._lock:
            points = self._require_points()[0]
            given = [] if weights is None else [read_weights(weights, points)]
            address = given[0].address(self._precision.real) if given else None
            self._run(Call(given, {}), self._functions.set_weights, address)

    def normal(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Applies A^H W A to `n_trans` vectors of modes, where A is this type 2 transform."""
        values = wrap("data", data)
        with self._lock:
            self._read_stack(values, self._require_points()[1])
            arrays = Call([values], {})
            source = values.address(self.dtype)
            target = arrays.output(values.shape, self.dtype, out)
            return self._run(arrays, self._functions.normal, source, target)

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
        with self._lock:
            points, modes = self._require_points()
            if self._ragged:
                raise ArgumentError("the points are a ragged batch, which solve does not take")
            stack = self._read_stack(inputs[0], points)
            source = inputs[0].address(self.dtype)
            if maps is not None:
                inputs.append(read_maps(maps, modes, inputs[0]))
                options.maps, options.coils = inputs[-1].address(self.dtype), stack[-1]
                stack = stack[:-1]
            if weights is not None:
                inputs.append(read_weights(weights, points))
                options.weights = inputs[-1].address(self._precision.real)
            arrays = Call(inputs, {})
            target = arrays.output(stack + modes, self.dtype, out)
            arguments = source, target, byref(options), byref(found)
            f = self._run(arrays, self._functions.solve, *arguments, progress=progress)
        if not found.converged:
            report(TOLERANCE_STATUS, ConvergenceWarning)
        converged, toeplitz = bool(found.converged), bool(found.toeplitz)
        return Solution(f, converged, found.iterations, found.residual, toeplitz)

    def close(self) -> None:
        """Frees the plan now."""
        self._free()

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

    def _pack_axes(self, arrays: list[Array]) -> list[int]:
        addresses = [array.address(self._precision.real) for array in arrays]
        return [arrays[0].shape[0] if arrays else 0, *addresses, *[0] * (3 - len(arrays))]

    def _require_points(self) -> tuple[Shape, Shape]:
        if not self._shapes:
            raise StateError("the plan has no points; setpts must succeed first")
        return self._shapes

    def _read_stack(self, values: Array, vector: Shape) -> Shape:
        stack, vectors = read_stack(values, vector)
        if vectors != self.n_trans:
            raise ArgumentError(f"data holds {vectors} vectors, but n_trans is {self.n_trans}")
        return stack

    def _apply(self, function: Function, data: Any, out: Any, writes_c: bool) -> Any:
        values = wrap("data", data)
        with self._lock:
            c_shape, f_shape = self._require_points()
            if self._ragged and not writes_c:
                require_shape(values, c_shape)
                stack: Shape = (self.n_trans,)
            else:
                stack = self._read_stack(values, f_shape if writes_c else c_shape)
                stack = () if self._ragged else stack
            arrays = Call([values], {})
            source = values.address(self.dtype)
            target = arrays.output(stack + (c_shape if writes_c else f_shape), self.dtype, out)
            c, f = (target, source) if writes_c else (source, target)
            return self._run(arrays, function, c, f)

    def _call(
        self,
        function: Function,
        *arguments: Any,
        expected: int = 0,
        progress: Progress | None = None,
    ) -> None:
        try:
            call(function, *arguments, expected=expected, progress=progress)
        except ArgumentError as error:
            restore_axis_names(error, self.dim)
            raise

    def _run(
        self, arrays: Call, function: Function, *arguments: Any, progress: Progress | None = None
    ) -> Any:
        if not self._free.alive:
            raise StateError("the plan is closed")
        stream = arrays.begin()
        if stream and stream.handle != self._current_stream:
            self._current_stream = stream.handle
            self._streams[stream.handle] = stream
            self._functions.set_stream(self._handle, stream.handle)
        # A tolerance below the floor was reported when the plan was made.
        self._call(function, self._handle, *arguments, expected=TOLERANCE_STATUS, progress=progress)
        if stream and len(self._streams) > _MOST_STREAMS:
            _settle(self._streams)
            self._streams.clear()
            self._streams[stream.handle] = stream
        return arrays.end(stream)
