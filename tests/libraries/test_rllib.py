"""The RLlib example runs."""

import re
import subprocess
import sys
from pathlib import Path

from private_ray import keep_ray_private

EXAMPLE = Path(__file__).parents[2] / "examples" / "rllib_ppo.py"


def test_the_example_trains_with_masks_and_reports_its_win_rates(tmp_path, monkeypatch):
    keep_ray_private(tmp_path, monkeypatch)
    done = subprocess.run([sys.executable, EXAMPLE, "4096"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "ignore the action mask" not in done.stderr
    assert re.findall(r"^(before|after): .*\d% \[[\d.]+, [\d.]+\]", done.stdout, re.MULTILINE) == ["before", "after"]
