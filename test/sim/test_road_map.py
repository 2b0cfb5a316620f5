"""On a crossing that drives on the left, with two lanes of 3.5 m each way."""

import math

import numpy as np
import pytest
from networks import crossroads, network_of

from awsim_py import InputError, RoadMap
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network.roads import Survey


def road_map(path):
    network = network_of(path)
    return RoadMap(network, Survey(network, RoadSurface(network)))


@pytest.fixture(scope="module")
def crossing():
    return road_map(crossroads(True, "signals", lanes=2))


def test_the_nearest_lane_and_its_neighbours(crossing):
    lane, station, offset, yaw = crossing.nearest_lane(-100, 2.25)
    assert (station, offset, yaw) == pytest.approx((-100 - lane.centre[0, 0], 0.5, 0), abs=0.01)
    assert (lane.right, lane.turn) == (None, "straight")
    assert lane.widths == pytest.approx(3.5, abs=0.01)
    assert crossing.lanes[lane.left].centre[0, 1] == pytest.approx(5.25)
    assert abs(crossing.nearest_lane(-100, 0.5, yaw=math.pi).yaw) == pytest.approx(math.pi)
    assert crossing.nearest_lane(-100, 85.25).offset == pytest.approx(80, abs=0.01)
    with pytest.raises(InputError, match="should be numbers"):
        crossing.nearest_lane(np.nan, 0)


def test_a_straight_route_passes_one_stop_line(crossing):
    route = crossing.route((-100, 1.75), (100, 1.75))
    assert route.length == pytest.approx(200, abs=0.01)
    assert route.points[:, 1] == pytest.approx(1.75, abs=0.01)
    ((metres, signal),) = route.stops
    (light,) = (one for one in crossing.signals if one.id == signal)
    assert route.lanes[0].index in [line.lane for line in light.stop_lines]
    line = network_of(crossroads(True, "signals", lanes=2)).traffic_lights[light.index].stop_line
    assert metres == pytest.approx(line.points[0, 0] + 100, abs=0.05)


def test_a_route_changes_lanes_smoothly_for_its_turn(crossing):
    route = crossing.route((-100, 1.75), (-5.25, 60))
    assert route.lanes[1].index == route.lanes[0].left
    assert "left" in [lane.turn for lane in route.lanes]
    assert route.points[[0, -1], :2] == pytest.approx(
        np.array([(-100, 1.75), (-5.25, 60)]), abs=0.01
    )
    steps = np.diff(route.points[:, 0] + 1j * route.points[:, 1])
    assert np.abs(np.angle(steps[1:] / steps[:-1])).max() < 0.15
    assert list(dict.fromkeys(route.point_lanes)) == [lane.index for lane in route.lanes]


def test_a_goal_behind_the_start_needs_a_way_round(crossing):
    with pytest.raises(InputError, match="no road leads there"):
        crossing.route((-50, 1.75), (-100, 1.75))
    town = road_map(None)
    lane = max(town.lanes, key=lambda one: one.length)
    route = town.route(lane.centre[40, :2], lane.centre[20, :2])
    assert route.lanes[0] is lane
    assert route.length > 2 * lane.length
    assert route.points[-1] == pytest.approx(lane.centre[20], abs=0.01)


def test_a_route_can_be_drawn_from_a_seed_and_made_again_from_its_lanes(crossing):
    start = crossing.nearest_lane(-100, 1.75)
    drawn = crossing.random_route(start, 150, rng=3)
    assert drawn.lanes == crossing.random_route(start, 150, np.random.default_rng(3)).lanes
    again = crossing.route_along(drawn.lanes, start.station)
    assert (again.lanes, again.points[0]) == (drawn.lanes, pytest.approx(drawn.points[0]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.route((-100, 1.75, 40.0), (100, 1.75)), "start: its third number is a yaw"),
        (lambda m: m.route((-100, 1.75), (100, (1, 2))), "should be numbers"),
        (lambda m: m.route((-100, 1.75), 100), "goal: give"),
        (lambda m: m.route_along(0), "lanes: list one or more"),
        (lambda m: m.route_along([0.5]), "lanes: list one or more"),
        (lambda m: m.route_along([0], np.nan), "start, end: nan"),
    ],
)
def test_a_bad_route_is_refused(crossing, call, message):
    with pytest.raises(InputError, match=message):
        call(crossing)
