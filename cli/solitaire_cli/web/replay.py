"""Find the game to replay, and write it as one HTML file that needs nothing else, or as a small GIF."""

import base64
import json
import re
from pathlib import Path
from string import Template

import numpy as np
from PIL import GifImagePlugin, Image

from solitaire_agents import AGENTS, Agent, load
from solitaire_agents.agent import play_and_record
from solitaire_agents.loading import takes_budget
from solitaire_cli.table.opening import GameToReview, record_to_review
from solitaire_cli.web.assets import asset, framed
from solitaire_cli.web.views import review_data
from solitaire_env import VARIANTS, Game, GameRecord, InputError
from solitaire_env.engine import MAX_IDLE_REDEALS
from solitaire_env.formats import record_of, write_atomically
from solitaire_env.game import view_of, whole_number
from solitaire_env.rendering import picture_of
from solitaire_training.coach import (
    TURNING_POINT_EFFORT,
    Review,
    TurningPoint,
    choices,
    counted,
    find_turning_point,
    positions,
    review,
)

_DEFAULT_PLAYER = "heuristic"
_DEFAULT_ADVISER = "planner"
_IMPORT = re.compile(r'from "\./([\w-]+\.js)"')
_FIRST_MS = 1200
_DRAW_MS = 120
_MOVE_MS = 220
_LAST_MS = 3000
_COLOURS = 63
_UNCHANGED = _COLOURS  # the palette index that lets the frame before show through
_PALETTE_SAMPLES = 6
_KEEP_FRAME = 1  # GIF's disposal method


def write_replay(
    source: str, out: Path, *, agent: str | None, deal: int | None, seed: int, nodes: int, progress: bool = False
) -> str:
    """Replay a record's path, or a variant's deal as an agent plays it. Return a summary of the game."""
    kind = out.suffix.lower()
    if kind not in (".html", ".htm", ".gif"):
        raise InputError(f"Cannot tell what to write to {out}. End its name with .html for a page, or with .gif.")
    whole_number("nodes", nodes, 1)
    find_game = _recorded if _is_path(source) else _played
    game, adviser = find_game(source, agent, deal, seed)
    record, is_known, forgotten = game
    outcome = _outcome(record)
    if kind == ".gif":
        write_atomically(out, animation(record))
        return outcome
    # An agent with chances of its own is also the judge, so that the page's figures come from one analysis.
    is_judge = takes_budget(adviser)
    reviewed = review(record, adviser if is_judge else "planner", seed=seed, progress=progress, forgotten=forgotten)
    hindsight = find_turning_point(record, reviewed if is_judge else adviser, nodes if is_known else None, progress)
    write_atomically(out, page(game, None if is_judge else adviser, reviewed, hindsight, outcome))
    return f"{outcome}\nReview: {reviewed.summary}\nIn hindsight: {hindsight.conclusion}"


def _is_path(source: str) -> bool:
    """A bare word that names no file is taken for a variant, so that a misspelt one is corrected as such."""
    if source.partition(":")[0].lower() in VARIANTS:
        return False
    path = Path(source)
    return path.name != source or "." in source or path.exists()


def _recorded(path: str, agent: str | None, deal: int | None, seed: int) -> tuple[GameToReview, Agent]:
    if deal is not None:
        raise InputError(f"{path} is read as a record, which has its own cards. Leave out --deal, or give a variant.")
    game = record_to_review(Path(path))
    record = game.record
    # A record may come from anyone, so its player is never opened as a path.
    known = record.player if record.player in AGENTS else _DEFAULT_ADVISER
    return game, load(agent or known, record.variant, seed)


def _played(variant: str, agent: str | None, deal: int | None, seed: int) -> tuple[GameToReview, Agent]:
    start = Game(variant, deal or 0)
    player = load(agent or _DEFAULT_PLAYER, variant, seed)
    record = record_of(start, play_and_record(player, [start])[0].moves, player.label)
    return GameToReview(record, is_fully_known=True), player


def _outcome(record: GameRecord) -> str:
    end = record.end()
    moves = counted(len(record.moves), "move")
    if end.won:
        return f"Won in {moves}."
    is_agent = record.player.partition("@")[0] in AGENTS
    if not choices(end, "all"):
        why = "No card could move"
    elif end.idle_redeals >= MAX_IDLE_REDEALS:
        why = "Play stalled"
    else:
        why = "The agent gave up" if is_agent else "Play stopped"
    return f"Not won. {why}, with {end.foundation_cards} of {end.rules.cards} cards home after {moves}."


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


def animation(record: GameRecord) -> bytes:
    """A frame for each position. Frames are encoded one by one, as `Image.save` would hold them all in memory."""
    palette = _palette(record)
    pauses = [_FIRST_MS, *(_DRAW_MS if move == "draw" else _MOVE_MS for move in record.moves)]
    pauses[-1] = _LAST_MS
    chunks: list[bytes] = []
    shown = None
    for game, pause in zip(positions(record.start(), record.moves), pauses, strict=True):
        frame = picture_of(view_of(game)).quantize(palette=palette, dither=Image.Dither.NONE)
        if shown is None:
            frame.putpalette([*(frame.getpalette() or [])[: 3 * _COLOURS], 0, 0, 0])
            chunks += GifImagePlugin.getheader(frame, info={"loop": 0, "optimize": False})[0]
            patch, corner = frame, (0, 0)
        else:
            patch, corner = _difference(shown, frame)
        chunks += GifImagePlugin.getdata(patch, corner, duration=pause, transparency=_UNCHANGED, disposal=_KEEP_FRAME)
        shown = frame
    return b"".join([*chunks, b";"])


def _palette(record: GameRecord) -> Image.Image:
    """One palette for the whole game, taken from a few positions that include the last."""
    last = len(record.moves)
    sampled = {last * sample // _PALETTE_SAMPLES for sample in range(_PALETTE_SAMPLES + 1)}
    games = enumerate(positions(record.start(), record.moves))
    sheet = np.vstack([np.asarray(picture_of(view_of(game))) for index, game in games if index in sampled])
    colours = Image.fromarray(sheet).quantize(_COLOURS, Image.Quantize.FASTOCTREE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours[: 3 * _COLOURS])
    return palette


def _difference(shown: Image.Image, frame: Image.Image) -> tuple[Image.Image, tuple[int, int]]:
    """The changed pixels, and where their top left corner lies."""
    old, new = np.asarray(shown), np.asarray(frame)
    changed = old != new
    box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
    return Image.fromarray(np.where(changed, new, _UNCHANGED).astype(np.uint8)).crop(box), box[:2]
