"""The engine against the plain model, and the rulings one by one."""

import random
from collections import Counter

import pytest

from plain_rules import DECK, PlainGame
from solitaire_env import Game, Rules
from support import EVERY_VARIANT, names, position, wander


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.slow
def test_engine_agrees_with_the_plain_model_move_by_move(variant):
    for deal in range(6):
        game, rng = Game(variant, deal), random.Random(deal)
        plain = PlainGame(game.rules, game.layout())
        for _ in range(300):
            assert names(game.legal_moves()) == sorted(plain.legal_moves())
            assert names(game.useful_moves()) == sorted(plain.useful_moves())
            assert (game.foundation_cards, game.face_down_cards) == (plain.home, plain.face_down)
            assert game.idle_redeals == plain.idle_redeals
            plays = plain.useful_moves() - {"draw"} if rng.random() < 0.8 else None
            if not plain.legal_moves():
                break
            move = rng.choice(sorted(plays or plain.legal_moves()))
            game.play(move)
            plain.play(move)
        assert PlainGame(game.rules, game.layout()).key() == plain.key()
        assert PlainGame(game.rules, game.layout()).runs == plain.runs


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.slow
def test_no_card_is_lost_or_doubled(variant):
    for game in wander(variant, 1):
        plain = PlainGame(game.rules, game.layout())
        assert Counter(plain.cards) == Counter(DECK * game.rules.decks)


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.slow
def test_each_legal_move_has_exactly_one_action(variant):
    for number, game in enumerate(wander(variant, 2)):
        legal = game.legal_moves()
        assert [game.move(game.action(move)) for move in legal] == legal
        if number % 25 == 0:
            decoded = []
            for action in range(2000):
                try:
                    decoded.append(game.move(action))
                except ValueError:
                    continue
            assert names(decoded) == names(legal)


def assert_no_cycle(game, path=(), cleared=None):
    cleared, key = set() if cleared is None else cleared, str(game.layout())
    assert key not in path
    if key not in cleared:
        for move in game.useful_moves():
            if move.card and move.source != "w" and move.target not in ("up", "down"):  # no other can be undone
                after = game.copy()
                after.play(move)
                if after.face_down_cards == game.face_down_cards:
                    assert_no_cycle(after, (*path, key), cleared)
        cleared.add(key)


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.slow
def test_useful_moves_allow_no_cycle_except_through_the_stock(variant):
    for deal in range(3):
        for game in wander(variant, deal):
            assert_no_cycle(game)


def test_part_of_a_run_moved_into_a_gap_cannot_come_straight_back():
    game = position("gilbert", "8S 7H", foundations={"up": ["7S"]})
    assert "7H:t1-t2" in names(game.useful_moves())
    game.play("7H:t1-t2")
    assert "7H:t2-t1" in set(names(game.legal_moves())) - set(names(game.useful_moves()))


def test_gilberts_piles_meet_at_any_rank_and_a_card_may_cross():
    game = position("gilbert", "5H", foundations={"up": ["4H", "KC", "9D"], "down": ["6H", "TD", "AS"]})
    game.play("9D:up-down")
    game.play("5H:t1-down")
    assert game.won
    assert game.legal_moves() == []


def test_in_gilbert_only_a_seven_fills_a_gap_and_it_brings_its_run():
    game = position("gilbert", "8S 7H 6C", "KD", "7D", "8C")
    assert {move.card for move in game.legal_moves() if move.target == "t5"} == {"7H", "7D"}
    assert {move.card for move in game.legal_moves() if move.target == "t4"} == {"7H", "7D"}
    game.play("7H:t1-t5")
    assert game.layout()["tableau"][4] == ["7H", "6C"]


def test_two_passes_is_one_redeal_in_the_same_order():
    game = Game("gargantua", 0)
    stock = game.layout()["stock"]
    for _ in range(len(stock) + 1):
        game.play("draw")
    assert game.layout()["stock"] == stock
    for _ in stock:
        game.play("draw")
    with pytest.raises(ValueError, match="no pass is left"):
        game.play("draw")


def test_a_king_does_not_wrap_round_onto_an_ace():
    with pytest.raises(ValueError, match="nothing can be built on an Ace"):
        position("klondike", "AH", "KS").play("KS:t2-t1")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"columns": 10}, "one deck has 52"),
        ({"columns": 11, "decks": 2}, "from 2 to 10"),
        ({"decks": 2, "two_way": True}, "decks=1"),
        ({"passes": 0}, "passes must be"),
        ({"draw": 1.5}, "whole number"),
        ({"fill": "Z"}, "fill rank"),
        ({"two_way": "yes"}, "True or False"),
        ({"slide": 1}, "True or False"),
        ({"reserve": 9}, "from 0 to 8"),
    ],
)
def test_impossible_rules_are_refused_with_the_reason(changes, reason):
    with pytest.raises(ValueError, match=reason):
        Rules(**changes)


@pytest.mark.parametrize("variant", EVERY_VARIANT)
def test_the_name_of_some_rules_gives_them_back(variant):
    assert Game(Game(variant).rules.name).rules == Game(variant).rules
