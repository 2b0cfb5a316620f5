"""Random pedestrians on the footpaths, and scripted ones on their own lines."""

import logging
import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Bools, Floats, Ints, Record, Records
from awsim_py.core.errors import InputError
from awsim_py.core.state import Stateful
from awsim_py.maps import polyline
from awsim_py.maps.surface import KERB_HEIGHT_M, RoadSurface
from awsim_py.traffic.network.footpaths import Footpaths
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.pedestrians.walking import DISC, WALKER, Street, turn_towards, walk
from awsim_py.traffic.settings import ScriptedPedestrian
from awsim_py.traffic.vehicles.driving import MOTION
from awsim_py.traffic.vehicles.obstacles import Obstacle

_ABOUT_TURN_S = 0.5
_FURTHEST_FROM_ROAD_M = 200.0
WARNING_S = 3.0
"""Vehicles stop for where a scripted pedestrian will be within this time."""
_USUAL_SIZE = np.array(ACTOR_CLASSES[ActorKind.PEDESTRIAN].size)
_CHILDREN = 1 / 8
_STOUTEST = 1.01
"""Of the usual girth. Two such boxes just fit into `walking.PERSONAL_SPACE_M`."""

logger = logging.getLogger(__name__)


class _Script:
    def __init__(self, settings: ScriptedPedestrian, surface: RoadSurface) -> None:
        self._settings = settings
        for point in settings.points:
            if not surface.outline.dwithin(shapely.Point(point), _FURTHEST_FROM_ROAD_M):
                raise InputError(
                    f"traffic.scripted_pedestrians: {point[0]:g}, {point[1]:g} is more than "
                    f"{_FURTHEST_FROM_ROAD_M:g} m from any road. Give map x and y."
                )
        plan = polyline.densified(np.array(settings.points, float), 0.5)
        line = np.column_stack([plan, surface.nearest_height(plan)])
        on_road = surface.height_under(line)
        line[:, 2] = np.where(np.isnan(on_road), line[:, 2] + KERB_HEIGHT_M, on_road)
        self.line, self._stations = line, polyline.stations(plan)

    def position(self, time_s: float) -> Floats:
        walking_s = self._stations[-1] / self._settings.speed
        if self._settings.back_and_forth:
            leg, time_s = divmod(time_s, walking_s + _ABOUT_TURN_S)
            time_s = walking_s - time_s if leg % 2 else time_s
        return np.array(
            [np.interp(time_s * self._settings.speed, self._stations, axis) for axis in self.line.T]
        )


class Pedestrians(Stateful):
    STATE = ("_walkers", "motions")

    def __init__(
        self,
        paths: Footpaths,
        surface: RoadSurface,
        count: int,
        scripted: Sequence[ScriptedPedestrian],
        ids: Iterator[int],
        rng: np.random.Generator,
    ) -> None:
        self.paths = paths
        self._scripts = [_Script(settings, surface) for settings in scripted]
        starts = _starting_nodes(paths, count, rng)
        if len(starts) < count:
            logger.warning(
                "The map holds %d of the %d pedestrians that were asked for.", len(starts), count
            )
        self._walkers = walkers = np.zeros(len(starts), WALKER)
        walkers["source"], walkers["target"] = starts.T
        walkers["random"], walkers["crossing"] = rng.integers(2**63, size=len(starts)), NONE
        sizes, walkers["pace"] = _builds(len(starts), rng)

        here = [
            *paths.nodes["point"][starts[:, 0]],
            *(script.position(0) for script in self._scripts),
        ]
        there = [
            *paths.nodes["point"][starts[:, 1]],
            *(script.position(0.1) for script in self._scripts),
        ]
        self.motions = np.zeros(len(here), MOTION)
        for motion, start, toward in zip(self.motions, here, there, strict=True):
            motion["start"] = motion["end"] = (*start, 0.0, math.atan2(*(toward - start)[1::-1]))
            motion["id"] = next(ids)
            motion["kind"] = ActorKind.PEDESTRIAN
            motion["size"] = _USUAL_SIZE
        self.motions["size"][: len(starts)] = sizes

    def remove(self, number: int, crossings: Records) -> None:
        """Whoever has this id. `crossings` is the CROSSING rows, which count those on them."""
        for row in np.flatnonzero(self.motions["id"] == number).tolist():
            if row >= len(self._walkers):  # Each script keeps its row, out of everybody's way.
                self.motions["id"][row], self.motions["end"][row] = 0, np.inf
                continue
            if (crossing := self._walkers["crossing"][row]) != NONE:
                crossings["walkers"][crossing] -= 1
            self._walkers, self.motions = (
                np.delete(self._walkers, row),
                np.delete(self.motions, row),
            )

    def scripted_points(self) -> Iterator[Floats]:
        """(3,) m, close together along the lines of the scripted pedestrians."""
        for script in self._scripts:
            yield from script.line[::4]

    def obstacles(self, time_s: float) -> Iterator[Obstacle]:
        """The scripted pedestrians, and the ground that they are about to cover."""
        for script, _ in self._scripted():
            now, soon = script.position(time_s), script.position(time_s + WARNING_S)
            length = math.dist(now[:2], soon[:2]) + 1.0
            yaw = math.atan2(*(soon - now)[1::-1])
            yield Obstacle((now + soon) / 2, yaw, length, 1.0, kind=ActorKind.PEDESTRIAN)

    def decide(
        self,
        crossings: Records,
        may_walk: Bools,
        obstacles: Sequence[Obstacle],
        time_s: float,
        interval_s: float,
    ) -> None:
        for script, motion in self._scripted():
            motion["start"] = motion["end"]
            motion["travelled"] += motion["distance"]
            motion["end"][:3] = script.position(time_s + interval_s)
            dx, dy = (motion["end"] - motion["start"])[:2]
            motion["distance"] = math.hypot(dx, dy)
            motion["speed"] = motion["distance"] / interval_s
            dx, dy, _ = script.position(time_s + _ABOUT_TURN_S + interval_s) - motion["end"][:3]
            if dx or dy:
                turn_towards(motion, math.atan2(dy, dx), interval_s)
        if len(self._walkers):
            discs = np.array([disc for obstacle in obstacles for disc in _discs(obstacle)], DISC)
            street = Street(crossings, may_walk, discs)
            walk(self.paths, street, self._walkers, self.motions, interval_s)

    def _scripted(self) -> Iterator[tuple[_Script, Record]]:
        """Those that have not been removed, each with its MOTION row."""
        rows = enumerate(self._scripts, len(self._walkers))
        return ((script, self.motions[row]) for row, script in rows if self.motions["id"][row])


def _builds(count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """(count, 3) sizes in m, and (count,) paces in m/s."""
    adults, children = rng.triangular(1.55, 1.7, 1.9, count), rng.uniform(1.1, 1.4, count)
    scales = np.where(rng.random(count) < _CHILDREN, children, adults) / _USUAL_SIZE[2]
    girths = np.minimum(scales * rng.uniform(0.94, 1.06, count), _STOUTEST)
    # Legs swing as pendulums do, so a pace goes with the root of their length.
    paces = rng.uniform(1.1, 1.5, count) * np.sqrt(scales)
    return np.column_stack([girths, girths, scales]) * _USUAL_SIZE, paces


def _discs(box: Obstacle) -> list[tuple[float, float, float]]:
    """x, y and radius of discs that cover the box."""
    count = math.ceil(2 * box.length / box.width)
    radius = math.hypot(box.width, box.length / count) / 2
    offsets = [((number + 0.5) / count - 0.5) * box.length for number in range(count)]
    x, y, _ = box.position
    return [(x + at * math.cos(box.yaw), y + at * math.sin(box.yaw), radius) for at in offsets]


def _starting_nodes(paths: Footpaths, count: int, rng: np.random.Generator) -> Ints:
    """(n, 2) nodes to start at and to head for, on pavements and at least 2 m apart."""
    nodes = paths.nodes
    starts: list[tuple[int, int]] = []
    taken: list[Floats] = []
    for node in rng.permutation(np.flatnonzero(nodes["crossing"] == NONE)):
        if len(starts) == count:
            break
        neighbours = paths.neighbours[slice(*nodes["links"][node])]
        is_crowded = (
            taken and np.linalg.norm(np.array(taken) - nodes["point"][node], axis=1).min() < 2
        )
        if neighbours.size and not is_crowded:
            starts.append((node, rng.choice(neighbours)))
            taken.append(nodes["point"][node])
    return np.array(starts, int).reshape(-1, 2)
