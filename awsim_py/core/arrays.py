"""Array types."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The names tell the reader what an array holds. NumPy's stubs follow element types differently
# in each release that we support, so the type checker is told only that these are arrays.
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]
Records = NDArray[Any]
"""A structured array; its dtype is named where it is used."""
Record = Any
"""One row of a structured array. Writing to its fields writes to the array."""


def finite_rows(table: Floats) -> Bools:
    return np.asarray(np.isfinite(table).all(axis=1))


def joined_records(parts: Iterable[Records], layout: np.dtype[Any]) -> Records:
    """As bytes, since `np.concatenate` compares the layouts of its parts field by field."""
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), layout)
