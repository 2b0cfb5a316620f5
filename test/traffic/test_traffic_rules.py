"""Each rule of the road on a small scene, for traffic on the left and on the right."""

import math

import numpy as np
import pytest
from harness import drive, simulate
from judge import EGO_ID
from networks import LOCAL, crossroads, lanelet, roads, roundabout, saved
from scenes import EAST, NORTH, SOUTH, WEST, Scene, both_sides, way

from awsim_py import InputError
from awsim_py.core.actors import ActorKind, Tier
from awsim_py.core.arrays import joined_records
from awsim_py.core.snapshot import ACTOR, Lamps
from awsim_py.maps.drawing.streets import Street, StreetPlan
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.traffic.network.roads import Survey


@both_sides
def test_the_driving_side_is_detected(keep_left):
    simulation = simulate(crossroads(keep_left))
    assert Survey(simulation.world.network, simulation.world.surface).keeps_left == keep_left


@pytest.mark.slow
@both_sides
def test_equals_give_way_to_the_kerb_side(keep_left):
    path = crossroads(keep_left)
    routes = [way(path, WEST, EAST), way(path, NORTH, SOUTH)]
    # A car from the west has the one from the north on its left.
    for order in (1, -1):
        scene = Scene(path, routes[::order], 45)
        western, northern = (1, 2)[::order]
        assert (scene.passes(northern) < scene.passes(western)) == keep_left


@pytest.mark.slow
def test_settings_overrule_the_side_and_the_priority():
    path = crossroads(True)
    routes = [way(path, WEST, EAST), way(path, NORTH, SOUTH)]
    rule = {"lanelet": routes[1]["lanelets"][1], "yields_to": [routes[0]["lanelets"][1]]}
    for options in ({"traffic__driving_side": "right"}, {"traffic__priorities": [rule]}):
        scene = Scene(path, routes, 45, **options)
        assert scene.passes(1) < scene.passes(2)


@pytest.mark.slow
@both_sides
def test_four_cars_that_arrive_together_all_get_across(keep_left):
    path = crossroads(keep_left)
    routes = [way(path, start, np.negative(start)) for start in (WEST, EAST, SOUTH, NORTH)]
    scene = Scene(path, routes, 60)
    assert max(scene.passes(actor) for actor in (1, 2, 3, 4)) < 40
    assert len(scene.simulation.snapshot.actors) == 0


@pytest.mark.slow
@both_sides
def test_a_turn_across_oncoming_traffic_waits_and_indicates(keep_left):
    path = crossroads(keep_left)
    scene = Scene(path, [way(path, WEST, SOUTH if keep_left else NORTH), way(path, EAST, WEST)], 45)
    assert scene.passes(2) < scene.passes(1)
    assert scene.slowest(2) > 8
    shown = np.bitwise_or.reduce(scene.of(1)["lamps"])
    assert shown == Lamps.BRAKE | (Lamps.RIGHT if keep_left else Lamps.LEFT)


@pytest.mark.slow
@both_sides
def test_a_stop_sign_means_a_full_stop_and_the_major_road_goes_first(keep_left):
    path = crossroads(keep_left, "priority", major=True)
    minor = NORTH if keep_left else SOUTH  # the side that would otherwise go first
    scene = Scene(
        path,
        [way(path, minor, np.negative(minor)), way(path, WEST, EAST, interval_s=4, count=3)],
        60,
    )
    standing = scene.of(1)[150:][scene.of(1)["speed"][150:] < 0.1]
    assert len(standing) >= 10
    assert np.abs(standing["position"][:, 1]) - 4.5 / 2 == pytest.approx(
        21.5, abs=1
    )  # the line is at 20.5
    assert scene.passes(4) < scene.passes(1)
    assert scene.slowest(2) > 8


@pytest.mark.slow
@both_sides
def test_a_mapped_right_of_way_beats_the_side_rule(keep_left):
    text = crossroads(keep_left, "priority", major=True).read_text()
    path, minor = saved(text.replace("stop_sign", "other").encode()), NORTH if keep_left else SOUTH
    scene = Scene(path, [way(path, minor, np.negative(minor)), way(path, WEST, EAST)], 45)
    assert scene.passes(2) < scene.passes(1)


@pytest.mark.slow
@both_sides
def test_a_roundabout_keeps_moving_and_entering_cars_give_way(keep_left):
    path = roundabout(keep_left)
    ends = [(-110, 0), (0, 110), (110, 0), (0, -110)]
    routes = [
        way(path, start, np.negative(start), interval_s=7 + k, count=6)
        for k, start in enumerate(ends)
    ]
    scene = Scene(path, routes, 120, parked="0,0,0")
    moving = scene.rows[(scene.rows["id"] != EGO_ID) & (scene.times > 15)]
    radii = np.linalg.norm(moving["position"][:, :2], axis=1)
    assert moving["speed"][radii < 16.2].min() > 1
    assert moving["speed"][(radii > 18) & (radii < 35)].min() < 1
    assert scene.rows["id"].max() > 25


@pytest.mark.slow
def test_the_autopilot_does_not_circle_a_small_roundabout_for_ever():
    simulation = simulate(roundabout(True, radius=9.0), world__buildings=False)
    radii = np.array([math.hypot(*now.ego.pose.position[:2]) for now in drive(simulation, 50)])
    assert radii.min() < 10
    assert radii[radii.argmin() :].max() > 50


def test_an_overpass_is_no_conflict():
    streets = [
        Street((-150.0, 0.0), (150.0, 0.0)),
        Street((0.0, -150.0), (0.0, 150.0), bridge_m=6.5),
    ]
    path = saved(StreetPlan(LOCAL).draw(streets, {}))
    scene = Scene(path, [way(path, WEST, EAST), way(path, SOUTH, NORTH)], 25)
    assert abs(scene.passes(1) - scene.passes(2)) < 2.5
    assert min(scene.slowest(1), scene.slowest(2)) > 8
    assert scene.of(2)["rpy"][:, 1].min() == pytest.approx(-6.5 * math.pi / 270, abs=0.005)


@pytest.mark.slow
def test_cars_take_turns_on_a_two_way_single_lane():
    writer = MapWriter(LOCAL)
    first, second = (
        lanelet(writer, ends, one_way="no") for ends in ([(0, 0), (60, 0)], [(60, 0), (120, 0)])
    )
    routes = [{"lanelets": order, "interval_s": 25} for order in ([first, second], [second, first])]
    scene = Scene(saved(writer.to_xml()), routes, 100)
    directions = [round(math.cos(scene.of(actor)["rpy"][0, 2])) for actor in range(1, 5)]
    assert sorted(directions) == [-1, -1, 1, 1]


@pytest.mark.slow
def test_two_streams_merge_on_to_a_run_of_very_short_lanelets():
    writer = MapWriter(LOCAL)
    xs = np.r_[np.arange(-120, 0, 2.0), 0]
    ramps = [
        lanelet(writer, np.column_stack([xs, side * np.minimum(xs + 4, 0) ** 2 / 600]))
        for side in (1, -1)
    ]
    for x in np.arange(0, 40, 0.5):
        lanelet(writer, [(x, 0), (x + 0.5, 0)])
    lanelet(writer, [(40, 0), (150, 0)])
    scene = Scene(
        saved(writer.to_xml()),
        [{"lanelets": [ramp], "interval_s": 7, "count": 8} for ramp in ramps],
        90,
    )
    assert max(scene.passes(actor, (100, 0)) for actor in range(1, 13)) < 85


def test_a_queue_keeps_the_idms_gap_behind_an_ego_parked_across_the_lane():
    path = roads([(0, 0), (200, 0)])
    scene = Scene(
        path, [way(path, (0, 0), (200, 0), interval_s=3, count=3)], 70, parked="150,-1,90"
    )
    last = scene.simulation.snapshot.actors
    assert last["speed"] == pytest.approx(0, abs=0.01)
    assert 1 < 150 - 1.9 / 2 - (last["position"][0, 0] + 4.5 / 2) < 4
    assert -np.diff(last["position"][:, 0]) - 4.5 == pytest.approx(2, abs=0.1)
    assert (last["lamps"] == Lamps.BRAKE).all()


@pytest.mark.slow
@both_sides
def test_nobody_enters_a_junction_that_they_cannot_leave(keep_left):
    path, side = crossroads(keep_left), 1.75 if keep_left else -1.75
    routes = [way(path, WEST, EAST, interval_s=3, count=4), way(path, SOUTH, NORTH, interval_s=20)]
    scene = Scene(path, routes, 90, parked=f"28,{side},0")
    assert np.abs(scene.simulation.snapshot.actors["position"][:4, 0]).min() > 12
    assert scene.passes(int(scene.rows["id"].max()) - 1) > 60


def test_cars_slow_for_a_bend_and_for_a_lower_limit():
    writer, angles = MapWriter(LOCAL), np.linspace(0, math.pi, 60)
    bend = np.column_stack([200 + 15 * np.sin(angles), 15 - 15 * np.cos(angles)])
    first = lanelet(writer, [(0, 0), (199, 0), *bend, (199, 30), (100, 30)], speed_limit="54")
    lanelet(writer, [(100, 30), (0, 30)], speed_limit="18")
    car = Scene(
        saved(writer.to_xml()), [{"lanelets": [first], "interval_s": 999}], 60, parked="50,15,0"
    ).of(1)
    x, y, _ = car["position"].T
    assert 12 < car["speed"].max() <= 15
    assert 3 < car["speed"][x > 203].max() < math.sqrt(2.5 * 15)
    assert car["speed"][(x < 100) & (y > 20)].max() < 5.2


@pytest.mark.slow
@both_sides
@pytest.mark.parametrize("marking", ["dashed", "solid"])
def test_a_parked_ego_is_passed_only_where_the_marking_allows(keep_left, marking):
    text = StreetPlan(LOCAL, keep_left).draw([Street((0.0, 0.0), (400.0, 0.0), lanes=2)], {})
    side = 5.25 if keep_left else -5.25
    scene = Scene(
        saved(text.replace(b"dashed", marking.encode()).replace(b"lane_change", b"unread")),
        [],
        150,
        parked=f"300,{side},0",
        traffic__npcs=8,
        traffic__mix={"car": 1},
    )
    cars = [scene.of(actor) for actor in range(1, scene.rows["id"].max() + 1)]
    came_from_behind = [
        car
        for car in cars
        if abs(car["position"][0, 1] - side) < 0.1 and car["position"][0, 0] < 280
    ]
    passed = [car for car in came_from_behind if car["position"][-1, 0] > 320]
    assert came_from_behind
    assert bool(passed) == (marking == "dashed")
    assert all((car["lamps"] & (Lamps.RIGHT if keep_left else Lamps.LEFT)).any() for car in passed)


def test_vehicles_use_only_lanes_that_they_fit():
    writer, angles = MapWriter(LOCAL), np.linspace(0, math.pi, 30)
    ids = {
        "width": lanelet(writer, [(0, 0), (60, 0)], width=2.3),
        "headroom": lanelet(writer, [(0, 50), (60, 50)]),
        "curvature": lanelet(
            writer,
            [
                (0, 100),
                (29, 100),
                *np.column_stack([30 + 5 * np.sin(angles), 105 - 5 * np.cos(angles)]),
                (29, 110),
                (0, 110),
            ],
        ),
    }
    lanelet(writer, [(30, 30, 3), (30, 70, 3)])
    simulation = simulate(saved(writer.to_xml()))
    survey = Survey(simulation.world.network, simulation.world.surface)
    assert {
        reason: survey.graph.sources[lane].id
        for lane, reason in survey.fit(Tier.LARGE).reasons.items()
    } == ids
    assert not survey.fit(Tier.CAR).reasons
    with pytest.raises(InputError, match=r"a bus cannot use lanelet .*headroom"):
        simulate(
            saved(writer.to_xml()), traffic__routes=[{"lanelets": [ids["headroom"]], "kind": "bus"}]
        )


def test_a_cart_serves_a_map_too_tight_for_a_car():
    simulation = simulate(roads([(0, 0), (200, 0)], width=1.2), traffic__npcs=3)
    assert simulation.snapshot.actors["kind"].tolist() == [ActorKind.CART] * 3
    assert simulation.vehicle.width < 1


def test_a_route_with_a_lanelet_missing_is_refused():
    path = crossroads(True)
    with pytest.raises(InputError, match="does not follow"):
        simulate(path, traffic__routes=[{"lanelets": way(path, WEST, EAST)["lanelets"][::2]}])


@pytest.mark.slow
def test_random_traffic_is_spread_from_the_start_and_holds_its_count():
    scene = Scene(crossroads(True), [], 90, traffic__npcs=12)
    start = scene.rows[(scene.times == 0) & (scene.rows["id"] != EGO_ID)]["position"]
    assert np.ptp(start[:, :2], axis=0).min() > 100
    assert set(np.unique(scene.times, return_counts=True)[1]) == {12 + 1 + 1}  # a cyclist, the ego
    assert scene.rows["id"].max() > 24


def test_a_full_map_says_how_many_it_holds(caplog):
    held = len(
        simulate(roads([(0, 0), (100, 0)]), traffic__npcs=50, traffic__cyclists=0).snapshot.actors
    )
    assert 3 < held < 14
    assert f"holds {held} of the 50 vehicles" in caplog.text


@pytest.mark.slow
def test_poses_are_smooth_at_every_tick():
    simulation = simulate(None, traffic__npcs=30)  # with 3 cyclists and 10 parked cars
    frames = joined_records((now.actors for now in drive(simulation, 30)), ACTOR).reshape(3000, 43)
    velocities = np.diff(frames["position"], axis=0) / 0.01
    assert np.linalg.norm(velocities, axis=2) == pytest.approx(frames["speed"][1:], abs=0.35)
    assert np.abs(np.diff(velocities, axis=0)).max() < 0.5
    assert np.abs(np.diff(np.unwrap(frames["rpy"][:, :, 2], axis=0), axis=0)).max() < 0.01
