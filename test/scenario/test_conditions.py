"""When each condition first holds, worked out on paper. `xosc_files` describes roads and cars."""

import math

import pytest
from xodr_files import element as e
from xosc_files import (
    BEND,
    CROSSROADS,
    act,
    at_time,
    by_entity,
    by_value,
    event,
    follow,
    on_lane,
    play,
    polyline,
    position,
    private,
    speed,
    start,
    world_action,
)

OTHER = e("EntityRef", entityRef="Other")
AHEAD = {"entityRef": "Other", "relativeDistanceType": "longitudinal"}


def first_holds(condition, **parts):
    """By default the ego, at 20 m/s, closes on a car 50 m ahead and one lane over at 10 m/s."""
    cars = {"Ego": start(100, 20), "Other": start(150, 10, -2)}
    return next(iter(play(act(event("it", when=condition)), **cars | parts).fired("it")), None)


def within_a_tick(seconds):
    return None if seconds is None else pytest.approx(seconds + 0.005, abs=0.0051)


def less(kind, value, *inside, **attributes):
    return by_entity(kind, *inside, rule="lessOrEqual", value=value, **attributes)


@pytest.mark.parametrize(
    ("condition", "seconds"),
    [
        (by_entity("TraveledDistance", value=30), 1.5),
        (by_entity("TraveledDistance", value=30, who=("Ego", "Other"), needs="all"), 3),
        (by_entity("ReachPosition", on_lane(150), tolerance=2), 2.4),
        (less("Distance", 10, on_lane(150), freespace="false"), 2),
        (less("Distance", 10, on_lane(150), freespace="true"), 1.8),
        (less("RelativeDistance", 20, freespace="false", **AHEAD), 3),
        (less("RelativeDistance", 20, freespace="true", **AHEAD), 2.5),
        (less("RelativeDistance", 20, freespace="true", coordinateSystem="road", **AHEAD), 2.5),
        (less("RelativeDistance", 20, freespace="true", coordinateSystem="world", **AHEAD), 2.5),
        (less("RelativeDistance", 12.5, entityRef="Other", freespace="false"), 3.8),
        (less("RelativeDistance", 2.5, entityRef="Other", freespace="true"), 4.3),
        (
            less(
                "RelativeDistance",
                1.5,
                entityRef="Other",
                freespace=1,
                relativeDistanceType="lateral",
            ),
            0,
        ),
        (
            less(
                "RelativeDistance",
                3.4,
                entityRef="Other",
                freespace=0,
                relativeDistanceType="lateral",
            ),
            None,
        ),
        (less("TimeHeadway", 1, freespace="true", **AHEAD), 2.5),
        (less("TimeHeadway", 1, entityRef="Other", freespace="false", alongRoute="true"), 3),
        (
            by_entity(
                "TimeHeadway",
                entityRef="Ego",
                who=["Other"],
                rule="greaterThan",
                value=1,
                freespace=0,
            ),
            None,
        ),
        (
            less(
                "TimeToCollision",
                2,
                e("TimeToCollisionConditionTarget", OTHER),
                freespace="true",
                relativeDistanceType="longitudinal",
            ),
            2.5,
        ),
        (
            less(
                "TimeToCollision", 2, e("TimeToCollisionConditionTarget", on_lane(200)), freespace=0
            ),
            3,
        ),
        (
            less(
                "TimeToCollision", 99, e("TimeToCollisionConditionTarget", on_lane(50)), freespace=0
            ),
            None,
        ),
        (by_entity("Collision", OTHER), None),
        (by_entity("RelativeSpeed", entityRef="Other", rule="equalTo", value=10), 0),
        (
            by_entity(
                "RelativeSpeed", entityRef="Other", rule="equalTo", value=10, direction="lateral"
            ),
            None,
        ),
    ],
)
def test_between_two_cars_on_a_straight(condition, seconds):
    assert first_holds(condition) == within_a_tick(seconds)


@pytest.mark.parametrize(
    ("system", "metres"), [("road", 100), ("lane", 108.75), ("entity", 108.75 * math.sin(1))]
)
def test_each_coordinate_system_measures_a_bend_its_own_way(system, metres):
    same = by_entity(
        "RelativeDistance",
        rule="equalTo",
        value=metres,
        freespace=0,
        coordinateSystem=system,
        **AHEAD,
    )
    assert (
        first_holds(same, roads=BEND, seconds=0.1, Ego=start(50, 0, -3), Other=start(150, 0, -3))
        == 0
    )


def test_a_distance_along_roads_goes_through_the_junction():
    """10 m, a turn of 6π m, and 20 m."""
    along = less(
        "RelativeDistance", 25 + 6 * math.pi, freespace=0, coordinateSystem="road", **AHEAD
    )
    cars = {"Ego": start(90, 5, road_id="W"), "Other": start(80, 0, 1, "N")}
    assert first_holds(along, roads=CROSSROADS, seconds=2, **cars) == within_a_tick(1)


def test_a_distance_along_a_trajectory_goes_round_its_corner():
    corner = speed(10) + follow(polyline((0, 0), (30, 0), (30, 40)))
    along = {"coordinateSystem": "trajectory", "relativeDistanceType": "longitudinal"}
    condition = less("Distance", 50, position("World", x=31, y=30), freespace=0, **along)
    assert first_holds(condition, Ego=corner) == within_a_tick(1)


@pytest.mark.parametrize("target", [OTHER, e("ByType", type="vehicle")])
def test_a_collision_is_of_the_boxes(target):
    assert first_holds(by_entity("Collision", target), Other=start(150, 10)) == within_a_tick(4.5)
    across = private("Teleport", position("World", x=150, y=-6.7, h=math.pi / 2))
    assert first_holds(by_entity("Collision", target), Other=across) == within_a_tick(2.25)


@pytest.mark.parametrize(
    ("condition", "seconds"),
    [
        (less("Speed", 4), 1.5),
        (less("Speed", 4, direction="longitudinal"), 1.5),
        (less("Acceleration", -3.9), 0.01),
        (by_entity("Acceleration", rule="greaterThan", value=3.9), 0.01),
        (by_entity("Acceleration", rule="greaterThan", value=3.9, direction="longitudinal"), None),
        (by_entity("StandStill", duration=1), 3.5),
    ],
)
def test_a_car_that_brakes_from_10_m_s_at_4_m_s2(condition, seconds):
    braking = start(100, 10) + speed(0, "linear", "rate", 4)
    assert first_holds(condition, Ego=braking) == within_a_tick(seconds)


@pytest.mark.parametrize(
    ("condition", "seconds"),
    [
        (by_entity("Angle", angleType="heading", angle=0.5, angleTolerance=0.1), 2),
        (
            by_entity(
                "Angle", angleType="heading", angle=0.5, angleTolerance=0.1, coordinateSystem="road"
            ),
            None,
        ),
        (
            by_entity(
                "RelativeAngle",
                entityRef="Other",
                angleType="heading",
                angle=0.5,
                angleTolerance=0.1,
            ),
            2,
        ),
        (by_entity("Acceleration", rule="greaterThan", value=4.06, direction="lateral"), 0.01),
        (by_entity("Acceleration", rule="greaterThan", value=4.08, direction="lateral"), None),
    ],
)
def test_a_car_that_turns_at_a_fifth_of_a_radian_a_second(condition, seconds):
    cars = {"Ego": start(0, 101.75 / 5), "Other": start(100, 0, -2)}
    found = first_holds(condition, roads=BEND, seconds=3, **cars)
    assert found == (seconds and pytest.approx(seconds, abs=0.011))


def test_the_end_and_the_edge_of_the_road():
    assert first_holds(by_entity("EndOfRoad", duration=1), Ego=start(975.05, 10)) == within_a_tick(
        3.495
    )
    crossing = private("Teleport", position("World", x=50, y=-0.55, h=-math.pi / 2)) + speed(5)
    assert first_holds(by_entity("Offroad", duration=1), Ego=crossing) == within_a_tick(2.99)


@pytest.mark.parametrize(
    ("lanes", "opposite", "seconds"), [(-1, 0, 2), (-2, 0, 0), (1, 0, None), (1, 1, 0)]
)
def test_clearance_in_a_lane(lanes, opposite, seconds):
    """The other car starts abreast in the lane to the right, and is 15 m behind after 2 s."""
    clear = by_entity(
        "RelativeClearance",
        e("RelativeLaneRange", from_=lanes, to=lanes),
        distanceForward=30,
        distanceBackward=15,
        freeSpace="true",
        oppositeLanes=opposite,
    )
    assert first_holds(clear, seconds=3, Other=start(100, 10, -2)) == within_a_tick(seconds)


def test_the_time_of_day_runs_if_it_is_animated():
    noon = e(
        "Environment", e("TimeOfDay", animation="true", dateTime="2025-06-13T11:59:58"), name="day"
    )
    condition = by_value("TimeOfDay", rule="greaterOrEqual", dateTime="2025-06-13T12:00:00")
    assert first_holds(condition, init=world_action("Environment", noon)) == 2


def test_signals_go_through_their_phases_and_take_orders():
    phases = (
        e("Phase", e("TrafficSignalState", trafficSignalId=7, state=state), name=name, duration=1)
        for name, state in (("stop", "on;off;off"), ("go", "off;off;on"))
    )
    signals = e("TrafficSignals", e("TrafficSignalController", *phases, name="lights", delay=0.5))
    named = {"trafficSignalControllerRef": "lights"}

    def order(kind, at, **attributes):
        action = e("TrafficSignalAction", e(f"TrafficSignal{kind}Action", **attributes))
        return event("order", world_action("Infrastructure", action), when=at_time(at))

    events = (
        order("Controller", 2.7, phase="go", **named),
        order("State", 4, name=7, state="off;on;off"),
        event(
            "go", when=by_value("TrafficSignalController", "rising", phase="go", **named), runs=9
        ),
        event("red", when=by_value("TrafficSignal", "rising", name=7, state="red"), runs=9),
        event("amber", when=by_value("TrafficSignal", name=7, state="off;on;off")),
    )
    run = play(
        act(*events), roads=CROSSROADS, signals=signals, seconds=4.5, Ego=start(85, 10, road_id="W")
    )
    assert [run.fired(name) for name in ("red", "go", "amber")] == [
        [0.5, 2.5, 3.7],
        [1.5, 2.7],
        [4],
    ]
    assert run.outcome.red_lights == 1
