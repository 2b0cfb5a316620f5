"""Follows a simulation that plays a scenario, to give its `Outcome`."""

from awsim_py.core.actors import ActorKind
from awsim_py.core.snapshot import Snapshot
from awsim_py.scenario.outcome import TRACE_PERIOD_S, Outcome, Sighting, TraceBuilder
from awsim_py.scenario.red_lights import RedLights
from awsim_py.scenario.settings import EGO
from awsim_py.sim.simulation import Simulation

_EGO_KEY = 0
"""No actor has this id."""


def trace_ticks(step_ns: int) -> int:
    """From one row of a trace to the next."""
    return max(round(TRACE_PERIOD_S * 1e9) // step_ns, 1)


class Tracer:
    """Make it before the first step. After a reset it starts afresh."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._step_ns = simulation, simulation.settings.clock.step_ns
        self._ticks = trace_ticks(self._step_ns)
        self._watch(simulation.snapshot)
        simulation.source.watch(self._watch)

    def outcome(self) -> Outcome:
        simulation, evaluator = self._simulation, self._simulation.evaluator
        assert evaluator
        self._add_row(simulation.snapshot)
        return Outcome(
            evaluator.findings(),
            list(evaluator.runner.events),
            list(simulation.collisions),
            self._red_lights,
            self._rows.build(),
        )

    def _watch(self, snapshot: Snapshot) -> None:
        if not snapshot.tick:
            self._start()
        if snapshot.tick % self._ticks == 0 or snapshot.ego.collided:
            self._add_row(snapshot)

    def _start(self) -> None:
        vehicle, survey = self._simulation.vehicle, self._simulation.subsystems.mode.survey
        self._lights = survey and RedLights(survey.graph, vehicle.length - vehicle.rear_overhang)
        playback = self._simulation.subsystems.playback
        self._rows, self._red_lights = (
            TraceBuilder(playback.player.script.ego if playback else _EGO_KEY),
            0,
        )

    def _add_row(self, snapshot: Snapshot) -> None:
        self._red_lights += bool(self._lights and self._lights.watch(snapshot) is not None)
        self._rows.add(snapshot.tick * self._step_ns / 1e9, self._sightings(snapshot))

    def _sightings(self, snapshot: Snapshot) -> dict[int | str, Sighting]:
        """A file's entities go by their names, and other actors by their ids."""
        parts = self._simulation.subsystems
        seen: dict[int | str, Sighting] = {}
        seen.update(
            parts.playback.player.sightings() if parts.playback else {_EGO_KEY: self._ego(snapshot)}
        )
        entities = set(parts.playback.numbers.values() if parts.playback else ())
        if entities.issuperset(snapshot.actors["id"].tolist()):
            return seen
        names = {number: name for name, number in parts.ids.named.items()}
        columns = ("id", "kind", "position", "rpy", "size", "speed")
        for number, kind, (x, y, z), (_, _, yaw), (length, width, _), speed in zip(
            *(snapshot.actors[column].tolist() for column in columns), strict=True
        ):
            if number not in entities:
                name = names.get(number) or f"{ActorKind(kind).name.lower()} {number}"
                state = x, y, z, yaw, speed
                seen[number] = Sighting(name, ActorKind(kind), (0.0, 0.0, length, width), state, 0)
        return seen

    def _ego(self, snapshot: Snapshot) -> Sighting:
        ego, vehicle = snapshot.ego, self._simulation.vehicle
        box = vehicle.centre_offset, float(vehicle.body[:, 1].mean()), vehicle.length, vehicle.width
        x, y, z = ego.pose.position.tolist()
        state = x, y, z, ego.pose.yaw, float(ego.velocity[0])
        return Sighting(EGO, ActorKind.CAR, box, state, ego.placements)
