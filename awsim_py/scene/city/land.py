"""The land that the city is built on, and which parts of it are still free."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import shapely

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.core.randomness import random_stream
from awsim_py.maps.network import LEVEL_GAP_M, Area, RoadNetwork
from awsim_py.maps.surface import (
    KERB_HEIGHT_M,
    PAVEMENT_WIDTH_M,
    RoadSurface,
    Shapes,
    strip_triangles,
)
from awsim_py.scene.city.ground import Ground
from awsim_py.scene.city.roadside import Kerbs
from awsim_py.scene.shapes import UP

TILE_M = 160.0
_CELL_M = 40.0
_BEYOND_SURVEY_M = 25.0
_OPEN_AREAS = ("parking", "parking_lot", "parking_space", "walkway", "traffic_island", "freespace")


class Land:
    def __init__(
        self, network: RoadNetwork, surface: RoadSurface, ground: Ground, kerbs: Kerbs, seed: int
    ) -> None:
        self.network, self.surface, self.ground, self._seed = network, surface, ground, seed
        self.kerbs = kerbs
        self._taken: dict[tuple[int, int], list[shapely.Geometry]] = defaultdict(list)

    def tiles(
        self, name: str, spacing_m: float
    ) -> Iterator[tuple[Floats, Floats, np.random.Generator]]:
        """Tile by tile: (n, 3) points along its pavements' kerbs, unit vectors away from the road,
        and its own random stream, so that a change to the map leaves far tiles as they were."""
        kerbs = self.kerbs
        wide = np.flatnonzero(kerbs.widths == PAVEMENT_WIDTH_M)
        keys, tile_of = np.unique(kerbs.ends[wide, 0, :2] // TILE_M, axis=0, return_inverse=True)
        order = np.argsort(tile_of.ravel(), kind="stable")
        members = np.split(wide[order], np.bincount(tile_of.ravel()).cumsum()[:-1])
        for (x, y), rows in zip(keys.astype(int), members, strict=False):
            along = kerbs.lengths[rows].cumsum()
            sites = rows[np.unique(along // spacing_m, return_index=True)[1]]
            yield kerbs.ends[sites, 0], kerbs.outward[sites, 0], self.random(f"{name}/{x}/{y}")

    def sites(
        self, name: str, spacing_m: float, share: float, from_kerb_m: float, road_gap_m: float
    ) -> tuple[Floats, Floats]:
        """(n, 3) points at pavement height, and unit vectors away from the road."""
        found = [np.empty((0, 6))]
        for kerbs, outward, rng in self.tiles(name, spacing_m):
            feet = kerbs + outward * from_kerb_m + KERB_HEIGHT_M * UP
            points = shapely.points(feet[:, :2])
            rows = np.flatnonzero(
                self.is_clear(points, road_gap_m) & (rng.random(len(feet)) < share)
            )
            found.append(np.hstack([feet, outward])[rows[self.take(points[rows], 0.8)]])
        sites = np.concatenate(found)
        return sites[:, :3], sites[:, 3:]

    def random(self, name: str) -> np.random.Generator:
        return random_stream(self._seed, f"city/{name}")

    def is_clear(self, shapes: Shapes, road_gap_m: float | Floats) -> Bools:
        """Is each that far from every road, on any level, and off the paths and the car parks?"""
        clear = ~shapely.dwithin(self.surface.outline, shapes, road_gap_m)
        clear[self._open_ground.query(shapes, "dwithin", distance=0.3)[0]] = False
        return np.asarray(clear)

    def is_grounded(self, points: Floats) -> Bools:
        """Is the ground at about the level of each of (n, 3) points?"""
        return np.asarray(np.abs(self.ground.height(points[:, :2]) - points[:, 2]) < LEVEL_GAP_M)

    def mapped(self, kind: str) -> Shapes:
        """The map's areas of one kind, cut back from the roads and their pavements."""
        areas = [area for area in self.network.areas if area.kind == kind]
        return np.array([part for area in areas for part in self.off_the_roads(area)], object)

    def off_the_roads(self, area: Area) -> list[shapely.Polygon]:
        shape = shapely.Polygon(area.outline[:, :2]).buffer(0)
        roads = self.surface.outline.intersection(shape.buffer(2 * PAVEMENT_WIDTH_M))
        rest = shape.difference(roads.buffer(PAVEMENT_WIDTH_M)).simplify(0.2)
        return [part for part in shapely.get_parts(rest) if part.area > 6]

    @cached_property
    def surveyed(self) -> shapely.Geometry:
        """Where the map gives the real buildings, with their heights. None is made up there."""
        corners = [area.outline[:, :2] for area in self.network.areas if area.height]
        hull = shapely.MultiPoint(np.concatenate([np.empty((0, 2)), *corners])).convex_hull
        shapely.prepare(surveyed := hull.buffer(_BEYOND_SURVEY_M))
        return surveyed

    def take(self, shapes: Shapes, gap_m: float | None) -> Ints:
        """Reserve each in turn that keeps a gap from all before it. Returns the indices of those.

        With no gap given, all are reserved.
        """
        kept = []
        reach = (shapely.bounds(shapes) + np.array([-1, -1, 1, 1]) * (gap_m or 0)) // _CELL_M
        for index, (west, south, east, north) in enumerate(reach.astype(int).tolist()):
            cells = [
                self._taken[x, y] for x in range(west, east + 1) for y in range(south, north + 1)
            ]
            near = [other for cell in cells for other in cell]
            if gap_m is None or not near or not shapely.dwithin(shapes[index], near, gap_m).any():
                kept.append(index)
                for cell in cells:
                    cell.append(shapes[index])
        return np.array(kept, int)

    @cached_property
    def _open_ground(self) -> shapely.STRtree:
        paths = strip_triangles([*self.network.walkways, *self.network.crosswalks])[:, :, :2]
        areas = [area.outline[:, :2] for area in self.network.areas if area.kind in _OPEN_AREAS]
        return shapely.STRtree([*shapely.polygons(paths), *map(shapely.Polygon, areas)])
