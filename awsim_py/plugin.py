"""All that another package needs to add a sensor, a driver or an export format.

docs/plugins.md shows how. Importing this module loads neither ROS nor the simulator.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator, model_validator

from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose
from awsim_py.core.labels import Label
from awsim_py.core.randomness import Wander, random_stream
from awsim_py.core.ray_hits import RayHits
from awsim_py.core.schema import Frozen, TopicName
from awsim_py.core.snapshot import Gear, Past, Snapshot
from awsim_py.datasets.formats.exporter import Exporter
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.publication import Publication
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.drivers import Driver, Seat

if TYPE_CHECKING:
    from awsim_py.datasets.formats.reading import Recorded
    from awsim_py.ros.sensor_check import check_sensor

__all__ = [
    "Command",
    "Driver",
    "Exporter",
    "Field",
    "Frozen",
    "Gear",
    "InputError",
    "Label",
    "Past",
    "Pose",
    "Publication",
    "RayHits",
    "Recorded",
    "Seat",
    "Sensor",
    "SensorSettings",
    "Site",
    "Snapshot",
    "TopicName",
    "Wander",
    "check_sensor",
    "field_validator",
    "model_validator",
    "random_stream",
]

_LOADED_LATE = {"Recorded": "datasets.formats.reading", "check_sensor": "ros.sensor_check"}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"awsim_py.{_LOADED_LATE[name]}"), name)
