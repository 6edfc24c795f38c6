"""Old results are never passed off as new, and long runs keep out of each other's way."""

import dataclasses
import signal

import pytest

from solitaire_env import VARIANTS, InputError
from solitaire_env.formats.pools import write_pool
from solitaire_training import TrainingSettings, train
from solitaire_training.benchmark.plan import PlannedRun
from solitaire_training.benchmark.records import refuse_other_run, write_record
from solitaire_training.evaluation import comparison
from solitaire_training.parallel import deals as code
from solitaire_training.parallel.deals import Harness, Journals, over_deals
from solitaire_training.parallel.jobs import reservation
from solitaire_training.parallel.progress import signals_deferred
from solitaire_training.run.folder import RunFolder


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Change a file of a stand-in for the packages, as the next process would find it."""
    package = tmp_path / "package"
    (package / "data").mkdir(parents=True)
    monkeypatch.setattr(code, "_package_folders", lambda: [package])
    code.code_digest.cache_clear()

    def change(name):
        (package / name).write_text("edited")
        code.code_digest.cache_clear()

    yield change
    code.code_digest.cache_clear()


def interrupted_run(folder, result):
    with pytest.raises(KeyboardInterrupt), Journals(folder) as journals:
        rows = over_deals(lambda deals: [result] * len(deals), [1, 2], "work", {}, Harness(journals=journals))
        raise KeyboardInterrupt
    return rows


def test_the_code_is_that_of_all_four_packages():
    names = [folder.name for folder in code._package_folders()]
    assert names == ["solitaire_env", "solitaire_agents", "solitaire_training", "solitaire_cli"]


@pytest.mark.parametrize("name", ["agent.py", "data/weights.npz"])
def test_a_journal_of_other_code_is_set_aside(tmp_path, edit, capsys, name):
    assert interrupted_run(tmp_path, "old") == interrupted_run(tmp_path, "new") == ["old", "old"]
    edit(name)
    assert interrupted_run(tmp_path, "new") == ["new", "new"]
    assert "set aside" in capsys.readouterr().err
    assert "old" in next(tmp_path.glob("*.outdated")).read_text()


def test_a_worker_with_other_code_does_no_work(edit):
    digest = code.code_digest()
    assert code.with_same_code(digest, str, 1) == "1"
    edit("agent.py")
    with pytest.raises(InputError, match="other code"):
        code.with_same_code(digest, str, 1)


def test_commands_that_share_an_agent_do_not_block_each_other(solitaire, monkeypatch):
    command, statuses = ("compare", "gilbert", "--deals", 3, "--workers", 1, "--agents"), []

    def run_others_meanwhile(_):
        monkeypatch.setattr(comparison.Comparison, "__str__", lambda _: "")
        others = (["greedy"], ["greedy,heuristic", "--seed", 1], ["greedy,heuristic"])
        statuses.extend(solitaire(*command, *other)[0] for other in others)
        return ""

    monkeypatch.setattr(comparison.Comparison, "__str__", run_others_meanwhile)
    solitaire(*command, "greedy,heuristic")
    assert statuses == [0, 0, 2]


def check_same_run(folder, settings):
    refuse_other_run(folder, PlannedRun("mine", settings.variant, settings, None))


def started_run(folder, settings, steps=0):
    RunFolder(folder).write_run({"settings": settings.as_json(), "steps": steps})
    write_record(folder, PlannedRun("mine", settings.variant, settings, None), {"modules": {}})
    check_same_run(folder, settings)


@pytest.mark.parametrize("change", [{"steps": 500}, {"steps": 2000}, {"reward": "win"}])
def test_an_experiment_takes_no_run_with_other_settings(tmp_path, change):
    settings = TrainingSettings("gilbert", steps=1000)
    started_run(tmp_path, settings)
    with pytest.raises(InputError, match=f"made with {next(iter(change))} = .* new label"):
        check_same_run(tmp_path, dataclasses.replace(settings, **change))


def test_an_experiment_takes_no_run_whose_pool_has_changed(tmp_path):
    write_pool(tmp_path / "pool.json", VARIANTS["gilbert"], [20_000])
    settings = TrainingSettings("gilbert", pool=str(tmp_path / "pool.json"))
    started_run(tmp_path, settings)
    write_pool(tmp_path / "pool.json", VARIANTS["gilbert"], [20_001])
    with pytest.raises(InputError, match="before that file changed"):
        check_same_run(tmp_path, settings)


def test_a_run_is_not_resumed_to_fewer_steps_than_it_has_made(tmp_path):
    started_run(tmp_path, TrainingSettings("gilbert", steps=1000), steps=800)
    with pytest.raises(InputError, match="already made 800 steps"):
        train(TrainingSettings("gilbert", steps=500), tmp_path, resume=True)


def test_a_held_ctrl_c_is_answered_and_a_second_is_not_held(capfd):
    reached = []
    with pytest.raises(KeyboardInterrupt), signals_deferred():
        for press in (1, 2):
            signal.raise_signal(signal.SIGINT)
            reached.append(press)
    assert (reached, "Stopping" in capfd.readouterr().err) == ([1], True)


def test_a_gpu_is_reserved_where_one_is_used_and_what_no_node_has_is_refused():
    plain = {"Alive": True, "Resources": {"CPU": 2, "memory": 10**9}}
    with_gpu = {"Alive": True, "Resources": plain["Resources"] | {"GPU": 1}}
    gpus = [reservation([plain, with_gpu], 1, 0, device)["num_gpus"] for device in ("cpu", "cuda", "auto")]
    assert gpus == [0, 1, 1]
    for memory_mb, device in ((0, "cuda"), (1000, "cpu")):
        with pytest.raises(InputError, match="No node"):
            reservation([plain, with_gpu | {"Alive": False}], 1, memory_mb, device)
