"""What a page is told of a position. All of it comes from a `View`, which holds no unseen card."""

from typing import Any

from solitaire_cli.table.finishing import is_near_the_end, moves_straight_home
from solitaire_cli.table.played import PlayedTable, is_a_persons
from solitaire_cli.table.standing import STANDING_WORDS, Standing, rules_in_words, standing_of
from solitaire_cli.web.revisions import revision_of
from solitaire_env import GameRecord
from solitaire_env.game import View


def variant_title(variant: str) -> str:
    name, _, changes = variant.partition(":")
    title = name.replace("-", " ").title().replace(" Draw", " draw ")
    return f"{title} ({changes})" if changes else title


def title_of(record: GameRecord) -> str:
    title = variant_title(record.variant)
    return title if record.deal is None else f"{title}, deal {record.deal}"


def rules_json(view: View) -> dict[str, Any]:
    rules = view.rules
    return {
        "name": rules.name,
        "cards": rules.cards,
        "columns": rules.columns,
        "draw": rules.draw,
        "fill": rules.fill,
        "twoWay": rules.two_way,
        "reserve": rules.reserve,
        "foundations": [{"direction": pile.direction, "suit": pile.suit} for pile in view.foundations],
        "words": rules_in_words(rules).splitlines(),
    }


def table_json(view: View) -> dict[str, Any]:
    """A card that lies face down is null. The stock has its next card first."""
    has_pass_left = view.rules.passes is None or view.redeals + 1 < view.rules.passes
    return {
        "columns": [[None] * count + list(run) for count, run in zip(view.face_down, view.face_up, strict=True)],
        "waste": list(view.waste),
        "stock": list(view.stock),
        "foundations": [pile.top for pile in view.foundations],
        "reserve": list(view.reserve),
        "pass": view.pass_label,
        "canRedeal": has_pass_left and bool(view.waste),
    }


def standing_json(standing: Standing) -> dict[str, Any]:
    return {"name": standing.value, "isOver": standing.is_over, "words": STANDING_WORDS.get(standing, "")}


def state_json(table: PlayedTable) -> dict[str, Any]:
    game = table.game
    view = table.view
    record = table.record
    return {
        "title": title_of(record),
        "player": record.player,
        "isOwn": is_a_persons(record),
        "rules": rules_json(view),
        "revision": revision_of(table.moves),
        "moves": len(record.moves),
        "table": table_json(view),
        "legal": list(map(str, game.legal_moves())),
        "home": game.foundation_cards,
        "standing": standing_json(standing_of(game)),
        "canRedo": table.history.can_redo,
        "goesStraightHome": bool(moves_straight_home(game)),
        "isNearTheEnd": is_near_the_end(game),
    }
