"""Where pedestrians go, how long they wait, and what they are like."""

import numpy as np
import pytest
from networks import crossroads, map_named, network_of, roads, roundabout
from soak import frames_of, traffic_on

from awsim_py.core.actors import ActorKind
from awsim_py.traffic.network.islands import useful_links


def footpaths(path):
    return traffic_on(network_of(path), 1, npcs=0, pedestrians=1).layout.footpaths.nodes["point"]


@pytest.mark.parametrize("radius", [9.0, 30.0])
def test_nobody_walks_round_the_middle_of_a_roundabout(radius):
    assert np.hypot(*footpaths(roundabout(True, radius))[:, :2].T).min() > radius


@pytest.mark.parametrize(("apart", "is_walked"), [(8, False), (60, True)])
def test_a_block_has_a_pavement_and_a_median_has_none(apart, is_walked):
    along = [[(0, y), (200, y)] for y in (0, apart)]
    across = [[(x, -10), (x, apart + 10)] for x in (10, 190)]
    x, y, _ = footpaths(roads(*along, *across)).T
    assert ((abs(x - 100) < 80) & (y > 0) & (y < apart)).any() == is_walked


def test_only_the_way_across_a_refuge_is_kept():
    """Nodes 0 to 9 ring an island. Crossings 10 and 11 reach it at 0 and 3."""
    ring = [(node, (node + 1) % 10) for node in range(10)]
    pairs = np.array([*ring, (0, 10), (3, 11), (10, 12), (11, 13)])
    nodes = np.arange(14)
    kept = useful_links(pairs, nodes < 10, np.isin(nodes, (10, 11)))
    assert np.unique(kept).tolist() == [0, 1, 2, 3, 10, 11, 12, 13]


@pytest.mark.slow
def test_nobody_circles_or_paces_in_karlsruhe(shared):
    traffic = traffic_on(network_of(map_named("karlsruhe_fzi")), 1, npcs=0, pedestrians=150)
    places = np.array([snapshot.actors["position"] for snapshot in frames_of(traffic, 120)])
    assert np.linalg.norm(np.ptp(places, axis=0), axis=1).min() > 12


@pytest.mark.slow
def test_pedestrians_get_their_turn_at_a_junction_that_is_never_free():
    network = network_of(crossroads(True, "none", arm=90.0, lanes=2))
    traffic = traffic_on(network, 1, npcs=70, pedestrians=20, cyclists=0, parked=0)
    standing_s, longest_s = np.zeros(20), 0.0
    for snapshot in frames_of(traffic, 400):
        speeds = snapshot.actors["speed"][snapshot.actors["kind"] == ActorKind.PEDESTRIAN]
        standing_s = (standing_s + 0.1) * (speeds == 0)
        longest_s = max(longest_s, standing_s.max())
    assert 10 < longest_s < 70


def test_there_are_children_and_adults_of_many_sizes_with_paces_to_suit():
    traffic = traffic_on(network_of(roads([(0, 0), (3000, 0)])), 1, npcs=0, pedestrians=400)
    people = next(frames_of(traffic, 0.1)).actors
    _, widths, heights = people["size"].T
    is_child = heights < 1.45
    assert is_child.mean() == pytest.approx(1 / 8, abs=0.04)
    assert np.percentile(heights[is_child], (0, 100)) == pytest.approx((1.1, 1.4), abs=0.04)
    assert np.percentile(heights[~is_child], (0, 100)) == pytest.approx((1.55, 1.9), abs=0.04)
    assert widths[is_child].mean() < 0.8 * widths[~is_child].mean()
    assert people["speed"][is_child].mean() < 0.92 * people["speed"][~is_child].mean()
