"""`short_range`: `range` for loops over a few columns or cards.

LLVM would vectorise such loops with gathers and scatters, which makes a step about twice as slow.
"""

from collections.abc import Callable, Iterable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model


class _ShortRange(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("short_range", types.int64)


@register_model(_ShortRange)
class _ShortRangeModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, iterator_type: Any) -> None:
        members = [("index", types.EphemeralPointer(types.int64)), ("stop", types.int64)]
        super().__init__(manager, iterator_type, members)


def _declare(typing_context: Any, stop: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        iterator = context.make_helper(builder, signature.return_type)
        iterator.index = cgutils.alloca_once_value(builder, args[0].type(0))
        iterator.stop = args[0]
        return iterator._getvalue()

    return _ShortRange()(types.int64), emit


def _emit_next(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    iterator = context.make_helper(builder, signature.args[0], args[0])
    index = builder.load(iterator.index)
    builder.assume(builder.icmp_signed(">=", index, index.type(0)))
    result.set_valid(builder.icmp_signed("<", index, iterator.stop))
    result.yield_(index)
    # Empty assembly passes the counter through unchanged, and hides from the vectoriser that it is one.
    identity = ir.InlineAsm(ir.FunctionType(index.type, [index.type]), "", "=r,0")
    builder.store(builder.call(identity, [builder.add(index, index.type(1))], attrs=("readnone",)), iterator.index)


lower_builtin("iternext", _ShortRange)(iternext_impl(RefType.UNTRACKED)(_emit_next))
short_range = cast(Callable[[int], Iterable[int]], intrinsic(_declare))
