"""Chances for rules that no network was trained on: the nearest network's logits, fitted to the planner's games."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.maxims.narrowing import NO_MAXIMS
from solitaire_agents.search.planner import Planner
from solitaire_env import VALIDATION_DEALS, Game, Rules
from solitaire_env.engine import Records
from solitaire_env.game import make_setup, plain_moves, positions_of

CALIBRATION_GAMES = 300
_BUDGET = 300
_MOST_DECISIONS = 400  # in a game
_DECISIONS_APART = 3  # the positions that are valued; neighbours tell much the same
_NEWTON_STEPS = 30
_LEAST_SLOPE = 0.05  # a lower one would lose the order of the chances, or turn it round

_fits: dict[Rules, list[float]] = {}


def calibrated(planner: Planner, positions: Records, cards_ahead: int = 0) -> Planner:
    """The planner, with chances that hold under its rules once so many more cards have turned in this position.

    On rules of one's own, the first call in a process plays some games. The fit has a term for the cards that are still
    to turn, as a network that counts on other rules errs most at the start.
    """
    if planner.trained.is_for_these_rules:
        return planner
    rules = planner.rules
    if rules not in _fits:
        _fits[rules] = _fit(planner)
    slope, offset, per_share = _fits[rules]
    offset += per_share * _share_to_turn(rules, positions, cards_ahead)
    return dataclasses.replace(planner, trained=planner.trained._replace(slope=slope, offset=offset))


def _share_to_turn(rules: Rules, positions: Records, cards_ahead: int = 0) -> float:
    """Where passes are unlimited the stock does not count, as it is seen before the first decision."""
    position = positions[0]
    cards = int(position["face_down_total"])
    if rules.passes is not None:
        cards += int(position["talon_size"]) - int(position["talon_seen"])
    return max(cards - cards_ahead, 0) / rules.cards


def _fit(planner: Planner) -> list[float]:
    rules = planner.rules
    raw = planner.trained._replace(slope=1.0, offset=0.0)
    player = Planner(rules, make_setup(rules, "all"), raw, _BUDGET, NO_MAXIMS)
    cases = []
    won = []
    for deal in VALIDATION_DEALS[:CALIBRATION_GAMES]:
        game = Game(rules, deal)
        of_this_game = list(_play(player, game))
        cases += of_this_game
        won += [game.won] * len(of_this_game)
    slope, offset, per_share = _logistic_regression(np.reshape(cases, (-1, 3)), np.array(won)).tolist()
    return [max(slope, _LEAST_SLOPE), offset, per_share]


def _play(planner: Planner, game: Game) -> Iterator[tuple[float, float, float]]:
    """Play the game to its end. For some open positions, yield the terms of the fit: the logit, 1 and the share."""
    positions = positions_of(game)
    for decision in range(_MOST_DECISIONS):
        if decision % _DECISIONS_APART == 0 and not planner.must_see_stock(positions):
            chance = planner.win_probability(positions)
            if 0 < chance < 1:
                yield math.log(chance / (1 - chance)), 1.0, _share_to_turn(game.rules, positions)
        lines = planner.best_lines(positions, planner.budget)
        if not lines:
            return
        for packed in lines[0].moves:
            for move in plain_moves(packed):
                game.play(move)
        if game.won:
            return


def _logistic_regression(cases: NDArray[np.float64], won: NDArray[np.bool_]) -> NDArray[np.float64]:
    """By Newton's method. A unit prior around no change keeps the weights finite where every game ends alike."""
    no_change = np.array([1.0, 0.0, 0.0])
    weights = np.zeros(3)
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(cases @ weights / 2)) / 2
        gradient = cases.T @ (won - chances) - (weights - no_change)
        curvature = (cases.T * chances * (1 - chances)) @ cases + np.eye(3)
        weights += np.linalg.solve(curvature, gradient)
    return weights
