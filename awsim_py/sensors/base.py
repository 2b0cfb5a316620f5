"""What all sensors share. A sensor's settings build it, so there is no central switch."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, Field

from awsim_py.core.arrays import Floats
from awsim_py.core.clock import ClockSettings, Gate
from awsim_py.core.geometry import Pose
from awsim_py.core.randomness import random_stream
from awsim_py.core.ray_hits import RayHits
from awsim_py.core.schema import Frozen
from awsim_py.core.snapshot import Past, Snapshot
from awsim_py.sensors.mounting import body_beside
from awsim_py.sensors.publication import Messages

if TYPE_CHECKING:
    from awsim_py.scene.world import World


def _checked_span(span: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= span[1] - span[0] <= 360:
        raise ValueError("it should be the lower angle, then one up to 360° higher")
    return span


Span = Annotated[tuple[float, float], AfterValidator(_checked_span)]
"""From one angle to another, in degrees."""


@dataclass(frozen=True)
class Site:
    """A sensor's place in one run."""

    name: str
    load_world: Callable[[], "World"]
    mount: Pose
    """Its frame, seen from `base_link`."""
    seed: int
    noise: bool
    autoware: bool
    clock: ClockSettings
    gate: Gate
    ego_body: Floats
    """(2, 3) the lowest and highest corner of the ego's box, in `base_link`."""
    mount_of: Callable[[str, str], Pose]
    """Any frame as `mount` is. The second argument is the settings key to blame."""

    @cached_property
    def world(self) -> "World":
        """Loaded on first use, so a sensor that looks at nothing never has the map read."""
        return self.load_world()

    def pose(self, snapshot: Snapshot) -> Pose:
        """Its frame in the map."""
        return snapshot.ego.pose @ self.mount

    def world_at(self, snapshot: Snapshot) -> "World":
        """A terrain can be regenerated while running."""
        return self.world.with_seed(snapshot.world_seed)

    def cast_rays(
        self, snapshot: Snapshot, directions: ArrayLike, origins: ArrayLike = (0.0, 0.0, 0.0)
    ) -> RayHits:
        """(n, 3) rays in its own frame, against the world and every actor but the ego."""
        pose = self.pose(snapshot)
        return self.world_at(snapshot).cast_rays(
            pose.position + np.asarray(origins) @ pose.rotation.T,
            np.asarray(directions) @ pose.rotation.T,
            snapshot.actors,
        )

    def random(self, snapshot: Snapshot) -> np.random.Generator:
        """Keyed by the tick too, so a skipped frame shifts nothing."""
        return random_stream(self.seed, f"sensors/{self.name}", snapshot.tick)

    @cached_property
    def body_beside_mount(self) -> Floats | None:
        """`ego_body`, cut back if the ego's shape encloses this sensor. None if nothing is left."""

        def shape() -> Floats:
            return self.world.models.mesh_of(self.world.models.ego).triangles

        return body_beside(self.mount.position, self.ego_body, shape)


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
    threads: ClassVar[int] = 0
    """How many readings may be under way at once, off the clock's thread. 0 reads on it."""
    span_ticks = 0
    """How far back its readings look."""
    lag_ticks = 0
    """How long before their publication they are stamped."""
    _reseeded: "Sensor[Any, Any] | None" = None

    def __init__(self, settings: Settings, site: Site) -> None:
        self.settings, self.site = settings, site

    def fires(self, tick: int) -> bool:
        return self.site.gate.fires(tick)

    def measure(self, past: Past) -> Reading:
        """`read`, with the snapshots' seed. A reset can change it, and a sensor is built on one."""
        seed, sensor = past[-1].seed, self._reseeded
        if seed is None or seed == self.site.seed:
            return self.read(past)
        if sensor is None or sensor.site.seed != seed:
            site = dataclasses.replace(self.site, seed=seed, load_world=lambda: self.site.world)
            sensor = self._reseeded = self.settings.build(site)
        return cast(Reading, sensor.read(past))

    @abstractmethod
    def read(self, past: Past) -> Reading:
        """`past` reaches back `span_ticks`, or as far as there are any."""

    @abstractmethod
    def messages(self) -> Messages[Reading]:
        """What it publishes and records. It is asked once, and only where there is ROS."""

    def arrays(self, reading: Reading) -> dict[str, Any]:
        """What `Simulator.read` gives: a reading's fields by name, or else itself as `value`."""
        if dataclasses.is_dataclass(reading):
            names = [field.name for field in dataclasses.fields(reading)]
            values = {name: getattr(reading, name) for name in names}
        elif isinstance(reading, Mapping):
            values = dict(reading)
        else:
            values = reading._asdict() if hasattr(reading, "_asdict") else {"value": reading}
        if isinstance(values.get("pose"), Pose):
            values |= dataclasses.asdict(values.pop("pose"))
        return values
