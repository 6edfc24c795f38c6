"""Questions about all columns at once, each answered by a few vector instructions and no branch.

A column set is an integer with one bit for each column. `runs` is a position's `face_up` field.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from solitaire_env.engine.lowlevel.intrinsics import broadcast

ColumnSet: TypeAlias = int
_Runs: TypeAlias = NDArray[np.int64]

_WORD = ir.IntType(64)
_LANES = 8  # LLVM handles a single vector of ten poorly
_Selector: TypeAlias = Callable[[Any, Any], Any]


def _whole(builder: Any, runs: Any) -> Any:
    return runs


def _tops(builder: Any, runs: Any) -> Any:
    return builder.and_(runs, builder.sub(runs.type(None), runs))


def _leads(builder: Any, runs: Any) -> Any:
    zeros = _call(builder, "llvm.ctlz", runs.type, builder.or_(runs, runs.type(1)), cgutils.true_bit)
    return builder.and_(runs, builder.lshr(runs.type(-(2**63)), zeros))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{args[0].type.count}i64"), args
    )


def _load(context: Any, builder: Any, signature: Any, runs: Any) -> Iterator[tuple[int, Any]]:
    data = context.make_array(signature.args[0])(context, builder, runs).data
    (columns,) = signature.args[0].shape
    for first in range(0, columns, _LANES):
        width = min(columns - first, _LANES)
        block = builder.bitcast(builder.gep(data, [_WORD(first)]), ir.VectorType(_WORD, width).as_pointer())
        yield first, builder.load(block, align=8)


def _union(select: _Selector) -> Callable[[_Runs], int]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cards = _WORD(0)
        for _, runs in _load(context, builder, signature, args[0]):
            cards = builder.or_(cards, _call(builder, "llvm.vector.reduce.or", _WORD, select(builder, runs)))
        return cards

    return cast(Callable[[_Runs], int], intrinsic(lambda typing_context, runs: (numba.int64(runs), emit)))


def _finder(select: _Selector) -> Callable[[_Runs, int], ColumnSet]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        columns = _WORD(0)
        for first, runs in _load(context, builder, signature, args[0]):
            found = builder.and_(select(builder, runs), broadcast(builder, args[1], runs.type.count))
            bits = builder.bitcast(builder.icmp_unsigned("!=", found, runs.type(None)), ir.IntType(runs.type.count))
            columns = builder.or_(columns, builder.shl(builder.zext(bits, _WORD), _WORD(first)))
        return columns

    finder = intrinsic(lambda typing_context, runs, cards: (numba.int64(runs, numba.int64), emit))
    return cast(Callable[[_Runs, int], ColumnSet], finder)


all_face_up = _union(_whole)
all_tops = _union(_tops)
all_leads = _union(_leads)
columns_holding = _finder(_whole)
columns_topped_by = _finder(_tops)
columns_led_by = _finder(_leads)
