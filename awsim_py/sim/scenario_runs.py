"""Runs a scenario as fast as it goes, with no sensor and no ROS. Maps stay loaded between runs."""

from awsim_py.maps.network import RoadNetwork
from awsim_py.scenario.outcome import Outcome
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation
from awsim_py.sim.tracing import Tracer

LONGEST_S = 1800.0
"""Simulated seconds, for a run that is given no duration."""
_worlds: dict[str, World] = {}


def run_scenario(settings: Settings) -> Outcome:
    simulation = Simulation(settings, _world(settings))
    tracer = Tracer(simulation)
    for _ in range(settings.clock.ticks(settings.duration or LONGEST_S)):
        if simulation.is_over:
            break
        simulation.advance()
    return tracer.outcome()


def check_scenario(settings: Settings) -> None:
    """Raises what the start of a run would."""
    Simulation(settings, _world(settings))


def network_of(settings: Settings) -> RoadNetwork:
    return _world(settings).network


def _world(settings: Settings) -> World:
    key = settings.model_dump_json(include={"map", "world", "terrain", "physics"})
    if key not in _worlds:
        _worlds.clear()
        _worlds[key] = load_world(settings)
    return _worlds[key]
