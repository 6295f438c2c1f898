"""The NUFFT's arguments, turned from Python's layout into C's.

In Python `x` goes with the first axis of the modes, and in C with the fastest. So both the axes
and the coordinates are passed in reverse, and no array is transposed.
"""

import ctypes
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from ._arrays import Array, DType, Shape, wrap
from ._errors import ArgumentError
from ._library import integer

Modes = SupportsIndex | Iterable[SupportsIndex]


class Precision(NamedTuple):
    prefix: str
    c_real: Any
    real: DType
    complex: DType


SINGLE = Precision("nufftf", ctypes.c_float, np.dtype(np.float32), np.dtype(np.complex64))
DOUBLE = Precision("nufft", ctypes.c_double, np.dtype(np.float64), np.dtype(np.complex128))


def read_coordinates(names: str, values: Sequence[Any]) -> list[Array]:
    """Real vectors of one length, in C's order of axes."""
    arrays = list(map(wrap, names, values))
    for array in arrays:
        if array.dtype.kind == "c":
            raise TypeError(f"{array.name} is {array.dtype}, but coordinates must be real")
        if len(array.shape) != 1:
            raise ArgumentError(f"{array.name} has shape {array.shape}, but must be a vector")
        if array.shape != arrays[0].shape:
            raise ArgumentError(
                f"{array.name} has {array.shape[0]} entries, "
                f"but {names[0]} has {arrays[0].shape[0]}"
            )
    arrays.reverse()
    return arrays


def read_modes(n_modes: Any, dim: int | None = None) -> Shape:
    """The size of each axis. One integer serves for all `dim` axes."""
    several = type(n_modes) is not int and np.iterable(n_modes)  # np.iterable is slow to say no
    sizes = tuple(n_modes) if several else (n_modes,) * (dim or 1)
    if dim and len(sizes) != dim:
        raise ArgumentError(f"n_modes is {n_modes}, but the transform is {dim}-dimensional")
    modes = tuple([integer("n_modes", size, bits=64) for size in sizes])
    if modes and min(modes) < 0:
        raise ArgumentError(f"n_modes is {n_modes}, but must not be negative")
    return modes


def read_offsets(offsets: Any, vectors: int) -> Array:
    array = wrap("offsets", offsets)
    if array.dtype.kind not in "iu":
        raise TypeError(f"offsets is {array.dtype}, but must hold integers")
    if array.shape != (vectors + 1,):
        raise ArgumentError(
            f"offsets has shape {array.shape}, but n_trans is {vectors}, "
            f"so it must have shape {(vectors + 1,)}"
        )
    return array


def require_shape(values: Array, shape: Shape) -> None:
    if values.shape != shape:
        raise ArgumentError(f"{values.name} has shape {values.shape}, but must have shape {shape}")


def read_stack(values: Array, vector: Shape) -> tuple[Shape, int]:
    """The axes that stand before one vector's, and the number of vectors."""
    stack = values.shape[: -len(vector)]
    if values.shape[len(stack) :] != vector:
        raise ArgumentError(
            f"{values.name} has shape {values.shape}, but must have shape {vector}, "
            "or be a stack of such arrays"
        )
    return stack, integer("the number of transforms", math.prod(stack)) if stack else 1


def restore_axis_names(error: ArgumentError, dim: int) -> None:
    """Rewrites libnufft's message about a coordinate or an axis, in the caller's order of axes."""
    names: dict[str, str] = {}
    for axes in ("xyz", "stu", ("modes[0]", "modes[1]", "modes[2]")):
        names.update(zip(axes[:dim], reversed(axes[:dim]), strict=True))
    pattern = r"(?<![\w'/.])[xyzstu](?=[\[ |])|\bmodes\[\d\]"
    error.args = (re.sub(pattern, lambda name: names.get(name[0], name[0]), str(error)),)


def read_sign(isign: float) -> int:
    return 1 if isign >= 0 else -1
