"""The map's stop signs and traffic lights. No pole stands on a road."""

import math

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Aspect, bulb_aspect
from awsim_py.maps import polyline
from awsim_py.maps.network import Bulb, SignalHead, TrafficLight
from awsim_py.scene.city.mounting import Mounting
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import LAMPS_PER_LIGHT, Mesh
from awsim_py.scene.shapes import UP, box, fan, ring

_LIT = {Aspect.RED: (255, 40, 30), Aspect.AMBER: (255, 185, 20)}
_LIT_GREEN = (20, 255, 170)
_WHITE = (240, 240, 236)
_POLE_M = 0.18
_BULB_RADIUS_M = 0.16
_ARROW = np.array(
    [
        [(1, 0), (0, 0.8), (0, -0.8)],
        [(0, 0.3), (-0.9, 0.3), (-0.9, -0.3)],
        [(0, 0.3), (-0.9, -0.3), (0, -0.3)],
    ]
)
"""(3, 3, 2) triangles in radii, along the way that it points and across."""


class Signs:
    def __init__(self, mounting: Mounting) -> None:
        self._mounting, self._network = mounting, mounting.network

    def mesh(self) -> Mesh:
        parts = []
        for index, light in enumerate(self._network.traffic_lights):
            for head in light.heads:
                parts += self._signal_head(index, light, head)
        # Several regulatory elements may refer to one sign.
        signs = {sign.id: (sign, stop) for stop in self._network.stop_signs for sign in stop.signs}
        for sign, stop in signs.values():
            parts += self._stop_sign(sign.points, self._mounting.facing(sign.points, stop.lanes))
        return Mesh.joined(parts)

    def _signal_head(self, index: int, light: TrafficLight, head: SignalHead) -> list[Mesh]:
        front = self._mounting.facing(head.base.points, light.lanes)
        across = np.cross(UP, front)
        bulbs = head.bulbs or _usual_bulbs(head, across, for_vehicles=bool(light.lanes))
        positions = np.array([bulb.position for bulb in bulbs])
        positions[:, 2] += self._mounting.lift(positions[positions[:, 2].argmin()])
        # The housing is fitted round the bulbs, since maps often draw its own way only roughly.
        middle = positions.mean(axis=0)
        offsets = (positions - middle) @ np.array([across, UP]).T
        low, high = offsets.min(axis=0) - 0.2, offsets.max(axis=0) + 0.2
        back = middle + across * (low[0] + high[0]) / 2 - 0.14 * front
        size = (0.25, high[0] - low[0], high[1] - low[1])
        housing = box(back + low[1] * UP, size, math.atan2(front[1], front[0]))
        parts = [
            Mesh.of(housing, Material.RUBBER, Label.TRAFFIC_LIGHT),
            *self._support(back - 0.2 * front),
        ]
        for bulb, (aside, up) in zip(bulbs, offsets, strict=True):
            aspect = bulb_aspect(bulb.colour, bulb.arrow)
            lamp = index * LAMPS_PER_LIGHT + aspect.bit_length() - 1
            face = _bulb(middle + aside * across + up * UP, across, bulb.arrow)
            colour = _LIT.get(aspect, _LIT_GREEN)
            parts.append(Mesh.of(face, Material.BULB, Label.TRAFFIC_LIGHT, colour, lamp))
        return parts

    def _stop_sign(self, base: Floats, front: Floats) -> list[Mesh]:
        centre = base.mean(axis=0) + 0.35 * UP
        centre[2] += self._mounting.lift(centre)
        across = np.cross(UP, front)
        layers = [
            (ring(centre, 0.41 * across, 0.41 * UP), _WHITE),
            (ring(centre + 0.004 * front, 0.38 * across, 0.38 * UP), None),
            (ring(centre + 0.008 * front, 0.36 * across, 0.08 * UP, 4), _WHITE),
        ]
        faces = [Mesh.of(fan(rim), Material.SIGN, Label.SIGN, colour) for rim, colour in layers]
        return [*faces, *self._support(centre - 0.12 * front)]

    def _support(self, point: Floats) -> list[Mesh]:
        """A pole under the point or, over a road, one beside the road with an arm to it."""
        if (foot := self._mounting.foot(point)) is None:
            return []
        site, floor = np.append(foot[:2], point[2]), foot[2]
        pole = box((site[0], site[1], floor), (_POLE_M, _POLE_M, point[2] - floor + 0.1))[:5]
        reach = point - site
        arm = box(
            (point + site) / 2, (math.hypot(*reach), 0.1, 0.1), math.atan2(reach[1], reach[0])
        )
        return [Mesh.of(np.concatenate([pole, arm]), Material.METAL, Label.POLE)]


def _bulb(centre: Floats, rightward: Floats, arrow: str) -> Floats:
    """Triangles of a disc, or of an arrow with a map's `arrow` tag."""
    x, y = ("right" in arrow) - ("left" in arrow), ("up" in arrow) - ("down" in arrow)
    if not x and not y:
        return fan(ring(centre, _BULB_RADIUS_M * rightward, _BULB_RADIUS_M * UP, 10))
    axes = np.array([(x, y), (-y, x)]) / math.hypot(x, y) @ np.array([rightward, UP])
    return np.asarray(centre + _BULB_RADIUS_M * _ARROW @ axes)


def _usual_bulbs(head: SignalHead, across: Floats, for_vehicles: bool) -> tuple[Bulb, ...]:
    """In a row on a wide housing, else in a column with red on top."""
    colours = ("green", "yellow", "red") if for_vehicles else ("green", "red")
    is_wide = polyline.stations(head.base.points)[-1] > 0.9
    step = 0.35 * (across if is_wide else UP)
    first = head.base.points.mean(axis=0) + 0.2 * UP - (step if is_wide else 0)
    return tuple(Bulb(first + k * step, colour, "") for k, colour in enumerate(colours))
