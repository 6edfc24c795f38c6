"""Vector instructions for the network and its inputs. They work only inside kernels."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from solitaire_env.engine.lowlevel.intrinsics import broadcast

_FLOAT, _WORD = ir.FloatType(), ir.IntType(64)


def _declare_spread(typing_context: Any, word: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = ir.VectorType(_FLOAT, 8)
        values = builder.uitofp(builder.bitcast(args[0], ir.VectorType(ir.IntType(8), 8)), floats)
        builder.store(values, builder.bitcast(args[1], floats.as_pointer()), align=4)
        return context.get_dummy_value()

    return (numba.void(numba.int64, record), emit) if record.size == 32 else None


spread_bytes = cast(Callable[[int, Any], None], intrinsic(_declare_spread))
"""`spread_bytes(word, record)` writes a word's eight bytes, lowest first, to a record of eight floats."""


def _each_nonzero(builder: Any, values: Any, count: int) -> Iterator[Any]:
    """Emit loops over the indices of the floats that are not zero. The caller emits each loop's body."""
    for first in range(0, count, _WORD.width):
        block = ir.VectorType(_FLOAT, min(count - first, _WORD.width))
        loaded = builder.load(builder.bitcast(builder.gep(values, [_WORD(first)]), block.as_pointer()), align=4)
        bits = builder.bitcast(builder.fcmp_ordered("!=", loaded, block(None)), ir.IntType(block.count))
        left = cgutils.alloca_once_value(builder, builder.zext(bits, _WORD))
        with cgutils.for_range(builder, builder.ctpop(builder.load(left))):
            indices = builder.load(left)
            builder.store(builder.and_(indices, builder.sub(indices, _WORD(1))), left)
            yield builder.add(builder.cttz(indices, cgutils.true_bit), _WORD(first))


def _declare_layer(typing_context: Any, inputs: Any, weights: Any, start: Any, out: Any, rectify: Any) -> Any:
    rows, width = weights.shape
    row_type = ir.VectorType(_FLOAT, width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        inputs, weights, start, out = (
            value if isinstance(kind, numba.types.Record) else context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:4], args[:4], strict=True)
        )

        def row_at(pointer: Any, index: Any) -> Any:
            element = builder.gep(pointer, [builder.mul(index, index.type(width))])
            return builder.bitcast(element, row_type.as_pointer())

        zero = context.get_constant(numba.intp, 0)
        total = cgutils.alloca_once_value(builder, builder.load(row_at(start, zero), align=4))
        inputs = builder.bitcast(inputs, _FLOAT.as_pointer())
        for index in _each_nonzero(builder, inputs, rows):
            value = builder.load(builder.gep(inputs, [index]))
            product = builder.fmul(broadcast(builder, value, width), builder.load(row_at(weights, index), align=4))
            builder.store(builder.fadd(builder.load(total), product), total)
        sums = builder.load(total)
        rectified = builder.select(builder.fcmp_ordered(">", sums, row_type(None)), sums, row_type(None))
        builder.store(builder.select(args[4], rectified, sums), row_at(out, zero), align=4)
        return context.get_dummy_value()

    input_bytes = inputs.size if isinstance(inputs, numba.types.Record) else inputs.nitems * 4
    fits = input_bytes == rows * 4 and start.shape == out.shape == (width,)
    return (numba.void(inputs, weights, start, out, numba.boolean), emit) if fits else None


linear_layer = cast(Callable[[Any, Any, Any, Any, bool], None], intrinsic(_declare_layer))
"""`linear_layer(inputs, weights, start, out, rectify)` sets `out = start + inputs @ weights`, then ReLU if asked.

The arrays are fields of records, so their sizes are known and the sums stay in registers. `inputs` may be a
record of floats. Most inputs are zero, and are skipped. The order of the sums is fixed, so
every machine gets the same result.
"""
