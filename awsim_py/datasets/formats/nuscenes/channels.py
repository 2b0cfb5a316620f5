"""nuScenes' names for a recording's sensors, and the moments that are its key frames."""

import logging
import math
from collections.abc import Iterable, Iterator

from awsim_py.datasets.formats.pairing import stamp_of, with_late_pictures
from awsim_py.datasets.formats.reading import Moment, Recorded
from awsim_py.sensors.radar.sensor import place_of

KEY_FRAME_NS = 499_000_000

logger = logging.getLogger(__name__)


def channels(recorded: Recorded, radars: Iterable[str] = ()) -> dict[str, str]:
    """By sensor, and each its own: of `lidar_top` and `top`, the second is LIDAR_TOP_2."""
    usual = {name: f"LIDAR_{name.upper().removeprefix('LIDAR_')}" for name in recorded.lidars}
    usual |= {name: f"CAM_{name.upper().removeprefix('CAMERA_')}" for name in recorded.cameras}
    usual |= {name: f"RADAR_{place_of(name).upper().removeprefix('RADAR_')}" for name in radars}
    usual[recorded.main_lidar] = "LIDAR_TOP"
    if recorded.cameras and "CAM_FRONT" not in usual.values():
        front = "camera" if "camera" in recorded.cameras else next(iter(recorded.cameras))
        usual[front] = "CAM_FRONT"
    found: dict[str, str] = {}
    for name in sorted(usual, key=lambda name: name != recorded.main_lidar):
        channel, number = usual[name], 1
        while channel in found.values() or (number > 1 and channel in usual.values()):
            number += 1
            channel = f"{usual[name]}_{number}"
        if number > 1:
            logger.info("%s is the channel %s, as %s is taken.", name, channel, usual[name])
        found[name] = channel
    return found


def key_frames(recorded: Recorded, gap_ns: int = KEY_FRAME_NS) -> Iterator[tuple[Moment, bool]]:
    """Each moment, and whether it is a key frame. Those have the main LiDAR and every camera."""
    needed, last_ns = {recorded.main_lidar, *recorded.cameras}, -math.inf
    for moment in with_late_pictures(recorded):
        is_key = needed <= moment.keys() and stamp_of(moment) - last_ns >= gap_ns
        last_ns = stamp_of(moment) if is_key else last_ns
        yield moment, is_key
