"""Where the map's signs and signals face, how high they hang, and where their poles stand."""

import math

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.city.ground import Ground
from awsim_py.scene.shapes import UP


class Mounting:
    def __init__(
        self, network: RoadNetwork, surface: RoadSurface, ground: Ground, has_poles: bool
    ) -> None:
        """A world made from a point cloud has the real poles already."""
        self.network, self._surface, self._ground = network, surface, ground
        self._has_poles = has_poles

    def facing(self, base: Floats, lanes: tuple[int, ...]) -> Floats:
        """The level unit vector from a sign or signal towards those who read it."""
        drawn = np.cross(base[-1] - base[0], UP)
        length = np.linalg.norm(drawn)
        if not lanes:
            return drawn / length if length > 0.01 else np.array([1.0, 0.0, 0.0])
        lane = self.network.lanes[lanes[0]].strip.centre
        yaws = polyline.headings(lane)
        yaw = yaws[0] if self.network.lanes[lanes[0]].turn else yaws[-1]
        oncoming = -np.array([math.cos(yaw), math.sin(yaw), 0.0])
        agreement = drawn @ oncoming
        return np.asarray(
            drawn / length * np.sign(agreement)
            if abs(agreement) > 0.01 + 0.7 * length
            else oncoming
        )

    def lift(self, point: Floats) -> float:
        """Metres to raise something that a map without heights left in the traffic's way."""
        above = point[2] - self._surface.nearest_height(point[None, :2])[0]
        if self.is_over_road(point):
            return float(5.0 - above) if -1 < above < 4.0 else 0.0
        return float(2.5 - above) if -1 < above < 1.0 else 0.0

    def is_over_road(self, point: Floats) -> bool:
        return bool(shapely.dwithin(self._surface.outline, shapely.Point(point[:2]), 0.3))

    def foot(self, point: Floats) -> Floats | None:
        """On the ground: under the point or, if that is over a road, beside the road."""
        if not self._has_poles:
            return None
        site = point.copy()
        if self.is_over_road(point):
            around = shapely.Point(point[:2]).buffer(25.0)
            verge = around.difference(self._surface.outline.intersection(around).buffer(0.45))
            if verge.is_empty:
                return None
            site[:2] = shapely.shortest_line(verge, shapely.Point(point[:2])).coords[0]
        site[2] = self._ground.height(site[None, :2])[0]
        return site
