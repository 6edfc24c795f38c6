"""Tune the heuristic's weights by an evolution strategy, with mirrored pairs of candidates."""

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.players import HABITS, HEURISTIC, heuristic_agent
from solitaire_env import VALIDATION_DEALS, GameBatch, Rules
from solitaire_env.game import whole_number
from solitaire_training.parallel.progress import progress_bar

__all__ = ["tune_heuristic"]

_POPULATION = 48
_START = {"draw": -2.0, "turn_card": 2.0}
# The standard deviation of the candidates, and the step size, fall geometrically over the generations.
_FIRST_SIGMA = 1.0
_LAST_SIGMA = 0.5
_FIRST_STEP_SIZE = 1.5
_LAST_STEP_SIZE = 0.4
# Credit for cards turned tells candidates apart where wins alone are too few.
_TURNED_CREDIT = 0.3
# A slight pull to zero leaves habits that do not matter with small weights.
_SHRINKAGE = 0.005


def tune_heuristic(rules: Rules, generations: int, games: int, seed: int, progress: bool = False) -> dict[str, float]:
    """Return a weight for each habit. In each generation, every candidate plays the same `games` validation deals."""
    generations = whole_number("generations", generations, 1, 10**6)
    games = whole_number("games", games, 1, len(VALIDATION_DEALS))
    rng = np.random.default_rng(whole_number("A seed", seed, 0))
    mean = np.array([_START.get(habit, 0.0) for habit in HABITS])
    means = []
    with progress_bar(progress) as bar:
        schedule = np.geomspace((_FIRST_SIGMA, _FIRST_STEP_SIZE), (_LAST_SIGMA, _LAST_STEP_SIZE), generations)
        for sigma, step_size in bar.track(schedule, description="tuning"):
            deals = GameBatch(rules, rng.choice(VALIDATION_DEALS, games, replace=False))
            noise = sigma * rng.standard_normal((_POPULATION // 2, len(mean)))
            gains = np.array([_fitness(rules, mean + by, deals) - _fitness(rules, mean - by, deals) for by in noise])
            typical_gain = max(float(np.sqrt(np.mean(gains**2))), 1e-9)
            gradient = gains @ noise / (len(noise) * typical_gain)
            mean = (mean + step_size * gradient) * (1 - _SHRINKAGE)
            means.append(mean)
    last_quarter = means[-max(generations // 4, 1) :]
    weights = np.mean(last_quarter, axis=0).round(1) + 0.0  # adding zero turns -0.0 into 0.0
    idle = _idle_habits(rules)
    return {habit: weight for habit, weight in zip(HABITS, weights.tolist(), strict=True) if habit not in idle}


def _idle_habits(rules: Rules) -> set[str]:
    """Habits that cannot arise under these rules, and whose weights are therefore noise."""
    idle = set()
    if not rules.two_way:
        idle |= {"play_down", "play_down_low"}
    if rules.passes is None:
        idle |= {"draw", "draw_in_last_pass", "home_in_last_pass"}
    if rules.draw == 1:
        idle.add("this_pass_only")
    return idle


def _fitness(rules: Rules, weights: NDArray[np.float64], deals: GameBatch) -> float:
    agent = heuristic_agent(rules, weights.astype(np.float32).view(HEURISTIC), 0)
    games = deals.copy()
    agent.play(games)
    return float(games.won.sum() - _TURNED_CREDIT * games.face_down_cards.sum() / deals.face_down_cards[0])
