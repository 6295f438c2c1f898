"""What Python adds to a call, in microseconds, allocating the result included.

    LD_PRELOAD=build/tests/libbench_idle.so PYTHONPATH=build/python python3 added.py LIBRARY...

A library is numpy, cupy, torch or jax, and its arrays are on a GPU if it has one.
"""

import functools
import importlib
import os
import sys
import timeit

import nufftd
import numpy as np

POINTS, CALLS, CHAIN = 100, 200, 50
NAMES = [f"{dim}d{kind}" for dim in (1, 2, 3) for kind in (1, 2, 3)]


def least(action, finish=lambda result: None):
    """The mean of a run of calls, in the best run."""

    def run():
        for _ in range(CALLS):
            result = action()
        finish(result)

    return 1e6 * min(timeit.repeat(run, number=1, repeat=15)) / CALLS


def uploader(name):
    module = importlib.import_module("jax.numpy" if name == "jax" else name)
    if name == "torch":
        return lambda array: module.tensor(
            array, device="cuda" if module.cuda.is_available() else "cpu"
        )
    return module.asarray


def calls(upload):
    def ones(dtype, *shape):
        return upload(np.ones(shape, dtype))

    c = ones("F", POINTS)
    for name in NAMES:
        dim, kind = int(name[0]), int(name[2])
        points, modes = [ones("f", POINTS) for _ in range(dim)], (8,) * dim
        rest = {1: [c, modes], 2: [ones("F", *modes)], 3: [c, *points]}[kind]
        yield functools.partial(getattr(nufftd, f"nufft{name}"), *points, *rest, eps=1e-5)
    plan = nufftd.Plan(1, POINTS, eps=1e-5, dtype="complex64")
    plan.setpts(ones("f", POINTS))
    yield functools.partial(plan.execute, c)


def inside_jit(jax, step, c):
    """What one more step adds to a jitted function."""

    def chain(c, steps):
        for _ in range(steps):
            c = step(c)
        return c

    jitted = [jax.jit(functools.partial(chain, steps=steps)) for steps in (1, 1 + CHAIN)]
    short, long = (least(functools.partial(f, c), jax.block_until_ready) for f in jitted)
    return (long - short) / CHAIN


def describe_jax():
    jax = sys.modules["jax"]
    x, c = jax.numpy.ones(POINTS, "f"), jax.numpy.ones(POINTS, "F")
    for count in (1, 2, 7):
        trivial = functools.partial(jax.jit(lambda *arrays: sum(arrays) + 1), *[x] * count)
        print(f"JAX's own jitted sum of {count}: {least(trivial, jax.block_until_ready):.1f}")
    plan = nufftd.Plan(1, POINTS, dtype="complex64")
    plan.setpts(x)
    one_shot = inside_jit(jax, lambda c: nufftd.nufft1d1(x, c, POINTS), c)
    print(f"Inside jax.jit: 1d1 {one_shot:.1f}, execute {inside_jit(jax, plan.execute, c):.1f}")


if "bench_idle" not in os.environ.get("LD_PRELOAD", "") or len(sys.argv) < 2:
    sys.exit(__doc__)
print("| Arrays |", " | ".join([*NAMES, "execute"]), "|")
print("| --- " * (len(NAMES) + 2) + "|")
for library in sys.argv[1:]:
    times = [
        least(call, sys.modules["jax"].block_until_ready) if library == "jax" else least(call)
        for call in calls(uploader(library))
    ]
    print(f"| {library} |", " | ".join(f"{time:.1f}" for time in times), "|", flush=True)
if "jax" in sys.argv:
    describe_jax()
