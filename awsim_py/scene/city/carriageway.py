"""The road's surface: which strip each triangle is of, and asphalt that is worn along the lanes."""

import numpy as np
import shapely

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.labels import Label
from awsim_py.core.randomness import random_stream
from awsim_py.maps import polyline
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import RoadSurface, strip_triangles
from awsim_py.scene.city.trace import Trace
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.painting.paving import LANE_LENGTH_M, LANE_WIDTH_M
from awsim_py.scene.texture_names import Texture

NO_STRIP = -1
_SAME_LEVEL_M = 1.0
_ASPHALT = (116, 115, 115)


class Carriageway:
    """Its arrays have a row for each of the surface's triangles."""

    def __init__(self, network: RoadNetwork, surface: RoadSurface) -> None:
        self.surface, self._strips, count = surface, network.roadway, len(surface.triangles)
        self.owners = np.full(count, NO_STRIP)
        """Indices into `network.roadway`."""
        self.headings = np.zeros(count, complex)
        self._uv = np.zeros((count, 3, 2))
        """Lanes across and metres along."""
        first = 0
        for number, strip in enumerate(self._strips):
            corners = strip_triangles([strip]).reshape(-1, 3)
            rows, first = slice(first, first + len(corners) // 3), first + len(corners) // 3
            spots = Trace([strip.centre]).locate(corners)
            half = np.interp(spots.stations, polyline.stations(strip.centre), strip.half_widths)
            lanes = max(round(2 * np.median(strip.half_widths) / LANE_WIDTH_M), 1)
            across = lanes * (0.5 + spots.leftward / np.maximum(2 * half, 0.1))
            self._uv[rows] = np.column_stack([across, spots.stations]).reshape(-1, 3, 2)
            self.owners[rows], self.headings[rows] = number, spots.headings[::3]
        middles = surface.triangles.mean(axis=1, keepdims=True)
        cores = shapely.polygons((middles + 0.8 * (surface.triangles - middles))[..., :2])
        rows, others = surface.overlaps(cores)
        is_other = (self.owners[rows] != self.owners[others]) & (self.owners[others] != NO_STRIP)
        is_other &= np.abs(middles[rows, 0, 2] - middles[others, 0, 2]) < _SAME_LEVEL_M
        self.is_shared = np.isin(np.arange(count), rows[is_other])
        """Whether another strip covers it too, as in a junction."""
        counts = np.bincount(self.owners + 1, minlength=len(self._strips) + 1)
        shared = np.bincount(self.owners + 1, self.is_shared, len(counts))
        self.shared_parts = (shared / counts.clip(1))[1:]
        """For each strip, the share of its triangles for which that is so."""

    def under(self, points: Floats, but: int) -> Ints:
        """A triangle at each of (n, 3) points that is of a strip other than `but`, or -1."""
        rows, hits = self.surface.overlaps(shapely.points(points[:, :2]))
        rises = self.surface.triangles[hits, :, 2].mean(axis=1) - points[rows, 2]
        counts = (self.owners[hits] != but) & (self.owners[hits] != NO_STRIP)
        counts &= np.abs(rises) < _SAME_LEVEL_M
        found = np.full(len(points), -1)
        found[rows[counts]] = hits[counts]
        return found

    def asphalt(self, seed: int) -> Mesh:
        """Where strips overlap, all have the same texture from above, so none shows through."""
        is_plain = self.is_shared | (self.owners == NO_STRIP)
        is_plain |= self.shared_parts[self.owners] > 0.4
        is_plain |= (np.ptp(self._uv, axis=1) > (4.5, 8)).any(axis=1)
        is_plain |= np.roll(is_plain, 1) & np.roll(is_plain, -1)
        starts = np.array(
            [random_stream(seed, f"city/wear/{strip.id}").random() for strip in self._strips]
        )
        uv = self._uv / (2, LANE_LENGTH_M)
        uv[..., 1] += starts[self.owners, None]
        uv[..., 0] += 0.5 * (starts[self.owners, None] * 1000 % 1 < 0.5)
        road = Mesh.of(self.surface.triangles, Material.ASPHALT, Label.ROAD, _ASPHALT)
        return Mesh.joined([road[is_plain], road.textured(Texture.LANE, uv)[~is_plain]])
