"""Ask the solver about many related positions without asking twice."""

import json
from typing import NamedTuple

from solitaire_agents import solve
from solitaire_agents.solver import UNKNOWN
from solitaire_env import Game, Move
from solitaire_training.coach.lines import DRAW, waste_size


class _Answer(NamedTuple):
    verdict: str
    nodes: int  # the budget that it had
    line: list[Move]
    waste_size: int  # of the position where the line starts


class Hindsight:
    """The solver, with a cache of its answers."""

    def __init__(self) -> None:
        self._answers: dict[str, _Answer] = {}

    def verdict(self, game: Game, nodes: int) -> str:
        key = _key(game)
        known = self._answers.get(key)
        if known is None or (known.verdict == UNKNOWN and known.nodes < nodes):
            solution = solve(game, nodes=nodes)
            known = _Answer(solution.verdict, nodes, solution.moves, waste_size(game))
            self._answers[key] = known
        return known.verdict

    def winning_line(self, game: Game) -> list[Move]:
        """For a position that `verdict` has called winnable."""
        answer = self._answers[_key(game)]
        game = game.copy()
        draws = []  # to where the stock stood when the line was found
        while waste_size(game) != answer.waste_size:
            draws.append(DRAW)
            game.play(DRAW)
        return draws + answer.line


def _key(game: Game) -> str:
    """Positions that draws alone turn into each other share a key, since they share a verdict."""
    layout = game.layout()
    layout.pop("idle_redeals", None)
    if game.rules.passes is None:
        layout.pop("redeals", None)
        if not layout["stock"] or len(layout.get("waste", [])) % game.rules.draw == 0:
            layout["stock"] = layout.pop("waste", []) + layout["stock"]
    return json.dumps(layout, sort_keys=True)
