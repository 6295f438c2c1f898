#!/usr/bin/env python3
"""Checks that the product's includes point only down its layers, and never in a circle.

usage: tests/layers.py [ROOT]
"""

import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import zip_longest
from pathlib import Path

BASE = ["core/base/"]
# What needs no device. Every program links this much.
JOBS = [*BASE, "core/job/", r"core/operators/\w+/job\w*\.", r"core/operators/grid/(rows|spec)\."]
ENGINE = [*BASE, "core/job/", "core/engine/"]
OPERATORS = [*ENGINE, "core/operators/"]
# The engine as its users see it.
TASKS = [*JOBS, "proto/", r"core/engine/engine\.h"]

# The first pattern that matches a file decides what it may include.
LAYERS = {
    "core/include/|client/include/": [],
    "core/base/": BASE,
    "core/job/": [*BASE, "core/job/"],
    "|".join(JOBS[2:]): JOBS,
    "core/engine/": ENGINE,
    "core/operators/": OPERATORS,
    "core/cpu/runtime/": [*ENGINE, "core/cpu/runtime/"],
    "core/cpu/": [*OPERATORS, "core/cpu/"],
    "core/cuda/runtime/": [*ENGINE, "core/cuda/runtime/"],
    "core/cuda/": [*OPERATORS, "core/cuda/"],
    "proto/": [*BASE, "core/job/", "proto/"],
    "server/": [*TASKS, "server/"],
    "client/lib/": [*TASKS, "client/lib/"],
    "client/cli/": [*JOBS, "proto/", "client/cli/"],
    "client/compat/": [*BASE, "client/compat/"],
    "client/python/": [*BASE, "client/python/"],
    "client/matlab/": ["client/matlab/"],
}
CUDA_HEADER = re.compile(r"#include <(cuda|cufft|cub/)")


def read_includes(root, path):
    """The files of the project that a file includes, from the root or from beside it."""
    names = re.findall(r'^#\s*include "([^"]+)"', (root / path).read_text(), re.MULTILINE)
    beside = [(root / path).parent / name for name in names]
    return [
        str(near.resolve().relative_to(root)) if near.exists() else name
        for name, near in zip(names, beside, strict=True)
    ]


def find_upward_includes(includes):
    for path, targets in includes.items():
        allowed = next((rows for layer, rows in LAYERS.items() if re.match(layer, path)), None)
        if allowed is None:
            yield f"{path} is in no layer"
            continue
        for target in targets:
            if not any(re.match(row, target) for row in allowed):
                yield f"{path} includes {target}, which is not in or below its layer"


def find_circles(includes):
    """Among the entries of each folder, where a subfolder stands for all that it holds."""
    graphs = defaultdict(lambda: defaultdict(set))
    for path, targets in includes.items():
        for target in targets:
            parts = list(zip_longest(path.split("/"), target.split("/")))
            depth = next((i for i, (a, b) in enumerate(parts) if a != b), len(parts) - 1)
            folder = "/".join(a for a, _ in parts[:depth])
            graphs[folder][parts[depth][0]].add(parts[depth][1])
    for folder, graph in graphs.items():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            yield f"{folder}/ has a circle: {' includes '.join(reversed(error.args[1]))}"


def find_faults(root):
    paths = sorted(
        str(path.relative_to(root))
        for top in ("core", "proto", "server", "client")
        for path in (root / top).rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh")
    )
    includes = {path: read_includes(root, path) for path in paths}
    yield from find_upward_includes(includes)
    yield from find_circles(includes)
    for path in paths:
        if not path.startswith("core/cuda/") and CUDA_HEADER.search((root / path).read_text()):
            yield f"{path} includes a CUDA header"


if __name__ == "__main__":
    top = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]
    sys.exit("\n".join(find_faults(top.resolve())) or 0)
