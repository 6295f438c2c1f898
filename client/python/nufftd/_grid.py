"""The one call behind every transform on a regular grid."""

import ctypes
from ctypes import c_int, c_int64, c_size_t, c_uint64, c_void_p

from ._library import declare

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


def transform(spec: Spec, source: int, target: int, options: bytes) -> int:
    """nufft_grid, which also takes an empty array."""
    empty = spec.batch == 0 or spec.components == 0
    return 0 if empty else _nufft_grid(spec, source, target, options)
