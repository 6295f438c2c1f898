"""The one function behind the nine one-shots."""

import functools
from collections.abc import Mapping, Sequence
from ctypes import c_int, c_int64, c_void_p
from typing import Any

from ._arrays import Array, Shape, is_single, wrap, wrap_out
from ._call import Call
from ._errors import ArgumentError
from ._library import Function, declare
from ._shapes import (
    DOUBLE,
    SINGLE,
    Modes,
    read_coordinates,
    read_modes,
    read_sign,
    read_stack,
    restore_axis_names,
)


@functools.cache
def _function(single: bool, dim: int, kind: int) -> Function:
    precision = SINGLE if single else DOUBLE
    axes = [c_void_p] * dim
    sizes = [c_int64, *axes] if kind == 3 else [c_int64] * dim
    parameters = [c_int, c_int64, *axes, c_void_p, c_int, precision.c_real, *sizes, c_void_p]
    return declare(f"{precision.prefix}{dim}d{kind}many", *parameters, c_void_p)


def _find_modes(kind: int, dim: int, n_modes: Modes | None, values: Array, out: Any) -> Shape:
    if kind == 1 and n_modes is not None:
        return read_modes(n_modes, dim)
    if kind == 1 and out is None:
        raise ArgumentError("a type 1 transform needs n_modes or out")
    array = values if kind == 2 else wrap_out(out)
    if len(array.shape) < dim:
        raise ArgumentError(f"{array.name} has shape {array.shape}, but must have {dim} axes")
    return array.shape[-dim:]


def transform(
    kind: int,
    points: Sequence[Any],
    data: Any,
    out: Any,
    eps: float,
    isign: float,
    options: Mapping[str, Any],
    n_modes: Modes | None = None,
    targets: Sequence[Any] = (),
) -> Any:
    """A one-shot of type `kind`."""
    dim = len(points)
    sources = read_coordinates("xyz", points)
    frequencies = read_coordinates("stu", targets) if kind == 3 else []
    values = wrap("f" if kind == 2 else "c", data)
    inputs = [values, *sources, *frequencies]
    single = is_single(*inputs) and (out is None or is_single(wrap_out(out)))
    precision = SINGLE if single else DOUBLE

    c_shape = sources[0].shape
    if kind == 3:
        f_shape = frequencies[0].shape
        sizes = [*f_shape, *[axis.address(precision.real) for axis in frequencies]]
    else:
        f_shape = _find_modes(kind, dim, n_modes, values, out)
        sizes = [*reversed(f_shape)]
    stack, vectors = read_stack(values, f_shape if kind == 2 else c_shape)

    call = Call(inputs, options)
    axes = [axis.address(precision.real) for axis in sources]
    source = values.address(precision.complex)
    target = call.output(stack + (c_shape if kind == 2 else f_shape), precision.complex, out)
    if not vectors:
        return call.end(None)
    c, f = (target, source) if kind == 2 else (source, target)
    function = _function(single, dim, kind)
    sign = read_sign(isign)
    try:
        return call.run(function, vectors, *c_shape, *axes, c, sign, float(eps), *sizes, f)
    except ArgumentError as error:
        restore_axis_names(error, dim)
        raise
