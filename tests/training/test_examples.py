"""The quick examples run, and a data set holds what was played."""

import re
import runpy
import sys
from pathlib import Path

import minari
import nbclient
import nbformat
import numpy as np
import pytest

from solitaire_training import evaluate

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TUTORIAL = ROOT / "docs" / "tutorial.ipynb"


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("stable_baselines3_ppo.py", "4096"),
        ("pytorch_ppo.py", "16384"),
        ("pqn.py", "16384"),
        ("batched_planner.py", "2"),
        ("afterstate_td.py", "8192"),
    ],
)
def test_an_example_runs_and_reports_a_win_rate(example, name, size):
    assert re.search(r"\d% \[[\d.]+, [\d.]+\]", example(name, size))


def test_the_tutorial_runs_on_a_tiny_budget(tmp_path):
    notebook = nbformat.read(TUTORIAL, 4)
    (budget,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    budget.source = "STEPS, DEALS = 1, 20"
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
    assert re.search(r"my model +[\d.]+% \[", printed)
    assert "eager against sparing" in printed


def test_the_readme_shows_the_training_that_the_tutorial_measures():
    cells = nbformat.read(TUTORIAL, 4).cells
    readme = (ROOT / "README.md").read_text()
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    training = code[code.index("torch.set_num_threads") : code.index("model = model.learn")]
    assert f"{training}model.learn({re.search(r'STEPS = ([0-9_]+)', code)[1]})" in readme
    printed = "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", []))
    assert re.search(r"my model +(.*)", printed)[1] in readme


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_a_data_set_replays_in_its_own_env_and_can_be_cloned(solitaire, example, tmp_path, monkeypatch, variant):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    command, name = ("dataset", variant, "--deals", "20000:20012"), f"solitaire/{variant}-heuristic-v0"
    assert solitaire(*command)[0] == 0
    assert "--overwrite" in solitaire(*command)[2]
    assert solitaire(*command, "--overwrite")[0] == 0
    dataset = minari.load_dataset(name)
    env = dataset.recover_environment()
    for episode, game in zip(dataset, evaluate("heuristic", variant, range(20_000, 20_012)).games, strict=True):
        steps = [env.reset(options={"deal": game.deal}), *map(env.step, episode.actions)]
        assert np.array_equal(episode.observations, [step[0] for step in steps])
        assert np.array_equal(episode.infos["action_mask"], [step[-1]["action_mask"] for step in steps])
        assert (len(episode), episode.infos["is_success"][-1]) == (game.moves, game.won)
        assert episode.terminations[-1] or episode.truncations[-1]
    assert "clone" in example("behaviour_cloning.py", name)
