"""Python's row of the table that `run` prints."""

import sys
import timeit

import nufftd
import numpy as np

points, calls = map(int, sys.argv[1:])
x = np.arange(points) ** 2 % (2 * np.pi)
c = x.astype(complex)
plan = nufftd.Plan(1, points)
plan.setpts(x)
actions = (lambda: nufftd.nufft1d1(x, c, points), lambda: plan.execute(c))
least = [min(timeit.repeat(action, number=1, repeat=calls)) for action in actions]
print(f"{1e6 * least[0]:.1f} | {1e6 * least[1]:.1f}")
