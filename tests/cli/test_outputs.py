"""Outputs go where their paths lead, on any terminal, and can be read back."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

from solitaire_env import Game, GameRecord, InputError
from solitaire_env.formats.game_files import read_game_file
from solitaire_env.formats.outputs import check_writable, write_atomically
from solitaire_env.formats.records import MAX_RECORD_MOVES, record_of, save_as_new
from support import SOLITAIRE, wait_until

SOLVE = ("solve", "klondike-draw1:columns=3", "--deals", "20000:20003", "--nodes", 5000, "--workers", 1)
DATASET = ("dataset", "gilbert", "--agent", "greedy", "--deals", "20000:20002", "--out")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names():
    return [path.name for path in Path().iterdir()]


def test_a_link_is_followed_and_a_mode_is_kept():
    Path("real").touch(0o600)
    for name, target in (("link", "real"), ("dangling", "new/file")):
        Path(name).symlink_to(target)
        write_atomically(Path(name), "content")
        assert (Path(name).is_symlink(), Path(target).read_text()) == (True, "content")
    assert Path("real").stat().st_mode & 0o777 == 0o600


def test_a_new_record_follows_a_link():
    Path("link").symlink_to("real")
    assert save_as_new(record_of(Game("gilbert"), [], "me").save, [Path("link")]) == Path("link")
    assert GameRecord.load("real").player == "me"


def test_a_loop_of_links_is_refused():
    Path("loop").symlink_to("loop")
    with pytest.raises(InputError, match="loop"):
        check_writable(Path("loop"))


def test_the_longest_name_can_be_written():
    write_atomically(Path("n" * 255), "content")
    assert names() == ["n" * 255]


@pytest.mark.slow
def test_standard_output_is_appended_to_and_holds_only_the_file():
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        command = [*SOLITAIRE, *map(str, SOLVE), "--out", "/dev/stdout"]
        done = subprocess.run(command, stdout=log, stderr=subprocess.PIPE, text=True, check=True)
    first, _, rest = Path("log").read_text().partition("\n")
    assert (first, len(json.loads(rest)["verdicts"])) == ("earlier", 3)
    assert "winnable" in done.stderr


def test_a_device_needs_no_overwrite_but_keeps_no_game(solitaire):
    assert solitaire("deal", "gilbert", 1, "--out", os.devnull)[0] == 0
    assert "Give a file's name" in solitaire("play", "gilbert", "--save", os.devnull)[2]


@pytest.mark.parametrize(
    "command",
    [
        (*SOLVE, "--out", "x", "--pool", "x"),
        (*SOLVE, "--out", "x", "--pool", "link"),
        (*SOLVE, "--out", "x/y", "--pool", "x"),
        ("compare", "gilbert", "--agents", "greedy", "--json", "x", "--csv", "new/../x"),
        ("compare", "gilbert", "--agents", "greedy", "--json", "x", "--records", "x"),
    ],
)
def test_two_outputs_on_one_path_are_refused_before_the_work(solitaire, command):
    Path("link").symlink_to("x")
    status, output, errors = solitaire(*command)
    assert (status, output, names()) == (2, "", ["link"])
    assert "its own path" in errors


def test_a_data_set_goes_to_a_relative_folder_and_keeps_its_mode(solitaire):
    pytest.importorskip("minari")
    assert solitaire(*DATASET, "sets")[0] == 0
    data = Path("sets/solitaire/gilbert-greedy-v0/data")
    data.chmod(0o700)
    assert solitaire(*DATASET, "sets", "--overwrite")[0] == 0
    assert (data.stat().st_mode & 0o777, list(Path().rglob("*.partial"))) == (0o700, [])


def test_sigterm_leaves_no_part_of_a_data_set(solitaire, monkeypatch):
    pytest.importorskip("minari")
    monkeypatch.setattr(
        "solitaire_training.evaluation.dataset._episode", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    assert (solitaire(*DATASET, "sets")[0], names()) == (128 + signal.SIGTERM, [])
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_signal_that_lands_in_a_destructor_still_stops_the_command(solitaire, monkeypatch):
    class Closing:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    def work(*_):
        Closing()
        wait_until(lambda: False, seconds=60)

    monkeypatch.setattr("solitaire_env.formats.in_form", work)
    assert solitaire("deal", "gilbert", 1)[0] == 128 + signal.SIGTERM


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_terminal_needs_no_suit_symbols(solitaire, monkeypatch, encoding):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("7♥\n".encode() + b"\x81\n"), encoding))
    gymnasium.make("Gilbert-v0", render_mode="human").reset(options={"deal": 17})
    assert b" 6S " in terminal.buffer.getvalue()
    assert solitaire("deal", "gilbert", 17, "--out", "♠.txt")[0] == solitaire("play", "gilbert")[0] == 0
    assert b"Wrote \\u2660.txt" in terminal.buffer.getvalue()


@pytest.mark.slow
def test_a_record_larger_than_any_deal_file_loads():
    record_of(Game("gilbert", 17), ["draw"] * 130_000, "me").save("long.json")
    assert len(read_game_file(Path("long.json")).record.moves) == 130_000


@pytest.mark.parametrize(
    ("moves", "reason"), [(["draw"] * (MAX_RECORD_MOVES + 1), "at most"), (["KS:t1-up"], "Move 1")]
)
def test_a_record_that_would_not_load_is_not_saved(moves, reason):
    with pytest.raises(InputError, match=reason):
        record_of(Game("gilbert", 17), moves, "me").save("game.json")
    assert names() == []
