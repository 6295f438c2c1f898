"""One view of the arrays of NumPy, CuPy, PyTorch and JAX.

None of the last three is imported here unless the caller has passed one of its arrays.
"""

import functools
import sys
from typing import Any

import numpy as np

from . import _native
from ._cuda import Stream

DType = np.dtype[Any]
Shape = tuple[int, ...]


class Array:
    """An argument, under the name that messages use for it. This class is for host arrays and
    for whatever NumPy can convert; its subclasses are for the other libraries."""

    gpu: int | None = None  # the device's number
    stream_ordered = True  # false if the library does not order its work on `stream()`

    def __init__(self, name: str, data: Any) -> None:
        if type(data) is not np.ndarray:
            if np.ma.is_masked(data):
                raise TypeError(f"{name} has masked entries; drop or fill them first")
            data = np.asarray(data)
        self.name = name
        self.data: Any = data
        self.shape: Shape = data.shape
        self.dtype: DType = data.dtype

    def address(self, dtype: DType) -> int:
        """Where the elements are, in C order and of this type. `data` becomes a copy if it must."""
        data = self.data = np.ascontiguousarray(self.data, dtype)
        if not data.flags.aligned:
            data = self.data = data.copy()
        return _native.address(data)

    def empty(self, shape: Shape, dtype: DType) -> "Array":
        """A new array of the same kind, on the same device."""
        return Array("out", np.empty(shape, dtype))

    def is_writable(self) -> bool:
        return type(self) is not Array or bool(self.data.flags.writeable)

    def stream(self) -> Stream:
        """The caller's current stream on the array's GPU."""
        raise NotImplementedError


class CupyArray(Array):
    def __init__(self, name: str, data: Any) -> None:
        self.name, self.data, self.shape, self.dtype = name, data, data.shape, data.dtype
        self.gpu = data.data.device_id

    def address(self, dtype: DType) -> int:
        # `flags` would build a new object each time.
        if self.data.dtype != dtype or not self.data._c_contiguous:
            with self.data.device:
                self.data = self.data.astype(dtype, order="C")
        return int(self.data.data.ptr)

    def empty(self, shape: Shape, dtype: DType) -> Array:
        cupy = sys.modules["cupy"]
        if cupy.cuda.runtime.getDevice() == self.gpu:
            return CupyArray("out", cupy.ndarray(shape, dtype))
        with self.data.device:
            return self.empty(shape, dtype)

    def stream(self) -> Stream:
        stream = sys.modules["cupy"].cuda.get_current_stream(self.gpu)
        return Stream(self.gpu, stream.ptr, stream)


@functools.cache
def _dtype_from_torch(dtype: Any) -> DType:
    name = str(dtype).removeprefix("torch.")
    return np.dtype({"bfloat16": "float16", "complex32": "complex64"}.get(name, name))


@functools.cache
def _dtype_to_torch(dtype: DType) -> Any:
    return getattr(sys.modules["torch"], dtype.name)


class TorchArray(Array):
    def __init__(self, name: str, data: Any) -> None:
        if data.requires_grad and sys.modules["torch"].is_grad_enabled():
            raise TypeError(
                f"{name} requires a gradient, which would be lost; use nufftd.torch, or detach it"
            )
        if data.is_cuda:
            self.gpu = data.get_device()
        elif not data.is_cpu:
            raise TypeError(f"{name} is on {data.device}, but must be on the CPU or a CUDA device")
        self.name, self.data, self.shape = name, data, tuple(data.shape)
        self.dtype = _dtype_from_torch(data.dtype)

    def address(self, dtype: DType) -> int:
        data, wanted = self.data, _dtype_to_torch(dtype)
        # A conjugate or negative view has the bytes of the tensor that it came from.
        if data.dtype != wanted or not data.is_contiguous() or data.is_conj() or data.is_neg():
            data = self.data = data.to(wanted).resolve_conj().resolve_neg().contiguous()
        return int(data.data_ptr())

    def empty(self, shape: Shape, dtype: DType) -> Array:
        return TorchArray("out", self.data.new_empty(shape, dtype=_dtype_to_torch(dtype)))

    def stream(self) -> Stream:
        # The public current_stream takes microseconds. PyTorch never destroys its streams.
        return Stream(self.gpu, sys.modules["torch"]._C._cuda_getCurrentRawStream(self.gpu))


@functools.cache
def _jax_zeros(device: Any) -> Any:
    """Many times quicker than jax.numpy.zeros with a device."""
    jax = sys.modules["jax"]
    placement = jax.sharding.SingleDeviceSharding(device)
    return jax.jit(jax.numpy.zeros, static_argnums=(0, 1), out_shardings=placement)


class JaxArray(Array):
    """JAX does not show its streams, so a call waits for its inputs and for its own end."""

    stream_ordered = False

    def __init__(self, name: str, data: Any) -> None:
        jax = sys.modules["jax"]
        if isinstance(data, jax.core.Tracer):
            raise TypeError(f"{name} is being traced; inside jax.jit, use jax.pure_callback")
        self.device, *others = data.devices()
        if others:
            raise TypeError(f"{name} is spread over several devices, but must be on one")
        if self.device.platform == "gpu":
            self.gpu = self.device.local_hardware_id
        self.name, self.data, self.shape, self.dtype = name, data, data.shape, data.dtype
        if data.dtype.kind == "V" or (data.dtype.kind in "biu" and not jax.config.jax_enable_x64):
            self.dtype = np.dtype(np.float32)  # bfloat16, or integers where there is no double

    def _require(self, dtype: DType) -> None:
        if sys.modules["jax"].dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(
                f"this call needs {dtype}, which JAX has only with jax_enable_x64; "
                "set that, or make every argument single precision"
            )

    def address(self, dtype: DType) -> int:
        if self.data.dtype != dtype:
            self._require(dtype)
            self.data = self.data.astype(dtype)
        return int(self.data.block_until_ready().unsafe_buffer_pointer()) if self.data.size else 0

    def empty(self, shape: Shape, dtype: DType) -> Array:
        # Nobody else has seen this array, so it can be filled although JAX's arrays are constant.
        self._require(dtype)
        return JaxArray("out", _jax_zeros(self.device)(shape, dtype))

    def is_writable(self) -> bool:
        return False

    def stream(self) -> Stream:
        return Stream(self.gpu, 0)


@functools.cache
def _class_for(data_type: type) -> type[Array]:
    libraries = {base.__module__.partition(".")[0] for base in data_type.__mro__}
    if "cupy" in libraries:
        return CupyArray
    if "torch" in libraries:
        return TorchArray
    return JaxArray if libraries & {"jax", "jaxlib"} else Array


def wrap(name: str, data: Any) -> Array:
    """The argument as an Array of numbers."""
    data_type: type = type(data)
    array = _class_for(data_type)(name, data)
    if array.dtype.kind not in "fciub":
        found = "None" if data is None else f"of type {array.dtype}"
        raise TypeError(f"{name} is {found}, but must be an array of numbers")
    return array


def wrap_out(out: Any) -> Array:
    """The caller's `out`. NumPy would convert any other kind of array to a copy, and fill that."""
    out_type: type = type(out)
    if _class_for(out_type) is Array and not isinstance(out, np.ndarray):
        raise TypeError(
            f"out is a {out_type.__name__}, but must be an array of NumPy, CuPy or PyTorch"
        )
    return wrap("out", out)


def is_single(*arrays: Array) -> bool:
    """True if single precision holds all of them exactly. As in NumPy, integers ask for double."""
    for array in arrays:
        if array.dtype.char not in "fFe":
            return False
    return True
