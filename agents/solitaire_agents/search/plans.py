"""Plans: lines of play up to the next face-down card, which can be followed whatever the unseen cards are.

The solver sees every card, so its wins flatter a plan. It only proposes them, and the guide's playouts judge them.
"""

import math
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.search.playouts import weigh_plan
from solitaire_agents.solver.shortening import winning_moves
from solitaire_agents.solver.solution import MIN_MEMORY_MB
from solitaire_agents.solver.strategy import WINNABLE, search
from solitaire_env import Game
from solitaire_env.engine import PackedMove, play_game_move
from solitaire_env.game import make_setup, positions_of, seed_word

Plan: TypeAlias = tuple[PackedMove, ...]

_HEAD_START = 1.5  # in wins, for the agent's own plan


def up_to_next_card(game: Game, line: Iterable[PackedMove]) -> Plan:
    """Play the line on the game, until it shows a card that could not be known."""
    face_down, plan = game.face_down_cards, []
    for move in line:
        plan.append(move)
        play_game_move(make_setup(game.rules, "all"), positions_of(game), move)
        if 0 < game.face_down_cards < face_down:
            break
    return tuple(plan)


def proposals(game: Game, seed: int, reshuffles: int, nodes: int) -> Iterator[Plan]:
    """The opening of the solver's win in each reshuffle where it finds one."""
    for index in range(reshuffles):
        sample = game.resample(seed << 32 | index)
        setups, positions = make_setup(sample.rules, "all"), positions_of(sample)
        finding = search(setups, positions, nodes, math.inf, MIN_MEMORY_MB * 10**6)
        if finding.verdict == WINNABLE:
            yield up_to_next_card(sample, winning_moves(setups, positions, finding.steps, math.inf))


def worth_of(guide: CompiledAgent, game: Game, plan: Plan, seed: int, samples: int) -> float:
    """The share of reshuffles that the guide wins after the plan. One seed gives every plan the same ones."""
    moves, word = np.array(plan, np.int64), np.uint64(seed_word(seed))
    return (
        weigh_plan(guide._players, guide._setups, positions_of(game), moves, word, samples) / samples if plan else 0.0
    )


def best_of(guide: CompiledAgent, game: Game, own: Plan, others: Iterable[Plan], seed: int, most_samples: int) -> Plan:
    """Drop the worse half of the plans, and give the rest twice as many reshuffles, until one is left."""
    wins = dict.fromkeys([*others, own], 0.0)
    samples = most_samples >> (len(wins) - 1).bit_length()
    while len(wins) > 1:
        samples = max(2 * samples, 1)
        for plan in wins:
            wins[plan] += samples * worth_of(guide, game, plan, seed << 32 | samples, samples)
        ranked = sorted(
            wins, key=lambda plan: wins[plan] + _HEAD_START * (plan == own and wins[plan] > 0), reverse=True
        )
        wins = {plan: wins[plan] for plan in ranked[: (len(ranked) + 1) // 2]}
    return next(iter(wins))
