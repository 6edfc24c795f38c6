"""Put a reviewed game into one HTML file that needs nothing else."""

import base64
import json
import re
from string import Template

from solitaire_agents import Agent
from solitaire_cli.table.opening import GameToReview
from solitaire_cli.web.assets import asset, framed
from solitaire_cli.web.review_data import review_data
from solitaire_env import GameRecord
from solitaire_training.coach import TURNING_POINT_EFFORT, Review, TurningPoint

_IMPORT = re.compile(r'from "\./([\w-]+\.js)"')


def page(game: GameToReview, agent: Agent | None, reviewed: Review, analysis: TurningPoint, outcome: str) -> str:
    """`agent` is the one whose preferences the analysis lists. With None it lists the review's own options."""
    record = game.record
    data = review_data(record, reviewed, analysis, _stand_ins(game)) | {
        "outcome": outcome,
        "conclusion": analysis.conclusion,
        "scoresAreChances": agent is None,
        "preferences": _whose_preferences(record, agent, reviewed.agent),
        "budget": f"{analysis.nodes:,} positions for an alternative, "
        f"and {analysis.nodes * TURNING_POINT_EFFORT:,} around the turning point",
    }
    head = Template(asset("replay-head.html")).substitute(
        style="".join(map(asset, ("base.css", "table.css", "viewer.css"))),
        modules=json.dumps({"imports": _inline_modules("replay.js")}),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # a name cannot end the script
    )
    body = Template(asset("replay.html")).substitute(viewer=asset("viewer.html"))
    return framed(f"{data['title']}: replay", head, body)


def _stand_ins(game: GameToReview) -> set[str]:
    """The cards that fill the places of drawn cards with no name."""
    layout = game.record.end().layout()
    talon = [*layout.get("waste", []), *layout["stock"]]
    return {talon[place] for place in game.forgotten}


def _inline_modules(first: str) -> dict[str, str]:
    """An import map with the source of this module, and of all that it imports."""
    modules = {}
    waiting = [first]
    while waiting:
        name = waiting.pop()
        if name not in modules:
            source = asset(name)
            waiting += _IMPORT.findall(source)
            by_name = _IMPORT.sub(r'from "\1"', source)  # a data: address has no folder to be relative to
            modules[name] = f"data:text/javascript;base64,{base64.b64encode(by_name.encode()).decode()}"
    return modules


def _whose_preferences(record: GameRecord, agent: Agent | None, judge: str) -> str:
    if agent is None:
        role = "played" if record.player == judge else "did not play"
        return (
            "The alternatives are those that the review weighed, and their chances are the curve's. "
            f"The judge is the agent “{judge}”, which {role} this game."
        )
    sight = "It sees the hidden cards." if agent.sees_hidden_cards else "It sees only what a player sees."
    role = "played" if agent.label == record.player else "did not play"
    return (
        f"The preferences are those of the agent “{agent.name}”, which {role} this game. {sight} "
        "Numbers show how far it scores a move below its first choice."
    )
