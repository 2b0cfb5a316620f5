"""One picture, as named stages."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from awsim_py.core.actors import DRIVES
from awsim_py.core.arrays import Bools, Floats, Records
from awsim_py.core.geometry import Pose
from awsim_py.core.snapshot import Snapshot
from awsim_py.jit.simd import LANES
from awsim_py.scene.figures import Figures, pose_figures
from awsim_py.scene.render.drawing import draw_facet
from awsim_py.scene.render.facets import Optics
from awsim_py.scene.render.lamplight import lamplight, no_lamplight
from awsim_py.scene.render.lens import FAR_M, NEAR_M
from awsim_py.scene.render.lighting import light_in
from awsim_py.scene.render.precipitation import draw_precipitation
from awsim_py.scene.render.shading import Images, Scene
from awsim_py.scene.render.shadows import Shadows
from awsim_py.scene.render.silhouettes import Shown, measure_silhouettes
from awsim_py.scene.render.stage import Stage, lit_lamps
from awsim_py.scene.render.surfaces import Look
from awsim_py.scene.render.tile import Facet, new_tile
from awsim_py.scene.render.view import view_from
from awsim_py.scene.weather import wetness

_LAYERS = {
    "colour": ((3,), "u1"),
    "depth": ((), "f4"),
    "labels": ((), "u1"),
    "instances": ((), "i4"),
}
_PLASTIC = 1.324717957244746
"""Its powers spread any number of samples evenly over a pixel."""


class Picture(NamedTuple):
    images: Images
    shown: list[Shown]


class Renderer:
    """`ego_body` always casts its shadow, but is in the picture only with `shows_ego`."""

    def __init__(
        self, stage: Stage, optics: Optics, ego_body: Floats | None, shows_ego: bool, samples: int
    ) -> None:
        self.stage, self._optics, self._samples = stage, optics, samples
        self._ego_body, self._shows_ego = ego_body, shows_ego
        self._tile, self._shadows = new_tile(1 / NEAR_M, 1 / FAR_M, is_flat=False), Shadows(stage)

    def render(self, camera: Pose, now: Snapshot, layers: Collection[str]) -> Picture:
        """`camera` is the optical frame in the map, and `layers` names fields of `Images`."""
        stage, lens, weather = self.stage, self._optics.lens, now.weather
        eye = camera.position - stage.origin
        axes = np.ascontiguousarray(camera.rotation, np.float32)
        lights = light_in(weather, stage.latitude_deg)
        is_dark, is_coloured = bool(lights["darkness"][0]), "colour" in layers
        is_falling = is_coloured and bool(weather.rain_mm_h or weather.snow_mm_h)
        figures = pose_figures([now], stage.catalogue, stage.origin, FAR_M, self._ego_body)
        pieces = stage.place(figures, now.time_ns, is_dark)
        look = Look(
            axes,
            stage.atlas.places,
            lit_lamps(now, is_dark),
            wetness(weather),
            min(weather.snow_mm_h, 1.0),
        )

        shade, lamps, forward = self._shadows.unlit(), no_lamplight(), camera.rotation[:, 2]
        if is_coloured and lights["sun"].any():
            shade = self._shadows.cast(
                lights["to_sun"][0].astype(float), eye, forward, pieces, look
            )
        if is_coloured and is_dark:
            lamps = lamplight(eye, forward, stage.lamps, _headlamps(figures))
        pieces = pieces[(pieces["instance"] > 0) | self._shows_ego]
        shown = [_shown(facet, camera, eye, pieces, look) for facet in self._optics.facets]

        def draw(wanted: Collection[str], sample: int) -> Images:
            images = _blank(self._optics, wanted)
            x, y = [(0.5 + sample / _PLASTIC**power) % 1 - 0.5 for power in (1, 2)]
            for part in shown:
                to_world, axis = part.view.look.to_world, part.facet.turn[:, 2].copy()
                scene = Scene(lights, to_world, axis, stage.atlas, shade, lamps)
                draw_facet(self._tile, stage.geometry, part, (x, y), scene, images)
            return images

        images = draw({*layers, "depth"} if is_falling else layers, 0)
        if is_coloured and self._samples > 1:
            others = (draw(["colour"], sample).colour for sample in range(1, self._samples))
            total = sum(others, images.colour.astype(np.uint16) + self._samples // 2)
            images.colour[:] = total // self._samples
        if is_falling:
            brightness = min(1.15 * math.sqrt(lights["horizon"].mean()) + 0.2 * is_dark, 1)
            draw_precipitation(images.colour, images.depth, camera, lens, now, brightness)
        images = Images(*(np.ascontiguousarray(image[:, : lens.width]) for image in images))
        return Picture(images, shown)

    def silhouettes(self, picture: Picture) -> Records:
        """SILHOUETTE rows, for one that has an instance layer."""
        return measure_silhouettes(
            self._tile, self.stage.geometry.models, picture.shown, picture.images.instances
        )


def _shown(facet: Facet, camera: Pose, eye: Floats, pieces: Records, look: Look) -> Shown:
    axes = facet.turn @ camera.rotation.T
    pieces = pieces[_is_ahead(pieces, eye, axes[2])]
    look = look._replace(to_world=np.ascontiguousarray(axes.T, np.float32))
    return Shown(facet, view_from(axes, eye, pieces, look))


def _blank(optics: Optics, layers: Collection[str]) -> Images:
    height, width = optics.lens.height, -(-optics.lens.width // LANES) * LANES
    images = Images(
        *(
            np.empty((height * (name in layers), width, *depth), kind)
            for name, (depth, kind) in _LAYERS.items()
        )
    )
    if optics.blind_share:
        for image in images:
            image.fill(np.nan if image is images.depth else 0)
    return images


def _is_ahead(pieces: Records, eye: Floats, forward: Floats) -> Bools:
    """A piece behind the camera has no outline, so every tile would have to look at it."""
    along = forward @ pieces["to_world"]
    furthest = np.maximum(along[:, :3] * pieces["low"], along[:, :3] * pieces["high"]).sum(axis=1)
    return np.asarray(furthest + along[:, 3] > forward @ eye)


def _headlamps(figures: Figures) -> Floats:
    """(n, 4) the middle of each vehicle's front, and its yaw."""
    ahead = figures.rotations[0, :, :, 0]
    fronts = figures.positions[0] + ahead * figures.actors["size"][:, :1] / 2 + (0, 0, 0.7)
    lamps = np.column_stack([fronts, np.arctan2(ahead[:, 1], ahead[:, 0])])
    return np.asarray(lamps[DRIVES[figures.actors["kind"]]])
