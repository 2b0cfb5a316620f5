"""A rigid body on four sprung wheels.

    load    = resting load · (1 + (RATE² · squeeze + 2 · DAMPING · RATE · squeeze') / g)
    lateral = -stiffness · resting load · slip angle
    drive   = mass · acceleration, shared out by load

A tyre gives no more than friction · load, in any direction. The front and rear stiffnesses make the
car understeer: steering = wheel_base / radius + (1 / front - 1 / rear) · lateral acceleration / g.
A *held* car has no motion along the ground, but still settles on its springs.
"""

import math

import numpy as np

from awsim_py.core.arrays import Floats, Record, Records
from awsim_py.core.geometry import GRAVITY
from awsim_py.core.labels import Label
from awsim_py.jit.decorators import kernel, subroutine
from awsim_py.jit.vectors import Triple, cross, dot, minus, plus, times
from awsim_py.physics.probes import ANY_LABEL, PAVED, Solids, ground_under

STANDSTILL = 0.02
"""m/s."""
STIFFNESS = (20.0, 16.0)
"""1/rad, of the rear and the front tyres."""
RATE, DAMPING = 10.0, 0.55
"""rad/s of the body's bounce, and its damping ratio."""

CAR = np.dtype(
    [
        ("mass", "f8"),
        ("inertia", "f8", 3),
        ("centre", "f8", 3),  # of mass, in base_link
        ("wheels", "f8", (4, 3)),  # their patches at rest, from that centre; rear first
        ("shares", "f8", 4),  # of the weight
        ("wheel_radius", "f8"),
    ]
)

PATCH = np.dtype([("point", "f8", 3), ("normal", "f8", 3), ("friction", "f8")])
"""The plane of the ground under a wheel. Its point's z is -inf if there is none."""

INPUT = np.dtype(
    [
        ("steering", "f8"),
        ("drive", "f8"),  # m/s², forwards
        ("brake", "f8"),  # m/s², against the motion
        ("twist", "f8", 2),  # m/s and rad/s that the wheels are turned to give, if `by_twist`
        ("by_twist", "?"),
        ("may_hold", "?"),
        ("locked", "?"),  # by the parking gear
        ("held", "?"),
        ("asleep", "?"),
    ],
    align=True,
)

_LONGEST_STEP_S = 0.002
_LAST_BRAKING = 1.0
"""m/s² from STANDSTILL to rest, so that an IMU sees no spike."""
_CREEP = 0.8
"""m/s. Below it, a tyre's force follows its sideways speed, as the slip angle has no meaning."""
_STEP_M = 0.6
"""A surface further than this above a wheel is another level."""
_LEDGE_M = 0.12
_ROAD = 1 << int(Label.ROAD)


@kernel
def feel_ground(
    solids: Solids,
    cars: Records,
    states: Records,
    frictions: Floats,
    keeps_to_road: bool,
    patches: Records,
) -> bool:
    """Fill four PATCH rows. Two rays a wheel, one before it and one behind, turn a step into a ramp
    as a tyre does. With `keeps_to_road`, a wheel beyond the road's edge rides on the road's plane.

    Returns whether any wheel has ground under it.
    """
    car, state = cars[0], states[0]
    turn, reach = state["rotation"], 1.4 * car["wheel_radius"]
    ahead = times((turn[0, 0], turn[1, 0], 0.0), 1 / max(math.hypot(turn[0, 0], turn[1, 0]), 1e-6))
    found = np.zeros(4, np.bool_)
    rises, labels = np.zeros(4), _ROAD if keeps_to_road else ANY_LABEL
    for wheel, patch in enumerate(patches):
        x, y, z = plus(state["position"], _to_map(turn, car["wheels"][wheel]))
        own = turn[2, 0] / max(math.hypot(turn[0, 0], turn[1, 0]), 0.1)
        heights = np.full(2, -np.inf)
        for end, along in enumerate((-reach, reach)):
            at_x, at_y, top = x + along * ahead[0], y + along * ahead[1], z + along * own + _STEP_M
            heights[end], triangle = ground_under(solids, at_x, at_y, top, z - 4 * _STEP_M, labels)
            heights[end], triangle = _own_road(
                solids, at_x, at_y, top - _STEP_M, heights[end], triangle
            )
            if triangle >= 0:
                patch["friction"] = frictions[solids.faces[triangle]["material"]]
        if heights.min() == -np.inf or np.ptp(heights) > 2.4 * reach:
            height, rises[wheel] = heights.max() + (1 - 2 * heights.argmax()) * reach * own, own
        else:
            behind, before = heights
            height, rises[wheel] = heights.mean(), (before - behind) / (2 * reach)
        patch["point"][0], patch["point"][1], patch["point"][2] = x, y, height
        found[wheel] = height > -np.inf
    for wheel, patch in enumerate(patches):
        for other in (wheel ^ 1, wheel ^ 2, wheel ^ 3):
            if keeps_to_road and patch["point"][2] == -np.inf and found[other]:
                here, there = patch["point"], patches[other]["point"]
                away = (here[0] - there[0]) * ahead[0] + (here[1] - there[1]) * ahead[1]
                patch["point"][2] = patches[other]["point"][2] + away * rises[other]
                rises[wheel], patch["friction"] = rises[other], patches[other]["friction"]
    for wheel, patch in enumerate(patches):
        across = minus(patches[wheel & 2]["point"], patches[wheel | 1]["point"])
        if not abs(across[2]) < math.hypot(across[0], across[1]):
            across = (-ahead[1], ahead[0], 0.0)
        normal = cross((ahead[0], ahead[1], rises[wheel]), across)
        patch["normal"][0], patch["normal"][1], patch["normal"][2] = _unit(normal)
    return bool(found.any())


@subroutine
def _own_road(
    solids: Solids, x: float, y: float, wheel_z: float, height: float, triangle: int
) -> tuple[float, int]:
    """Lanelets of one junction can lie half a metre apart in height. A wheel keeps to its own."""
    while height > wheel_z + _LEDGE_M and PAVED >> solids.faces[triangle]["label"] & 1:
        lower, below = ground_under(solids, x, y, height - 0.01, 2 * wheel_z - height, _ROAD)
        if below < 0 or lower >= height:
            break
        height, triangle = lower, below
    return height, triangle


@kernel
def advance(cars: Records, states: Records, patches: Records, inputs: Records, dt: float) -> None:
    """One tick of a RIGID row. It updates `held` and `asleep`."""
    car, state, given = cars[0], states[0], inputs[0]
    steps, loads = math.ceil(dt / _LONGEST_STEP_S - 1e-9), np.empty(4)
    for _ in range(steps):
        forward, left, yaw_rate = _sliding(car, state)
        grip = _load_wheels(car, state, patches, loads)
        is_slow = math.hypot(forward, left) + abs(yaw_rate) * car["centre"][0] < STANDSTILL
        can_stand = grip > loads.sum() * math.hypot(
            state["rotation"][2, 0], state["rotation"][2, 1]
        ) / max(state["rotation"][2, 2], 0.01)
        given["held"] = given["may_hold"] and can_stand and (is_slow or given["locked"])
        _accelerate(car, state, patches, loads, given, dt / steps)
        if given["held"]:
            speed = math.hypot(forward, left) + 1e-12
            kept = 0.0 if given["locked"] else max(1 - _LAST_BRAKING * dt / steps / speed, 0.0)
            _set_sliding(car, state, forward * kept, left * kept, yaw_rate * kept)
        _move(state, dt / steps)
    stirring = dot(state["velocity"], state["velocity"]) + dot(state["spin"], state["spin"])
    given["asleep"] = given["held"] and stirring < 1e-10
    if given["asleep"]:
        state["velocity"][:] = state["spin"][:] = 0.0


@subroutine
def _to_map(turn: Floats, vector: Triple) -> Triple:
    return dot(turn[0], vector), dot(turn[1], vector), dot(turn[2], vector)


@subroutine
def _to_body(turn: Floats, vector: Triple) -> Triple:
    return dot(turn[:, 0], vector), dot(turn[:, 1], vector), dot(turn[:, 2], vector)


@subroutine
def _unit(vector: Triple) -> Triple:
    return times(vector, 1 / max(math.sqrt(dot(vector, vector)), 1e-12))


@subroutine
def _point_velocity(state: Record, arm: Triple) -> Triple:
    """Along the map's axes, of a point of the body."""
    return plus(state["velocity"], _to_map(state["rotation"], cross(state["spin"], arm)))


@subroutine
def _sliding(car: Record, state: Record) -> Triple:
    """`base_link`'s speed forwards and leftwards, and its yaw rate."""
    velocity = _to_body(state["rotation"], _point_velocity(state, times(car["centre"], -1.0)))
    return velocity[0], velocity[1], state["spin"][2]


@subroutine
def _set_sliding(car: Record, state: Record, forward: float, left: float, yaw_rate: float) -> None:
    state["spin"][2] = yaw_rate
    forward_now, left_now, _ = _sliding(car, state)
    change = _to_map(state["rotation"], (forward - forward_now, left - left_now, 0.0))
    for axis in range(3):
        state["velocity"][axis] += change[axis]


@subroutine
def _load_wheels(car: Record, state: Record, patches: Records, loads: Floats) -> float:
    """Fill `loads`, in N. Returns the most that the tyres can give together."""
    grip = 0.0
    for wheel, patch in enumerate(patches):
        arm, normal = car["wheels"][wheel], patch["normal"]
        loads[wheel] = 0.0
        if patch["point"][2] > -np.inf and dot(normal, state["rotation"][:, 2]) > 0.3:
            squeeze = dot(
                minus(patch["point"], plus(state["position"], _to_map(state["rotation"], arm))),
                normal,
            )
            stopped = 8 * min(max(squeeze - 0.3 * car["wheel_radius"], 0), 0.1)
            # The springs are set for the slope, so that the car rests at its height on any.
            spring = GRAVITY * normal[2] + RATE**2 * (squeeze + stopped)
            damper = -2 * DAMPING * RATE * dot(_point_velocity(state, arm), normal)
            loads[wheel] = (
                car["shares"][wheel] * car["mass"] * max(spring + damper, 0) * (spring > 0)
            )
        grip += loads[wheel] * patch["friction"]
    return grip


@subroutine
def _accelerate(
    car: Record, state: Record, patches: Records, loads: Floats, given: Record, dt: float
) -> None:
    turn = state["rotation"]
    force, torque = (0.0, 0.0, -GRAVITY * car["mass"]), (0.0, 0.0, 0.0)
    for wheel, patch in enumerate(patches):
        if loads[wheel] > 0:
            push = times(patch["normal"], loads[wheel])
            if not given["held"]:
                push = plus(push, _tyre(car, state, patch, wheel, loads, given))
            force = plus(force, push)
            torque = plus(torque, cross(car["wheels"][wheel], _to_body(turn, push)))
    spin, inertia = state["spin"], car["inertia"]
    torque = minus(
        torque, cross(spin, (inertia[0] * spin[0], inertia[1] * spin[1], inertia[2] * spin[2]))
    )
    for axis in range(3):
        state["velocity"][axis] += force[axis] / car["mass"] * dt
        spin[axis] += torque[axis] / inertia[axis] * dt


@subroutine
def _tyre(
    car: Record, state: Record, patch: Record, wheel: int, loads: Floats, given: Record
) -> Triple:
    arm, normal = car["wheels"][wheel], patch["normal"]
    share = loads[wheel] / (loads[0] + loads[1] + loads[2] + loads[3])
    x, y, _ = plus(arm, car["centre"])
    # Ackermann's geometry: every wheel rolls round the same point.
    bend = math.tan(given["steering"]) * (wheel > 1 and not given["by_twist"])
    heading = _to_map(state["rotation"], (max(x, 0.01) - y * bend, x * bend, 0.0))
    left = _unit(cross(normal, heading))
    forward, velocity = cross(left, normal), _point_velocity(state, arm)
    rolling, sliding = dot(velocity, forward), dot(velocity, left)
    firmness = (
        STIFFNESS[wheel // 2]
        * car["shares"][wheel]
        * car["mass"]
        * GRAVITY
        / max(abs(rolling), _CREEP)
    )
    along = (
        share
        * car["mass"]
        * (given["drive"] - given["brake"] * min(max(2 * rolling / STANDSTILL, -1), 1))
    )
    if given["by_twist"]:
        speed, rate = given["twist"]
        along, sliding = firmness * (speed - rate * y - rolling), sliding - rate * x
    limit = patch["friction"] * loads[wheel]
    along, across = min(max(along, -limit), limit), min(max(-firmness * sliding, -limit), limit)
    scale = limit / max(math.hypot(along, across), limit)
    return plus(times(forward, along * scale), times(left, across * scale))


@subroutine
def _move(state: Record, dt: float) -> None:
    turn, angle = state["rotation"], times(state["spin"], dt)
    # A second-order turn, then the axes are squared up again.
    ahead, up = (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)
    ahead = _unit(
        _to_map(turn, plus(ahead, cross(angle, plus(ahead, times(cross(angle, ahead), 0.5)))))
    )
    left = _unit(
        cross(_to_map(turn, plus(up, cross(angle, plus(up, times(cross(angle, up), 0.5))))), ahead)
    )
    up = cross(ahead, left)
    for axis in range(3):
        state["position"][axis] += state["velocity"][axis] * dt
        turn[axis, 0], turn[axis, 1], turn[axis, 2] = ahead[axis], left[axis], up[axis]
