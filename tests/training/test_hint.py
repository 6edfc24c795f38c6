import re

import pytest

from solitaire_env import Game
from solitaire_env.formats.writing import in_form
from solitaire_training.coach.advice import advise

# With one pass, a draw buries the Jack under a Queen that has nowhere to go.
LAST_CHANCE = {
    "tableau": [["KS"], []],
    "waste": ["JS"],
    "stock": ["QS"],
    "foundations": {"up": ["KC", "KD", "KH", "TS"]},
}


def after(game, *moves):
    for move in moves:
        game.play(move)
    return game


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_every_legal_move_is_ranked_with_an_interval(variant):
    game = after(Game(variant, 3), "draw")
    hints = advise(game, reshuffles=15).hints
    assert sorted(str(*hint.moves) for hint in hints) == sorted(map(str, game.legal_moves()))
    chances = [hint.chance for hint in hints]
    assert all(low <= value <= high and low < high for value, low, high in chances)
    assert chances == sorted(chances, reverse=True)


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_advice_does_not_depend_on_unseen_cards(variant):
    game = after(Game(variant, 3), "draw")
    assert advise(game, reshuffles=15) == advise(game.resample(9), reshuffles=15)


def test_a_known_stock_offers_the_cards_that_draws_reach():
    game = after(Game("gilbert", 17), *["draw"] * 9)
    hints = advise(game, reshuffles=5).hints
    assert any(len(hint.moves) > 1 for hint in hints)
    for hint in hints:
        assert after(game.copy(), *hint.moves).idle_redeals == 0


def test_a_move_that_wins_comes_before_one_that_loses():
    advice = advise(Game.from_layout("klondike-draw1:passes=1,columns=2", LAST_CHANCE))
    outcomes = {str(*hint.moves): advice.chance_of(hint) for hint in advice.hints}
    assert next(iter(outcomes.items())) == ("JS:w-up", "wins")
    assert outcomes["draw"] == "loses"
    assert "KS:t1-t2" not in outcomes
    assert "Left out" in str(advice)


def test_hint_gives_the_same_answer_with_unseen_cards_named_or_not(solitaire, tmp_path):
    game = Game("gargantua", 3)
    columns = [f"t{index + 1}: {'?? ' * index}{cards[-1]}" for index, cards in enumerate(game.layout()["tableau"])]
    (tmp_path / "seen").write_text("\n".join(["variant: gargantua", *columns, "stock: ?? x59"]))
    (tmp_path / "all").write_text(in_form(game, "json"))
    status, output, _ = solitaire("hint", tmp_path / "seen", "--reshuffles", 12)
    assert (status, output) == solitaire("hint", tmp_path / "all", "--reshuffles", 12)[:2]
    assert re.search(r"AS:t1-up +[\d.]+% \[[\d.]+, [\d.]+\]", output)
    assert "agent playing on, over 12 reshuffles" in output


def test_a_won_game_gets_no_moves():
    layout = {"tableau": [[]] * 7, "stock": [], "foundations": {"up": ["KC", "KD", "KH", "KS"]}}
    assert str(advise(Game.from_layout("klondike", layout))) == "The game is won."
