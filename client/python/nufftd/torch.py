"""Types 1 and 2 for PyTorch, differentiable in the values and in the points.

The functions take the arguments of those in `nufftd`, without `out`. A gradient is made of the same
transforms, so it has the same tolerance and can itself be differentiated.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ._arrays import Shape
from ._errors import ArgumentError
from ._native import is_single, read_coordinates, wrap
from ._one_shots import ArrayLike
from ._shapes import Modes, find_modes, read_modes, read_sign, require_real
from ._transform import transform

__all__ = ["nufft1d1", "nufft1d2", "nufft2d1", "nufft2d2", "nufft3d1", "nufft3d2"]


class _Settings(NamedTuple):
    kind: int
    modes: Shape
    eps: float
    sign: int
    real: bool
    options: dict[str, Any]

    def adjoint(self) -> "_Settings":
        return self._replace(kind=3 - self.kind, sign=-self.sign)


def _slope(type_2: _Settings, f: Any, points: Sequence[Any], axis: int) -> Any:
    """The derivative of a type 2 transform along one axis, at each point."""
    size = type_2.modes[axis]
    k = torch.arange(size, dtype=points[axis].dtype, device=f.device) - size // 2
    if type_2.real and axis == len(points) - 1:
        k = (k + size // 2)[: f.shape[-1]]
    elif type_2.options.get("modeord"):
        k = k.roll(-(size // 2))
    k = k.reshape(len(k), *[1] * (len(points) - 1 - axis))
    return _Transform.apply(type_2, f * (1j * type_2.sign * k), *points)


def _multiplicity(settings: _Settings, f: Any) -> Any:
    """How many modes each entry on the last axis stands for, in a type 2 sum of real data."""
    k = torch.arange(f.shape[-1], device=f.device)
    return 1 + ((k > 0) & (2 * k < settings.modes[-1]))


class _Transform(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, settings: _Settings, values: Any, *points: Any) -> Any:
        context.settings = settings
        context.save_for_backward(values if any(context.needs_input_grad[2:]) else None, *points)
        kind, modes, eps, sign, real, options = settings
        return transform(kind, points, values, None, eps, sign, options, modes, real)

    @staticmethod
    def backward(context: Any, gradient: Any) -> tuple[Any, ...]:
        settings = context.settings
        values, *points = context.saved_tensors
        gradients = [None] * (2 + len(points))
        # For real data, the two types are adjoint only apart from the multiplicities.
        if settings.real and settings.kind == 1:
            gradient = gradient / _multiplicity(settings, gradient)
        if context.needs_input_grad[1]:
            gradients[1] = _Transform.apply(settings.adjoint(), gradient, *points)
            if settings.real and settings.kind == 2:
                gradients[1] = gradients[1] * _multiplicity(settings, gradients[1])
        # For either type, the loss changes as the real part of <c, type_2(f)> does.
        type_2, c, f = settings, gradient, values
        if settings.kind == 1:
            type_2, c, f = settings.adjoint(), values, gradient
        for axis, coordinates in enumerate(points):
            if context.needs_input_grad[2 + axis]:
                terms = torch.real(c.conj() * _slope(type_2, f, points, axis))
                gradients[2 + axis] = terms.sum_to_size(coordinates.shape)
        return tuple(gradients)


def _apply(
    kind: int,
    points: tuple[Any, ...],
    values: Any,
    n_modes: Modes | None,
    eps: float,
    isign: int,
    real: bool,
    options: dict[str, Any],
) -> Any:
    if options.get("spreadinterponly"):
        raise ArgumentError("spreadinterponly is set, but only whole transforms have gradients")
    with torch.no_grad():
        arrays = [wrap("c" if kind == 1 else "f", values), *read_coordinates("xyz", points)[::-1]]
    if kind == 2 and n_modes is None:
        modes = find_modes("f", arrays[0].shape, len(points), real)
    else:
        modes = read_modes(n_modes, len(points))
    if real and kind == 1:
        require_real(arrays[0])
    single = is_single(*arrays)
    tensors = [array.data for array in arrays if torch.is_tensor(array.data)]
    device = tensors[0].device if tensors else None
    # Converting here, where autograd sees it, gives each gradient its argument's type and device.
    converted = []
    for array in arrays:
        dtype = "complex64" if single else "complex128"
        if array is not arrays[0] or (real and kind == 1):
            dtype = "float32" if single else "float64"
        data = array.data if torch.is_tensor(array.data) else array.data.astype(dtype)
        converted.append(torch.as_tensor(data).to(device, getattr(torch, dtype)))
    return _Transform.apply(
        _Settings(kind, modes, eps, read_sign(isign), real, options), *converted
    )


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
    """Points to modes: f[k] = sum_j c[j] exp(+-i k x[j])."""
    return _apply(1, (x,), c, n_modes, eps, isign, real, options)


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
    """As nufft1d1, in two dimensions."""
    return _apply(1, (x, y), c, n_modes, eps, isign, real, options)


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
    """As nufft1d1, in three dimensions."""
    return _apply(1, (x, y, z), c, n_modes, eps, isign, real, options)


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
    """Modes to points: c[j] = sum_k f[k] exp(+-i k x[j])."""
    return _apply(2, (x,), f, n_modes, eps, isign, real, options)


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
    """As nufft1d2, in two dimensions."""
    return _apply(2, (x, y), f, n_modes, eps, isign, real, options)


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
    """As nufft1d2, in three dimensions."""
    return _apply(2, (x, y, z), f, n_modes, eps, isign, real, options)
