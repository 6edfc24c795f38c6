"""Put a reviewed game into one HTML file that needs nothing else."""

import html
import json
from collections.abc import Sequence
from importlib import resources
from string import Template
from typing import Any

from solitaire_agents import Agent
from solitaire_env import Game, GameRecord, Move
from solitaire_env.game import view_of
from solitaire_env.rendering import SHAPES
from solitaire_training.coach import TURNING_POINT_EFFORT, Decision, TurningPoint, positions


def page(record: GameRecord, agent: Agent, review: TurningPoint, outcome: str) -> str:
    rules, deal = review.games[0].rules, "" if record.deal is None else f", deal {record.deal}"
    line_start = review.games[review.last_winnable]
    data = {
        "rules": {"draw": rules.draw, "fill": rules.fill, "twoWay": rules.two_way},
        "piles": [{"direction": pile.direction, "suit": pile.suit} for pile in view_of(line_start).foundations],
        "game": _track(review.games[0], review.moves),
        "line": _track(line_start, review.winning_line) if review.winning_line else None,
        "lastWinnable": review.last_winnable,
        "firstUnwinnable": review.first_unwinnable,
        "fatalMove": review.fatal_move,
        "decisions": [_decision(decision) for decision in review.decisions],
    }
    texts = {
        "title": f"{rules.name.capitalize()}{deal}",
        "player": record.player,
        "outcome": outcome,
        "conclusion": review.conclusion,
        "preferences": _whose_preferences(record, agent),
        "nodes": f"{review.nodes:,}",
        "more_nodes": f"{review.nodes * TURNING_POINT_EFFORT:,}",
    }
    return Template(_asset("page.html")).substitute(
        # A lone surrogate is valid in a record's JSON, but cannot be written as UTF-8.
        {name: html.escape(text.encode(errors="replace").decode()) for name, text in texts.items()},
        data=json.dumps(data, separators=(",", ":")),  # the names of cards and moves, and none of a user's text
        shapes="".join(map(_symbol, SHAPES)),
        style=_asset("page.css"),
        script=_asset("table.js") + _asset("page.js"),
    )


def _asset(name: str) -> str:
    return (resources.files("solitaire_cli.replay") / "assets" / name).read_text(encoding="utf-8")


def _whose_preferences(record: GameRecord, agent: Agent) -> str:
    sight = "It sees the hidden cards." if agent.sees_hidden_cards else "It sees only what a player sees."
    role = "played this game" if agent.label == record.player else "did not play this game"
    scale = "Numbers show how far it scores a move below its first choice."
    return f"The preferences are those of the agent “{agent.name}”, which {role}. {sight} {scale}"


def _symbol(name: str) -> str:
    outlines = (" ".join(f"{x * 100:.1f},{y * 100:.1f}" for x, y in polygon) for polygon in SHAPES[name])
    polygons = "".join(f'<polygon points="{points}"/>' for points in outlines)
    return f'<symbol id="shape-{name}" viewBox="0 0 100 100">{polygons}</symbol>'


def _track(start: Game, moves: Sequence[Move]) -> dict[str, Any]:
    return {"moves": list(map(str, moves)), "tables": [_table(game) for game in positions(start, moves)]}


def _table(game: Game) -> dict[str, Any]:
    view = view_of(game)
    return {
        "faceDown": view.face_down,
        "faceUp": view.face_up,
        "fan": view.waste[-view.rules.draw :],
        "waste": len(view.waste),
        "stock": len(view.stock),
        "tops": [pile.top for pile in view.foundations],
        "pass": view.pass_label,
    }


def _decision(decision: Decision) -> dict[str, Any]:
    options = [
        {
            "move": str(option.moves[-1]),
            "draws": len(option.moves) - 1,
            "score": None if option.score is None else round(option.score, 4),
            "played": option.played,
            "verdict": option.verdict,
        }
        for option in decision.options
    ]
    return {"start": decision.start, "looking": decision.looking, "options": options}
