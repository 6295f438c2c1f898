"""Times a radial multi-coil solve through a daemon, and its parts on a GPU's arrays.

PYTHONPATH=build/python build/bin/nufft-with-daemon -- python3 tests/bench/cupy/solve.py LIBCUFINUFFT
"""

import sys
import warnings
from typing import Any

import cupy
import nufftd
import numpy as np
from peer import Solver, seconds

PIXELS, COILS, ITERATIONS, TOL = 320, 32, 20, 1e-5
SPOKES = (503, 96)  # fully sampled, and a fifth of that


def show(name: str, call: Any) -> float:
    time = seconds(call)
    print(f"| {name} | {1e3 * time:.3g} |", flush=True)
    return time


def make_plan(points: Any, kind: int = 2, sign: int = -1) -> nufftd.Plan:
    plan = nufftd.Plan(kind, (PIXELS, PIXELS), COILS, TOL, sign, "complex64")
    plan.setpts(*points)
    return plan


def make_points(spokes: int) -> Any:
    angles = np.arange(spokes) * np.pi * (np.sqrt(5) - 1) / 2
    k = np.outer(np.exp(1j * angles), np.arange(-PIXELS, PIXELS) * np.pi / PIXELS).ravel()
    return np.array([k.real, k.imag], np.float32)


def make_scan(plan: nufftd.Plan) -> dict[str, Any]:
    y, x = np.mgrid[-1 : 1 : PIXELS * 1j, -1 : 1 : PIXELS * 1j]
    image = (np.hypot(x / 0.7, y / 0.9) < 1) - 0.6 * (np.hypot(x - 0.2, y) < 0.3)
    places = 1.5 * np.exp(2j * np.pi * np.arange(COILS) / COILS)
    maps = 1 / np.subtract.outer(places.astype("F"), (x + 1j * y).astype("F"))
    return {"data": plan.execute(maps * image), "maps": maps, "weights": plan.density_weights()}


def solve(plan: nufftd.Plan, scan: dict[str, Any]) -> nufftd.Solution:
    solution = plan.solve(**scan, iterations=ITERATIONS, rtol=TOL)
    assert solution.iterations == ITERATIONS, solution
    return solution


def time_solves(points: Any, library: str) -> None:
    plan = make_plan(points)
    scan = make_scan(plan)
    time_parts(cupy.asarray(points), {name: cupy.asarray(array) for name, array in scan.items()})
    ours = show("`solve`, host arrays through the daemon", lambda: solve(plan, scan))
    peer = Solver(library, points, TOL, **scan)
    theirs = show("CuPy on cuFINUFFT, GPU arrays", lambda: peer.solve(ITERATIONS))
    solution, image = solve(plan, scan), peer.solve(ITERATIONS).get()
    difference = np.linalg.norm(solution.f - image) / np.linalg.norm(image)
    print(f"Ratio {theirs / ours:.2f}; difference {difference:.1e}; Toeplitz {solution.toeplitz}")
    print(f"The peer's (method, upsampfac, batch): {peer.forward.setting} {peer.adjoint.setting}")
    assert difference < 100 * TOL


def time_parts(points: Any, scan: dict[str, Any]) -> None:
    plan, opposite = make_plan(points), make_plan(points, kind=1, sign=1)
    show("`solve`, GPU arrays", lambda: solve(plan, scan))
    show("`density_weights`", plan.density_weights)
    show("`set_weights`", lambda: plan.set_weights(scan["weights"]))
    show("`normal`", lambda: plan.normal(scan["maps"]))
    show("`execute`", lambda: plan.execute(scan["maps"]))
    show("`execute_adjoint`", lambda: plan.execute_adjoint(scan["data"]))
    show("`execute` of a type 1 plan", lambda: opposite.execute(scan["data"]))


def main(library: str) -> None:
    warnings.simplefilter("ignore", nufftd.ConvergenceWarning)
    status = nufftd.status()
    assert status.server != "embedded", "start a daemon first"
    for spokes in SPOKES:
        print(f"\n| {spokes} spokes, on {status.description} | ms |")
        time_solves(make_points(spokes), library)


if __name__ == "__main__":
    main(sys.argv[1])
