"""FFTs with the conventions of numpy.fft."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _grid
from ._arrays import Array
from ._errors import ArgumentError
from ._library import integer
from ._native import is_single, wrap

Sizes = Sequence[int] | None


class _Group(NamedTuple):
    """Neighbouring axes, which one call transforms. Earlier axes are its batch, and later ones
    its components, so no data is transposed here."""

    first: int
    sizes: tuple[int, ...]
    real: bool


def _read_axes(array: Array, s: Sizes, axes: Sizes) -> list[int]:
    rank = len(array.shape)
    if axes is None:
        axes = range(-(rank if s is None else len(s)), 0)
    if s is not None and len(s) != len(axes):
        raise ArgumentError(f"s has {len(s)} entries, but axes has {len(axes)}")
    if not axes or not all(-rank <= operator.index(axis) < rank for axis in axes):
        raise ArgumentError(f"the axes are {tuple(axes)}, but a has shape {array.shape}")
    found = [axis % rank for axis in axes]
    if len(set(found)) < len(found):
        raise ArgumentError(f"the axes are {tuple(axes)}, but none may be repeated")
    return found


def _read_sizes(array: Array, s: Sizes, axes: list[int], from_half: bool) -> dict[int, int]:
    """Each axis's number of grid points, with a real transform's own axis last."""
    sizes = {axis: array.shape[axis] for axis in axes}
    if s is not None:
        given = [integer("an entry of s", size, 64) for size in s]
        sizes |= {axis: size for axis, size in zip(axes, given, strict=True) if size != -1}
    elif from_half:
        sizes[axes[-1]] = 2 * (sizes[axes[-1]] - 1)
    if min(sizes.values()) < 1:
        raise ArgumentError(f"the lengths are {tuple(sizes.values())}, but must be at least 1")
    return sizes


def _resize(array: Array, shape: list[int]) -> Any:
    """The data, cut short or padded with zeros at the end of each axis."""
    kept = array.data[tuple(map(slice, shape))]
    widths = [(0, size - found) for size, found in zip(shape, kept.shape, strict=True)]
    return kept if tuple(shape) == kept.shape else array.pad(kept, widths)


def _find_groups(sizes: dict[int, int], real: bool) -> list[_Group]:
    """In the forward order, which starts with any real axis."""
    left = set(sizes)
    groups: list[_Group] = []
    while left:
        halved = real and not groups
        first = last = next(reversed(sizes)) if halved else max(left)
        while first - 1 in left and last - first < 2:
            first -= 1
        axes = range(first, last + 1)
        groups.append(_Group(first, tuple(sizes[axis] for axis in axes), halved))
        left -= set(axes)
    return groups


def _run_group(
    array: Array, group: _Group, spec: _grid.Spec, out: Any, options: Mapping[str, Any]
) -> Any:
    end = group.first + len(group.sizes)
    before, after = array.shape[: group.first], array.shape[end:]
    spec.transform = _grid.RFFT if group.real else _grid.FFT
    spec.dim, spec.shape, spec.batch = len(group.sizes), group.sizes, math.prod(before)
    spec.components = integer("the size of the axes after the transform's", math.prod(after))
    real, pair = map(np.dtype, "fF" if spec.type == _grid.FLOAT32 else "dD")
    halves = group.real and not spec.inverse
    last = group.sizes[-1] // 2 + 1 if halves else group.sizes[-1]

    shape = (*before, *group.sizes[:-1], last, *after)
    dtypes = real if group.real and spec.inverse else pair, real if halves else pair
    return _grid.transform(spec, array, dtypes, shape, out, options)


def _transform(
    a: Any,
    s: Sizes,
    axes: Sizes,
    norm: str | None,
    out: Any,
    options: Mapping[str, Any],
    real: bool = False,
    inverse: bool = False,
) -> Any:
    array = wrap("a", a)
    if norm not in (None, "backward", "ortho", "forward"):
        raise ArgumentError(f"norm is {norm!r}, but must be backward, ortho or forward")
    if real and not inverse and array.dtype.kind == "c":
        raise TypeError("a is complex, but rfftn takes real numbers")
    found = _read_axes(array, s, None if axes is None else list(axes))
    sizes = _read_sizes(array, s, found, real and inverse)
    shape = [sizes.get(axis, size) for axis, size in enumerate(array.shape)]
    if real and inverse:
        shape[found[-1]] = shape[found[-1]] // 2 + 1
    single = is_single(array) and (out is None or is_single(wrap("out", out)))
    if tuple(shape) != array.shape:
        array = wrap("a", _resize(array, shape))

    spec = _grid.new_spec(_grid.FFT, _grid.FLOAT32 if single else _grid.FLOAT64, inverse)
    spec.normalize = norm in (("forward",), (None, "backward"))[inverse] or (real and inverse)
    *earlier, last = _find_groups(sizes, real)[:: -1 if inverse else 1]
    for group in earlier:
        array = wrap("a", _run_group(array, group, spec, None, options))
    result = _run_group(array, last, spec, out, options)

    points = math.prod(sizes.values())
    if norm == "ortho":
        result *= points ** (0.5 if spec.normalize else -0.5)
    elif norm == "forward" and real and inverse:
        result *= points
    return result


def fftn(
    a: Any,
    s: Sizes = None,
    axes: Sizes = None,
    norm: str | None = None,
    out: Any = None,
    **options: Any,
) -> Any:
    """numpy.fft.fftn. Single precision stays single, and `out` may be `a`."""
    return _transform(a, s, axes, norm, out, options)


def ifftn(
    a: Any,
    s: Sizes = None,
    axes: Sizes = None,
    norm: str | None = None,
    out: Any = None,
    **options: Any,
) -> Any:
    """numpy.fft.ifftn."""
    return _transform(a, s, axes, norm, out, options, inverse=True)


def rfftn(
    a: Any,
    s: Sizes = None,
    axes: Sizes = None,
    norm: str | None = None,
    out: Any = None,
    **options: Any,
) -> Any:
    """numpy.fft.rfftn: the last of `axes` keeps n//2 + 1 modes."""
    return _transform(a, s, axes, norm, out, options, real=True)


def irfftn(
    a: Any,
    s: Sizes = None,
    axes: Sizes = None,
    norm: str | None = None,
    out: Any = None,
    **options: Any,
) -> Any:
    """numpy.fft.irfftn. Give `s` if the last of `axes` has an odd length."""
    return _transform(a, s, axes, norm, out, options, real=True, inverse=True)
