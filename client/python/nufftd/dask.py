"""The one-shots for Dask arrays, which are spread over a cluster's workers.

Each takes the arguments of the function of the same name in `nufftd`, without `out`, and returns a
lazy Dask array. A task transforms one chunk of the points, for one chunk of a stack, wherever its
worker's calls run: normally on the daemon of the worker's node. So the chunks of the arguments
decide how the work is split. Any other array is given Dask's default chunks.
"""

import functools
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np

from ._arrays import is_single, wrap
from ._errors import ArgumentError
from ._one_shots import ArrayLike
from ._shapes import DOUBLE, SINGLE, Modes, read_modes
from ._transform import transform


def _run_chunk(*arrays: Any, kind: int, dim: int, **settings: Any) -> Any:
    data, points, targets = arrays[0], arrays[1 : 1 + dim], arrays[1 + dim :]
    result = transform(kind, points, data, None, targets=targets, **settings)
    # One chunk's share of a sum over the points takes a place on their axis.
    return result if kind == 2 else result[None]


def _as_dask(value: Any) -> Any:
    # Naming an array by a hash of its contents would take about as long as the transform.
    return da.from_array(value, name=False) if isinstance(value, np.ndarray) else da.asarray(value)


def _check_length(name: str, array: Any, model_name: str, model: Any) -> None:
    """Dask would repeat an array of one entry. A length that it does not know yet is NaN."""
    if abs(array.shape[-1] - model.shape[-1]) > 0:
        raise ArgumentError(
            f"{name} has {array.shape[-1]} entries, but {model_name} has {model.shape[-1]}"
        )


def _read_axes(names: str, values: Sequence[Any]) -> list[Any]:
    arrays = [_as_dask(value) for value in values]
    for name, array in zip(names, arrays, strict=False):
        if array.ndim != 1:
            raise ArgumentError(f"{name} has shape {array.shape}, but must be a vector")
        _check_length(name, array, names[0], arrays[0])
    return arrays


def _split(
    kind: int,
    points: Sequence[Any],
    data: Any,
    eps: float,
    isign: int,
    options: dict[str, Any],
    n_modes: Modes | None = None,
    targets: Sequence[Any] = (),
) -> Any:
    dim = len(points)
    sources, frequencies = _read_axes("xyz", points), _read_axes("stu", targets)
    values = _as_dask(data)
    modes = read_modes(n_modes, dim) if kind == 1 else ()
    mode_axes = [f"mode {axis}" for axis in range(dim)]
    vector = mode_axes if kind == 2 else ["point"]
    if values.ndim < len(vector):
        raise ArgumentError(f"the values have shape {values.shape}, which is too few axes")
    if kind != 2:
        _check_length("c", values, "x", sources[0])
    stack = [f"stack {axis}" for axis in range(values.ndim - len(vector))]

    arguments: list[Any] = [values, (*stack, *vector)]
    for array in sources:
        arguments += [array, ("point",)]
    for array in frequencies:
        arguments += [array, ("target",)]
    samples = [wrap("an argument", np.empty(0, array.dtype)) for array in arguments[::2]]
    dtype = (SINGLE if is_single(*samples) else DOUBLE).complex
    task = functools.partial(
        _run_chunk, kind=kind, dim=dim, eps=eps, isign=isign, options=options, n_modes=modes
    )
    common = {"token": f"nufft{dim}d{kind}", "meta": np.empty(0, dtype)}
    if kind == 2:
        return da.blockwise(task, (*stack, "point"), *arguments, concatenate=True, **common)
    shares = da.blockwise(
        task,
        ("point", *stack, *(mode_axes if kind == 1 else ["target"])),
        *arguments,
        new_axes=dict(zip(mode_axes, modes, strict=False)),
        adjust_chunks={"point": 1},
        **common,
    )
    return shares.sum(axis=0)


def nufft1d1(
    x: ArrayLike, c: ArrayLike, n_modes: Modes, *, eps: float = 1e-6, isign: int = 1, **options: Any
) -> Any:
    return _split(1, (x,), c, eps, isign, options, n_modes)


def nufft2d1(
    x: ArrayLike,
    y: ArrayLike,
    c: ArrayLike,
    n_modes: Modes,
    *,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Any:
    return _split(1, (x, y), c, eps, isign, options, n_modes)


def nufft3d1(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    c: ArrayLike,
    n_modes: Modes,
    *,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Any:
    return _split(1, (x, y, z), c, eps, isign, options, n_modes)


def nufft1d2(
    x: ArrayLike, f: ArrayLike, *, eps: float = 1e-6, isign: int = -1, **options: Any
) -> Any:
    return _split(2, (x,), f, eps, isign, options)


def nufft2d2(
    x: ArrayLike, y: ArrayLike, f: ArrayLike, *, eps: float = 1e-6, isign: int = -1, **options: Any
) -> Any:
    return _split(2, (x, y), f, eps, isign, options)


def nufft3d2(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    f: ArrayLike,
    *,
    eps: float = 1e-6,
    isign: int = -1,
    **options: Any,
) -> Any:
    return _split(2, (x, y, z), f, eps, isign, options)


def nufft1d3(
    x: ArrayLike, c: ArrayLike, s: ArrayLike, *, eps: float = 1e-6, isign: int = 1, **options: Any
) -> Any:
    return _split(3, (x,), c, eps, isign, options, targets=(s,))


def nufft2d3(
    x: ArrayLike,
    y: ArrayLike,
    c: ArrayLike,
    s: ArrayLike,
    t: ArrayLike,
    *,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Any:
    return _split(3, (x, y), c, eps, isign, options, targets=(s, t))


def nufft3d3(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    c: ArrayLike,
    s: ArrayLike,
    t: ArrayLike,
    u: ArrayLike,
    *,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Any:
    return _split(3, (x, y, z), c, eps, isign, options, targets=(s, t, u))
