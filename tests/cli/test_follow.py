"""`solitaire follow`, with a game that the test holds as the real table."""

import io
import json
import sys
from pathlib import Path

import pytest

from solitaire_env import Game
from solitaire_env.formats import read_game_file
from solitaire_env.game import view_of
from solitaire_training import advise
from solitaire_training.coach import after, positions
from support import played, quick

SAVE = Path("gilbert-followed.json")
DEALT = "6s 2h 7c ah 8s 2s 3s"


@pytest.fixture
def follow(solitaire, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("solitaire_cli.terminal.session._HINT_RESHUFFLES", 3)

    def call(lines, target="gilbert"):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        status, output, errors = solitaire("follow", target)
        assert (status, errors) == (0, "")
        return output

    return call


def typing_for(start, moves):
    """What a person at the table would type: the face-up cards, each move, and each new card."""
    yield " ".join(run[0] for run in view_of(start).face_up)
    views = list(map(view_of, positions(start, moves)))
    for move, before, now in zip(moves, views, views[1:], strict=False):
        yield str(move)
        if drawn := before.stock.count(None) - now.stock.count(None):
            yield " ".join(now.waste[-drawn:])
        yield from (
            run[0] for run, was, left in zip(now.face_up, before.face_down, now.face_down, strict=True) if left < was
        )


def turns(path=SAVE):
    return json.loads(path.read_text())["turns"]


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.slow
def test_a_whole_game_is_followed_across_a_break_and_gives_the_same_advice(follow, solitaire, variant):
    games = ((Game(variant, deal), played(quick("planner", variant), Game(variant, deal))) for deal in range(20))
    start, moves = next((start, game.moves) for start, game in games if game.ending == "won")
    lines, path = list(typing_for(start, moves)), Path(f"{variant}-followed.json")
    first = len(list(typing_for(start, moves[:40])))
    assert f"solitaire follow {path}" in follow(lines[:first], variant)
    assert (
        json.loads(solitaire("hint", path, "--reshuffles", 3, "--json")[1])
        == advise(after(start, moves[:40]), reshuffles=3).as_json()
    )
    assert "needs every card" in solitaire("solve", path)[2]
    assert "You won" in follow(["hint", *lines[first:]], path)
    assert read_game_file(path).record.layout == start.layout()


def test_slips_are_refused_or_corrected(follow):
    output = follow(["6s 2h 7c", "ah 8s 2s 3s", "ah up", "8s", "zz", "hint", "9d", "9d 1", "fix 9d 5d", "5d 1"])
    assert "And the other 4?" in output
    assert "8S has been seen already" in output
    assert "'zz' is not a card" in output
    assert "First name what turned up" in output
    assert turns() == ["AH:t4-up 5D", "5D:t4-t1"]
    with pytest.raises(ValueError, match="has no name yet"):
        read_game_file(SAVE).position()
    assert "does not replay" in follow(["kc", "fix 5d 9d", "fix 6s 6c", "fix 5d 5h"], SAVE)
    assert turns() == ["AH:t4-up 5H", "5H:t4-t1 KC"]
    assert read_game_file(SAVE).game.layout()["tableau"][0] == ["6C", "5H"]


def test_undo_takes_a_cards_name_back_with_its_move(follow):
    follow([DEALT, "ah up", "9d", "u", "2h 7", "9d", "u", "r"])
    assert turns() == ["2H:t2-t7 9D"]


def test_a_restart_keeps_the_earlier_try(follow):
    follow([DEALT, "ah up", "9d", "restart", "back", "restart", "2h 7", "4c"])
    assert (turns(), turns(Path("gilbert-followed-2.json"))) == (["AH:t4-up 9D"], ["2H:t2-t7 4C"])


def test_back_returns_to_the_earlier_try_after_a_first_card_was_corrected(follow):
    assert f"Back in {SAVE}" in follow([DEALT, "ah up", "9d", "restart", "2h 7", "4c", "fix 6s 6c", "back"])


def test_back_returns_to_the_earlier_try_after_a_move_too(follow):
    assert f"Back in {SAVE}" in follow([DEALT, "ah up", "9d", "restart", "2h 7", "4c", "back", "2h 7", "5c"])
    assert (turns(), turns(Path("gilbert-followed-2.json"))) == (["AH:t4-up 9D", "2H:t2-t7 5C"], ["2H:t2-t7 4C"])


@pytest.fixture
def lost(follow):
    """The file of a game that is over."""
    piles = "t1: ?? QD\nt2: ?? ?? ?? JH\nstock: -\nup: KC 10D 10H KS"
    Path("end.txt").write_text(f"variant: klondike-draw1:columns=2\n{piles}")
    follow(["jh up", "qh", "qh up", "kh", "kh up", "kd"], "end.txt")
    return next(Path().glob("*.json"))


@pytest.mark.parametrize(
    ("entries", "moves"),
    [
        (["u2", "qh up", "kd"], (1, 2)),
        (["u", "fix kh kd"], (2, 2)),
        (["u", "kh up", "fix kh kd"], (2, 3)),
    ],
)
def test_a_change_back_in_a_finished_game_starts_a_continuation_that_knows_its_copied_moves(
    follow, lost, entries, moves
):
    before = turns(lost)
    follow(entries, lost)
    assert turns(lost) == before
    record = read_game_file(lost.with_stem(f"{lost.stem}-2")).record
    assert (record.copied_from, record.copied_moves, len(record.moves)) == (lost.name, *moves)


def test_a_finished_game_is_corrected_in_its_own_file(follow, lost):
    before = turns(lost)
    follow(["swap qd kd", "u"], lost)
    assert turns(lost) == before
    follow(["fix kd jd"], lost)
    assert turns(lost) == [*before[:2], "KH:t2-up JD"]
    assert list(Path().glob("*.json")) == [lost]


def test_covered_cards_can_stay_unnamed_until_they_come_up(follow, solitaire):
    output = follow([DEALT, "", "kd", "stock", "hint", "kd down", "4c", "stock"])
    assert "Waste, bottom first: ?? x2 KD\nStock, next first: ?? x21" in output
    assert turns() == ["draw ?? ?? KD", "KD:w-down 4C"]
    assert read_game_file(SAVE).forgotten == (0,)
    assert "flatters" in solitaire("review", SAVE)[1]
    assert solitaire("replay", SAVE, "--out", "page.html")[0] == 0


@pytest.mark.parametrize("entry", ["d3", "ddd"])
def test_several_draws_ask_for_each_in_turn(follow, entry):
    follow([DEALT, entry, "8d 3c 8h", "zz", "2d 5s kd", "ad 5d td", "ah up", "9d"])
    assert turns() == ["draw 8D 3C 8H", "draw 2D 5S KD", "draw AD 5D TD", "AH:t4-up 9D"]


def test_undo_drops_the_draws_that_were_still_to_come(follow):
    follow([DEALT, "d3", "8h", "u", "ah up", "9d"])
    assert turns() == ["draw ?? ?? 8H", "AH:t4-up 9D"]


def test_an_unfinished_game_is_reviewed_and_replayed_without_hindsight(follow, solitaire):
    follow([DEALT, "ah up", "9d"])
    assert "The chance went from" in solitaire("review", SAVE)[1]
    assert "some cards were never seen" in solitaire("replay", SAVE, "--out", "page.html")[1]


def test_a_deal_file_is_a_start_and_is_left_alone(follow):
    columns = "".join(f"t{depth + 1}: {'?? ' * depth}{card}\n" for depth, card in enumerate(DEALT.split()))
    Path("table.txt").write_text(text := f"variant: gilbert\n{columns}stock: ?? x24")
    follow(["ah up", "9d"], "table.txt")
    assert (turns(), Path("table.txt").read_text()) == (["AH:t4-up 9D"], text)


@pytest.mark.parametrize("change", [{"turns": 7}, {"turns": ["draw 7H 7H 7H"]}, {"layout": None}, {"variant": 3}])
def test_a_damaged_file_gets_one_line(follow, solitaire, change):
    follow([DEALT])
    SAVE.write_text(json.dumps(json.loads(SAVE.read_text()) | change))
    status, _, errors = solitaire("follow", SAVE)
    assert (status, len(errors.splitlines())) == (2, 1)
