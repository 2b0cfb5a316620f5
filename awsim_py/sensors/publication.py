"""How a sensor says what it publishes, without importing ROS."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from awsim_py.core.arrays import Records

Reading = TypeVar("Reading")


@dataclass(frozen=True)
class Publication(Generic[Reading]):
    topic: str
    type: str
    """Such as `sensor_msgs/msg/Range`."""
    fields: Callable[[Reading], Mapping[str, Any] | Records | None]
    """A message's fields by name, or None for no message. Its header is filled in already.

    A PointCloud2 may be a record array of its points.
    """
    depth: int = 5
    reliable: bool = True
    is_event: bool = False
    """Not every reading gives a message, so a recording's summary expects no number of them."""


@dataclass(frozen=True)
class Converter:
    """Names a function of `awsim_py.ros.messages`, which writes messages itself for speed."""

    module: str
    function: str
    """It takes the sensor, and gives its `Outputs`."""


Messages = Sequence[Publication[Reading]] | Converter
