"""MuJoCo, for the ego and the loose bodies.

It collides only convex shapes, and the scenery is a soup of triangles. So each body has a few
planes of its own, which are laid on whatever it is about to touch. Vehicles that are near stand in
as boxes too heavy to push.
"""

import functools
import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.errors import SetupError
from awsim_py.core.geometry import GRAVITY, quaternion, quaternion_of, rotations_from_rpy
from awsim_py.core.state import State, Stateful
from awsim_py.jit.decorators import lean_kernel, subroutine
from awsim_py.physics.probes import PLANES
from awsim_py.physics.rigid import Solid, box_inertia

STAND_INS = 12
EGO = 0
"""The ego's row among the solids."""

_LONGEST_STEP_S = 0.002
_CONTACT_RATE = 170.0
"""rad/s of a contact's spring. A blow at 10 m/s sinks in by at most 6 cm, for a moment."""
_AWAY_M = 1e5
_SOFTNESS = 'solimp="0.99 0.99 0.001"'
_QUATERNION, _SPIN = 3, 3
"""Where they start in a free joint's row of MuJoCo's positions, and in that of its velocities."""
_W, _X, _Y, _Z = range(4)
"""MuJoCo's order of a quaternion."""

subroutine(quaternion_of)  # Here and not where it is written, since `core` needs no numba.


@functools.cache
def mujoco() -> Any:
    """Imported late: most drives touch nothing."""
    os.environ.setdefault("MUJOCO_GL", "disable")
    try:
        import mujoco  # noqa: PLC0415
    except (ImportError, OSError) as error:
        raise SetupError(f"MuJoCo does not load: {error}. Run `make setup`.") from None
    return mujoco


class Engine(Stateful):
    def __init__(self, solids: Sequence[Solid], dt: float, fence_m: float | None) -> None:
        """`fence_m` is the distance from the origin of four walls that have no top."""
        self._steps, self._count = math.ceil(dt / _LONGEST_STEP_S - 1e-9), len(solids)
        self._model = mujoco().MjModel.from_xml_string(
            _model_xml(solids, dt / self._steps, fence_m)
        )
        self._data = mujoco().MjData(self._model)

    def state(self) -> State:
        """All else is set afresh on each step."""
        return {"warm_start": self._data.qacc_warmstart.copy()}

    def restore(self, state: State) -> None:
        self._data.qacc_warmstart = state["warm_start"]

    def step(self, states: Records, planes: Records, vehicles: Records, origin: Floats) -> Ints:
        """Move RIGID `states` among their (n, PLANES) planes and some ACTOR rows.

        Returns what touched the ego: rows of `states`; after those, rows of `vehicles`; and from
        STAND_INS after the states, its own planes.
        """
        data, count = self._data, self._count
        positions, velocities = data.qpos.reshape(-1, 7), data.qvel.reshape(-1, 6)
        _set_states(states, positions, velocities)
        _set_planes(planes.ravel(), states, data.mocap_pos, data.mocap_quat)
        positions[count:], velocities[count:] = self._model.qpos0.reshape(-1, 7)[count:], 0
        for row, (vehicle, turn) in enumerate(
            zip(vehicles, rotations_from_rpy(vehicles["rpy"]), strict=True), count
        ):
            half = self._model.geom_size[row] = self._model.geom_aabb[row, 3:] = vehicle["size"] / 2
            x, y, z, w = quaternion(turn)
            positions[row] = *(vehicle["position"] - origin + turn[:, 2] * half[2]), w, x, y, z
            velocities[row] = *(turn[:, 0] * vehicle["speed"]), 0, 0, vehicle["yaw_rate"]
        touching: list[list[int]] = []
        # A light body can be struck and be gone again within one tick.
        for _ in range(self._steps):
            mujoco().mj_step(self._model, data)
            if data.ncon:
                touching += data.contact.geom.tolist()
        _get_states(positions, velocities, states)
        return np.array([max(pair) for pair in touching if min(pair) == EGO], int)


@functools.cache
def _damping(restitution: float, step_s: float) -> float:
    """That of a contact's spring, which pushes but never pulls, for a blow to return this speed."""

    def rebound(damping: float, depth: float) -> float:
        speed = 1.0
        for _ in range(200):
            speed -= max(_CONTACT_RATE**2 * depth + damping * speed, 0) * step_s
            if (depth := depth + speed * step_s) < 0:
                break
        return -speed

    low, high = 0.0, 1 / step_s
    for _ in range(16):
        middle = (low + high) / 2
        is_lively = (
            np.mean([rebound(middle, share * step_s) for share in (0.125, 0.375, 0.625, 0.875)])
            > restitution
        )
        low, high = (middle, high) if is_lively else (low, middle)
    return low


def _words(numbers: Any) -> str:
    return " ".join(map(repr, np.ravel(numbers).tolist()))


def _model_xml(solids: Sequence[Solid], step_s: float, fence_m: float | None) -> str:
    """Geoms are numbered as their bodies: the solids, the stand-ins, then each solid's planes."""
    meshes, bodies, planes, pairs = [], [], [], []
    for number, solid in enumerate(solids):
        spring = (
            f'solref="{-(_CONTACT_RATE**2)} {-_damping(solid.restitution, step_s)}" {_SOFTNESS}'
        )
        rolls = solid.kind in (ActorKind.SPHERE, ActorKind.BARREL)
        slide, roll = solid.friction, 0.01 * solid.size[0]
        own = f'name="g{number}" {spring} friction="{slide} {roll} {roll}" mass="{solid.mass}"'
        half, middle = np.ptp(solid.hull, axis=0) / 2, solid.hull.mean(axis=0)
        shape = {
            ActorKind.SPHERE: f'type="sphere" size="{solid.radius}"',
            ActorKind.BARREL: f'type="cylinder" size="{_words(solid.size[1:] / 2)}"',
            ActorKind.BOX: f'type="box" size="{_words(half)}" pos="{_words(middle)}"',
        }.get(solid.kind, f'type="mesh" mesh="m{number}"')
        if "mesh" in shape:
            meshes.append(f'<mesh name="m{number}" vertex="{_words(solid.hull)}"/>')
        inertia = _words(box_inertia(solid.mass, solid.size))
        # The ego's wheels carry its weight, outside MuJoCo.
        carried = f'<inertial pos="0 0 0" mass="{solid.mass}" diaginertia="{inertia}"/>' * (
            number == EGO
        )
        bodies.append(
            f'<body gravcomp="{int(number == EGO)}"><freejoint/>{carried}<geom {own} '
            f"{shape}/></body>"
        )
        for plane in (f"p{number}_{slot}" for slot in range(PLANES)):
            planes.append(
                f'<body mocap="true"><geom name="{plane}" type="plane" size="0 0 1" contype="0" '
                'conaffinity="0"/></body>'
            )
            pairs.append(
                f'<pair geom1="{plane}" geom2="g{number}" condim="{6 if rolls else 3}" {spring} '
                f'friction="{slide} {slide} {roll} {roll} {roll}" solreffriction="{2 * step_s} 1"/>'
            )
    # They are made at the largest size, which their bounds keep, and meet only the solids.
    bodies += [
        f'<body gravcomp="1" pos="{100 * number} 0 {_AWAY_M}"><freejoint/><geom type="box" '
        'size="8 2 2.5" mass="1e6" contype="0" priority="-1"/></body>'
        for number in range(STAND_INS)
    ]
    fences = [
        f'<geom type="plane" size="0 0 1" pos="{x * fence_m} {y * fence_m} 0" zaxis="{-x} {-y} 0" '
        'contype="0" priority="-1"/>'
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
        if fence_m
    ]
    return f"""<mujoco>
      <option timestep="{step_s}" gravity="0 0 {-GRAVITY}" cone="elliptic" impratio="3"
              integrator="implicitfast" iterations="30" tolerance="1e-7"/>
      <size memory="64M"/>
      <asset>{"".join(meshes)}</asset>
      <worldbody>{"".join([*bodies, *planes])}<body>{"".join(fences)}</body></worldbody>
      <contact>{"".join(pairs)}</contact>
    </mujoco>"""


@lean_kernel
def _set_states(states: Records, positions: Floats, velocities: Floats) -> None:
    for row, state in enumerate(states):
        for axis in range(3):
            positions[row, axis] = state["position"][axis]
            velocities[row, axis] = state["velocity"][axis]
            velocities[row, _SPIN + axis] = state["spin"][axis]
        turn = positions[row, _QUATERNION:]
        turn[_X], turn[_Y], turn[_Z], turn[_W] = quaternion_of(state["rotation"])


@lean_kernel
def _get_states(positions: Floats, velocities: Floats, states: Records) -> None:
    for row, state in enumerate(states):
        w, vector = positions[row, _QUATERNION + _W], positions[row, _QUATERNION + _X :]
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            state["position"][i], state["velocity"][i] = positions[row, i], velocities[row, i]
            state["spin"][i] = velocities[row, _SPIN + i]
            state["rotation"][i, i] = 1 - 2 * (vector[j] ** 2 + vector[k] ** 2)
            state["rotation"][i, j] = 2 * (vector[i] * vector[j] - w * vector[k])
            state["rotation"][j, i] = 2 * (vector[i] * vector[j] + w * vector[k])


@lean_kernel
def _set_planes(planes: Records, states: Records, positions: Floats, turns: Floats) -> None:
    for row, plane in enumerate(planes):
        is_spare, centre = plane["triangle"] < 0, states[row // PLANES]["position"]
        x, y, z = (
            (0.0, 0.0, 1.0)
            if is_spare
            else (plane["normal"][0], plane["normal"][1], plane["normal"][2])
        )
        height = (
            _AWAY_M if is_spare else x * centre[0] + y * centre[1] + z * centre[2] - plane["offset"]
        )
        for axis, along in enumerate((x, y, z)):
            positions[row, axis] = centre[axis] - height * along
        # The shortest turn from straight up to the normal. MuJoCo makes it of unit length.
        turns[row, _W] = 1 + z
        turns[row, _X] = -y + (z < -0.999999)
        turns[row, _Y] = x
        turns[row, _Z] = 0
