"""The simulation: requests and commands in, and one `Snapshot` per tick out. It knows no ROS."""

import logging
from collections.abc import Callable
from dataclasses import replace

from awsim_py.core.arrays import Records, joined_records
from awsim_py.core.snapshot import ACTOR, Snapshot
from awsim_py.core.source import SnapshotSource
from awsim_py.core.state import State
from awsim_py.scenario import requests
from awsim_py.scenario.evaluator import Evaluator
from awsim_py.scenario.requests import Request, RequestQueue
from awsim_py.scene.models.looks import LOOKS
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.collisions import Collision
from awsim_py.sim.pace import Pace
from awsim_py.sim.state import Subsystems
from awsim_py.traffic.network.roads import Survey
from awsim_py.vehicle.command import Command

logger = logging.getLogger(__name__)


class Simulation:
    snapshot: Snapshot

    def __init__(self, settings: Settings, world: World, survey: Survey | None = None) -> None:
        """`survey` is an earlier one of the same map."""
        self.requests, self.source = RequestQueue(), SnapshotSource()
        self.pace = Pace(settings.clock.time_scale)
        self.on_fresh_start: list[Callable[[], None]] = []
        """Called when a request has reset or moved the ego, or taken it from outside commands."""
        self.subsystems = Subsystems(settings, world, survey)
        self.vehicle = self.subsystems.mode.ego.vehicle
        ego = settings.ego.model_copy(update={"vehicle": self.vehicle})
        self.settings = settings.model_copy(update={"ego": ego})
        self._begun_with, self._first_world = settings, world
        self._first_state, self._step_ns = self.subsystems.state(), settings.clock.step_ns
        start = settings.clock.start
        self._start_ns = 0 if isinstance(start, str) else start * 10**9
        self._resets_ns = 0
        """From the start to the last reset."""
        self._first_tick()

    @property
    def world(self) -> World:
        return self.subsystems.mode.world

    @property
    def evaluator(self) -> Evaluator | None:
        return self.subsystems.evaluator

    @property
    def collisions(self) -> list[Collision]:
        return self.subsystems.collisions.entries

    @property
    def is_over(self) -> bool:
        """Its scenario has passed or failed."""
        return bool(self.evaluator and self.evaluator.is_over)

    def step(self, command: Command | None = None) -> Snapshot:
        """Carry out the requests that wait, and advance."""
        self.carry_out_requests()
        return self.advance(command)

    def advance(self, given: Command | None = None) -> Snapshot:
        """One tick. `given` is the latest command from outside, for a driver that takes them."""
        parts, tick = self.subsystems, self.snapshot.tick + 1
        self._act_out_scenario()
        is_carried = bool(parts.playback and parts.playback.step())
        touching = self._carry_ego() if is_carried else self._drive_ego(given or Command())
        hit = self._note_collisions(tick, touching)
        parts.scripted.step()
        parts.mode.step_signals(tick)
        parts.mode.step_traffic(tick, parts.obstacles())
        self._observe(tick)
        self._evaluate_scenario(hit)
        self.source.publish(self.snapshot)
        return self.snapshot

    def carry_out_requests(self) -> None:
        """`snapshot` then shows their effect, at the same time as before."""
        self.requests.carry_out(self.handle)

    def start_at(self, time_ns: int) -> None:
        """Set the time of tick 0, before the first step."""
        self._start_ns, self._resets_ns = time_ns, 0
        self._observe(0)
        self.source.publish(self.snapshot)

    def stamp_next_tick(self, time_ns: int) -> None:
        """For another program's clock. The tick is as long as ever, and later ones follow on."""
        self._start_ns += time_ns - self._step_ns - self.snapshot.time_ns

    def state(self) -> State:
        """All that decides how the run goes on, given the same requests and commands."""
        return {"tick": self.snapshot.tick, "subsystems": self.subsystems.state()}

    def restore(self, state: State) -> None:
        """Go back to a state of this run, or of another with the same settings but for the seed."""
        self.subsystems.restore(state["subsystems"])
        self._observe(state["tick"])
        self.source.publish(self.snapshot)

    def reset(
        self, seed: int | None = None, npcs: int | None = None, goes_on: bool = False
    ) -> None:
        """Restore the first state. A `seed` or `npcs` makes another first state, which stays.

        With `goes_on`, the time, the ids and the list of collisions continue from where they are,
        since whoever watches a live run cannot forget them.
        """
        parts, wanted = self.subsystems, _changed(self._begun_with, seed, npcs)
        if wanted != self._begun_with:
            self._first_state = Subsystems(wanted, self._first_world, parts.mode.survey).state()
            self._begun_with = wanted
        last_id, collisions = parts.ids.last, parts.collisions.entries
        parts.restore(self._first_state)
        self._resets_ns = self.snapshot.time_ns - self._start_ns if goes_on else 0
        if goes_on:
            # An actor's looks follow from its id, so ids move by whole rounds of them.
            parts.renumber(last_id + -last_id % LOOKS)
            parts.collisions.entries = collisions
        self._first_tick()

    def _first_tick(self) -> None:
        """Nothing moves yet, but the traffic takes its first decision."""
        self.subsystems.mode.step_traffic(0, self.subsystems.obstacles())
        self._observe(0)
        self._evaluate_scenario([])
        self.source.publish(self.snapshot)

    def _act_out_scenario(self) -> None:
        if self.evaluator:
            self.evaluator.runner.act(self.handle)
        if self.subsystems.playback:
            self.subsystems.playback.act()

    def _drive_ego(self, given: Command) -> list[str]:
        """By its driver's command, among the loose bodies. Returns what it is touching."""
        parts, ego = self.subsystems, self.subsystems.mode.ego
        command = parts.driving.command(self.snapshot, given)
        parts.contacts.begin(ego.rigid)
        if parts.playback:
            command = parts.playback.limited(command)
        ego.step(command, parts.conditions.weather)
        touching = parts.contacts.step(
            ego.rigid, ego.is_held, self._road_users, parts.mode.ego_labels
        )
        ego.observe(command, collided=False)
        if parts.playback:
            parts.playback.follow_ego()
        return touching

    def _carry_ego(self) -> list[str]:
        """To where a scenario's file has it, through anything. Returns what it is touching."""
        parts, ego = self.subsystems, self.subsystems.mode.ego
        assert parts.playback
        parts.contacts.begin(ego.rigid)
        parts.playback.carry_ego()
        return parts.contacts.step(ego.rigid, True, self._road_users, 0)

    def _note_collisions(self, tick: int, touching: list[str]) -> list[str]:
        """With a scenario file's entities too. Returns what the ego has begun to touch."""
        parts, ego = self.subsystems, self.subsystems.mode.ego
        if parts.playback:
            touching = touching + parts.playback.player.touching()
        if hit := parts.collisions.note((self._resets_ns + tick * self._step_ns) / 1e9, touching):
            ego.status = replace(ego.status, collided=True)
        return hit

    def _observe(self, tick: int) -> None:
        """Make `snapshot`. It changes no subsystem."""
        parts = self.subsystems
        self._road_users = _joined(parts.mode.actors(tick), parts.scripted.rows)
        actors = _joined(self._road_users, parts.contacts.actors)
        self.snapshot = Snapshot(
            tick,
            self._start_ns + self._resets_ns + tick * self._step_ns,
            parts.mode.ego.status,
            parts.playback.rows(after=actors) if parts.playback else actors,
            parts.mode.aspects,
            parts.conditions.weather,
            self.world.settings.seed,
            parts.conditions.silent,
            parts.seed,
        )

    def _evaluate_scenario(self, hit: list[str]) -> None:
        if self.evaluator:
            self.evaluator.watch(self.snapshot, self.snapshot.tick * self._step_ns / 1e9, hit)
            if self.subsystems.playback and self.evaluator.is_over:
                self._note_collisions(self.snapshot.tick, [])  # Its last actions may make one.

    def handle(self, request: Request) -> None:
        """Carry it out now, or raise an InputError. It is for the simulation's own thread."""
        match request:
            case requests.Pause() | requests.Step() | requests.SetTimeScale():
                self.pace.handle(request)
            case requests.Reset():
                self.reset(request.seed, request.npcs, goes_on=True)
                seed = self.subsystems.seed
                logger.info("The simulation is back at its start, with the seed %d.", seed)
            case _:
                self.subsystems.handle(request, self.snapshot)
                self._observe(self.snapshot.tick)
        is_taken = isinstance(request, requests.SetDriver) and request.driver is not None
        is_taken &= not self.subsystems.driving.takes_commands
        is_moved = isinstance(request, requests.MoveEgo) and not request.exact
        if is_taken or is_moved or isinstance(request, requests.Reset):
            for callback in self.on_fresh_start:
                callback()


def _changed(settings: Settings, seed: int | None, npcs: int | None) -> Settings:
    traffic = settings.traffic
    return settings.model_copy(
        update={
            "seed": settings.seed if seed is None else seed,
            "traffic": traffic if npcs is None else traffic.model_copy(update={"npcs": npcs}),
        }
    )


def _joined(actors: Records, more: Records) -> Records:
    return joined_records((actors, more), ACTOR) if len(more) else actors
