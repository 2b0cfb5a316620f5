"""One scenario's calls, as requests to the simulation. It all runs on the simulation's thread."""

import logging
from pathlib import Path

from awsim_py.bridges.scenario_simulator.entities import Entity, Motion, write_ego
from awsim_py.bridges.scenario_simulator.signals import read_aspects
from awsim_py.bridges.scenario_simulator.timeline import Timeline
from awsim_py.bridges.scenario_simulator.wire import Message
from awsim_py.core.errors import InputError
from awsim_py.core.given_poses import as_place, read_pose
from awsim_py.core.schema import validate
from awsim_py.core.snapshot import Aspect
from awsim_py.scenario import requests
from awsim_py.sim.pace import Tick
from awsim_py.sim.simulation import Simulation
from awsim_py.vehicle.command import Command

_SPAWNS = {"spawn_vehicle": "car", "spawn_pedestrian": "pedestrian", "spawn_object": "box"}
_OWN_SENSORS = "The sensors are those of awsim_py's kit, whatever is attached."

logger = logging.getLogger(__name__)


class Session:
    """It lasts from one `initialize` to the next."""

    def __init__(self, simulation: Simulation, initialize: Message) -> None:
        self._simulation = simulation
        self._timeline = Timeline(initialize, simulation.settings.clock.step_ns)
        self._ego: str | None = None
        self._overwritten: Motion | None = None
        """The ego's, while the scenario moves it."""
        self._entities: dict[str, Entity] = {}
        self._standing: dict[str, requests.Move] = {}
        self._said: set[str] = set()
        simulation.handle(requests.Reset())
        self._aspects = {light.id: Aspect.DARK for light in simulation.world.network.traffic_lights}
        """In the order of a snapshot's."""
        self._show_signals()
        self._check_map(initialize.map_path)

    def answer(self, call: str, given: Message, answer: Message, tick: Tick) -> None:
        """After an InputError nothing has changed."""
        match call:
            case "update_frame":
                self._advance(given, tick)
            case "update_entities":
                self._update(given, answer)
            case "update_signals":
                self._set_signals(given)
            case "spawn_vehicle" if given.is_ego:
                self._spawn_ego(given)
            case _ if call in _SPAWNS:
                self._spawn(Entity.read(given, _SPAWNS[call]))
            case "despawn":
                self._despawn(given.name)
            case "update_step_time" if not 0 < given.step_s < float("inf"):
                raise InputError(f"The step time {given.step_s:g} s should be above 0.")
            case _ if call.startswith("attach_"):
                answer.result.description = _OWN_SENSORS
                self._say_once(_OWN_SENSORS)

    def _advance(self, frame: Message, tick: Tick) -> None:
        simulation = self._simulation
        now, *coming = self._timeline.advance(frame)
        for entity in self._entities.values():
            self._set_off(entity, now.early_s)
        self._show_signals()
        for moment in coming:
            command = None if self._ego else Command()
            if self._overwritten:
                simulation.handle(self._overwritten.move_ego(now.early_s))
                command = self._overwritten.coasting(simulation.vehicle.wheel_base)
            if not simulation.snapshot.tick:  # The first sweep of a LiDAR has this stamp.
                simulation.start_at(now.stamp_ns)
            simulation.stamp_next_tick(moment.stamp_ns)
            tick(command)
            now = moment

    def _set_off(self, entity: Entity, early_s: float) -> None:
        """Its last status is for the end of the frame, and it moves there on the ticks between."""
        move = entity.move(early_s)
        if entity.name not in self._simulation.subsystems.ids.named:  # A user has removed it.
            self._simulation.handle(entity.spawn())
        elif self._standing.get(entity.name) == move:
            return
        self._simulation.handle(move)
        self._standing.pop(entity.name, None)
        if not (move.speed or move.yaw_rate):
            self._standing[entity.name] = move

    def _update(self, given: Message, answer: Message) -> None:
        updated, overwritten = [], self._overwritten
        for status in given.entities:
            if status.name != self._ego:
                updated.append(self._entity(status.name).updated(status, given.has_started))
                updated[-1].move(0.0)  # What a frame could not carry out is refused now.
            elif given.overwrites_ego:
                overwritten = Motion.read(status, given.has_started)
                overwritten.move_ego(0.0)
            else:
                overwritten = None
        if self._overwritten and not overwritten:  # A respawn lets go again before any frame.
            self._simulation.handle(self._overwritten.move_ego(0.0))
        self._overwritten = overwritten
        for entity in updated:
            if entity.kind != self._entities[entity.name].kind:
                self._place(entity)
            self._entities[entity.name] = entity
        for status in given.entities:
            echo = answer.entities.add(name=status.name, motion=status.motion, pose=status.pose)
            if status.name == self._ego and not overwritten:
                write_ego(self._simulation.snapshot.ego, echo)

    def _spawn_ego(self, given: Message) -> None:
        if self._ego:
            raise InputError(f"There is an ego already: '{self._ego}'.")
        self._check_free(name := given.body.name)
        place = as_place(read_pose(given.pose, f"The pose of '{name}'"))
        self._simulation.handle(validate(requests.MoveEgo, {"to": place, "speed": given.speed}))
        self._ego = name

    def _spawn(self, entity: Entity) -> None:
        self._check_free(entity.name)
        self._place(entity)

    def _place(self, entity: Entity) -> None:
        self._simulation.handle(entity.spawn())
        self._entities[entity.name] = entity
        self._standing.pop(entity.name, None)

    def _despawn(self, name: str) -> None:
        if name == self._ego:
            self._ego = self._overwritten = None
            return
        del self._entities[self._entity(name).name]
        if name in self._simulation.subsystems.ids.named:
            self._simulation.handle(requests.Remove(name=name))

    def _set_signals(self, given: Message) -> None:
        for light, aspect in read_aspects(given.heads).items():
            if light in self._aspects:
                self._aspects[light] = aspect
            else:
                self._say_once(f"The map has no traffic light {light}, so its state is ignored.")

    def _show_signals(self) -> None:
        shown = self._simulation.snapshot.aspects.tolist()
        for (light, aspect), now in zip(self._aspects.items(), shown, strict=True):
            if aspect != now:
                words = (name for name, part in Aspect.__members__.items() if part in aspect)
                self._simulation.handle(requests.SetSignal(light=light, aspect="+".join(words)))

    def _entity(self, name: str) -> Entity:
        if name not in self._entities:
            raise InputError(f"No entity is called '{name}'. Spawn it first.")
        return self._entities[name]

    def _check_free(self, name: str) -> None:
        if not name or name == self._ego or name in self._entities:
            raise InputError(f"The name '{name}' is empty or taken. Choose another.")

    def _check_map(self, theirs: str) -> None:
        """Its path may be one of another machine, so it is only compared."""
        ours = self._simulation.settings.map
        if theirs and not (ours and Path(theirs).is_relative_to(ours)):
            logger.warning(
                "The scenario's map is %s, and this run's is %s. If they differ, start again with "
                "--map.",
                theirs,
                ours or "the built-in town",
            )

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            logger.info("%s", text)
