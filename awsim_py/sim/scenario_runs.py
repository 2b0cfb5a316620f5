"""Runs a scenario as fast as it goes, with no sensor, scenery or ROS. Its map stays loaded."""

from dataclasses import dataclass
from functools import cached_property

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind, Behaviour
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.reader import roadless_network
from awsim_py.scenario.formats.documents import version_of
from awsim_py.scenario.outcome import Outcome, TraceBuilder
from awsim_py.scenario.red_lights import RedLights
from awsim_py.scenario.runtime.verdict import FileEvaluator
from awsim_py.scenario.settings import LONGEST_S
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.bare_world import BareWorld
from awsim_py.sim.collisions import CollisionLog
from awsim_py.sim.loading import load_world
from awsim_py.sim.playback import pose_of
from awsim_py.sim.scenario_setup import open_scenario_file
from awsim_py.sim.simulation import Simulation
from awsim_py.sim.tracing import Tracer, trace_ticks
from awsim_py.traffic.network.roads import Survey

__all__ = ["LONGEST_S", "check_scenario", "network_of", "run_scenario"]


@dataclass
class _Map:
    """Each part is made when a run first needs it."""

    key: object
    settings: Settings

    @cached_property
    def world(self) -> World:
        return load_world(self.settings)

    @cached_property
    def bare(self) -> World:
        return BareWorld(self.world.network, self.world.settings)

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.world.network, self.bare.surface, self.settings.traffic.driving_side)


_latest: list[_Map] = []


def run_scenario(settings: Settings) -> Outcome:
    ticks = settings.clock.ticks(settings.duration or LONGEST_S)
    if _plays_alone(settings):
        return _play_alone(settings, ticks)
    simulation = _simulation(settings)
    tracer = Tracer(simulation)
    for _ in range(ticks):
        if simulation.is_over:
            break
        simulation.advance()
    return tracer.outcome()


def check_scenario(settings: Settings) -> None:
    """Raises what the start of a run would."""
    if _plays_alone(settings):
        open_scenario_file(settings, network_of(settings))
    else:
        _simulation(settings)


def network_of(settings: Settings) -> RoadNetwork:
    if _plays_alone(settings) and not settings.map:
        return roadless_network("no map")
    return _map(settings).world.network


def _play_alone(settings: Settings, ticks: int) -> Outcome:
    """The player, tick for tick as `Simulation.advance` steps it."""
    evaluator = open_scenario_file(settings, network_of(settings))
    assert evaluator
    player, step_ns, collisions = evaluator.runner, settings.clock.step_ns, CollisionLog()
    rows, period, lights = TraceBuilder(player.script.ego), trace_ticks(step_ns), _Lights(settings)
    hit: list[str] = []
    for tick in range(ticks + 1):
        if tick:
            player.move()
            hit = (
                collisions.note(player.time_s, touching) if (touching := player.touching()) else []
            )
        evaluator.judge(hit)
        if is_over := player.is_over:
            collisions.note(player.time_s, player.touching())
        if hit or is_over or tick % period == 0 or tick == ticks:
            rows.add(tick * step_ns / 1e9, player.sightings())
            lights.watch(evaluator)
        if is_over:
            break
    return Outcome(
        evaluator.findings(), player.events, collisions.entries, lights.run, rows.build()
    )


class _Lights:
    """Counts the red lights that the ego runs. Most scenarios never light one."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self.run = settings, 0
        self._lights: RedLights | None = None

    def watch(self, evaluator: FileEvaluator) -> None:
        ego, aspects = evaluator.runner.ego, evaluator.runner.signals.aspects
        if ego and ego.is_present and (self._lights or (len(aspects) and aspects.any())):
            front_m = ego.box.x + ego.box.length / 2
            self._lights = self._lights or RedLights(_map(self._settings).survey.graph, front_m)
            self.run += self._lights.see(pose_of(ego), ego.placements, aspects) is not None


def _plays_alone(settings: Settings) -> bool:
    """A file moves all that there is."""
    scenario, traffic = settings.scenario, settings.traffic
    counts = traffic.npcs, traffic.pedestrians, traffic.cyclists or 0, traffic.parked or 0
    others = traffic.routes or traffic.scripted_pedestrians or settings.physics.bodies
    return bool(scenario and scenario.moves_ego and counts == (0, 0, 0, 0) and not others)


def _simulation(settings: Settings) -> Simulation:
    loaded = _map(settings)
    if _needs_scenery(settings):
        return Simulation(settings, loaded.world)
    return Simulation(settings, loaded.bare, loaded.survey)


def _needs_scenery(settings: Settings) -> bool:
    """Something may rest on it, or run into it."""
    actors = settings.scenario.actors.values() if settings.scenario else ()
    behaviours = (ACTOR_CLASSES[ActorKind[actor.kind.upper()]].behaviour for actor in actors)
    has_bodies = settings.physics.bodies or Behaviour.LOOSE in behaviours
    world, traffic = settings.world, settings.traffic
    is_own = settings.is_terrain or world.meshes or world.source != "generated"
    may_park = traffic.npcs != 0 if traffic.parked is None else traffic.parked
    return bool(has_bodies or is_own or may_park)


def _map(settings: Settings) -> _Map:
    text = settings.model_dump_json(include={"map", "world", "terrain", "physics"})
    key = text, settings.traffic.driving_side, settings.map and version_of(settings.map)
    if not _latest or _latest[0].key != key:
        _latest[:] = [_Map(key, settings)]
    return _latest[0]
