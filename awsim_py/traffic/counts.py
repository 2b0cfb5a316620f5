"""How many of each kind of road user there are to be."""

import logging
from typing import NamedTuple

from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.settings import TrafficSettings

_VEHICLES_A_CYCLIST, _VEHICLES_A_PARKED_CAR = 8, 3

logger = logging.getLogger(__name__)


class Counts(NamedTuple):
    vehicles: int
    cyclists: int
    parked: int
    pedestrians: int

    @classmethod
    def of(cls, survey: Survey, settings: TrafficSettings, npcs: int | None) -> "Counts":
        """Whatever is not given follows from the map, or from the number of vehicles."""
        lane_m = sum(survey.graph.lengths)
        vehicles = min(int(lane_m / 150), 50) if npcs is None else npcs
        cars = vehicles if vehicles and survey.suits_cars else 0  # A cyclist needs a car's room.
        usual = (
            cars // _VEHICLES_A_CYCLIST,
            vehicles // _VEHICLES_A_PARKED_CAR,
            min(int(lane_m / 300), 30),
        )
        given = settings.cyclists, settings.parked, settings.pedestrians
        counts = (
            own if own is not None else count for own, count in zip(given, usual, strict=True)
        )
        return cls(vehicles, *counts)

    def warn_of_shortfall(self, settings: TrafficSettings, held: tuple[int, int, int]) -> None:
        """`held` has the first three. Nobody asked for a usual share, so it may fall short."""
        names = "vehicles", "cyclists", "parked cars"
        given = self.vehicles, settings.cyclists or 0, settings.parked or 0
        for name, wanted, count in zip(names, given, held, strict=True):
            if count < wanted:
                logger.warning(
                    "The map holds %d of the %d %s that were asked for.", count, wanted, name
                )
