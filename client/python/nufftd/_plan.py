"""Many transforms on the same points."""

import functools
import os
import threading
import weakref
from ctypes import byref, c_int, c_int64, c_void_p
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array, DType, Shape, wrap
from ._call import Call
from ._cuda import Stream
from ._errors import TOLERANCE_STATUS, ArgumentError, StateError
from ._library import Function, call, declare, integer
from ._one_shots import ArrayLike
from ._options import pack_options
from ._shapes import (
    DOUBLE,
    SINGLE,
    Modes,
    Precision,
    read_coordinates,
    read_modes,
    read_sign,
    read_stack,
    restore_axis_names,
)

# A plan keeps alive the streams that it has used, up to this many.
_MOST_STREAMS = 64


class _Functions(NamedTuple):
    makeplan: Function
    set_stream: Function
    setpts: Function
    execute: Function
    execute_adjoint: Function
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
        declare(f"{prefix}_execute", pointer, pointer, pointer),
        declare(f"{prefix}_execute_adjoint", pointer, pointer, pointer),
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
    ) -> None:
        """Copies the points and, for type 3, the frequencies. Points on a GPU put the plan there."""
        sources = self._read_axes("xyz", (x, y, z), self.dim)
        frequencies = self._read_axes("stu", (s, t, u), self.dim if self.type == 3 else 0)
        arguments = [*self._pack_axes(sources), *self._pack_axes(frequencies)]
        with self._lock:
            self._shapes = None
            _settle(self._streams)
            self._run(Call([*sources, *frequencies], {}), self._functions.setpts, *arguments)
            self._shapes = sources[0].shape, frequencies[0].shape if frequencies else self.n_modes

    def execute(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Transforms `n_trans` vectors: strengths for types 1 and 3, or modes for type 2."""
        return self._apply(self._functions.execute, data, out, writes_c=self.type == 2)

    def execute_adjoint(self, data: ArrayLike, out: ArrayLike | None = None) -> Any:
        """Applies the conjugate transpose, to data shaped like the result of `execute`."""
        return self._apply(self._functions.execute_adjoint, data, out, writes_c=self.type != 2)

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

    def _apply(self, function: Function, data: Any, out: Any, writes_c: bool) -> Any:
        values = wrap("data", data)
        with self._lock:
            if not self._shapes:
                raise StateError("the plan has no points; setpts must succeed first")
            c_shape, f_shape = self._shapes
            stack, vectors = read_stack(values, f_shape if writes_c else c_shape)
            if vectors != self.n_trans:
                raise ArgumentError(f"data holds {vectors} vectors, but n_trans is {self.n_trans}")
            arrays = Call([values], {})
            source = values.address(self.dtype)
            target = arrays.output(stack + (c_shape if writes_c else f_shape), self.dtype, out)
            c, f = (target, source) if writes_c else (source, target)
            return self._run(arrays, function, c, f)

    def _call(self, function: Function, *arguments: Any, expected: int = 0) -> None:
        try:
            call(function, *arguments, expected=expected)
        except ArgumentError as error:
            restore_axis_names(error, self.dim)
            raise

    def _run(self, arrays: Call, function: Function, *arguments: Any) -> Any:
        if not self._free.alive:
            raise StateError("the plan is closed")
        stream = arrays.begin()
        if stream and stream.handle != self._current_stream:
            self._current_stream = stream.handle
            self._streams[stream.handle] = stream
            self._functions.set_stream(self._handle, stream.handle)
        # A tolerance below the floor was reported when the plan was made.
        self._call(function, self._handle, *arguments, expected=TOLERANCE_STATUS)
        if stream and len(self._streams) > _MOST_STREAMS:
            _settle(self._streams)
            self._streams.clear()
            self._streams[stream.handle] = stream
        return arrays.end(stream)
