"""The values that a move's features can have together, so that a rule which says nothing can be told from others.

Moves fall into kinds by their source and their target, and each kind bounds each feature. The bounds hold for every
move in a game that began with a deal. They are not tight, so some rules that never match go unnoticed.
"""

import itertools
import math
from collections.abc import Iterator
from typing import TypeAlias

from solitaire_agents.maxims.traits import TRAITS
from solitaire_env import Rules
from solitaire_env.engine import DECK, MAX_CARDS, RANKS
from solitaire_env.game import ANY_CARD, RANK_NAMES

Bounds: TypeAlias = dict[str, range]  # by feature

_NO = range(0, 1)
_YES = range(1, 2)
_EITHER = range(0, 2)
_SOME = range(1, MAX_CARDS + 1)
_BELOW_KING = range(1, RANKS)
_KING = range(RANKS, RANKS + 1)

# The features that are 0 unless a source, or a target, says otherwise.
_FROM_NOWHERE = dict.fromkeys(
    ("draw", "draws", "from_waste", "this_pass_only", "from_foundation", "from_column", "source_depth", "deepest"), _NO
) | dict.fromkeys(("turns_card", "empties_column", "splits_run", "carried", "from_reserve"), _NO)
_TO_NOWHERE = dict.fromkeys(
    ("to_up", "to_down", "to_foundation", "next_waiting", "to_gap", "to_card", "target_depth", "covers_homeward"), _NO
) | {"to_reserve": _NO}
_NO_CARD = dict.fromkeys(("rank", "ahead", "fits_foundation", "needed", "takes_waiting", "rival_waiting"), _NO)


def plain_draw(rules: Rules) -> Bounds:
    return _intersection(_table(rules), _FROM_NOWHERE | _TO_NOWHERE | _NO_CARD | {"draw": _YES})


def card_moves(rules: Rules) -> Iterator[Bounds]:
    """The bounds of each kind of move that these rules allow."""
    any_card = {"rank": range(1, RANKS + 1)}
    for source, target in itertools.product(_sources(rules), _targets(rules)):
        crosses_foundations = source["from_foundation"] == target["to_foundation"] == _YES
        stays_in_reserve = source["from_reserve"] == target["to_reserve"] == _YES
        if stays_in_reserve or (crosses_foundations and not rules.two_way):
            continue
        bounds = _intersection(_table(rules), any_card, source, target)
        if all(bounds.values()):
            yield bounds


def _table(rules: Rules) -> Bounds:
    """The limits that the rules set."""
    cards = rules.decks * DECK
    stock = cards - sum(range(rules.columns + 1))
    bounds = {
        "face_down": range(sum(range(rules.columns)) + 1),
        "source_depth": range(rules.columns),
        "target_depth": range(rules.columns),
        "stock": range(stock + 1),
        "waste": range(stock + 1),
        "draws": range(2 * math.ceil(stock / rules.draw) + 2),
        "home": range(cards),
        "gaps": range(rules.columns + 1),
    }
    if rules.passes is None:
        bounds["last_pass"] = _NO
    if rules.passes == 1:
        bounds["last_pass"] = _YES
    if rules.draw == 1:
        bounds["this_pass_only"] = _NO
    return bounds


def _sources(rules: Rules) -> Iterator[Bounds]:
    waste = _FROM_NOWHERE | {"from_waste": _YES, "this_pass_only": _EITHER}
    yield waste | {"waste": _SOME, "waste_fits": _YES}
    yield waste | {"draw": _YES, "draws": _SOME}
    column = _FROM_NOWHERE | {"from_column": _YES, "deepest": _EITHER, "carried": TRAITS["carried"].values}
    yield column | {"turns_card": _YES, "source_depth": _SOME, "face_down": _SOME}
    yield column | {"empties_column": _YES}
    yield column | {"splits_run": _YES, "source_depth": TRAITS["source_depth"].values, "rank": _BELOW_KING}
    yield _FROM_NOWHERE | {"from_foundation": _YES, "home": _SOME}
    if rules.slide:
        yield column | {"turns_card": _YES, "face_down": _SOME}
    if rules.reserve:
        yield _FROM_NOWHERE | {"from_reserve": _YES, "rank": _KING}


def _targets(rules: Rules) -> Iterator[Bounds]:
    home = _TO_NOWHERE | {"to_foundation": _YES, "fits_foundation": _YES, "next_waiting": _EITHER, "carried": _NO}
    yield home | {"to_up": _YES}
    if rules.two_way:
        yield home | {"to_down": _YES}
    if rules.reserve:
        yield _TO_NOWHERE | {"to_reserve": _YES, "rank": _KING, "carried": _NO}
    gap = _TO_NOWHERE | {"to_gap": _YES, "gaps": _SOME}
    if rules.fill != ANY_CARD:
        rank = RANK_NAMES.index(rules.fill) + 1
        gap["rank"] = range(rank, rank + 1)
    yield gap
    yield _TO_NOWHERE | {
        "to_card": _YES,
        "rank": _BELOW_KING,
        "target_depth": TRAITS["target_depth"].values,
        "covers_homeward": _EITHER,
    }


def _intersection(*all_bounds: Bounds) -> Bounds:
    """The values of every feature that all these bounds allow."""
    common = {name: trait.values for name, trait in TRAITS.items()}
    for bounds in all_bounds:
        for name, values in bounds.items():
            common[name] = range(max(common[name].start, values.start), min(common[name].stop, values.stop))
    return common
