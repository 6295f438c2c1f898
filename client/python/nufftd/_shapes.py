"""The NUFFT's arguments, turned from Python's layout into C's.

In Python `x` goes with the first axis of the modes, and in C with the fastest. So both the axes
and the coordinates are passed in reverse, and no array is transposed.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from ._arrays import Array, DType, Shape
from ._errors import ArgumentError
from ._library import integer
from ._native import wrap

Modes = SupportsIndex | Iterable[SupportsIndex]


class Precision(NamedTuple):
    prefix: str
    real: DType
    complex: DType


SINGLE = Precision("nufftf", np.dtype(np.float32), np.dtype(np.complex64))
DOUBLE = Precision("nufft", np.dtype(np.float64), np.dtype(np.complex128))


def read_modes(n_modes: Any, dim: int | None = None) -> Shape:
    """The size of each axis. One integer serves for all `dim` axes."""
    # np.iterable is slow to say no.
    several = type(n_modes) is tuple or (type(n_modes) is not int and np.iterable(n_modes))
    sizes = tuple(n_modes) if several else (n_modes,) * (dim or 1)
    if dim and len(sizes) != dim:
        raise ArgumentError(f"n_modes is {n_modes!r}, but the transform is {dim}-dimensional")
    modes = tuple([integer("n_modes", size, bits=64) for size in sizes])
    if modes and min(modes) < 0:
        raise ArgumentError(f"n_modes is {n_modes}, but must not be negative")
    return modes


def find_modes(name: str, shape: Shape, dim: int, real: bool) -> Shape:
    """The modes that an array holds. For real data, as in irfftn, their last axis is even."""
    if len(shape) < dim:
        raise ArgumentError(f"{name} has shape {shape}, but must have {dim} axes")
    return (*shape[-dim:-1], max(2 * shape[-1] - 2, shape[-1])) if real else shape[-dim:]


def halve(modes: Shape) -> Shape:
    """The shape of the modes that are kept for real data."""
    return (*modes[:-1], modes[-1] and modes[-1] // 2 + 1)


def require_real(values: Array) -> None:
    if values.dtype.kind == "c":
        raise TypeError(f"{values.name} is {values.dtype}, but with real=True it must be real")


def read_offsets(offsets: Any, vectors: int) -> Array:
    array = wrap("offsets", offsets).as_indices()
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


def read_sign(isign: float) -> int:
    try:
        return 1 if isign >= 0 else -1
    except TypeError:
        raise TypeError(f"isign is {isign!r}, but must be a number") from None
