"""Which lanes cyclists ride. They have a car's zones, but their own odds at each fork."""

import numpy as np

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Bools, Records
from awsim_py.traffic.network.graph import CYCLING
from awsim_py.traffic.network.roads import Layout
from awsim_py.traffic.network.sides import Sides, motorways

_CYCLEWAY_ODDS = 8


def admit_cyclists(layout: Layout, sides: Sides) -> None:
    """Fill the CYCLING column of the roads' lanes and edges."""
    lanes, edges = layout.roads.lanes, layout.roads.edges
    by_car = edges["weight"][:, Tier.CAR]
    allowed = (lanes["usable"][:, Tier.CAR] > 0) & ~motorways(layout.graph)
    allowed = _without_traps(allowed, edges, by_car > 0)
    by_kerb = allowed & sides.is_kerb_lane
    lanes["usable"][:, CYCLING] = allowed * np.where(sides.has_cycleway, _CYCLEWAY_ODDS, 1)
    lanes["liking"][:, CYCLING] = by_kerb
    # The least odds are for one whom a route has led astray.
    odds = np.select(
        [_without_traps(by_kerb, edges, by_car > 0), by_kerb, allowed], [1, 1e-2, 1e-4], 1e-20
    )
    odds *= lanes["usable"][:, CYCLING].clip(1)
    edges["weight"][:, CYCLING] = by_car * odds[edges["target"]]


def _without_traps(lanes: Bools, edges: Records, is_open: Bools) -> Bools:
    """Less those from which every way on leaves them."""
    goes_on = np.bincount(edges["source"], minlength=len(lanes)) > 0
    while True:
        ways = np.bincount(edges["source"][is_open & lanes[edges["target"]]], minlength=len(lanes))
        if not (is_trap := lanes & goes_on & (ways == 0)).any():
            return lanes
        lanes = lanes & ~is_trap
