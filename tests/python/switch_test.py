"""nufftd-switch on a copy of the finufft package, and spread-only mode against FINUFFT's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nufftd
import pytest
from problems import Problem, assert_close, random_values, require

finufft = require("finufft")


@pytest.fixture
def run(tmp_path):
    site = Path(finufft.__file__).parents[1]
    for folder in ("finufft", "finufft.libs"):
        shutil.copytree(site / folder, tmp_path / folder)
    path = os.pathsep.join([str(tmp_path), str(Path(__file__).parent), os.environ["PYTHONPATH"]])

    def run(*arguments, **variables):
        environment = {**os.environ, "PYTHONPATH": path, **variables}
        command = [sys.executable, "-B", *arguments]
        return subprocess.check_output(command, env=environment, text=True)

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.so*")}


PROGRAM = """
import finufft, problems
problem = problems.Problem(2, 3)
problem.check(problem.one_shot(package=finufft))
"""


def test_on_and_off(run, daemon, tmp_path):
    before = contents(tmp_path / "finufft")
    assert run("-m", "nufftd.switch").startswith("finufft: original")
    for _ in range(2):
        assert run("-m", "nufftd.switch", "on").startswith("finufft: nufftd")
    run("-c", PROGRAM, NUFFT_SERVER=daemon.endpoint)
    assert daemon.jobs_done() == 2
    run("-c", PROGRAM)
    for _ in range(2):
        assert run("-m", "nufftd.switch", "off").startswith("finufft: original")
    assert contents(tmp_path / "finufft") == before


def test_a_reinstalled_library_is_kept(run, tmp_path):
    library = tmp_path / "finufft/libfinufft.so"
    newer = library.read_bytes() + b"newer"
    run("-m", "nufftd.switch", "on")
    library.unlink()
    library.write_bytes(newer)
    assert run("-m", "nufftd.switch", "status").startswith("finufft: original")
    run("-m", "nufftd.switch", "off")
    assert contents(library.parent) == {library.name: newer}


@pytest.mark.parametrize("version", ["2.4.1", "2.50.0"])
def test_another_release_is_left_alone(run, tmp_path, capfd, version):
    record = tmp_path / f"finufft-{version}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: finufft\nVersion: {version}\n")
    before = contents(tmp_path / "finufft")
    with pytest.raises(subprocess.CalledProcessError):
        run("-m", "nufftd.switch", "on")
    assert f"finufft is at version {version}" in capfd.readouterr().err
    assert contents(tmp_path / "finufft") == before


@pytest.mark.parametrize("upsampfac", [1.25, 1.5, 2])
@pytest.mark.parametrize("grid", [(64,), (33, 40), (32, 35, 37)])
@pytest.mark.parametrize(
    ("dtype", "eps"), [("F", 0.1), ("F", 1e-3), ("F", 1e-5), ("D", 1e-6), ("D", 1e-9)]
)
def test_spread_only_mode_is_finuffts(dtype, eps, grid, upsampfac):
    assert not hasattr(finufft._finufft.lib, "nufft_version")
    points = Problem(len(grid), dtype=dtype, points=300).points
    c, f = random_values(2, 300, dtype=dtype), random_values(2, *grid, dtype=dtype)
    results = []
    for package in (nufftd, finufft):
        plan = package.Plan(1, grid, 2, eps, dtype=dtype, spreadinterponly=1, upsampfac=upsampfac)
        plan.setpts(*points)
        results.append([plan.execute(c), plan.execute_adjoint(f)])
    for ours, theirs in zip(*results, strict=True):
        assert_close(ours, theirs, eps / 4)


def test_every_option_of_finufft_is_taken():
    defaults = finufft._finufft.FinufftOpts()
    finufft._finufft._default_opts(defaults)
    names = [name for name, _ in defaults._fields_ if "lock" not in name]
    problem = Problem()
    problem.check(problem.one_shot(**{name: getattr(defaults, name) for name in names}))
