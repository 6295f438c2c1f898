"""Transforms along a last axis whose length is a power of two."""

import math
import operator
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _grid
from ._arrays import Array, DType, TorchArray
from ._errors import ArgumentError
from ._native import wrap

_REAL_TYPES = {
    "e": _grid.FLOAT16,
    "f": _grid.FLOAT32,
    "F": _grid.FLOAT32,
    "d": _grid.FLOAT64,
    "D": _grid.FLOAT64,
}


def _run(array: Array, spec: _grid.Spec, dtype: DType, out: Any, options: Mapping[str, Any]) -> Any:
    if not array.shape or not array.shape[-1]:
        raise ArgumentError(f"a has shape {array.shape}, but its last axis must be a power of two")
    spec.shape, spec.batch = (array.shape[-1],), math.prod(array.shape[:-1])
    offsets: tuple[int, ...] = (0,)
    if dtype.kind == "c":  # the imaginary parts first, and then the real ones
        spec.input_strides = spec.output_strides = (0, 2)
        offsets = (dtype.itemsize // 2, 0)
    return _grid.transform(spec, array, (dtype, dtype), array.shape, out, options, offsets)


def _is_bfloat16(data: Any) -> bool:
    return str(getattr(data, "dtype", "")).endswith("bfloat16")


def _as_bits(name: str, data: Any) -> Any:
    """NumPy has no bfloat16, so such an array passes for one of integers."""
    if not _is_bfloat16(data):
        raise TypeError(f"{name} must be bfloat16, as a is")
    is_torch = not isinstance(data, np.ndarray) and isinstance(wrap(name, data), TorchArray)
    return data.view(sys.modules["torch"].int16 if is_torch else np.int16)


def _run_reals(a: Any, spec: _grid.Spec, out: Any, options: Mapping[str, Any]) -> Any:
    if _is_bfloat16(a):
        spec.type = _grid.BFLOAT16
        out_bits = None if out is None else _as_bits("out", out)
        bits = _run(wrap("a", _as_bits("a", a)), spec, np.dtype(np.int16), out_bits, options)
        return bits.view(a.dtype) if out is None else out
    array = wrap("a", a)
    code = array.dtype.char
    if code not in _REAL_TYPES:
        code = "D" if array.dtype.kind == "c" else "d"
    spec.type = _REAL_TYPES[code]
    return _run(array, spec, np.dtype(code), out, options)


def fwht(
    a: Any, *, inverse: bool = False, normalize: bool | None = None, out: Any = None, **options: Any
) -> Any:
    """The Walsh-Hadamard transform, a @ scipy.linalg.hadamard(n).

    `normalize` divides by n; by default, the inverse does and the forward transform does not.
    """
    spec = _grid.new_spec(_grid.FWHT, _grid.FLOAT64, inverse)
    spec.normalize = bool(inverse if normalize is None else normalize)
    return _run_reals(a, spec, out, options)


def butterfly(
    a: Any, matrix: Any, *, inverse: bool = False, out: Any = None, **options: Any
) -> Any:
    """Applies a real 2x2 matrix to each pair whose indices differ in one bit, for every bit.

    `matrix` has shape (2, 2), or (log2(n), 2, 2) with matrix[s] for bit s.
    """
    matrices = np.asarray(matrix.tolist() if hasattr(matrix, "device") else matrix)
    if matrices.dtype.kind not in "fiub":
        raise TypeError(f"matrix is {matrices.dtype}, but must be real")
    if matrices.shape[-2:] != (2, 2) or matrices.ndim > 3:
        raise ArgumentError(f"matrix has shape {matrices.shape}, not (2, 2) or (stages, 2, 2)")
    matrices = np.array(matrices, np.float64, order="C")
    spec = _grid.new_spec(_grid.BUTTERFLY, _grid.FLOAT64, inverse)
    spec.matrices, spec.matrix_count = matrices.ctypes.data, matrices.size // 4
    return _run_reals(a, spec, out, options)


def _wrap_integers(a: Any) -> tuple[Array, DType]:
    if isinstance(a, list | tuple) and np.asarray(a).dtype.kind == "f":
        # NumPy makes floats of integers that lie on both sides of 2^63.
        exact = np.array(a, object)
        if all(isinstance(value, int) and value >= 0 for value in exact.flat):
            a = exact.astype(np.uint64)
    array = wrap("a", a)
    dtype = array.dtype if isinstance(array, TorchArray) else array.data.dtype
    if dtype.kind not in "iub":
        raise TypeError(f"a is {dtype}, but must hold integers")
    return array, dtype


def _word(array: Array, given: DType, bits: int) -> DType:
    """PyTorch can do little with unsigned words, so its signed ones stay signed."""
    signed = isinstance(array, TorchArray) and (given.kind != "u" or given.itemsize == 1)
    return np.dtype(f"int{bits}" if signed else f"uint{bits}")


def zeta(
    a: Any, *, superset: bool = False, inverse: bool = False, out: Any = None, **options: Any
) -> Any:
    """Sums a[j] over the subsets j of each index's bits, or over its supersets, modulo 2^32.

    The inverse is the Moebius transform.
    """
    array, given = _wrap_integers(a)
    wide = given.itemsize == 8 and all(array.shape)
    if wide and not -(2**31) <= int(array.data.min()) <= int(array.data.max()) < 2**32:
        raise ArgumentError("a holds an integer that does not fit 32 bits")
    transform = _grid.ZETA_SUPERSET if superset else _grid.ZETA_SUBSET
    spec = _grid.new_spec(transform, _grid.UINT32, inverse)
    return _run(array, spec, _word(array, given, 32), out, options)


def _read_unsigned(name: str, value: int | None) -> int:
    if value is not None and not 0 < operator.index(value) < 2**64:
        raise ArgumentError(f"{name} is {value}, but must be from 1 to 2^64 - 1")
    return int(value or 0)


def ntt(
    a: Any,
    modulus: int | None = None,
    *,
    inverse: bool = False,
    bit_reversed: bool = False,
    root: int | None = None,
    out: Any = None,
    **options: Any,
) -> Any:
    """The number-theoretic transform, y[k] = sum_j a[j] root^(j k), modulo a prime.

    The default modulus is 998244353 for arrays of up to 32 bits, and 1152921504606584833 for 64.
    The default root is g^((modulus - 1) / n), for the least primitive root g. With `bit_reversed`,
    y is in that order: as the forward result, and as the inverse's input.
    """
    array, given = _wrap_integers(a)
    if given.kind == "i" and all(array.shape) and int(array.data.min()) < 0:
        raise ArgumentError("a is unreduced: it holds a negative integer")
    spec = _grid.new_spec(_grid.NTT, _grid.UINT32, inverse)
    spec.modulus, spec.root = _read_unsigned("modulus", modulus), _read_unsigned("root", root)
    spec.bit_reversed = bool(bit_reversed)
    dtype = _word(array, given, 32)
    if given.itemsize == 8 or spec.modulus > np.iinfo(dtype).max:
        spec.type, dtype = _grid.UINT64, _word(array, given, 64)
    if spec.modulus > np.iinfo(dtype).max:
        raise TypeError(f"the modulus {modulus} does not fit {dtype}; make a unsigned")
    return _run(array, spec, dtype, out, options)
