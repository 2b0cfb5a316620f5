"""Which lanes a stop sign stops, and at which line."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import shapely

from awsim_py.maps.network import Lane, Line, StopSign

STOP_CODES = frozenset({"stop_sign", "stop", "de206", "usr1-1"})
_GIVE_WAY_CODES = frozenset({"yield_sign", "yield", "give_way", "de205", "usr1-2"})
_SAME_ARM_M = 2.0
"""A line is also that of the lanes which are less than this further from it than the nearest."""


class Approaches:
    """The lanes of one regulatory element, which may lie on several arms of a junction."""

    def __init__(self, lanes: Sequence[Lane], indices: Iterable[int]) -> None:
        self._centres = {index: lanes[index].strip.centre[:, :2] for index in indices}
        self._ids = {index: lanes[index].id for index in self._centres}

    def stopped_by(self, signs: Sequence[Line]) -> dict[int, Line]:
        """Each lane whose nearest sign is a stop sign rather than a give-way sign, and that sign.

        Of a two-way lanelet it is the direction that runs towards the sign.
        """
        ruling = [sign for sign in signs if sign.subtype in STOP_CODES | _GIVE_WAY_CODES]
        by_lanelet = defaultdict(list)
        for lane, centre in self._centres.items():
            for sign in ruling:
                to_end = float(np.linalg.norm(sign.points[:, :2].mean(axis=0) - centre[-1]))
                nearness = round(self._distance(lane, sign), 2), to_end
                by_lanelet[self._ids[lane]].append((nearness, lane, sign))
        nearest = [min(found, key=lambda entry: entry[0]) for found in by_lanelet.values()]
        return {lane: sign for _, lane, sign in nearest if sign.subtype in STOP_CODES}

    def line_of(self, lane: int, lines: Sequence[Line]) -> Line | None:
        """The nearest of the lines that are not another arm's."""
        own = [
            line
            for line in lines
            if self._distance(lane, line)
            < min(self._distance(other, line) for other in self._centres) + _SAME_ARM_M
        ]
        return min(own, key=lambda line: self._distance(lane, line), default=None)

    def _distance(self, lane: int, line: Line) -> float:
        plan = line.points[:, :2]
        shape = shapely.LineString(plan) if len(plan) > 1 else shapely.Point(plan[0])
        return float(shape.distance(shapely.LineString(self._centres[lane])))


def by_stop_line(
    element: int, lines: dict[int, Line | None], signs: Sequence[Line], lanes: Sequence[Lane]
) -> list[StopSign]:
    """One for each of the lanes' `lines`. Each sign goes with the lane that is nearest to it."""
    groups = defaultdict(list)
    for lane, line in lines.items():
        groups[line].append(lane)
    if len(groups) < 2:
        return [StopSign(element, tuple(signs), next(iter(groups), None), tuple(lines))]

    def nearest_lane(sign: Line) -> int:
        offsets = {lane: lanes[lane].strip.centre - sign.points[0] for lane in lines}
        return min(lines, key=lambda lane: np.linalg.norm(offsets[lane], axis=1).min())

    return [
        StopSign(element, tuple(s for s in signs if nearest_lane(s) in group), line, tuple(group))
        for line, group in groups.items()
    ]
