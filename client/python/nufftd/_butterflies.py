"""Transforms along a last axis whose length is a power of two."""

from typing import Any

from ._errors import bad_type, bad_value
from ._jobs import RUN, Job, pack, perform, read_integer
from ._libraries import ArrayLike, own, wrap
from ._native import Array

TERMS = {"input": "a", "output": "out", "matrices": "matrix"}
_BUTTERFLY, _NTT = Job("butterfly", RUN, TERMS), Job("ntt", RUN, TERMS)


def read_arrays(a: ArrayLike, out: ArrayLike | None, **others: ArrayLike) -> list[Array]:
    return wrap({"input": a, **others} | ({} if out is None else {"output": out}), TERMS)


def run(job: Job, arrays: list[Array], server: str | None, **parameters: Any) -> Any:
    return perform(job, pack(job, parameters), arrays, server)["output"]


def fwht(
    a: ArrayLike,
    *,
    inverse: bool = False,
    normalize: bool | None = None,
    out: ArrayLike | None = None,
    server: str | None = None,
    nthreads: int | None = None,
) -> Any:
    """The Walsh-Hadamard transform, a @ scipy.linalg.hadamard(n).

    `normalize` divides by n; by default, the inverse does and the forward transform does not.
    """
    divides = bool(inverse if normalize is None else normalize)
    return run(
        _BUTTERFLY,
        read_arrays(a, out),
        server,
        nthreads=nthreads,
        kind="hadamard",
        normalize=divides,
    )


def butterfly(
    a: ArrayLike,
    matrix: ArrayLike,
    *,
    inverse: bool = False,
    out: ArrayLike | None = None,
    server: str | None = None,
    nthreads: int | None = None,
) -> Any:
    """Applies a real 2x2 matrix to each pair whose indices differ in one bit, for every bit.

    `matrix` has shape (2, 2), or (log2(n), 2, 2) with matrix[s] for bit s.
    """
    arrays = read_arrays(a, out, matrices=matrix)
    if arrays[1].shape == (2, 2):
        arrays[1].shape = (1, 2, 2)
    return run(_BUTTERFLY, arrays, server, nthreads=nthreads, kind="matrix", inverse=bool(inverse))


def zeta(
    a: ArrayLike,
    *,
    superset: bool = False,
    inverse: bool = False,
    out: ArrayLike | None = None,
    server: str | None = None,
    nthreads: int | None = None,
) -> Any:
    """Sums a[j] over the subsets j of each index's bits, or over its supersets, modulo 2^32.

    The inverse is the Moebius transform.
    """
    arrays = read_arrays(a, out)
    data, library = own(arrays[0]), arrays[0].library
    wide = library.element(data).kind in "iu" and library.element(data).itemsize == 8
    if wide and not library.lies_within(arrays[0], -(2**31), 2**32 - 1):
        raise bad_value("a", "holds an integer that does not fit 32 bits")
    job, kind = _BUTTERFLY._replace(wraps=True), "superset" if superset else "subset"
    return run(job, arrays, server, nthreads=nthreads, kind=kind, inverse=bool(inverse))


def _read_unsigned(name: str, value: int | None) -> int | None:
    number = None if value is None else read_integer(name, value, 64)
    if number is not None and number < 1:
        raise bad_value(name, f"is {number}, but must be from 1 to 2^64 - 1")
    return number


def ntt(
    a: ArrayLike,
    modulus: int | None = None,
    *,
    inverse: bool = False,
    bit_reversed: bool = False,
    root: int | None = None,
    out: ArrayLike | None = None,
    server: str | None = None,
    nthreads: int | None = None,
) -> Any:
    """The number-theoretic transform, y[k] = sum_j a[j] root^(j k), modulo a prime.

    The default modulus is 998244353 for arrays of up to 32 bits, and 1152921504606584833 for 64.
    The default root is g^((modulus - 1) / n), for the least primitive root g. With `bit_reversed`,
    y is in that order: as the forward result, and as the inverse's input.
    """
    arrays = read_arrays(a, out)
    modulus, root = _read_unsigned("modulus", modulus), _read_unsigned("root", root)
    data, library = own(arrays[0]), arrays[0].library
    bits = (modulus or 0).bit_length() + library.keeps_sign(data)
    if bits > 64:
        raise bad_type("a", f"is signed, so its type cannot hold the modulus {modulus}")
    word = "uint64" if bits > 32 or library.element(data).itemsize == 8 else "uint32"
    flags = {"inverse": bool(inverse), "bit_reversed": bool(bit_reversed)}
    return run(
        _NTT, arrays, server, nthreads=nthreads, type=word, modulus=modulus, root=root, **flags
    )
