"""The one call behind every transform on a regular grid."""

import ctypes
from collections.abc import Mapping
from ctypes import c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from ._arrays import Array, DType, Shape, read_result
from ._library import call, declare
from ._native import perform
from ._options import pack_options

# These and the struct are those of <nufft_grid.h>.
FFT, RFFT, FWHT, BUTTERFLY, ZETA_SUBSET, ZETA_SUPERSET, NTT = range(7)
FLOAT64, FLOAT32, FLOAT16, BFLOAT16, UINT32, UINT64 = range(6)


class Spec(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("transform", c_int),
        ("type", c_int),
        ("inverse", c_int),
        ("normalize", c_int),
        ("dim", c_int),
        ("components", c_int),
        ("shape", c_int64 * 3),
        ("batch", c_int64),
        ("input_strides", c_int64 * 2),
        ("output_strides", c_int64 * 2),
        ("matrices", c_void_p),
        ("matrix_count", c_int),
        ("bit_reversed", c_int),
        ("modulus", c_uint64),
        ("root", c_uint64),
    )


def new_spec(transform: int, number_type: int, inverse: bool) -> Spec:
    return Spec(ctypes.sizeof(Spec), transform, number_type, bool(inverse), components=1)


_nufft_grid = declare("nufft_grid", ctypes.POINTER(Spec), c_void_p, c_void_p, c_void_p)


def transform(
    spec: Spec,
    array: Array,
    dtypes: tuple[DType, DType],
    shape: Shape,
    out: Any,
    options: Mapping[str, Any],
    offsets: tuple[int, ...] = (0,),
) -> Any:
    """nufft_grid, at each of these offsets in bytes. `dtypes` has the result's and the input's."""

    def run(stream: int | None, target: int, source: int) -> None:
        opts = pack_options(options, stream)
        for offset in offsets if spec.batch and spec.components else ():
            call(_nufft_grid, spec, source + offset, target + offset, opts)

    return perform(run, [array], dtypes, read_result(out, shape, dtypes[0]))
