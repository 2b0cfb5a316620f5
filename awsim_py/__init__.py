"""A ROS 2 driving and sensor simulator that builds its world from a road map."""

# Only the standard library is imported here: `ros2 launch` imports this package with the system's
# Python, which lacks the simulator's dependencies.
from importlib import import_module
from typing import TYPE_CHECKING, Any

from awsim_py.core.errors import InputError

if TYPE_CHECKING:
    from awsim_py.api import Simulator
    from awsim_py.core.actors import ActorKind
    from awsim_py.core.snapshot import Aspect, Gear, Snapshot
    from awsim_py.scenario.outcome import Collision
    from awsim_py.sim.road_map import Lane, LanePosition, RoadMap, Route, Signal, StopLine
    from awsim_py.vehicle.command import Command

__version__ = "0.1.0"
__all__ = [
    "ActorKind",
    "Aspect",
    "Collision",
    "Command",
    "Gear",
    "InputError",
    "Lane",
    "LanePosition",
    "RoadMap",
    "Route",
    "Signal",
    "Simulator",
    "Snapshot",
    "StopLine",
    "__version__",
]

_MODULES = {
    "Simulator": "api",
    "ActorKind": "core.actors",
    "Collision": "scenario.outcome",
    "Command": "vehicle.command",
    **dict.fromkeys(("Aspect", "Gear", "Snapshot"), "core.snapshot"),
    **dict.fromkeys(
        ("Lane", "LanePosition", "RoadMap", "Route", "Signal", "StopLine"), "sim.road_map"
    ),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
