#!/usr/bin/env python3
"""Times the CPU back end beside ducc0 or FINUFFT, in one process, on the cases of a file."""

import argparse
import math
import os
import re
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from libraries import LIBRARIES, Call, Calls
from problems import Problem, read_cases

# A turn repeats a short call. The pause before it lets the other side's threads stop spinning.
TURN_SECONDS, PAUSE_SECONDS = 0.02, 0.015
# The promise is on a mean over many outputs, and only a few are sampled.
SAMPLING_ALLOWANCE = 1.5


@dataclass
class Side:
    calls: Calls
    execute: float = math.inf
    one_shot: float = math.inf
    error: float = math.nan  # over the tolerance

    def take_turn(self) -> None:
        time.sleep(PAUSE_SECONDS)
        self.one_shot = min(self.one_shot, least_seconds(self.calls.one_shot))
        self.execute = min(self.execute, least_seconds(self.calls.execute))


def least_seconds(call: Call) -> float:
    least, deadline = math.inf, time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < deadline:
        call()
        least = min(least, time.perf_counter() - start)
    return least


def measure(problem: Problem, sides: list[Side], rounds: int, check: bool) -> None:
    exact = problem.exact() if check else None
    for _ in range(rounds):
        for side in sides:
            problem.output.fill(0)
            side.take_turn()
            if exact is not None:
                side.error = problem.error(exact) / problem.case.tol


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", type=Path, help="such as tests/bench/cases.txt")
    add("--peer", choices=("ducc0", "finufft"), default="ducc0", help="default: ducc0")
    add("--threads", type=int, default=1, help="for both libraries; default: 1")
    add("--filter", default="", metavar="REGEX", help="only the cases whose names match")
    add("--size", type=float, default=1e6, help="shrink larger cases to this; default: 1e6")
    add("--rounds", type=int, default=3, help="turns for each library; default: 3")
    add("--no-check", action="store_true", help="skip the direct sums that measure the errors")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    os.environ["NUFFT_DEVICE"] = "cpu"
    os.environ.setdefault("NUFFT_SERVER", "embedded")
    pair = f"{'nufftd':>10}{arguments.peer:>10}"
    print(f"{'':20}{'execute, ms':>20}{'one-shot, ms':>28}{'error / tol':>28}")
    print(f"{'case':20}{pair}{'':8}{pair}{'':8}{pair}")
    gains, inaccurate = [], False
    for case in read_cases(arguments.cases):
        if not re.search(arguments.filter, case.name):
            continue
        problem = Problem(case.shrunk(arguments.size))
        ours = Side(LIBRARIES["nufftd"](problem, arguments.threads))
        try:
            peer = Side(LIBRARIES[arguments.peer](problem, arguments.threads))
        except RuntimeError as refusal:
            print(f"{case.name:20} the peer refuses: {' '.join(str(refusal).split())[-100:]}")
            continue
        measure(problem, [ours, peer], arguments.rounds, not arguments.no_check)
        times = (ours.execute, peer.execute), (ours.one_shot, peer.one_shot)
        gains.append([theirs / own for own, theirs in times])
        columns = "".join(f"{1e3 * a:10.3f}{1e3 * b:10.3f}{b / a:7.2f}x" for a, b in times)
        missed = ours.error > SAMPLING_ALLOWANCE
        inaccurate |= missed
        errors = f"{ours.error:10.2f}{peer.error:10.2f}{' INACCURATE' * missed}"
        print(f"{case.name:20}{columns}{errors}", flush=True)
    for name, column in zip(("execute", "one-shot"), zip(*gains, strict=True), strict=False):
        mean = statistics.geometric_mean(column)
        print(f"{name}: {mean:.2f}x in geometric mean of {len(column)}, lowest {min(column):.2f}x")
    return int(inaccurate or not gains)


if __name__ == "__main__":
    sys.exit(main())
