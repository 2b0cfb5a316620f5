"""Memory for pictures, used again once nobody holds them.

Fresh memory has to be mapped and cleared page by page, which costs a fifth of a frame.
"""

import math
import weakref
from collections import defaultdict, deque

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.streaming import aligned_zeros

_MOST_OF_A_SIZE = 3


class Spares:
    def __init__(self) -> None:
        self._free = defaultdict[int, deque[memoryview]](lambda: deque(maxlen=_MOST_OF_A_SIZE))

    def empty(self, shape: tuple[int, ...], kind: str) -> Floats:
        """As `np.empty`, but it starts a cache line."""
        size = math.prod(shape) * np.dtype(kind).itemsize
        if not size:
            return np.empty(shape, kind)
        free = self._free[size]
        memory = free.pop() if free else aligned_zeros((size,), np.uint8).data
        # It is the base of every view that is taken later, so it outlives them all.
        flat = np.frombuffer(memory, kind)
        weakref.finalize(flat, free.append, memory)
        return flat.reshape(shape)
