"""The state of a run, as the subsystems that own it."""

from collections.abc import Iterator

import numpy as np

from awsim_py.core.arrays import Record
from awsim_py.core.errors import InputError
from awsim_py.core.ids import ActorIds
from awsim_py.core.snapshot import Snapshot
from awsim_py.core.state import State, Stateful
from awsim_py.physics.contacts import Contacts
from awsim_py.scenario.evaluator import Evaluator
from awsim_py.scenario.placing import Placer
from awsim_py.scenario.requests import Move, MoveEgo, Regenerate, Remove, Request
from awsim_py.scenario.scripted_actors import ScriptedActors
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.collisions import CollisionLog
from awsim_py.sim.conditions import Conditions
from awsim_py.sim.driving import Driving
from awsim_py.sim.modes.base import Mode
from awsim_py.sim.modes.roads import RoadMode
from awsim_py.sim.modes.terrain import TerrainMode
from awsim_py.sim.playback import Playback, pose_of
from awsim_py.sim.scenario_setup import open_scenario_file, set_up_scenario
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.vehicles.obstacles import Obstacle


class Subsystems(Stateful):
    """It only builds them and passes things on. `Simulation` says in which order they step."""

    STATE = (
        "seed", "ids", "conditions", "collisions", "mode", "contacts", "scripted", "placer",
        "driving", "evaluator", "playback",
    )  # fmt: skip

    def __init__(self, settings: Settings, world: World, survey: Survey | None = None) -> None:
        """`survey` is an earlier one of the same map."""
        self._settings, self.seed, self.ids = settings, settings.seed, ActorIds()
        self.conditions, self.collisions = Conditions(settings), CollisionLog()
        self.evaluator: Evaluator | None
        self.playback: Playback | None = None
        if from_file := open_scenario_file(settings, world.network):
            ego = from_file.runner.ego
            pose = pose_of(ego) if ego and ego.is_driven else None
            self._enter(roads := RoadMode(settings, world, self.ids, survey, pose))
            self.evaluator = from_file
            self.playback = Playback(
                from_file, roads, self.conditions, self.ids, settings.has_autopilot
            )
        else:
            self._enter(
                TerrainMode(settings, world)
                if world.terrain
                else RoadMode(settings, world, self.ids, survey)
            )
            self.evaluator = set_up_scenario(settings, self.mode, self.placer, self.conditions)
        self.mode.populate(self.obstacles())

    def obstacles(self) -> Iterator[Obstacle]:
        """All but the ego that follows no traffic rules."""
        yield from map(_obstacle, self.contacts.actors)
        yield from self.scripted.obstacles()
        yield from self.playback.obstacles() if self.playback else ()

    def handle(self, request: Request, now: Snapshot) -> None:
        """Each subsystem acts on those that concern it. After an InputError nothing has changed."""
        entities = self.playback.numbers.values() if self.playback else ()
        match request:
            case Regenerate():
                self.regenerate(now.world_seed + 1)
            case Move(actor=int(number)) | Remove(id=int(number)) if number in entities:
                raise InputError(f"Actor {number} is moved by the scenario file. Change it there.")
            case MoveEgo() if self.playback and self.playback.carries_ego:
                raise InputError("The ego is moved by the scenario file. Change it there.")
        for subsystem in (self.conditions, self.mode, self.scripted, self.placer, self.driving):
            subsystem.handle(request, now)

    def regenerate(self, seed: int) -> None:
        """Go on in another terrain, from its start."""
        if self._settings.scenario:
            raise InputError("The terrain cannot be regenerated under a scenario.")
        if not self.mode.world.terrain:
            raise InputError("Only --map terrain can be regenerated.")
        driving, settings = self.driving.state(), self._settings
        settings = settings.model_copy(update={"seed": self.seed})
        self.ids.named.clear()
        self._enter(TerrainMode(settings, self.mode.world.with_seed(seed), self.mode.ego))
        self.driving.restore(driving)

    def renumber(self, by: int) -> None:
        """Raise every actor's id."""
        for subsystem in (self.ids, self.mode, self.contacts, self.scripted):
            subsystem.renumber(by)
        if self.playback:
            self.playback.renumber(by)

    def state(self) -> State:
        return super().state() | {"world_seed": self.mode.world.settings.seed}

    def restore(self, state: State) -> None:
        if state["world_seed"] != self.mode.world.settings.seed:
            self.regenerate(state["world_seed"])
        super().restore(state)

    def _enter(self, mode: Mode) -> None:
        self.mode, dt = mode, self._settings.clock.step_ns / 1e9
        self.contacts = Contacts(mode.world, mode.ego.solid, mode.bodies, self.ids, dt)
        if mode.bodies or not self._settings.has_autopilot:
            self.contacts.prepare()
        self.scripted = ScriptedActors(mode.locator, mode.world.surface, dt)
        self.placer = Placer(mode.locator, self.scripted, self.contacts, self.ids, mode.ego_box)
        self.driving = Driving(self._settings, mode, self.contacts)


def _obstacle(body: Record) -> Obstacle:
    """A body that has fallen over takes room for its height too."""
    size = body["size"][:2] if np.abs(body["rpy"][:2]).max() < 0.4 else [body["size"].max()] * 2
    return Obstacle(body["position"], body["rpy"][2], *size)
