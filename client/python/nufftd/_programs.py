"""Entry points that start the programs which the wheel holds."""

import os
import sys
from pathlib import Path
from typing import NoReturn

FOLDER = Path(__file__).parent  # holds bin/ and lib/


def _start(name: str) -> NoReturn:
    if not (FOLDER / "bin" / name).exists():
        sys.exit(f"{name} is not in this package, which was built with the client alone")
    os.execv(FOLDER / "bin" / name, [name, *sys.argv[1:]])


def nufft() -> NoReturn:
    _start("nufft")


def nufftd() -> NoReturn:
    _start("nufftd")


def with_daemon() -> NoReturn:
    _start("nufft-with-daemon")
