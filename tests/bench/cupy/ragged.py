"""Times a ragged batch of light curves, beside a loop over cuFINUFFT that reuses its plan.

PYTHONPATH=build/python python3 tests/bench/cupy/ragged.py LIBCUFINUFFT
"""

import ctypes
import sys
from ctypes import byref, c_double, c_float, c_int64, c_void_p

import cupy
import nufftd
import numpy as np
from peer import Options, keep_pool, seconds

CURVES, MODES = 10_000, 10_000
PEER_CURVES = 500  # the loop takes these, and its time is scaled up


def compare(library: ctypes.CDLL, dtype: str, tol: float) -> None:
    random, real = np.random.default_rng(1), np.finfo(dtype).dtype
    offsets = np.cumsum([0, *random.integers(400, 601, CURVES)])
    x = cupy.asarray(2 * np.pi * random.random(offsets[-1], real))
    fluxes = cupy.asarray(random.standard_normal(offsets[-1], real))
    c, half = fluxes.astype(dtype), cupy.empty((CURVES, MODES // 2 + 1), dtype)
    f, theirs = cupy.empty((CURVES, MODES), dtype), cupy.empty((PEER_CURVES, MODES), dtype)

    def batch(values: cupy.ndarray, out: cupy.ndarray) -> None:
        with nufftd.Plan(1, MODES, CURVES, tol, dtype=dtype, real=values.dtype == real) as plan:
            plan.setpts(x, offsets=offsets)
            plan.execute(values, out=out)

    prefix, c_real = ("cufinufftf", c_float) if real == np.float32 else ("cufinufft", c_double)
    makeplan, setpts, execute, destroy = (
        library[f"{prefix}_{name}"] for name in ("makeplan", "setpts", "execute", "destroy")
    )
    plan, options = c_void_p(), Options()
    starts, counts = offsets[:PEER_CURVES].tolist(), np.diff(offsets).tolist()
    calls = [
        (
            (plan, c_int64(counts[i]), c_void_p(x[start:].data.ptr), None, None, 0, *[None] * 3),
            (plan, c_void_p(c[start:].data.ptr), c_void_p(theirs[i].data.ptr)),
        )
        for i, start in enumerate(starts)
    ]

    def loop() -> None:
        for points, values in calls:
            assert not setpts(*points) and not execute(*values)

    ours, times = [seconds(lambda: batch(c, f)), seconds(lambda: batch(fluxes, half))], {}
    for method, sort in ((1, 0), (1, 1), (2, 1)):
        library.cufinufft_default_opts(byref(options))
        options.gpu_method, options.gpu_sort = method, sort
        shape = (1, 1, (c_int64 * 3)(MODES, 1, 1), 1, 1, c_real(tol))
        assert not makeplan(*shape, byref(plan), byref(options))
        times[method, sort] = seconds(loop, repeat=1) * CURVES / PEER_CURVES
        destroy(plan)
    best = min(times, key=times.__getitem__)
    exact = theirs[:50].get()
    pairs = (f[:50].get(), exact), (half[:50, :-1].get(), exact[:, MODES // 2 :])
    difference = max(np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs)
    row = " | ".join(f"{1e3 * time:.3g} | {times[best] / time:.0f}" for time in ours)
    print(f"| {dtype}, {tol:g} | {1e3 * times[best]:.0f} | {row} | {best} | {difference:.1e} |")
    # The peer folds its points in the working precision.
    assert difference < 10 * tol + 10 * MODES * np.finfo(real).eps


def main(path: str) -> None:
    keep_pool()
    print("| Case | Loop, ms | Ours, ms | Ratio | Real, ms | Ratio | Method, sort | Difference |")
    for dtype, tol in (("complex64", 1e-5), ("complex128", 1e-9)):
        compare(ctypes.CDLL(path), dtype, tol)


if __name__ == "__main__":
    main(sys.argv[1])
