"""Releases of the finufft package, side by side, and Python processes that import one."""

import functools
import os
import subprocess
import sys
from pathlib import Path

VERSIONS = {"2.3": "2.3.1", "2.4": "2.4.1", "2.5": "2.5.1", "2.6": "2.6.0"}


@functools.cache
def install(release):
    """The folder that holds the package. It is kept in the environment, for later runs."""
    folder = Path(sys.prefix) / "originals" / VERSIONS[release]
    if not folder.exists():
        options = [
            "--quiet",
            "--no-deps",
            "--no-compile",
            "--only-binary=:all:",
            "--target",
            folder,
        ]
        pip = [sys.executable, "-m", "pip", "install"]
        subprocess.check_call([*pip, *options, f"finufft=={VERSIONS[release]}"])
    return folder


def run_python(site, *arguments, **variables):
    """What a process prints, with `site` first on its path."""
    path = os.pathsep.join([str(site), str(Path(__file__).parent), os.environ["PYTHONPATH"]])
    environment = {**os.environ, "PYTHONPATH": path, **variables}
    return subprocess.check_output([sys.executable, "-B", *arguments], env=environment, text=True)
