import io
import random
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solitaire_cli.table.wording import rules_in_words
from solitaire_cli.terminal.screen import Screen, hint_wordings
from solitaire_cli.terminal.typed_moves import moves_meant
from solitaire_env import VARIANTS, Game, GameRecord
from solitaire_env.game import view_of
from solitaire_env.rendering import text_board
from solitaire_training import advise
from solitaire_training.coach import positions
from support import played, quick

# Gilbert's deal 17 shows 6S 2H 7C AH 8S 2S 3S.
DEAL_17 = ("gilbert", "--deal", 17)
SAVE = Path("gilbert-17.json")


@pytest.fixture
def play(solitaire, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(lines, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        status, output, errors = solitaire("play", *(arguments or DEAL_17))
        assert (status, errors) == (0, "")
        return output

    return call


def saved(path=SAVE):
    return list(GameRecord.load(path).moves)


@pytest.mark.parametrize(
    "typed", ["2h", "2H", "2♥", "2h 7", "2h7", "2 7", "27", "t2-t7", "2 to 7", "2h on 3s", "2", "2H:t2-t7"]
)
def test_short_forms_mean_the_same_move(typed):
    assert list(map(str, moves_meant(Game("gilbert", 17), typed))) == ["2H:t2-t7"]


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("7c 5", "8S takes a red Seven"),
        ("3 5", "8S takes a red Seven"),
        ("2s f", "needs AS next; .* needs KS next"),
        ("7c", "nowhere to go"),
        ("ks", "not free to play"),
        ("w", "no card in the waste"),
        ("2h 9", "only 7 columns"),
        ("2H:t1-t7", "not face up in t1"),
        ("2h 4s", "4S is not at the end of a column"),
        ("shuffle", "no move or command"),
    ],
)
def test_an_illegal_move_is_explained(typed, reason):
    with pytest.raises(ValueError, match=reason):
        moves_meant(Game("gilbert", 17), typed)


@given(st.sampled_from(list(VARIANTS)), st.integers(0, 999), st.integers(0, 150))
@pytest.mark.slow
def test_any_entry_gives_legal_moves_or_a_reason(variant, deal, steps):
    game, rng = Game(variant, deal), random.Random(deal)
    for _ in range(steps):
        if moves := game.useful_moves():
            game.play(rng.choice(moves))
    legal = game.legal_moves()
    assert all(moves_meant(game, str(move)) == [move] for move in legal if move.card)
    cards = ["", "", "kh", *(cards[-1] for cards in game.layout()["tableau"] if cards)]
    places = ["", "w", "f", "up", "down", *map(str, range(1, 11))]
    for _ in range(30):
        try:
            assert set(moves_meant(game, f"{rng.choice(cards)} {rng.choice(places)} {rng.choice(places)}")) <= set(
                legal
            )
        except ValueError as error:
            assert str(error).endswith(".") and "None" not in str(error)


def test_moves_are_saved_and_resumed_and_undone(play):
    assert "solitaire play gilbert-17.json" in play(["ah up", "", "nonsense", "2 7", "u", "dd"])
    assert saved() == ["AH:t4-up", "draw", "draw", "draw"]
    play(["undo", "undo", "2h 7", "q", "d"], SAVE)
    assert saved() == ["AH:t4-up", "draw", "2H:t2-t7"]


@pytest.mark.parametrize(
    ("variant", "last_rule"),
    [
        ("gilbert", "A draw turns 3 cards; as many passes as you like."),
        ("gargantua", "A draw turns 1 card; pass 2 is the last."),
        ("batsford", "The reserve holds 3 Kings, and only the last one in may leave."),
        ("batsford:reserve=1", "The reserve holds 1 King, and only the last one in may leave."),
        ("moving-left", "When a column is emptied, the face-up cards of the next one on its right slide into it."),
    ],
)
def test_the_rules_in_words_end_on_the_variants_own(variant, last_rule):
    assert rules_in_words(Game(variant).rules).splitlines()[-1] == last_rule


def test_an_ambiguous_move_is_asked_about(play):
    output = play(["ah", "b"])
    assert "Which one?" in output
    assert f"  b  {saved()[0]}" in output


def test_a_hint_can_be_played_by_its_letter(play, monkeypatch):
    monkeypatch.setattr("solitaire_cli.terminal.session._HINT_RESHUFFLES", 5)
    output = play(["hint", "a"])
    assert re.search(rf"a\) .*  {saved()[0]}", output)


def test_a_hint_weighs_the_move_that_is_asked_about(play, monkeypatch):
    monkeypatch.setattr("solitaire_cli.terminal.session._HINT_RESHUFFLES", 5)
    output = play(["hint 7c", "h d", "hint 2h"])
    assert "7C has nowhere to go" in output
    assert re.search(r"\ndraw (gives up|is as good)", output)
    assert re.search(r"\) .*  2H:t2-t7(.|\n)*\n2H:t2-t7 (gives up|is as good)", output)
    assert not SAVE.exists()


def test_undo_and_redo_take_a_count_and_restart_can_be_redone(play):
    play(["d"] * 9 + ["u7"])
    assert saved() == ["draw"] * 2
    play(["ah up", "restart", "r3", "uu", "redo"], SAVE)
    assert saved() == ["draw"] * 2


@pytest.mark.parametrize("to_the_deal", ["restart", "u99"])
def test_a_restart_keeps_the_earlier_try_and_back_returns_to_it(play, to_the_deal):
    moves = ["AH:t4-up", "draw", "draw"]
    play([*moves, to_the_deal])
    assert saved() == moves
    assert "solitaire play gilbert-17-2.json" in play([to_the_deal, "d"], SAVE)
    play(["back", "d", "restart", "back", "d"], "gilbert-17-2.json")
    assert (saved(), saved("gilbert-17-2.json")) == ([*moves, "draw", "draw"], ["draw"])


def test_a_new_game_leaves_the_last_one_saved(play):
    assert "kept in gilbert-17.json" in play(["d", "new 18", "dd"])
    assert (saved(), saved("gilbert-18.json")) == (["draw"], ["draw"] * 2)


def test_the_view_of_the_stock_has_only_what_was_seen(play):
    stock = Game("gilbert", 17).layout()["stock"]
    assert f"first: {' '.join(stock[:3])}\nStock, next first: ?? x21" in play(["d", "stock"])


def test_finish_plays_out_a_plainly_won_game_and_no_other(play):
    assert "not plainly won" in play(["finish"])
    columns = "t1: QD | KC\nt2: KD QC\nt3: KH\nt4: KS\nt5:\nt6:\nt7:"
    Path("end.txt").write_text(f"variant: klondike-draw1\n{columns}\nstock: QS QH\nup: JC JD JH JS")
    assert "You won" in play(["finish"], "end.txt")


@pytest.mark.parametrize("variant", ["gargantua", "gilbert", "harp"])
def test_the_table_and_a_hint_fit_a_small_screen(variant, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    start, screen = Game(variant, 1), Screen()
    screen._interactive = True
    games = positions(start, played(quick("planner", variant), start).moves)
    game = max(games, key=lambda game: len(str(game).splitlines()))
    hints = dict(zip("abc", advise(game, reshuffles=2).hints, strict=False))
    screen.show("title", lambda _, stacked: text_board(view_of(game), stacked), hint_wordings(game, hints))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert all(word in "".join(lines) for word in ("a) ", *max(view_of(game).face_up, key=len)))


def test_the_game_is_on_disk_before_each_prompt_and_survives_ctrl_c(play, monkeypatch):
    def type_then_interrupt(_):
        if SAVE.exists():
            raise KeyboardInterrupt
        return "d"

    monkeypatch.setattr("builtins.input", type_then_interrupt)
    assert "Saved." in play([])
    assert saved() == ["draw"]


def test_no_other_game_is_overwritten(play, solitaire):
    play(["d"])
    assert "exists" in play(["ah up", f"save {SAVE}"])
    assert solitaire("play", *DEAL_17, "--save", SAVE)[0] == 2
    assert (saved(), saved("gilbert-17-2.json")) == (["draw"], ["AH:t4-up"])
    play(["d3"], *DEAL_17, "--save", SAVE, "--overwrite")
    assert saved() == ["draw"] * 3


def test_going_on_from_an_agents_record_leaves_it_alone(play):
    GameRecord("gilbert", Game("gilbert", 17).layout(), ("draw",), "greedy", 17).save("agent.json")
    play(["u"], "agent.json")
    assert not SAVE.exists()
    play(["d"], "agent.json")
    assert (saved("agent.json"), saved(), GameRecord.load(SAVE).copied_moves) == (["draw"], ["draw", "draw"], 1)
    play(["u", "u", "ah up"], SAVE)
    assert GameRecord.load(SAVE).copied_moves == 0


def test_a_failed_save_is_reported_and_the_game_goes_on(play, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(GameRecord, "save", full_disk)
    output = play(["d", "ah up"])
    assert "Not saved" in output
    assert output.endswith("Its moves were: draw AH:t4-up\n")


def test_enter_finishes_a_game_with_only_runs_left(play):
    columns = "t1: KC QD\nt2: KD QC\nt3: KH QS\nt4: KS QH\nt5:\nt6:\nt7:"
    Path("end.txt").write_text(f"variant: klondike\n{columns}\nstock:\nup: JC JD JH JS")
    output = play([""], "end.txt")
    assert "Only runs are left" in output
    assert "You won, in 8 moves!" in output
    assert GameRecord.load("klondike-game.json").end().won


def test_a_player_is_told_to_quit_only_when_no_take_back_helps(play):
    """The Three of clubs covers the Two, and only a red Four from a foundation can take it."""
    spades = "AS 2S 3S 4S 5S 6S 7S 8S 9S TS JS QS"
    clubs = "4C 6C 7C 8C 9C TC JC QC KC"
    position = "variant: klondike:columns=3\nt1: {} 2C | 3C\nt2: {} | {}\nt3: {} | {}\nstock:\nup: AC KD {}"
    hearts = "5H 6H 7H 8H 9H TH JH QH KH"
    Path("end.txt").write_text(position.format(clubs, f"{hearts} KS", "5C", spades[:-3], "QS", "4H"))
    output = play([], "end.txt")
    assert "taking a card back from a foundation" in output
    assert "or quit" not in output


def test_a_dead_end_is_announced(play):
    Path("end.txt").write_text("variant: klondike:columns=2\nt1: QS | KS\nt2: -\nstock:\nup: KC KD KH JS")
    assert "Out of" not in play([], "end.txt")
    Path("end.txt").write_text(
        "variant: klondike:columns=2\nt1: AS 2S AC | 3C\nt2: 2C | 3S\nup: KD KH\nstock: "
        + " ".join(rank + suit for rank in "456789TJQK" for suit in "CS")
    )
    assert "Out of moves" in play(["d8"], "end.txt")
