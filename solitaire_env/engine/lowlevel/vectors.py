"""Vector instructions, for the columns, the observations and the networks. They work only inside kernels."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeAlias, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from solitaire_env.engine.lowlevel.intrinsics import broadcast, pointer_into

# Questions about all columns at once, each answered by a few vector instructions and no branch.
#
# A column set is an integer with one bit for each column. `runs` is a position's `face_up` field.

ColumnSet: TypeAlias = int
_Runs: TypeAlias = NDArray[np.int64]

_WORD = ir.IntType(64)
_LANES = 8  # LLVM handles a single vector of ten poorly
_Selector: TypeAlias = Callable[[Any, Any], Any]


def _whole(builder: Any, runs: Any) -> Any:
    return runs


def _tops(builder: Any, runs: Any) -> Any:
    return builder.and_(runs, builder.sub(runs.type(None), runs))


def _covered(builder: Any, runs: Any) -> Any:
    return builder.and_(runs, builder.sub(runs, runs.type(1)))


def _leads(builder: Any, runs: Any) -> Any:
    # A card lies 2, 3, 5 or 6 bits below the one that it is built on. Few processors can find a lane's highest bit.
    near = builder.or_(builder.lshr(runs, runs.type(2)), builder.lshr(runs, runs.type(3)))
    built_on_another = builder.or_(near, builder.lshr(near, runs.type(3)))
    return builder.and_(runs, builder.not_(built_on_another))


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
columns_covering = _finder(_covered)
columns_led_by = _finder(_leads)


# Write many cards or features at once, with no branch for the processor to guess.

_FLOAT = ir.FloatType()
_HALF_WORD = ir.IntType(32)
_BYTE = ir.IntType(8)


def _store(builder: Any, vector: Any, pointer: Any) -> None:
    builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=1)


def _vector_from(builder: Any, kind: Any, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1)


def span_copier(width: int) -> Callable[[Any, int, Any, int, int], None]:
    """Make a function `(source, first, target, start, stop)` that copies to `target[start:stop]` from `source[first:]`.

    `target` has `width` bytes. It reads as many from `source`, so the record that holds that must reach far enough.
    """
    row = ir.VectorType(_BYTE, width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, first, target, start, stop = args
        source = context.make_array(signature.args[0])(context, builder, source).data
        target = pointer_into(context, builder, signature.args[2], target, _WORD(0), width)
        slots = row(list(range(width)))
        started = builder.icmp_signed(">=", slots, broadcast(builder, builder.trunc(start, _BYTE), width))
        unfinished = builder.icmp_signed("<", slots, broadcast(builder, builder.trunc(stop, _BYTE), width))
        new = _vector_from(builder, row, builder.gep(source, [builder.sub(first, start)]))
        old = _vector_from(builder, row, target)
        _store(builder, builder.select(builder.and_(started, unfinished), new, old), target)
        return context.get_dummy_value()

    def declare(typing_context: Any, source: Any, first: Any, target: Any, start: Any, stop: Any) -> Any:
        return numba.void(source, numba.int64, target, numba.int64, numba.int64), emit

    return cast(Callable[[Any, int, Any, int, int], None], intrinsic(declare))


def _declare_features(typing_context: Any, card: Any, code: Any, sets: Any, out: Any, start: Any) -> Any:
    names = list(code.fields)
    quad = ir.VectorType(_WORD, 4)
    halves = ir.VectorType(_HALF_WORD, 8)
    floats = ir.VectorType(_FLOAT, 8)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fields = builder.bitcast(args[2], _WORD.as_pointer())
        to_sign = broadcast(builder, builder.sub(_WORD(63), args[0]), 4)

        def signed_by_card(*features: int) -> Any:
            words = quad(None)
            for lane, feature in enumerate(features):
                if names[feature] in sets.fields:
                    field = builder.gep(fields, [_WORD(sets.offset(names[feature]) // 8)])
                    words = builder.insert_element(words, builder.load(field), _WORD(lane))
            return builder.bitcast(builder.shl(words, to_sign), halves)

        # In this order, one instruction picks the upper halves: none has to cross the middle of a register.
        upper_halves = halves([1, 3, 9, 11, 5, 7, 13, 15])
        signs = builder.shuffle_vector(signed_by_card(0, 1, 4, 5), signed_by_card(2, 3, 6, 7), upper_halves)
        raised = builder.icmp_signed("<", signs, halves(None))
        values = builder.select(raised, floats(1.0), _vector_from(builder, floats, args[1]))
        _store(builder, values, pointer_into(context, builder, out, args[3], args[4], len(names)))
        return context.get_dummy_value()

    return (numba.void(numba.int64, code, sets, out, numba.int64), emit) if len(names) == floats.count else None


write_features = cast(Callable[[int, Any, Any, Any, int], None], intrinsic(_declare_features))
"""`write_features(card, code, sets, out, start)` writes `code`, a record of eight floats, to `out[start:]`.

`sets` is a record of card sets. A feature becomes 1 if the set of the same name has the card.
"""


def bit_spreader(count: int) -> Callable[[int, int, Any, int], None]:
    """Make a function `(whole, half, out, start)` that writes a float for each of `count` bits to `out[start:]`.

    It is 1 for the bits of `whole`, 0.5 for the other bits of `half`, and else 0.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out = pointer_into(context, builder, signature.args[2], args[2], args[3], count)
        for first in range(0, count, _LANES):
            lanes = min(count - first, _LANES)
            skipped = first // _HALF_WORD.width * _HALF_WORD.width
            bits = ir.VectorType(_HALF_WORD, lanes)([1 << (first - skipped + lane) for lane in range(lanes)])
            values = ir.VectorType(_FLOAT, lanes)(None)
            for word, value in ((args[1], 0.5), (args[0], 1.0)):
                part = builder.trunc(builder.lshr(word, _WORD(skipped)), _HALF_WORD)
                is_set = builder.icmp_unsigned("==", builder.and_(broadcast(builder, part, lanes), bits), bits)
                values = builder.select(is_set, values.type(value), values)
            _store(builder, values, builder.gep(out, [_WORD(first)]))
        return context.get_dummy_value()

    def declare(typing_context: Any, whole: Any, half: Any, out: Any, start: Any) -> Any:
        return numba.void(numba.int64, numba.int64, out, numba.int64), emit

    return cast(Callable[[int, int, Any, int], None], intrinsic(declare))


# Vector instructions for the networks and their inputs. They work only inside kernels.


def _declare_spread(typing_context: Any, word: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = ir.VectorType(_FLOAT, 8)
        values = builder.uitofp(builder.bitcast(args[0], ir.VectorType(ir.IntType(8), 8)), floats)
        builder.store(values, builder.bitcast(args[1], floats.as_pointer()), align=4)
        return context.get_dummy_value()

    return (numba.void(numba.int64, record), emit) if record.size == 32 else None


spread_bytes = cast(Callable[[int, Any], None], intrinsic(_declare_spread))
"""`spread_bytes(word, record)` writes a word's eight bytes, lowest first, to a record of eight floats."""


def _data(context: Any, builder: Any, signature: Any, args: Any, count: int) -> list[Any]:
    """Pointers to the content of the first arguments, which are records or arrays."""
    return [
        value if isinstance(kind, numba.types.Record) else context.make_array(kind)(context, builder, value).data
        for kind, value in zip(signature.args[:count], args[:count], strict=True)
    ]


def _vector_at(builder: Any, pointer: Any, width: int, index: Any = None) -> Any:
    """A pointer to the `index`-th run of `width` elements."""
    start = pointer if index is None else builder.gep(pointer, [builder.mul(index, _WORD(width))])
    return builder.bitcast(start, ir.VectorType(pointer.type.pointee, width).as_pointer())


def _each_set_bit(builder: Any, flags: Any) -> Iterator[Any]:
    """Emit a loop over the lanes in which a vector of flags is true. The caller emits its body."""
    bits = builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _WORD)
    left = cgutils.alloca_once_value(builder, bits)
    with cgutils.for_range(builder, builder.ctpop(bits)):
        lanes = builder.load(left)
        builder.store(builder.and_(lanes, builder.sub(lanes, _WORD(1))), left)
        yield builder.cttz(lanes, cgutils.true_bit)


def _each_nonzero(builder: Any, values: Any, count: int) -> Iterator[Any]:
    for first in range(0, count, _WORD.width):
        block = _vector_at(builder, builder.gep(values, [_WORD(first)]), min(count - first, _WORD.width))
        loaded = builder.load(block, align=4)
        for lane in _each_set_bit(builder, builder.fcmp_ordered("!=", loaded, loaded.type(None))):
            yield builder.add(lane, _WORD(first))


def _declare_layer(typing_context: Any, inputs: Any, weights: Any, start: Any, out: Any, rectify: Any) -> Any:
    rows, width = weights.shape
    row_type = ir.VectorType(_FLOAT, width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        inputs, weights, start, out = _data(context, builder, signature, args, 4)
        total = cgutils.alloca_once_value(builder, builder.load(_vector_at(builder, start, width), align=4))
        inputs = builder.bitcast(inputs, _FLOAT.as_pointer())
        for index in _each_nonzero(builder, inputs, rows):
            value = builder.load(builder.gep(inputs, [index]))
            row = builder.load(_vector_at(builder, weights, width, index), align=4)
            product = builder.fmul(broadcast(builder, value, width), row)
            builder.store(builder.fadd(builder.load(total), product), total)
        sums = builder.load(total)
        rectified = builder.select(builder.fcmp_ordered(">", sums, row_type(None)), sums, row_type(None))
        builder.store(builder.select(args[4], rectified, sums), _vector_at(builder, out, width), align=4)
        return context.get_dummy_value()

    input_bytes = inputs.size if isinstance(inputs, numba.types.Record) else inputs.nitems * 4
    fits = input_bytes == rows * 4 and start.shape == out.shape == (width,)
    return (numba.void(inputs, weights, start, out, numba.boolean), emit) if fits else None


class _LinearLayer(Protocol):
    def __call__(self, inputs: Any, weights: Any, start: Any, out: Any, rectify: bool) -> None: ...


linear_layer = cast(_LinearLayer, intrinsic(_declare_layer))
"""`linear_layer(inputs, weights, start, out, rectify)` sets `out = start + inputs @ weights`, then ReLU if asked.

The arrays are fields of records, so their sizes are known and the sums stay in registers. `inputs` may be a
record of floats. Most inputs are zero, and are skipped. The order of the sums is fixed, so
every machine gets the same result.
"""


def _declare_swap(typing_context: Any, old: Any, new: Any, table: Any, start: Any, out: Any, count: Any) -> Any:
    width = table.shape[1]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        old, new, table, start, out = _data(context, builder, signature, args, 5)
        total = cgutils.alloca_once_value(builder, builder.load(_vector_at(builder, start, width), align=4))

        def row_named_by(numbers: Any, slot: Any) -> Any:
            number = builder.zext(builder.load(builder.gep(numbers, [slot])), _WORD)
            return builder.load(_vector_at(builder, table, width, number), align=4)

        with cgutils.for_range(builder, builder.udiv(args[5], _WORD(SLOT_BLOCK))) as block:
            before, after = (
                builder.load(_vector_at(builder, each, SLOT_BLOCK, block.index), align=2) for each in (old, new)
            )
            for lane in _each_set_bit(builder, builder.icmp_unsigned("!=", before, after)):
                slot = builder.add(builder.mul(block.index, _WORD(SLOT_BLOCK)), lane)
                change = builder.fsub(row_named_by(new, slot), row_named_by(old, slot))
                builder.store(builder.fadd(builder.load(total), change), total)
        builder.store(builder.load(total), _vector_at(builder, out, width), align=4)
        return context.get_dummy_value()

    fits = start.shape == out.shape == (width,)
    return (numba.void(old, new, table, start, out, numba.int64), emit) if fits else None


SLOT_BLOCK = 64
swap_rows = cast(Callable[[Any, Any, Any, Any, Any, int], None], intrinsic(_declare_swap))
"""`swap_rows(old, new, table, start, out, count)` sets `out = start + sum(table[new] - table[old])`.

`old` and `new` hold `count` uint16 row numbers, in whole `SLOT_BLOCK`s. Only the slots that differ cost anything.
"""


def _declare_add(typing_context: Any, matrix: Any, vector: Any, index: Any, factor: Any) -> Any:
    (width,) = vector.shape

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        matrix, vector = _data(context, builder, signature, args, 2)
        row = _vector_at(builder, matrix, width, args[2])
        step = builder.fmul(
            builder.load(_vector_at(builder, vector, width), align=4), broadcast(builder, args[3], width)
        )
        builder.store(builder.fadd(builder.load(row, align=4), step), row, align=4)
        return context.get_dummy_value()

    return (numba.void(matrix, vector, numba.int64, numba.float32), emit) if matrix.shape[-1] == width else None


add_to_row = cast(Callable[[Any, Any, int, Any], None], intrinsic(_declare_add))
"""`add_to_row(matrix, vector, index, factor)` is `matrix[index] += factor * vector`. A vector counts as one row."""


def _declare_dot(typing_context: Any, matrix: Any, vector: Any, index: Any) -> Any:
    (width,) = vector.shape

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        matrix, vector = _data(context, builder, signature, args, 2)
        row = builder.load(_vector_at(builder, matrix, width, args[2]), align=4)
        terms = builder.fmul(row, builder.load(_vector_at(builder, vector, width), align=4))
        while half := terms.type.count // 2:
            lanes = ir.VectorType(ir.IntType(32), half)
            low, high = (builder.shuffle_vector(terms, terms, lanes(list(range(at, at + half)))) for at in (0, half))
            terms = builder.fadd(low, high)
        return builder.extract_element(terms, _WORD(0))

    fits = matrix.shape[-1] == width and width.bit_count() == 1
    return (numba.float32(matrix, vector, numba.int64), emit) if fits else None


dot_with_row = cast(Callable[[Any, Any, int], float], intrinsic(_declare_dot))
"""`dot_with_row(matrix, vector, index)` is `matrix[index] @ vector`, summed in the same order on every machine."""
