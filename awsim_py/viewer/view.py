"""The 3D view. The cameras' renderer draws it, so it shows the world just as they see it."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.labels import Label
from awsim_py.core.schema import Frozen
from awsim_py.core.snapshot import Snapshot, Weather
from awsim_py.scene.render.darkroom import Imaging
from awsim_py.scene.render.facets import optics_of
from awsim_py.scene.render.lens import Lens
from awsim_py.scene.render.renderer import Images, Renderer
from awsim_py.scene.render.stage import Stage
from awsim_py.scene.world import World
from awsim_py.vehicle.settings import VehicleSettings
from awsim_py.viewer.sketch import Pen, Sketch

MOST_PIXELS = 1920 * 1080

_OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
"""An optical frame's axes, in a frame whose x looks the same way."""
_VERTICAL_FOV_RAD = math.radians(52)
_CAR_M = 4.9
_ABOVE_WEATHER_M = 40.0
_IMAGING = Imaging("standard", 1, True, 0.0, 0.0, 0.0, 0.0)


class Look(Frozen):
    """What one browser wants to see."""

    viewpoint: Literal["follow", "driver", "birds_eye", "free"] = "follow"
    turn: float = 0.0
    """rad, from the ego's heading or, where the view does not turn with it, from east."""
    dip: float = Field(default=0.3, ge=-1.6, le=1.6)
    """rad below the horizon."""
    distance: float = Field(default=12.0, ge=0, le=800)
    """To what it looks at, in m for an ego as long as a car."""
    target: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Of the free view, in the map."""
    width: int = Field(default=64, ge=16, le=20_000)
    height: int = Field(default=64, ge=16, le=20_000)
    pixels: int = Field(default=MOST_PIXELS, ge=10_000, le=MOST_PIXELS)
    """The most that a moving picture has."""
    shows_points: bool = False
    shows_detections: bool = False
    preview: str = ""
    selected: int | None = None


class Hit(NamedTuple):
    point: Floats
    """(3,) in the map. It means nothing for the sky."""
    label: Label
    actor: int
    """Its id, or 0."""


@dataclass(frozen=True)
class Shot:
    """One picture of the view. It is kept, so that a click meets what the user saw."""

    world: World
    vehicle: VehicleSettings
    snapshot: Snapshot
    look: Look
    pixels: int

    @property
    def heading(self) -> float:
        turns_with_ego = self.look.viewpoint in ("follow", "driver")
        return self.look.turn + self.snapshot.ego.pose.yaw * turns_with_ego

    @property
    def scale(self) -> float:
        return max(self.vehicle.length, 1.5) / _CAR_M

    @property
    def target(self) -> Floats:
        """(3,) in the map."""
        if self.look.viewpoint == "free":
            return np.array(self.look.target)
        pose = self.snapshot.ego.pose
        middle = pose.position + pose.rotation[:, 0] * self.vehicle.centre_offset
        return np.asarray(middle + np.array([0, 0, 2.2 * self.scale]))

    @functools.cached_property
    def camera(self) -> Pose:
        """Its optical frame in the map."""
        look, vehicle = self.look, self.vehicle
        if look.viewpoint == "driver":
            seat = np.array([vehicle.centre_offset + 0.17 * vehicle.length, 0, vehicle.body[1, 2]])
            turn = rotation_from_rpy(0, look.dip, look.turn)
            return self.snapshot.ego.pose @ Pose(seat * (1, 1, 0.92), turn @ _OPTICAL)
        turn = rotation_from_rpy(0, look.dip, self.heading)
        eye = self.target - turn[:, 0] * look.distance * self.scale
        if self.world.terrain:
            eye[2] = max(eye[2], self.world.standing_height(eye[:2]) + 0.5)
        return Pose(eye, turn @ _OPTICAL)

    @functools.cached_property
    def lens(self) -> Lens:
        look = self.look
        share = min(math.sqrt(self.pixels / (look.width * look.height)), 1)
        width, height = (max(round(side * share), 16) for side in (look.width, look.height))
        focal = height / 2 / math.tan(_VERTICAL_FOV_RAD / 2)
        return Lens(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    def draw(self) -> Pen:
        """Its sketch has the picture, and no marks yet."""
        images = self._render("colour", "depth")
        return Pen(Sketch(images.colour), self.camera, self.lens, images.depth)

    def pick(self, across: float, down: float) -> Hit:
        """What is at these shares of the picture's width and height."""
        lens, images = self.lens, self._render("depth", "labels", "instances")
        column, row = int(across * (lens.width - 1) + 0.5), int(down * (lens.height - 1) + 0.5)
        way = np.array([(column - lens.cx) / lens.fx, (row - lens.cy) / lens.fy, 1.0])
        depth = np.nan_to_num(images.depth[row, column], posinf=0.0)
        point = self.camera.position + self.camera.rotation @ way * depth
        return Hit(point, Label(images.labels[row, column]), int(images.instances[row, column]))

    def _render(self, *layers: str) -> Images:
        now = self.snapshot
        if self.camera.position[2] > now.ego.pose.position[2] + _ABOVE_WEATHER_M:
            now = replace(now, weather=Weather(hour=now.weather.hour))  # Fog would hide it all.
        renderer = _renderer(self.world.stage, self.lens, self.vehicle)
        return renderer.render(self.camera, now, layers).images


@functools.lru_cache(maxsize=4)
def _renderer(stage: Stage, lens: Lens, vehicle: VehicleSettings) -> Renderer:
    return Renderer(stage, optics_of(lens), vehicle.body, True, _IMAGING)
