"""The cockpit's own light copies of the sensors. The real ones never wait for it."""

import math
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.snapshot import Snapshot
from awsim_py.scene.render.lens import Lens
from awsim_py.scene.world import World
from awsim_py.sensors.base import Sensor, SensorSettings
from awsim_py.sensors.camera import Camera, CameraSettings, Output
from awsim_py.sensors.laser_scan import LaserScanner
from awsim_py.settings.root import Settings
from awsim_py.viewer.sketch import Pen, Sketch
from awsim_py.viewer.wire import as_text

_WIDTH, _PLAN_HEIGHT = 480, 360
_MOST_POINTS, _MOST_DOTS = 30_000, 2000
_PLAN_REACH_M = {"lidar": 40.0, "radar": 80.0, "laser_scan": 20.0}
"""From the middle of a view from above to its top."""
_PLAN_EYE_M = 5000.0
_LOOKING_DOWN = np.array([[0.0, -1, 0], [-1, 0, 0], [0, 0, -1]])
_DOPPLER_COLOURS = np.array([(0, 255, 255), (255, 255, 255), (255, 0, 200)], np.uint8)
"""Of what approaches, stands still and recedes."""
_STILL_M_S = 0.5
_MOST_NUMBERS = 9
_LABEL, _LIGHT, _EGO = (255, 214, 64), (120, 255, 160), (255, 140, 25)


class Returns(NamedTuple):
    """Of a sensor that measures ranges."""

    points: Floats
    """(n, 3) in the map."""
    colours: Ints
    """(n, 3) RGB."""
    actors: Ints
    """The ids of those that it labels."""


class Previews:
    """Each copy is built on first use. A sensor that is off shows nothing."""

    def __init__(self, settings: Settings, world: World) -> None:
        sensors = {name: _lighter(sensor) for name, sensor in settings.enabled_sensors.items()}
        self._settings, self._world = settings.model_copy(update={"sensors": sensors}), world
        self._built: dict[str, Sensor[Any, Any]] = {}
        self.choices: dict[str, tuple[str, Output]] = {}
        """By its name on the page, a sensor's name and which output of a camera it is."""
        for name, sensor in sorted(sensors.items(), key=lambda item: item[1].kind != "camera"):
            for output in sensor.outputs if isinstance(sensor, CameraSettings) else ("rgb",):
                self.choices[name if output == "rgb" else f"{name} ({output})"] = name, output

    def clouds(self, snapshot: Snapshot) -> list[Returns]:
        """Of the first LiDAR and the first laser scanner."""
        names = [name for kind in ("lidar", "laser_scan") for name in self._on(kind, snapshot)[:1]]
        return [self._returns(name, snapshot) for name in names]

    def detections(self, snapshot: Snapshot) -> list[Returns]:
        """Of each radar."""
        return [self._returns(name, snapshot) for name in self._on("radar", snapshot)]

    def message(self, choice: str, snapshot: Snapshot) -> bytes | str:
        """For the page: a picture, or else rows of text."""
        name, output = self.choices[choice]
        try:
            shown = self._preview(name, output, snapshot)
        except Exception as error:  # A plugin may raise anything, and the page must stay usable.
            shown = {name: f"cannot be previewed: {error!r}"}
        if isinstance(shown, Sketch):
            return shown.message("preview", name=choice)
        return as_text("reading", {"name": choice, "rows": shown})

    def _preview(self, name: str, output: Output, snapshot: Snapshot) -> Sketch | dict[str, str]:
        if name in snapshot.silent:
            return {name: "is off"}
        if isinstance(sensor := self._sensor(name), Camera):
            return _picture(sensor, output, snapshot)
        if sensor.settings.kind in _PLAN_REACH_M:
            return self._from_above(name, snapshot)
        values = sensor.arrays(sensor.read([snapshot])).items()
        return {str(key): _in_words(value, 7 if key == "geodetic" else 3) for key, value in values}

    def _on(self, kind: str, snapshot: Snapshot) -> list[str]:
        sensors = self._settings.sensors.items()
        return [name for name, one in sensors if one.kind == kind and name not in snapshot.silent]

    def _sensor(self, name: str) -> Sensor[Any, Any]:
        if name not in self._built:
            self._built[name] = self._settings.build_sensor(name, self._world)
        return self._built[name]

    def _returns(self, name: str, snapshot: Snapshot) -> Returns:
        sensor = self._sensor(name)
        found, pose = sensor.arrays(sensor.read([snapshot])), sensor.site.pose(snapshot)
        if isinstance(sensor, LaserScanner):
            is_hit = np.isfinite(found["ranges"])
            points = sensor.directions[is_hit] * found["ranges"][is_hit, None]
            colours, actors = _by_intensity(found["intensities"][is_hit]), np.zeros(0, int)
        else:
            # An odd stride goes through all the channels.
            rows = slice(None, None, len(found["xyz"]) // _MOST_POINTS | 1)
            points, actors = found["xyz"][rows], np.unique(found["instance_id"])
            if sensor.settings.kind == "radar":
                ways = np.digitize(found["ground_range_rate"][rows], (-_STILL_M_S, _STILL_M_S))
                colours = _DOPPLER_COLOURS[ways]
            else:
                colours = _by_intensity(found["intensity"][rows])
        return Returns(pose.position + points @ pose.rotation.T, colours, actors)

    def _from_above(self, name: str, snapshot: Snapshot) -> Sketch:
        """With the ego in the middle, facing up."""
        kind, ego = self._settings.sensors[name].kind, snapshot.ego.pose
        focal = _PLAN_HEIGHT / 2 * _PLAN_EYE_M / _PLAN_REACH_M[kind]
        pen = Pen(
            Sketch(np.full((_PLAN_HEIGHT, _WIDTH, 3), 14, np.uint8)),
            Pose(
                ego.position + np.array([0, 0, _PLAN_EYE_M]),
                rotation_from_rpy(0, 0, ego.yaw) @ _LOOKING_DOWN,
            ),
            Lens(_WIDTH, _PLAN_HEIGHT, focal, focal, _WIDTH / 2, _PLAN_HEIGHT / 2),
        )
        points, colours, ids = self._returns(name, snapshot)
        if kind == "lidar" or len(points) > _MOST_DOTS:
            pen.points(points, colours)
        else:
            pen.dots(points, colours, 0.0)
        pen.dots(ego.position[None], _EGO, math.inf)
        actors = snapshot.actors[np.isin(snapshot.actors["id"], ids)]
        nearest = np.linalg.norm(actors["position"] - ego.position, axis=1).argsort()
        for row in nearest:
            text = f"{ActorKind(actors['kind'][row]).name.lower()} {actors['id'][row]}"
            pen.box(actors[row : row + 1], text, _LABEL)
        return pen.sketch


def _lighter(sensor: SensorSettings) -> SensorSettings:
    if sensor.kind == "lidar":
        update = {"distortion": False, "tracer": "packets", "packets": "none"}
        return sensor.model_copy(update=update)
    if not isinstance(sensor, CameraSettings):
        return sensor
    height = max(round(sensor.height * _WIDTH / sensor.width), 1)
    size = {"width": _WIDTH, "height": height} if sensor.width > _WIDTH else {}
    once = {"samples": 1, "exposure_time_s": 0.0, "readout_time_s": 0.0}
    return sensor.model_copy(update=size | once | {"labels": True})


def _picture(camera: Camera, output: Output, snapshot: Snapshot) -> Sketch:
    frame, stride = camera.read([snapshot]), max(camera.lens.width // _WIDTH, 1)
    sketch, labels = (
        Sketch(_coloured(frame[output][::stride, ::stride], output)),
        camera.labels(frame),
    )
    seen = [entry for entry in labels["objects"] if not entry["hidden"]]
    for entry in sorted(seen, key=lambda entry: -entry["pixels"]):
        text = f"{entry['class']} {entry['id']}"
        sketch.frame([side / stride for side in entry["visible_box"]], text, _LABEL)
    for entry in labels["traffic_lights"]:
        if entry["visible_box"]:
            text = " ".join(entry["colours"] + entry["arrows"]) * entry["readable"]
            sketch.frame([side / stride for side in entry["visible_box"]], text, _LIGHT)
    return sketch


def _coloured(layer: Floats, output: Output) -> Ints:
    """(height, width, 3) BGR."""
    if output == "rgb":
        return layer
    if output == "depth":
        nearness = 255 / (1 + np.nan_to_num(layer, nan=np.inf) / 20)
        return np.repeat(nearness.astype(np.uint8)[..., None], 3, axis=2)
    # Large odd steps give neighbouring numbers unlike colours.
    return np.asarray(layer[..., None].astype(int) * (97, 57, 173) % 256, np.uint8)


def _by_intensity(intensities: Floats) -> Ints:
    warmth = np.minimum(intensities / 80, 1)[:, None]
    return np.asarray((1 - warmth) * (0, 120, 255) + warmth * (255, 230, 0), np.uint8)


def _in_words(value: Any, decimals: int) -> str:
    if isinstance(value, Enum):
        return str(value.name).lower()
    if isinstance(value, np.ndarray):
        words = (_in_words(one, decimals) for one in value.flat[:_MOST_NUMBERS].tolist())
        return " ".join(words) + " …" * (value.size > _MOST_NUMBERS)
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)[:200]
