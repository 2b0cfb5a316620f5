import sys
from typing import NamedTuple

import numba
import numpy as np

from awsim_py.jit.decorators import subroutine
from awsim_py.jit.internals import NO_REFERENCE_COUNTS
from awsim_py.jit.references import by_reference


@by_reference
class Ledger(NamedTuple):
    rate: float
    sums: np.ndarray


@subroutine
def pay(ledger, row):
    ledger.sums[row] += ledger.rate * len(ledger.sums)


@numba.njit(**NO_REFERENCE_COUNTS)
def pay_both(one, other):
    pay(one, 0)
    pay(other, 1)


def test_each_tuple_keeps_its_own_fields_and_their_types():
    one, other = Ledger(0.25, np.zeros(2)), Ledger(5, np.zeros(3, np.int32))
    holders = sys.getrefcount(one.sums)
    pay_both(one, other)
    pay_both(other, one)
    holders -= sys.getrefcount(one.sums)
    assert one.sums.tolist() == [0.5, 0.5]
    assert other.sums.tolist() == [15, 15, 0]
    assert holders == 0
