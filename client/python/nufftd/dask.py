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

from ._errors import ArgumentError
from ._native import check_problem, is_single, pack_problem, wrap
from ._one_shots import ArrayLike
from ._options import pack_options
from ._shapes import DOUBLE, SINGLE, Modes, halve, read_modes, read_sign, require_real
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
    real: bool = False,
    targets: Sequence[Any] = (),
) -> Any:
    dim = len(points)
    sources, frequencies = _read_axes("xyz", points), _read_axes("stu", targets)
    values = _as_dask(data)
    mode_axes = [f"mode {axis}" for axis in range(dim)]
    vector = mode_axes if kind == 2 else ["point"]
    if values.ndim < len(vector):
        raise ArgumentError(f"the values have shape {values.shape}, which is too few axes")
    if kind != 2:
        _check_length("c", values, "x", sources[0])
    given = kind == 1 or n_modes is not None
    modes = read_modes(n_modes, dim) if given else ()
    kept = halve(modes) if real and given else modes
    if kind == 2 and any(abs(a - b) > 0 for a, b in zip(values.shape[-dim:], kept, strict=False)):
        raise ArgumentError(f"f has shape {values.shape}, but n_modes asks for {kept}")
    stack = [f"stack {axis}" for axis in range(values.ndim - len(vector))]

    arguments: list[Any] = [values, (*stack, *vector)]
    for array in sources:
        arguments += [array, ("point",)]
    for array in frequencies:
        arguments += [array, ("target",)]
    samples = [wrap("an argument", np.empty(0, array.dtype)) for array in arguments[::2]]
    if real and kind == 1:
        require_real(wrap("c", samples[0].data))
    single = is_single(*samples)
    precision = SINGLE if single else DOUBLE
    dtype = precision.real if real and kind == 2 else precision.complex
    opts = pack_options(options, None, real)
    check_problem(pack_problem(kind, dim, single, read_sign(isign), 1, eps, 0, modes, opts))
    settings = {"eps": eps, "isign": isign, "options": options, "n_modes": modes or None}
    task = functools.partial(_run_chunk, kind=kind, dim=dim, real=real, **settings)
    common = {"token": f"nufft{dim}d{kind}", "meta": np.empty(0, dtype)}
    if kind == 2:
        return da.blockwise(task, (*stack, "point"), *arguments, concatenate=True, **common)
    shares = da.blockwise(
        task,
        ("point", *stack, *(mode_axes if kind == 1 else ["target"])),
        *arguments,
        new_axes=dict(zip(mode_axes, kept, strict=False)),
        adjust_chunks={"point": 1},
        **common,
    )
    return shares.sum(axis=0)


def nufft1d1(
    x: ArrayLike,
    c: ArrayLike,
    n_modes: Modes,
    *,
    eps: float = 1e-6,
    isign: int = 1,
    real: bool = False,
    **options: Any,
) -> Any:
    return _split(1, (x,), c, eps, isign, options, n_modes, real)


def nufft2d1(
    x: ArrayLike,
    y: ArrayLike,
    c: ArrayLike,
    n_modes: Modes,
    *,
    eps: float = 1e-6,
    isign: int = 1,
    real: bool = False,
    **options: Any,
) -> Any:
    return _split(1, (x, y), c, eps, isign, options, n_modes, real)


def nufft3d1(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    c: ArrayLike,
    n_modes: Modes,
    *,
    eps: float = 1e-6,
    isign: int = 1,
    real: bool = False,
    **options: Any,
) -> Any:
    return _split(1, (x, y, z), c, eps, isign, options, n_modes, real)


def nufft1d2(
    x: ArrayLike,
    f: ArrayLike,
    *,
    eps: float = 1e-6,
    isign: int = -1,
    real: bool = False,
    n_modes: Modes | None = None,
    **options: Any,
) -> Any:
    return _split(2, (x,), f, eps, isign, options, n_modes, real)


def nufft2d2(
    x: ArrayLike,
    y: ArrayLike,
    f: ArrayLike,
    *,
    eps: float = 1e-6,
    isign: int = -1,
    real: bool = False,
    n_modes: Modes | None = None,
    **options: Any,
) -> Any:
    return _split(2, (x, y), f, eps, isign, options, n_modes, real)


def nufft3d2(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    f: ArrayLike,
    *,
    eps: float = 1e-6,
    isign: int = -1,
    real: bool = False,
    n_modes: Modes | None = None,
    **options: Any,
) -> Any:
    return _split(2, (x, y, z), f, eps, isign, options, n_modes, real)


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
