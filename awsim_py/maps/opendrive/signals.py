"""Traffic lights, stop signs and give-way signs as regulatory elements."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.builder import MapBuilder
from awsim_py.maps.lanelet2.sizes import MAX_WIDTH_M
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.approaches import Approach, Approaches, Posted
from awsim_py.maps.opendrive.crossings import Crosswalk
from awsim_py.maps.opendrive.model import RoadModel
from awsim_py.maps.opendrive.pieces import Piece
from awsim_py.maps.opendrive.sampling import RoadError
from awsim_py.maps.opendrive.signal_kinds import Meaning, meaning_of

_UP = np.array([0.0, 0.0, 1.0])
_LOWEST_M = 2.2
"""Many files give the foot of a signal's pole, and not the height of its head."""
_BULB_M = 0.35
_ONE_HEAD_M = 1.5
"""Some files have a signal for each bulb."""
_AT_CROSSWALK_M = 8.0
_SIGNS = {Meaning.STOP: "stop_sign", Meaning.YIELD: "yield_sign"}


class SignalWriter:
    def __init__(self, builder: MapBuilder, model: RoadModel, ignored: Notes) -> None:
        self._builder, self._model, self._ignored = builder, model, ignored
        self.lights: dict[str, list[int]] = defaultdict(list)
        """For each signal's id, the regulatory elements that it is a head of."""
        self.rules: dict[Piece, Meaning] = {}
        """What each approach obeys."""
        self._built: set[Posted] = set()
        self._posted: dict[Meaning, list[Posted]] = defaultdict(list)
        for road in model.roads.values():
            for signal in road.signals:
                self._posted[meaning_of(signal)].append(Posted(road, signal))
        for _, signal in self._posted[Meaning.OTHER]:
            ignored.add(
                "Signs of these types are not obeyed", signal.type.removeprefix("-1") or signal.name
            )

    def write(self, approaches: Approaches, crosswalks: Sequence[Crosswalk]) -> None:
        for approach in approaches.of(self._posted[Meaning.LIGHT]):
            self._traffic_light(approach)
        for meaning in _SIGNS:
            for approach in approaches.of(self._posted[meaning]):
                # At a traffic light, signs count only while it is off.
                if self.rules.keys().isdisjoint(approach.pieces):
                    self._sign(approach, meaning)
        self._pedestrian_lights(crosswalks)

    def _traffic_light(self, approach: Approach) -> None:
        heads: list[list[Floats]] = []
        for place in self._places(approach):
            head = next((x for x in heads if np.linalg.norm(x[0] - place) < _ONE_HEAD_M), None)
            if head is None:
                heads.append(head := [])
            head.append(place)
        members = [("ref_line", self._builder.line(approach.line, type="stop_line"))]
        for head in heads:
            is_wide = np.ptp(head, axis=0)[:2].max() > _BULB_M
            foot, colours = np.mean(head, axis=0), ("green", "yellow", "red")
            members += self._head(foot, approach.forward, colours, is_wide)
        # The stop line is on the approach, but Autoware looks for lights on junction lanelets too.
        beyond = [x for piece in approach.pieces for x in piece.successors if x.road.junction]
        lanelets = dict.fromkeys(piece.lanelet for piece in (*approach.pieces, *beyond))
        light = self._builder.regulation("traffic_light", members, lanelets)
        for _, signal in approach.signals:
            self.lights[signal.id].append(light)
        self.rules |= dict.fromkeys(approach.pieces, Meaning.LIGHT)

    def _sign(self, approach: Approach, meaning: Meaning) -> None:
        half = 0.35 * np.cross(approach.forward, _UP)
        tags = {"type": "traffic_sign", "subtype": _SIGNS[meaning]}
        members = [
            ("refers", self._builder.line(np.array([place - half, place + half]), **tags))
            for place in self._places(approach)
        ]
        if meaning is Meaning.STOP:
            members.append(("ref_line", self._builder.line(approach.line, type="stop_line")))
        self._builder.regulation("traffic_sign", members, (x.lanelet for x in approach.pieces))
        self.rules |= dict.fromkeys(approach.pieces, meaning)

    def _pedestrian_lights(self, crosswalks: Sequence[Crosswalk]) -> None:
        kerbs = cKDTree(np.reshape([crosswalk.ends for crosswalk in crosswalks], (-1, 3)))
        found = defaultdict(list)
        for posted in self._posted[Meaning.PEDESTRIAN_LIGHT]:
            distance, kerb = kerbs.query(place := self._place(posted))
            if distance < _AT_CROSSWALK_M:
                found[kerb // 2].append((posted.signal.id, place, kerb % 2))
            else:
                self._ignored.add(
                    "Pedestrian lights at no crosswalk are not built", posted.signal.id
                )
        for index, signals in found.items():
            crosswalk, members = crosswalks[index], []
            for _, place, kerb in signals:
                walk = (crosswalk.ends[kerb] - crosswalk.ends[1 - kerb]) * (1, 1, 0)
                walk /= np.linalg.norm(walk)
                # It stands behind the pole that it may share with the vehicles' light.
                members += self._head(place + 0.5 * walk, walk, ("green", "red"), False)
            light = self._builder.regulation("traffic_light", members, [crosswalk.lanelet])
            for signal, _, _ in signals:
                self.lights[signal].append(light)

    def _head(
        self, foot: Floats, view: Floats, colours: Sequence[str], is_wide: bool
    ) -> list[tuple[str, int]]:
        """`view` is the way that its road users look. The last colour is at the top or the left."""
        rightward, count = np.cross(view, _UP), len(colours)
        width, height = (count * _BULB_M, _BULB_M) if is_wide else (_BULB_M, count * _BULB_M)
        steps = (np.arange(count) - (count - 1) / 2) * _BULB_M
        places = foot + height / 2 * _UP + np.outer(steps, -rightward if is_wide else _UP)
        bulbs = [(place, {"color": colour}) for place, colour in zip(places, colours, strict=True)]
        base = foot + np.outer((-width / 2, width / 2), rightward)
        return self._builder.signal_head(base, height, bulbs)

    def _places(self, approach: Approach) -> list[Floats]:
        """Where its signals stand. One that faces another approach already is repeated here."""
        fresh = [posted for posted in approach.signals if posted not in self._built]
        self._built.update(fresh)
        kerbward = -1 if approach.pieces[0].road.left_hand else 1
        beside = approach.line[int(kerbward > 0)] + kerbward * np.cross(approach.forward, _UP)
        return [self._place(posted) for posted in fresh] or [beside + _LOWEST_M * _UP]

    def _place(self, posted: Posted) -> Floats:
        """(3,) m: the middle of its lower edge."""
        road, signal = posted
        position = signal.position

        def above(name: str, s: float, t: float) -> Floats:
            on = self._model.roads.get(name, road)
            ground = on.surface.points(np.array([min(max(s, 0), on.length)]), np.array([t]))[0]
            return np.asarray(ground + max(signal.z_offset, _LOWEST_M) * _UP)

        own = above(road.id, signal.placement.s, signal.t)
        place = above(*position) if isinstance(position, tuple) else position
        place = own if place is None else place
        if (
            not np.abs(place - above(road.id, signal.placement.s, 0)).max() <= MAX_WIDTH_M
            or signal.z_offset > MAX_WIDTH_M
        ):
            raise RoadError(
                road,
                f"has the signal {signal.id} beyond the limit of {MAX_WIDTH_M} m from it. "
                "Check its position",
            )
        return place
