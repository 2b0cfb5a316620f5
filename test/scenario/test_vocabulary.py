"""The rarer actions, conditions and options, each against an answer worked out on paper.

`xosc_files` describes the roads and cars.
"""

import logging
import math

import pytest
import xodr_files
from xodr_files import element as e
from xosc_files import (
    BEND,
    CROSSROADS,
    Run,
    act,
    at_time,
    box,
    by_entity,
    by_value,
    command,
    dynamics,
    event,
    follow,
    in_state,
    on_lane,
    play,
    polyline,
    position,
    private,
    saved,
    scenario,
    settings_of,
    speed,
    start,
    vehicle,
    world_action,
)

from awsim_py import InputError
from awsim_py.core.snapshot import Lamps
from awsim_py.sim.loading import load_world
from awsim_py.sim.scenario_runs import network_of
from awsim_py.sim.scenario_setup import open_scenario_file
from awsim_py.sim.simulation import Simulation

DONE = event("done", when=in_state("it", "completeState"))
TIMED = e("Timing", domainAbsoluteRelative="relative", scale=1, offset=0)
WALKER = e("Pedestrian", box(0, 0.5, 0.5), name="walker", pedestrianCategory="pedestrian")
CRATE = e("MiscObject", box(0, 1, 1), name="crate", miscObjectCategory="obstacle")


def near(*values, within=1e-3):
    return pytest.approx(values[0] if len(values) == 1 else values, abs=within)


def doing(*actions, actor="Ego", when=None, **parts):
    return play(act(event("it", *actions, when=when), DONE, actors=(actor,)), **parts)


def first_holds(condition, *acts, **parts):
    return next(iter(play(act(event("it", when=condition)), *acts, **parts).fired("it")), None)


def set_up(**parts):
    """The player, once it has carried out the file's Init."""
    settings = settings_of(scenario(**parts))
    return open_scenario_file(settings, network_of(settings)).runner


def controller(**properties):
    """Its property `isEgo` puts the file in TIER IV's dialect."""
    given = {"isEgo": "false"} | properties
    listed = (e("Property", name=name, value=value) for name, value in given.items())
    return e("Controller", e("Properties", *listed), name="")


TIER4 = {"Ego": vehicle() + e("ObjectController", controller())}


def light(name, mode="on", **attributes):
    kind = e("LightType", e("VehicleLight", vehicleLightType=name))
    return private("LightState", kind, e("LightState", mode=mode), **attributes)


def show(state):
    action = e("TrafficSignalStateAction", name=7, state=state)
    return world_action("Infrastructure", e("TrafficSignalAction", action))


def change_offset(target, shape, continuous="false"):
    how = e("LaneOffsetActionDynamics", dynamicsShape=shape, maxLateralAcc=6 / 16)
    return private("LaneOffset", how, e("LaneOffsetTarget", target), continuous=continuous)


def test_one_that_walks_straight_leaves_the_bend_on_its_tangent():
    """It has gone a tenth of a radian round, at a radius of 112.25 m."""
    cars = {"Ego": start(200), "Other": start(0, 11.225, -4)}
    walk = command("WalkStraightAction(Other)")
    run = doing(walk, when=at_time(1), roads=BEND, bodies={"Other": WALKER}, **cars)
    point = 100j + (4 * 11.225 - 112.25j) * complex(math.cos(0.1), math.sin(0.1))
    assert run.at(5, "Other")[:4] == near(point.real, point.imag, 0, 0.1)


def test_a_monitor_is_set():
    head = e("MonitorDeclarations", e("MonitorDeclaration", name="seen", value="false"))
    sets = event("set", world_action("SetMonitor", monitorRef="seen", value=1), when=at_time(1))
    seen = by_value("Variable", variableRef="seen", rule="equalTo", value="true")
    run = play(act(sets, event("it", when=seen)), seconds=2, head=head, Ego=start(10))
    assert run.fired("it") == [1]


@pytest.mark.parametrize(
    ("action", "seconds"),
    [
        (command("dummyLongRunningAction(1.5)"), 1.5),
        (command("test(1, 2)"), 0),
        (command("printParameter(Ego)"), 0),
        (light("fogLights", transitionTime=0.5), 0.5),
        (e("PrivateAction", e("AppearanceAction", e("AnimationAction", animationDuration=1))), 1),
    ],
)
def test_an_action_that_only_takes_its_time(action, seconds):
    run = doing(action, seconds=2, Ego=start(10, 5))
    assert (run.fired("done"), run.at(2).x) == ([seconds], near(20))


def test_echo_logs_its_text(caplog):
    caplog.set_level(logging.INFO, "awsim_py")
    doing(command("echo half way"), when=at_time(0.5), seconds=1, Ego=start(10))
    assert "At 0.50 s the scenario says: half way" in caplog.messages


@pytest.mark.parametrize(
    ("actions", "lamps"),
    [
        (light("warningLights", "flashing"), Lamps.HAZARD),
        (light("indicatorRight") + light("brakeLights"), Lamps.RIGHT | Lamps.BRAKE),
        (light("indicatorLeft") + light("brakeLights") + light("brakeLights", "off"), Lamps.LEFT),
    ],
)
def test_lamps_are_switched_one_by_one(actions, lamps):
    assert set_up(Ego=start(10) + actions).ego.lamps == lamps


@pytest.mark.parametrize(
    ("weather", "name", "value"),
    [
        (e("Sun", azimuth=math.pi / 2, elevation=math.pi / 4), "hour", 9),
        (e("Sun", azimuth=3 * math.pi / 2, elevation=math.pi / 6), "hour", 16),
        (e("Sun", azimuth=0, elevation=1, illuminance=0), "hour", 0),
        (e("Precipitation", precipitationType="snow", precipitationIntensity=3), "snow_mm_h", 3),
        (e("Precipitation", precipitationType="rain", intensity=0.1), "rain_mm_h", 5),
    ],
)
def test_the_sun_gives_the_hour_and_a_fall_its_rate(weather, name, value):
    init = world_action("Environment", e("Environment", e("Weather", weather), name="day"))
    assert getattr(set_up(init=init, Ego=start(10)).environment, name) == near(value)


@pytest.mark.slow
@pytest.mark.parametrize("is_seen", [True, False])
def test_the_autopilot_runs_into_a_car_that_is_hidden_from_the_traffic(is_seen):
    """The gap of 35 m closes at 10 m/s."""
    shown = private("Visibility", graphics="true", sensors="true", traffic=str(is_seen).lower())
    run = Run(scenario(seconds=4, Ego=start(10, 10), Other=start(50) + shown), "autopilot")
    times = [collision.time_s for collision in run.outcome.collisions]
    assert times == pytest.approx([] if is_seen else [3.5], abs=0.05)


@pytest.mark.parametrize(
    "members",
    [
        e("EntityRef", entityRef="Slow") + e("EntityRef", entityRef="Fast"),
        e("ByType", objectType="pedestrian"),
    ],
)
def test_a_selection_acts_as_all_its_members_and_triggers_as_any(members):
    far = by_entity("TraveledDistance", who=["Both"], value=4)
    text = scenario(
        act(event("halt", speed(0), when=far), actors=["Both"]),
        seconds=3,
        bodies={"Slow": WALKER, "Fast": WALKER},
        Ego=start(10, 5),
        Slow=start(10, 1, -3),
        Fast=start(10, 2, -4),
    )
    selection = e("EntitySelection", e("Members", members), name="Both")
    run = Run(saved(text.replace("</Entities>", f"{selection}</Entities>")))
    assert [run.at(3, name).x for name in ("Ego", "Slow", "Fast")] == near(25, 12, 14)


@pytest.mark.parametrize("is_inline", [False, True])
def test_a_declared_trailer_follows_by_its_hitch_and_its_coupler(is_inline):
    trailer = vehicle(e("TrailerCoupler", dx=6))
    towed = e("Trailer", trailer, name="Other") if is_inline else e("TrailerRef", entityRef="Other")
    bodies = {"Ego": vehicle(e("TrailerHitch", dx=-1.5), e("Trailer", towed)), "Other": trailer}
    run = play(seconds=2, bodies=bodies, Ego=start(50, 10), **{} if is_inline else {"Other": ""})
    assert run.at(2, "Other") == near(70 - 1.5 - 6, -1.75, 0, 0, 10)


@pytest.mark.parametrize(
    ("shape", "quarter"), [("cubic", 5 / 32), ("sinusoidal", (1 - math.sqrt(0.5)) / 2)]
)
def test_a_curved_lane_change_over_a_distance(shape, quarter):
    """Its way is only millimetres longer than the lane."""
    how = dynamics("LaneChangeActionDynamics", shape, "distance", 400)
    change = private("LaneChange", how, e("LaneChangeTarget", e("AbsoluteTargetLane", value=-2)))
    run = doing(change, Ego=start(10, 100))
    assert [run.at(time).y for time in (1, 2, 5)] == near(-1.75 - 3.5 * quarter, -3.5, -5.25)


@pytest.mark.parametrize(("shape", "at_1_s", "seconds"), [("step", 1, 0), ("linear", 0.25, 4)])
def test_a_lane_offset_with_a_corner_ends_even_if_continuous(shape, at_1_s, seconds):
    shift = change_offset(e("AbsoluteTargetLaneOffset", value=1), shape, "true")
    run = doing(shift, Ego=start(10, 20))
    assert (run.at(1).y, run.at(5).y, *run.fired("done")) == near(at_1_s - 1.75, -0.75, seconds)


def test_a_relative_lane_offset_that_is_continuous_follows_the_other():
    keep = change_offset(e("RelativeTargetLaneOffset", entityRef="Other", value=4), "step", "true")
    drifting = start(50, 10, -2) + change_offset(e("AbsoluteTargetLaneOffset", value=-1), "cubic")
    run = doing(keep, Ego=start(10, 10), Other=drifting)
    assert (run.at(0).y, run.at(5).y, run.fired("done")) == (near(-1.25), near(-2.25), [])


def test_a_speed_profile_may_be_relative_and_have_no_times():
    """At 2 m/s², 4 m/s more than the other's 2 is reached in 3 s."""
    parts = e("DynamicConstraints", maxAcceleration=2), e("SpeedProfileEntry", speed=4)
    profile = private("SpeedProfile", *parts, entityRef="Other", followingMode="follow")
    run = doing(profile, Ego=start(10), Other=start(100, 2))
    assert (run.at(1).speed, run.at(5).x, *run.fired("done")) == near(2, 10 + 9 + 12, 3)


@pytest.mark.parametrize("axis", ["Longitudinal", "Lateral"])
def test_a_distance_is_drawn_in_by_a_critically_damped_spring(axis):
    """An error of 1 m, at 1 rad/s, is (1 + t)·exp(-t) after t seconds."""
    limits = e("DynamicConstraints", maxAcceleration=2.5, maxDeceleration=2.5)
    gap = {"distance": 19 if axis == "Longitudinal" else 6, "coordinateSystem": "road"}
    keep = private(f"{axis}Distance", limits, entityRef="Other", freespace=0, continuous=1, **gap)
    run = doing(keep, seconds=2, Ego=start(10, 10), Other=start(30, 10, -3))
    own, other = run.at(2), run.at(2, "Other")
    apart = other.x - own.x if axis == "Longitudinal" else own.y - other.y
    assert apart - gap["distance"] == near(3 * math.exp(-2), within=0.01)


def test_a_lateral_distance_is_taken_once_on_the_right():
    gap = {"distance": 3, "freespace": "false", "displacement": "rightToReferencedEntity"}
    keep = private("LateralDistance", entityRef="Other", continuous=0, **gap)
    run = doing(keep, seconds=1, Ego=start(10, 10), Other=start(100, 10, -2))
    assert (*run.at(1)[:2], *run.fired("done")) == near(20, -8.25, 0)


def test_a_synchronisation_ends_at_the_edges_of_its_tolerances():
    """The master is 10 m short of its place after 4 s, and the other must then be 4 m short."""
    targets = on_lane(60, tag="TargetPositionMaster"), on_lane(120, -2, tag="TargetPosition")
    within = {"targetToleranceMaster": 10, "targetTolerance": 4}
    meet = private("Synchronize", *targets, masterEntityRef="Ego", **within)
    run = doing(meet, actor="Other", Ego=start(10, 10), Other=start(100, 0, -2))
    assert (*run.at(4, "Other")[::4], *run.fired("done")) == near(116, 8, 4, within=0.05)


@pytest.mark.parametrize(("closed", "is_on_ring"), [("true", True), ("false", False)])
def test_a_closed_route_takes_its_turn_on_every_lap_and_an_open_one_once(closed, is_on_ring):
    """A ring of 100 m, whose lane is 111 m long. Where it begins, a road leaves on its tangent."""
    road, link, arc = xodr_files.road, xodr_files.link, e("arc", curvature=math.tau / 100)
    lanes = [xodr_files.section(xodr_files.lane(-1, before=-1, after=-1))]
    radius, turn = 100 / math.tau, math.tau / 4
    after_ring = link("predecessor", "ring", "end")
    roads = (
        road("ring", length=75, shape=arc, at=(radius, 0, turn), lanes=lanes,
             links=(link("predecessor", "back", "end"), link("successor", "J"))),
        road("back", length=25, shape=arc, at=(0, -radius, 0), lanes=lanes, junction="J",
             links=(after_ring, link("successor", "ring", "start"))),
        road("away", length=400, at=(0, -radius, 0), lanes=lanes, junction="J", links=[after_ring]),
    )  # fmt: skip
    ways = (
        e("connection", e("laneLink", from_=-1, to=-1), id=to, incomingRoad="ring",
          connectingRoad=to, contactPoint="start")
        for to in ("back", "away")
    )  # fmt: skip
    ring = xodr_files.saved(xodr_files.document(*roads, e("junction", *ways, id="J")))
    stops = (e("Waypoint", on_lane(5, -1, name)) for name in ("ring", "back"))
    route = private("AssignRoute", e("Route", *stops, name="laps", closed=closed))
    lap = math.tau * (radius + 1.75)
    end = play(roads=ring, seconds=8, Ego=start(0, lap / 2, road_id="ring") + route).at(8)
    away = 2.25 * lap, -radius - 1.75
    # The tick that leaves the ring is still measured on it, which loses a tenth of 0.56 m.
    assert end[:2] == near(*(radius + 1.75, 0) if is_on_ring else away, within=0.06)


def test_a_clothoid_is_followed_by_its_times():
    """A quarter of a circle with a radius of 10 m, from 1 s to 3 s."""
    origin, times = position("World", x=0, y=0, h=0), {"startTime": 1, "stopTime": 3}
    arc = e("Clothoid", origin, curvature=0.1, length=5 * math.pi, **times)
    run, side = doing(follow(arc, TIMED), roads=None, Ego=speed(0)), 10 * math.sqrt(0.5)
    assert run.at(2) == near(side, 10 - side, 0, math.pi / 4, 2.5 * math.pi, within=0.01)


@pytest.mark.parametrize("mode", ["position", "follow"])
def test_a_nurbs_is_followed_by_its_times_in_either_mode(mode):
    controls = (
        e("ControlPoint", position("World", x=x, y=y), time=time)
        for x, y, time in ((0, 0, 0), (20, 0, 2), (20, 20, 4))
    )
    knots = (e("Knot", value=value) for value in (0, 0, 0, 1, 1, 1))
    way = follow(e("Nurbs", *controls, *knots, order=3), TIMED).replace('"position"', f'"{mode}"')
    run = doing(way, roads=None, Ego=speed(0))
    assert (*run.at(1)[:2], *run.at(2)[:2]) == near(8.75, 1.25, 15, 5, within=0.01)


def test_a_route_position_may_be_where_an_entity_is():
    stops = (e("Waypoint", on_lane(s)) for s in (0, 500))
    route = e("RouteRef", e("Route", *stops, name="route", closed="false"))
    place = position(
        "Route", route, e("InRoutePosition", e("FromCurrentEntity", entityRef="Other"))
    )
    run = doing(private("Teleport", place), when=at_time(1), Ego=start(10), Other=start(100, 10))
    assert run.at(1)[:2] == near(110, -1.75)


def test_a_signal_controller_counts_its_delay_from_another():
    phases = [e("Phase", name=name, duration=1) for name in ("stop", "go")]
    signals = e(
        "TrafficSignals",
        e("TrafficSignalController", *phases, name="first", delay=0.5),
        e("TrafficSignalController", *phases, name="second", delay=0.25, reference="first"),
    )
    go = by_value("TrafficSignalController", trafficSignalControllerRef="second", phase="go")
    assert first_holds(go, signals=signals, seconds=2, Ego=start(10)) == 1.75


@pytest.mark.parametrize(("kind", "seconds"), [("pedestrian", 3.58), ("miscellaneous", 1.56)])
def test_a_collision_with_one_type_of_entity(kind, seconds):
    cars = {"Ego": start(10, 10), "Crate": start(30.05), "Walker": start(50)}
    hits = by_entity("Collision", e("ByType", type=kind))
    assert first_holds(hits, bodies={"Crate": CRATE, "Walker": WALKER}, **cars) == seconds


HILL = xodr_files.saved(
    xodr_files.document(
        xodr_files.road(
            "0",
            e("elevationProfile", xodr_files.cubic("elevation", 0, 0.1, s=0)),
            e("lateralProfile", xodr_files.cubic("superelevation", 0.05, s=0)),
        )
    )
)


def angle(axis, value, **more):
    return by_entity("Angle", angleType=axis, angle=value, angleTolerance=1e-3, **more)


@pytest.mark.parametrize(
    ("condition", "seconds"),
    [
        (angle("pitch", -math.atan(0.1)), 0),
        (angle("pitch", math.atan(0.1)), None),
        (angle("roll", 0.05), 0),
        (angle("roll", 0, coordinateSystem="lane"), 0),
        (by_entity("Speed", direction="vertical", rule="equalTo", value=10 / math.sqrt(101)), 0),
    ],
)
def test_a_car_on_a_banked_rise_of_one_in_ten(condition, seconds):
    assert first_holds(condition, roads=HILL, seconds=0.1, Ego=start(10, 10)) == seconds


@pytest.mark.parametrize(
    ("condition", "seconds"),
    [
        (
            by_entity(
                "RelativeSpeed", entityRef="Other", direction="lateral", rule="equalTo", value=-3
            ),
            0,
        ),
        (
            by_entity(
                "TimeToCollision",
                e("TimeToCollisionConditionTarget", e("EntityRef", entityRef="Other")),
                relativeDistanceType="lateral",
                coordinateSystem="road",
                freespace="false",
                rule="lessOrEqual",
                value=2,
            ),
            1,
        ),
        (angle("heading", 0, coordinateSystem="trajectory"), 0),
    ],
)
def test_a_car_that_crosses_9_m_of_road_at_3_m_s(condition, seconds):
    crossing = speed(5) + follow(polyline((10, 0.25), (26, -11.75)))
    assert first_holds(condition, seconds=2, Ego=crossing, Other=start(100, 4, -3)) == seconds


def named_value(name, value, rule="equalTo"):
    return by_value("UserDefinedValue", name=name, rule=rule, value=value)


@pytest.mark.parametrize(
    ("condition", "seconds"),
    [
        (named_value("RelativeHeadingCondition(Ego)", math.atan(0.1), "greaterOrEqual"), 1),
        (named_value("Ego.currentTurnIndicatorsState", "ENABLE_RIGHT"), 0.5),
        (named_value("Ego.currentTurnIndicatorsState", "DISABLE", "notEqualTo"), 0.5),
        (named_value("Ego.currentTurnIndicatorsState", "ENABLE_LEFT"), None),
        (named_value("Ego.currentState", "WAITING_FOR_ROUTE"), 0),
        (named_value("Ego.currentMinimumRiskManeuverState.state", "NORMAL"), 0),
    ],
)
def test_named_values_of_a_car_that_leaves_a_bend(condition, seconds):
    """From the tangent, the road has turned by atan(0.1) after a tenth of the lane's radius."""
    events = event("on", command("WalkStraightAction(Ego)"))
    blinking = event("blink", light("indicatorRight"), when=at_time(0.5))
    asked = act(events, blinking, event("it", when=condition))
    run = play(asked, roads=BEND, seconds=1.5, Ego=start(0, 10.175))
    assert run.fired("it") == ([] if seconds is None else [seconds])


def test_only_autoware_can_be_asked_for_its_minimum_risk_state():
    asked = named_value("Ego.currentMinimumRiskManeuverState.behavior", "NONE")
    text = scenario(act(event("it", when=asked)), Ego=start(0, 10))
    with pytest.raises(InputError, match=r"read from Autoware's API\. Add --autoware"):
        Run(text, "commands")
    assert Run(text, "commands", autoware=True, scenario__begins="at_once").fired("it") == [0]


def test_a_reset_keeps_what_autoware_last_said_of_its_minimum_risk_state():
    settings = settings_of(scenario(Ego=start(0, 10)))
    simulation = Simulation(settings, load_world(settings))
    player = simulation.evaluator.runner
    player.minimum_risk = "MRM_OPERATING", "EMERGENCY_STOP"
    simulation.reset()
    assert simulation.evaluator.runner.minimum_risk == ("MRM_OPERATING", "EMERGENCY_STOP")


def test_tier4s_properties_bound_the_speed_and_both_its_changes():
    car = vehicle() + e("ObjectController", controller(maxSpeed=4, maxAcceleration=2))
    slower = e("AssignControllerAction", controller(maxSpeed=1, maxDeceleration=1.5))
    parts = {"seconds": 6, "bodies": {"Ego": car}, "Ego": private("Teleport", on_lane(10))}
    run = doing(private("Controller", slower), when=at_time(3), **parts)
    assert [run.at(time).speed for time in (1, 3, 4, 6)] == near(2, 4, 2.5, 1)


def test_tier4s_vehicle_drives_at_50_km_h_on_a_road_that_states_no_limit():
    run = play(seconds=6, bodies=TIER4, Ego=private("Teleport", on_lane(10)))
    assert run.at(6).speed == near(50 / 3.6)


def test_tier4s_trajectory_starts_where_the_entity_is_and_counts_times_from_vertex_to_vertex():
    way = follow(polyline((30, -1.75, 2), (40, -1.75, 2)), TIMED)
    run = doing(way, bodies=TIER4, Ego=start(10))
    assert (run.at(1).x, run.at(3).x, *run.fired("done")) == near(20, 35, 4)


@pytest.mark.parametrize(("state", "stops"), [("red", True), ("amber", True), ("green", False)])
def test_tier4s_vehicle_stops_short_of_a_light(state, stops):
    """Its front is 4 m ahead, and the line is where the arm ends or up to 5 m before."""
    parts = {"roads": CROSSROADS, "bodies": TIER4, "init": show(state)}
    end = play(seconds=10, Ego=start(50, 10, road_id="W"), **parts).at(10)
    assert (end.speed == 0 and -23 < end.x < -16) if stops else end[::4] == near(38, 10)


def test_tier4s_distance_along_the_lanes_is_negative_backwards():
    along = {"coordinateSystem": "lane", "relativeDistanceType": "longitudinal", "freespace": 0}
    behind = by_entity("Distance", on_lane(20), rule="lessOrEqual", value=-5, **along)
    assert first_holds(behind, bodies=TIER4, Ego=start(10, 10)) == 1.5
