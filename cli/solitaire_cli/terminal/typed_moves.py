"""Turn what a player types into the legal moves that it may mean, or say why there is none."""

import re
from typing import NamedTuple

from solitaire_env import Game, InputError, Move
from solitaire_env.families import AnyGame
from solitaire_env.game import CARD_NAMES, PLACES, View, brief, parse_card, view_of, why_illegal

_HOME = "home"  # any foundation
_CARD = r"(?:10|[2-9atjqk])[cdhs♣♦♥♠♧♢♡♤❤][\ufe0e\ufe0f]?"
_PLACE = r"t?(?:10|[1-9])|waste|w|up|u|down|home|f|reserve|r"
_GAP = r"(?:[\s,:>-]|to|on)*"
_ENTRY = re.compile(rf"({_CARD})?{_GAP}({_PLACE})??{_GAP}({_PLACE}|{_CARD})?")
_SYNONYMS = {"waste": "w", "u": "up", "f": _HOME, "reserve": "r"}
_PILE_NAMES = {"w": "the waste", "r": "the reserve"}
_LONGEST_ENTRY = 40
_LONGEST_CARDS = 200


class _Entry(NamedTuple):
    card: str | None
    source: str | None
    target: str | None  # a place, or the card to build on


def times_meant(command: str, typed: str) -> int:
    """For "draw", the count in "draw", "ddd", "d3" or "draw x3". 0 for anything else."""
    if counted := re.fullmatch(rf"(?:{command[0]}|{command})(?: ?x? ?([0-9]{{1,3}}))?", typed):
        return int(counted[1] or 1)
    return len(typed) if re.fullmatch(rf"{command[0]}{{1,99}}", typed) else 0


def cards_meant(typed: str) -> list[str]:
    """Cards with or without anything between them. ?? is one that is not known."""
    text = typed.lower()[:_LONGEST_CARDS]
    if not text.strip() or re.sub(rf"{_CARD}|[?\s,;]", "", text) or len(typed) > _LONGEST_CARDS:
        raise InputError(f"{brief(typed, 30)} is not a card. Write a rank and a suit, such as 7h, 10s or qd.")
    return ["??" if "?" in name else _name(name) for name in re.findall(rf"{_CARD}|\?\??", text)]


def moves_meant(game: Game, typed: str, view: View | None = None) -> list[Move]:
    """One legal move, or several to choose from. If there is none, a ValueError explains from the `view`."""
    view = view or view_of(game)
    entry = _read(typed)
    sources = _places(view, entry.source)
    targets = _places(view, entry.target)
    gaps = [f"t{index}" for index, run in enumerate(view.face_up, 1) if not run]
    meant = [
        move
        for move in game.legal_moves()
        if move.card is not None
        and entry.card in (None, move.card)
        and (not sources or move.source in sources)
        and (move.target in targets if targets else move.target not in gaps[1:])
    ]
    if not meant:
        raise InputError(_why_not(view, entry.card, sources, targets))
    return meant


def _read(typed: str) -> _Entry:
    text = " ".join(typed.lower().split())
    match = _ENTRY.fullmatch(text) if len(text) <= _LONGEST_ENTRY else None
    if match is None or not any(match.groups()):
        raise _not_a_move(typed)
    card, first, last = (part and _name(part) for part in match.groups())
    only_a_source = first is None and (card is None or last == "w")
    return _Entry(card, last, None) if only_a_source else _Entry(card, first, last)


def _name(part: str) -> str:
    if re.fullmatch(_CARD, part):
        return CARD_NAMES[parse_card(part)]
    return f"t{part}" if part.isdecimal() else _SYNONYMS.get(part, part)


def _places(view: View, name: str | None) -> list[str]:
    """The places that a name stands for; none if nothing was named."""
    if name is None:
        return []
    if name == _HOME:
        return ["up", "down"] if view.rules.two_way else ["up"]
    if name not in PLACES:
        columns = [f"t{index}" for index, run in enumerate(view.face_up, 1) if run[-1:] == (name,)]
        if not columns:
            raise InputError(f"{name} is not at the end of a column, so nothing can be put on it.")
        return columns
    if name.startswith("t") and PLACES[name] >= view.rules.columns:
        raise InputError(f"There are only {view.rules.columns} columns.")
    if name == "down" and not view.rules.two_way:
        raise InputError(f"{view.rules.name} has no King-down foundations.")
    if name == "r" and not view.rules.reserve:
        raise InputError(f"{view.rules.name} has no reserve.")
    return [name]


def _free_cards(view: View) -> list[tuple[str, str]]:
    """Each card that may be lifted, with its place."""
    free = [(card, "w") for card in view.waste[-1:]]
    free += [(card, "r") for card in view.reserve[-1:]]
    free += [(card, f"t{index}") for index, run in enumerate(view.face_up, 1) for card in run]
    return free + [(pile.top, pile.direction) for pile in view.foundations if pile.top]


def _why_not(view: View, card: str | None, sources: list[str], targets: list[str]) -> str:
    free = [(name, place) for name, place in _free_cards(view) if card in (None, name)]
    if sources:
        free = [(name, place) for name, place in free if place in sources]
    if not free:
        return _why_not_free(view, card, sources)
    if not targets:
        cards = list(dict.fromkeys(name for name, _ in free))
        if len(cards) == 1:
            return f"{cards[0]} has nowhere to go: no column or foundation can take it now."
        return f"No card in {' or '.join(sources)} has anywhere to go."
    means_top_card = card is None and targets[0] in ("up", "down", "r")
    name, place = free[-1] if means_top_card else free[0]
    reasons = dict.fromkeys(why_illegal(view, Move(name, place, target)) for target in targets)
    return f"Cannot move {name} from {place} to {' or '.join(targets)}: {'; '.join(reasons)}."


def _why_not_free(view: View, card: str | None, sources: list[str]) -> str:
    if card is None:
        return f"There is no card in {' or '.join(_PILE_NAMES.get(source, source) for source in sources)}."
    if sources:
        elsewhere = "t2" if "t1" in sources else "t1"
        return f"Cannot play {card}: {why_illegal(view, Move(card, sources[0], elsewhere))}."
    if card in view.reserve:
        return f"{card} is covered in the reserve, whose top card is {view.reserve[-1]}."
    if card in view.waste:
        return f"{card} is buried in the waste, whose top card is {view.waste[-1]}."
    return f"{card} is not free to play: it is not face up in a column, or on top of the waste or a foundation."


def bisley_move_meant(game: AnyGame, typed: str) -> Move:
    """A card or its column or both, and then perhaps where it goes: a column, a card, or a foundation."""
    words = [_bisley_name(word) for word in re.split(r"[\s,:>-]+", typed.strip()) if word not in ("to", "on")]
    tops = {f"t{index}": column[-1] for index, column in enumerate(game.layout()["tableau"], 1) if column}
    columns = {card: place for place, card in tops.items()}
    if not 1 <= len(words) <= 3:
        raise _not_a_move(typed)
    source = columns.get(words[0], words[0])
    if source not in tops:
        raise InputError(f"{source} is not a column's top card, or a column that has one.")
    if len(words) == 3:
        meant = [Move.parse(f"{words[0]}:{words[1]}-{words[2]}")]
    elif len(words) == 2 and words[1] != "home":
        if words[1] in CARD_NAMES and words[1] not in columns:
            raise InputError(f"{words[1]} is not on top of a column, so nothing can be put on it.")
        meant = [Move(tops[source], source, columns.get(words[1], words[1]))]
    else:
        moves = [move for move in game.legal_moves() if move.source == source]
        homeward = [move for move in moves if move.target in ("up", "down")]
        meant = homeward[:1] if homeward or len(words) == 2 else moves
    if not meant:
        raise InputError(f"{tops[source]} cannot go {'to a foundation' if len(words) == 2 else 'anywhere'} now.")
    if len(meant) > 1:
        raise InputError(f"Say where it goes: {' or '.join(map(str, meant))}.")
    game.action(meant[0])  # an illegal move is refused, with the reason
    return meant[0]


def _bisley_name(word: str) -> str:
    if re.fullmatch(r"t?(1[0-3]|[1-9])", word):
        return "t" + word.removeprefix("t")
    if word in ("f", "home", "up", "down"):
        return "home" if word == "f" else word
    try:
        return CARD_NAMES[parse_card(word)]
    except InputError:
        raise _not_a_move(word) from None


def _not_a_move(typed: str) -> InputError:
    return InputError(f"{brief(typed, 30)} is no move or command. Try 7h, 7h 3 or 2 5, or type help.")
