"""Passing what stands in the lane, and overtaking cyclists."""

import numpy as np
import pytest
from harness import give
from judge import EGO_ID
from networks import crossroads, network_of
from scenes import both_sides
from soak import traffic_on
from streets import Drive, route, street

from awsim_py.core.actors import ActorKind
from awsim_py.core.snapshot import Lamps
from awsim_py.scenario import requests
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.vehicles.obstacles import Obstacle

pytestmark = pytest.mark.slow


def kerb(keep_left):
    return 1 if keep_left else -1


def indicators(rows):
    """Each that comes on, in order."""
    shown = rows["lamps"] & int(Lamps.LEFT | Lamps.RIGHT)
    return [lamp for lamp in shown[np.diff(shown, prepend=0) != 0] if lamp]


@pytest.mark.parametrize(
    ("keep_left", "centre"),
    [(True, "dashed"), (False, "virtual"), (False, ""), (True, "solid_solid"), (False, "solid")],
)
def test_the_autopilot_passes_through_the_oncoming_lane_unless_the_line_is_solid(keep_left, centre):
    side = kerb(keep_left)
    drive = Drive(street(keep_left, centre), (100, 1.75 * side))
    car = drive.place(125, 1.75 * side)
    ego = drive.run(25).of(EGO_ID)
    assert ego["speed"][90] < 0.3
    assert drive.has_passed(EGO_ID, car) == ("solid" not in centre)
    assert drive.clearance(EGO_ID, car) > 0.6
    assert ego["position"][-1, 1] == pytest.approx(1.75 * side, abs=0.1)
    if "solid" not in centre:
        assert indicators(ego) == [Lamps.RIGHT, Lamps.LEFT][::side]
        assert np.abs(np.diff(ego["rpy"][:, 2]) * 10 * ego["speed"][1:]).max() < 2.5


@both_sides
def test_a_half_dashed_line_is_crossed_only_from_its_dashed_side(keep_left):
    side, passed = kerb(keep_left), []
    for centre in ("dashed_solid", "solid_dashed"):  # left and right, as one looks east
        drive = Drive(street(keep_left, centre), (100, 1.75 * side))
        car = drive.place(125, 1.75 * side)
        passed.append(drive.run(20).has_passed(EGO_ID, car))
    assert passed == [keep_left, not keep_left]


@pytest.mark.parametrize(
    ("keep_left", "kind"), [(True, "car"), (False, "bus"), (True, "motorcycle"), (False, "bicycle")]
)
def test_a_queue_passes_a_breakdown_in_spite_of_an_unbroken_oncoming_stream(keep_left, kind):
    path, side = street(keep_left, piece=25), kerb(keep_left)
    stream = route(path, -1, interval_s=3, count=30)
    drive = Drive(path, traffic__routes=[route(path, 1, kind, interval_s=20, count=2), stream])
    van = drive.place(130 if kind == "bicycle" else 330, 1.75 * side, "van")
    rows = drive.run(110).rows
    eastbound = np.unique(rows["id"][(rows["position"][:, 0] < 8) & (rows["rpy"][:, 2] ** 2 < 1)])
    for actor in eastbound[:2]:
        assert drive.has_passed(actor, van)
        assert drive.clearance(actor, van) > 0.45
    last = drive.simulation.snapshot.actors
    assert (last["position"][np.abs(last["rpy"][:, 2]) > 3, 0] < 100).any()


@both_sides
def test_an_oncoming_car_that_heeds_nobody_goes_first(keep_left):
    side = kerb(keep_left)
    drive = Drive(street(keep_left), (100, 1.75 * side))
    car = drive.place(125, 1.75 * side)
    coming = drive.place(330, -1.75 * side, speed=12, at={"yaw_deg": 180})
    assert drive.run(32).has_passed(EGO_ID, car)
    assert drive.clearance(EGO_ID, coming) > 1.4


@both_sides
def test_a_wide_lane_has_room_to_pass_within_it(keep_left):
    side = kerb(keep_left)
    drive = Drive(street(keep_left, "solid", width=5.5), (100, 2.75 * side))
    barrel = drive.place(140, 3.2 * side, "barrel")
    assert drive.run(22).has_passed(EGO_ID, barrel)
    assert drive.clearance(EGO_ID, barrel) > 0.45
    assert (side * drive.span(EGO_ID)).min() > 0


@pytest.mark.parametrize(("keep_left", "piece"), [(True, 500), (False, 25)])
def test_a_lane_change_is_made_from_a_standstill_into_a_busy_lane(keep_left, piece):
    path, side = street(keep_left, "solid", lanes=2, piece=piece), kerb(keep_left)
    stream = route(path, 1, interval_s=2.5, count=30)
    drive = Drive(path, (100, 1.75 * side), traffic__routes=[stream])
    truck = drive.place(135, 1.75 * side, "truck")
    drive.run(7)
    assert drive.run(33).has_passed(EGO_ID, truck)
    assert drive.of(EGO_ID)["speed"][30:].min() < 0.3
    assert (side * drive.span(EGO_ID)).min() > 0


def test_a_bus_that_queues_behind_a_motorcycle_keeps_room_to_pull_out():
    path = street(True, "solid", lanes=2)
    routes = [route(path, 1, "motorcycle"), route(path, 1, "bus")]
    traffic = traffic_on(network_of(path), 1, npcs=0, pedestrians=0, routes=routes)
    breakdowns = [Obstacle(np.array([150, y, 0]), 0, 4.6, 1.8) for y in (5.25, 1.75)]
    for tick in range(900):
        traffic.decide(tick, np.full(3, np.inf), breakdowns[: 2 if tick < 600 else 1])
    actors = traffic.actors(tick)
    assert set(actors["kind"]) == {ActorKind.MOTORCYCLE, ActorKind.BUS}
    assert actors["position"][:, 0].min() > 170


def test_a_breakdown_just_before_the_road_ends_is_passed():
    path = street(True, "solid", lanes=2)
    drive = Drive(path, traffic__routes=[route(path, 1)]).run(29)
    car = drive.place(480, 5.25)
    assert drive.run(30).has_passed(1, car)


def test_a_swerve_is_finished_before_stopping_for_the_next_obstacle():
    path = street(True, "solid", lanes=2)
    drive = Drive(path, traffic__routes=[route(path, 1, "motorcycle")])
    cars = [drive.place(x, y) for x in (100, 137) for y in (6.1, 1.75)]
    drive.run(45)
    [rider] = np.unique(drive.rows["id"][drive.rows["kind"] == ActorKind.MOTORCYCLE])
    assert drive.has_passed(rider, cars[-1])


def test_one_that_stops_halfway_through_a_lane_change_lets_the_car_ahead_out():
    path = street(True, "solid", lanes=2)
    routes = [route(path, 1, count=2, interval_s=5)]
    traffic = traffic_on(network_of(path), 1, npcs=0, pedestrians=0, routes=routes)
    ahead, behind = traffic._fleet.vehicles[1:3]
    breakdown, has_stood = [Obstacle(np.array([110, 5.25, 0]), 0, 4.6, 1.8)], False
    for tick in range(450):
        traffic.decide(tick, np.full(3, np.inf), breakdown * (tick > 60))
        behind["spawner"] = NONE  # Those of a route keep their lane.
        if behind["changing"] and behind["front"] < 88:
            behind["change_end"] = 88.0  # Just beyond where the other's rear comes to rest.
            has_stood |= behind["speed"] < 0.1
    assert has_stood
    assert min(ahead["rear"], behind["rear"]) > 120


@both_sides
def test_a_lead_car_is_passed_only_once_it_has_stood_for_long(keep_left):
    side = kerb(keep_left)
    drive = Drive(street(keep_left), (20, 1.75 * side))
    lead = drive.place(35, 1.75 * side, name="lead", speed=7)
    for speed, seconds in ((7, 6), (0, 9), (7, 6), (0, 11)):
        give(drive.simulation, requests.ChangeSpeed, actor="lead", speed=speed, acceleration=3)
        assert (side * drive.run(seconds).span(EGO_ID)).min() > 0.5
    assert drive.run(12).has_passed(EGO_ID, lead)


@both_sides
def test_nobody_passes_a_car_that_waits_at_a_junction_or_a_pedestrian(keep_left):
    side = kerb(keep_left)
    path = crossroads(keep_left, "signals")
    path.with_name("dashed.osm").write_text(path.read_text().replace("solid", "dashed"))
    for road, x, kind in (
        (path.with_name("dashed.osm"), -24, "car"),
        (street(keep_left), 130, "pedestrian"),
    ):
        drive = Drive(road, (x - 35, 1.75 * side))
        drive.place(x, 1.75 * side, kind)
        assert (side * drive.run(25).span(EGO_ID)).min() > 0.5


@both_sides
def test_an_ego_that_others_drive_is_passed_only_after_half_a_minute(keep_left):
    path = street(keep_left)
    drive = Drive(
        path, ego__start=f"60,{1.75 * kerb(keep_left)},0", traffic__routes=[route(path, 1)]
    )
    assert drive.run(29).of(1)["position"][-1, 0] < 50
    assert drive.run(14).has_passed(1, EGO_ID)


@both_sides
@pytest.mark.parametrize(
    ("shape", "least_m", "keeps_lane"),
    [
        ({}, 1.5, False),
        ({"centre": "solid", "lanes": 2}, 1.5, True),
        ({"centre": "solid", "width": 4.8}, 1.5, True),
        ({"centre": "solid", "width": 4.5}, 1.0, True),
        ({"centre": "solid", "verge": (1.6, "subtype", "bicycle_lane")}, 1.5, True),
        ({"centre": "solid", "width": 3.3}, None, True),
    ],
    ids=["oncoming", "two lanes", "wide", "barely wide", "bicycle lane", "no room"],
)
def test_cyclists_are_overtaken_with_room_or_not_at_all(keep_left, shape, least_m, keeps_lane):
    path, side = street(keep_left, **shape), kerb(keep_left)
    y = (shape.get("lanes", 1) - 0.5) * shape.get("width", 3.5) * side
    drive = Drive(path, (450, y), traffic__routes=[route(path, 1, "bicycle")]).run(0.1)
    give(drive.simulation, requests.SetDriver, driver="commands")
    drive.run(12)
    assert not give(drive.simulation, requests.MoveEgo, to={"x": 5, "y": y})
    give(drive.simulation, requests.SetDriver, driver="autopilot")
    drive.run(28)
    assert drive.together(EGO_ID, 1)[0]["position"][-1, 0] < 450
    ego, cyclist = (rows[125:] for rows in drive.together(EGO_ID, 1))
    assert (ego["position"][-1, 0] > cyclist["position"][-1, 0]) == bool(least_m)
    assert drive.clearance(EGO_ID, 1) >= (least_m or 5)
    assert ((side * drive.span(EGO_ID)).min() > 0) == keeps_lane
    assert cyclist["speed"].min() > 12 / 3.6 * 0.85


@both_sides
def test_a_scripted_cyclist_is_overtaken_too(keep_left):
    side = kerb(keep_left)
    drive = Drive(street(keep_left), (20, 1.75 * side))
    cyclist = drive.place(60, 2.6 * side, "bicycle", speed=4)
    assert drive.run(25).has_passed(EGO_ID, cyclist)
    assert drive.clearance(EGO_ID, cyclist) >= 1.5


@pytest.mark.parametrize(
    ("keep_left", "shape"), [(True, {}), (False, {"verge": (1.6, "subtype", "bicycle_lane")})]
)
def test_busy_traffic_leaves_every_cyclist_a_metre(keep_left, shape):
    drive = Drive(street(keep_left, piece=50, **shape), traffic__npcs=8, traffic__cyclists=5)
    rows = drive.run(120).rows
    cyclists = np.unique(rows["id"][rows["kind"] == ActorKind.BICYCLE])
    others = np.unique(rows["id"][(rows["kind"] != ActorKind.BICYCLE) & (rows["id"] != EGO_ID)])
    pairs = [(a, b) for a in others for b in cyclists if len(drive.together(a, b)[0])]
    near = [pair for pair in pairs if np.ptp(np.sign(lead_of(drive, *pair))) == 2]
    assert min(drive.clearance(*pair) for pair in near) >= 1
    along = [
        pair for pair in near if len({round(drive.of(n)["rpy"][0, 2]) ** 2 for n in pair}) == 1
    ]
    assert len(along) >= 3


def lead_of(drive, one, other):
    first, second = drive.together(one, other)
    return first["position"][:, 0] - second["position"][:, 0]
