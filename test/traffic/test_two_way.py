"""Long stretches of two-way lanelets are driven both ways."""

import itertools
import math

import numpy as np
import pytest
from harness import simulate
from judge import EGO_ID
from networks import LOCAL, lanelet, network_of, saved
from scenes import Scene, both_sides

from awsim_py.cli.map_info import map_report
from awsim_py.maps import polyline
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network.roads import Survey


def stretch(ends, width):
    """Two-way lanelets along x between `ends`, and their ids."""
    writer = MapWriter(LOCAL)
    ids = [
        lanelet(writer, [(start, 0), (end, 0)], width, one_way="no")
        for start, end in itertools.pairwise(ends)
    ]
    return writer, ids


def cars(scene):
    return [scene.of(actor) for actor in np.unique(scene.rows["id"]) if actor != EGO_ID]


def crossings(scene, x):
    """1 for each car that passed x eastwards and -1 for westwards, in their order."""
    found = []
    for car in cars(scene):
        times, beyond = scene.times[scene.rows["id"] == car["id"][0]], car["position"][:, 0] > x
        if beyond[0] != beyond[-1]:
            found.append((times[(beyond != beyond[0]).argmax()], 1 if beyond[-1] else -1))
    return [direction for _, direction in sorted(found)]


@pytest.mark.slow
@both_sides
def test_cars_pass_each_other_on_a_wide_one(keep_left):
    writer, ids = stretch([0, 150, 300], 6.0)
    routes = [{"lanelets": order, "interval_s": 6, "count": 9} for order in (ids, ids[::-1])]
    side = "left" if keep_left else "right"
    scene = Scene(saved(writer.to_xml()), routes, 50, traffic__driving_side=side)
    assert min(crossings(scene, 150).count(direction) for direction in (1, -1)) >= 4
    for car in cars(scene):
        aside = 1.5 * math.cos(car["rpy"][0, 2]) * (1 if keep_left else -1)
        assert car["position"][:, 1] == pytest.approx(aside, abs=0.01)
        assert (car["speed"][100:] > 6).all()


@pytest.mark.slow
def test_cars_that_appear_on_a_single_track_of_a_kilometre_take_turns():
    writer, ids = stretch([0, 500, 1000], 3.5)
    routes = [{"lanelets": order, "interval_s": 20, "count": 9} for order in (ids, ids[::-1])]
    scene = Scene(saved(writer.to_xml()), routes, 250)
    assert [direction for direction, _ in itertools.groupby(crossings(scene, 500))] == [1, -1]


def test_a_single_track_holds_traffic_ahead_of_the_autopilot():
    writer, _ = stretch([0, 100, 200, 300], 3.5)
    assert len(simulate(saved(writer.to_xml()), traffic__npcs=5).snapshot.actors) == 5


def road_with_a_single_track(narrow_m):
    """A road 6 m wide narrows to 3.2 m between x = 0 and `narrow_m`."""
    writer = MapWriter(LOCAL)
    pieces = [
        [(-200, 3), (-15, 3), (0, 1.6)],
        [(0, 1.6), (narrow_m, 1.6)],
        [(narrow_m, 1.6), (narrow_m + 15, 3), (narrow_m + 200, 3)],
    ]
    ids = []
    for piece in pieces:
        left, right = (writer.way(np.array([(x, s * y, 0.0) for x, y in piece])) for s in (1, -1))
        ids.append(writer.lanelet(left, right, subtype="road", speed_limit="36", one_way="no"))
    return saved(writer.to_xml()), ids


@pytest.mark.slow
def test_convoys_take_turns_where_a_road_narrows_to_a_single_track():
    path, ids = road_with_a_single_track(200)
    routes = [{"lanelets": order, "interval_s": 12, "count": 20} for order in (ids, ids[::-1])]
    scene = Scene(path, routes, 220)
    convoys = [len(list(group)) for _, group in itertools.groupby(crossings(scene, 100))]
    assert len(convoys) >= 3
    assert min(convoys[1:-1]) >= 3


def test_a_one_way_lane_tapers_on_to_its_half_of_a_wide_one():
    writer, _ = stretch([0, 200], 6.0)
    lanelet(writer, [(-40, 0), (0, 0)], 6.0)
    network = network_of(saved(writer.to_xml()))
    graph = Survey(network, RoadSurface(network), "right").graph
    x, y, _ = graph.points[graph.samples(2)].T
    assert y[x < -14] == pytest.approx(0, abs=0.01)
    assert (x[-1], y[-1]) == pytest.approx((0, -1.5))
    assert np.abs(polyline.headings(graph.points[graph.samples(2)])).max() < 0.2


@pytest.mark.parametrize(("width", "closed"), [(3.5, 2), (6.0, 0)])
def test_only_a_narrow_ring_is_a_one_way_system(width, closed):
    writer, angles = MapWriter(LOCAL), np.linspace(0, math.pi, 40)
    for half in (angles, angles + math.pi):
        arc = np.column_stack([np.cos(half), np.sin(half), 0 * half])
        inner, outer = (writer.way(arc * (40 + side * width / 2)) for side in (-1, 1))
        writer.lanelet(inner, outer, subtype="road", speed_limit="30", one_way="no")
    left_out = map_report(network_of(saved(writer.to_xml())))["lanes_left_out"]["car"]
    assert sum(map(len, left_out.values())) == len(left_out["one-way use"]) == closed
