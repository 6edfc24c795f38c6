"""Machine-level operations that Numba does not offer. They work only inside kernels."""

from collections.abc import Callable, Iterable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model
from numpy.typing import NDArray


def _bit_instruction(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    def declare(typing_context: Any, value: Any) -> Any:
        return numba.int64(numba.int64), lambda context, builder, signature, args: emit(builder, args[0])

    return cast(Callable[[int], int], intrinsic(declare))


count_ones = _bit_instruction(lambda builder, value: builder.ctpop(value))
trailing_zeros = _bit_instruction(lambda builder, value: builder.cttz(value, cgutils.false_bit))
leading_zeros = _bit_instruction(lambda builder, value: builder.ctlz(value, cgutils.false_bit))


def stack_allocator(dtype: np.dtype[np.void]) -> Callable[[], Any]:
    """Make a function that gives an uninitialised record, valid until the calling kernel returns."""
    record = numba.from_dtype(dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            memory = builder.alloca(context.get_data_type(record))
        memory.align = 64
        return memory

    def declare(typing_context: Any) -> Any:
        return record(), emit

    return cast(Callable[[], Any], intrinsic(declare))


def pointer_into(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    """For the code of other intrinsics: a pointer to `width` elements of a contiguous 1-D array."""
    array = context.make_array(kind)(context, builder, array)
    if numba.config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, index, array.nitems)
        cgutils.do_boundscheck(context, builder, builder.add(index, index.type(width - 1)), array.nitems)
    return builder.gep(array.data, [index])


def record_viewer(dtype: np.dtype[np.void]) -> Callable[[Any, int], Any]:
    """Make a function that views a contiguous 1-D array, from an index on, as a record of named fields."""
    record = numba.from_dtype(dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = dtype.itemsize // (signature.args[0].dtype.bitwidth // 8)
        start = pointer_into(context, builder, signature.args[0], args[0], args[1], width)
        return builder.bitcast(start, context.get_value_type(record))

    def declare(typing_context: Any, array: Any, index: Any) -> Any:
        return record(array, numba.int64), emit

    return cast(Callable[[Any, int], Any], intrinsic(declare))


def _declare_copy(typing_context: Any, source: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[1], args[0], context.get_constant(numba.intp, source.size), 1)
        return context.get_dummy_value()

    return (numba.void(source, target), emit) if source == target else None


copy_record = cast(Callable[[Any, Any], None], intrinsic(_declare_copy))
"""`copy_record(source, target)` overwrites one record with another of the same type."""


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    """For the code of other intrinsics: a vector with the value in every lane."""
    index = ir.IntType(32)
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, lanes)(None))


def _declare_floats(typing_context: Any, record: Any) -> Any:
    floats = numba.float32[::1]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(floats)(context, builder)
        width = context.get_constant(numba.intp, 4)
        data = builder.bitcast(args[0], array.data.type)
        shape = [context.get_constant(numba.intp, record.size // 4)]
        context.populate_array(array, data=data, shape=shape, strides=[width], itemsize=width, meminfo=None)
        return array._getvalue()

    return floats(record), emit


floats_of = cast(Callable[[Any], NDArray[np.float32]], intrinsic(_declare_floats))
"""`floats_of(record)` views a record of float32 fields as an array."""


def _emit_prefetch(builder: Any, start: Any, size: int) -> None:
    word = ir.IntType(32)
    start = builder.bitcast(start, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading = word(0)
    keep_close = word(3)
    is_data = word(1)
    cache_line = 64
    for offset in range(0, size, cache_line):
        builder.call(prefetch, [builder.gep(start, [word(offset)]), for_reading, keep_close, is_data])


def _declare_prefetch(typing_context: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _emit_prefetch(builder, args[0], record.size)
        return context.get_dummy_value()

    return numba.void(record), emit


prefetch_record = cast(Callable[[Any], None], intrinsic(_declare_prefetch))
"""`prefetch_record(record)` starts to load a record into the cache, and does not wait for it."""


def _declare_prefetch_next(typing_context: Any, record: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(row)(context, builder, args[1])
        start = builder.bitcast(args[0], array.data.type)
        _emit_prefetch(builder, builder.gep(start, [array.nitems]), record.size)
        return context.get_dummy_value()

    return numba.void(record, row), emit


prefetch_in_next_row = cast(Callable[[Any, Any], None], intrinsic(_declare_prefetch_next))
"""`prefetch_in_next_row(record, row)`, for a record within a matrix's row, prefetches its place in the next one.

There need be no next row: a prefetch never faults.
"""


# `short_range(stop)` and `short_span(start, stop)`: `range` for loops over a few columns or cards, from 0 or more.
#
# LLVM would vectorise such loops with gathers and scatters, which makes a step about twice as slow.


class _ShortRange(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("short_range", types.int64)


@register_model(_ShortRange)
class _ShortRangeModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, iterator_type: Any) -> None:
        members = [("index", types.EphemeralPointer(types.int64)), ("stop", types.int64)]
        super().__init__(manager, iterator_type, members)


def _emit_iterator(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    *start, stop = args
    iterator = context.make_helper(builder, signature.return_type)
    iterator.index = cgutils.alloca_once_value(builder, start[0] if start else stop.type(0))
    iterator.stop = stop
    return iterator._getvalue()


def _declare_range(typing_context: Any, stop: Any) -> Any:
    return _ShortRange()(types.int64), _emit_iterator


def _declare_span(typing_context: Any, start: Any, stop: Any) -> Any:
    return _ShortRange()(types.int64, types.int64), _emit_iterator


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
short_range = cast(Callable[[int], Iterable[int]], intrinsic(_declare_range))
short_span = cast(Callable[[int, int], Iterable[int]], intrinsic(_declare_span))
