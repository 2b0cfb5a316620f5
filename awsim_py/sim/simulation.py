"""The simulation: a map and settings in, one `Snapshot` per tick out. It knows nothing of ROS."""

import dataclasses
import itertools
import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Records, joined_records
from awsim_py.core.clock import Pace
from awsim_py.core.snapshot import ACTOR, Snapshot
from awsim_py.maps.reader import load_map, roadless_network
from awsim_py.scenario import requests
from awsim_py.scenario.evaluator import Evaluator
from awsim_py.scenario.requests import Request, RequestQueue
from awsim_py.scene.render.stage import PAINTS
from awsim_py.scene.terrain import Terrain
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.scenario_setup import stage_scenario
from awsim_py.sim.state import State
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
    snapshot: Snapshot

    def __init__(self, settings: Settings, world: World) -> None:
        self.requests, self.pace = RequestQueue(), Pace(settings.clock.time_scale)
        self.on_fresh_start: list[Callable[[], None]] = []
        """Called when the ego has been reset, moved or given to the autopilot by a request."""
        self.collisions: list[Collision] = []
        self._touched_at: dict[str, float] = {}
        self._first_world, self._ids, self._ticks = world, itertools.count(1), 0
        start_s = 0 if isinstance(settings.clock.start, str) else settings.clock.start
        self._begin(settings, State(settings, world, self._ids), start_s * 10**9)
        self.vehicle = self.state.mode.ego.vehicle
        ego = settings.ego.model_copy(update={"vehicle": self.vehicle})
        self.settings = settings.model_copy(update={"ego": ego})

    @property
    def world(self) -> World:
        return self.state.world

    @property
    def is_over(self) -> bool:
        """Its scenario has passed or failed."""
        return bool(self.evaluator and self.evaluator.is_over)

    def step(self, command: Command | None = None) -> Snapshot:
        """Carry out the requests that wait, and advance."""
        self.carry_out_requests()
        return self.advance(command)

    def advance(self, command: Command | None = None) -> Snapshot:
        """One tick. `command` drives the ego unless the autopilot or the keyboard does."""
        state, tick, self._ticks = self.state, self.snapshot.tick + 1, self._ticks + 1
        ego, command = state.mode.ego, state.command(tick, command or Command())
        before = ego.rigid.copy()
        ego.step(command, state.weather)
        hit = self._new_hits(state.contacts.step(before, ego.rigid, ego.is_held, self._moving))
        ego.observe(command, collided=bool(hit))
        state.scripted.step()
        self._observe(tick)
        self._judge(hit)
        return self.snapshot

    def carry_out_requests(self) -> None:
        """`snapshot` then shows their effect, at the same time as before."""
        self.requests.carry_out(self._obey)

    def start_at(self, time_ns: int) -> None:
        """Set the time of tick 0, before the first step."""
        self._start_ns = time_ns
        self.snapshot = dataclasses.replace(self.snapshot, time_ns=time_ns)

    def _obey(self, request: Request) -> None:
        match request:
            case requests.Pause():
                self.pace.paused, self.pace.steps = request.paused, 0
            case requests.Step():
                self.pace.paused, self.pace.steps = True, self.pace.steps + request.ticks
            case requests.SetTimeScale():
                self.pace.time_scale = request.time_scale
            case requests.Reset():
                self._reset(request)
            case _:
                self.state.obey(request, self.snapshot.actors)
                self._observe(self.snapshot.tick, again=True)
        is_engaging = isinstance(request, requests.SetDriver) and request.driver == "autopilot"
        if is_engaging or isinstance(request, requests.Reset | requests.MoveEgo):
            for callback in self.on_fresh_start:
                callback()

    def _reset(self, request: requests.Reset) -> None:
        """Ticks count from 0 again, so that gates and noise repeat. Time and ids go on."""
        settings = self._begun_with
        npcs = settings.traffic.npcs if request.npcs is None else request.npcs
        changes = {
            "seed": settings.seed if request.seed is None else request.seed,
            "traffic": settings.traffic.model_copy(update={"npcs": npcs}),
        }
        settings = settings.model_copy(update=changes)
        while next(self._ids) % len(PAINTS):  # An actor's paint follows from its id.
            pass
        state = State(settings, self._first_world, self._ids, self.state.mode)
        if self.evaluator:
            self.evaluator.runner.withdraw()
        self._begin(settings, state, self.snapshot.time_ns)
        logger.info("The simulation is back at its start, with the seed %d.", settings.seed)

    def _begin(self, settings: Settings, state: State, time_ns: int) -> None:
        self.evaluator: Evaluator | None = stage_scenario(settings, state, self.requests)
        self._begun_with, self.state, self._start_ns = settings, state, time_ns
        self._step_ns = settings.clock.step_ns
        self._observe(tick=0)
        self._judge([])

    def _new_hits(self, touching: list[str]) -> list[str]:
        time_s = self._ticks * self._step_ns / 1e9
        hit = [what for what in touching if time_s - self._touched_at.get(what, -np.inf) > _APART_S]
        for what in hit:
            self.collisions.append(Collision(time_s, what))
            logger.warning("At %.2f s the ego collided with %s.", time_s, what)
        self._touched_at.update(dict.fromkeys(touching, time_s))
        return hit

    def _observe(self, tick: int, again: bool = False) -> None:
        state = self.state
        traffic, aspects = state.mode.others(tick, None if again else state.obstacles)
        self._moving = _joined(traffic, state.scripted.rows)
        self.snapshot = Snapshot(
            tick,
            self._start_ns + tick * self._step_ns,
            state.mode.ego.state,
            _joined(self._moving, state.contacts.actors),
            aspects,
            state.weather,
            state.world.settings.seed,
            state.silent,
        )

    def _judge(self, hit: list[str]) -> None:
        if self.evaluator:
            self.evaluator.runner.watch(self.snapshot, self.snapshot.tick * self._step_ns / 1e9)
            self.evaluator.watch(self.snapshot, hit)


def _joined(actors: Records, more: Records) -> Records:
    return joined_records((actors, more), ACTOR) if len(more) else actors
