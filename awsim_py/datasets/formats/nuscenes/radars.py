"""A recording's radar frames, and nuScenes' files of them."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.geometry import Pose
from awsim_py.datasets.formats.nuscenes.can_bus import read_motion
from awsim_py.datasets.formats.reading import Recorded
from awsim_py.datasets.frames import cloud_points, pose_of
from awsim_py.sensors.radar.publications import CLOUD_TOPIC
from awsim_py.sensors.radar.sensor import RadarSettings
from awsim_py.settings.root import Frame, Settings

_POINT = np.dtype(
    [
        *((axis, "<f4") for axis in "xyz"),
        ("dyn_prop", "i1"),
        ("id", "<i2"),
        *((name, "<f4") for name in ("rcs", "vx", "vy", "vx_comp", "vy_comp")),
        *((name, "i1") for name in ("is_quality_valid", "ambig_state", "x_rms", "y_rms")),
        *((name, "i1") for name in ("invalid_state", "pdh0", "vx_rms", "vy_rms")),
    ]
)
_ONCOMING, _STATIONARY, _MOVING = 2, 1, 0
_STILL_M_S = 0.3
_UNAMBIGUOUS, _UNLIKELY_FALSE = 3, 1


class RadarFrame(NamedTuple):
    sensor: str
    stamp_ns: int
    ego: Pose
    mount: Pose
    points: Records
    """In the fields of nuScenes' files."""

    @property
    def points_in_map(self) -> Floats:
        """(n, 3)."""
        pose, points = self.ego @ self.mount, np.column_stack([self.points[axis] for axis in "xyz"])
        return np.asarray(pose.position + points @ pose.rotation.T)

    def save(self, path: Path) -> None:
        """The devkit takes a point of NaN for an empty frame, and needs a byte after the last."""
        points = self.points
        if not len(points):
            points = np.zeros(1, _POINT)
            points["x"] = np.nan
        types = [_POINT[name] for name in _POINT.names or ()]
        lines = [
            "# .PCD v0.7 - Point Cloud Data file format",
            "VERSION 0.7",
            f"FIELDS {' '.join(_POINT.names or ())}",
            f"SIZE {' '.join(str(kind.itemsize) for kind in types)}",
            f"TYPE {' '.join(kind.kind.upper() for kind in types)}",
            f"COUNT {' '.join('1' * len(types))}",
            f"WIDTH {len(points)}",
            "HEIGHT 1",
            "VIEWPOINT 0 0 0 1 0 0 0",
            f"POINTS {len(points)}",
            "DATA binary\n",
        ]
        path.write_bytes("\n".join(lines).encode() + points.tobytes() + b"\n")


class RadarFrames:
    """Radars keep their own time, so a sample takes the frame of each that is nearest to it."""

    def __init__(self, recorded: Recorded) -> None:
        self._recorded = recorded
        radars = {
            name: RadarSettings.model_validate(values)
            for name, values in recorded.settings["sensors"].items()
            if values["kind"] == "radar" and values["enabled"]
        }
        self._motion: Records = read_motion(recorded) if radars else np.zeros(0)
        topics = {f"{one.namespace_of(name)}/{CLOUD_TOPIC}": name for name, one in radars.items()}
        self._names = {topic: topics[topic] for topic in topics if topic in recorded.topics}
        self.radars = {name: radars[name] for name in self._names.values() if len(self._motion)}
        """Those that have frames, and the ego's poses to go with them."""
        step_s = recorded.settings["clock"]["fixed_timestep"]
        self._reach_ns = {name: (1 / radars[name].output_hz + step_s) * 1e9 for name in self.radars}
        self._waiting = {name: deque[RadarFrame]() for name in self.radars}
        self._frames = self._read()

    def up_to(self, stamp_ns: int) -> Iterator[tuple[RadarFrame, bool]]:
        """Those not yet given, as far as a sample's, each with whether it is the sample's own."""
        for frame in self._frames:
            self._waiting[frame.sensor].append(frame)
            if frame.stamp_ns > stamp_ns + max(self._reach_ns.values()):
                break
        for name, waiting in self._waiting.items():
            near = [one for one in waiting if abs(one.stamp_ns - stamp_ns) <= self._reach_ns[name]]
            own = min(near, key=lambda one: abs(one.stamp_ns - stamp_ns), default=None)
            while waiting and waiting[0].stamp_ns <= (own.stamp_ns if own else stamp_ns):
                yield waiting[0], waiting.popleft() is own

    def rest(self) -> Iterator[RadarFrame]:
        for waiting in self._waiting.values():
            yield from waiting
        yield from self._frames

    def _read(self) -> Iterator[RadarFrame]:
        if not self.radars:
            return
        frames = {
            name: Frame(**values) for name, values in self._recorded.settings["frames"].items()
        }
        kit = Settings.model_construct(frames=frames)
        rows = dict(zip(self._motion["utime"].tolist(), self._motion, strict=True))
        for topic, _, cloud in self._recorded.messages(*self._names):
            name, stamp_ns = self._names[topic], cloud.header.stamp.sec * 10**9
            stamp_ns += cloud.header.stamp.nanosec
            # Another recorder may have lost the pose.
            if (row := rows.get(stamp_ns // 1000)) is not None:
                ego, points = pose_of([*row["pos"], *row["xyzw"]]), _points(cloud_points(cloud))
                yield RadarFrame(name, stamp_ns, ego, kit.mount(self.radars[name].frame_id), points)


def _points(detections: Records) -> Records:
    """They keep their heights, or on a slope they would pass under the boxes."""
    points = np.zeros(len(detections), _POINT)
    cos, sin = np.cos(detections["azimuth"]), np.sin(detections["azimuth"])
    points[["x", "y", "z"]] = detections[["x", "y", "z"]]
    rate, ground_rate = detections["range_rate"], detections["ground_range_rate"]
    points["vx"], points["vy"] = rate * cos, rate * sin
    points["vx_comp"], points["vy_comp"] = ground_rate * cos, ground_rate * sin
    ways = np.digitize(ground_rate, (-_STILL_M_S, _STILL_M_S))
    points["dyn_prop"] = np.array([_ONCOMING, _STATIONARY, _MOVING])[ways]
    points["id"], points["rcs"] = np.arange(len(points)), detections["rcs"]
    points["is_quality_valid"], points["ambig_state"] = True, _UNAMBIGUOUS
    points["pdh0"] = _UNLIKELY_FALSE
    return points
