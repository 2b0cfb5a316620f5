"""Pictures of the world and its actors through a pinhole lens."""

from dataclasses import astuple, dataclass

import numpy as np

from awsim_py.arrays import Bools, Floats, Ints
from awsim_py.geometry import Pose, rotations_from_rpy
from awsim_py.scene import raster
from awsim_py.scene.furniture import LAMPS_PER_LIGHT
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NO_LAMP, Mesh
from awsim_py.scene.models import model
from awsim_py.snapshot import ActorKind, Aspect, Lamps, Snapshot

BLINK_NS = 500_000_000
_TILE_M = 40.0
_SUN = np.array([0.42, -0.26, 0.87])
_UNLIT = 0.16
_PAINTS = np.array(
    [
        (235, 235, 232),
        (40, 42, 48),
        (170, 174, 180),
        (170, 36, 36),
        (38, 76, 150),
        (214, 180, 60),
        (56, 110, 84),
    ]
)


@dataclass(frozen=True)
class Lens:
    """Pixels, and the clipping planes in metres."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    near: float
    far: float


class Renderer:
    def __init__(self, mesh: Mesh, origin: Floats) -> None:
        self._origin = origin
        # Triangles are grouped into tiles, so that those out of view are skipped together.
        _, tiles = np.unique(mesh.triangles[:, 0, :2] // _TILE_M, axis=0, return_inverse=True)
        self._mesh = mesh = mesh[np.argsort(tiles.ravel(), kind="stable")]
        self._starts = np.concatenate([[0], np.bincount(tiles.ravel()).cumsum()])
        low = np.minimum.reduceat(mesh.triangles.min(axis=1), self._starts[:-1])
        high = np.maximum.reduceat(mesh.triangles.max(axis=1), self._starts[:-1])
        self._centres, self._radii = (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2
        self._colours = _packed(mesh.colours * _daylight(mesh.triangles))
        self._bulbs = np.flatnonzero(mesh.lamps != NO_LAMP)

    def render(self, camera: Pose, lens: Lens, snapshot: Snapshot) -> Ints:
        """A (height, width, 3) BGR image. `camera` is the optical frame in the map."""
        to_camera = camera.rotation.T
        view = np.column_stack([to_camera, to_camera @ (self._origin - camera.position)])
        blink = snapshot.time_ns // BLINK_NS % 2 == 0
        colours = self._static_colours(snapshot.aspects, blink)
        batches = [self._actors(snapshot, view, lens, blink)]
        for tile in np.flatnonzero(_in_view(self._centres, self._radii, view, lens)):
            rows = slice(self._starts[tile], self._starts[tile + 1])
            batches.append((self._mesh.triangles[rows], colours[rows]))

        parameters = np.array(astuple(lens), dtype=float)
        screen = np.empty(2 * sum(len(batch[0]) for batch in batches), raster.SCREEN_TRIANGLE)
        count = 0
        for triangles, batch_colours in batches:
            count = raster.project(triangles, batch_colours, view, parameters, screen, count)
        image = np.empty((lens.height, lens.width, 3), np.uint8)
        raster.draw(screen[:count], parameters, to_camera[:, 2].copy(), image)
        return image

    def _static_colours(self, aspects: Ints, blink: bool) -> Ints:
        light, bit = np.divmod(self._mesh.lamps[self._bulbs], LAMPS_PER_LIGHT)
        shown = aspects[light]
        lit = (shown >> bit & 1).astype(bool) & (blink | (shown & int(Aspect.FLASHING) == 0))
        colours = self._colours.copy()
        colours[self._bulbs] = _packed(
            self._mesh.colours[self._bulbs] * np.where(lit, 1, _UNLIT)[:, None]
        )
        return colours

    def _actors(
        self, snapshot: Snapshot, view: Floats, lens: Lens, blink: bool
    ) -> tuple[Floats, Ints]:
        actors = snapshot.actors
        radii = np.linalg.norm(actors["size"], axis=1)
        actors = actors[_in_view(actors["position"] - self._origin, radii, view, lens)]
        all_triangles, all_colours = [np.empty((0, 3, 3))], [np.empty(0, np.uint32)]
        for kind in np.unique(actors["kind"]):
            group, mesh = actors[actors["kind"] == kind], model(ActorKind(kind))
            to_map = rotations_from_rpy(group["rpy"]).transpose(0, 2, 1) * group["size"][:, :, None]
            corners = (
                mesh.triangles.reshape(-1, 3) @ to_map + (group["position"] - self._origin)[:, None]
            )
            triangles = corners.reshape(-1, 3, 3)
            painted = np.isin(mesh.materials, (Material.BODYWORK, Material.CLOTH))[:, None]
            colours = np.where(painted, _PAINTS[group["id"] % len(_PAINTS), None], mesh.colours)
            lamps = group["lamps"] & int(Lamps.BRAKE | (Lamps.LEFT | Lamps.RIGHT if blink else 0))
            glow = np.where(lamps[:, None] >> np.maximum(mesh.lamps, 0) & 1, 1, 2 * _UNLIT)
            light = np.where(
                mesh.lamps == NO_LAMP, _daylight(triangles).reshape(len(group), -1), glow
            )
            all_triangles.append(triangles)
            all_colours.append(_packed((colours * light[:, :, None]).reshape(-1, 3)))
        return np.concatenate(all_triangles).astype(np.float32), np.concatenate(all_colours)


def _in_view(centres: Floats, radii: Floats, view: Floats, lens: Lens) -> Bools:
    x, y, z = view[:, :3] @ centres.T + view[:, 3:]
    visible = (z > -radii) & (z < lens.far + radii)
    for across, slope in (
        (x, (lens.width / 2 + 1) / lens.fx),
        (y, (lens.height / 2 + 1) / lens.fy),
    ):
        visible &= np.abs(across) - slope * z < radii * np.hypot(1, slope)
    return np.asarray(visible)


def _daylight(triangles: Floats) -> Floats:
    """(n, 1) brightness from 0 to 1."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facing = np.abs(normals @ _SUN) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
    return np.asarray(0.6 + 0.4 * facing)[:, None]


def _packed(rgb: Floats) -> Ints:
    red, green, blue = rgb.astype(np.uint32).T
    return np.asarray(red << 16 | green << 8 | blue)
