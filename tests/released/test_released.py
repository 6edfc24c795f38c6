"""Each release's episodes, agents and stored files are what they were. The pickles are the project's own."""

import json
import shutil
from pathlib import Path

import pytest

from golden import FACTS, REPORTS, signatures
from solitaire_env import Game

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/facts.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name, autouse=True)
def in_a_copy_of_the_stored_files(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("name", FACTS)
def test_a_fact_of_the_release_holds(name):
    assert FACTS[name]() == read("facts.json")[name]


@pytest.mark.parametrize("name", ["deal.txt", "deal.json"])
def test_a_deal_file_opens(solitaire, name):
    assert solitaire("hint", name, "--reshuffles", 1)[1].startswith(str(Game("gilbert", 23)))


def test_verdicts_give_the_ceiling(solitaire):
    share = read("verdicts.json")["verdicts"].count("w") / 8
    assert f"{share:.2%}" in solitaire("compare", "gilbert", "--deals", "20000:20008", "--verdicts", "verdicts.json")[1]


def test_a_run_resumes_with_its_history(solitaire):
    before = read("run/run.json")
    assert "resuming from step 512" in solitaire("train", "gilbert", "--out", "run", "--resume", "--steps", 1024)[2]
    after = read("run/run.json")
    assert after["steps"] == 1024
    assert all(old.items() <= new.items() for old, new in zip(before["curve"], after["curve"], strict=False))


def paths_in(value, path=()):
    members = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    return {path}.union(*(paths_in(member, (*path, key)) for key, member in members))


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_has_every_field_that_it_had(solitaire, name):
    assert solitaire(*REPORTS[name].format("new").split())[0] == 0
    old, new = read(name), read(f"new/{name}")
    assert new["version"] == old["version"]
    assert paths_in(old) <= paths_in(new)


def test_every_public_name_keeps_its_parameters():
    now = signatures()
    for name, parameters in json.loads(Path("signatures.json").read_text()).items():
        assert [each for each in now[name] if each in parameters] == parameters, name
