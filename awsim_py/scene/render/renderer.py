"""One picture, as named stages."""

import math
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from awsim_py.core.actors import DRIVES, ActorKind, are_parked
from awsim_py.core.arrays import Bools, Floats, Ints, Records
from awsim_py.core.cores import threads_for_a_sensor
from awsim_py.core.geometry import Pose
from awsim_py.core.labels import NO_INSTANCE
from awsim_py.core.snapshot import Snapshot
from awsim_py.scene.figures import Figures, pose_figures
from awsim_py.scene.render.contact import footprints
from awsim_py.scene.render.darkroom import Darkroom, Imaging
from awsim_py.scene.render.drawing import draw_facet
from awsim_py.scene.render.facets import Optics, share_of_facet, sides_of
from awsim_py.scene.render.finishes import FINISHES, lamp_glows
from awsim_py.scene.render.illumination import PUDDLES_M
from awsim_py.scene.render.lamplight import Lamplighter
from awsim_py.scene.render.layers import Layers
from awsim_py.scene.render.lens import FAR_M, NEAR_M
from awsim_py.scene.render.lighting import light_in
from awsim_py.scene.render.lookups import Scene
from awsim_py.scene.render.precipitation import draw_precipitation
from awsim_py.scene.render.refining import SAMPLES, crowded_tiles
from awsim_py.scene.render.shadows import Shadows, Sight
from awsim_py.scene.render.shutter import carried_on, takes
from awsim_py.scene.render.silhouettes import Shown, measure_silhouettes
from awsim_py.scene.render.spares import Spares
from awsim_py.scene.render.stage import Stage, lit_lamps
from awsim_py.scene.render.surfaces import Look
from awsim_py.scene.render.tile import new_tile
from awsim_py.scene.render.view import View, view_from
from awsim_py.scene.weather import wetness


class Images(NamedTuple):
    """(height, width). One that was not asked for has no rows."""

    colour: Ints
    """(height, width, 3) BGR."""
    depth: Floats
    labels: Ints
    instances: Ints


_KINDS = {
    "colour": ((3,), "u1"),
    "depth": ((), "f4"),
    "labels": ((), "u1"),
    "instances": ((), "i4"),
}
_TOLERANCES = {"fast": 0.3, "standard": 0.05}
"""As `Layers.tolerance`."""
_PIXELS_A_THREAD = 250_000


class Picture(NamedTuple):
    images: Images
    shown: list[Shown]


class _Set(NamedTuple):
    """One facet at one instant, ready to be drawn."""

    shown: Shown
    footprints: View
    scene: Scene

    def within(self, tiles: Bools) -> "_Set":
        facet, view = self.shown
        return self._replace(shown=Shown(facet._replace(tiles=facet.tiles & tiles), view))


class Renderer:
    """`ego_body` always casts the sun's shadow, but is in the picture only with `shows_ego`.

    Threads share out the tiles, so the picture is the same for any number of them. By default they
    take up to half of the cores, since a camera works on two frames at once.
    """

    def __init__(
        self,
        stage: Stage,
        optics: Optics,
        ego_body: Floats | None,
        shows_ego: bool,
        imaging: Imaging,
        threads: int | None = None,
    ) -> None:
        self.stage, self._optics, self._imaging = stage, optics, imaging
        self._ego_body, self._shows_ego = ego_body, shows_ego
        worthwhile = optics.lens.width * optics.lens.height // _PIXELS_A_THREAD
        threads = threads or threads_for_a_sensor(worthwhile)
        self._tiles = [new_tile(1 / NEAR_M, 1 / FAR_M, is_flat=False) for _ in range(threads)]
        self._shadows, self._sides = Shadows(stage), sides_of(optics.lens)
        self._darkroom, self._spares = Darkroom(optics.lens, imaging), Spares()
        self._lamplighter = Lamplighter(stage.lamps)
        self._takes = takes(
            optics.lens.height, imaging.samples, imaging.exposure_time_s, imaging.readout_time_s
        )
        self._refines = not imaging.is_fast and len(self._takes) == 1

    def render(self, camera: Pose, now: Snapshot, wanted: Collection[str]) -> Picture:
        """`camera` is the optical frame in the map, and `wanted` names fields of `Images`."""
        lens, darkroom, is_coloured = self._optics.lens, self._darkroom, "colour" in wanted
        lights = light_in(now.weather, self.stage.latitude_deg)
        is_wet = is_coloured and wetness(now.weather) > 0
        images = self._blank({*wanted, "depth"} if is_wet else wanted)
        water = darkroom.water[: lens.height * (is_wet and not self._imaging.is_fast)]
        shares, tolerance = np.ones(lens.height, np.float32), _TOLERANCES[self._imaging.quality]
        _, depth, labels, instances = images
        triangles = np.zeros_like(self._optics.facets[0].tiles, np.int64)
        whole = Layers(
            darkroom.radiance, water, depth, labels, instances, shares, tolerance, triangles
        )
        light_alone = whole._replace(depth=depth[:0], labels=labels[:0], instances=instances[:0])

        # Depth and ids are of the stamp and of each pixel's middle, as a first take usually is.
        later = self._takes if is_coloured else []
        if later and not later[0].after_s:
            later = later[1:]
        else:
            whole = whole._replace(radiance=whole.radiance[:0], water=water[:0])
        sets, set_at = self._sets(camera, now, lights, bool(len(whole.radiance))), 0.0
        shown = [each.shown for each in sets]
        self._draw(sets, (0.0, 0.0), whole)
        for take in later:
            if take.after_s != set_at:
                then, set_at = carried_on(now, take.after_s), take.after_s
                sets = self._sets(
                    then.ego.pose @ (now.ego.pose.inverse @ camera), then, lights, True
                )
            self._draw(sets, take.shift, light_alone._replace(shares=take.shares))

        if is_coloured:
            is_refined = crowded_tiles(triangles) & self._refines
            if is_refined.any():
                crowded = [each.within(is_refined) for each in sets]
                self._draw(crowded, (0.0, 0.0), light_alone, (1, SAMPLES))
            light, height = lights[0], camera.position[2] - now.ego.pose.position[2]
            mirrored = darkroom.mirrored(light, camera.rotation[2], height) if len(water) else None
            gain = darkroom.gain(light)
            darkroom.develop(light, gain, mirrored, is_refined, images.colour)
            if is_wet:
                lit = gain * (light["horizon"].mean() + 0.06 * light["darkness"])
                brightness = min(1.15 * math.sqrt(lit), 1)
                draw_precipitation(images.colour, images.depth, camera, lens, now, brightness)
        images = Images(*(np.ascontiguousarray(image[:, : lens.width]) for image in images))
        return Picture(images, shown)

    def silhouettes(self, picture: Picture) -> Records:
        """SILHOUETTE rows, for one that has an instance layer."""
        return measure_silhouettes(
            self._tiles[0], self.stage.geometry.models, picture.shown, picture.images.instances
        )

    def _sets(self, camera: Pose, now: Snapshot, lights: Records, is_lit: bool) -> list[_Set]:
        stage, light, forward = self.stage, lights[0], camera.rotation[:, 2]
        eye, is_dark = camera.position - stage.origin, bool(light["darkness"])
        figures = pose_figures(
            [now], stage.catalogue, stage.origin, FAR_M, self._ego_body, self._optics.lens.fy
        )
        pieces = stage.place(figures, now.time_ns, is_dark)
        look = Look(
            np.eye(3, dtype=np.float32),
            stage.atlas.places,
            lit_lamps(now, is_dark),
            FINISHES,
            lamp_glows(float(light["darkness"])),
            wetness(now.weather),
            float(min(now.weather.snow_mm_h, 1)),
        )
        shade, lamps = self._shadows.unlit(), self._lamplighter.unlit()
        if is_lit and light["sun"].any():
            sight = Sight(eye, forward, self._sides @ camera.rotation.T)
            shade = self._shadows.cast(light["to_sun"].astype(float), sight, pieces, look)
        if is_lit and is_dark:
            lamps = self._lamplighter.shine(eye, forward, _headlamps(figures))
        is_shown = (figures.actors["id"] != NO_INSTANCE) | self._shows_ego
        pieces = pieces.compress((pieces["instance"] != NO_INSTANCE) | self._shows_ego)
        grounded, sets = footprints(figures).compress(is_shown & is_lit), []
        for facet in self._optics.facets:
            axes = facet.turn @ camera.rotation.T
            look = look._replace(to_world=np.ascontiguousarray(axes.T, np.float32))
            view, under = (view_from(axes, eye, rows, look) for rows in (pieces, grounded))
            axis, place = facet.turn[:, 2].copy(), (eye % PUDDLES_M).astype(np.float32)
            to_shade = shade.axes @ look.to_world
            scene = Scene(lights, look.to_world, to_shade, axis, place, stage.atlas, shade, lamps)
            sets.append(_Set(Shown(facet, view), under, scene))
        return sets

    def _draw(
        self,
        sets: list[_Set],
        shift: tuple[float, float],
        layers: Layers,
        samples: tuple[int, int] = (0, 1),
    ) -> None:
        count, geometry = len(self._tiles), self.stage.geometry

        def draw_share(share: int) -> None:
            for (facet, view), under, scene in sets:
                shown = Shown(facet if count == 1 else share_of_facet(facet, share, count), view)
                draw_facet(
                    self._tiles[share], geometry, shown, under, shift, samples, scene, layers
                )

        with ThreadPoolExecutor(count, "tiles") as pool:
            others = pool.map(draw_share, range(1, count))
            draw_share(0)
            list(others)

    def _blank(self, wanted: Collection[str]) -> Images:
        """With rows padded to whole vectors."""
        height, width = self._darkroom.radiance.shape
        images = Images(
            *(
                self._spares.empty((height * (name in wanted), width, *depth), kind)
                for name, (depth, kind) in _KINDS.items()
            )
        )
        if self._optics.blind_share:
            for image in images[1:]:
                image.fill(np.nan if image is images.depth else 0)
        return images


def _headlamps(figures: Figures) -> Floats:
    """(n, 4) the middle of the front of each vehicle that lights the road, and its yaw."""
    ahead = figures.rotations[0, :, :, 0]
    fronts = figures.positions[0] + ahead * figures.actors["size"][:, :1] / 2 + (0, 0, 0.7)
    lamps = np.column_stack([fronts, np.arctan2(ahead[:, 1], ahead[:, 0])])
    kinds, is_ego = figures.actors["kind"], figures.actors["id"] == NO_INSTANCE
    has_beam = DRIVES[kinds] & (kinds != ActorKind.BICYCLE) & ~are_parked(figures.actors)
    return np.asarray(lamps[has_beam | is_ego])
