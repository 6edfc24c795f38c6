"""Advice on a position."""

import itertools
import json
import re

import pytest

from solitaire_env import Game, InputError
from solitaire_env.formats.writing import in_form
from solitaire_env.game import view_of
from solitaire_training import advise
from solitaire_training.coach import after, positions, unseen_count
from support import played, quick

# With one pass, a draw buries the Jack under a Queen that has nowhere to go.
LAST_CHANCE = {
    "variant": "klondike-draw1:passes=1,columns=2,fill=7",
    "tableau": [["KS"], []],
    "waste": ["JS"],
    "stock": ["QS"],
    "foundations": {"up": ["KC", "KD", "KH", "TS"]},
}


def some_positions(variant, deal=3, every=23):
    start = Game(variant, deal)
    return list(
        itertools.islice(positions(start, played(quick("heuristic", variant), start).moves[:-1]), 1, None, every)
    )


@pytest.mark.parametrize("agent", ["planner", "heuristic"])
@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_hints_run_to_the_next_unseen_card_and_depend_on_none(variant, agent):
    revealing = 0
    for game in some_positions(variant):
        before, advice = game.layout(), advise(game, quick(agent, variant), reshuffles=5)
        assert game.layout() == before
        assert advice == advise(game.resample(9), quick(agent, variant), reshuffles=5)
        values = [hint.chance.value for hint in advice.hints]
        assert values == sorted(values, reverse=True)
        for moves, (value, low, high), reason in advice.hints:
            assert unseen_count(after(game, moves[:-1])) == unseen_count(game) or unseen_count(game) == 1
            assert 0 <= low <= value <= high <= 1
            assert reason.endswith(".")
            revealing += unseen_count(after(game, moves)) < unseen_count(game)
    assert revealing > 5


def test_a_free_look_at_the_stock_comes_first():
    best = advise(Game("gilbert", 17), reshuffles=5).hints[0]
    assert (list(map(str, best.moves)), best.reason[:21]) == (["draw"], "Looking costs nothing")


def test_a_move_that_wins_comes_before_one_that_loses():
    game = Game.from_layout(LAST_CHANCE["variant"], LAST_CHANCE)
    hints = advise(game).hints
    assert (str(hints[0].moves[0]), hints[0].outcome, after(game, hints[0].moves).won) == ("JS:w-up", "wins", True)
    assert all(hint.outcome == "loses" for hint in hints if str(hint.moves[0]) == "draw")


def test_a_line_may_take_a_card_back_from_a_foundation():
    variant = "klondike-draw1:passes=1,columns=2"  # a King can come back to the gap, and take the Queen
    best = advise(after(Game.from_layout(variant, LAST_CHANCE | {"variant": variant}), ["draw"])).hints[0]
    assert (best.moves[0].source, best.outcome) == ("up", "wins")


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_advice_does_not_depend_on_what_the_forgotten_cards_are(variant):
    game = next(
        game for game in some_positions(variant, every=1) if game.layout().get("redeals") and view_of(game).waste
    )
    layout, waste = game.layout(), len(view_of(game).waste)
    forgotten = range(waste, waste + len(layout["stock"]))
    other = Game.from_layout(variant, layout | {"stock": layout["stock"][::-1]})
    advice = advise(game, reshuffles=12, forgotten=forgotten)
    assert advice == advise(other, reshuffles=12, forgotten=forgotten)
    assert "flatters" in str(advice)
    assert all("draw" not in map(str, hint.moves[:-1]) for hint in advice.hints)
    with pytest.raises(InputError, match="plain sight"):
        advise(game, forgotten=[waste - 1])


def test_hint_gives_the_same_answer_with_unseen_cards_named_or_not(solitaire, tmp_path):
    game = Game("gargantua", 3)
    columns = [f"t{index + 1}: {'?? ' * index}{cards[-1]}" for index, cards in enumerate(game.layout()["tableau"])]
    (tmp_path / "seen").write_text("\n".join(["variant: gargantua", *columns, "stock: ?? x59"]))
    (tmp_path / "all").write_text(in_form(game, "json"))
    status, output, _ = solitaire("hint", tmp_path / "seen", "--reshuffles", 12)
    assert (status, output) == solitaire("hint", tmp_path / "all", "--reshuffles", 12)[:2]
    assert re.search(r"[\d.]+% \[[\d.]+, [\d.]+\]  AS:t1-up", output)
    as_json = json.loads(solitaire("hint", tmp_path / "seen", "--reshuffles", 12, "--json", "--agent", "greedy")[1])
    assert as_json == advise(game, "greedy", reshuffles=12).as_json()


def test_a_won_game_gets_no_moves():
    layout = {"tableau": [[]] * 7, "stock": [], "foundations": {"up": ["KC", "KD", "KH", "KS"]}}
    assert str(advise(Game.from_layout("klondike", layout))) == "The game is won."
