"""The one function behind the nine one-shots."""

from collections.abc import Mapping
from typing import Any

from ._arrays import check_out, wrap_out
from ._errors import ArgumentError
from ._native import is_single, pack_problem, perform, read_coordinates, wrap
from ._options import pack_options
from ._shapes import (
    DOUBLE,
    SINGLE,
    Modes,
    find_modes,
    halve,
    read_modes,
    read_sign,
    read_stack,
    require_real,
)


def transform(
    kind: int,
    points: tuple[Any, ...],
    data: Any,
    out: Any,
    eps: float,
    isign: float,
    options: Mapping[str, Any],
    n_modes: Modes | None = None,
    real: bool = False,
    targets: tuple[Any, ...] = (),
) -> Any:
    """A one-shot of type `kind`."""
    dim = len(points)
    coordinates = read_coordinates("xyz", points)
    if kind == 3:
        coordinates += read_coordinates("stu", targets)
    values = wrap("f" if kind == 2 else "c", data)
    inputs = [values, *coordinates]
    output = None if out is None else wrap_out(out)
    single = is_single(*inputs) and (output is None or is_single(output))
    precision = SINGLE if single else DOUBLE

    if kind == 3:
        sizes = coordinates[-1].shape
    elif n_modes is not None:
        sizes = read_modes(n_modes, dim)
    elif modes := values if kind == 2 else output:
        sizes = find_modes(modes.name, modes.shape, dim, real)
    else:
        raise ArgumentError("a type 1 transform needs n_modes or out")
    c_shape, f_shape = coordinates[0].shape, halve(sizes) if real else sizes
    c_type, f_type = precision.real if real else precision.complex, precision.complex
    if kind == 2:
        stack, vectors = read_stack(values, f_shape)
        shape, dtypes = stack + c_shape, (c_type, f_type, precision.real)
    else:
        if real:
            require_real(values)
        stack, vectors = read_stack(values, c_shape)
        shape, dtypes = stack + f_shape, (f_type, c_type, precision.real)

    opts = pack_options(options, None, real)
    problem = pack_problem(
        kind, dim, single, read_sign(isign), vectors, eps, c_shape[0], sizes, opts
    )
    return perform(
        problem, inputs, dtypes, check_out(output, shape, dtypes[0]) if output else shape
    )
