"""The scenery and the models as the rasteriser reads them, and the actors' pieces put in place."""

import numpy as np

from awsim_py.core.actors import are_parked
from awsim_py.core.arrays import Ints, Records
from awsim_py.core.geometry import rotations_from_rpy
from awsim_py.core.labels import NO_INSTANCE
from awsim_py.core.snapshot import Aspect, Lamps, Snapshot
from awsim_py.jit.simd import LANES
from awsim_py.maps.network import RoadNetwork
from awsim_py.scene.figures import Figures
from awsim_py.scene.mesh import LAMPS_PER_LIGHT, NIGHT_LAMP, Mesh
from awsim_py.scene.models.catalogue import Models
from awsim_py.scene.models.looks import RUNNING_LAMP, paints_of
from awsim_py.scene.render.atlas import Atlas
from awsim_py.scene.render.raster import Geometry, Soup
from awsim_py.scene.render.surfaces import PLACED
from awsim_py.scene.scenery import Scenery

BLINK_NS = 500_000_000
_USUAL_LATITUDE_DEG = 35.0


class Stage:
    def __init__(
        self, scenery: Scenery, models: Models, atlas: Atlas, network: RoadNetwork
    ) -> None:
        self.geometry = Geometry(_soup(scenery.mesh), scenery.tree, _soup(models.mesh))
        self.lamps, self.catalogue, self.atlas = scenery.lamps, models, atlas
        self.origin, self.latitude_deg = network.origin, _USUAL_LATITUDE_DEG
        if network.projector.georeferenced:
            self.latitude_deg = float(network.projector.to_geodetic(network.origin[None])[0, 0])
        firsts, rows = np.unique(models.pieces["first"], return_inverse=True)
        corners = models.mesh.triangles.reshape(-1, 3)
        self._low = np.minimum.reduceat(corners, 3 * firsts)[rows]
        self._high = np.maximum.reduceat(corners, 3 * firsts)[rows]

    def place(self, figures: Figures, time_ns: int, is_dark: bool) -> Records:
        """PLACED rows for the figures at their first knot, in the figures' order."""
        catalogue = self.catalogue
        counts = np.diff(catalogue.first_piece)[figures.models]
        owner = np.arange(len(counts)).repeat(counts)
        rows = (
            np.arange(len(owner))
            + (catalogue.first_piece[figures.models] - counts.cumsum() + counts)[owner]
        )
        pieces, actors = catalogue.pieces[rows], figures.actors[owner]
        hubs = pieces["hub"] * actors["size"]
        rolled = np.where(hubs[:, 2] > 0, actors["travelled"] / np.maximum(hubs[:, 2], 0.01), 0)
        steered = np.arctan(
            0.6 * actors["size"][:, 0] * actors["yaw_rate"] / np.maximum(actors["speed"], 0.5)
        )
        steered = steered.clip(-pieces["lock"], pieces["lock"])
        spin = rotations_from_rpy(np.column_stack([0 * rolled, rolled, steered]))
        # A wheel turns before it is stretched to its actor's size, or it would wobble.
        stretch = actors["size"] / pieces["size"]
        spin *= stretch[:, :, None] / np.maximum(stretch[:, None], 1e-9)
        rotations = figures.rotations[0, owner]
        shift = (
            rotations @ (hubs[..., None] - spin @ hubs[..., None])
            + figures.positions[0, owner, :, None]
        )

        placed = np.zeros(len(rows), PLACED)
        placed["to_world"] = np.dstack([rotations @ spin * actors["size"][:, None], shift])
        placed["low"], placed["high"] = self._low[rows], self._high[rows]
        placed["first"] = pieces["first"]
        placed["count"] = pieces["count"]
        placed["instance"] = actors["id"]
        sides = int(Lamps.LEFT | Lamps.RIGHT)
        lamps = np.where(
            actors["lamps"] & int(Lamps.HAZARD), actors["lamps"] | sides, actors["lamps"]
        )
        is_on = ~are_parked(actors) | (actors["id"] == NO_INSTANCE)
        shown = int(Lamps.BRAKE) | sides * _blinks_on(time_ns)
        placed["lit"] = lamps & shown | is_on * (1 << RUNNING_LAMP | is_dark << NIGHT_LAMP)
        placed["paints"] = paints_of(actors)
        return placed


def lit_lamps(snapshot: Snapshot, is_dark: bool) -> Ints:
    """For each lamp number of the scenery, 1 if it is on."""
    aspects = np.append(snapshot.aspects, np.uint8(0))
    shown = aspects * (_blinks_on(snapshot.time_ns) | (aspects & int(Aspect.FLASHING) == 0))
    lit: Ints = (shown[:, None] >> np.arange(LAMPS_PER_LIGHT) & 1).astype(np.uint8).ravel()
    lit[NIGHT_LAMP] = is_dark
    return lit


def _blinks_on(time_ns: int) -> bool:
    return time_ns // BLINK_NS % 2 == 0


def _soup(mesh: Mesh) -> Soup:
    corners = np.zeros((9, len(mesh) + LANES), np.float32)
    corners[:, : len(mesh)] = mesh.triangles.reshape(-1, 9).T
    return Soup(corners, mesh.faces)
