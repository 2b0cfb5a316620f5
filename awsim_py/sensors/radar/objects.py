"""The objects that a radar's own tracker would report.

A sensor keeps no state, so nothing is filtered or associated. An actor is reported while the radar
would detect it at least half the time, with its true state plus errors that drift as a filter's do.
"""

import math

import numpy as np

from awsim_py.core.arrays import Floats, Record, Records
from awsim_py.jit.decorators import kernel, subroutine
from awsim_py.sensors.radar.aiming import STATIC, Targets, turned
from awsim_py.sensors.radar.detection import EVEN_ODDS_SNR, THRESHOLD, Resolution

OBJECT = np.dtype(
    [
        ("instance_id", "i8"),
        ("kind", "i8"),  # ActorKind
        ("position", "f8", 3),  # m, of the box's centre in the radar's frame
        ("velocity", "f8", 3),  # m/s over the ground, in the radar's axes
        ("acceleration", "f8", 3),  # m/s², likewise
        ("size", "f8", 3),  # m: length, width, height
        ("yaw", "f8"),  # rad, in the radar's frame
        ("yaw_rate", "f8"),  # rad/s over the ground
        ("position_covariance", "f8", 6),  # xx, xy, xz, yy, yz, zz
        ("velocity_covariance", "f8", 6),
        ("probability", "f8"),  # of a detection in any one frame
        ("is_measured", "?"),  # it has one in this frame
        ("is_moving", "?"),
    ],
    align=True,
)

ERRORS = 5
"""Of each object: of position and of velocity, along and across the line of sight, and of yaw."""
YAW_ERROR_RAD = 0.05
_CROSSING_ERROR_M_S = 0.4
_MOVING_M_S = 0.3


@kernel
def track(
    targets: Targets, cells: Records, detections: Records, resolution: Resolution, errors: Floats
) -> Records:
    """OBJECT rows. `errors` is (n, ERRORS) standard normals, shared out by the actors' ids."""
    strongest, is_measured = np.zeros(len(targets.actors)), np.zeros(len(targets.actors), np.bool_)
    for cell in cells:
        if cell["target"] != STATIC:
            strongest[cell["target"]] = max(strongest[cell["target"]], cell["snr"])
    for detection in detections:
        if detection["target"] != STATIC:
            is_measured[detection["target"]] = True
    objects, count = np.zeros(len(strongest), OBJECT), 0
    for target, actor in enumerate(targets.actors):
        if strongest[target] >= EVEN_ODDS_SNR:
            found = objects[count]
            _describe(found, actor, targets.positions[target], targets.rotations[target])
            _blur(found, resolution, errors[actor["id"] % len(errors)])
            found["probability"] = math.exp(-THRESHOLD / (1 + strongest[target]))
            found["is_measured"] = is_measured[target]
            count += 1
    return objects[:count]


@subroutine
def _describe(found: Record, actor: Record, position: Floats, rotation: Floats) -> None:
    speed, drift = actor["speed"], actor["drift"]
    velocity = turned(rotation, (speed, 1.0 * drift[0], 1.0 * drift[1]))
    acceleration = turned(rotation, (actor["acceleration"], speed * actor["yaw_rate"], 0.0))
    for axis in range(3):
        found["position"][axis] = position[axis] + rotation[axis, 2] * actor["size"][2] / 2
        found["velocity"][axis], found["acceleration"][axis] = velocity[axis], acceleration[axis]
        found["size"][axis] = actor["size"][axis]
    found["instance_id"], found["kind"] = actor["id"], actor["kind"]
    found["yaw"] = math.atan2(rotation[1, 0], rotation[0, 0])
    found["yaw_rate"] = actor["yaw_rate"] * rotation[2, 2]
    found["is_moving"] = math.hypot(speed, drift[0]) > _MOVING_M_S


@subroutine
def _blur(found: Record, resolution: Resolution, errors: Floats) -> None:
    x, y = found["position"][0], found["position"][1]
    bearing, along = math.atan2(y, x), resolution.range / 2
    spreads = along, along + math.hypot(x, y) * resolution.azimuth / 10
    _add_error(found["position"], found["position_covariance"], bearing, spreads, errors)
    spreads = resolution.range_rate, _CROSSING_ERROR_M_S
    _add_error(found["velocity"], found["velocity_covariance"], bearing, spreads, errors[2:])
    found["yaw"] += YAW_ERROR_RAD * errors[4]


@subroutine
def _add_error(
    vector: Floats, covariance: Floats, bearing: float, spreads: tuple[float, float], errors: Floats
) -> None:
    """`spreads` are the standard deviations along and across the line of sight."""
    (along, across), cos, sin = spreads, math.cos(bearing), math.sin(bearing)
    vector[0] += along * errors[0] * cos - across * errors[1] * sin
    vector[1] += along * errors[0] * sin + across * errors[1] * cos
    covariance[0] = (along * cos) ** 2 + (across * sin) ** 2
    covariance[1] = (along**2 - across**2) * cos * sin
    covariance[3] = (along * sin) ** 2 + (across * cos) ** 2
    covariance[5] = across**2
