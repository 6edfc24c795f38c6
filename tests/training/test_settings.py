"""Each learner's settings, behind the one constructor."""

import dataclasses
import json
import pickle
import re
from pathlib import Path

import pytest

from solitaire_env import InputError
from solitaire_training.learning import parse_setting, settings_from
from solitaire_training.learning.learner_settings import EnvLearnerSettings
from solitaire_training.learning.settings import LEARNERS, TrainingSettings

ROOT = Path(__file__).parents[2]


@dataclasses.dataclass(frozen=True, kw_only=True)
class WideSettings(EnvLearnerSettings):
    name = "wide"
    envs: int = 1024
    network: str = "mlp"
    width: int = 128

    @classmethod
    def defaults_for(cls, rules, given):
        return {"width": 64} if given.get("network") == "graph" else {}

    def make_trainer(self, device, threads):
        raise NotImplementedError

    def memory_mb(self):
        return 1


def test_a_new_learner_has_settings_and_defaults_of_its_own(monkeypatch):
    monkeypatch.setitem(LEARNERS, "wide", WideSettings)
    settings = settings_from({"variant": "gilbert", "learner": "wide", "network": "graph"})
    assert settings.for_learner() == WideSettings(variant="gilbert", network="graph", width=64)
    assert (settings.envs, settings.more) == (1024, {"network": "graph", "width": 64})
    assert dataclasses.replace(settings, seed=1).more == settings.more
    assert settings_from(json.loads(json.dumps(settings.as_json()))) == settings
    with pytest.raises(InputError, match="Did you mean 'width'"):
        settings_from({"variant": "gilbert", "learner": "wide", "widht": 8})
    with pytest.raises(InputError, match="ppo-mlp has no setting network"):
        settings_from({"variant": "gilbert", "learner": "ppo-mlp", "network": "graph"})


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_settings_survive_being_copied(variant, learner):
    settings = TrainingSettings(variant, 1000, learner, 7)
    assert TrainingSettings(**dataclasses.asdict(settings)) == settings
    assert {dataclasses.replace(settings), pickle.loads(pickle.dumps(settings))} == {settings}


def test_the_settings_that_a_release_stored_are_what_its_learners_get_now():
    runs = json.loads((ROOT / "training/solitaire_training/experiments/baselines.json").read_text())["runs"]
    stored = [run["settings"] for run in runs if run["label"] == "ppo-cards"]
    assert stored
    for settings in stored:
        given = ("variant", "steps", "learner", "seed", "evaluations", "evaluation_deals")
        assert TrainingSettings(**{name: settings[name] for name in given}).as_json() == settings


def test_a_setting_that_dqn_ignores_draws_a_warning():
    with pytest.warns(UserWarning, match="rollout does nothing for the learner dqn-mlp"):
        TrainingSettings("gilbert", learner="dqn-mlp", rollout=8)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_docs_give_each_learners_defaults(learner):
    page = (ROOT / "docs/training.md").read_text()
    table = re.search(r"^\| setting \| `ppo-scorer`.*?\n\n", page, re.M | re.S)[0]
    heading, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.strip().splitlines())
    documented = {row[0]: row[heading.index(learner)].split("`")[0].split()[:1] for row in rows}
    record = dataclasses.asdict(TrainingSettings("gilbert", learner=learner).for_learner())
    for name in record.keys() - {"variant", "steps", "minutes", "seed", "pool", "start_from"}:
        assert documented[name] == ["none" if record[name] is None else str(record[name])], name
    assert [name for name, cell in documented.items() if cell and name not in record] == []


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
