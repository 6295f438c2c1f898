"""The manual's examples, on their own data and on published measurements."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from problems import data_file, require

images = require("matplotlib.image")

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def run(tmp_path):
    def run(example, *files):
        """Returns the numbers that the example printed."""
        command = [sys.executable, ROOT / "docs/examples" / f"{example}.py", *files]
        printed = subprocess.check_output(command, cwd=tmp_path, text=True)
        assert images.imread(tmp_path / f"{example}.png")[..., :3].std() > 0.05
        return [float(number) for number in re.findall(r"-?\d+\.?\d*", printed)]

    return run


def test_periodogram(run):
    assert run("periodogram") == [7.3]


def test_periodogram_of_a_real_star_saved_on_windows(run, tmp_path):
    copy = tmp_path / "star.csv"
    copy.write_text(data_file("light_curve.csv").read_text(), encoding="utf-8-sig", newline="\r\n")
    assert run("periodogram", copy) == [2.58]


def test_dirty_image(run):
    assert run("dirty_image") == pytest.approx([1, 20, -30], abs=0.05)


def test_dirty_image_of_m87(run):
    path = data_file("m87_visibilities.csv")
    peak, east, north = run("dirty_image", path)
    u, v, amplitude, degrees = np.loadtxt(path, delimiter=",", usecols=(3, 4, 5, 6)).T
    phase = np.radians(degrees - 360 * np.radians(1e-6 / 3600) * (u * east + v * north))
    assert peak == pytest.approx(np.mean(amplitude * np.cos(phase)), abs=1e-4)


@pytest.mark.parametrize("files", [[], ["radial_trajectory.npy"]])
def test_radial_mri(run, files):
    gridding, iterative = run("radial_mri", *map(data_file, files))
    assert iterative < 0.75 * gridding < 0.15


@pytest.mark.parametrize("example", ["periodogram", "dirty_image"])
def test_a_missing_measurement_is_refused(run, tmp_path, capfd, example):
    table = np.arange(21.0).reshape(3, 7)
    table[2, [1, 5]] = np.nan
    np.savetxt(tmp_path / "table.csv", table, delimiter=",")
    with pytest.raises(subprocess.CalledProcessError):
        run(example, "table.csv")
    assert "NaNs" in capfd.readouterr().err


def test_a_3d_trajectory_is_refused(run, tmp_path, capfd):
    np.save(tmp_path / "k.npy", np.ones((4, 8, 3)))
    with pytest.raises(subprocess.CalledProcessError):
        run("radial_mri", "k.npy")
    assert "shape (4, 8, 3)" in capfd.readouterr().err
