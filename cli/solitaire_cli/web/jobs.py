"""What the coach is asked. No answer rests on an unseen card.

These run in the worker process, which remembers its analyses. So a review is quicker where the coach was on in play.
"""

import functools
from collections.abc import Sequence
from typing import Any

from solitaire_agents import Agent, load
from solitaire_cli.table.finishing import finishing_moves
from solitaire_cli.web.worker import Progress
from solitaire_env import Game, GameRecord, Move, Rules
from solitaire_training import advise, grade, review
from solitaire_training.coach import Review, line_parts

_HINTS_SHOWN = 4
_WATCHED_GAMES = 4


def advice(progress: Progress, game: Game) -> dict[str, Any]:
    found = advise(game, most=_HINTS_SHOWN, on_progress=progress)
    hints = [
        {
            "moves": list(map(str, hint.moves)),
            "parts": line_parts(game, hint.moves),
            "chance": hint.chance._asdict(),
            "reason": hint.reason,
        }
        for hint in found.hints
    ]
    return {"hints": hints, "notes": found.notes}


def worth(progress: Progress, game: Game, moves: Sequence[Move]) -> dict[str, Any]:
    """What these moves give up against the first hint."""
    found = grade(game, moves, on_progress=progress)
    return {"label": found.label, "loss": found.loss._asdict(), "after": found.after, "kind": found.kind}


def finish(_: Progress, game: Game) -> list[Move]:
    return finishing_moves(game)


def reviewed(progress: Progress, record: GameRecord) -> Review:
    return review(record, on_progress=progress)


def agents_move(_: Progress, agent: str, game_name: str, game: Game) -> Move | None:
    """None if it gives up. It is asked one move at a time, so the rest of its game exists nowhere."""
    return _watched_agent(agent, game.rules, game_name).choose(game)


@functools.lru_cache(maxsize=_WATCHED_GAMES)
def _watched_agent(agent: str, rules: Rules, game_name: str) -> Agent:
    """One for each game, as an agent may keep notes on its game."""
    return load(agent, rules)


def check_agent(_: Progress, agent: str, variant: str) -> None:
    """Refuse an agent that does not play this variant."""
    load(agent, variant)
