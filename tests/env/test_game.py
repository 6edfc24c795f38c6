"""Deals, layouts, copies and error messages."""

import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plain_rules import DECK
from solitaire_env import Game, Move
from support import EVERY_VARIANT, names, position, wander


def documented_shuffle(number, decks):
    """The recipe in docs/rules.md."""
    cards, state = DECK * decks, number
    for last in range(len(cards) - 1, 0, -1):
        while True:
            state = (state + 0x9E3779B97F4A7C15) % 2**64
            word = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
            other, fraction = divmod(((word ^ word >> 31) >> 32) * (last + 1), 2**32)
            if fraction >= 2**32 % (last + 1):
                break
        cards[last], cards[other] = cards[other], cards[last]
    return cards


@given(st.sampled_from(EVERY_VARIANT), st.integers(0, 2**63 - 1))
def test_a_deal_is_the_documented_shuffle(variant, number):
    game = Game(variant, number)
    layout = game.layout()
    assert [len(cards) for cards in layout["tableau"]] == list(range(1, game.rules.columns + 1))
    dealt = [card for cards in layout["tableau"] for card in cards] + layout["stock"]
    assert dealt == documented_shuffle(number, game.rules.decks)


@pytest.mark.slow
def test_consecutive_deals_put_each_card_everywhere_equally_often():
    layouts = [Game("gilbert", deal).layout() for deal in range(5200)]
    for cards in ([layout["tableau"][0][0] for layout in layouts], [layout["stock"][-1] for layout in layouts]):
        chi_squared = sum((Counter(cards)[card] - 100) ** 2 / 100 for card in DECK)
        assert 23 < chi_squared < 92  # the middle 99.9% for 51 degrees of freedom


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.slow
def test_a_layout_gives_the_same_position_back(variant):
    for game in wander(variant, 3, 150):
        again = Game.from_layout(variant, game.layout())
        assert again.layout() == game.layout()
        assert np.array_equal(again.observation("full"), game.observation("full"))


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.slow
def test_unseen_cards_change_nothing_that_is_shown(variant):
    for seed, game in enumerate(wander(variant, 4, 120)):
        other = game.resample(seed)
        assert (str(other), other.legal_moves()) == (str(game), game.legal_moves())
        for level in ("compact", "full"):
            assert np.array_equal(other.observation(level), game.observation(level))
        assert other.resample(7).layout() == game.resample(7).layout()
        Game.from_layout(variant, other.layout())  # every card is still there


def test_resampling_moves_every_unseen_card_and_no_seen_one():
    game = Game("gilbert", 0)
    game.play("draw")
    layouts = [game.resample(seed).layout() for seed in range(30)]
    assert all(layout["waste"] == game.layout()["waste"] for layout in layouts)
    assert all(len({layout["stock"][slot] for layout in layouts}) > 5 for slot in range(21))
    assert all(len({layout["tableau"][6][depth] for layout in layouts}) > 5 for depth in range(6))
    assert game.resample(0).deal is None
    assert not np.array_equal(game.resample(0).observation("open"), game.observation("open"))


@pytest.mark.parametrize(
    "duplicate", [Game.copy, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_a_copy_is_independent(duplicate):
    game = Game("gargantua", 5)
    other = duplicate(game)
    assert other.layout() == game.layout()
    other.play("draw")
    assert game.layout() == Game("gargantua", 5).layout() != other.layout()


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("7H:t1-t2", "9D takes a black Eight"),
        ("8S:t1-t3", "only a Seven"),
        ("8S:t1-up", "covered by 7H"),
        ("7H:t1-up", "needs 3H next"),
        ("7H:t1-down", "needs KH next"),
        ("QC:t2-t1", "not face up in t2"),
        ("4C:w-t1", "top of the waste is 5C"),
        ("AH:up-t1", "not on top of a foundation"),
        ("7H:t1-t9", "only 7 columns"),
        ("7H:t1-w", "only a draw"),
        ("7H:t1-t1", "somewhere else"),
        ("7X:t1-t2", "is not a card"),
        ("7H:t1-t0", "is not a place"),
        ("hello", "is not a move"),
        (None, "is not a move"),
    ],
)
def test_an_illegal_move_is_explained_and_changes_nothing(move, reason):
    game = position(
        "gilbert", "8S 7H", "QC 9D", face_down=[0, 1, 0, 0, 0, 0, 0], waste=["4C", "5C"], foundations={"up": ["2H"]}
    )
    before = game.layout()
    with pytest.raises(ValueError, match=reason):
        game.play(move)
    assert game.layout() == before


PLACES = st.sampled_from(["w", "up", "down", *(f"t{number}" for number in range(1, 11))])


@given(
    st.sampled_from(EVERY_VARIANT),
    st.integers(0, 99),
    st.lists(st.tuples(st.sampled_from(DECK), PLACES, PLACES), min_size=20),
)
@pytest.mark.slow
def test_any_move_is_either_legal_or_explained(variant, moves, attempts):
    *_, game = wander(variant, moves, moves + 1)
    for card, source, target in attempts:
        for move in [
            Move(card, source, target),
            *(Move(m.card, m.source, target) for m in game.legal_moves()[:2] if m.card),
        ]:
            if move not in game.legal_moves():
                with pytest.raises(ValueError, match=r"^Cannot play .+: .+"):
                    game.play(move)


def test_notation_is_read_in_either_case():
    assert names([Move.parse(" 10h : T2 - t5"), Move.parse("DRAW")]) == ["TH:t2-t5", "draw"]


def test_a_layout_names_the_cards_that_it_lacks_and_repeats():
    layout = Game("gilbert", 0).layout()
    lost, layout["stock"][0] = layout["stock"][0], layout["stock"][1]
    with pytest.raises(ValueError, match=f"{layout['stock'][1]} in stock is one too many.* {lost} is missing"):
        Game.from_layout("gilbert", layout)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"tableau": [[]]}, "has 9 columns"),
        ({"stock": "AH"}, "must be a list"),
        ({"stock": ["AH"] * 500}, "500 entries"),
        ({"stock": [7]}, "in stock, 7 is not a card"),
        ({"stock": ["??"]}, "is not a card"),
        ({"wastes": []}, "Did you mean 'waste'"),
        ({"face_down": [0] * 9}, "cannot lie face up"),
        ({"face_down": [1] * 9}, "t1 has no face-up card"),
        ({"face_down": [0]}, "one count for each"),
        ({"redeals": 2}, "from 0 to 1"),
        ({"foundations": {"down": ["KH"]}}, "no King-down"),
        ({"variant": "gilbert"}, "is for gilbert"),
    ],
)
def test_a_wrong_layout_is_refused_with_the_reason(change, reason):
    with pytest.raises(ValueError, match=reason):
        Game.from_layout("gargantua", Game("gargantua", 0).layout() | change)


@pytest.mark.parametrize("deal", [-1, 2**63, 1.0, "3", None, True, [1]])
def test_a_wrong_deal_number_is_refused(deal):
    with pytest.raises(ValueError, match="deal number must be a whole number"):
        Game("gilbert", deal)


def test_a_misspelt_variant_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'gargantua'"):
        Game("gargantau")


def test_the_board_shows_runs_piles_and_counts():
    game = position(
        "gilbert", "8S 7H", "QC 9D", face_down=[0, 1, 0, 0, 0, 0, 0], waste=["5C"], foundations={"down": ["KD"]}
    )
    rows = [line.split() for line in str(game).splitlines()]
    assert ["down", "--", "KD", "--", "--"] in rows
    assert rows[-2:] == [["8S", "##", *["--"] * 5], ["7H", "9D"]]
    assert "stock 46" in str(game)
