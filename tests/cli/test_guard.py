"""No command replaces one of its inputs, or an output that another is writing."""

import errno
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from solitaire_agents.data import DATA
from solitaire_cli.main import app
from solitaire_env import Game
from solitaire_env.formats import Folder, draft_for, exclusively, record_of
from solitaire_training.parallel.deals import Journal

COMPARE = "compare gilbert --deals 3 --workers 1 --brief"
SOLVE = "solve klondike-draw1:columns=3 --deals 20000:20003 --nodes 5000 --workers 1"
DATASET = "dataset gilbert --agent greedy --deals 20000:20002 --id my-v0 --out"

# Each way in which a command writes, into the folder `busy`.
WRITERS = [
    f"{COMPARE} --json busy/x",
    f"{COMPARE} --csv busy/x",
    f"{COMPARE} --plot busy/x.png",
    f"{COMPARE} --records busy",
    f"{SOLVE} --out busy/x",
    f"{SOLVE} --pool busy/x",
    f"{DATASET} busy",
    "deal gilbert 1 --out busy/x",
    "follow gilbert --save busy/x",
    "play gilbert --save busy/x",
    "replay gilbert --out busy/x.gif",
    "study gilbert --deals 3 --out busy",
    "tune gilbert --generations 1 --games 2 --out busy/x",
    "train gilbert --learner value --out busy/x",
    "benchmark value --tasks gilbert/open --out busy",
    "experiment plan.toml --out busy",
]
ONLY_READ = {"hint", "review"}
ONLY_ADDS_FILES = {"serve"}

HOLDER = """
import sys
from pathlib import Path
from solitaire_env.formats import Folder, exclusively
with exclusively({output}):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("d\nq\n"))


@pytest.fixture
def hold():
    """Have another process hold an output, given as Python."""
    holders = []

    def start(output):
        command = [sys.executable, "-c", HOLDER.format(output=output)]
        holders.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holders[-1].stdout.readline()
        return holders[-1]

    yield start
    for holder in holders:
        holder.kill()
        holder.communicate()


def contents():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_every_command_is_refused_an_output_in_use(solitaire, hold):
    covered = {words.split()[0] for words in WRITERS} | ONLY_READ | ONLY_ADDS_FILES
    assert covered == set(typer.main.get_command(app).commands)
    Path("plan.toml").write_text('games = ["gilbert"]\n[learners.value]')
    hold("Folder(Path('busy'))")
    before = contents()
    for words in WRITERS:
        status, _, errors = solitaire(*words.split())
        assert (words, status, "Another run is using" in errors, contents()) == (words, 2, True, before)


def test_a_file_in_use_is_known_by_any_spelling_and_its_neighbours_are_free(solitaire, hold):
    hold("Path('new/report.md')")
    Path("link").symlink_to("new")
    for path in ("link/report.md", "other/../new/report.md", Path("new/report.md").absolute()):
        assert "Another run is using" in solitaire("deal", "gilbert", 1, "--out", path)[2]
    assert "Another run is using" in solitaire("study", "gilbert", "--out", "link")[2]
    assert solitaire("deal", "gilbert", 1, "--out", "new/free")[0] == 0


@pytest.mark.parametrize(
    "words",
    [
        f"{COMPARE} --agents mine.json --json mine.json",
        f"{COMPARE} --agents mine.json --csv soft",
        f"{COMPARE} --agents soft --json hard",
        f"{COMPARE} --agents mine.json@moves=useful --json run/../mine.json",
        f"{COMPARE} --agents random --baseline mine.json --json mine.json",
        f"{COMPARE} --agents run --json run/policy.json",
        f"{COMPARE} --agents run/policy.json --json weights",
        f"{COMPARE} --agents guarded_policy:first --json guarded_policy.py",
        f"{COMPARE} --agents guarded_policy:first --json guarded_helper.py",
        f"{COMPARE} --verdicts verdicts.json --json verdicts.json",
        f"{COMPARE} --agents greedy,saved/gilbert-greedy-0.json --records saved",
        "study gilbert --agent saved/study.json --out saved --overwrite",
        "dataset gilbert --agent saved/my-v0/data/mine.json --id my-v0 --out saved --overwrite",
        "replay game.gif --out game.gif",
        "replay gilbert --agent saved/mine.gif --out saved/mine.gif",
        "play game.gif --save game.gif --overwrite",
        "follow deal.txt --save deal.txt --overwrite",
        "train gilbert --learner value --start-from run --out saved/../run --overwrite",
        "experiment saved/report.md --out saved",
    ],
)
def test_an_output_that_is_an_input_is_refused(solitaire, monkeypatch, words):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for module in ("guarded_policy", "guarded_helper"):
        sys.modules.pop(module, None)
    Path("saved/my-v0/data").mkdir(parents=True)
    for name in ("../mine.json", "gilbert-greedy-0.json", "study.json", "my-v0/data/mine.json", "mine.gif"):
        shutil.copy(DATA / "heuristic/gilbert.json", Path("saved", name))
    shutil.copytree(DATA / "ppo/gilbert", "run")
    shutil.copy(DATA / "verdicts/gilbert.json", "verdicts.json")
    Path("saved/report.md").write_text('games = ["gilbert"]\n[learners.value]')
    Path("soft").symlink_to("mine.json")
    os.link("mine.json", "hard")
    os.link(next(Path("run").glob("weights-*")), "weights")
    Path("guarded_helper.py").write_text("def first(observation, mask):\n    return mask.argmax()\n")
    Path("guarded_policy.py").write_text("from guarded_helper import first\n")
    record_of(Game("gilbert", 1), [], "greedy").save("game.gif")
    solitaire("deal", "gilbert", 1, "--out", "deal.txt")
    before = contents()
    status, _, errors = solitaire(*words.split())
    assert (status, "is an input" in errors, contents() == before) == (2, True, True), errors


def test_new_files_may_join_inputs_and_other_outputs_in_a_folder(solitaire):
    shutil.copy(DATA / "heuristic/gilbert.json", "mine.json")
    Path("greedy").touch()
    assert solitaire(*f"{COMPARE} --agents mine.json,greedy --records . --json out --csv greedy".split())[0] == 0
    records = {f"gilbert-{agent}-{deal}.json" for agent in ("mine-json", "greedy") for deal in range(3)}
    assert set(contents()) >= {"mine.json", "greedy", "out", *records}
    assert not list(Path().glob(".*"))
    assert "its own path" in solitaire(*f"{COMPARE} --records . --json gilbert-greedy-1.json".split())[2]


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--never to_up"])
@pytest.mark.parametrize("variant", ["gilbert", "gargantua"])
def test_a_study_names_every_file_that_it_writes(solitaire, variant, options):
    command = f"study {variant} --deals 2 --workers 1 --out study {options}".split()
    assert solitaire(*command)[0] == 0
    for path in list(Path("study").iterdir()):
        Path(f"only-{path.name}").mkdir()
        shutil.copy(path, f"only-{path.name}")
        assert f"{path.name} exists" in solitaire(*command, "--out", f"only-{path.name}")[2]


def test_a_killed_commands_scratch_is_cleared_and_a_live_ones_is_not(solitaire, hold):
    killed = hold("Path('out')")
    drafts = [draft_for(Path(name)) for name in ("out", "live")]
    hold("Path('live')")
    for draft in drafts:
        draft.touch()
    assert (solitaire("deal", "gilbert", 1, "--out", "out")[0], drafts[0].exists()) == (2, True)
    killed.kill()
    killed.wait()
    assert solitaire("deal", "gilbert", 1, "--out", "out")[0] == 0
    with exclusively(Folder(Path())):
        pass
    assert set(contents()) == {"out", drafts[1].name, ".live.solitaire-lock"}


def test_a_second_data_set_on_one_id_is_refused_and_a_killed_ones_draft_is_cleared(solitaire, hold):
    pytest.importorskip("minari")
    first = hold("Folder(Path('sets/my-v0'))")
    (draft_for(Path("sets/my-v0/data")) / "half").mkdir(parents=True)
    assert "Another run is using" in solitaire(*DATASET.split(), "sets", "--overwrite")[2]
    first.kill()
    first.wait()
    assert solitaire(*DATASET.split(), "sets")[0] == 0
    assert [path.name for path in Path("sets/my-v0").iterdir()] == ["data"]
    assert "pass --overwrite" in solitaire(*DATASET.split(), "sets")[2]


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize(("chunks", "options"), [(0, ""), (1, ""), (1, "--restart")])
def test_deals_are_said_to_be_kept_only_if_they_are(solitaire, monkeypatch, stop, chunks, options):
    add = Journal.add

    def add_and_stop(journal, rows):
        for _ in range(chunks):
            add(journal, rows)
        raise stop

    monkeypatch.setattr(Journal, "add", add_and_stop)
    errors = solitaire(*f"{COMPARE} --agents greedy --json out {options}".split())[2]
    assert ("kept" in errors, "without --restart" in errors) == (chunks > 0, bool(options))
