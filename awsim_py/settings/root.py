"""All settings of a run, composed of those that each package owns."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator, model_validator

from awsim_py.core.clock import ClockSettings, Gate
from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.schema import Frozen, dump_yaml, hint, validate
from awsim_py.physics.settings import PhysicsSettings
from awsim_py.scenario.place_settings import Place
from awsim_py.scenario.settings import ScenarioSettings
from awsim_py.scene.settings import WorldSettings
from awsim_py.scene.terrain_settings import TerrainSettings
from awsim_py.scene.weather import Hour, WeatherSettings
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.kinds import SENSOR_KINDS, UnavailableSettings
from awsim_py.settings.control import JoySettings, ScenarioSimulatorSettings
from awsim_py.traffic.settings import TrafficSettings
from awsim_py.vehicle.drivers import DRIVERS
from awsim_py.vehicle.settings import EgoSettings, VehicleSettings

if TYPE_CHECKING:
    from awsim_py.scene.world import World

BASE_LINK = "base_link"
TERRAIN = "terrain"
MOST_FRAMES = 256
SETTINGS_TOPIC = "/awsim/internal/settings"
"""Where a live run publishes them, as YAML."""


class Frame(Frozen):
    """A frame fixed to the ego, as in Autoware's calibration files. Metres and radians."""

    parent: str = BASE_LINK
    x: float = Field(default=0.0, ge=-1000, le=1000)
    y: float = Field(default=0.0, ge=-1000, le=1000)
    z: float = Field(default=0.0, ge=-1000, le=1000)
    roll_rad: float = 0.0
    pitch_rad: float = 0.0
    yaw_rad: float = 0.0

    @property
    def pose(self) -> Pose:
        rotation = rotation_from_rpy(self.roll_rad, self.pitch_rad, self.yaw_rad)
        return Pose(np.array([self.x, self.y, self.z]), rotation)


class ViewerSettings(Frozen):
    host: str = Field(default="127.0.0.1", min_length=1)
    """Where the cockpit listens. Whoever can reach it can steer the simulation."""
    port: int = Field(default=8080, ge=1024, le=65_000)
    """If it is taken, the next free one is used."""


class Settings(Frozen):
    map: Path | None = None
    """An Autoware map folder, an `.osm` or `.xodr` file, or `terrain`. Unset: the built-in town."""
    kit: str = "awsim"
    """Supplies `frames` and `sensors`: a built-in kit's name, a YAML file, or Autoware's folder."""
    seed: int = Field(default=0, ge=0)
    """Chooses the traffic and the sensors' noise."""
    duration: float | None = Field(default=None, gt=0, le=1e9)
    """Simulated seconds. Unset: until stopped."""
    noise: bool = True
    skip_standstill: bool = False
    """`record` and `batch` take no scans or pictures while the ego stands still."""
    autoware: bool = False
    """Autoware drives, and the simulator publishes nothing that Autoware owns."""
    stack: Literal["core", "full"] | None = None
    """The Autoware that takes the data. For `core`, scans have no motion distortion by default."""
    clock: ClockSettings = ClockSettings()
    world: WorldSettings = WorldSettings()
    terrain: TerrainSettings = TerrainSettings()
    physics: PhysicsSettings = PhysicsSettings()
    weather: WeatherSettings = WeatherSettings()
    """Or a preset's name: `clear`, `fog`, `rain` or `snow`."""
    time_of_day: Hour = 10.5
    """Local solar time in hours, or as HH:MM. The sun rises at 6 and sets at 18."""
    traffic: TrafficSettings = TrafficSettings()
    ego: EgoSettings = EgoSettings()
    scenario: ScenarioSettings | None = None
    """See [Scenarios](scenarios.md)."""
    viewer: ViewerSettings = ViewerSettings()
    joy: JoySettings = JoySettings()
    scenario_simulator: ScenarioSimulatorSettings = ScenarioSimulatorSettings()
    frames: dict[str, Frame] = Field(default_factory=dict, max_length=MOST_FRAMES)
    sensors: dict[str, SerializeAsAny[SensorSettings]] = Field(default_factory=dict, max_length=64)

    @field_validator("sensors", mode="before")
    @classmethod
    def _sensors_by_kind(cls, sensors: Any) -> Any:
        if not isinstance(sensors, Mapping):
            return sensors
        return {name: _sensor(name, values, list(sensors)) for name, values in sensors.items()}

    @field_validator("sensors")
    @classmethod
    def _suited_to_stack(cls, sensors: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """Autoware Core does not de-skew scans."""
        if info.data.get("stack") != "core":
            return sensors
        return sensors | {
            name: sensor.model_copy(update={"distortion": False})
            for name, sensor in sensors.items()
            if sensor.kind == "lidar" and "distortion" not in sensor.model_fields_set
        }

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        if self.ego.goal is not None and (self.has_autopilot or self.is_terrain):
            raise InputError(
                "ego.goal: it is for Autoware, on a road map. Run with --autoware, or give the "
                "autopilot a scenario.goal."
            )
        if self.ego.destination is not None and (self.is_terrain or not self.has_autopilot):
            raise InputError("ego.destination: it is for the autopilot, on a road map. Remove it.")
        for name, frame in self.frames.items():
            if name in (BASE_LINK, "map"):
                raise InputError(
                    f"frames.{name}: the simulator owns this frame. Choose another name."
                )
            self.mount(frame.parent, f"frames.{name}.parent")
        for name, sensor in self.enabled_sensors.items():
            self.mount(sensor.frame_id, f"sensors.{name}.frame_id")
            self.gate(name)
        return self

    @property
    def is_terrain(self) -> bool:
        return str(self.map) == TERRAIN

    @property
    def driver(self) -> str:
        return self.ego.driver or ("commands" if self.autoware else "autopilot")

    @property
    def has_autopilot(self) -> bool:
        return DRIVERS[self.driver].uses_autopilot

    @property
    def compensates_slope(self) -> bool:
        """The full Autoware's controller does it itself. Core's cannot set off up 3%."""
        wanted = self.ego.compensates_slope
        return self.stack == "core" if wanted is None else wanted

    @property
    def scenario_start(self) -> Place | None:
        return self.scenario.start if self.scenario and self.ego.start is None else None

    @property
    def enabled_sensors(self) -> dict[str, SensorSettings]:
        return {name: sensor for name, sensor in self.sensors.items() if sensor.enabled}

    def mount(self, frame_id: str, key: str = "frame_id") -> Pose:
        """A frame as seen from `base_link`."""
        pose = Pose.identity()
        for _ in range(len(self.frames) + 1):
            if frame_id == BASE_LINK:
                return pose
            if frame_id not in self.frames:
                raise InputError(
                    f"{key}: there is no frame '{frame_id}'. "
                    f"{hint(frame_id, [BASE_LINK, *self.frames])}"
                )
            pose, frame_id = self.frames[frame_id].pose @ pose, self.frames[frame_id].parent
        raise InputError(f"{key}: the frames form a loop. Each must lead to {BASE_LINK}.")

    def gate(self, name: str) -> Gate:
        return Gate(self.sensors[name].output_hz, self.clock, f"sensors.{name}.output_hz")

    def build_sensor(self, name: str, world: "World | Callable[[], World]") -> Sensor[Any, Any]:
        """A function for `world` is called only if the sensor looks at the world."""
        sensor = self.sensors[name]
        site = Site(
            name=name,
            load_world=world if callable(world) else lambda: world,
            mount=self.mount(sensor.frame_id),
            seed=self.seed,
            noise=self.noise,
            autoware=self.autoware,
            clock=self.clock,
            gate=self.gate(name),
            ego_body=(self.ego.vehicle or VehicleSettings()).body,
            mount_of=self.mount,
        )
        return sensor.build(site)

    def to_values(self) -> dict[str, Any]:
        """Every setting, as plain values. Events omit their defaults, which would be most of it."""
        values = self.model_dump(mode="json", warnings=False)
        if self.scenario:
            values["scenario"]["events"] = [
                event.model_dump(mode="json", warnings=False, exclude_defaults=True)
                for event in self.scenario.events
            ]
        return values

    def to_yaml(self) -> str:
        """In a form that `--config` reads back."""
        return dump_yaml(self.to_values())


def _sensor(name: Any, values: Any, names: list[Any]) -> SensorSettings:
    if isinstance(values, SensorSettings):
        return values
    key, kinds = f"sensors.{name}", list(SENSOR_KINDS)
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", str(name)):
        raise InputError(f"{key}: a sensor's name is its ROS node's. Use letters, digits and _.")
    if not isinstance(values, Mapping):
        raise InputError(
            f"{key}: it is a section. To switch the sensor off, set {key}.enabled to false."
        )
    if "kind" not in values:
        others = [str(other) for other in names if other != name]
        raise InputError(
            f"{key}: the kit has no such sensor. {hint(name, others) if others else ''} "
            f"A new sensor needs a kind: {', '.join(kinds)}."
        )
    try:
        model = SENSOR_KINDS.find(values["kind"], f"{key}.kind")
    except (InputError, SetupError):
        if values.get("enabled") is not False:
            raise
        return UnavailableSettings(
            kind=str(values["kind"]), enabled=False, output_hz=1.0, given=dict(values)
        )
    return validate(model, values, prefix=f"{key}.")
