"""The answer to a query of rays."""

from typing import NamedTuple

from awsim_py.core.arrays import Floats, Ints


class RayHits(NamedTuple):
    """Each is (n,), in the order of the rays."""

    distances: Floats
    """m, and inf for a miss."""
    instance_ids: Ints
    """An actor's id, or 0 for the static world and for a miss."""
    labels: Ints
    """Label, which is SKY for a miss."""
