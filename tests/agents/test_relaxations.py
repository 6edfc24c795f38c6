"""The easier games may fail to prove a loss, but must never prove one where there is a win."""

import itertools
from collections import Counter

import numpy as np
import pytest

from plain_rules import PlainGame, can_be_won
from solitaire_agents import solve
from solitaire_agents.solver import strategy
from solitaire_agents.solver.nodes import NODE, make_root
from solitaire_agents.solver.relaxations import PrunedSearch, tighten
from solitaire_agents.solver.steps import Finding
from solitaire_env import Game
from solitaire_env.game import make_setup, positions_of
from solitaire_training.coach import positions
from support import played, position, quick
from test_solver import late_position, unpruned_verdict

MEMORY = 8 * 10**6


def proofs_of_loss(game, slices=12):
    """For each way of using the easier games, whether it proves a loss on its own."""
    setups, root = make_setup(game.rules, "all"), np.zeros(1, NODE)
    make_root(setups, positions_of(game), root)
    methods = tighten(setups, positions_of(game), MEMORY), PrunedSearch(setups, positions_of(game), root, MEMORY).work()
    return [any(each.verdict == "unwinnable" for each in itertools.islice(method, slices)) for method in methods]


@pytest.mark.parametrize(
    "variant",
    ["klondike:columns=4", "klondike:columns=3,fill=any,passes=1", "gilbert:columns=3", "gilbert:columns=3,draw=2"],
)
@pytest.mark.slow
def test_they_agree_with_unpruned_search_on_small_games(variant):
    proved = Counter()
    for seed in range(60):
        game = late_position(variant, seed)
        winnable = unpruned_verdict(late_position, variant, seed, "all")
        if winnable is not None:
            proved[winnable] += sum(proofs_of_loss(game))
    assert proved[True] == 0
    assert proved[False] >= 2


@pytest.mark.parametrize(
    "variant", ["gilbert", "klondike", "klondike-draw1", "klondike-draw1:passes=3", "gilbert:fill=any"]
)
@pytest.mark.slow
def test_no_position_on_the_way_to_a_real_win_is_called_lost(variant):
    agent, checked = quick("planner", variant), 0
    for deal in range(12):
        ending, moves = played(agent, Game(variant, deal))
        for game in itertools.islice(positions(Game(variant, deal), moves), 0, len(moves) * (ending == "won"), 11):
            assert not any(proofs_of_loss(game, slices=4)), (deal, str(game))
            checked += 1
    assert checked > 10


def test_the_card_before_a_spare_one_can_be_reached():
    """The example in docs/proofs.md, with high cards. Only playing TS from the waste uncovers JD, which QD needs."""
    game = position(
        "klondike:columns=2,fill=A",
        "KC QH",
        "KS KH QC QS JS QD",
        face_down=[0, 5],
        stock=["JH", "JD", "TS", "KD"],
        foundations={"up": ["JC", "TD", "TH", "9S"]},
    )
    assert can_be_won(PlainGame(game.rules, game.layout()), 10_000)
    assert not any(proofs_of_loss(game))


@pytest.mark.slow
def test_the_exhaustive_search_gets_as_far_with_them_as_without(monkeypatch):
    """Easier games that never find anything must not keep the memory that a proof needs."""

    def fruitless(*arguments):
        while True:
            yield Finding("unknown", [], 50_000)

    game = Game("gilbert", 4581)
    assert solve(game, nodes=8_000_000, relaxations=False).verdict == "unwinnable"
    monkeypatch.setattr(strategy, "tighten", fruitless)
    monkeypatch.setattr(PrunedSearch, "work", fruitless)
    assert solve(game, nodes=3 * 8_000_000 + 10_000_000).verdict == "unwinnable"


@pytest.mark.slow
def test_they_decide_deals_that_the_search_alone_does_not_and_can_be_switched_off():
    pairs = Counter(
        tuple(solve(Game("gilbert", deal), nodes=150_000, relaxations=on).verdict for on in (True, False))
        for deal in range(60)
    )
    assert pairs["unwinnable", "unknown"] >= 2
    assert not pairs["unwinnable", "winnable"] + pairs["winnable", "unwinnable"]
