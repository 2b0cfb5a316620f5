"""A ROS 2 driving and sensor simulator that builds its world from a Lanelet2 map."""

# Only the standard library is imported here: `ros2 launch` imports this package with the system's
# Python, which lacks the simulator's dependencies.
from importlib import import_module
from typing import TYPE_CHECKING, Any

from awsim_py.core.errors import InputError

if TYPE_CHECKING:
    from awsim_py.api import Simulator
    from awsim_py.core.snapshot import Gear
    from awsim_py.vehicle.command import Command

__version__ = "0.1.0"
__all__ = ["Command", "Gear", "InputError", "Simulator", "__version__"]

_MODULES = {"Simulator": "api", "Gear": "core.snapshot", "Command": "vehicle.command"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
