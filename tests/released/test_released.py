"""Each release's episodes, agents and stored files are what they were. The pickles are the project's own."""

import io
import json
import shutil
import sys
from pathlib import Path

import pytest

from added_in_0_1_0 import REPORTS
from added_in_0_2_0 import BENCHMARK, EXPERIMENT
from added_in_0_3_0 import POOL_BENCHMARK
from golden import HERE, RELEASES, facts_of
from solitaire_env import Game

# The changelog has these: a difference that `versus_baseline` holds, and settings that a learner never had.
GONE_IN_0_4 = {"versus_greedy", "code", "minutes", "td_lambda", "budget"}
in_every_release = pytest.mark.parametrize("release", RELEASES)
since_0_2_0 = pytest.mark.parametrize("release", list(RELEASES)[1:])


@pytest.fixture
def stored_files(release, tmp_path, monkeypatch):
    """Work in a copy of the release's folder."""
    monkeypatch.chdir(shutil.copytree(HERE / release, tmp_path / "stored"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("learner", None)  # each release has its own


def read(path):
    return json.loads(Path(path).read_text())


def expected_facts(release):
    """A network's sums may be added in another order on another processor."""
    text = (HERE / release / "facts.json").read_text()
    return json.loads(text, parse_float=lambda number: pytest.approx(float(number), abs=1e-5))


def fact_cases():
    for release in RELEASES:
        for name in expected_facts(release):
            is_quick = "gilbert" in name.lower() and "features" not in name
            yield pytest.param(release, name, marks=[] if is_quick else [pytest.mark.slow])


@pytest.mark.parametrize(("release", "name"), list(fact_cases()))
def test_a_fact_of_the_release_holds(stored_files, release, name):
    assert facts_of(release)[name]() == expected_facts(release)[name]


@in_every_release
@pytest.mark.parametrize("name", ["deal.txt", "deal.json"])
@pytest.mark.slow
def test_a_deal_file_opens(stored_files, solitaire, name):
    assert solitaire("hint", name, "--reshuffles", 1)[1].startswith(str(Game("gilbert", 23)))


@in_every_release
def test_verdicts_give_the_ceiling(stored_files, solitaire):
    share = read("verdicts.json")["verdicts"].count("w") / 8
    assert f"{share:.2%}" in solitaire("compare", "gilbert", "--deals", "20000:20008", "--verdicts", "verdicts.json")[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "run"),
    [("0.1.0", "run"), ("0.2.0", "run"), ("0.2.0", "cards"), ("0.2.0", "value"), ("0.3.0", "run"), ("0.3.0", "jax")],
)
def test_a_run_resumes_with_its_history(stored_files, solitaire, run):
    before = read(f"{run}/run.json")
    errors = solitaire("train", "gilbert", "--out", run, "--resume", "--steps", 1024)[2]
    assert f"resuming from step {before['steps']:,}" in errors
    after = read(f"{run}/run.json")
    assert after["steps"] >= 1024
    assert len(after["curve"]) > len(before["curve"])
    assert all(old.items() <= new.items() for old, new in zip(before["curve"], after["curve"], strict=False))


@since_0_2_0
def test_a_followed_game_goes_on(stored_files, solitaire, monkeypatch):
    before = read("followed.json")
    monkeypatch.setattr(sys, "stdin", io.StringIO("ks down\nqs down\nth\nq\n"))
    assert solitaire("follow", "followed.json")[0] == 0
    after = read("followed.json")
    assert after["layout"] == before["layout"]
    assert after["turns"] == [*before["turns"], "KS:t2-down", "QS:t4-down TH"]


@pytest.mark.slow
@since_0_2_0
def test_a_benchmark_folder_keeps_its_runs_and_takes_more(stored_files, solitaire, no_figures):
    (before,) = read("benchmark/results.json")["runs"][:1]
    assert solitaire(*BENCHMARK.split(), "--seeds", 2)[0] == 0
    first, second = read("benchmark/results.json")["runs"][:2]
    assert (first["curve"], first["test_wins"]) == (before["curve"], before["test_wins"])
    assert (second["seed"], second["test_wins"]) == (1, before["test_wins"])
    assert not list(Path("benchmark").rglob("*.outdated-*"))


@pytest.mark.slow
@since_0_2_0
def test_a_finished_experiment_is_not_trained_again(stored_files, solitaire):
    (before,) = read("experiment/results.json")["runs"]
    assert solitaire(*EXPERIMENT.split())[0] == 0
    (after,) = read("experiment/results.json")["runs"]
    assert (after["curve"], after["test_wins"]) == (before["curve"], before["test_wins"])


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.3.0"])
def test_an_outside_run_from_before_the_tally_is_kept_and_is_as_reported(stored_files, solitaire):
    (before,) = read("pool-benchmark/results.json")["runs"]
    assert solitaire(*POOL_BENCHMARK.split(), "--seeds", 1)[0] == 0
    (after,) = read("pool-benchmark/results.json")["runs"]
    assert (after["curve"], after["pool_wins"], after["steps_reported"]) == (before["curve"], before["pool_wins"], True)


def paths_in(value, path=()):
    """The path to every field. A list's first member stands for all."""
    members = []
    if isinstance(value, dict):
        members = value.items()
    elif isinstance(value, list):
        members = enumerate(value[:1])
    return {path}.union(*(paths_in(member, (*path, key)) for key, member in members))


@pytest.mark.slow
@pytest.mark.parametrize("name", REPORTS)
def test_a_report_has_every_field_that_it_had(solitaire, no_figures, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(HERE / "0.1.0" / "experiment.toml", tmp_path)
    assert solitaire(*REPORTS[name].format("new").split())[0] == 0
    new = read(f"new/{name}")
    for release in RELEASES:
        old = read(HERE / release / name)
        assert new["version"] == old["version"], release
        gone = paths_in(old) - paths_in(new)
        assert {path for path in gone if not GONE_IN_0_4.intersection(path)} == set(), release
