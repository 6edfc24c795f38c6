"""Turn a rule of thumb into a truth table over its features, and find which of its cases can arise.

Moves fall into kinds by their source and their target, and each kind bounds each feature. The bounds hold for every
move in a game that began with a deal. They are not tight, so some rules that never match go unnoticed.
"""

import ast
import functools
import inspect
import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.maxims.narrowing import MAXIM, MOST_CASES, TRAITS
from solitaire_agents.references import error_in_brief
from solitaire_env import InputError, Rules
from solitaire_env.engine import DECK, MAX_CARDS, RANKS, Records
from solitaire_env.game import ANY_CARD, RANK_NAMES, brief, one_of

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


Condition: TypeAlias = str | Callable[..., Any]

_LONGEST_TEXT = 500
_LARGEST_NUMBER = 1000
_CONSTANTS = {"true": True, "false": False, "ace": 1, "jack": 11, "queen": 12, "king": 13}
_SPELLINGS = {  # patterns that people type, and the Python that they mean
    r"(?<![<>!=])=(?!=)": "==",
    r"&&?": " and ",
    r"\|\|?": " or ",
    r"!(?!=)|~": " not ",
    "≤": "<=",
    "≥": ">=",
}
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
}
_EXAMPLE = "Join features with and, or, not and comparisons, as in 'to_down and rank < 9'."


class _UnlistedTraitError(BaseException):
    """Stops a condition that reads a trait which has no column yet. A user's `except Exception` lets it by."""


class _Cases:
    """Every combination of some traits' values: an array for each, by attribute or by key."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.shape = [len(TRAITS[name].values) for name in names]

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, name: str) -> Any:
        if one_of("feature", name, TRAITS) not in self._names:
            raise _UnlistedTraitError(name)
        values = np.array(TRAITS[name].values, np.int32 if len(TRAITS[name].values) > 2 else np.bool_)
        along_axis = values.reshape([-1 if each == name else 1 for each in self._names])
        return np.broadcast_to(along_axis, self.shape).flatten()

    __getattr__ = __getitem__


class TruthTable(NamedTuple):
    """Whether a condition holds, for every combination of the features that it names."""

    names: list[str]
    holds: NDArray[np.bool_]  # with an axis for each name

    def as_maxim(self, prefers: bool) -> Records:
        """An array of one MAXIM record."""
        strides = {name: math.prod(self.holds.shape[axis + 1 :]) for axis, name in enumerate(self.names)}
        bits = np.packbits(self.holds.ravel(), bitorder="little")
        maxims = np.zeros(1, MAXIM)
        maxims["strides"] = [strides.get(name, 0) for name in TRAITS]
        maxims["origin"] = sum(stride * TRAITS[name].values.start for name, stride in strides.items())
        maxims["prefers"] = prefers
        maxims["names_draw"] = "draw" in self.names
        # To forbid a card however far off costs no draw, but to prefer it would draw all the way to it.
        maxims["may_spend_passes"] = not prefers or "draw" in self.names or "draws" in self.names
        maxims["truth"][0, : len(bits)] = bits
        return maxims

    def possible_answers(self, rules: Rules) -> set[bool]:
        """Whether it holds, for the moves that these rules allow. A plain draw counts only if it names `draw`."""
        kinds = list(card_moves(rules))
        if "draw" in self.names:
            kinds.append(plain_draw(rules))
        answers = set()
        for bounds in kinds:
            holds = self._within(bounds)
            if holds.any():
                answers.add(True)
            if not holds.all():
                answers.add(False)
        return answers

    def _within(self, bounds: Bounds) -> NDArray[np.bool_]:
        slices = []
        for name in self.names:
            lowest = TRAITS[name].values.start
            slices.append(slice(bounds[name].start - lowest, bounds[name].stop - lowest))
        return self.holds[tuple(slices)]


def truth_table(condition: Condition) -> TruthTable:
    """The features that a condition names are found by trying it: each one that it reads gets an axis."""
    holds = _as_function(condition)
    names: list[str] = []
    while True:
        cases = _Cases(names)
        if len(cases) > MOST_CASES:
            raise InputError(
                f"The features {', '.join(names)} have over {MOST_CASES:,} combinations, the limit for one rule. "
                "Use fewer counts, or split the rule in two."
            )
        try:
            return TruthTable(names, _truth(holds, cases).reshape(cases.shape))
        except _UnlistedTraitError as unlisted:
            names += unlisted.args


def _truth(holds: Callable[[_Cases], Any], cases: _Cases) -> Any:
    try:
        return np.broadcast_to(np.asarray(holds(cases)).astype(np.bool_, casting="same_kind"), len(cases))
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"A rule must give True or False for each move, as `lambda move: move.to_down & (move.rank < 9)` does. "
            f"This one failed: {error_in_brief(error)}"
        ) from error


def _as_function(condition: Condition) -> Callable[[_Cases], Any]:
    if isinstance(condition, str):
        return functools.partial(_condition, _parse(condition))
    if not callable(condition):
        raise InputError(f"A rule is text or a function of arrays, not {brief(condition)}. {_EXAMPLE}")
    parameters = inspect.signature(condition).parameters.values()
    names = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    takes_whole_move = len(names) == 1 and names[0] not in TRAITS
    if takes_whole_move:
        return condition
    return lambda cases: condition(**{name: cases[name] for name in names})


def _parse(text: str) -> ast.expr:
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"A rule has at most {_LONGEST_TEXT} characters. Split it in two.")
    plain = text.lower()
    for spelling, meant in _SPELLINGS.items():
        plain = re.sub(spelling, meant, plain)
    try:
        return ast.parse(" ".join(plain.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"Cannot read the rule {brief(text)}. {_EXAMPLE}") from None


def _condition(node: ast.expr, cases: _Cases) -> Any:
    """A count holds where it is not 0. A bare number is refused, as `rank == 7 or 8` would always hold."""
    value = _value(node, cases)
    if type(value) is int:
        raise InputError(f"{ast.unparse(node)} is a number, not a condition. Write, for example, 'rank in (7, 8)'.")
    return np.not_equal(value, 0)


def _value(node: ast.expr, cases: _Cases) -> Any:
    match node:
        case ast.Name(id=name):
            return _CONSTANTS[name] if name in _CONSTANTS else cases[name]
        case ast.Constant(value=int(number)) if number <= _LARGEST_NUMBER:
            return number
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return ~_condition(operand, cases)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_number(operand, cases)
        case ast.BoolOp(op=joiner, values=parts):
            join = operator.and_ if isinstance(joiner, ast.And) else operator.or_
            return functools.reduce(join, (_condition(part, cases) for part in parts))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_number(left, cases), _number(right, cases))
        case ast.Compare(left=left, ops=[ast.In()], comparators=[ast.Tuple() | ast.List() as among]):
            return _is_among(left, among.elts, cases)
        case ast.Compare(left=left, ops=[ast.NotIn()], comparators=[ast.Tuple() | ast.List() as among]):
            return np.logical_not(_is_among(left, among.elts, cases))
        case ast.Compare(left=left, ops=signs, comparators=others) if all(type(sign) in _OPERATORS for sign in signs):
            values = [_value(each, cases) for each in (left, *others)]
            links = (_OPERATORS[type(sign)](*values[index : index + 2]) for index, sign in enumerate(signs))
            return functools.reduce(operator.and_, links)
    raise InputError(f"A rule cannot hold {brief(ast.unparse(node))}. {_EXAMPLE}")


def _number(node: ast.expr, cases: _Cases) -> Any:
    """A value for arithmetic, in which a condition counts as 1 or 0."""
    value = _value(node, cases)
    return value.astype(np.int32) if isinstance(value, np.ndarray) else int(value)


def _is_among(node: ast.expr, members: list[ast.expr], cases: _Cases) -> Any:
    value = _value(node, cases)
    equalities = (value == _value(member, cases) for member in members)
    return functools.reduce(operator.or_, equalities, False)
