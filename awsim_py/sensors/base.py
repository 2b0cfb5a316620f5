"""What all sensors share. A sensor's settings build it, so there is no central switch."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import AfterValidator, Field

from awsim_py.geometry import Pose
from awsim_py.randomness import random_stream
from awsim_py.scene.world import World
from awsim_py.schema import Frozen
from awsim_py.snapshot import Snapshot


def _checked_topic(name: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)+", name):
        raise ValueError(
            "it should be a full ROS name such as /sensing/imu, in letters, digits and _"
        )
    return name


TopicName = Annotated[str, AfterValidator(_checked_topic)]


@dataclass(frozen=True)
class Site:
    """A sensor's place in one run."""

    name: str
    world: World
    mount: Pose
    """Its frame, seen from `base_link`."""
    seed: int
    noise: bool
    autoware: bool

    def pose(self, snapshot: Snapshot) -> Pose:
        """Its frame in the map."""
        return snapshot.ego.pose @ self.mount

    def random(self, snapshot: Snapshot) -> np.random.Generator:
        """Keyed by the tick too, so a skipped frame shifts nothing."""
        return random_stream(self.seed, f"sensors/{self.name}", snapshot.tick)


class SensorSettings(Frozen):
    kind: str
    enabled: bool = True
    output_hz: float = Field(gt=0)
    frame_id: str = "base_link"
    """Where it is mounted: `base_link` or one of `frames`."""

    @abstractmethod
    def build(self, site: Site) -> "Sensor[Any, Any]": ...


Settings = TypeVar("Settings", bound=SensorSettings)
Reading = TypeVar("Reading")


class Sensor(ABC, Generic[Settings, Reading]):
    is_slow: ClassVar[bool] = False
    """Slow sensors are read off the clock's thread."""

    def __init__(self, settings: Settings, site: Site) -> None:
        self.settings, self.site = settings, site

    @abstractmethod
    def read(self, snapshot: Snapshot) -> Reading: ...
