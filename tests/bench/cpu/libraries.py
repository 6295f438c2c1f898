"""Each library's plan and one-shot for a problem, at its defaults and with a positive sign."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from problems import Problem

Call = Callable[[], object]


@dataclass(frozen=True)
class Calls:
    execute: Call  # on a plan that has its points
    one_shot: Call


def finufft_calls(package: str, problem: Problem, threads: int) -> Calls:
    """For `finufft` and for `nufftd`, which takes its arguments."""
    library, case = importlib.import_module(package), problem.case
    dim = len(case.modes)
    options = {"eps": case.tol, "isign": 1, "nthreads": threads}
    shape = dim if case.type == 3 else problem.modes
    plan = library.Plan(case.type, shape, case.vectors, dtype=problem.dtype, **options)
    plan.setpts(*problem.points, **dict(zip("stu", problem.targets, strict=False)))
    one_shot = getattr(library, f"nufft{dim}d{case.type}")
    arrays = *problem.points, problem.input, *problem.targets
    return Calls(
        partial(plan.execute, problem.input, out=problem.output),
        partial(one_shot, *arrays, out=problem.output, **options),
    )


def ducc0_calls(problem: Problem, threads: int) -> Calls:
    nufft, case = importlib.import_module("ducc0").nufft, problem.case
    points = np.ascontiguousarray(problem.points.T)
    options = {"epsilon": case.tol, "nthreads": threads}
    if case.type == 3:
        options |= {"coord_in": points, "coord_out": np.ascontiguousarray(problem.targets.T)}
        execute, one_shot = nufft.experimental.plan3(**options).exec, nufft.experimental.nu2nu
        arrays = {"points_in": problem.input, "points_out": problem.output}
    else:
        options["coord"] = points
        plan = nufft.plan(nu2u=case.type == 1, grid_shape=problem.modes, **options)
        name, values = ("nu2u", "points") if case.type == 1 else ("u2nu", "grid")
        execute, one_shot = getattr(plan, name), getattr(nufft, name)
        arrays = {values: problem.input, "out": problem.output}
    return Calls(
        partial(execute, forward=False, **arrays),
        partial(one_shot, forward=False, **arrays, **options),
    )


LIBRARIES: dict[str, Callable[[Problem, int], Calls]] = {
    "nufftd": partial(finufft_calls, "nufftd"),
    "ducc0": ducc0_calls,
    "finufft": partial(finufft_calls, "finufft"),
}
