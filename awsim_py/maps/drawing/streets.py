"""Draws a plan of straight streets as a Lanelet2 map, with junctions where they meet."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import wrap_angle
from awsim_py.maps.drawing.junctions import Movement, write_area, write_head, write_rights_of_way
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.network import Turn
from awsim_py.maps.projector import Projector

LANE_WIDTH_M = 3.5
SETBACK_M = 15.0
"""From a junction's centre to where its streets end."""

Point = tuple[float, float]
Control = Literal["none", "priority", "signals"]
"""Without signals the streets of lower rank yield. At `priority` junctions they have stop signs."""


@dataclass(frozen=True)
class Street:
    start: Point
    end: Point
    lanes: int = 1
    """In each direction."""
    speed_kmh: int = 40
    rank: int = 0
    bridge_m: float = 0.0
    """How far its middle rises above the terrain."""


@dataclass(eq=False)
class _Arm:
    """A street's end at a junction."""

    street: Street
    centre: Floats
    outward: Floats
    kerbward: Floats
    """Across the street, towards the kerb of the lanes that approach."""
    approaches: list[int]
    """Lanelet ids, from the centre line outwards."""
    movements: list[Movement] = field(default_factory=list)
    """Those that start here."""

    def at(self, out_m: float, across_m: float) -> Floats:
        return self.centre + out_m * self.outward + across_m * self.kerbward

    @property
    def half_width(self) -> float:
        return self.street.lanes * LANE_WIDTH_M


def _flat(points: Floats) -> Floats:
    return np.zeros(len(points))


class StreetPlan:
    """`terrain` gives the height of (n, 2) plan points; `offset` moves the plan into the map."""

    def __init__(
        self,
        projector: Projector,
        keep_left: bool = True,
        terrain: Callable[[Floats], Floats] = _flat,
        offset: Point = (0.0, 0.0),
    ) -> None:
        self._writer = MapWriter(projector)
        self._side = 1 if keep_left else -1
        self._terrain, self._offset = terrain, np.array(offset)
        self._arms: dict[Point, list[_Arm]] = defaultdict(list)

    def draw(self, streets: Iterable[Street], controls: dict[Point, Control]) -> bytes:
        """Junctions named in `controls` get crosswalks too."""
        for street in streets:
            self._street(street)
        for point, arms in self._arms.items():
            for entry, leave in itertools.permutations(arms, 2):
                self._movements(entry, leave, is_junction=len(arms) > 2)
            if point in controls:
                self._control(arms, controls[point])
        # Scenarios name the town's lanelets and lights by id, so whatever is added comes last.
        for point, arms in self._arms.items():
            if len(arms) > 2:
                self._describe_junction(arms, has_signals=controls.get(point) == "signals")
        return self._writer.to_xml()

    def _lifted(self, points: Floats | list[Floats], above: Floats | float = 0.0) -> Floats:
        plan = np.array(points)
        return np.column_stack([plan + self._offset, self._terrain(plan) + above])

    def _lanelet(self, inner: int, outer: int, speed_kmh: int, **tags: str) -> int:
        left, right = (outer, inner)[:: self._side]
        common = {"subtype": "road", "location": "urban", "one_way": "yes"}
        return self._writer.lanelet(left, right, speed_limit=str(speed_kmh), **common, **tags)

    def _street(self, street: Street) -> None:
        for start, end in ((street.start, street.end), (street.end, street.start)):
            length = math.dist(start, end)
            forward = np.subtract(end, start) / length
            kerbward = self._side * np.array([-forward[1], forward[0]])
            along = np.linspace(SETBACK_M, length - SETBACK_M, math.ceil(length / 5))
            bridge = street.bridge_m * np.sin(np.linspace(0, math.pi, len(along))) ** 2
            bounds = []
            for index in range(street.lanes + 1):
                points = start + along[:, None] * forward + index * LANE_WIDTH_M * kerbward
                marking = {"type": "line_thin", "subtype": "solid"}
                if 0 < index < street.lanes:
                    marking |= {"subtype": "dashed", "lane_change": "yes"}
                bounds.append(self._writer.way(self._lifted(points, bridge), **marking))
            lanelets = [
                self._lanelet(*pair, street.speed_kmh) for pair in itertools.pairwise(bounds)
            ]
            self._arms[end].append(_Arm(street, np.array(end), -forward, kerbward, lanelets))

    def _movements(self, entry: _Arm, leave: _Arm, is_junction: bool) -> None:
        angle = wrap_angle(math.atan2(*leave.outward[::-1]) - math.atan2(*-entry.outward[::-1]))
        turn = Turn.by(angle)
        if turn == Turn.STRAIGHT or not is_junction:
            pairs = [
                (lane, min(lane, leave.street.lanes - 1)) for lane in range(entry.street.lanes)
            ]
        elif angle * self._side > 0:
            pairs = [(entry.street.lanes - 1, leave.street.lanes - 1)]
        else:
            pairs = [(0, 0)]
        tags = {"turn_direction": turn.name.lower()} if is_junction else {}
        marking = {"type": "virtual"} if is_junction else {"type": "line_thin", "subtype": "solid"}
        crosses_oncoming = turn != Turn.STRAIGHT and angle * self._side < 0
        for source, target in pairs:
            curves = [self._curve(entry, source + edge, leave, target + edge) for edge in (0, 1)]
            inner, outer = (
                self._writer.way(curve, **marking, lane_change="no") for curve in curves
            )
            speed_kmh = min(entry.street.speed_kmh, leave.street.speed_kmh)
            movement = Movement(
                self._lanelet(inner, outer, speed_kmh, **tags),
                shapely.Polygon(np.vstack([curves[0], curves[1][::-1]])),
                -entry.outward,
                turn,
                crosses_oncoming,
                entry.street.rank,
            )
            entry.movements.append(movement)

    def _curve(self, entry: _Arm, source: int, leave: _Arm, target: int) -> Floats:
        """A cubic Bézier curve from a bound of one arm to a bound of another."""
        start = entry.at(SETBACK_M, source * LANE_WIDTH_M)
        end = leave.at(SETBACK_M, -target * LANE_WIDTH_M)
        reach = 0.39 * np.linalg.norm(end - start)  # makes a right angle a quarter circle
        controls = np.array(
            [start, start - reach * entry.outward, end - reach * leave.outward, end]
        )
        t = np.linspace(0, 1, 17)
        weights = np.column_stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        return self._lifted(weights @ controls)

    def _control(self, arms: list[_Arm], control: Control) -> None:
        top_rank = max(arm.street.rank for arm in arms)
        minor = [arm for arm in arms if arm.street.rank < top_rank]
        for arm in arms:
            crosswalk = self._crosswalk(arm)
            if control == "signals":
                self._vehicle_light(arm)
                self._pedestrian_light(arm, crosswalk)
            elif control == "priority" and arm in minor:
                self._stop_sign(arm)
            elif control == "priority" and minor:
                self._writer.skip_id()  # It keeps the ids that follow as they were released.

    def _describe_junction(self, arms: list[_Arm], has_signals: bool) -> None:
        movements = [movement for arm in arms for movement in arm.movements]
        corners = [
            arm.at(SETBACK_M, side * self._side * arm.half_width)
            for arm in sorted(arms, key=lambda arm: math.atan2(*arm.outward[::-1]))
            for side in (1, -1)
        ]
        write_area(self._writer, movements, self._lifted(corners))
        write_rights_of_way(self._writer, movements, has_signals)

    def _crosswalk(self, arm: _Arm) -> int:
        reach = arm.half_width + 1.2
        left, right = (
            self._writer.way(
                self._lifted([arm.at(out, -reach), arm.at(out, reach)]), type="pedestrian_marking"
            )
            for out in (SETBACK_M + 0.5, SETBACK_M + 3.5)
        )
        tags = {"subtype": "crosswalk", "one_way": "no", "participant:pedestrian": "yes"}
        crosswalk = self._writer.lanelet(left, right, **tags)
        self._writer.regulation("crosswalk", [("refers", crosswalk)], arm.approaches)
        return crosswalk

    def _stop_line(self, arm: _Arm) -> int:
        ends = [arm.at(SETBACK_M + 5.5, across) for across in (0, arm.half_width)]
        return self._writer.way(self._lifted(ends), type="stop_line")

    def _stop_sign(self, arm: _Arm) -> None:
        ends = [arm.at(SETBACK_M + 5.5, arm.half_width + across) for across in (1.3, 0.6)]
        sign = self._writer.way(
            self._lifted(ends[:: self._side], 2.0), type="traffic_sign", subtype="stop_sign"
        )
        members = [("refers", sign), ("ref_line", self._stop_line(arm))]
        self._writer.regulation("traffic_sign", members, arm.approaches)

    def _vehicle_light(self, arm: _Arm) -> None:
        # On the far side of the junction, where a car that waits at the line can see it.
        ends = [arm.at(-SETBACK_M, arm.half_width / 2 + across) for across in (0.6, -0.6)]
        base = self._lifted(ends[:: self._side], 5.2)
        bulbs = base[0] + np.outer([1 / 6, 1 / 2, 5 / 6], base[1] - base[0]) + (0, 0, 0.225)
        members = write_head(self._writer, base, 0.45, bulbs, ("green", "yellow", "red"))
        members.append(("ref_line", self._stop_line(arm)))
        # The stop line is on the approach, but Autoware looks for lights on junction lanelets too.
        lanelets = [*arm.approaches, *(movement.lanelet for movement in arm.movements)]
        self._writer.regulation("traffic_light", members, lanelets)

    def _pedestrian_light(self, arm: _Arm, crosswalk: int) -> None:
        members = []
        for kerb in (-1, 1):
            ends = [arm.at(SETBACK_M + out, kerb * (arm.half_width + 1.6)) for out in (3.8, 4.2)]
            base = self._lifted(ends[:: kerb * self._side], 2.5)
            bulbs = base.mean(axis=0) + np.outer([0.6, 0.2], (0, 0, 1))
            members += write_head(self._writer, base, 0.8, bulbs, ("red", "green"))
        self._writer.regulation("traffic_light", members, [crosswalk])
