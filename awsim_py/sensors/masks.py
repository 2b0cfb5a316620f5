"""An object's pixels in the compact form that labels have."""

from collections.abc import Sequence

import numpy as np

from awsim_py.core.arrays import Bools


def window(box: Sequence[int]) -> tuple[slice, slice]:
    """The rows and columns of a box that is given as its left, top, right and bottom pixel."""
    left, top, right, bottom = box
    return slice(top, bottom + 1), slice(left, right + 1)


def run_lengths(mask: Bools) -> list[int]:
    """Of the runs that are off and on in turn, down the columns of a (rows, columns) mask."""
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return list(np.diff(changes, prepend=0, append=mask.size).tolist())


def mask_of(runs: Sequence[int], box: Sequence[int]) -> Bools:
    """(rows, columns) of the box, from its `run_lengths`."""
    is_on = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    return is_on.reshape(-1, box[3] - box[1] + 1).T
