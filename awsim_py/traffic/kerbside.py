"""What is worked out beside the lanes of a layout: the room aside, and where cars are parked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.state import State, Stateful
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.groundwork import Groundwork
from awsim_py.traffic.network.cycling import admit_cyclists
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.parking import Spot
from awsim_py.traffic.network.roads import Layout
from awsim_py.traffic.network.sides import Sides
from awsim_py.traffic.settings import TrafficSettings
from awsim_py.traffic.vehicles.fleet import Fleet
from awsim_py.traffic.vehicles.obstacles import Obstacle, Obstacles
from awsim_py.traffic.vehicles.parked import Footing, ParkedCars


class Surroundings(NamedTuple):
    """What parking must know beyond the map."""

    footing: Footing | None = None
    keeps_lanes_clear: bool = False
    """Unless a count is given, no parked car blocks a lane."""


class Kerbside(Stateful):
    STATE = ("parked", "_obstacles")

    def __init__(
        self,
        surface: RoadSurface,
        settings: TrafficSettings,
        surroundings: Surroundings,
        ids: Iterator[int],
        rng: np.random.Generator,
    ) -> None:
        self._surface, self._settings, self._surroundings = surface, settings, surroundings
        self.parked, self._obstacles = ParkedCars(surface, ids, rng), Obstacles()

    def use(self, groundwork: Groundwork, layout: Layout, has_cyclists: bool) -> None:
        self._groundwork, self._layout, self._has_cyclists = groundwork, layout, has_cyclists
        self._sides, self._is_stale = Sides(layout, self._surface), True
        if has_cyclists:
            admit_cyclists(layout, self._sides)

    def park(self, count: int, others: Floats, routed: Ints, ego_position: Floats) -> None:
        """Make it `count` cars. New ones keep off the (n, 3) `others` and `routed` lanes."""
        held = len(self.parked.motions)
        self.parked.thin_out(count, ego_position)
        if count > held:
            spots, worst = self._groundwork.spots(self._sides), max(Spot)
            if self._settings.parked is None:
                # OpenDRIVE has a type of lane for parking, so its driving lanes stay free.
                is_opendrive = self._layout.graph.network.road_coordinates is not None
                keeps_clear = self._surroundings.keeps_lanes_clear or is_opendrive
                worst = Spot.ROADSIDE if keeps_clear else Spot.IN_LANE
            is_routed = np.isin(spots["lane"], routed[routed != NONE])
            spots = spots[(spots["kind"] <= worst) & ~is_routed]
            self.parked.fill(spots, count, others, self._surroundings.footing)
        self._is_stale |= len(self.parked.motions) != held

    def remove(self, number: int) -> None:
        self._is_stale |= self.parked.remove(number)

    def lay(self, fleet: Fleet, obstacles: Sequence[Obstacle], time_s: float) -> Fleet:
        """The fleet with these obstacles and the parked cars on its lanes."""
        is_needed = obstacles or self._has_cyclists or len(self.parked.motions)
        if self._is_stale and (is_needed or len(fleet.blockages)):
            self._sides.fill(self.parked.discs(), self._settings.lane_changes, self._has_cyclists)
            self._obstacles.park(self._layout, self.parked.obstacles())
            self._is_stale = False
        return self._obstacles.lay(fleet, self._layout, obstacles, time_s)

    def restore(self, state: State) -> None:
        before = self.parked.motions, self.parked.discs()
        super().restore(state)
        self._is_stale |= not all(
            map(np.array_equal, before, (self.parked.motions, self.parked.discs()))
        )
