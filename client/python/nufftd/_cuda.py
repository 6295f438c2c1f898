"""Waiting for a stream, whichever array library it came from."""

import ctypes
import functools
from typing import Any

from ._errors import DeviceError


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


class Stream:
    """A CUDA stream, and the object, if any, that keeps it alive."""

    def __init__(self, gpu: int | None, handle: int, owner: object = None) -> None:
        self.gpu, self.handle, self.owner = gpu, handle, owner

    def synchronize(self) -> None:
        _call("cuCtxPushCurrent_v2", _context(self.gpu))
        try:
            _call("cuStreamSynchronize", ctypes.c_void_p(self.handle))
        finally:
            _call("cuCtxPopCurrent_v2", None)
