"""The map, the signals and the actors as rviz markers."""

import functools
import itertools
from collections.abc import Iterable

import numpy as np
from builtin_interfaces.msg import Time
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from awsim_py.core.actors import WALKS, ActorKind
from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import Pose
from awsim_py.core.snapshot import Snapshot
from awsim_py.maps.network import RoadNetwork
from awsim_py.ros.messages.cdr_template import TEMPLATES_KEPT, CdrTemplate
from awsim_py.ros.messages.common import MAP, box_poses, header, point, vector
from awsim_py.ros.streams import Message
from awsim_py.scene.signal_bars import DOT_M, SignalBars
from awsim_py.settings.root import BASE_LINK
from awsim_py.vehicle.settings import VehicleSettings

_EGO_HEIGHT_M, _ALPHA = 1.6, 0.8
_CLEARING = {"id": 0, "pose": (0, 0, 0, 0, 0, 0, 1), "scale": (0, 0, 0), "color": (0, 0, 0, 0)}
"""The numbers of the first marker, which deletes those of actors that have left."""
_COLOURS = np.where(WALKS[:, None], (0.9, 0.3, 0.7, _ALPHA), (0.2, 0.55, 1.0, _ALPHA))
"""(kinds, 4) RGBA."""
_COLOURS[ActorKind.BICYCLE, :3] = 0.35, 0.85, 0.3
_COLOURS[ActorKind.MOTORCYCLE, :3] = 0.15, 0.8, 0.85


class MapMarkers:
    """What never changes. Stamps are zero, which rviz takes as "the latest transform"."""

    def __init__(self, network: RoadNetwork) -> None:
        self._network = network

    def around(self, vehicle: VehicleSettings) -> Message:
        ego = _marker("ego", Marker.CUBE, (1.0, 0.55, 0.1), BASE_LINK)
        ego.frame_locked, ego.scale = True, vector((vehicle.length, vehicle.width, _EGO_HEIGHT_M))
        ego.pose.position = point((vehicle.centre_offset, 0, _EGO_HEIGHT_M / 2))
        return MarkerArray(markers=[*self._roads, ego])

    @functools.cached_property
    def _roads(self) -> list[Message]:
        """Kept from the warm-up, as a town's would hold up the first tick by several steps."""
        network = self._network
        bounds, crosswalks = (
            [line.points for strip in strips for line in (strip.left, strip.right)]
            for strips in (network.roadway, network.crosswalks)
        )
        lines = [
            _lines("lanes", bounds, (0.8, 0.8, 0.8)),
            _lines("crosswalks", crosswalks, (0.9, 0.8, 0.2)),
            _lines("stop_lines", [line.points for line in network.stop_lines], (0.9, 0.2, 0.2)),
        ]
        return [marker for marker in lines if marker.points]


def actor_markers(snapshot: Snapshot, stamp: Time) -> bytes:
    actors = snapshot.actors
    values = {
        "id": actors["id"],
        "pose": box_poses(actors),
        "scale": actors["size"],
        "color": _COLOURS[actors["kind"]],
    }
    values = {key: np.concatenate([[_CLEARING[key]], rows]) for key, rows in values.items()}
    return _actors(len(actors)).fill(stamp, values)


@functools.lru_cache(TEMPLATES_KEPT)
def _actors(count: int) -> CdrTemplate:
    clearing = Marker(header=header(Time(), MAP), action=Marker.DELETEALL)
    boxes = [_marker("actors", Marker.CUBE, (0.0, 0.0, 0.0))] * count
    return CdrTemplate(MarkerArray(markers=[clearing, *boxes]))


class SignalMarkers:
    def __init__(self, network: RoadNetwork) -> None:
        self._bars, self._aspects = SignalBars(network), b""
        self._colours = np.ones((len(self._bars.dots), 4), np.float32)

    def __call__(self, snapshot: Snapshot, stamp: Time) -> bytes:
        if (aspects := snapshot.aspects.tobytes()) != self._aspects:
            self._colours[:, :3] = self._bars.dot_colours(snapshot.aspects) / 255
            self._aspects = aspects
        return self._template.fill(stamp, {"colors": self._colours})

    @functools.cached_property
    def _template(self) -> CdrTemplate:
        marker = _marker("signals", Marker.SPHERE_LIST, (1.0, 1.0, 1.0))
        marker.scale, marker.points = vector([DOT_M] * 3), list(map(point, self._bars.dots))
        marker.colors = [ColorRGBA()] * len(marker.points)
        return CdrTemplate(MarkerArray(markers=[marker] if marker.points else []))


def ray_markers(pose: Pose, ends: Floats, stamp: Time) -> Message:
    """Lines from a sensor to (n, 3) points in its frame."""
    ends = ends @ pose.rotation.T + pose.position
    marker = _lines("rays", (np.array([pose.position, end]) for end in ends), (1.0, 0.2, 0.2))
    marker.header.stamp, marker.scale.x = stamp, 0.01
    return MarkerArray(markers=[marker])


def _marker(
    name: str, shape: int, colour: tuple[float, float, float], frame_id: str = MAP
) -> Message:
    red, green, blue = colour
    return Marker(
        header=header(Time(), frame_id),
        ns=name,
        type=shape,
        color=ColorRGBA(r=red, g=green, b=blue, a=_ALPHA),
    )


def _lines(name: str, lines: Iterable[Floats], colour: tuple[float, float, float]) -> Message:
    marker = _marker(name, Marker.LINE_LIST, colour)
    marker.scale.x = 0.12
    marker.points = [
        point(end) for line in lines for segment in itertools.pairwise(line) for end in segment
    ]
    return marker
