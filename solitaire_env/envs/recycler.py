"""Large output arrays, on memory that is used again once its last user has let go of it."""

import math
import weakref
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The allocator keeps smaller blocks itself. Larger ones go back to the system, which clears every page anew.
_LEAST_BYTES = 2**22
_SPARES = 2


class Recycler:
    def __init__(self, shape: tuple[int, int], dtype: Any) -> None:
        self._shape = shape
        self._dtype = dtype
        self._bytes = math.prod(shape) * np.dtype(dtype).itemsize
        self._spares: deque[NDArray[np.uint8]] = deque(maxlen=_SPARES)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)

    def release(self) -> None:
        self._spares.clear()

    def take(self) -> Any:
        """An uninitialised array that shares memory with no other live one."""
        if self._bytes < _LEAST_BYTES:
            return np.empty(self._shape, self._dtype)
        memory = self._spares.pop() if self._spares else np.empty(self._bytes, np.uint8)
        # Behind a memoryview, `lease` is the base of every view made from it, so it outlives them all.
        lease = np.frombuffer(memory.data, self._dtype)
        weakref.finalize(lease, self._spares.append, memory)
        return lease.reshape(self._shape)
