"""60 m of road along x, with two signal heads whose places are known."""

import functools
from typing import NamedTuple

import numpy as np
from networks import LOCAL, lanelet, saved

from awsim_py.maps.lanelet2.writer import MapWriter

BULBS = {
    "green": (50, 0.4, 5.6),
    "yellow": (50, 0, 5.6),
    "red": (50, -0.4, 5.6),
    "left": (50, 0.4, 5.2),
    "straight": (50, 0, 5.2),
    "right": (50, -0.4, 5.2),
}
"""Of the head over the road, which faces the traffic. The last three are arrows."""


class Signalled(NamedTuple):
    path: object
    light: int
    overhead: int
    turned_away: int
    """A pedestrians' head beside the road, which shows the traffic its back."""


@functools.cache
def signalled():
    writer = MapWriter(LOCAL)
    road = lanelet(writer, [(0, 0), (60, 0)])
    stop = writer.way(np.array([(40, 1.7, 0), (40, -1.7, 0)]), type="stop_line")
    overhead = writer.way(np.array([(50, 0.6, 5), (50, -0.6, 5)]), type="traffic_light")
    tags = [{"color": name} for name in list(BULBS)[:3]]
    tags += [{"color": "green", "arrow": name} for name in list(BULBS)[3:]]
    bulbs = writer.way(np.array(list(BULBS.values())), tags, type="light_bulbs")
    members = [("refers", overhead), ("light_bulbs", bulbs), ("ref_line", stop)]
    light = writer.regulation("traffic_light", members, [road])
    away = writer.way(np.array([(45, 3.8, 3), (45, 4.2, 3)]), type="traffic_light")
    writer.regulation("traffic_light", [("refers", away)], [])
    return Signalled(saved(writer.to_xml()), light, overhead, away)
