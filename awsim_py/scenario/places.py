"""Where on the ground a place is."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.labels import Label
from awsim_py.maps import polyline
from awsim_py.physics.probes import ANY_LABEL, Solids, ground_under
from awsim_py.scenario.place_settings import Place
from awsim_py.scene.world import World
from awsim_py.traffic.network.graph import NONE, LaneGraph
from awsim_py.traffic.network.start import Start, start_at
from awsim_py.traffic.vehicles.obstacles import Obstacle

_STEP_UP_M, _STEP_DOWN_M = 1.0, 3.0
_STEP_M = 0.2
"""The ego's body clears what is lower."""
_UNDERFOOT = sum(
    1 << label for label in (Label.ROAD, Label.MARKING, Label.PAVEMENT, Label.TERRAIN, Label.BRIDGE)
)
_HOLLOW = (Label.BUILDING, Label.OBSTACLE)
_EDGE_M = 3.0


class Locator:
    """One is for one thread. On the terrain there is no `graph`, and every lane is NONE."""

    def __init__(self, world: World, graph: LaneGraph | None) -> None:
        self.graph, self._world, self._origin = graph, world, world.network.origin
        self._solids = Solids.of(world.scenery)

    def find(self, place: Place, key: str) -> Start:
        """`key` is what to blame if there is no such place."""
        yaw = None if place.yaw_deg is None else math.radians(place.yaw_deg)
        if self.graph is None:
            return self._on_terrain(place, yaw or 0.0, key)
        if place.x is None or place.y is None:
            return _along_lanelet(self.graph, place, yaw or 0.0, key)
        found = start_at(self.graph, place.x, place.y, yaw, key, place.z)
        if self._under(found.position, np.inf, np.inf, 1 << Label.BUILDING) > -np.inf:
            raise InputError(f"{key}: {place.x:g}, {place.y:g} is in a building. Choose a road.")
        return found

    def check_room(self, box: Obstacle, height: float, labels: int, key: str) -> None:
        """Refuse a box that would reach into scenery of these labels, which would hurl it out."""
        if (label := self._scenery_in(box, height, labels)) is not None:
            name = Label(label).name.lower().replace("_", " ")
            raise InputError(f"{key}: scenery of the class {name} is there. Choose another place.")

    def footing(self, box: Obstacle, wheels: Floats, height: float) -> Floats:
        """See `parked.Footing`."""
        heights = np.array([self._under(at, _STEP_UP_M, _STEP_UP_M, _UNDERFOOT) for at in wheels])
        if np.isfinite(heights).all():
            standing = replace(box, position=np.append(box.position[:2], heights.max()))
            if self._scenery_in(standing, height, ANY_LABEL) is not None:
                heights[:] = np.nan
        return heights

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        """(3, triangles) the lowest and the highest corner of each."""
        corners = self._world.scenery.mesh.triangles.T.copy()
        return corners.min(axis=1), corners.max(axis=1)

    def _scenery_in(self, box: Obstacle, height: float, labels: int) -> int | None:
        mesh, centre = self._world.scenery.mesh, box.position - self._origin
        reach = np.array([box.length + box.width] * 2)
        low, high = centre - np.r_[reach, -_STEP_M], centre + np.r_[reach, max(height, _STEP_M)]
        lows, highs = self._bounds
        near = mesh[np.flatnonzero(((lows < high[:, None]) & (highs > low[:, None])).all(axis=0))]
        outlines = shapely.convex_hull(
            shapely.multipoints(near.triangles[..., :2] + self._origin[:2])
        )
        met = near.faces["label"][shapely.intersects(outlines, box.outline)].tolist()
        met += [
            label
            for label in _HOLLOW
            if self._under(box.position, np.inf, -_STEP_M, 1 << label) > -np.inf
        ]
        return next((label for label in met if (labels & ~_UNDERFOOT) >> label & 1), None)

    def laid(self, line: Floats) -> Floats:
        """(n, 3) close points, each brought to the ground that goes on from the one before."""
        line, height = line.copy(), line[0, 2]
        for point in line:
            point[2] = height
            found = self._under(point, _STEP_UP_M, _STEP_DOWN_M, _UNDERFOOT)
            point[2] = height = found if found > -np.inf else height
        return line

    def _under(self, point: Floats, above: float, below: float, labels: int) -> float:
        x, y, z = (point - self._origin).tolist()
        return float(
            ground_under(self._solids, x, y, z + above, z - below, labels)[0] + self._origin[2]
        )

    def _on_terrain(self, place: Place, yaw: float, key: str) -> Start:
        assert self._world.terrain
        reach = self._world.terrain.half_m - _EDGE_M
        if place.x is None or place.y is None or max(abs(place.x), abs(place.y)) > reach:
            raise InputError(f"{key}: on the terrain, give x and y within ±{reach:g} m.")
        plan = np.array([place.x, place.y])
        return Start(np.append(plan, self._world.standing_height(plan)), yaw, NONE, 0.0, False)


def _along_lanelet(graph: LaneGraph, place: Place, turn: float, key: str) -> Start:
    assert place.lanelet is not None
    lane = graph.lanes_of_lanelet(place.lanelet, key)[0]
    length = graph.lengths[lane]
    if abs(place.offset_m) > length + 0.01:
        raise InputError(
            f"{key}: lanelet {place.lanelet} is only {length:.1f} m long. Shorten offset_m."
        )
    station = place.offset_m + length * (place.offset_m < 0)
    yaw = graph.yaw_at(lane, station)
    (centre,) = polyline.at_stations(graph.points[graph.samples(lane)], np.array([station]))
    position = centre + place.left_m * np.array([-math.sin(yaw), math.cos(yaw), 0])
    return Start(
        position, yaw + turn, lane, station, abs(place.left_m) < 3 and math.cos(turn) > 0.5
    )
