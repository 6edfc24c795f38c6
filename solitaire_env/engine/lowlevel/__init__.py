"""Every line that leans on Numba's or LLVM's internals. Look here first if a new Numba release breaks the build."""

from solitaire_env.engine.lowlevel.intrinsics import (
    copy_record,
    count_ones,
    floats_of,
    prefetch_record,
    record_viewer,
    short_range,
    stack_allocator,
    trailing_zeros,
)
from solitaire_env.engine.lowlevel.jit import entry, implement, kernel, rare_kernel
from solitaire_env.engine.lowlevel.vectors import (
    SLOT_BLOCK,
    ColumnSet,
    add_to_row,
    all_face_up,
    all_leads,
    all_tops,
    columns_holding,
    columns_topped_by,
    dot_with_row,
    linear_layer,
    spread_bytes,
    swap_rows,
)

__all__ = [
    "SLOT_BLOCK",
    "ColumnSet",
    "add_to_row",
    "all_face_up",
    "all_leads",
    "all_tops",
    "columns_holding",
    "columns_topped_by",
    "copy_record",
    "count_ones",
    "dot_with_row",
    "entry",
    "floats_of",
    "implement",
    "kernel",
    "linear_layer",
    "prefetch_record",
    "rare_kernel",
    "record_viewer",
    "short_range",
    "spread_bytes",
    "stack_allocator",
    "swap_rows",
    "trailing_zeros",
]
