"""Put a reviewed game into one HTML file that needs nothing else."""

import html
import json
from collections.abc import Sequence
from importlib import resources
from string import Template
from typing import Any

from solitaire_agents import Agent
from solitaire_agents.loading import takes_budget
from solitaire_env import Game, GameRecord, Move
from solitaire_env.game import view_of
from solitaire_env.rendering import SHAPES
from solitaire_training.coach import TURNING_POINT_EFFORT, Decision, Review, ReviewedMove, TurningPoint, positions


def page(record: GameRecord, agent: Agent, reviewed: Review, hindsight: TurningPoint, outcome: str) -> str:
    rules, deal = hindsight.games[0].rules, "" if record.deal is None else f", deal {record.deal}"
    line_start = hindsight.games[hindsight.last_winnable]
    data = {
        "rules": {"draw": rules.draw, "fill": rules.fill, "twoWay": rules.two_way},
        "piles": [{"direction": pile.direction, "suit": pile.suit} for pile in view_of(line_start).foundations],
        "game": _track(hindsight.games[0], hindsight.moves),
        "line": _track(line_start, hindsight.winning_line) if hindsight.winning_line else None,
        "lastWinnable": hindsight.last_winnable,
        "firstUnwinnable": hindsight.first_unwinnable,
        "fatalMove": hindsight.fatal_move,
        "hasHindsight": hindsight.nodes > 0,
        "scoresAreChances": takes_budget(agent),
        "chances": [round(chance, 4) for chance in reviewed.chances],
        "judged": [_judged(move) for move in reviewed.moves],
        "mistakes": [move.number for move in reviewed.mistakes],
        "badCards": [move.number for move in reviewed.bad_cards],
        "decisions": [_decision(decision) for decision in hindsight.decisions],
    }
    texts = {
        "title": f"{rules.name.capitalize()}{deal}",
        "player": record.player,
        "outcome": outcome,
        "summary": reviewed.summary,
        "conclusion": hindsight.conclusion,
        "preferences": _whose_preferences(record, agent),
        "nodes": f"{hindsight.nodes:,}",
        "more_nodes": f"{hindsight.nodes * TURNING_POINT_EFFORT:,}",
    }
    return Template(_asset("page.html")).substitute(
        # A lone surrogate is valid in a record's JSON, but cannot be written as UTF-8.
        {name: html.escape(text.encode(errors="replace").decode()) for name, text in texts.items()},
        data=json.dumps(data, separators=(",", ":")),  # none of it is a user's text
        shapes="".join(map(_symbol, SHAPES)),
        style=_asset("page.css"),
        script="".join(map(_asset, ("table.js", "words.js", "curve.js", "page.js"))),
    )


def _asset(name: str) -> str:
    return (resources.files("solitaire_cli.web") / "assets" / name).read_text(encoding="utf-8")


def _whose_preferences(record: GameRecord, agent: Agent) -> str:
    sight = "It sees the hidden cards." if agent.sees_hidden_cards else "It sees only what a player sees."
    role = "played this game" if agent.label == record.player else "did not play this game"
    scale = "Numbers show how far it scores a move below its first choice."
    scale = (
        "Numbers are its chance of winning at first sight, so they are rougher than the curve."
        if takes_budget(agent)
        else scale
    )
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
    return {"looking": decision.looking, "options": options}


def _judged(move: ReviewedMove) -> dict[str, Any]:
    figures = {"loss": [round(each, 4) for each in move.loss], "luck": round(move.luck, 4)}
    return figures | (
        {"kind": move.kind, "best": list(map(str, move.best)), "reason": move.reason} if move.kind else {}
    )
