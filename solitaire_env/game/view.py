"""What the player can see of a position, in card names. Boards, pictures and messages are made from it."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from solitaire_env.game.layouts import UNKNOWN, write_layout
from solitaire_env.game.notation import PLACES, SUIT_NAMES, Move
from solitaire_env.game.rules import RANK_NAMES, Rules


@dataclass(frozen=True)
class Foundation:
    direction: str  # "up" or "down"
    suit: str
    top: str | None


@dataclass(frozen=True)
class View:
    rules: Rules
    face_down: tuple[int, ...]
    face_up: tuple[tuple[str, ...], ...]  # each column's run, from its lead to its top
    waste: tuple[str, ...]  # bottom first
    stock: tuple[str | None, ...]  # first drawn first; None for a card not yet seen
    foundations: tuple[Foundation, ...]
    redeals: int
    reserve: tuple[str, ...]  # bottom first

    @property
    def pass_label(self) -> str:
        return f"pass {self.redeals + 1}" + (f" of {self.rules.passes}" if self.rules.passes else "")


def view_of_position(rules: Rules, position: np.void) -> View:
    layout = write_layout(rules, position)
    face_down = tuple(position["face_down"][: rules.columns].tolist())
    seen = position["talon_seen"] - position["waste_size"]
    foundations = []
    for direction, piles in (("up", rules.decks), ("down", int(rules.two_way))):
        for suit in SUIT_NAMES:
            tops = [top for top in layout.get("foundations", {}).get(direction, []) if top.endswith(suit)]
            foundations += [Foundation(direction, suit, top) for top in [*tops, None, None][:piles]]
    return View(
        rules=rules,
        face_down=face_down,
        face_up=tuple(tuple(cards[count:]) for cards, count in zip(layout["tableau"], face_down, strict=True)),
        waste=tuple(layout.get("waste", ())),
        stock=tuple(card if index < seen else None for index, card in enumerate(layout["stock"])),
        foundations=tuple(foundations),
        redeals=int(position["redeals"]),
        reserve=tuple(layout.get("reserve", ())),
    )


def with_forgotten(view: View, places: Collection[int]) -> View:
    """The view with some talon cards unknown. `places` count from the bottom of the waste and on through the stock."""
    waste = tuple(UNKNOWN if place in places else card for place, card in enumerate(view.waste))
    stock = tuple(None if place in places else card for place, card in enumerate(view.stock, len(view.waste)))
    return dataclasses.replace(view, waste=waste, stock=stock)


# Put into words why the engine refused a move. Nothing here decides a rule or names an unseen card.

_RANK_WORDS = "Ace Two Three Four Five Six Seven Eight Nine Ten Jack Queen King".split()  # noqa: SIM905


def why_illegal(view: View, move: Move) -> str:
    if move.card is None or move.source is None or move.target is None:
        return "the stock is empty and no pass is left" if view.waste else "the stock and the waste are empty"
    for place in (move.source, move.target):
        if place.startswith("t") and PLACES[place] >= view.rules.columns:
            return f"there are only {view.rules.columns} columns"
        if place == "down" and not view.rules.two_way:
            return f"{view.rules.name} has no King-down foundations"
        if place == "r" and not view.rules.reserve:
            return f"{view.rules.name} has no reserve"
    if move.target == "w":
        return "only a draw puts cards on the waste"
    if move.source == move.target:
        return "it has to go somewhere else"
    return _why_not_free(view, move.card, move.source, move.target) or _why_no_fit(view, move.card, move.target)


def _why_not_free(view: View, card: str, source: str, target: str) -> str | None:
    if source == "w":
        if not view.waste:
            return "the waste is empty"
        return None if view.waste[-1] == card else f"the top of the waste is {view.waste[-1]}"
    if source == "r":
        if not view.reserve:
            return "the reserve is empty"
        return None if view.reserve[-1] == card else f"the top of the reserve is {view.reserve[-1]}"
    if source in ("up", "down"):
        on_top = any(pile.direction == source and pile.top == card for pile in view.foundations)
        return None if on_top else f"{card} is not on top of a foundation built {source}"
    run = view.face_up[PLACES[source]]
    if card not in run:
        return f"{card} is not face up in {source}"
    if target in ("up", "down") and card != run[-1]:
        return f"{card} is covered by {run[-1]}, and cards go to a foundation one at a time"
    if target == "r" and card != run[-1]:
        return f"{card} is covered by {run[-1]}, and a card goes to the reserve alone"
    return None


def _why_no_fit(view: View, card: str, target: str) -> str:
    if target == "r":
        return "the reserve is full" if card.startswith("K") else "the reserve takes only Kings"
    if target in ("up", "down"):
        order = RANK_NAMES if target == "up" else RANK_NAMES[::-1]
        tops = [pile.top for pile in view.foundations if (pile.direction, pile.suit) == (target, card[1])]
        heights = {order.index(top[0]) + 1 if top else 0 for top in tops}
        needed = [order[height] + card[1] for height in sorted(heights) if height < len(order)]
        return f"that suit's foundation needs {' or '.join(needed)} next"
    run = view.face_up[PLACES[target]]
    if not run:
        return f"an empty column takes only {a_rank(RANK_NAMES.index(view.rules.fill))}"
    top_rank = RANK_NAMES.index(run[-1][0])
    if top_rank == 0:
        return "nothing can be built on an Ace"
    colour = "black" if run[-1][1] in "DH" else "red"
    return f"{run[-1]} takes a {colour} {_RANK_WORDS[top_rank - 1]}"


def a_rank(rank: int) -> str:
    word = _RANK_WORDS[rank]
    return f"an {word}" if word[0] in "AE" else f"a {word}"
