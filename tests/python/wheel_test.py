"""Installing with pip, into a clean environment outside the checkout."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

PROGRAM = """
import sys, numpy, nufftd
assert nufftd.__file__.startswith(sys.prefix)
f = nufftd.nufft1d1([0.5], [1], 5, eps=1e-9)
assert abs(f - numpy.exp(0.5j * numpy.arange(-2, 3))).max() < 1e-8
assert nufftd.status().server == "embedded"
libraries = [line for line in open("/proc/self/maps") if "libnufft" in line]
assert libraries and all(sys.prefix in line for line in libraries)
"""


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_wheel_from_a_git_url(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    programs = tmp_path / "environment/bin"
    run(sys.executable, "-m", "venv", programs.parent)
    no_cuda = "--config-settings=cmake.define.NUFFT_CUDA=OFF"
    run(programs / "pip", "wheel", "--no-deps", no_cuda, f"git+{ROOT.as_uri()}")
    (wheel,) = tmp_path.glob("nufftd-*-cp311-abi3-*.whl")
    run(programs / "pip", "install", "--no-compile", wheel)

    run(programs / "python", "-c", PROGRAM)
    run(programs / "nufft-with-daemon", "--", programs / "nufft", "demo", "--count", "1000")
    assert "--listen" in run(programs / "nufftd", "--help")
    run(programs / "pip", "install", "--no-compile", f"finufft=={version('finufft')}")
    assert run(programs / "nufftd-switch", "on").startswith("finufft: nufftd")
