"""What the traffic does to save time changes no result."""

import numpy as np
from networks import crossroads, network_of
from soak import frames_of, traffic_on

from awsim_py.traffic.vehicles import stretches


def test_vehicles_drive_as_if_they_looked_for_a_gate_at_every_decision():
    network = network_of(crossroads(True, "signals"))
    thrifty, watchful = (traffic_on(network, 1, npcs=10, pedestrians=0) for _ in range(2))
    rested = 0
    for one, other in zip(frames_of(thrifty, 60), frames_of(watchful, 60), strict=True):
        assert one.actors.tobytes() == other.actors.tobytes()
        vehicles = watchful._fleet.vehicles
        rested += (vehicles["alive"] & (vehicles["clear_until"] > vehicles["front"])).sum()
        vehicles["clear_until"] = -np.inf
    assert rested


def test_a_box_can_lie_on_any_number_of_lanes():
    layout = traffic_on(network_of(crossroads(True, "signals")), 1, npcs=0, pedestrians=0).layout
    box = np.zeros(1, stretches.BOX)
    box["length"] = box["width"] = 2000
    blockages = stretches.under(layout, box)
    assert blockages["lane"].tolist() == list(range(len(layout.graph.lanes)))
    np.testing.assert_allclose(blockages["end"] - blockages["start"], layout.graph.lengths)
