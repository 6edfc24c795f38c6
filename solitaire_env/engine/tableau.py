"""Questions about all columns at once, each answered by a few vector instructions and no branch.

A column set is an integer with one bit for each column. `runs` is a position's `face_up` field.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from solitaire_env.engine.cardsets import CardSet
from solitaire_env.engine.records import MAX_COLUMNS, Integers

ColumnSet: TypeAlias = int

_WORD = ir.IntType(64)
_WORDS = ir.VectorType(_WORD, MAX_COLUMNS)
_Selector: TypeAlias = Callable[[Any, Any], Any]


def _whole(builder: Any, runs: Any) -> Any:
    return runs


def _tops(builder: Any, runs: Any) -> Any:
    return builder.and_(runs, builder.sub(_WORDS(None), runs))


def _leads(builder: Any, runs: Any) -> Any:
    zeros = _call(builder, "llvm.ctlz", _WORDS, builder.or_(runs, _WORDS(1)), cgutils.true_bit)
    return builder.and_(runs, builder.lshr(_WORDS(-(2**63)), zeros))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{MAX_COLUMNS}i64"), args)


def _load(context: Any, builder: Any, signature: Any, runs: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, runs).data
    return builder.load(builder.bitcast(data, _WORDS.as_pointer()), align=8)


def _union(select: _Selector) -> Callable[[Integers], CardSet]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        selected = select(builder, _load(context, builder, signature, args[0]))
        return _call(builder, "llvm.vector.reduce.or", _WORD, selected)

    return cast(Callable[[Integers], CardSet], intrinsic(lambda typing_context, runs: (numba.int64(runs), emit)))


def _finder(select: _Selector) -> Callable[[Integers, CardSet], ColumnSet]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cards = _WORDS(None)
        for lane in range(MAX_COLUMNS):
            cards = builder.insert_element(cards, args[1], ir.IntType(32)(lane))
        found = builder.and_(select(builder, _load(context, builder, signature, args[0])), cards)
        bits = builder.bitcast(builder.icmp_unsigned("!=", found, _WORDS(None)), ir.IntType(MAX_COLUMNS))
        return builder.zext(bits, _WORD)

    finder = intrinsic(lambda typing_context, runs, cards: (numba.int64(runs, numba.int64), emit))
    return cast(Callable[[Integers, CardSet], ColumnSet], finder)


all_face_up = _union(_whole)
all_tops = _union(_tops)
all_leads = _union(_leads)
columns_holding = _finder(_whole)
columns_topped_by = _finder(_tops)
columns_led_by = _finder(_leads)
