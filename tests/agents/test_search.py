"""The selection rules, on an evaluator with known chances, and the fairness of each way of weighing lines."""

import numpy as np
import pytest

from solitaire_agents import load
from solitaire_agents.search import Line, evaluators
from solitaire_agents.search.config import SearchConfig
from solitaire_agents.search.decision import DeepeningHalving, Race, SequentialHalving
from solitaire_agents.search.evaluators import LookaheadEvaluator, PlayoutEvaluator
from solitaire_env import Game
from solitaire_env.engine import NO_MOVE
from solitaire_env.game import game_holding, plain_moves, positions_of
from support import played

CONFIG = SearchConfig()


class Rigged:
    """A line's one move is its chance in per cent. All lines meet the same luck."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.playouts = 0

    def evaluate(self, lines, reshuffles):
        self.playouts += reshuffles * len(lines)
        luck = self.rng.integers(100, size=(reshuffles, 1))
        return (luck < [line.moves[0] for line in lines]).astype(float)


def test_playouts_overrule_the_planners_estimate():
    lines = [Line([40], None, 0.52), Line([20], None, 0.51), Line([70], None, 0.5)]
    assert Race(CONFIG, Rigged(), 2000, 0.002).select(lines).moves == [70]


def test_lines_that_always_end_alike_are_not_raced_for_long():
    evaluator = Rigged()
    lines = [Line([50], None, 0.52), Line([50], None, 0.5)]
    assert Race(CONFIG, evaluator, 2000, 0.002).select(lines).win_probability == 0.52
    assert 0 < evaluator.playouts < 200


def test_a_race_keeps_to_its_playouts():
    evaluator = Rigged()
    Race(CONFIG, evaluator, 100, 0).select([Line([50], None, 0.5), Line([51], None, 0.5)])
    assert 50 < evaluator.playouts <= 100


@pytest.mark.parametrize(("head_start", "chosen"), [(0, 55), (0.5, 50)])
def test_halving_finds_the_best_line_unless_the_first_has_a_long_head_start(head_start, chosen):
    lines = [Line([chance], None) for chance in (50, 10, 55, 30, 20)]
    assert SequentialHalving(CONFIG, Rigged(), 100, head_start).select(lines).moves == [chosen]


@pytest.fixture
def weighings(monkeypatch):
    """Every table of chances that an evaluator gives, and each selection rule as it finishes."""
    log = []

    def watch(kind, method, note):
        real = getattr(kind, method)

        def watched(self, *arguments):
            result = real(self, *arguments)
            log.append(note(result))
            return result

        monkeypatch.setattr(kind, method, watched)

    for evaluator in (PlayoutEvaluator, LookaheadEvaluator):
        watch(evaluator, "evaluate", np.ndarray.tolist)
    for rule in (Race, SequentialHalving, DeepeningHalving):
        watch(rule, "select", lambda line, rule=rule: rule)
    return log


def decisions_and_leaks(variant, deals, rule, weighings):
    """Count the decisions in which the rule weighed lines, and those that went otherwise with other unseen cards.

    The chances are compared as well as the move, as most changes in them leave the move as it was.
    """
    agent = load("search", variant, budget=2500)
    twin = load("search", variant, budget=2500)
    decisions = leaks = 0
    for deal in deals:
        game = Game(variant, deal)
        while decisions < 8:
            weighings.clear()
            move = agent.choose(game)
            if move is None:
                break
            seen = list(weighings)
            if len(seen) > 1 and seen[-1] is rule:
                weighings.clear()
                twin_move = twin._decide(positions_of(game.resample(decisions)))
                decisions += 1
                leaks += weighings != seen or plain_moves(twin_move[0])[0] != move
            game.play(move)
    return decisions, leaks


WAYS_OF_WEIGHING = [("gargantua", Race), ("klondike:passes=2,draw=1", SequentialHalving), ("gilbert", DeepeningHalving)]


@pytest.mark.slow
@pytest.mark.parametrize(("variant", "rule"), WAYS_OF_WEIGHING)
def test_no_way_of_weighing_lines_rests_on_an_unseen_card(variant, rule, weighings):
    assert decisions_and_leaks(variant, range(10_000, 10_020), rule, weighings) == (8, 0)


@pytest.mark.slow
def test_a_race_that_peeks_is_caught(weighings, monkeypatch):
    def play_the_real_cards(players, setups, positions, lines, seed, wins):
        for column, moves in enumerate(lines.tolist()):
            game = game_holding(policy.rules, positions.copy(), None)
            for move in moves:
                for plain_move in plain_moves(move) if move != NO_MOVE else ():
                    game.play(plain_move)
            wins[:, column] = played(policy, game).ending == "won"

    policy = load("ppo", "gargantua")
    monkeypatch.setattr(evaluators, "play_lines_out", play_the_real_cards)
    decisions, leaks = decisions_and_leaks("gargantua", range(10_000, 10_020), Race, weighings)
    assert decisions == 8
    assert leaks > 0
