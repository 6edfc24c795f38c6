"""A run owns only the files that it wrote, and can make the others again from its checkpoint."""

import json
import shutil

import pytest

from solitaire_agents import load
from solitaire_env import GameBatch
from solitaire_training import TrainingSettings, train
from support import SMALL_RUN

pytestmark = pytest.mark.slow

SMALL = TrainingSettings("gilbert", learner="ppo-mlp", **SMALL_RUN)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run whose best policy is not its last."""
    folder = tmp_path_factory.mktemp("finished")
    train(SMALL, folder)
    description = json.loads((folder / "policy.json").read_text())
    (folder / "policy.json").write_text(json.dumps(description | {"win_rate": 1.0}))
    train(TrainingSettings(**SMALL.as_json() | {"steps": 1024}), folder, resume=True)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def scores_of(folder):
    return load(folder, "gilbert").scores(GameBatch("gilbert", range(5))).tolist()


def test_a_users_copies_are_neither_resumed_from_nor_deleted(solitaire, run):
    older = min(run.glob("checkpoint-*.npz"))
    weights = next(run.glob("weights-*.npz"))
    copies = [shutil.copy(older, run / name) for name in ("checkpoint-halfway.npz", f"checkpoint-{10**13}.npz")]
    copies += [shutil.copy(weights, run / name) for name in ("weights-best.npz", "weights-20260101.npz")]
    copies.append(shutil.copy(weights, run / "tensorboard/events.out.tfevents.1.mine"))
    assert "from step 1,024" in solitaire("train", "gilbert", "--out", run, "--resume", "--steps", 2048)[2]
    train(SMALL, run, overwrite=True)
    assert all(copy.exists() for copy in copies)
    assert len(list(run.glob("checkpoint-0*.npz"))) == 2


@pytest.mark.parametrize("pattern", ["run.json", "policy.json", "weights-*.npz", "*.json"])
@pytest.mark.parametrize("damage", [None, '{"format": "sol', "null"])
def test_a_damaged_or_missing_file_is_made_again_as_it_was(solitaire, finished, run, pattern, damage):
    for path in run.glob(pattern):
        path.unlink() if damage is None else path.write_text(damage)
    status, output, _ = solitaire("train", "gilbert", "--out", run, "--resume")
    assert (status, "wins 100.0%" in output) == (0, True)
    assert scores_of(run) == scores_of(finished)
    before, after = (json.loads((folder / "run.json").read_text()) for folder in (finished, run))
    assert (after["settings"], after["curve"]) == (before["settings"], before["curve"])


def test_another_programs_run_json_is_never_replaced(solitaire, tmp_path):
    (tmp_path / "run.json").write_text('{"job": 7}')
    for flag in ("--overwrite", "--resume"):
        status, _, errors = solitaire("train", "gilbert", "--out", tmp_path, flag)
        assert (status, "not from solitaire-env" in errors) == (2, True)
    assert (tmp_path / "run.json").read_text() == '{"job": 7}'


def test_a_report_replaces_no_file_of_the_users(solitaire, tmp_path):
    (tmp_path / "report.md").write_text("mine")
    status, _, errors = solitaire("benchmark", "value", "--tasks", "gilbert/open", "--out", tmp_path)
    assert (status, "no experiment wrote" in errors, (tmp_path / "report.md").read_text()) == (2, True, "mine")


def test_results_and_a_fine_tuned_run_may_lie_in_the_folder_of_the_run_that_they_read(solitaire, run):
    train(TrainingSettings(**SMALL.as_json() | {"start_from": run}), run / "tuned")
    assert solitaire("train", "gilbert", "--out", run / "tuned", "--resume")[0] == 0
    for _ in range(2):
        assert solitaire("compare", "gilbert", "--agents", run, "--deals", 2, "--json", run / "games.json")[0] == 0
