"""Waiting for a GPU, on behalf of an array library that has no call for it."""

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


def synchronize_default_stream(gpu: int | None) -> None:
    _call("cuCtxPushCurrent_v2", _context(gpu))
    try:
        _call("cuStreamSynchronize", None)
    finally:
        _call("cuCtxPopCurrent_v2", None)
