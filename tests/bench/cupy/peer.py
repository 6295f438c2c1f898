"""A libcufinufft.so 2.6 called from CuPy, and conjugate gradients on it at its fastest settings."""

import ctypes
import itertools
import timeit
from collections.abc import Callable
from ctypes import byref, c_double, c_float, c_int, c_int64, c_void_p
from typing import Any

import cupy


class Options(ctypes.Structure):
    """The start of cufinufft_opts, and room for the rest."""

    _fields_ = (
        ("upsampfac", c_double),
        ("gpu_method", c_int),
        ("gpu_sort", c_int),
        ("between", c_int * 9),
        ("gpu_maxbatchsize", c_int),
        ("rest", c_int * 256),
    )


def seconds(call: Callable[[], Any], repeat: int = 5) -> float:
    """The median, after a warm-up, of the time until the GPU has finished."""

    def run() -> None:
        call()
        cupy.cuda.runtime.deviceSynchronize()

    return sorted(timeit.repeat(run, number=1, repeat=repeat + 1)[1:])[repeat // 2]


def keep_pool() -> None:
    """cuFINUFFT takes its grids from the device's pool in every execute."""
    runtime = cupy.cuda.runtime
    pool = runtime.deviceGetDefaultMemPool(0)
    runtime.memPoolSetAttribute(pool, runtime.cudaMemPoolAttrReleaseThreshold, 1 << 34)


class Transform:
    """A single-precision 2D plan that reads or writes `c` and `f`."""

    def __init__(self, library: Any, kind: int, points: Any, c: Any, f: Any, tol: float) -> None:
        self.library, self.kind, self.points, self.c, self.f = library, kind, points, c, f
        methods = (1, 2, 3) if kind == 1 else (1, 2)
        times = {}
        for setting in itertools.product(methods, (2, 1.25), (8, len(c))):
            if self.make(tol, *setting):
                times[setting] = seconds(self.execute, repeat=1)
            library.cufinufftf_destroy(self.plan)
        self.setting = min(times, key=times.__getitem__)
        assert self.make(tol, *self.setting)

    def make(self, tol: float, method: int, upsampfac: float, batch: int) -> bool:
        options, self.plan = Options(), c_void_p()
        self.library.cufinufft_default_opts(byref(options))
        options.gpu_method, options.upsampfac, options.gpu_maxbatchsize = method, upsampfac, batch
        modes, sign = (c_int64 * 3)(*self.f.shape[:0:-1], 1), 1 if self.kind == 1 else -1
        shape = (self.kind, 2, modes, sign, len(self.c), c_float(tol))
        y, x = (c_void_p(axis.data.ptr) for axis in self.points)
        points = (c_int64(self.c.shape[1]), x, y, None, 0, None, None, None)
        return not (
            self.library.cufinufftf_makeplan(*shape, byref(self.plan), byref(options))
            or self.library.cufinufftf_setpts(self.plan, *points)
            or self.execute()
        )

    def execute(self) -> int:
        arrays = c_void_p(self.c.data.ptr), c_void_p(self.f.data.ptr)
        return int(self.library.cufinufftf_execute(self.plan, *arrays))


class Solver:
    """Its arrays are on the GPU and its points sorted beforehand, and it never waits for the GPU."""

    def __init__(self, path: str, points: Any, tol: float, **arrays: Any) -> None:
        self.data, self.maps, self.weights = (
            cupy.asarray(arrays[name]) for name in ("data", "maps", "weights")
        )
        keep_pool()
        self.c, self.f = self.data.copy(), self.maps.copy()
        self.conjugate_maps = self.maps.conj()
        library, axes = ctypes.CDLL(path), cupy.asarray(points)
        self.adjoint, self.forward = (
            Transform(library, kind, axes, self.c, self.f, tol) for kind in (1, 2)
        )

    def to_image(self, samples: Any) -> Any:
        cupy.multiply(samples, self.weights, out=self.c)
        self.adjoint.execute()
        self.f *= self.conjugate_maps
        return self.f.sum(axis=0)

    def solve(self, iterations: int) -> Any:
        residual = self.to_image(self.data)
        image, direction = cupy.zeros_like(residual), residual.copy()
        energy = cupy.vdot(residual, residual)
        for _ in range(iterations):
            cupy.multiply(self.maps, direction, out=self.f)
            self.forward.execute()
            product = self.to_image(self.c)
            step = energy / cupy.vdot(direction, product)
            image += step * direction
            residual -= step * product
            energy, earlier = cupy.vdot(residual, residual), energy
            direction = residual + energy / earlier * direction
        return image
