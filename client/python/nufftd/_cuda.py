"""Waiting for a stream, whichever array library it came from."""

import ctypes
import functools
from typing import Any

from ._errors import DeviceError

# Its GPU, its address, and the object, if any, that keeps it alive.
Stream = tuple[int, int, object]


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: Any) -> None:
    if code := getattr(_driver(), name)(*arguments):
        raise DeviceError(f"{name} failed with CUDA error {code}")


@functools.cache
def _context(gpu: int) -> ctypes.c_void_p:
    context = ctypes.c_void_p()
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), gpu)
    return context


def _call_on(gpu: int, name: str, *arguments: Any) -> None:
    _call("cuCtxPushCurrent_v2", _context(gpu))
    try:
        _call(name, *arguments)
    finally:
        _call("cuCtxPopCurrent_v2", None)


def synchronize(stream: Stream) -> None:
    _call_on(stream[0], "cuStreamSynchronize", ctypes.c_void_p(stream[1]))


def synchronize_device(gpu: int) -> None:
    _call_on(gpu, "cuCtxSynchronize")
