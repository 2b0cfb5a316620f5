"""The simulation: a map and settings in, one `Snapshot` per tick out. It knows nothing of ROS."""

import dataclasses
import itertools
import logging
from typing import NamedTuple

import numpy as np

from awsim_py.errors import InputError
from awsim_py.grounds import OffRoad, OnRoads
from awsim_py.maps.reader import load_map, roadless_network
from awsim_py.physics.contacts import Contacts
from awsim_py.scene.terrain import Terrain
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.snapshot import Snapshot
from awsim_py.vehicle.command import Command

_APART_S = 0.5
"""Touching the same thing again within this time is the same collision."""

logger = logging.getLogger(__name__)


class Collision(NamedTuple):
    time_s: float
    """Since the start."""
    what: str


def load_world(settings: Settings) -> World:
    if settings.is_terrain:
        terrain = Terrain(settings.terrain, settings.world.seed)
        return World(
            roadless_network("the terrain"), settings.world, settings.physics.meshes, terrain
        )
    return World(
        load_map(settings.map), settings.world.beside(settings.map), settings.physics.meshes
    )


class Simulation:
    def __init__(self, settings: Settings, world: World) -> None:
        self.world, self._ids = world, itertools.count(1)
        self.grounds = (
            OffRoad(settings, world, world.terrain)
            if world.terrain
            else OnRoads(settings, world, self._ids)
        )
        self.vehicle = self.grounds.ego.vehicle
        ego = settings.ego.model_copy(update={"vehicle": self.vehicle})
        self.settings = settings.model_copy(update={"ego": ego})
        self.weather = settings.weather.at(settings.time_of_day)
        self.collisions: list[Collision] = []
        self._touched_at: dict[str, float] = {}
        self._start_ns = (
            0 if isinstance(settings.clock.start, str) else settings.clock.start * 10**9
        )
        self._contacts = self._new_contacts()
        self.snapshot = self._observe(tick=0)

    def step(self, command: Command | None = None) -> Snapshot:
        """Advance one tick. `command` drives the ego unless the autopilot does."""
        tick, ego = self.snapshot.tick + 1, self.grounds.ego
        command = self.grounds.drive(tick, command or Command(), self._contacts.actors)
        before = ego.rigid.copy()
        ego.step(command, self.weather)
        touching = self._contacts.step(before, ego.rigid, ego.is_held, self._traffic)
        ego.observe(command, collided=self._note_collisions(tick, touching))
        self.snapshot = self._observe(tick)
        return self.snapshot

    def start_at(self, time_ns: int) -> None:
        """Set the time of tick 0, before the first step."""
        self._start_ns = time_ns
        self.snapshot = dataclasses.replace(self.snapshot, time_ns=time_ns)

    def regenerate(self, seed: int) -> None:
        """Go on in another terrain, from its start."""
        if not self.world.terrain:
            raise InputError("Only --map terrain can be regenerated.")
        self.world = self.world.with_seed(seed)
        assert self.world.terrain
        self.grounds = OffRoad(self.settings, self.world, self.world.terrain, self.grounds.ego)
        self._contacts = self._new_contacts()

    def _new_contacts(self) -> Contacts:
        grounds, dt = self.grounds, self.settings.clock.step_ns / 1e9
        contacts = Contacts(
            self.world, grounds.ego.solid, grounds.bodies, self._ids, dt, grounds.ego_labels
        )
        if grounds.bodies or not self.settings.has_autopilot:
            contacts.prepare()
        return contacts

    def _note_collisions(self, tick: int, touching: list[str]) -> bool:
        time_s, known = tick * self.settings.clock.step_ns / 1e9, len(self.collisions)
        for what in touching:
            if time_s - self._touched_at.get(what, -np.inf) > _APART_S:
                self.collisions.append(Collision(time_s, what))
                logger.warning("At %.2f s the ego collided with %s.", time_s, what)
            self._touched_at[what] = time_s
        return len(self.collisions) > known

    def _observe(self, tick: int) -> Snapshot:
        bodies = self._contacts.actors
        self._traffic, aspects = self.grounds.others(tick, bodies)
        actors = np.append(self._traffic, bodies) if len(bodies) else self._traffic
        time_ns = self._start_ns + tick * self.settings.clock.step_ns
        ego, world_seed = self.grounds.ego.state, self.world.settings.seed
        return Snapshot(tick, time_ns, ego, actors, aspects, self.weather, world_seed)
