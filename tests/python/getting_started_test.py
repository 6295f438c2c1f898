"""The programs on the README and the manual's first page."""

import re
import subprocess
import sys
from pathlib import Path

from problems import require

images = require("matplotlib.image")


def run_program_of(page, folder):
    text = (Path(__file__).resolve().parents[2] / page).read_text()
    program = re.search(r"```python\n(.*?)```", text, re.DOTALL)[1]
    command = [sys.executable, "-W", "error::UserWarning", "-c", program]
    return subprocess.check_output(command, cwd=folder, text=True)


def test_the_readme_finds_its_tone(tmp_path):
    assert run_program_of("README.md", tmp_path) == "40\n"


def test_the_first_page_draws_its_picture(tmp_path):
    printed = run_program_of("docs/getting-started.md", tmp_path)
    assert int(re.search(r"off by (\d+)%", printed)[1]) < 15
    assert images.imread(tmp_path / "picture.png")[..., :3].std() > 0.05
