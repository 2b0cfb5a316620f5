"""One tick of contacts. MuJoCo runs only while a body moves or the ego nears something."""

import math
from collections.abc import Mapping

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Records
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose
from awsim_py.core.ids import ActorIds, renumber
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import ACTOR
from awsim_py.core.state import State, Stateful
from awsim_py.physics.bodies import new_body, update_actors
from awsim_py.physics.broad_phase import FLOOR, Bodies, count_rest, pack_shapes, survey
from awsim_py.physics.coasting import coast
from awsim_py.physics.engine import EGO, STAND_INS, Engine
from awsim_py.physics.probes import PLANE, PLANES, Solids
from awsim_py.physics.rigid import RIGID, Solid
from awsim_py.physics.settings import MOST_BODIES, BodySettings
from awsim_py.scene.world import World

LONGEST_SLICE_S = 0.01
"""Planes are laid afresh this often."""


class Contacts(Stateful):
    STATE = ("_solids", "_states", "actors")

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

    def move(self, number: int, underside: Pose, speed: float, yaw_rate: float) -> None:
        """Put the body with this id elsewhere, awake. `speed` is m/s along its own x axis."""
        (row,) = np.flatnonzero(self.actors["id"] == number) + 1
        turn, origin = underside.rotation, self._world.network.origin
        centre = underside.position - origin + turn[:, 2] * self._solids[row].size[2] / 2
        self._states[row] = centre, turn, speed * turn[:, 0], (0.0, 0.0, yaw_rate)
        self._resting[row], self.actors = 0.0, self.actors.copy()
        update_actors(self._states[1:], origin, self.actors)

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

    def begin(self, before: Records) -> None:
        """Note the ego's RIGID row before it moves on this tick."""
        self._states[EGO] = before[0]

    def step(self, after: Records, is_held: bool, vehicles: Records, ego_labels: int) -> list[str]:
        """Move the bodies, and correct the ego's RIGID row `after` for what it met since `begin`.

        `vehicles` is the traffic's ACTOR rows, and `ego_labels` masks the scenery that the ego's
        body meets. Returns the names of what the ego is touching.
        """
        states, touched = self._states, list[str]()
        ego, moved = states[EGO], after[0]
        ego["velocity"], ego["spin"] = moved["velocity"], moved["spin"]
        first = 0
        if len(self._solids) == 1:
            first = coast(self._scenery, self._bodies, vehicles, ego_labels, self._dt, self._slices)
        if first == self._slices:
            return []
        for number in range(first, self._slices):
            near = self._survey(vehicles, ego_labels, number * self._dt)
            if near is None and len(self._solids) == 1 and not touched:
                states["position"][EGO] += states["velocity"][EGO] * self._dt
                continue
            if near is None and not touched:
                break
            near = vehicles[:0] if near is None else near
            hits = self.prepare().step(states, self._planes, near, self._world.network.origin)
            touched += [self._name(hit, near) for hit in np.unique(hits).tolist()]
            count_rest(states, self._shapes, self._resting, self._dt)
            self.actors = self.actors.copy()
            update_actors(states[1:], self._world.network.origin, self.actors)
        if touched and not is_held:
            after[0] = states[EGO]
        return [name for name in dict.fromkeys(touched) if name]

    def renumber(self, by: int) -> None:
        renumber(self.actors, by)

    def state(self) -> State:
        return super().state() | {
            "planes": self._planes.copy(),
            "resting": self._resting.copy(),
            "engine": self._engine and self._engine.state(),
        }

    def restore(self, state: State) -> None:
        is_alone = len(self._solids) == len(state["_solids"]) == 1
        engine = self._engine if is_alone and state["engine"] else None
        super().restore(state)
        self._rebuild()
        self._engine = engine  # It is slow to build, and one for the ego alone serves any state.
        self._planes[:], self._resting[:] = state["planes"], state["resting"]
        if state["engine"]:
            self.prepare().restore(state["engine"])

    def _append(self, solid: Solid, state: Records, actor: Records) -> None:
        self._solids.append(solid)
        self._states, self.actors = np.append(self._states, state), np.append(self.actors, actor)

    def _rebuild(self) -> None:
        solids = self._solids
        self._engine = None
        self._planes, self._resting = np.zeros((len(solids), PLANES), PLANE), np.zeros(len(solids))
        (self._shapes, corners), origin = pack_shapes(solids), self._world.network.origin
        self._bodies = Bodies(
            self._shapes, corners, self._states, self._resting, self._planes, origin
        )
        update_actors(self._states[1:], origin, self.actors)

    def _survey(self, vehicles: Records, ego_labels: int, elapsed_s: float) -> Records | None:
        """Lay the planes. Returns the vehicles that matter, or None if nothing needs MuJoCo."""
        bodies = self._bodies
        is_needed, rows = survey(self._scenery, bodies, vehicles, ego_labels, self._dt, elapsed_s)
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
        return "" if plane["normal"][2] > FLOOR else f"scenery of the class {label}"
