"""What borders the roads: kerbs, pavements, planted medians and islands, and car parks.

They are cut from the land in plan, so that they meet without gaps or overlaps. That cannot tell
levels apart, so wherever roads lie above each other, roadside.py's pieces take over.
"""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Bools, Floats
from awsim_py.core.labels import Label
from awsim_py.maps import polyline
from awsim_py.maps.network import CAR_PARKS, RoadNetwork
from awsim_py.maps.surface import KERB_HEIGHT_M, PAVEMENT_WIDTH_M, RoadSurface, strip_triangles
from awsim_py.scene.city.ground import Ground
from awsim_py.scene.city.region import Region
from awsim_py.scene.city.roadside import Kerbs, find_kerbs, pavements
from awsim_py.scene.city.trace import Trace, as_complex, as_level
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.painting.paving import KERB_M
from awsim_py.scene.shapes import UP
from awsim_py.scene.texture_names import Texture

_PIECE_M, _TILE_M = 2.5, 50.0
_KERBSTONE_M, _PROUD_M = 0.2, 0.006
_MEDIAN_M = 8.0
"""Land between roads that is narrower is a median."""
_ISLAND_M2, _ROUNDABOUT_M2 = 300.0, 3000.0
_PAVING = {
    Region.JAPAN: (Texture.SETTS, 8.0, (168, 161, 155)),
    Region.EUROPE: (Texture.SLABS, 6.4, (162, 160, 156)),
    Region.NORTH_AMERICA: (Texture.SLABS, 19.2, (176, 172, 164)),
}
"""The texture, the metres after which it repeats, and the colour."""


class Verges:
    def __init__(
        self, network: RoadNetwork, surface: RoadSurface, ground: Ground, far_ends: Floats
    ) -> None:
        """No kerb closes the roads at the (n, 2) `far_ends`."""
        self._network, self._surface, self._ground = network, surface, ground
        self.levels = Trace([line.points for s in network.roadway for line in (s.left, s.right)])
        stacked = _stacked(self.levels.points, ground)
        self._left_out = stacked.union(shapely.multipoints(far_ends).buffer(8, quad_segs=2))
        shapely.prepare([stacked, self._left_out])
        strips = [s for s in network.roadway if stacked.dwithin(shapely.LineString(s.centre), 10)]
        pieces = find_kerbs(strips, surface)
        self._pieces = pieces[shapely.dwithin(stacked, shapely.linestrings(pieces.ends), 0.5)]

        lot = _grown(_grown(_car_parks(network).difference(stacked), 0.7), -0.3)
        self._paved = shapely.orient_polygons(surface.outline.union(lot).simplify(0.015))
        self.car_parks = _polygons(lot)
        self._lots = self._filled(lot.difference(surface.outline))
        rings = _rings(self._paved)
        self._rings = Trace([np.pad(ring, ((0, 0), (0, 1))) for ring in rings])
        self._edge = self._kerbs_along(rings)
        self.kerbs = Kerbs(
            np.concatenate([self._edge.ends, self._pieces.ends]),
            np.concatenate([self._edge.outward, self._pieces.outward]),
            np.concatenate([self._edge.widths, self._pieces.widths]),
        )
        self._medians, self.islands = self._enclosed()
        within = np.array([(a, b, 6 - a - b) for a in range(7) for b in range(7 - a)]) / 6
        backs = self.kerbs.backs.reshape(-1, 3) + KERB_HEIGHT_M * UP
        ground.sink_under(np.vstack([backs, (within @ self._lots).reshape(-1, 3)]))

    def mesh(self, region: Region, forecourts: Sequence[shapely.Geometry]) -> Mesh:
        """`forecourts` are paved as well."""
        band = _grown(self._paved, PAVEMENT_WIDTH_M)
        outer = shapely.union_all([band, *forecourts, self._medians, self.islands])
        paths = shapely.polygons(strip_triangles(self._network.crosswalks)[..., :2])
        beds = self._medians.difference(_grown(self._paved, 0.45))
        beds = beds.union(self.islands.difference(band))
        beds = beds.difference(_grown(shapely.union_all(paths), 1.0))
        beds = shapely.MultiPolygon([bed for bed in _polygons(beds) if bed.area > 3])
        walk = outer.difference(self._paved).difference(beds)

        pieces = pavements(self._network, self._surface, self._pieces, self._ground)
        return Mesh.joined(
            [
                Mesh(pieces.triangles + 0.002 * UP, pieces.faces),
                Mesh.of(self._lots, Material.ASPHALT, Label.ROAD),
                Mesh.of(self._filled(beds) + KERB_HEIGHT_M * UP, Material.GROUND, Label.TERRAIN),
                self._paving(self._filled(walk) + KERB_HEIGHT_M * UP, region),
                self._kerbstones(),
                self._skirt(outer),
            ]
        )

    def _is_ours(self, ends: Floats) -> Bools:
        return np.asarray(~shapely.contains_xy(self._left_out, ends[..., :2].mean(axis=1)))

    def _kerbs_along(self, rings: list[Floats]) -> Kerbs:
        """The road is on each ring's left."""
        ends, outward = [], []
        for ring in rings:
            points = polyline.densified(ring, _PIECE_M)
            steps = np.diff(as_complex(points))
            right = -1j * steps / np.abs(steps)
            mitred = np.exp(1j * np.angle(right + np.roll(right, 1)))
            ends.append(np.stack([points[:-1], points[1:]], axis=1))
            outward.append(as_level(np.column_stack([mitred, np.roll(mitred, -1)])))
        lifted = self.levels.lifted(np.concatenate(ends))
        kerbs = Kerbs(lifted, np.concatenate(outward), np.full(len(lifted), PAVEMENT_WIDTH_M))
        return kerbs[self._is_ours(lifted)]

    def _enclosed(self) -> tuple[shapely.Geometry, shapely.Geometry]:
        """The medians, and the islands that are small or round."""
        rough = self._paved.simplify(0.1)
        closed = _grown(_grown(rough, _MEDIAN_M / 2), -_MEDIAN_M / 2)
        gaps = _polygons(closed.difference(_grown(rough, 0.3)))
        # Each corner of a block leaves a small gap too.
        medians = shapely.union_all([_grown(gap, 0.4) for gap in gaps if gap.area > 12])
        holes = [
            shapely.Polygon(hole) for part in _polygons(self._paved) for hole in part.interiors
        ]
        islands = [
            hole
            for hole in holes
            if hole.area
            < (_ROUNDABOUT_M2 if 4 * np.pi * hole.area > 0.93 * hole.length**2 else _ISLAND_M2)
        ]
        return medians, shapely.union_all(islands).difference(self._paved)

    def _filled(self, shape: shapely.Geometry) -> Floats:
        """(n, 3, 3) triangles at the level of the nearest road."""
        parts, triangles = _polygons(shape.difference(self._left_out)), [np.empty((0, 4, 2))]
        while parts:
            part = parts.pop()
            low, high = np.reshape(part.bounds, (2, 2))
            if (high - low).max() > _TILE_M:
                cut = np.where(np.arange(2) == (high - low).argmax(), (low + high) / 2, high + 1)
                half = shapely.box(*low - 1, *cut)
                parts += _polygons(part.intersection(half)) + _polygons(part.difference(half))
                continue
            corners = shapely.get_coordinates(fine := part.segmentize(_PIECE_M))
            is_level = np.ptp(self.levels.locate(corners).heights) < 0.002
            pieces = shapely.constrained_delaunay_triangles(
                part.segmentize(8) if is_level else fine
            )
            triangles.append(shapely.get_coordinates(pieces).reshape(-1, 4, 2))
        return self.levels.lifted(np.concatenate(triangles)[:, :3])

    def _paving(self, triangles: Floats, region: Region) -> Mesh:
        """Its courses run along the nearest kerb."""
        texture, repeat_m, colour = _PAVING[region]
        middles = triangles.mean(axis=1)
        spots = self._rings.locate(middles)
        uv = as_complex(triangles - middles[:, None]) * spots.headings.conj()[:, None]
        uv += (spots.stations % repeat_m + 1j * spots.leftward)[:, None]
        mesh = Mesh.of(triangles, Material.PAVEMENT, Label.PAVEMENT, colour)
        return mesh.textured(texture, as_level(uv)[..., :2] / repeat_m)

    def _kerbstones(self) -> Mesh:
        """A face that leans back, and a top whose edge is shaded as if it were round."""
        ends, outward = self._edge.ends, self._edge.outward
        top = KERB_HEIGHT_M + _PROUD_M
        profile = [
            ends + out * outward + z * UP
            for out, z in ((-0.02, -0.06), (0.035, top), (_KERBSTONE_M, top))
        ]
        normals = [-outward + 0.1 * UP, UP - 0.6 * outward, UP + 0 * outward]
        along = self._edge.lengths.cumsum()[:, None] + np.outer(self._edge.lengths, (-1, 0))
        along -= along[:, :1] // KERB_M * KERB_M
        uv = [np.dstack([along / KERB_M, 0 * along + v]) for v in (0.02, 0.5, 0.95)]

        def quads(lines: list[Floats]) -> Floats:
            return np.concatenate([np.hstack([lines[k], lines[k + 1][:, ::-1]]) for k in range(2)])

        stones = Mesh.of(quads(profile), Material.CONCRETE, Label.PAVEMENT, (186, 184, 178))
        return stones.textured(Texture.KERB, quads(uv)).with_normals(quads(normals))

    def _skirt(self, outer: shapely.Geometry) -> Mesh:
        """From the back of the pavement down to the ground."""
        lines = [polyline.densified(ring, 5.0) for ring in _rings(outer.simplify(0.04))]
        plan = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
        top = self.levels.lifted(plan[self._is_ours(plan)]) + KERB_HEIGHT_M * UP
        foot = top.copy()
        floors = self._ground.height(top.reshape(-1, 3)[:, :2]).reshape(-1, 2)
        foot[..., 2] = np.minimum(floors, top[..., 2]) - 0.1
        return Mesh.of(np.hstack([top, foot[:, ::-1]]), Material.CONCRETE, Label.PAVEMENT)


def _car_parks(network: RoadNetwork) -> shapely.Geometry:
    areas = [area.outline[:, :2] for area in network.areas if area.kind in CAR_PARKS]
    spaces = [line.points[:, :2] for line in network.parking_spaces if len(line.points) > 1]
    return shapely.union_all(
        [shapely.Polygon(outline).buffer(0) for outline in areas]
        + [shapely.LineString(line).buffer(1.25, cap_style="flat") for line in spaces]
    )


def _stacked(bounds: Floats, ground: Ground) -> shapely.Geometry:
    """Around those of the (n, 3) points that are off the ground, or close to another level."""
    points = bounds[np.unique((bounds / (2, 2, 0.5)).round(), axis=0, return_index=True)[1]]
    is_stacked = points[:, 2] - ground.height(points[:, :2]) > 1.5
    pairs = cKDTree(points[:, :2]).query_pairs(6.0, output_type="ndarray")
    apart = points[pairs[:, 0]] - points[pairs[:, 1]]
    is_stacked[pairs[np.abs(apart[:, 2]) > 0.35 + 0.15 * np.hypot(*apart[:, :2].T)]] = True
    cells = np.unique((points[is_stacked, :2] / 3).round() * 3, axis=0)
    return shapely.union_all(shapely.box(*(cells - 6).T, *(cells + 6).T))


def _grown(shape: shapely.Geometry, by_m: float) -> shapely.Geometry:
    return shape.buffer(by_m, quad_segs=3)


def _polygons(shape: shapely.Geometry) -> list[shapely.Polygon]:
    parts = shapely.get_parts(shapely.get_parts(shape))
    return list(parts[shapely.area(parts) > 1e-3])


def _rings(shape: shapely.Geometry) -> list[Floats]:
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(_polygons(shape))]
