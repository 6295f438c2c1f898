"""A user's program that outlives reloads, restarts and upgrades.

It prints where its calls run. Then it makes the call that each line of its input names, and prints
"right" if the result matches a direct sum, or else the error.
"""

import sys

import nufftd
import numpy as np

RANDOM = np.random.default_rng(1)
x, c = RANDOM.uniform(-np.pi, np.pi, 500), RANDOM.normal(size=500) + 0j
plan = nufftd.Plan(1, (32,), eps=1e-10)


def judge(f):
    """By the 32 central modes."""
    exact = np.exp(1j * np.outer(np.arange(-16, 16), x)) @ c
    error = np.linalg.norm(f[len(f) // 2 - 16 :][:32] - exact) / np.linalg.norm(exact)
    return "right" if error < 1e-8 else f"wrong by {error}"


def setpts():
    plan.setpts(x)
    return "set"


CALLS = {
    "setpts": setpts,
    "execute": lambda: judge(plan.execute(c)),
    "one-shot": lambda: judge(nufftd.nufft1d1(x, c, 32, eps=1e-10)),
    "long": lambda: judge(nufftd.nufft1d1(x, c, 2**22, eps=1e-10)),
}

print(nufftd.status().server)
for line in sys.stdin:
    try:
        print(CALLS[line.strip()]())
    except nufftd.Error as error:
        print(f"{type(error).__name__}: {error}")
