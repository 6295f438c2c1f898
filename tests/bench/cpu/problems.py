"""The cases of a file such as cases.txt, as arrays on the host, with their exact results."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

SAMPLES = 48


@dataclass(frozen=True)
class Case:
    name: str
    type: int
    single: bool
    modes: tuple[int, ...]  # the first axis is the fastest
    points: int
    vectors: int
    tol: float
    layout: str

    def shrunk(self, size: float) -> "Case":
        """At most `size` values in 1D, half that in 2D and a quarter in 3D, at the same density."""
        dim = len(self.modes)
        values = self.vectors * max(self.points, math.prod(self.modes))
        share = min(1, size / 2 ** (dim - 1) / values)
        modes = tuple(math.ceil(n * share ** (1 / dim)) for n in self.modes)
        return replace(self, modes=modes, points=math.ceil(share * self.points))


def read_cases(path: Path) -> list[Case]:
    rows = (line.partition("#")[0].split() for line in path.read_text().splitlines())
    return [
        Case(name, int(kind), precision == "f32", tuple(map(int, modes[: int(dim)])),
             int(float(points)), int(vectors), float(tol), layout)
        for name, dim, kind, precision, *modes, points, vectors, tol, layout in filter(None, rows)
    ]  # fmt: skip


def spokes(case: Case) -> np.ndarray:
    """Golden-angle spokes through the unit ball, with two samples for each mode of the first axis."""
    spoke, sample = np.divmod(np.arange(case.points), 2 * case.modes[0])
    rise = 0.465571231876768 * spoke % 1 if len(case.modes) == 3 else 0 * spoke
    turns = (0.682327803828019 if len(case.modes) == 3 else 0.618033988749895 / 2) * spoke
    around = np.sqrt(1 - rise**2) * np.exp(2j * np.pi * turns)
    directions = np.stack([around.real, around.imag, rise][: len(case.modes)])
    return (sample / case.modes[0] - 1) * directions


def draw_points(case: Case, rng: np.random.Generator) -> np.ndarray:
    """One row for each axis, the fastest first, in [-pi, pi]."""
    shape = len(case.modes), case.points
    if case.layout == "radial":
        return np.pi * spokes(case)
    if case.layout == "gauss":
        return np.pi * rng.normal(0, 0.15, shape).clip(-1, 1)
    if case.layout == "cluster":
        return np.pi * rng.random(shape) * np.minimum(8 / np.array(case.modes), 1)[:, None]
    return rng.uniform(-np.pi, np.pi, shape)


class Problem:
    """Arrays in C order, so the axes of the points and the modes run from the slowest."""

    def __init__(self, case: Case) -> None:
        rng = np.random.default_rng(1)
        real, self.dtype = ("f4", "complex64") if case.single else ("f8", "complex128")
        self.case, self.modes = case, case.modes[::-1]
        self.points = np.ascontiguousarray(draw_points(case, rng)[::-1], real)
        self.targets = self.points[:0]
        if case.type == 3:
            unit = rng.uniform(-0.5, 0.5, self.points.shape)
            self.targets = (unit * np.array(self.modes)[:, None]).astype(real)
        stack = (case.vectors,) if case.vectors > 1 else ()
        at_points = (*stack, case.points)
        at_modes = at_points if case.type == 3 else (*stack, *self.modes)
        reads, writes = (at_modes, at_points) if case.type == 2 else (at_points, at_modes)
        self.input = rng.standard_normal((*reads, 2), real).view(self.dtype)[..., 0]
        self.output = np.zeros(writes, self.dtype)
        self.samples = rng.integers(self.output.size // case.vectors, size=SAMPLES)

    def exact(self) -> np.ndarray:
        """The last vector's sampled outputs, by direct sums with a positive sign."""
        values = self.input.reshape(self.case.vectors, -1)[-1]
        lowest = np.array(self.modes)[:, None] // 2
        if self.case.type == 2:
            sums = []
            for point in self.points[:, self.samples].T.astype(np.longdouble):
                total = values.reshape(self.modes)
                for x, n in zip(point[::-1], self.case.modes, strict=True):
                    total = total @ unit_phase(x * (np.arange(n) - n // 2))
                sums.append(total)
            return np.array(sums)
        if self.case.type == 1:
            frequencies = np.array(np.unravel_index(self.samples, self.modes)) - lowest
        else:
            frequencies = self.targets[:, self.samples]
        points = self.points.astype(np.longdouble)
        return np.array([values @ unit_phase(k @ points) for k in frequencies.T])

    def error(self, exact: np.ndarray) -> float:
        """Relative, as the first bound of docs/accuracy.md defines it."""
        found = self.output.reshape(self.case.vectors, -1)[-1, self.samples]
        values = self.input.reshape(self.case.vectors, -1)[-1].astype(complex)
        scale = max(np.linalg.norm(exact), math.sqrt(SAMPLES) * np.linalg.norm(values))
        return float(np.linalg.norm(found - exact) / scale)


def unit_phase(angle: np.ndarray) -> np.ndarray:
    """The angle is in extended precision, and is reduced before it is rounded."""
    period = 8 * np.arctan(np.longdouble(1))
    turns = np.rint(angle / period)
    return np.exp(1j * (angle - turns * period).astype(float))
