"""Write a position in any of the three forms."""

import json
from collections.abc import Mapping
from typing import Any

from solitaire_env.errors import InputError
from solitaire_env.families import AnyGame
from solitaire_env.formats.json_forms import SOLVITAIRE_COLUMNS
from solitaire_env.formats.parsed_deal import DEAL_FORMAT
from solitaire_env.formats.typed_piles import BAR
from solitaire_env.game.checks import one_of
from solitaire_env.game.game import Game, view_of


def in_form(game: AnyGame, form: str) -> str:
    """The content of a deal file. It names every card."""
    writers = {"text": _text, "json": _layout, "solvitaire": _solvitaire}
    return writers[one_of("format", form, writers)](game) + "\n"


def _is_new(layout: Mapping[str, Any]) -> bool:
    return layout.keys() == {"tableau", "stock"}


def _text(game: AnyGame) -> str:
    layout = game.layout()
    lines: dict[str, list[Any]] = {"version": [DEAL_FORMAT.version], "variant": [game.rules.name]}
    face_down = view_of(game).face_down if isinstance(game, Game) and not _is_new(layout) else None
    for index, cards in enumerate(layout["tableau"]):
        marked = [*cards[: face_down[index]], BAR, *cards[face_down[index] :]] if face_down else cards
        lines[f"t{index + 1}"] = marked
    lines |= {name: layout[name] for name in ("stock", "waste", "reserve") if name in layout}
    lines |= layout.get("foundations", {})
    lines |= {name: [layout[name]] for name in ("redeals", "idle_redeals") if name in layout}
    return "\n".join(" ".join([f"{label}:", *map(str, values)]) for label, values in lines.items())


def _layout(game: AnyGame) -> str:
    return _json_by_pile(DEAL_FORMAT.stamped({"variant": game.rules.name, **game.layout()}), "tableau")


def _solvitaire(game: AnyGame) -> str:
    """Solvitaire refuses keys that it does not know, so this form has no variant and no version."""
    layout = game.layout()
    if not _is_new(layout):
        raise InputError("Solvitaire's form is written only for a new deal of a game with a stock. Use text or json.")
    columns = [[card[0] + card[1].lower() for card in cards[:-1]] + cards[-1:] for cards in layout["tableau"]]
    content = {SOLVITAIRE_COLUMNS: columns, "stock": layout["stock"][::-1]}
    return _json_by_pile(content, SOLVITAIRE_COLUMNS).replace('"T', '"10')


def _json_by_pile(content: Mapping[str, Any], columns_key: str) -> str:
    """A line for each pile, so that the file is easy to edit and a line number means something."""
    values = {key: json.dumps(value) for key, value in content.items()}
    values[columns_key] = "[\n" + ",\n".join(f"    {json.dumps(cards)}" for cards in content[columns_key]) + "\n  ]"
    return "{\n" + ",\n".join(f'  "{key}": {value}' for key, value in values.items()) + "\n}"
