"""The scenery and the models as the rasteriser reads them, and the actors' pieces put in place."""

import numpy as np

from awsim_py.core.actors import are_parked
from awsim_py.core.arrays import Ints, Records
from awsim_py.core.labels import NO_INSTANCE
from awsim_py.core.snapshot import Aspect, Lamps, Snapshot
from awsim_py.jit.simd import LANES
from awsim_py.maps.network import RoadNetwork
from awsim_py.scene.figures import Figures
from awsim_py.scene.mesh import LAMPS_PER_LIGHT, NIGHT_LAMP, Mesh
from awsim_py.scene.models.catalogue import Models
from awsim_py.scene.models.looks import RUNNING_LAMP, paints_of
from awsim_py.scene.render.atlas import Atlas
from awsim_py.scene.render.placing import Parts, place_pieces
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
        blanks = np.zeros(len(rows), PLACED)
        blanks["low"] = np.minimum.reduceat(corners, 3 * firsts)[rows]
        blanks["high"] = np.maximum.reduceat(corners, 3 * firsts)[rows]
        blanks["first"], blanks["count"] = models.pieces["first"], models.pieces["count"]
        self._parts = Parts(models.first_piece, models.pieces, blanks)
        self._counts = np.diff(models.first_piece)

    def place(self, figures: Figures, time_ns: int, is_dark: bool) -> Records:
        """PLACED rows for the figures at their first knot, in the figures' order."""
        actors, sides = figures.actors, int(Lamps.LEFT | Lamps.RIGHT)
        lamps = np.where(
            actors["lamps"] & int(Lamps.HAZARD), actors["lamps"] | sides, actors["lamps"]
        )
        is_on = ~are_parked(actors) | (actors["id"] == NO_INSTANCE)
        shown = int(Lamps.BRAKE) | sides * _blinks_on(time_ns)
        lit = lamps & shown | is_on * (1 << RUNNING_LAMP | is_dark << NIGHT_LAMP)
        placed = np.empty(self._counts[figures.models].sum(), PLACED)
        place_pieces(figures, self._parts, lit, paints_of(actors), placed)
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
