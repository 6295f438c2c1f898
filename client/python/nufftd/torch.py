"""Types 1 and 2 for PyTorch, differentiable in the values and in the points.

The functions take the arguments of those in `nufftd`, without `out`. A derivative is made of the
same transforms, so it has the same tolerance and can itself be differentiated.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from . import _one_shots
from ._errors import bad_value
from ._jobs import convert_input, describe
from ._libraries import TYPES, Shape, require_visible
from ._nufft import Modes, read_modes, read_one_shot, read_sign, transform

__all__ = ["nufft1d1", "nufft1d2", "nufft2d1", "nufft2d2", "nufft3d1", "nufft3d2"]


class _Settings(NamedTuple):
    kind: int
    eps: float
    sign: int
    options: dict[str, Any]
    modes: Shape | None  # None if they follow from a type 2 transform's values
    real: bool

    def adjoint(self) -> "_Settings":
        return self._replace(kind=3 - self.kind, sign=-self.sign)


@contextlib.contextmanager
def _untraced() -> Iterator[None]:
    """torch.jit.trace records a _Transform as a whole, and must not look inside it."""
    state = torch._C._get_tracing_state()
    torch._C._set_tracing_state(None)
    try:
        yield
    finally:
        torch._C._set_tracing_state(state)


def _rate(settings: Any, f: Any, axis: int) -> Any:
    """What the modes are multiplied by, in a derivative along one axis."""
    size, later = settings.modes[axis], len(settings.modes) - 1 - axis
    k = torch.arange(size, dtype=f.real.dtype, device=f.device) - size // 2
    if settings.real and not later:
        k = (k + size // 2)[: f.shape[-1]]
    elif settings.options.get("modeord"):
        k = k.roll(-(size // 2))
    return 1j * settings.sign * k.reshape(len(k), *[1] * later)


def _slope(type_2: _Settings, f: Any, points: Sequence[Any], axis: int) -> Any:
    """The derivative of a type 2 transform along one axis, at each point."""
    return _Transform.apply(type_2, f * _rate(type_2, f, axis), *points)


def _multiplicity(settings: Any, f: Any) -> Any:
    """How many modes each entry on the last axis stands for, in a type 2 sum of real data."""
    k = torch.arange(f.shape[-1], device=f.device)
    return 1 + ((k > 0) & (2 * k < settings.modes[-1]))


class _Transform(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, settings: _Settings, values: Any, *points: Any) -> Any:
        with _untraced():
            result = transform(settings.kind, len(points), (values, *points), None, *settings[1:])
            if settings.modes is None:
                *others, last = values.shape[-len(points) :]
                last = max(2 * last - 2, last) if settings.real else last
                settings = settings._replace(modes=(*others, last))
        context.settings = settings
        context.save_for_backward(values if any(context.needs_input_grad[2:]) else None, *points)
        context.save_for_forward(values, *points)
        return result

    @staticmethod
    def jvp(context: Any, _: None, change: Any, *moves: Any) -> Any:
        settings, (values, *points) = context.settings, context.saved_tensors
        tangent = _Transform.apply(settings, change, *points)
        for axis, move in enumerate(moves):
            if settings.kind == 2:
                tangent = tangent + move * _slope(settings, values, points, axis)
            else:
                f = _Transform.apply(settings, values * move, *points)
                tangent = tangent + f * _rate(settings, f, axis)
        return tangent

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
    dim: int,
    data: list[Any],
    eps: float,
    isign: int,
    options: dict[str, Any],
    n_modes: Modes | None,
    real: bool,
) -> Any:
    if options.get("spreadinterponly"):
        raise bad_value("spreadinterponly", "is set, but only whole transforms have gradients")
    device = next((value.device for value in data if torch.is_tensor(value)), None)
    with _untraced():
        plain = [value.detach() if torch.is_tensor(value) else value for value in data]
        job, parameters, arrays = read_one_shot(
            kind, dim, plain, None, eps, isign, options, n_modes, real
        )
        describe(job._replace(quiet=True), parameters, arrays, None)
        checked = [convert_input(job, array) for array in arrays[: len(data)]]
    for array in arrays:
        require_visible(array.label, array.given)  # again, now that a trace shows
    # Converting here, where autograd sees it, gives each gradient its argument's type and device.
    converted = [
        (value if torch.is_tensor(value) else torch.tensor(dense)).to(
            device, getattr(torch, TYPES[array.wanted])
        )
        for value, dense, array in zip(data, checked, arrays, strict=False)
    ]
    modes = None if n_modes is None else read_modes(n_modes, dim)
    return _Transform.apply(
        _Settings(kind, eps, read_sign(kind, isign), options, modes, real), *converted
    )


nufft1d1 = _one_shots.derive(_one_shots.nufft1d1, _apply)
nufft2d1 = _one_shots.derive(_one_shots.nufft2d1, _apply)
nufft3d1 = _one_shots.derive(_one_shots.nufft3d1, _apply)
nufft1d2 = _one_shots.derive(_one_shots.nufft1d2, _apply)
nufft2d2 = _one_shots.derive(_one_shots.nufft2d2, _apply)
nufft3d2 = _one_shots.derive(_one_shots.nufft3d2, _apply)
