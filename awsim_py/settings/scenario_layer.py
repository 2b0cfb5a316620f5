"""The settings that a scenario's file supplies: its map, its ego's size, and no other traffic."""

import math
from pathlib import Path
from typing import Any

from awsim_py.core.schema import validate
from awsim_py.scenario.formats.errors import Refusals
from awsim_py.scenario.formats.reading import read_script
from awsim_py.scenario.runtime.dynamics import clamp
from awsim_py.scenario.runtime.entities import Body
from awsim_py.scenario.runtime.script import Script
from awsim_py.scenario.runtime.values import TimeIs
from awsim_py.scenario.settings import LONGEST_S, ScenarioSettings


def scenario_layer(own: dict[str, Any]) -> dict[str, Any]:
    """`own` is the user's settings, which name the file and will be laid over these."""
    given = validate(ScenarioSettings, own["scenario"], prefix="scenario.")
    assert given.file
    script = read_script(given.file, given.parameters, given.packages)
    if script.map_fault and not own.get("map"):
        raise Refusals([script.map_fault])
    has_driver = own.get("autoware") or (
        isinstance(own.get("ego"), dict) and own["ego"].get("driver")
    )
    moves_ego = own["scenario"].get("moves_ego", not (has_driver or script.leaves_ego_to_autoware))
    ego: dict[str, Any] = {"at_dead_end": "stop"} | ({"driver": "commands"} if moves_ego else {})
    if script.ego:
        ego["vehicle"] = _vehicle(script.bodies[script.ego])
    begins = "when_ego_moves" if own.get("autoware") and script.ego and not moves_ego else "at_once"
    return {
        "map": script.map and str(script.map.absolute()),
        "duration": _duration(script),
        "traffic": {"npcs": 0, "pedestrians": 0},
        "ego": ego,
        "scenario": {"name": _name(given.file), "moves_ego": moves_ego, "begins": begins},
    }


def _duration(script: Script) -> float | None:
    """For one that is to stop at a time beyond the usual limit. A still later time means never."""
    conditions = (one for group in script.storyboard.root.stop for one in group)
    times = (
        one.test.comparison.value + one.delay_s
        for one in conditions
        if isinstance(one.test, TimeIs)
    )
    return max((time + 1 for time in times if LONGEST_S <= time <= 4 * LONGEST_S), default=None)


def _name(path: Path) -> str:
    return "".join(letter for letter in path.stem if letter.isprintable())[:200] or "scenario"


def _vehicle(body: Body) -> dict[str, float]:
    """Its reference point is `base_link`. What is beyond our vehicle's range is brought within."""
    box, axles = body.box, body.axles
    front, rear = box.length / 2 + box.x, box.length / 2 - box.x
    wheel_base = axles.wheel_base if axles and axles.wheel_base > 0.1 else 0.6 * box.length
    wheel_base = clamp(clamp(wheel_base, front - 5, front), 0.11, 12)
    track = axles.track if axles and axles.track > 0.1 else 0.87 * box.width
    track = clamp(clamp(track, box.width - 2, box.width), 0.11, 4)
    values = {
        "wheel_base": wheel_base,
        "front_overhang": clamp(front - wheel_base, 0, 5),
        "rear_overhang": clamp(rear, 0, 5),
        "wheel_tread": track,
        "left_overhang": clamp((box.width - track) / 2 + box.y, 0, 1),
        "right_overhang": clamp((box.width - track) / 2 - box.y, 0, 1),
        "vehicle_height": clamp(box.height, 0.1, 6),
    }
    if axles and axles.wheel_radius > 0.01:
        values["wheel_radius"] = min(axles.wheel_radius, 1.5)
    if axles and axles.most_steering > 0:
        values["max_steer_angle_rad"] = min(axles.most_steering, 1.2)
    if pedals := [most for most in body.limits[1:3] if 0 < most < math.inf]:
        values["max_acceleration"] = min(max(pedals), 50)
    return values
