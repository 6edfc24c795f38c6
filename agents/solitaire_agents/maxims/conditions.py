"""Turn a condition, given as text or as a function of arrays, into a maxim's table of truth."""

import ast
import functools
import inspect
import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.maxims.narrowing import MAXIM, MOST_CASES
from solitaire_agents.maxims.traits import TRAITS
from solitaire_agents.references import error_in_brief
from solitaire_env import InputError
from solitaire_env.engine import Records
from solitaire_env.game import brief, one_of

Condition: TypeAlias = str | Callable[..., Any]

_LONGEST_TEXT, _LARGEST_NUMBER = 500, 1000
_CONSTANTS = {"true": True, "false": False, "ace": 1, "jack": 11, "queen": 12, "king": 13}
_SPELLINGS = {r"(?<![<>!=])=(?!=)": "==", r"&&?": " and ", r"\|\|?": " or ", r"!(?!=)|~": " not ", "≤": "<=", "≥": ">="}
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
        self._names, self.shape = names, [len(TRAITS[name].values) for name in names]

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, name: str) -> Any:
        if one_of("feature", name, TRAITS) not in self._names:
            raise _UnlistedTraitError(name)
        values = np.array(TRAITS[name].values, np.int32 if len(TRAITS[name].values) > 2 else np.bool_)
        along_axis = values.reshape([-1 if each == name else 1 for each in self._names])
        return np.broadcast_to(along_axis, self.shape).flatten()

    __getattr__ = __getitem__


def maxim_from(condition: Condition, prefers: bool) -> Records:
    """An array of one MAXIM record."""
    holds, names = _as_function(condition), list[str]()
    while True:
        cases = _Cases(names)
        if len(cases) > MOST_CASES:
            raise InputError(
                f"The features {', '.join(names)} have over {MOST_CASES:,} combinations, the limit for one rule. "
                "Use fewer counts, or split the rule in two."
            )
        try:
            truth = _truth(holds, cases)
            break
        except _UnlistedTraitError as unlisted:
            names += unlisted.args
    maxims, bits = np.zeros(1, MAXIM), np.packbits(truth, bitorder="little")
    strides = {name: math.prod(cases.shape[index + 1 :]) for index, name in enumerate(names)}
    maxims["strides"] = [strides.get(name, 0) for name in TRAITS]
    maxims["origin"] = sum(stride * TRAITS[name].values.start for name, stride in strides.items())
    maxims["prefers"], maxims["names_draw"], maxims["truth"][0, : len(bits)] = prefers, "draw" in names, bits
    return maxims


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
    names = [name for name, each in inspect.signature(condition).parameters.items() if each.default is each.empty]
    if len(names) == 1 and names[0] not in TRAITS:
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
            return -1 * _value(operand, cases)
        case ast.BoolOp(op=joiner, values=parts):
            join = operator.and_ if isinstance(joiner, ast.And) else operator.or_
            return functools.reduce(join, (_condition(part, cases) for part in parts))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](1 * _value(left, cases), 1 * _value(right, cases))
        case ast.Compare(
            left=left, ops=[ast.In() | ast.NotIn() as sign], comparators=[ast.Tuple() | ast.List() as among]
        ):
            value, members = _value(left, cases), (_value(each, cases) for each in among.elts)
            return functools.reduce(operator.or_, (value == each for each in members), False) != isinstance(
                sign, ast.NotIn
            )
        case ast.Compare(left=left, ops=signs, comparators=others) if all(type(sign) in _OPERATORS for sign in signs):
            values = [_value(each, cases) for each in (left, *others)]
            links = (_OPERATORS[type(sign)](*values[index : index + 2]) for index, sign in enumerate(signs))
            return functools.reduce(operator.and_, links)
    raise InputError(f"A rule cannot hold {brief(ast.unparse(node))}. {_EXAMPLE}")
