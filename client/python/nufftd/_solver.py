"""The arguments and the result of `Plan.solve`."""

from ctypes import Structure, c_double, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple

from ._arrays import Array, Shape
from ._errors import ArgumentError
from ._native import wrap


class Solution(NamedTuple):
    """What `Plan.solve` found. With several images, the figures are those of the worst."""

    f: Any
    converged: bool
    iterations: int
    residual: float  # of the normal equations, as a share of their right side
    toeplitz: bool  # whether A^H W A ran as a Toeplitz embedding


class SolveOptions(Structure):
    """nufft_solve_opts, field for field."""

    _fields_ = (
        ("size", c_size_t),
        ("weights", c_void_p),
        ("maps", c_void_p),
        ("coils", c_int),
        ("iterations", c_int),
        ("tikhonov", c_double),
        ("rtol", c_double),
    )


class SolveReport(Structure):
    """nufft_solve_report, field for field."""

    _fields_ = (
        ("size", c_size_t),
        ("converged", c_int),
        ("iterations", c_int),
        ("residual", c_double),
        ("toeplitz", c_int),
    )


def read_weights(weights: Any, points: Shape) -> Array:
    array = wrap("weights", weights)
    if array.dtype.kind == "c":
        raise TypeError(f"weights is {array.dtype}, but must be real")
    if array.shape != points:
        raise ArgumentError(f"weights has shape {array.shape}, but the points have shape {points}")
    return array


def read_maps(maps: Any, modes: Shape, data: Array) -> Array:
    """A map for each entry of the data's last axis but one."""
    array = wrap("maps", maps)
    if len(data.shape) < 2:
        raise ArgumentError(f"data has shape {data.shape}, but with maps it needs an axis of coils")
    if array.shape != (data.shape[-2], *modes):
        raise ArgumentError(
            f"maps has shape {array.shape}, but data of shape {data.shape} "
            f"need {(data.shape[-2], *modes)}"
        )
    return array
