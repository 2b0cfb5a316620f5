"""Array types and helpers under their public path. Our own modules import them from their homes."""

from awsim_py.core.arrays import Bools, Floats, Ints, Record, Records, finite_rows, joined_records
from awsim_py.jit.decorators import inlined, kernel, lean_kernel, slicing_subroutine, subroutine

__all__ = [
    "Bools",
    "Floats",
    "Ints",
    "Record",
    "Records",
    "finite_rows",
    "inlined",
    "joined_records",
    "kernel",
    "lean_kernel",
    "slicing_subroutine",
    "subroutine",
]
