"""A camera. Its frame is an optical one: x right, y down, z forward."""

import io
import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from PIL import Image
from pydantic import Field, field_validator, model_validator

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.core.schema import TopicName
from awsim_py.core.snapshot import Past, Snapshot
from awsim_py.jit.decorators import lean_kernel
from awsim_py.scene.built_heads import find_heads
from awsim_py.scene.render.darkroom import Imaging
from awsim_py.scene.render.facets import optics_of
from awsim_py.scene.render.lens import Lens
from awsim_py.scene.render.renderer import Picture, Renderer
from awsim_py.sensors.annotations import Labels, picture_labels
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.camera_info import LARGEST_SIDE, Calibration, read_camera_info
from awsim_py.sensors.publication import Converter
from awsim_py.sensors.signal_labels import SignalLabeller

Output = Literal["rgb", "depth", "semantic", "instance"]

LAYERS: dict[Output, str] = {
    "rgb": "colour",
    "depth": "depth",
    "semantic": "labels",
    "instance": "instances",
}
"""Each output's field of `Images`."""

MOST_SAMPLES = 2 * LARGEST_SIDE**2
"""In one picture. It allows 3840 by 2160 with 16 in each pixel."""

_NOISE_POOL = 2**17
_LABELS_LAYERS = ("instances", "depth", "labels")
"""Actors need the first, and traffic lights the others."""
_LABELS_KEPT_UP = 3
"""After so many frames whose labels nobody read, the layers for them are no longer made ahead."""
_Share = Annotated[float, Field(ge=0, le=1)]

logger = logging.getLogger(__name__)


class CameraSettings(SensorSettings):
    kind: Literal["camera"] = "camera"
    output_hz: float = Field(default=10.0, gt=0)
    namespace: TopicName = "/sensing/camera/traffic_light"
    outputs: Annotated[tuple[Output, ...], Field(min_length=1)] = ("rgb",)
    width: int = Field(default=1920, ge=1, le=LARGEST_SIDE)
    height: int = Field(default=1080, ge=1, le=LARGEST_SIDE)
    horizontal_fov_deg: float = Field(default=90.0, ge=0.5, le=170)
    principal_point: tuple[_Share, _Share] = (0.5, 0.5)
    """Where the optical axis meets the picture, as shares of its width and height."""
    distortion: tuple[float, float, float, float, float] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """plumb_bob's k1, k2, p1, p2 and k3."""
    calibration: Path | None = None
    """A ROS, OpenCV or Kalibr YAML file. It replaces the five settings above."""
    calibration_camera: str | None = None
    """Which camera of a Kalibr camchain it is, such as `cam1`. Unset: the first."""
    stereo_left_frame: str | None = None
    """For the right camera of a stereo pair, the left one's `frame_id`."""
    quality: Literal["fast", "standard"] = "standard"
    """`fast` has jagged edges, softer textures, no glare, and only the sky in wet roads."""
    samples: int = Field(default=1, ge=1, le=16)
    """Colours are the mean of this many renders within each pixel. 4 smooths edges well."""
    auto_exposure: bool = True
    """Each picture's brightness is metered from that picture alone. False fixes the exposure."""
    exposure_ev: float = Field(default=0.0, ge=-10, le=10)
    """Stops added to the exposure. Each doubles the light."""
    sharpening: float = Field(default=1.0, ge=0, le=4)
    """The strength of the unsharp mask of `quality: standard`. 0 leaves it out."""
    exposure_time_s: float = Field(default=0.0, ge=0, le=0.1)
    """Gives motion blur, at the cost of 8 renders or more. It leaves the brightness as it is."""
    readout_time_s: float = Field(default=0.0, ge=0, le=0.1)
    """From the top row to the bottom one, for a rolling shutter. 0 is a global shutter."""
    pixel_noise: float = Field(default=0.0, ge=0, le=64)
    """Standard deviation, in levels of 255."""
    jpeg_quality: int | None = Field(default=None, ge=1, le=100)
    """Adds `image_raw/compressed`."""
    shows_ego: bool = False
    labels: bool = True
    """Boxes and visibility of every actor: see [Datasets](datasets.md)."""

    @field_validator("outputs", mode="before")
    @classmethod
    def _one_or_several(cls, outputs: Any) -> Any:
        return outputs.lower().replace(",", " ").split() if isinstance(outputs, str) else outputs

    @model_validator(mode="after")
    def _within_limits(self) -> "CameraSettings":
        width, height = self.width, self.height
        if self.calibration and self.samples > 1 and self.calibration.is_file():
            lens = read_camera_info(self.calibration, self.calibration_camera).lens
            width, height = lens.width, lens.height
        if width * height * self.samples > MOST_SAMPLES:
            raise ValueError(
                f"samples: {self.samples} in each of {width} by {height} pixels is beyond the "
                f"limit of {MOST_SAMPLES:,} in a picture. Lower it, or use fewer pixels."
            )
        return self

    def build(self, site: Site) -> "Camera":
        return Camera(self, site)


class Frame:
    """It is rendered when it is first looked at, so CameraInfo alone costs nothing."""

    def __init__(self, render: Callable[[], Picture], now: Snapshot) -> None:
        self._render, self.snapshot = render, now
        self._picture: Picture | None = None

    @property
    def picture(self) -> Picture:
        self._picture = self._picture or self._render()
        return self._picture

    def __getitem__(self, output: Output) -> Floats:
        """(height, width): float32 m for depth, uint8 Label, or int32 ids; or (…, 3) BGR."""
        return np.asarray(getattr(self.picture.images, LAYERS[output]))

    def jpeg(self, quality: int) -> bytes:
        pixels, file = self["rgb"], io.BytesIO()
        Image.frombytes("RGB", pixels.shape[1::-1], pixels.data, "raw", "BGR").save(
            file, "JPEG", quality=quality
        )
        return file.getvalue()


class Camera(Sensor[CameraSettings, Frame]):
    threads = 2

    def __init__(self, settings: CameraSettings, site: Site) -> None:
        super().__init__(settings, site)
        calibration = _calibration(settings)
        self.lens, self._optics = calibration.lens, optics_of(calibration.lens)
        blind_share = self._optics.blind_share
        if blind_share == 1 or (blind_share and not settings.calibration):
            raise InputError(
                f"sensors.{site.name}: this distortion folds over before the picture's corners. "
                "Use a narrower field of view or milder coefficients."
            )
        for note in calibration.notes:
            logger.warning("%s: %s: %s", site.name, settings.calibration, note)
        if blind_share:
            logger.warning(
                "%s: %s gives no ray to %.2g%% of the pixels. They are black, with a depth of NaN.",
                *(site.name, settings.calibration, 100 * blind_share),
            )
        self._idle, self._choosing = list[Renderer](), threading.Lock()
        self._unlabelled = 0
        self.intrinsics = self.lens.matrix
        self.rectification = np.array(calibration.rectification)
        self.projection = np.array(calibration.projection)
        if settings.stereo_left_frame:
            self.projection[0, 3] = -self.projection[0, 0] * self._baseline(
                settings.stereo_left_frame
            )

    def messages(self) -> Converter:
        return Converter("images", "camera_outputs")

    def read(self, past: Past) -> Frame:
        return Frame(lambda: self._render(past[-1]), past[-1])

    def arrays(self, reading: Frame) -> dict[str, Any]:
        images: dict[str, Any] = {output: reading[output] for output in self.settings.outputs}
        return images | ({"rgb": images["rgb"][..., ::-1]} if "rgb" in images else {})

    def labels(self, frame: Frame) -> Labels:
        now, picture, self._unlabelled = frame.snapshot, frame.picture, 0
        images, pose = picture.images, self.site.pose(frame.snapshot)
        sightings = self._signals.in_view(pose)
        needed = _LABELS_LAYERS if sightings else _LABELS_LAYERS[:1]
        with self._renderer(now) as renderer:
            if missing := [layer for layer in needed if not len(getattr(images, layer))]:
                late = renderer.render(pose, now, missing).images
                images = images._replace(**{layer: getattr(late, layer) for layer in missing})
            silhouettes = renderer.silhouettes(picture._replace(images=images))
        lights = self._signals.labels(pose, sightings, now, images.depth, images.labels)
        labels = picture_labels(self.site, [now], self.lens, silhouettes, images.instances)
        return labels | {"traffic_lights": lights}

    def _render(self, now: Snapshot) -> Picture:
        layers = [LAYERS[output] for output in self.settings.outputs]
        if self.settings.labels and self._unlabelled < _LABELS_KEPT_UP:
            layers += _LABELS_LAYERS
        self._unlabelled += 1
        with self._renderer(now) as renderer:
            picture = renderer.render(self.site.pose(now), now, layers)
        if self.settings.pixel_noise and self.site.noise:
            rows = picture.images.colour.reshape(-1, 3 * self.lens.width)
            _add_noise(
                rows, self._noise, self.site.random(now).integers(_NOISE_POOL, size=len(rows))
            )
        return picture

    @contextmanager
    def _renderer(self, now: Snapshot) -> Iterator[Renderer]:
        """One that no other thread has. A second is made only when two frames overlap."""
        stage, settings = self.site.world_at(now).stage, self.settings
        with self._choosing:
            renderer = self._idle.pop() if self._idle else None
        if renderer is None or renderer.stage is not stage:
            imaging = Imaging(*(getattr(settings, name) for name in Imaging._fields))
            renderer = Renderer(
                stage, self._optics, self.site.body_beside_mount, settings.shows_ego, imaging
            )
        yield renderer
        self._idle.append(renderer)

    @cached_property
    def _signals(self) -> SignalLabeller:
        world = self.site.world
        return SignalLabeller(find_heads(world.scenery.mesh, world.network), self.lens)

    @cached_property
    def _noise(self) -> Ints:
        rng = random_stream(self.site.seed, f"sensors/{self.site.name}/pool")
        levels = rng.normal(0, self.settings.pixel_noise, _NOISE_POOL + 3 * self.lens.width)
        return levels.round().astype(np.int16)

    def _baseline(self, left_frame: str) -> float:
        key = f"sensors.{self.site.name}.stereo_left_frame"
        left, right = self.site.mount_of(left_frame, key), self.site.mount
        x, y, z = self.rectification @ ((right.position - left.position) @ right.rotation)
        is_parallel = self.settings.calibration or np.allclose(
            left.rotation, right.rotation, atol=1e-4
        )
        if x <= 0 or math.hypot(y, z) > 0.01 * x or not is_parallel:
            raise InputError(
                f"{key}: {left_frame} should look the same way as this camera, "
                "from straight to its left."
            )
        return float(x)


def _calibration(settings: CameraSettings) -> Calibration:
    if settings.calibration:
        return read_camera_info(settings.calibration, settings.calibration_camera)
    width, height = settings.width, settings.height
    focal = width / 2 / math.tan(math.radians(settings.horizontal_fov_deg) / 2)
    across, down = settings.principal_point
    centre = across * width - 0.5, down * height - 0.5
    lens = Lens(width, height, focal, focal, *centre, settings.distortion)
    return Calibration(lens, np.eye(3).tolist(), (lens.matrix @ np.eye(3, 4)).tolist(), [])


@lean_kernel
def _add_noise(rows: Ints, pool: Ints, starts: Ints) -> None:
    for number, row in enumerate(rows):
        noise = pool[starts[number] :]
        for column in range(len(row)):
            row[column] = min(
                max(np.int16(row[column] + noise[column]), np.int16(0)), np.int16(255)
            )
