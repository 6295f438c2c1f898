"""The rarer calls into libnufft, and every status. ctypes releases the GIL around a call."""

import ctypes
import operator
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, SupportsIndex

from . import _native
from ._errors import ERROR_OF_STATUS, TOLERANCE_STATUS, ArgumentError, Error, ToleranceWarning

Function = Callable[..., int]
Progress = Callable[[float], object]

FOLDER = Path(__file__).parent  # holds bin/ and lib/

# The extension is linked to libnufft, so its handle also finds that library's functions.
_library = ctypes.CDLL(_native.__file__)
_library.nufft_version.restype = ctypes.c_char_p


def declare(name: str, *parameters: Any) -> Function:
    """The function of <nufft.h> that has these ctypes parameters and returns a status."""
    function = _library[name]
    function.argtypes = parameters
    return function


def call(
    function: Function, *arguments: Any, dim: int = 0, progress: Progress | None = None
) -> None:
    """Calls a declared function, and raises its error. A warning is the caller's to report."""
    status = _native.call(function, arguments, progress)
    if status > TOLERANCE_STATUS:
        report(status, dim)


def report(status: int, dim: int = 0, warning: type[Warning] = ToleranceWarning) -> None:
    """Raises, or warns of, this thread's last nonzero status. `dim` is that of a NUFFT."""
    message = _native.last_error(status, dim)
    if status != TOLERANCE_STATUS:
        raise ERROR_OF_STATUS.get(status, Error)(message)
    warnings.warn(message, warning, stacklevel=_depth_of_user_code())


def _depth_of_user_code() -> int:
    depth, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        depth, frame = depth + 1, frame.f_back
    return depth


def integer(name: str, value: SupportsIndex, bits: int = 32) -> int:
    """Checks that a value fits a C integer, since ctypes would cut it short without a word."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if number.bit_length() >= bits:
        raise ArgumentError(f"{name} is {number}, which is out of range")
    return number


def version() -> str:
    return str(_library.nufft_version().decode())
