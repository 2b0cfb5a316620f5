"""A row of dots on each signal's stop line, in the colour that it shows, for viewers."""

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.snapshot import ARROWS, Aspect
from awsim_py.maps import polyline
from awsim_py.maps.network import RoadNetwork, TrafficLight

DOT_M = 0.5

_COLOURS = {Aspect.GREEN: (20, 220, 90), Aspect.AMBER: (255, 185, 0), Aspect.RED: (240, 30, 30)}
_DARK, _ARROW = (70, 70, 70), (20, 200, 220)


class SignalBars:
    def __init__(self, network: RoadNetwork) -> None:
        rows = [_dots(light) for light in network.traffic_lights]
        self.dots: Floats = np.concatenate([np.zeros((0, 3)), *rows])
        """(n, 3) m, map frame."""
        self._lights = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        self._colours = np.array([_colour(Aspect(bits)) for bits in range(2 * Aspect.FLASHING)])

    def dot_colours(self, aspects: Ints) -> Ints:
        """(n, 3) RGB. A red light with a green arrow is cyan."""
        return np.asarray(self._colours[aspects[self._lights]])


def _dots(light: TrafficLight) -> Floats:
    """One without a stop line has a dot at each of its heads."""
    if light.stop_line:
        return np.asarray(
            polyline.resampled(light.stop_line.points, DOT_M) + np.array([0, 0, DOT_M / 2])
        )
    return np.reshape([head.base.points.mean(axis=0) for head in light.heads], (-1, 3))


def _colour(aspect: Aspect) -> tuple[int, int, int]:
    if aspect & ARROWS and not aspect & Aspect.GREEN:
        return _ARROW
    return next((colour for bulb, colour in _COLOURS.items() if aspect & bulb), _DARK)
