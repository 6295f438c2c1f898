"""Times the grid transforms, small and large, through Python and the command.

PYTHONPATH=build/python tests/bench/grid/interfaces.py [--gpu]

Host arrays go wherever NUFFT_SERVER says. --gpu times CuPy's arrays instead.
"""

import functools
import importlib
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nufftd
import numpy as np

ON_GPU = "--gpu" in sys.argv
arrays = importlib.import_module("cupy") if ON_GPU else np
peer = arrays.fft if ON_GPU else importlib.import_module("scipy.fft")

CASES = [
    ("fftn", "D", (64,)),
    ("fftn", "D", (2048, 2048)),
    ("rfftn", "d", (128, 128, 128)),
    ("fwht", "f", (64,)),
    ("fwht", "f", (1024, 4096)),
    ("zeta", "I", (1 << 22,)),
    ("ntt", "I", (64,)),
    ("ntt", "I", (1 << 22,)),
    ("ntt", "L", (1024, 4096)),
]


def milliseconds(call: Callable[[], Any], calls: int) -> str:
    """The least of five runs, which leaves out any planning."""

    def run() -> None:
        for _ in range(calls):
            call()
        if ON_GPU:
            arrays.cuda.get_current_stream().synchronize()

    return f"{1e3 * min(timeit.repeat(run, number=1, repeat=5)) / calls:.3g}"


def time_command(name: str, data: Any) -> str:
    program = Path(nufftd.__file__).parent / "bin/nufft"
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/x.npy", data)
        line = [str(program), name.removesuffix("n"), f"{folder}/x.npy", "-o", "/dev/null"]
        return milliseconds(lambda: subprocess.run(line, check=True), 1)


def main() -> None:
    print(f"| ms | Python | {'CuPy' if ON_GPU else 'SciPy'} | Command |")
    for name, code, shape in CASES:
        data = arrays.asarray(np.random.default_rng(1).integers(0, 100, shape).astype(code))
        calls = 200 if data.size < 1000 else 1
        times = [
            milliseconds(functools.partial(getattr(module, name), data), calls)
            if hasattr(module, name)
            else ""
            for module in (nufftd, peer)
        ]
        times.append("" if ON_GPU else time_command(name, data))
        size = " x ".join(map(str, shape))
        print(f"| `{name}`, {data.dtype}, {size} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
