"""Each learner's settings, and what it takes to add a learner."""

import dataclasses
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from solitaire_agents import load
from solitaire_env import InputError
from solitaire_training import TrainingSettings, train
from solitaire_training.benchmark import experiment_from
from solitaire_training.learners import LEARNERS, Learner, settings_from
from solitaire_training.run import training
from solitaire_training.run.settings import Settings, parse_setting, record

ROOT = Path(__file__).parents[2]


@record
class TiltSettings(Settings):
    tilt: float = 1.0


class Trainer(training.Trainer):
    """A whole learner. It comes to favour the actions with high ids."""

    def __init__(self, settings, device, threads):
        self.settings = settings
        self.bias = np.zeros(130, np.float32)

    @property
    def description(self):
        return {"policy": "mlp", "layers": ["only"], "activation": "relu", "options": self.settings.env_options}

    def weights(self):
        return {"only.weight": np.zeros((130, 150), np.float32), "only.bias": self.bias.copy()}

    def set_weights(self, arrays):
        self.bias = arrays["only.bias"]

    def learn(self, report, board):
        report(report.steps, self)
        while report.share_done < 1:
            self.bias += self.settings.tilt * np.arange(130)
            report(report.steps + 1, self)


def test_a_new_learner_takes_one_file_and_one_line(monkeypatch, tmp_path):
    monkeypatch.setitem(LEARNERS, "tilt", Learner(__name__, "TiltSettings"))
    run = train(TrainingSettings("gilbert", 4, "tilt", tilt=2, evaluations=2, evaluation_deals=200), tmp_path)
    assert [point["steps"] for point in run["curve"]] == [0, 2, 4]
    assert run["curve"][0]["win_rate"] < run["curve"][-1]["win_rate"]
    assert load(tmp_path, "gilbert").options["observation"] == "compact"
    with pytest.raises(InputError, match="Did you mean 'tilt'"):
        TrainingSettings("gilbert", learner="tilt", tilts=8)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.slow
def test_settings_survive_being_copied(variant, learner):
    settings = TrainingSettings(variant, np.int64(1000), learner, 7)
    assert isinstance(settings, TrainingSettings)
    assert settings_from(json.loads(json.dumps(settings.as_json()))) == settings
    assert {dataclasses.replace(settings), pickle.loads(pickle.dumps(settings))} == {settings}


@pytest.mark.slow
def test_the_settings_that_a_release_stored_are_what_its_learners_get_now():
    runs = json.loads((ROOT / "training/solitaire_training/benchmark/baselines.json").read_text())["runs"]
    stored = [run["settings"] for run in runs if run["label"] == "ppo-cards"]
    assert stored
    for settings in stored:
        given = ("variant", "steps", "learner", "seed", "evaluations", "evaluation_deals")
        assert TrainingSettings(**{name: settings[name] for name in given}).as_json().items() <= settings.items()


@pytest.mark.slow
def test_an_experiments_shared_setting_goes_to_the_learners_that_have_it():
    content = {"games": ["gilbert"], "seeds": [0], "settings": {"rollout": 8}}
    ppo, dqn = experiment_from(content | {"learners": {"ppo-mlp": {}, "dqn-mlp": {}}}).runs
    assert (ppo.settings.rollout, "rollout" in dqn.settings.as_json()) == (8, False)
    with pytest.raises(InputError, match="no learner here has the setting rollout"):
        experiment_from(content | {"learners": {"dqn-mlp": {}}})
    with pytest.raises(InputError, match="dqn-mlp has no setting rollout"):
        TrainingSettings("gilbert", learner="dqn-mlp", rollout=8)


@pytest.mark.slow
@pytest.mark.parametrize(("learner", "absent"), [("value", ["torch", "jax", "tensorboard"]), ("jax-ppo", ["torch"])])
def test_a_learner_needs_only_its_own_extra(tmp_path, learner, absent):
    small = "width=4, depth=1, envs=2, rollout=2" if learner == "jax-ppo" else ""
    program = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
from solitaire_training import TrainingSettings, train
train(TrainingSettings("gilbert", 1, {learner!r}, evaluations=1, evaluation_deals=1, {small}), "run")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert load(tmp_path / "run", "gilbert").rules.name == "gilbert"


def test_a_mistyped_setting_is_answered_with_the_learners_own():
    with pytest.raises(InputError, match=r"no setting depth\. Its settings are .*td_lambda, budget"):
        TrainingSettings("gilbert", learner="value", depth=2)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("false", False),
        ("True", True),
        ("1_000", 1000),
        ("1e-3", 0.001),
        (".5", 0.5),
        ("[64, 64]", [64, 64]),
        ("{ a = 1 }", {"a": 1}),
        ('"7"', "7"),
        ("runs/a b", "runs/a b"),
        ("1#2", "1#2"),
        ("1,2", "1,2"),
        ("", ""),
    ],
)
def test_a_value_on_the_command_line_is_typed_as_in_an_experiment_file(text, value):
    name, parsed = parse_setting(f"my-setting = {text}")
    assert (name, parsed, type(parsed)) == ("my_setting", value, type(value))
