"""The search agent: its settings, and what it does at a dead end."""

from collections import Counter

import numpy as np

from solitaire_agents._agent import CompiledAgent
from solitaire_agents._solve import compile_solver, solve
from solitaire_agents.players.rollouts import SETTINGS, search_record
from solitaire_env import Game, Move
from solitaire_env._checks import whole_number

MAX_BUDGET = 10**8
DEFAULT_BUDGET = 6000

# `rollouts.SETTINGS` says what each means.
_SETTINGS = {"candidates": 5, "score_range": 6.0, "trust": 0.4, "partial_credit": 0.2, "doubt": 2.0, "easy_wins": 24}
_DEAD_END_RESHUFFLES, _DEAD_END_NODES = 12, 4000


class SearchAgent(CompiledAgent):
    """It keeps to the useful moves while there are any, and then looks among all legal ones for a way out."""

    def __init__(self, guide: CompiledAgent, seed: int, budget: int | None) -> None:
        budget = DEFAULT_BUDGET if budget is None else whole_number("budget", budget, 1, MAX_BUDGET)
        settings = _SETTINGS | {"seed": seed, "budget": budget}
        players = np.zeros(1, search_record(guide._players.dtype))
        players["guide"], players["settings"] = guide._players, tuple(settings[name] for name in SETTINGS.names or ())
        super().__init__("search", guide.rules, "useful", guide._options["stock"], players, seed)
        self._env_moves = "all"

    def _warm_up(self) -> None:
        super()._warm_up()
        compile_solver()

    def _way_out(self, game: Game) -> list[Move]:
        """Solve some reshuffles, and take the opening that most of their wins share."""
        openings: dict[Move, list[Move]] = {}
        votes: Counter[Move] = Counter()
        for lap in range(_DEAD_END_RESHUFFLES):
            world = game.resample(int(self._seed) << 8 | lap)
            if opening := _up_to_progress(world, solve(world, nodes=_DEAD_END_NODES).moves):
                openings[opening[-1]] = min(openings.get(opening[-1], opening), opening, key=len)
                votes[opening[-1]] += 1
        return openings[votes.most_common(1)[0][0]] if votes else []


def _up_to_progress(game: Game, line: list[Move]) -> list[Move]:
    """The moves up to the first that cannot be undone. None before it depends on an unseen card."""
    face_down = game.face_down_cards
    for count, move in enumerate(line, 1):
        game.play(move)
        if move.source == "w" or game.face_down_cards < face_down:
            return line[:count]
    return line
