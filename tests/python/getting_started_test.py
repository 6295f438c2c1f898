"""The program on the manual's first page."""

import re
import subprocess
import sys
from pathlib import Path

from problems import require

images = require("matplotlib.image")


def test_it_draws_its_picture(tmp_path):
    page = (Path(__file__).resolve().parents[2] / "docs/getting-started.md").read_text()
    program = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    command = [sys.executable, "-W", "error::UserWarning", "-c", program]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert int(re.search(r"off by (\d+)%", printed)[1]) < 15
    assert images.imread(tmp_path / "picture.png")[..., :3].std() > 0.05
