"""Turn a layout, the plain-data form of a position, into the engine's record and back."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from solitaire_env.engine.cardsets import DECK, KINGS, RED, SUITS
from solitaire_env.engine.records import MAX_CARDS, MAX_FACE_DOWN, POSITION, Records
from solitaire_env.errors import InputError, brief, one_of, whole_number
from solitaire_env.game.notation import CARD_NAMES, SUIT_NAMES, names_in, parse_card
from solitaire_env.game.rules import AnyRules, Rules, get_rules

Layout: TypeAlias = Mapping[str, Any]
_Piles: TypeAlias = dict[str, list[int]]  # by place: t1, t2, ..., stock, waste, reserve, and the tops of up and down

UNKNOWN = "??"
FOUNDATIONS = ("up", "down")

MID_GAME_KEYS = ("face_down", "waste", "foundations", "reserve", "redeals")
_KEYS = ("tableau", "stock", *MID_GAME_KEYS, "idle_redeals", "variant")
_FILE_STAMP = ("format", "version")  # so that a JSON deal file is a layout as it stands
_MOST_REDEALS = 10**9
_UNSEEN = -1


class Source(NamedTuple):
    """What a layout was read from, so that an error can point into it.

    Attributes:
        lines: a file's line for each place or key (with an index of None), and for each card in a place.
        face_down_remedy: how this kind of source marks cards as face down.
        allows_unknown: whether `UNKNOWN` may stand for one of the cards that the layout does not name.
    """

    lines: Mapping[tuple[str, int | None], int] = {}
    face_down_remedy: str = "give face_down, a count for each column"
    allows_unknown: bool = False

    def line(self, place: str, index: int | None = None) -> int:
        """The line of a place, or of a card in it. 0 if it is not known."""
        return self.lines.get((place, index), 0)

    def error(self, message: str, place: str, index: int | None = None) -> InputError:
        line = self.line(place, index)
        return InputError(f"line {line}: {message}" if line else message)

    def describe(self, place: str, index: int) -> str:
        line = self.line(place, index)
        return f"{place} (line {line})" if line else place


PLAIN_DATA = Source()


def read_layout(rules: Rules, layout: Layout, source: Source = PLAIN_DATA) -> Records:
    """An array of one POSITION record, or an InputError that says what is wrong with the layout, and where."""
    _check_keys(rules, layout)
    piles = _read_piles(rules, layout, source)
    _check_foundations(rules, piles, source)
    _check_reserve(rules, piles["reserve"], source)
    missing = _missing_cards(rules, piles, source)
    if layout.keys().isdisjoint(MID_GAME_KEYS):
        _check_dealt_sizes(rules, piles, missing, source)
    _check_none_is_lost(piles, missing, source)
    face_down = _face_down_counts(rules, layout, piles, source)
    stand_ins = iter(missing)
    piles = {place: [next(stand_ins) if card == _UNSEEN else card for card in cards] for place, cards in piles.items()}
    return _position(piles, face_down, *_redeals(rules, layout, source))


def read_cards(rules: AnyRules, layout: Layout, source: Source) -> _Piles:
    """The cards of each place, for a game with other columns than `read_layout` knows. They must make up the pack."""
    piles = _read_piles(rules, layout, source)
    _check_foundations(rules, piles, source)
    _check_none_is_lost(piles, _missing_cards(rules, piles, source), source)
    return piles


def _position(piles: _Piles, face_down: list[int], redeals: int, idle_redeals: int) -> Records:
    positions = np.zeros(1, POSITION)
    position = positions[0]
    for index, count in enumerate(face_down):
        cards = piles[f"t{index + 1}"]
        position["hidden"][index, :count] = cards[:count]
        position["face_up"][index] = sum(1 << card for card in cards[count:])
    position["face_down"][: len(face_down)] = face_down
    position["face_down_total"] = sum(face_down)
    for top in piles["up"]:
        for card in _cards_at("up", top):
            is_second_copy = position["up"] & (1 << card)
            position["up_twice" if is_second_copy else "up"] |= 1 << card
    position["down"] = sum(1 << card for top in piles["down"] for card in _cards_at("down", top))
    position["reserve"][: len(piles["reserve"])] = piles["reserve"]
    position["reserve_size"] = len(piles["reserve"])
    position["redeals"] = redeals
    position["idle_redeals"] = idle_redeals
    talon = piles["waste"] + piles["stock"]
    position["talon"][: len(talon)] = talon
    position["talon_size"] = len(talon)
    position["waste_size"] = len(piles["waste"])
    position["talon_seen"] = len(talon) if redeals else len(piles["waste"])
    return positions


def write_layout(rules: Rules, position: np.void) -> dict[str, Any]:
    """The layout of a position. Keys that describe mid-game appear only where they say something."""
    face_down = position["face_down"][: rules.columns].tolist()
    talon = [CARD_NAMES[card] for card in position["talon"][: position["talon_size"]]]
    layout: dict[str, Any] = {
        "tableau": [
            [CARD_NAMES[card] for card in position["hidden"][index, :count]] + names_in(position["face_up"][index])
            for index, count in enumerate(face_down)
        ],
        "stock": talon[position["waste_size"] :],
    }
    dealt = all(len(cards) == index + 1 == face_down[index] + 1 for index, cards in enumerate(layout["tableau"]))
    tops = {
        "up": _pile_tops(position["up"], 0) + _pile_tops(position["up_twice"], 0),
        "down": _pile_tops(position["down"], -1),
    }
    mid_game = {
        "face_down": None if dealt else face_down,
        "waste": talon[: position["waste_size"]],
        "foundations": {direction: cards for direction, cards in tops.items() if cards},
        "reserve": [CARD_NAMES[card] for card in position["reserve"][: position["reserve_size"]]],
        "redeals": int(position["redeals"]),
        "idle_redeals": int(position["idle_redeals"]),
    }
    return layout | {key: value for key, value in mid_game.items() if value}


def _pile_tops(piles: int, end: int) -> list[str]:
    by_suit = ([name for name in names_in(piles) if name.endswith(suit)] for suit in SUIT_NAMES)
    return [pile[end] for pile in by_suit if pile]


def _check_keys(rules: Rules, layout: Any) -> None:
    if not isinstance(layout, Mapping):
        raise InputError(f"A layout is a dict with 'tableau' and 'stock', not {brief(layout)}")
    for key in layout:
        if key not in _FILE_STAMP:
            one_of("layout key", key, _KEYS)
    for key in ("tableau", "stock"):
        if key not in layout:
            raise InputError(f"The layout has no {key!r}. It needs 'tableau' and 'stock'; the stock may be [].")
    if get_rules(layout.get("variant", rules)) != rules:
        raise InputError(f"The layout is for {layout['variant']}, not {rules.name}")


def _list(what: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise InputError(f"{what} must be a list, not {brief(value)}")
    if len(value) > MAX_CARDS:
        raise InputError(f"{what} has {len(value):,} entries, and no game has more than {MAX_CARDS} cards")
    return value


def _column_names(count: int) -> list[str]:
    return [f"t{number}" for number in range(1, count + 1)]


def _read_piles(rules: AnyRules, layout: Layout, source: Source) -> _Piles:
    columns = _list("tableau", layout["tableau"])
    if len(columns) != rules.columns:
        raise source.error(
            f"{rules.name} has {rules.columns} columns, not {len(columns)}. "
            "Check the variant, and give empty columns too.",
            f"t{min(len(columns), rules.columns + 1)}" if columns else "tableau",
        )
    foundations = layout.get("foundations") or {}
    if not isinstance(foundations, Mapping):
        raise InputError(
            "foundations gives the top card of each pile, such as {'up': ['3C', 'AH'], 'down': ['QS']}, "
            f"not {brief(foundations)}"
        )
    for direction in foundations:
        one_of("kind of foundation", direction, FOUNDATIONS)
    names = dict(zip(_column_names(rules.columns), columns, strict=True))
    names |= {place: layout.get(place, []) for place in ("stock", "waste", "reserve")}
    names |= {direction: foundations.get(direction, []) for direction in FOUNDATIONS}
    return {
        place: [_card(name, place, index, source) for index, name in enumerate(_list(place, listed))]
        for place, listed in names.items()
    }


def _card(name: Any, place: str, index: int, source: Source) -> int:
    try:
        return _UNSEEN if source.allows_unknown and name == UNKNOWN else parse_card(name)
    except InputError as error:
        raise source.error(f"in {place}, {error}.", place, index) from None


def _cards_at(place: str, card: int) -> Sequence[int]:
    """The card, and on a foundation those under it."""
    if place == "up":
        return range(card % SUITS, card + 1, SUITS)
    return range(card, DECK, SUITS) if place == "down" else [card]


def _check_foundations(rules: AnyRules, piles: _Piles, source: Source) -> None:
    for direction, most in (("up", rules.decks), ("down", int(rules.two_way))):
        for index, top in enumerate(piles[direction]):
            if top == _UNSEEN:
                fault = f"{UNKNOWN} cannot be in {direction}: its cards have been seen."
            elif most == 0:
                fault = f"{CARD_NAMES[top]} cannot be in {direction}: {rules.name} has no King-down foundations."
            elif sum(earlier % SUITS == top % SUITS for earlier in piles[direction][:index]) == most:
                fault = f"{CARD_NAMES[top]} is one too many of its suit in {direction}. Name only each pile's top."
            else:
                continue
            raise source.error(fault, direction, index)


def _check_reserve(rules: AnyRules, cards: list[int], source: Source) -> None:
    if cards and not rules.reserve:
        raise source.error(f"{rules.name} has no reserve. Check the variant.", "reserve")
    if len(cards) > rules.reserve:
        raise source.error(f"the reserve has {len(cards)} cards, and holds at most {rules.reserve}.", "reserve")
    for index, card in enumerate(cards):
        if card == _UNSEEN or not KINGS & (1 << card):
            name = UNKNOWN if card == _UNSEEN else CARD_NAMES[card]
            raise source.error(f"{name} cannot be in the reserve, which holds only Kings, face up.", "reserve", index)


def _unseen_spots(piles: _Piles) -> list[tuple[str, int]]:
    return [(place, index) for place, cards in piles.items() for index, card in enumerate(cards) if card == _UNSEEN]


def _missing_cards(rules: AnyRules, piles: _Piles, source: Source) -> list[int]:
    """The cards that the layout does not name. One that it names too often is refused."""
    named = [
        (card, (place, index))
        for place, cards in piles.items()
        for index, top in enumerate(cards)
        if top != _UNSEEN
        for card in _cards_at(place, top)
    ]
    pack = Counter(list(range(DECK)) * rules.decks)
    missing = sorted((pack - Counter(card for card, _ in named)).elements())
    spots: dict[int, list[tuple[str, int]]] = {}
    for card, spot in sorted(named, key=lambda each: source.line(*each[1])):
        earlier = spots.setdefault(card, [])
        if len(earlier) == rules.decks:
            where = " and ".join(itertools.starmap(source.describe, earlier))
            fault = f"{CARD_NAMES[card]} in {spot[0]} is one too many: it is already in {where}."
            raise source.error(f"{fault} {_name_missing(piles, missing)}".strip(), *spot)
        earlier.append(spot)
    return missing


def _name_missing(piles: _Piles, missing: list[int]) -> str:
    """A sentence that names the missing cards, unless they may be the unseen ones."""
    if not missing or _unseen_spots(piles):
        return ""
    names = " ".join(CARD_NAMES[card] for card in missing[:12]) + (" ..." if missing[12:] else "")
    return f"{names} {'are' if missing[1:] else 'is'} missing."


def _check_dealt_sizes(rules: Rules, piles: _Piles, missing: list[int], source: Source) -> None:
    for size, place in [*enumerate(_column_names(rules.columns), 1), (rules.stock_size, "stock")]:
        count = len(piles[place])
        if count != size:
            remedy = _name_missing(piles, missing) or f"For a position in mid-game, {source.face_down_remedy}."
            cards = "1 card" if count == 1 else f"{count} cards"
            raise source.error(f"{place} has {cards}, and a new deal has {size} there. {remedy}", place)


def _check_none_is_lost(piles: _Piles, missing: list[int], source: Source) -> None:
    unseen = _unseen_spots(piles)
    if missing and not unseen:
        otherwise = f", or {UNKNOWN} if it is unseen" if source.allows_unknown else ""
        raise source.error(f"{_name_missing(piles, missing)} Add each where it lies{otherwise}.", "stock")
    if len(unseen) != len(missing):
        raise source.error(
            f"the file has {UNKNOWN} {len(unseen)} times, but leaves {len(missing)} cards unnamed. "
            "Count the stock and the face-down cards again, and check the waste and the foundations.",
            *unseen[-1],
        )


def _face_down_counts(rules: Rules, layout: Layout, piles: _Piles, source: Source) -> list[int]:
    places = _column_names(rules.columns)
    given = _list("face_down", layout.get("face_down", [max(len(piles[place]) - 1, 0) for place in places]))
    if len(given) != len(places):
        fault = f"face_down needs one count for each of the {len(places)} columns, not {len(given)}."
        raise source.error(fault, "face_down")
    counts = []
    for place, count in zip(places, given, strict=True):
        counts.append(_count(f"the face-down count of {place}", count, MAX_FACE_DOWN, place, source))
        _check_column(place, piles[place], counts[-1], source)
    return counts


def _check_column(place: str, cards: list[int], face_down: int, source: Source) -> None:
    if face_down and face_down >= len(cards):
        raise source.error(f"{place} has no face-up card. A column's last card is face up: name it.", place)
    if _UNSEEN in cards[face_down:]:
        fault = f"{UNKNOWN} lies face up in {place}. Name it, or {source.face_down_remedy}."
        raise source.error(fault, place, cards.index(_UNSEEN, face_down))
    for index, (parent, child) in enumerate(itertools.pairwise(cards[face_down:]), face_down + 1):
        if not _builds_on(child, parent):
            fault = (
                f"{CARD_NAMES[child]} cannot lie face up on {CARD_NAMES[parent]} in {place}: face-up cards go down "
                f"by one in alternating colours. Check both, or {source.face_down_remedy}."
            )
            raise source.error(fault, place, index)


def _builds_on(child: int, parent: int) -> bool:
    one_lower = child // SUITS == parent // SUITS - 1
    return one_lower and _is_red(child) != _is_red(parent)


def _is_red(card: int) -> bool:
    return bool(RED & (1 << card))


def _redeals(rules: Rules, layout: Layout, source: Source) -> tuple[int, int]:
    most = _MOST_REDEALS if rules.passes is None else rules.passes - 1
    redeals = _count("redeals", layout.get("redeals", 0), most, "redeals", source)
    return redeals, _count("idle_redeals", layout.get("idle_redeals", 0), redeals, "idle_redeals", source)


def _count(what: str, value: Any, most: int, place: str, source: Source) -> int:
    try:
        return whole_number(what, value, 0, most)
    except InputError as error:
        raise source.error(f"{error}.", place) from None
