"""Small OpenSCENARIO files, written as text so that each test shows what it is about.

Every car reaches 4 m ahead of its reference point and 1 m behind, and is 2 m wide.
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xodr_files
from xodr_files import document, lane, road, section
from xodr_files import element as e

from awsim_py.settings.scenario_files import scenario_settings
from awsim_py.sim.scenario_runs import run_scenario

_scratch = tempfile.TemporaryDirectory(prefix="awsim_py-scenarios-")

_LANES = [section(lane(1), lane(-1), lane(-2), lane(-3), lane(-4, kind="sidewalk"))]
STRAIGHT = xodr_files.saved(document(road("0", length=1000, lanes=_LANES)))
"""Along x. The centres of lanes 1, -1, -2 and -3 are at y = 1.75, -1.75, -5.25 and -8.75."""
BEND = xodr_files.saved(
    document(road("0", length=300, shape=e("arc", curvature=0.01), lanes=_LANES))
)
"""To the left, about the point 0, 100."""
CROSSROADS = xodr_files.saved(
    document(xodr_files.crossroads({"W": e("signals", xodr_files.signal("7", 1000001, 95))}))
)
"""Signal 7 is 5 m before the end of the arm from the west."""

_GROUPS = {
    "Longitudinal": ("Speed", "SpeedProfile", "LongitudinalDistance"),
    "Lateral": ("LaneChange", "LaneOffset", "LateralDistance"),
    "Routing": ("AssignRoute", "AcquirePosition", "FollowTrajectory"),
    "Appearance": ("LightState",),
    "Trailer": ("ConnectTrailer", "DisconnectTrailer"),
}


def box(x=1.5, length=5, width=2):
    size = e("Dimensions", length=length, width=width, height=1.5)
    return e("BoundingBox", e("Center", x=x, y=0, z=0.75), size)


def vehicle(*inside, name="car", most=100, bounds=None):
    axle = {"maxSteering": 0.6, "wheelDiameter": 0.7, "trackWidth": 1.6, "positionZ": 0.35}
    axles = e("Axles", e("FrontAxle", positionX=3, **axle), e("RearAxle", positionX=0, **axle))
    limits = e("Performance", maxSpeed=most, maxAcceleration=most, maxDeceleration=most)
    return e("Vehicle", *inside, bounds or box(), limits, axles, name=name, vehicleCategory="car")


def position(kind, *inside, tag="Position", **attributes):
    return e(tag, e(f"{kind}Position", *inside, **attributes))


def on_lane(s, lane_id=-1, road_id="0", *inside, **more):
    return position("Lane", *inside, roadId=road_id, laneId=lane_id, s=s, **more)


def private(kind, *inside, **attributes):
    action = e(f"{kind}Action", *inside, **attributes)
    group = next((group for group, kinds in _GROUPS.items() if kind in kinds), None)
    return e("PrivateAction", e(f"{group}Action", action) if group else action)


def world_action(kind, *inside, **attributes):
    return e("GlobalAction", e(f"{kind}Action", *inside, **attributes))


def command(text):
    return e("UserDefinedAction", e("CustomCommandAction", type=text))


def dynamics(tag, shape="step", dimension="time", value=0):
    return e(tag, dynamicsShape=shape, dynamicsDimension=dimension, value=value)


def speed(to, *how):
    target = to if str(to).startswith("<") else e("AbsoluteTargetSpeed", value=to)
    return private("Speed", dynamics("SpeedActionDynamics", *how), e("SpeedActionTarget", target))


def start(s, at_speed=0, lane_id=-1, road_id="0", **more):
    return private("Teleport", on_lane(s, lane_id, road_id, **more)) + speed(at_speed)


def follow(shape, timing=None, closed="false", **attributes):
    trajectory = e("Trajectory", e("Shape", shape), name="way", closed=closed)
    return private(
        "FollowTrajectory",
        e("TrajectoryRef", trajectory),
        e("TimeReference", timing or e("None")),
        e("TrajectoryFollowingMode", followingMode="position"),
        **attributes,
    )


def polyline(*points):
    """Each is x and y, and may have a time."""
    vertices = (
        e("Vertex", position("World", x=x, y=y), **{"time": rest[0]} if rest else {})
        for x, y, *rest in points
    )
    return e("Polyline", *vertices)


def by_value(kind, edge="none", delay=0, **attributes):
    test = e("ByValueCondition", e(f"{kind}Condition", **attributes))
    return e("Condition", test, name=kind, delay=delay, conditionEdge=edge)


def by_entity(kind, *inside, who=("Ego",), needs="any", **attributes):
    names = (e("EntityRef", entityRef=name) for name in who)
    test = e(
        "ByEntityCondition",
        e("TriggeringEntities", *names, triggeringEntitiesRule=needs),
        e("EntityCondition", e(f"{kind}Condition", *inside, **attributes)),
    )
    return e("Condition", test, name=kind, delay=0, conditionEdge="none")


def at_time(seconds, rule="greaterOrEqual", **more):
    return by_value("SimulationTime", value=seconds, rule=rule, **more)


def in_state(name, state, kind="event", **more):
    named = {"storyboardElementType": kind, "storyboardElementRef": name}
    return by_value("StoryboardElementState", state=state, **named, **more)


def trigger(tag, *groups):
    return e(tag, *(e("ConditionGroup", group) for group in groups))


def event(name, *actions, when=None, priority="parallel", runs=1):
    """With no action it does nothing, so only the time at which it fires shows."""
    listed = (
        e("Action", action, name=f"{name} {number}")
        for number, action in enumerate(actions or [command(":")])
    )
    begins = trigger("StartTrigger", when) if when else ""
    return e("Event", *listed, begins, name=name, priority=priority, maximumExecutionCount=runs)


def act(*events, actors=("Ego",), name="act", triggers="", runs=1, triggering="false"):
    names = (e("EntityRef", entityRef=one) for one in actors)
    group = e(
        "ManeuverGroup",
        e("Actors", *names, selectTriggeringEntities=triggering),
        e("Maneuver", *events, name=f"{name} maneuver"),
        name=f"{name} group",
        maximumExecutionCount=runs,
    )
    return e("Act", group, triggers, name=name)


def scenario(
    *acts, seconds=5, roads=STRAIGHT, head="", signals="", init="", bodies=None, stop=None, **cars
):
    """`cars` has each entity's first actions, and `bodies` what any of them is, if not a car."""
    objects = (
        e("ScenarioObject", (bodies or {}).get(name) or vehicle(), name=name) for name in cars
    )
    privates = (e("Private", actions, entityRef=name) for name, actions in cars.items())
    storyboard = e(
        "Storyboard",
        e("Init", e("Actions", init, *privates)),
        e("Story", *acts, name="story") if acts else "",
        trigger("StopTrigger", at_time(seconds) if stop is None else stop),
    )
    network = e("RoadNetwork", e("LogicFile", filepath=roads) if roads else "", signals)
    header = e("FileHeader", revMajor=1, revMinor=3)
    return e("OpenSCENARIO", header, head, network, e("Entities", *objects), storyboard)


def saved(text, name="scenario.xosc"):
    path = Path(tempfile.mkdtemp(dir=_scratch.name)) / name
    path.write_text(text)
    return path


def settings_of(text, ego=None, parameters=None, **options):
    path = text if isinstance(text, Path) else saved(text)
    dotted = {key.replace("__", "."): value for key, value in options.items()}
    return scenario_settings(path, parameters, None, ego, {"kit": "none", "duration": 60} | dotted)


class State(NamedTuple):
    x: float
    y: float
    z: float
    heading: float
    speed: float


class Run:
    def __init__(self, text, *more, **options):
        self.outcome = run_scenario(settings_of(text, *more, **options))
        self.trace, self.end_s = self.outcome.trace, self.outcome.trace.times[-1]

    def at(self, seconds, name="Ego"):
        (row,) = np.flatnonzero(np.isclose(self.trace.times, seconds))
        return State(*self.trace.states[row, self.trace.names.index(name)])

    def fired(self, name):
        return [round(firing.time_s, 6) for firing in self.outcome.events if firing.name == name]


def play(*acts, **parts):
    return Run(scenario(*acts, **parts))
