"""Each action against an answer worked out on paper. `xosc_files` describes the roads and cars."""

import math

import numpy as np
import pytest
import xodr_files
from scipy.special import fresnel
from xodr_files import element as e
from xosc_files import (
    BEND,
    CROSSROADS,
    act,
    at_time,
    box,
    dynamics,
    event,
    follow,
    in_state,
    on_lane,
    play,
    polyline,
    position,
    private,
    speed,
    start,
    vehicle,
    world_action,
)

QUARTERS = {"linear": 0.25, "cubic": 5 / 32, "sinusoidal": (1 - math.sqrt(0.5)) / 2}
"""How much of a change each shape has made after a quarter of it."""
PEAKS = {"linear": 1, "cubic": 1.5, "sinusoidal": math.pi / 2}
DONE = event("done", when=in_state("it", "completeState"))


def near(*values, within=1e-3):
    return pytest.approx(values[0] if len(values) == 1 else values, abs=within)


def doing(*actions, actor="Ego", when=None, **parts):
    return play(act(event("it", *actions, when=when), DONE, actors=(actor,)), **parts)


def change_lane(target, *how, **more):
    how = dynamics("LaneChangeActionDynamics", *how)
    return private("LaneChange", how, e("LaneChangeTarget", target), **more)


def relative_speed(value, kind, continuous):
    named = {"speedTargetValueType": kind, "continuous": continuous}
    return e("RelativeTargetSpeed", entityRef="Other", value=value, **named)


def route(*places):
    waypoints = (e("Waypoint", place, routeStrategy="shortest") for place in places)
    return e("Route", *waypoints, name="route", closed="false")


@pytest.mark.parametrize("shape", QUARTERS)
@pytest.mark.parametrize("dimension", ["time", "rate", "distance"])
def test_a_change_of_speed(shape, dimension):
    """From 10 to 30 m/s in 4 s, which is 80 m."""
    value = {"time": 4, "rate": 5 * PEAKS[shape], "distance": 80}[dimension]
    run = doing(speed(30, shape, dimension, value), Ego=start(10, 10))
    assert run.at(1).speed == near(10 + 20 * QUARTERS[shape])
    assert (run.at(5).x, run.at(5).speed, *run.fired("done")) == near(120, 30, 4)


def test_a_step_is_at_once_but_a_ramp_keeps_to_the_vehicles_performance():
    assert doing(speed(-3), Ego=start(50, 10)).at(5).x == near(35)
    run = doing(speed(99, "linear", "time", 0.1), bodies={"Ego": vehicle(most=4)}, Ego=start(10))
    assert (run.at(0.5).speed, run.at(5).speed) == near(2, 4)


@pytest.mark.parametrize(
    ("kind", "continuous", "last"),
    [("delta", "false", 12), ("delta", "true", 22), ("factor", "true", 40)],
)
def test_a_relative_speed(kind, continuous, last):
    other = act(event("faster", speed(20), when=at_time(1)), actors=("Other",), name="other")
    own = act(event("it", speed(relative_speed(2, kind, continuous))))
    assert play(own, other, seconds=2, Ego=start(10), Other=start(10, 10, -2)).at(2).speed == near(
        last
    )


def test_a_speed_profile_goes_straight_from_entry_to_entry():
    entries = (e("SpeedProfileEntry", time=time, speed=to) for time, to in ((2, 10), (1, 4)))
    run = doing(private("SpeedProfile", *entries, followingMode="position"), Ego=start(10))
    assert (run.at(1).speed, run.at(2.5).speed, run.at(5).x) == near(5, 7, 10 + 10 + 7 + 8)


def test_a_speed_profile_that_is_followed_keeps_to_its_jerk():
    """At 2 m/s³, 3 m/s² is reached in 1.5 s, and 7.5 m/s in 4 s."""
    limits = e("DynamicConstraints", maxAccelerationRate=2, maxDecelerationRate=2)
    entry = e("SpeedProfileEntry", time=4.5, speed=9)
    run = doing(private("SpeedProfile", limits, entry, followingMode="follow"), Ego=start(10))
    assert (run.at(1).speed, run.at(2.25).speed, run.at(4.5).speed) == near(1, 4.5, 9, within=0.01)


@pytest.mark.parametrize("shape", QUARTERS)
@pytest.mark.parametrize("dimension", ["time", "rate"])
def test_a_lane_change_in_time(shape, dimension):
    value = 4 if dimension == "time" else PEAKS[shape] * 3.5 / 4
    run = doing(
        change_lane(e("AbsoluteTargetLane", value=-2), shape, dimension, value), Ego=start(10, 20)
    )
    assert (run.at(1).y, *run.fired("done")) == near(-1.75 - 3.5 * QUARTERS[shape], 4)
    assert run.at(2).heading == near(-math.asin(PEAKS[shape] * 3.5 / 4 / 20))
    assert (run.at(5).y, run.at(5).heading) == near(-5.25, 0)


def test_a_lane_change_over_a_distance_is_the_hypotenuse_of_it():
    target = e("RelativeTargetLane", entityRef="Ego", value=1)
    run = doing(
        change_lane(target, "linear", "distance", 12, targetLaneOffset=1.5), Ego=start(10, 13)
    )
    assert (run.at(1).x, run.at(1).y) == near(22, 3.25)


def test_left_is_the_reference_entitys_own():
    target = e("RelativeTargetLane", entityRef="Other", value=2)
    assert doing(change_lane(target), Ego=start(10, 5), Other=start(500, 0, 1)).at(1).y == near(
        -5.25
    )


def test_a_change_to_a_lane_that_is_not_there_fails_the_scenario():
    outcome = doing(change_lane(e("AbsoluteTargetLane", value=2)), Ego=start(10, 5)).outcome
    assert not outcome.passed
    assert "LaneChangeAction: road 0 has no lane 2" in outcome.reason


@pytest.mark.parametrize(("shape", "peak"), [("sinusoidal", math.pi**2 / 2), ("cubic", 6)])
@pytest.mark.parametrize("is_relative", [False, True])
def test_a_lane_offset_takes_as_long_as_its_acceleration_needs(shape, peak, is_relative):
    """1 m in 4 s."""
    relative = e("RelativeTargetLaneOffset", entityRef="Other", value=4.5)
    target = e(
        "LaneOffsetTarget", relative if is_relative else e("AbsoluteTargetLaneOffset", value=1)
    )
    how = e("LaneOffsetActionDynamics", dynamicsShape=shape, maxLateralAcc=peak / 16)
    run = doing(
        private("LaneOffset", how, target, continuous="false"),
        Ego=start(10, 20),
        Other=start(10, 20, -2),
    )
    assert (run.at(1).y, run.at(5).y, *run.fired("done")) == near(-1.75 + QUARTERS[shape], -0.75, 4)


@pytest.mark.parametrize(
    ("gap", "x"),
    [
        ({"distance": 12, "freespace": "false"}, 88),
        ({"distance": 12, "freespace": "true"}, 83),
        ({"timeGap": 2, "freespace": "true", "displacement": "leadingReferencedEntity"}, 125),
    ],
)
def test_a_distance_with_no_constraints_is_taken_at_once(gap, x):
    keep = private("LongitudinalDistance", entityRef="Other", continuous="false", **gap)
    assert doing(keep, Ego=start(10), Other=start(100, 10)).at(1).x == near(x + 10)


def test_a_distance_with_constraints_is_approached_and_kept():
    limits = e("DynamicConstraints", maxAcceleration=3, maxDeceleration=6, maxSpeed=14)
    keep = private(
        "LongitudinalDistance", limits, entityRef="Other", distance=10, freespace=1, continuous=1
    )
    run = doing(keep, seconds=20, Ego=start(10, 10), Other=start(50, 10))
    assert (run.at(1).speed, run.at(3).speed) == near(13, 14)
    assert (run.at(20).x, run.fired("done")) == (near(235, within=0.02), [])


@pytest.mark.parametrize(
    ("limits", "y_at_1_s"), [("", -6.25), (e("DynamicConstraints", maxSpeed=2), -3.75)]
)
def test_a_lateral_distance(limits, y_at_1_s):
    gap = {"distance": 0.5, "freespace": "true", "displacement": "leftToReferencedEntity"}
    keep = private(
        "LateralDistance", limits, entityRef="Other", continuous=1, coordinateSystem="road", **gap
    )
    run = doing(keep, Ego=start(10, 10), Other=start(100, 10, -3))
    assert (run.at(1).y, run.at(5).y) == near(y_at_1_s, -6.25)


@pytest.mark.parametrize(
    ("final", "speeds"),
    [
        ("", {2.5: 4, 5: 8}),  # 20 m in 5 s from rest
        (e("AbsoluteSpeed", value=0), {2.5: 8, 5: 0}),
        (
            e("RelativeSpeedToMaster", value=2, speedTargetValueType="factor"),
            {2.5: 0, 4: 10, 5: 20},
        ),
        (e("AbsoluteSpeed", e("TargetDistanceSteadyState", distance=15), value=5), {1: 2.5, 3: 5}),
        (e("AbsoluteSpeed", e("TargetTimeSteadyState", time=3), value=5), {1: 2.5, 3: 5}),
    ],
)
def test_synchronized_entities_arrive_together(final, speeds):
    targets = on_lane(60, tag="TargetPositionMaster"), on_lane(120, -2, tag="TargetPosition")
    meet = private("Synchronize", *targets, final and e("FinalSpeed", final), masterEntityRef="Ego")
    run = doing(meet, actor="Other", Ego=start(10, 10), Other=start(100, 0, -2))
    assert run.at(5, "Other").x == near(120, within=0.05)
    assert {time: run.at(time, "Other").speed for time in speeds} == pytest.approx(speeds, abs=0.1)


def test_speed_is_along_the_lane_and_not_the_reference_line():
    angle, state = 50 / 108.75, play(roads=BEND, Ego=start(0, 10, -3)).at(5)
    assert state[:4] == near(108.75 * math.sin(angle), 100 - 108.75 * math.cos(angle), 0, angle)


@pytest.mark.parametrize(
    ("action", "where"),
    [
        ("", (28, -1.75)),
        (private("AcquirePosition", on_lane(50, 1, "N")), (1.75, 52 - 13.75 * math.pi / 2)),
        (
            private("AssignRoute", route(on_lane(0, -1, "W"), on_lane(50, 1, "S"))),
            (-1.75, -52 + 10.25 * math.pi / 2),
        ),
    ],
)
def test_at_a_junction_it_keeps_to_its_route_or_goes_straight_on(action, where):
    """It has 40 m to go beyond the end of the arm from the west."""
    run = play(roads=CROSSROADS, Ego=start(90, 10, road_id="W") + action)
    assert run.at(5)[:2] == near(*where, within=0.03)


def test_it_stops_at_the_end_of_the_road():
    assert play(Ego=start(990, 10)).at(5)[::4] == near(1000, 0)


def test_a_polyline_is_followed_at_the_entitys_speed_and_then_its_lane():
    way = follow(polyline((10, -8.75), (19, -8.75), (23, -5.75)), initialDistanceOffset=4)
    run = doing(way, Ego=start(500, 5))
    assert run.at(0.5)[:2] == near(16.5, -8.75)
    assert run.at(1.5)[:4] == near(21, -7.25, 0, math.atan2(3, 4))
    assert (*run.fired("done"), *run.at(4)[:2]) == near(2, 33, -5.75)


@pytest.mark.parametrize(("domain", "halfway_s"), [("relative", 3.5), ("absolute", 2.5)])
def test_a_trajectorys_times_are_scaled_and_offset(domain, halfway_s):
    timing = e("Timing", domainAbsoluteRelative=domain, scale=2, offset=0.5)
    run = doing(follow(polyline((0, 20, 0), (0, 50, 2)), timing), when=at_time(1), Ego=start(10))
    assert run.at(halfway_s) == near(0, 35, 0, math.pi / 2, 7.5)


def test_a_closed_trajectory_goes_round_and_a_negative_speed_backs_along():
    square = follow(polyline((0, 0), (4, 0), (4, 4), (0, 4)), closed="true")
    assert doing(square, roads=None, Ego=speed(-4.4)).at(5)[:4] == near(4, 2, 0, -math.pi / 2)


def test_a_clothoid_follows_the_fresnel_integrals():
    origin, rate = position("World", x=0, y=0, h=0), 0.002
    run = doing(
        follow(e("Clothoid", origin, curvature=0, curvaturePrime=rate, length=60)), Ego=speed(10)
    )
    scale = math.sqrt(math.pi / rate)
    assert run.at(4)[:4] == near(*scale * np.array(fresnel(40 / scale)[::-1]), 0, rate * 40**2 / 2)


def test_a_clothoid_spline_starts_where_the_entity_is():
    parts = (
        e(
            "ClothoidSplineSegment",
            curvatureStart=bend,
            curvatureEnd=bend,
            length=length,
            timeStart=time,
        )
        for bend, length, time in ((0, 10, 0), (0.1, 5 * math.pi, 1))
    )
    timing = e("Timing", domainAbsoluteRelative="relative", scale=1, offset=0)
    run = doing(follow(e("ClothoidSpline", *parts, timeEnd=3), timing), Ego=start(10))
    assert run.at(3) == near(30, 8.25, 0, math.pi / 2, 2.5 * math.pi, within=0.01)


def test_a_nurbs_can_be_a_quarter_of_a_circle():
    corners = (20, 0, 1), (20, 20, math.sqrt(0.5)), (0, 20, 1)
    controls = (
        e("ControlPoint", position("World", x=x, y=y), weight=weight) for x, y, weight in corners
    )
    knots = (e("Knot", value=value) for value in (0, 0, 0, 1, 1, 1))
    run = doing(follow(e("Nurbs", *controls, *knots, order=3)), Ego=speed(10))
    assert run.at(2)[:4] == near(20 * math.cos(1), 20 * math.sin(1), 0, 1 + math.pi / 2)


FACING = e("Orientation", h=0.5, type="relative")
TO_NORTH = e("RouteRef", route(on_lane(80, -1, "W"), on_lane(50, 1, "N")))
DIAGONAL = e("TrajectoryRef", e("Trajectory", e("Shape", polyline((0, 0), (30, 40))), name="way"))


@pytest.mark.parametrize(
    ("place", "pose"),
    [
        (position("World", x=3, y=4, z=5, h=1), (3, 4, 5, 1)),
        (position("Road", FACING, roadId="S", s=10, t=2), (-2, -102, 0, math.pi / 2 + 0.5)),
        (on_lane(10, 1, "S", offset=0.25), (-2, -102, 0, -math.pi / 2)),
        (on_lane(10, 1, "S", e("Orientation", h=1, type="absolute")), (-1.75, -102, 0, 1)),
        (position("RelativeWorld", entityRef="Other", dx=1, dy=2), (2.75, -60, 0, math.pi / 2)),
        (
            position("RelativeObject", FACING, entityRef="Other", dx=1, dy=2, dz=3),
            (-0.25, -61, 3, math.pi / 2 + 0.5),
        ),
        (position("RelativeRoad", entityRef="Other", ds=10, dt=1), (0.75, -52, 0, math.pi / 2)),
        (
            position("RelativeLane", entityRef="Other", dLane=1, ds=-10, offset=1),
            (-2.75, -72, 0, math.pi / 2),
        ),
        (
            position("RelativeLane", entityRef="Other", dLane=0, dsLane=84),
            (1.75, 22, 0, math.pi / 2),
        ),
        (
            position(
                "Route",
                TO_NORTH,
                e("InRoutePosition", e("FromLaneCoordinates", laneId=1, pathS=30 + 6 * math.pi)),
            ),
            (1.75, 22, 0, math.pi / 2),
        ),
        (
            position(
                "Route", TO_NORTH, e("InRoutePosition", e("FromRoadCoordinates", t=1, pathS=5))
            ),
            (-27, 1, 0, 0),
        ),
        (position("Trajectory", DIAGONAL, s=25, t=5), (11, 23, 0, math.atan2(4, 3))),
    ],
)
def test_each_kind_of_position(place, pose):
    """The other car is at 1.75, -62 and heads north. It is placed later in the file."""
    cars = {"Ego": private("Teleport", place), "Other": start(50, road_id="S")}
    assert play(roads=CROSSROADS, seconds=0, **cars).at(0)[:4] == near(*pose)


def test_a_geographic_position():
    """A ten-thousandth of a degree north is 11.12 m at this latitude."""
    origin = e("geoReference", "+proj=tmerc +lat_0=50 +lon_0=8 +k=1 +x_0=0 +y_0=0 +datum=WGS84")
    roads = xodr_files.saved(xodr_files.document(xodr_files.road("0"), header=origin))
    place = position("Geo", latitudeDeg=50.0001, longitudeDeg=8)
    assert play(roads=roads, seconds=0, Ego=private("Teleport", place)).at(0)[:2] == near(0, 11.123)


def test_entities_are_added_and_deleted():
    add = world_action("Entity", e("AddEntityAction", on_lane(70)), entityRef="Other")
    delete = world_action("Entity", e("DeleteEntityAction"), entityRef="Other")
    events = event("add", add, when=at_time(1)), event("delete", delete, when=at_time(2))
    run = play(act(*events), seconds=3, Ego=start(10), Other="")
    assert [run.at(time, "Other").x for time in (0.95, 1, 1.95, 2)] == pytest.approx(
        [math.nan, 70, 70, math.nan], nan_ok=True
    )


def test_a_trailer_settles_on_the_inner_circle_and_stays_where_it_is_let_go():
    """Its axle is 6 m behind a hitch that goes round at a radius of 10 m."""
    circle = e("Clothoid", position("World", x=0, y=-10, h=0), curvature=0.1, length=200)
    bodies = {"Other": vehicle(e("TrailerCoupler", dx=6), bounds=box(0, 4))}
    letting_go = event("off", private("DisconnectTrailer"), when=at_time(8))
    halting = act(event("halt", speed(0), when=at_time(8)), actors=("Other",), name="halting")
    first = speed(10) + follow(circle) + private("ConnectTrailer", trailerRef="Other")
    run = play(act(letting_go), halting, roads=None, seconds=9, bodies=bodies, Ego=first, Other="")
    assert math.hypot(*run.at(8, "Other")[:2]) == near(8, within=0.05)
    assert run.at(9, "Other")[:2] == run.at(8, "Other")[:2]
