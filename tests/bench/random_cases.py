#!/usr/bin/env python3
"""Prints seeded random cases in the format of cases.txt, to test speed away from the standard list.

The families take turns, so any twelve cases in a row cover them all.
"""

import argparse
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

MOST_BYTES = 2**30
MOST_MILLISECONDS = 100
PRODUCTION_ALLOWANCE = 8  # times those


@dataclass(frozen=True)
class Case:
    type: int
    single: bool
    modes: tuple[int, ...]
    points: int
    vectors: int
    digits: int  # the tolerance is 10**-digits
    layout: str

    def array_bytes(self) -> int:
        """The coordinates, c and f together."""
        coordinates = len(self.modes) * self.points * (2 if self.type == 3 else 1)
        f_length = self.points if self.type == 3 else math.prod(self.modes)
        reals = coordinates + 2 * self.vectors * (self.points + f_length)
        return reals * (4 if self.single else 8)

    def peer_milliseconds(self) -> float:
        """A rough estimate of one cuFINUFFT execute, at its defaults on an H100."""
        dim, width = len(self.modes), self.digits + 1
        cells = math.prod(max(2 * size, 2 * width) for size in self.modes)
        cell_nanoseconds = 0.03 if self.single else 0.06
        term_nanoseconds = 0.003 if self.type == 2 else (0.008, 0.012, 0.03)[dim - 1]
        if self.type != 2 and dim == 3:
            cell_nanoseconds *= 6  # each sparse bin still writes its whole padded tile
        if self.type == 3:
            cells *= 2**dim
            term_nanoseconds *= 2  # it spreads, then interpolates
        point_nanoseconds = 0.1 + term_nanoseconds * float(width**dim)
        nanoseconds = cells * cell_nanoseconds + self.points * point_nanoseconds
        return self.vectors * (0.03 + 1e-6 * nanoseconds)

    def line(self, family: str, number: int) -> str:
        dim = len(self.modes)
        name = f"{number:03}-{dim}d{self.type}-{family}"
        modes = " ".join(f"{size:7}" for size in (*self.modes, 1, 1)[:3])
        return (
            f"{name:20} {dim:3} {self.type:4}  {'f32' if self.single else 'f64'} {modes} "
            f"{self.points:8} {self.vectors:6} {f'1e-{self.digits}':>5} {self.layout}"
        )


def size(rng: random.Random, low: float, high: float) -> int:
    """At least 1, with a uniform logarithm."""
    return max(1, round(math.exp(rng.uniform(math.log(low), math.log(high)))))


def grid(rng: random.Random, dim: int, low: float, high: float) -> tuple[int, ...]:
    """Axes of similar lengths, whose product lies roughly between `low` and `high`."""
    side = size(rng, low, high) ** (1 / dim)
    return tuple(size(rng, side / 1.3, side * 1.3) for _ in range(dim))


def ordinary(rng: random.Random) -> Case:
    single, dim = rng.random() < 0.5, rng.randint(1, 3)
    return Case(
        type=rng.choice((1, 1, 2, 2, 3)),
        single=single,
        # In single precision, cuFINUFFT's error grows with the longest axis, to no digits at all.
        modes=grid(rng, dim, 1e3, 3e4 if single and dim == 1 else 1e7),
        points=size(rng, 1e5, 2e7),
        vectors=rng.choice((1, 1, 1, 3, 8)),
        digits=rng.randint(3, 5) if single else rng.randint(4, 12),
        layout=rng.choice(("uniform", "uniform", "gauss", "radial")),
    )


def odd(rng: random.Random, case: Case) -> Case:
    return replace(case, modes=tuple(n | 1 for n in case.modes), points=case.points | 1)


def lopsided(rng: random.Random, case: Case) -> Case:
    modes = [size(rng, 500, 20000)] + [size(rng, 8, 100) for _ in range(rng.randint(1, 2))]
    rng.shuffle(modes)
    return replace(case, modes=tuple(modes))


def slab(rng: random.Random, case: Case) -> Case:
    modes = [*grid(rng, 2, 1e4, 2e6), size(rng, 1, 12)]
    rng.shuffle(modes)
    return replace(case, modes=tuple(modes))


def stack(rng: random.Random, case: Case) -> Case:
    modes = grid(rng, len(case.modes), 200, 3e4)
    return replace(case, modes=modes, points=size(rng, 500, 1e5), vectors=size(rng, 100, 1000))


def sparse(rng: random.Random, case: Case) -> Case:
    modes = grid(rng, rng.randint(2 if case.single else 1, 3), 5e5, 2e7)
    return replace(case, modes=modes, points=size(rng, 100, math.prod(modes) / 100))


def clustered(rng: random.Random, case: Case) -> Case:
    return replace(case, layout="cluster", points=size(rng, 1e5, 5e6))


def tight(rng: random.Random, case: Case) -> Case:
    dim = len(case.modes)
    modes = grid(rng, dim, 1e3, 3e4 if dim == 1 else 4e6)
    return replace(case, modes=modes, single=True, digits=6)


def loose(rng: random.Random, case: Case) -> Case:
    return replace(case, digits=rng.randint(1, 2))


def tiny(rng: random.Random, case: Case) -> Case:
    modes = grid(rng, len(case.modes), 16, 4096)
    return replace(case, modes=modes, points=size(rng, 10, 5000), vectors=1)


def production(rng: random.Random, case: Case) -> Case:
    """Up to 3e7 modes in 1D, 16,384 squared or 512 cubed, and 1e8 points."""
    dim = len(case.modes)
    low, high = ((3e6, 3e7), (2048, 16384), (160, 512))[dim - 1]
    side = size(rng, low, high)
    single = case.single and dim > 1
    return replace(
        case,
        type=rng.choice((1, 2)),
        single=single,
        modes=tuple(size(rng, side / 1.3, side) for _ in range(dim)),
        points=size(rng, 3e6, 1e8),
        digits=rng.randint(3, 6) if single else rng.randint(4, 9),
    )


def wrapper(rng: random.Random, case: Case) -> Case:
    """The tolerance that Python's packages take by default, often on a stack of coils."""
    dim = rng.randint(2, 3)
    modes = grid(rng, dim, 1e4, 3e5 if dim == 2 else 2e7)
    points = size(rng, math.prod(modes) / 8, 4 * math.prod(modes))
    return replace(case, modes=modes, points=points, vectors=rng.choice((1, 8, 32)), digits=6)


def plain(rng: random.Random, case: Case) -> Case:
    return case


Family = Callable[[random.Random, Case], Case]
FAMILIES: list[Family] = [odd, lopsided, slab, stack, sparse, clustered, tight, loose, tiny, plain]
FAMILIES += [production, wrapper]


def draw(rng: random.Random, family: Family) -> Case:
    while True:
        case = family(rng, ordinary(rng))
        share = max(case.array_bytes() / MOST_BYTES, case.peer_milliseconds() / MOST_MILLISECONDS)
        if share <= (PRODUCTION_ALLOWANCE if family is production else 1):
            return case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument("--count", type=int, default=36, help="default: 36")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    print(f"# Random cases, seed {arguments.seed}")
    print("# name               dim type prec      N1      N2      N3   points ntrans   tol layout")
    for number in range(arguments.count):
        family = FAMILIES[number % len(FAMILIES)]
        print(draw(rng, family).line(family.__name__, number))


if __name__ == "__main__":
    main()
