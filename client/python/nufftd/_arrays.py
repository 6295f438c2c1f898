"""One view of the arrays of NumPy, CuPy, PyTorch and JAX.

native/array.c reads an argument, and calls the methods here for the rest. None of the last three
libraries is imported unless the caller has passed one of its arrays.
"""

import functools
import sys
from typing import Any

import numpy as np

from . import _native
from ._cuda import Stream, synchronize
from ._errors import ArgumentError
from ._native import wrap

DType = np.dtype[Any]
Shape = tuple[int, ...]

# These two are as in native/array.h and array.c.
_HOST, _CUPY, _TORCH, _JAX = range(4)
_COMMON_TYPES = tuple(map(np.dtype, "fdFD"))


def _is_masked(given: Any, axes: int) -> bool:
    """NumPy drops the masks of the arrays in a list, too."""
    if isinstance(given, list | tuple):
        return axes > 1 and any(_is_masked(row, axes - 1) for row in given)
    return bool(np.ma.is_masked(given))


class Array(_native.Array):
    """An argument, under the name that messages use for it. `wrap` makes one. This class is for
    host arrays and for whatever NumPy can convert; its subclasses are for the other libraries."""

    __slots__ = ()

    def adopt(self) -> Any:
        """The data of an argument that is not an array of any library."""
        data = np.asarray(self.given)
        if _is_masked(self.given, data.ndim):
            raise TypeError(f"{self.name} has masked entries; drop or fill them first")
        return data

    def interpret(self, dtype: DType) -> DType:
        """What an element counts as, if its type in the library is not a common one."""
        if dtype.kind not in "fciub":
            found = "None" if self.given is None else f"of type {dtype}"
            raise TypeError(f"{self.name} is {found}, but must be an array of numbers")
        return dtype

    def convert(self, dtype: DType) -> Any:
        """The data in C order and of this type: themselves if they are, and otherwise a copy."""
        data = np.ascontiguousarray(self.data, dtype)
        return data if data.flags.aligned else data.copy()

    def allocate(self, shape: Shape, dtype: DType) -> Any:
        """New data of the same kind, on the same device. It does not use `data`."""
        return np.empty(shape, dtype)

    def pad(self, data: Any, widths: list[tuple[int, int]]) -> Any:
        """numpy.pad, for data of the same kind."""
        return np.pad(data, widths)

    def as_indices(self) -> "Array":
        """The same argument, in a form that can be converted to int64."""
        return self

    def begin_writing(self) -> bool:
        """False if the array is read-only."""
        return type(self) is not Array or bool(self.data.flags.writeable)

    def stream(self) -> Stream:
        """The caller's current stream on the array's GPU."""
        raise NotImplementedError

    def wait(self) -> None:
        synchronize(self.stream())


class CupyArray(Array):
    __slots__ = ()

    def convert(self, dtype: DType) -> Any:
        with self.data.device:
            return self.data.astype(dtype, order="C", copy=False)

    def allocate(self, shape: Shape, dtype: DType) -> Any:
        cupy = sys.modules["cupy"]
        if cupy.cuda.runtime.getDevice() == self.gpu:
            return cupy.ndarray(shape, dtype)
        with cupy.cuda.Device(self.gpu):
            return self.allocate(shape, dtype)

    def stream(self) -> Stream:
        stream = sys.modules["cupy"].cuda.get_current_stream(self.gpu)
        return self.gpu, stream.ptr, stream


@functools.cache
def _torch_dtype(dtype: DType) -> Any:
    return getattr(sys.modules["torch"], dtype.name)


@functools.cache
def _torch_model(gpu: int, dtype: DType) -> Any:
    """A tensor's new_empty with no keywords is the quickest way to make another."""
    device = "cpu" if gpu < 0 else f"cuda:{gpu}"
    return sys.modules["torch"].empty(0, dtype=_torch_dtype(dtype), device=device)


class TorchArray(Array):
    __slots__ = ()

    def check_gradient(self) -> None:
        """For a tensor that requires one."""
        if sys.modules["torch"].is_grad_enabled():
            raise TypeError(
                f"{self.name} requires a gradient, which would be lost; "
                "use nufftd.torch, or detach it"
            )

    def interpret(self, dtype: Any) -> DType:
        name = str(dtype).removeprefix("torch.")
        return np.dtype({"bfloat16": "float16", "complex32": "complex64"}.get(name, name))

    def convert(self, dtype: DType) -> Any:
        return self.data.to(_torch_dtype(dtype)).resolve_conj().resolve_neg().contiguous()

    def allocate(self, shape: Shape, dtype: DType) -> Any:
        return _torch_model(self.gpu, dtype).new_empty(shape)

    def pad(self, data: Any, widths: list[tuple[int, int]]) -> Any:
        return sys.modules["torch"].nn.functional.pad(data, sum(reversed(widths), ()))

    def begin_writing(self) -> bool:
        # This copies nothing, but tells autograd that any value it has saved is out of date.
        self.data.copy_(self.data)
        return True

    def stream(self) -> Stream:
        # The public current_stream takes microseconds. PyTorch never destroys its streams.
        return self.gpu, sys.modules["torch"]._C._cuda_getCurrentRawStream(self.gpu), None


def describe(data_type: type) -> tuple[type[Array], int, tuple[Any, ...]]:
    """For `wrap`, once for each type: its class, its library, and that one's common types."""
    libraries = {base.__module__.partition(".")[0] for base in data_type.__mro__}
    if "cupy" in libraries:
        return CupyArray, _CUPY, _COMMON_TYPES
    if "torch" in libraries:
        return TorchArray, _TORCH, tuple(map(_torch_dtype, _COMMON_TYPES))
    if libraries & {"jax", "jaxlib"}:
        from ._jax import JaxArray

        return JaxArray, _JAX, _COMMON_TYPES
    return Array, _HOST, _COMMON_TYPES


def wrap_out(out: Any) -> Array:
    """The caller's `out`. NumPy would convert any other kind of array to a copy, and fill that."""
    array = wrap("out", out)
    if array.data is not out and not isinstance(out, np.ndarray):
        raise TypeError(
            f"out is a {type(out).__name__}, but must be an array of NumPy, CuPy or PyTorch"
        )
    return array


def check_out(out: Array, shape: Shape, dtype: DType) -> Array:
    if out.dtype != dtype:
        raise TypeError(f"out is {out.dtype}, but these arguments give {dtype}")
    # A stack of one may be given with or without its first axis.
    if out.shape != shape and out.shape != (1, *shape) and (1, *out.shape) != shape:
        raise ArgumentError(f"out has shape {out.shape}, but the result has shape {shape}")
    if not out.begin_writing():
        raise ArgumentError("out is read-only")
    return out


def read_result(out: Any, shape: Shape, dtype: DType) -> Array | Shape:
    """For `perform`: the caller's `out`, or else the shape to allocate."""
    return shape if out is None else check_out(wrap_out(out), shape, dtype)
