"""One tick of contacts. MuJoCo runs only while a body moves or the ego nears something."""

import math
from collections.abc import Mapping

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.errors import InputError
from awsim_py.core.ids import ActorIds, renumber
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import ACTOR
from awsim_py.core.state import State, Stateful
from awsim_py.jit.decorators import kernel
from awsim_py.jit.vectors import Triple, dot, minus
from awsim_py.physics.bodies import new_body, update_actors
from awsim_py.physics.engine import EGO, STAND_INS, Engine
from awsim_py.physics.probes import ANY_LABEL, PAVED, PLANE, PLANES, Solids, find_planes
from awsim_py.physics.rigid import RIGID, Solid
from awsim_py.physics.settings import MOST_BODIES, BodySettings
from awsim_py.scene.world import World

LONGEST_SLICE_S = 0.01
"""Planes are laid afresh this often."""

_AT_REST, _RESTING_S = 0.01, 0.4
"""A body whose every point has been slower than this many m/s for this long falls asleep."""
_FLOOR = 0.7
"""The ego scrapes, rather than hits, a surface whose normal rises more steeply than this."""


class Contacts(Stateful):
    STATE = ("_solids", "_states", "actors", "_planes", "_resting")

    def __init__(
        self,
        world: World,
        ego: Solid,
        bodies: Mapping[str, BodySettings],
        ids: ActorIds,
        dt: float,
    ) -> None:
        self._world, self._ids = world, ids
        self._scenery = Solids.of(world.scenery)
        self._slices = math.ceil(dt / LONGEST_SLICE_S - 1e-9)
        self._dt = dt / self._slices
        self._solids, self._states, self.actors = [ego], np.zeros(1, RIGID), np.zeros(0, ACTOR)
        """ACTOR rows of the loose bodies."""
        self._engine: Engine | None = None
        for name, settings in bodies.items():
            self._append(*new_body(name, settings, world, next(ids)))
        self._rebuild()

    def put(self, name: str, settings: BodySettings, number: int) -> None:
        """Add a body with the id `number`, in place of any that has it."""
        if (self.actors["id"] != number).sum() >= MOST_BODIES:
            raise InputError(f"There are {MOST_BODIES} loose bodies already. Remove some.")
        body = new_body(name, settings, self._world, number)
        self.remove(number)
        self._append(*body)
        self._rebuild()

    def remove(self, number: int) -> None:
        """The body with this id, if there is one."""
        for row in np.flatnonzero(self.actors["id"] == number):
            del self._solids[row + 1]
            self._states = np.delete(self._states, row + 1)
            self.actors = np.delete(self.actors, row)
            self._rebuild()

    def prepare(self) -> Engine:
        """Call it ahead of time where a first contact must not stall the clock."""
        self._engine = self._engine or Engine(self._solids, self._dt, self._world.fence_m)
        return self._engine

    def step(
        self, before: Records, after: Records, is_held: bool, vehicles: Records, ego_labels: int
    ) -> list[str]:
        """Move the bodies, and correct the ego's RIGID row `after` for what it met since `before`.

        `vehicles` is the traffic's ACTOR rows, and `ego_labels` masks the scenery that the ego's
        body meets. Returns the names of what the ego is touching.
        """
        states, touched = self._states, list[str]()
        states[EGO] = before[0]
        states["velocity"][EGO], states["spin"][EGO] = after["velocity"][0], after["spin"][0]
        for number in range(self._slices):
            near = self._survey(vehicles, ego_labels, number * self._dt)
            if near is None and len(self._solids) == 1 and not touched:
                states["position"][EGO] += states["velocity"][EGO] * self._dt
                continue
            if near is None and not touched:
                break
            near = vehicles[:0] if near is None else near
            hits = self.prepare().step(states, self._planes, near, self._world.network.origin)
            touched += [self._name(hit, near) for hit in np.unique(hits).tolist()]
            _count_rest(states, self._radii, self._resting, self._dt)
            self.actors = self.actors.copy()
            update_actors(states[1:], self._world.network.origin, self.actors)
        if touched and not is_held:
            after[0] = states[EGO]
        return [name for name in dict.fromkeys(touched) if name]

    def renumber(self, by: int) -> None:
        renumber(self.actors, by)

    def state(self) -> State:
        return super().state() | {"engine": self._engine and self._engine.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._rebuild()
        super().restore(state)  # Rebuilding wakes every body, and clears its planes.
        if state["engine"]:
            self.prepare().restore(state["engine"])

    def _append(self, solid: Solid, state: Records, actor: Records) -> None:
        self._solids.append(solid)
        self._states, self.actors = np.append(self._states, state), np.append(self.actors, actor)

    def _rebuild(self) -> None:
        solids = self._solids
        self._engine = None
        self._planes, self._resting = np.zeros((len(solids), PLANES), PLANE), np.zeros(len(solids))
        self._hulls = np.concatenate([solid.hull for solid in solids])
        self._hull_ends = np.cumsum([0, *(len(solid.hull) for solid in solids)])
        self._roundings = np.array([solid.radius for solid in solids])
        self._radii = self._roundings + [
            np.linalg.norm(solid.hull, axis=1).max() for solid in solids
        ]
        update_actors(self._states[1:], self._world.network.origin, self.actors)

    def _survey(self, vehicles: Records, ego_labels: int, elapsed_s: float) -> Records | None:
        """Lay the planes. Returns the vehicles that matter, or None if nothing needs MuJoCo."""
        shapes = self._hulls, self._hull_ends, self._roundings, self._radii
        # On its wheels, the ego must not run into the edge of a lanelet that lies above its own.
        is_upright = self._states["rotation"][EGO, 2, 2] > _FLOOR
        labels = ego_labels & ~PAVED if is_upright else ego_labels
        is_needed, rows = _survey(
            self._scenery, self._states, *shapes, self._resting, self._planes, vehicles,
            self._world.network.origin, labels, self._dt, elapsed_s,
        )  # fmt: skip
        if not is_needed:
            return None
        near = vehicles[rows]
        yaws = near["rpy"][:, 2]
        near["position"][:, :2] += (near["speed"] * elapsed_s * [np.cos(yaws), np.sin(yaws)]).T
        return np.asarray(near)

    def _name(self, hit: int, near: Records) -> str:
        """Empty for the ground."""
        count = len(self._solids)
        if hit < count:
            return f"the {self._solids[hit].kind.name.lower()} '{self._solids[hit].name}'"
        if hit < count + STAND_INS:
            kind = ActorKind(near["kind"][hit - count]).name.lower()
            number = near["id"][hit - count]
            name = self._ids.name_of(number)
            return f"the {kind} '{name}'" if name else f"{kind} {number}"
        if hit >= count + STAND_INS + PLANES:
            return "the world's edge"
        plane = self._planes[EGO, hit - count - STAND_INS]
        label = (
            Label(self._scenery.faces["label"][plane["triangle"]]).name.lower().replace("_", " ")
        )
        return "" if plane["normal"][2] > _FLOOR else f"scenery of the class {label}"


@kernel
def _survey(
    scenery: Solids,
    states: Records,
    hulls: Floats,
    hull_ends: Ints,
    roundings: Floats,
    radii: Floats,
    resting: Floats,
    planes: Records,
    vehicles: Records,
    origin: Floats,
    ego_labels: int,
    dt: float,
    elapsed_s: float,
) -> tuple[bool, Ints]:
    is_needed, rows = False, [0][:0]
    ego, ego_hull = states[EGO], hulls[: hull_ends[1]]
    for row, state in enumerate(states):
        reach = math.sqrt(dot(state["velocity"], state["velocity"])) * dt + 0.05
        for number, vehicle in enumerate(vehicles):
            ahead = reach + abs(vehicle["speed"]) * (dt + elapsed_s)
            away = minus(minus(vehicle["position"], origin), state["position"])
            is_level = -vehicle["size"][2] - radii[row] < away[2] < radii[row]
            if is_level and math.hypot(away[0], away[1]) < radii[row] + vehicle["size"][0] + ahead:
                hull = hulls[hull_ends[row] : hull_ends[row + 1]]
                if (
                    _gap(state, hull, roundings[row], away, vehicle["rpy"][2], vehicle["size"])
                    < ahead
                ):
                    resting[row], is_needed = 0.0, True
                    if number not in rows and len(rows) < STAND_INS:
                        rows.append(number)
        if row != EGO:
            away, side = minus(state["position"], ego["position"]), 2 * radii[row]
            ahead = reach + math.sqrt(dot(ego["velocity"], ego["velocity"])) * dt
            is_stirring = ahead > 0.05 and dot(away, away) < (radii[EGO] + side + ahead) ** 2
            if is_stirring and _gap(ego, ego_hull, 0.0, away, 0.0, (side, side, side)) < ahead:
                resting[row] = 0.0
        if row == EGO or resting[row] < _RESTING_S:
            hull = hulls[hull_ends[row] : hull_ends[row + 1]]
            labels = ego_labels if row == EGO else ANY_LABEL
            touches = find_planes(
                scenery,
                state["position"],
                state["rotation"],
                hull,
                roundings[row],
                state["velocity"] * dt,
                labels,
                planes[row],
            )
            is_needed |= touches or row != EGO
    return is_needed, np.array(rows)


@kernel
def _gap(
    state: Records, hull: Floats, rounding: float, away: Triple, yaw: float, size: Triple | Floats
) -> float:
    """In plan, no more than that between a body and an upright box whose middle is `away`."""
    gap, turn = -np.inf, state["rotation"]
    heading = math.atan2(turn[1, 0], turn[0, 0])
    for angle in (yaw, yaw + math.pi / 2, heading, heading + math.pi / 2):
        cos, sin = math.cos(angle), math.sin(angle)
        apart = away[0] * cos + away[1] * sin
        extent = (size[0] * abs(math.cos(angle - yaw)) + size[1] * abs(math.sin(angle - yaw))) / 2
        own = -np.inf
        for corner in hull:
            own = max(
                own, np.sign(apart) * (cos * dot(turn[0], corner) + sin * dot(turn[1], corner))
            )
        gap = max(gap, abs(apart) - extent - own - rounding)
    return gap


@kernel
def _count_rest(states: Records, radii: Floats, resting: Floats, dt: float) -> None:
    for row in range(1, len(states)):
        velocity, spin = states[row]["velocity"], states[row]["spin"]
        is_slow = (
            math.sqrt(dot(velocity, velocity)) + radii[row] * math.sqrt(dot(spin, spin)) < _AT_REST
        )
        resting[row] = resting[row] + dt if is_slow else 0.0
        if resting[row] >= _RESTING_S:
            velocity[:] = spin[:] = 0.0
