"""A drawn junction, and what Autoware's planners need to know of it beyond its lanelets."""

from dataclasses import dataclass

import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.network import Turn

_LEAST_OVERLAP = 0.01
"""The share of a lanelet that another must cover to be in conflict with it."""


@dataclass(frozen=True, eq=False)
class Movement:
    """A lanelet through a junction."""

    lanelet: int
    outline: shapely.Polygon
    heading: Floats
    """(2,) the unit vector along which it enters."""
    turn: Turn
    crosses_oncoming: bool
    street_rank: int

    @property
    def precedence(self) -> tuple[int, bool, bool]:
        """The greater goes first: by street, then straight on, then the turn at the kerb."""
        return self.street_rank, self.turn == Turn.STRAIGHT, not self.crosses_oncoming

    def conflicts_with(self, other: "Movement") -> bool:
        overlap = self.outline.intersection(other.outline).area / self.outline.area
        return bool(self.heading @ other.heading < 0.999 and overlap >= _LEAST_OVERLAP)


def write_area(writer: MapWriter, movements: list[Movement], corners: Floats) -> None:
    """`corners` are (n, 3) map points, in order round the junction."""
    area = writer.way(corners, type="intersection_area", area="yes")
    for movement in movements:
        writer.tag(movement.lanelet, intersection_area=str(area))


def write_head(
    writer: MapWriter, base: Floats, height: float, bulbs: Floats, colours: tuple[str, ...]
) -> list[tuple[str, int]]:
    """The members that give a traffic light one head. `base` is the housing's lower edge."""
    subtype = "red_yellow_green" if "yellow" in colours else "red_green"
    housing = writer.way(base, type="traffic_light", subtype=subtype, height=str(height))
    node_tags = [{"color": colour} for colour in colours]
    way = writer.way(bulbs, node_tags, type="light_bulbs", traffic_light_id=str(housing))
    return [("refers", housing), ("light_bulbs", way)]


def write_rights_of_way(writer: MapWriter, movements: list[Movement], has_signals: bool) -> None:
    """One element for each lanelet. Autoware waits for all that cross it and are not named there.

    Where equal streets meet without signals there is none, and the rule of the road decides.
    """
    if not has_signals and len({movement.street_rank for movement in movements}) == 1:
        return
    for own in movements:
        yielding = [
            other.lanelet
            for other in movements
            if own.conflicts_with(other) and goes_first(own, other, has_signals)
        ]
        if yielding:
            members = [("right_of_way", own.lanelet), *(("yield", other) for other in yielding)]
            writer.regulation("right_of_way", members, [own.lanelet])


def goes_first(own: Movement, other: Movement, has_signals: bool) -> bool:
    if not has_signals:
        return own.precedence > other.precedence
    # A vehicle that turns on green need not wait for the cross street, which has red.
    is_oncoming = own.heading @ other.heading < -0.8
    return own.turn != Turn.STRAIGHT and (not is_oncoming or own.precedence > other.precedence)
