"""Turn a layout, the plain-data form of a position, into the engine's record and back."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine.cardsets import DECK, RED, SUITS
from solitaire_env.engine.records import MAX_CARDS, MAX_FACE_DOWN, POSITION, Records
from solitaire_env.errors import InputError
from solitaire_env.game.checks import brief, one_of, whole_number
from solitaire_env.game.notation import CARD_NAMES, SUIT_NAMES, names_in, parse_card
from solitaire_env.game.rules import Rules, get_rules

Layout: TypeAlias = Mapping[str, Any]

_KEYS = ("tableau", "stock", "face_down", "waste", "foundations", "redeals", "idle_redeals", "variant")
_FILE_STAMP = ("format", "version")  # so that a JSON deal file is a layout as it stands
_MOST_REDEALS = 10**9


def read_layout(rules: Rules, layout: Layout) -> Records:
    """An array of one POSITION record, or a ValueError that says what is wrong with the layout."""
    _check_keys(rules, layout)
    columns = [_cards(f"t{index + 1}", cards) for index, cards in enumerate(_columns(rules, layout))]
    waste, stock = _cards("waste", layout.get("waste", [])), _cards("stock", layout["stock"])
    up, down = _foundation_piles(rules, layout.get("foundations") or {})
    _check_every_card(rules, [*columns, waste, stock, *up, *down])

    positions = np.zeros(1, POSITION)
    position = positions[0]
    for index, face_down in enumerate(_face_down_counts(layout, columns)):
        _place_column(position, index, columns[index], face_down)
    for card in itertools.chain(*up):
        position["up_twice" if position["up"] >> card & 1 else "up"] |= 1 << card
    position["down"] = _card_set(list(itertools.chain(*down)))

    most_redeals = _MOST_REDEALS if rules.passes is None else rules.passes - 1
    redeals = position["redeals"] = whole_number("redeals", layout.get("redeals", 0), 0, most_redeals)
    position["idle_redeals"] = whole_number("idle_redeals", layout.get("idle_redeals", 0), 0, redeals)
    talon = waste + stock
    position["talon"][: len(talon)] = talon
    position["talon_size"], position["waste_size"] = len(talon), len(waste)
    position["talon_seen"] = len(talon) if redeals else len(waste)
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


def _columns(rules: Rules, layout: Layout) -> Sequence[Any]:
    columns = _list("tableau", layout["tableau"])
    if len(columns) != rules.columns:
        raise InputError(f"{rules.name} has {rules.columns} columns, but the layout has {len(columns)}")
    return columns


def _cards(place: str, names: Any) -> list[int]:
    names = _list(place, names)
    try:
        return [parse_card(name) for name in names]
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _card_set(cards: list[int]) -> int:
    return sum(1 << card for card in cards)


def _foundation_piles(rules: Rules, foundations: Any) -> tuple[list[list[int]], list[list[int]]]:
    if not isinstance(foundations, Mapping):
        raise InputError(
            "foundations gives the top card of each pile, such as {'up': ['3C', 'AH'], 'down': ['QS']}, "
            f"not {brief(foundations)}"
        )
    for direction in foundations:
        one_of("kind of foundation", direction, ("up", "down"))
    up, down = (_cards(direction, foundations.get(direction, [])) for direction in ("up", "down"))
    for direction, tops, most in (("up", up, rules.decks), ("down", down, int(rules.two_way))):
        for suit, count in Counter(top % SUITS for top in tops).items():
            if count > most:
                named = " ".join(CARD_NAMES[top] for top in tops if top % SUITS == suit)
                raise InputError(
                    f"{direction}: {rules.name} has {most} such foundation(s) for each suit, "
                    f"but the layout gives {named}. Name only the top card of each pile."
                )
    return [list(range(top % SUITS, top + 1, SUITS)) for top in up], [list(range(top, DECK, SUITS)) for top in down]


def _check_every_card(rules: Rules, piles: list[list[int]]) -> None:
    held, needed = Counter(itertools.chain(*piles)), Counter(list(range(DECK)) * rules.decks)
    faults = [
        f"{verb} {' '.join(CARD_NAMES[card] for card in sorted(cards.elements()))}"
        for verb, cards in (("lacks", needed - held), ("repeats", held - needed))
        if cards
    ]
    if faults:
        times = "once" if rules.decks == 1 else "twice"
        raise InputError(f"The layout {' and '.join(faults)}. In {rules.name} each card appears {times}.")


def _face_down_counts(layout: Layout, columns: list[list[int]]) -> list[int]:
    most = [max(len(cards) - 1, 0) for cards in columns]
    if "face_down" not in layout and layout.keys().isdisjoint({"waste", "foundations", "redeals"}):
        for index, cards in enumerate(columns):
            if len(cards) != index + 1:
                raise InputError(
                    f"t{index + 1} has {len(cards)} cards, and a new deal has {index + 1} there. "
                    "For a position in mid-game, give face_down."
                )
    counts = _list("face_down", layout.get("face_down", most))
    if len(counts) != len(columns):
        raise InputError(f"face_down needs one count for each of the {len(columns)} columns, not {len(counts)}")
    return [
        whole_number(f"t{index + 1}: the face-down count", count, 0, min(most[index], MAX_FACE_DOWN))
        for index, count in enumerate(counts)
    ]


def _place_column(position: np.void, index: int, cards: list[int], face_down: int) -> None:
    run = cards[face_down:]
    for parent, child in itertools.pairwise(run):
        if parent // SUITS != child // SUITS + 1 or RED >> parent & 1 == RED >> child & 1:
            raise InputError(
                f"t{index + 1}: {CARD_NAMES[child]} cannot lie face up on {CARD_NAMES[parent]}. "
                "Face-up cards go down by one in alternating colours; check which cards are face down."
            )
    position["hidden"][index, :face_down] = cards[:face_down]
    position["face_up"][index], position["face_down"][index] = _card_set(run), face_down
    position["face_down_total"] += face_down
