"""The cockpit's own light copies of the sensors. The real ones never wait for it."""

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.geometry import Pose
from awsim_py.core.snapshot import Snapshot
from awsim_py.scene.world import World
from awsim_py.sensors.camera import Camera, CameraSettings
from awsim_py.sensors.lidar.sensor import Lidar
from awsim_py.settings.root import Settings

_WIDTH = 480
_MOST_POINTS = 30_000


class Previews:
    """Of the kit's first LiDAR, first camera and all radars. One that is off shows nothing."""

    def __init__(self, settings: Settings, world: World) -> None:
        firsts = {sensor.kind: name for name, sensor in reversed(settings.enabled_sensors.items())}
        sensors, self._lidar, self._camera = dict(settings.sensors), None, None
        if name := firsts.get("lidar"):
            sensors[name] = sensors[name].model_copy(
                update={"distortion": False, "tracer": "packets", "packets": "none"}
            )
        if name := firsts.get("camera"):
            sensors[name] = _smaller(sensors[name])
        for name in filter(None, (firsts.get("lidar"), firsts.get("camera"))):
            sensor = settings.model_copy(update={"sensors": sensors}).build_sensor(name, world)
            self._lidar = sensor if isinstance(sensor, Lidar) else self._lidar
            self._camera = sensor if isinstance(sensor, Camera) else self._camera
        self._radars = [
            settings.build_sensor(name, world)
            for name, sensor in settings.enabled_sensors.items()
            if sensor.kind == "radar"
        ]

    def cloud(self, snapshot: Snapshot) -> tuple[Floats, Ints, Pose]:
        """(n, 3) points, their intensities, and the pose of their frame in the map."""
        if not self._lidar or self._lidar.site.name in snapshot.silent:
            return np.zeros((0, 3), np.float32), np.zeros(0), snapshot.ego.pose
        points = self._lidar.read([snapshot]).points
        # An odd stride goes through all the channels.
        points = points[:: len(points) // _MOST_POINTS | 1]
        return (
            np.column_stack([points[axis] for axis in "xyz"]),
            points["intensity"],
            self._lidar.site.pose(snapshot),
        )

    def detections(self, snapshot: Snapshot) -> tuple[Floats, Floats]:
        """The radars' (n, 3) points in the map, and their range rates over the ground in m/s."""
        points, rates = [np.zeros((0, 3))], [np.zeros(0)]
        for radar in self._radars:
            if radar.site.name not in snapshot.silent:
                found, pose = radar.arrays(radar.read([snapshot])), radar.site.pose(snapshot)
                points.append(pose.position + found["xyz"] @ pose.rotation.T)
                rates.append(found["ground_range_rate"])
        return np.concatenate(points), np.concatenate(rates)

    def picture(self, snapshot: Snapshot) -> Ints | None:
        """(height, width, 3) RGB, or None if the kit has no camera."""
        if not self._camera:
            return None
        stride = max(self._camera.lens.width // _WIDTH, 1)
        picture = self._camera.read([snapshot])["rgb"][::stride, ::stride, ::-1]
        return picture * (self._camera.site.name not in snapshot.silent)


def _smaller(camera: object) -> CameraSettings:
    assert isinstance(camera, CameraSettings)
    height = max(round(camera.height * _WIDTH / camera.width), 1)
    size = {"width": _WIDTH, "height": height} if camera.width > _WIDTH else {}
    return camera.model_copy(update=size | {"outputs": ("rgb",), "samples": 1, "labels": False})
