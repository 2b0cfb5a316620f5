"""nuScenes' CAN bus expansion, from the ego's true motion."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from awsim_py.core.arrays import Floats, Records
from awsim_py.datasets.formats.reading import Recorded

STEERING_RATIO = 15.0
"""The steering wheel's angle to the tyres'. The simulated car has only the latter."""

_ODOMETRY = "/awsim/ground_truth/localization/kinematic_state"
_GRAVITY = 9.80665
_SLOWEST_TURN_M_S = 0.1
MOTION = np.dtype(
    [
        ("utime", "i8"),
        ("pos", "f8", 3),
        ("xyzw", "f8", 4),
        ("vel", "f8", 3),
        ("rotation_rate", "f8", 3),
        ("tyre_angle", "f8"),
    ]
)


def read_motion(recorded: Recorded) -> Records:
    """A row for each tick. The pose is in the map, and the rates are in `base_link`."""
    reports = [
        f"{sensor['namespace']}/steering_status"
        for sensor in recorded.settings["sensors"].values()
        if sensor["kind"] == "vehicle_status"
    ]
    rows, steering = [], []
    topics = recorded.topics & {_ODOMETRY, *reports}
    for topic, _, message in recorded.messages(*topics) if _ODOMETRY in topics else ():
        if topic == _ODOMETRY:
            pose, twist = message.pose.pose, message.twist.twist
            turn = (*_xyz(pose.orientation), pose.orientation.w)
            rates = _xyz(twist.linear), _xyz(twist.angular)
            rows.append((_utime(message.header.stamp), _xyz(pose.position), turn, *rates, 0.0))
        else:
            steering.append((_utime(message.stamp), message.steering_tire_angle))
    motion = np.array(rows, MOTION)
    if steering:
        motion["tyre_angle"] = np.interp(motion["utime"], *np.transpose(steering))
    else:
        speed = np.where(
            np.abs(motion["vel"][:, 0]) < _SLOWEST_TURN_M_S, np.inf, motion["vel"][:, 0]
        )
        wheel_base = recorded.settings["ego"]["vehicle"]["wheel_base"]
        motion["tyre_angle"] = np.arctan(wheel_base * motion["rotation_rate"][:, 2] / speed)
    return motion


def write_can_bus(motion: Records, folder: Path, scene: str, key_frame_us: int) -> None:
    """`motion` has the dataset's positions and times, and at least two rows."""
    times, rates = motion["utime"], motion["rotation_rate"]
    accel, turns = _felt_acceleration(motion), np.roll(motion["xyzw"], 1, axis=1)
    wheel = STEERING_RATIO * motion["tyre_angle"]
    # BEVFormer joins a pose's values in the order of its keys, which is that of the alphabet.
    pose = {"accel": accel, "orientation": turns, "pos": motion["pos"], "rotation_rate": rates}
    monitor = {
        "steering": np.degrees(wheel),
        "steering_speed": np.degrees(np.gradient(wheel, (times - times[0]) / 1e6)),
        "vehicle_speed": 3.6 * np.abs(motion["vel"][:, 0]),
        "yaw_rate": np.degrees(rates[:, 2]),
    }
    kinds = {
        "pose": (50, pose | {"vel": motion["vel"]}),
        "ms_imu": (100, {"linear_accel": accel, "q": turns, "rotation_rate": rates}),
        "steeranglefeedback": (100, {"value": wheel}),
        "vehicle_monitor": (2, monitor),
    }
    files: dict[str, Any] = {"meta": {}}
    for name, (hz, columns) in kinds.items():
        # In step with a key frame, so that loaders find a message at each.
        _, rows = np.unique((times - key_frame_us) // (10**6 // hz), return_index=True)
        taken = {key: column[rows].round(6) for key, column in columns.items()}
        lists = {key: column.tolist() for key, column in (taken | {"utime": times[rows]}).items()}
        files[name] = [
            dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)
        ]
        files["meta"][name] = _statistics(times[rows], taken)
    files["route"] = [message["pos"][:2] for message in files["pose"]]
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{scene}_{name}.json").write_text(json.dumps(content, sort_keys=True))


def _felt_acceleration(motion: Records) -> Floats:
    """(n, 3) m/s² in `base_link`. As in nuScenes, a car at rest feels gravity as upward."""
    seconds = (motion["utime"] - motion["utime"][0]) / 1e6
    gravity = Rotation.from_quat(motion["xyzw"]).inv().apply((0, 0, _GRAVITY))
    turning = np.cross(motion["rotation_rate"], motion["vel"])
    return np.asarray(np.gradient(motion["vel"], seconds, axis=0) + turning + gravity)


def _statistics(times: Floats, columns: dict[str, Floats]) -> dict[str, Any]:
    def spread(values: Floats, prefix: str) -> dict[str, float]:
        names = ("max", "mean", "min", "std") if len(values) else ()
        return {f"{prefix}{name}": float(getattr(values, name)()) for name in names}

    seconds = float(times[-1] - times[0]) / 1e6
    return {
        "message_count": len(times),
        "message_freq": (len(times) - 1) / seconds if seconds else 0.0,
        "timespan": seconds,
        "var_stats": {
            key: spread(values, "") | spread(np.diff(values, axis=0), "diff_")
            for key, values in columns.items()
        },
    }


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _utime(stamp: Any) -> int:
    return int(stamp.sec * 10**6 + stamp.nanosec // 1000)
