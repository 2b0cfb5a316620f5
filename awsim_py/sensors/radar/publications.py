"""A radar's messages. Their topics and conventions are those of Nebula's driver for the ARS548."""

from collections.abc import Callable
from typing import Any

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.sensors.publication import Publication
from awsim_py.sensors.radar.objects import YAW_ERROR_RAD
from awsim_py.sensors.radar.presets import Specification
from awsim_py.sensors.radar.reading import RadarReading

CLOUD_TOPIC = "detection_points"
"""In the radar's namespace."""

Fields = dict[str, Any]

_CLASSES = ("UNKNOWN", "CAR", "TRUCK", "BUS", "TRAILER", "MOTORCYCLE", "BICYCLE", "PEDESTRIAN")
"""By their numbers in RadarClassification."""
_LABELS = np.array([_CLASSES.index(ACTOR_CLASSES[kind].autoware) for kind in ActorKind])
_FIRST_VENDOR_CLASS = 32000
"""Of a RadarTrack. Autoware reads its own classes from there on."""
_MEASURED, _PREDICTED = 1, 2
_DYNAMIC, _STATIC = 1, 2
_NO_COVARIANCE = -1.0
_OBJECT_FIELDS = (
    "object_id",
    "measurement_status",
    "movement_status",
    *(
        f"{part}_{axis}"
        for part in ("position", "velocity", "acceleration", "size")
        for axis in "xyz"
    ),
    "orientation",
    "orientation_std",
    "orientation_rate",
    "existence_probability",
)


def publications(
    namespace: str, objects: str, specification: Specification, is_info_due: Callable[[int], bool]
) -> list[Publication[RadarReading]]:
    """`objects` is the setting, and `is_info_due` takes a tick."""
    info = _info(specification)

    def info_if_due(reading: RadarReading) -> Fields | None:
        return info if is_info_due(reading.tick) else None

    def published(
        topic: str, kind: str, fields: Callable[[RadarReading], Any]
    ) -> Publication[RadarReading]:
        is_event = fields is info_if_due
        return Publication(f"{namespace}/{topic}", kind, fields, reliable=False, is_event=is_event)

    found = [
        published("scan_raw", "radar_msgs/msg/RadarScan", _scan),
        published(CLOUD_TOPIC, "sensor_msgs/msg/PointCloud2", lambda reading: reading.detections),
    ]
    if objects == "autoware":
        found += [
            published("radar_info", "autoware_sensing_msgs/msg/RadarInfo", info_if_due),
            published("radar_objects", "autoware_sensing_msgs/msg/RadarObjects", _objects),
        ]
    if objects == "tracks":
        found.append(published("objects_raw", "radar_msgs/msg/RadarTracks", _tracks))
    return found


def _scan(reading: RadarReading) -> Fields:
    found = reading.detections
    returns = {name: found[name] for name in ("range", "azimuth", "elevation")}
    return {
        "returns": returns | {"doppler_velocity": found["range_rate"], "amplitude": found["rcs"]}
    }


def _motion(reading: RadarReading) -> Fields:
    """The columns that a RadarObject and a RadarTrack share."""
    names = ("position", "velocity", "acceleration", "size")
    return {
        name: reading.objects[name]
        for name in (*names, "position_covariance", "velocity_covariance")
    }


def _objects(reading: RadarReading) -> Fields:
    found = reading.objects
    columns = {
        "object_id": found["instance_id"],
        "measurement_status": np.where(found["is_measured"], _MEASURED, _PREDICTED),
        "movement_status": np.where(found["is_moving"], _DYNAMIC, _STATIC),
        "acceleration_covariance": _NO_COVARIANCE,
        "size_covariance": _NO_COVARIANCE,
        "orientation": found["yaw"],
        "orientation_std": YAW_ERROR_RAD,
        "orientation_rate": found["yaw_rate"],
        "existence_probability": found["probability"],
        "classifications.label": _LABELS[found["kind"]],
        "classifications.probability": 1.0,
    }
    return {"objects": _motion(reading) | columns}


def _tracks(reading: RadarReading) -> Fields:
    found = reading.objects
    uuids = np.zeros((len(found), 2), ">u8")
    uuids[:, 1] = found["instance_id"]
    classes = _FIRST_VENDOR_CLASS + _LABELS[found["kind"]]
    return {"tracks": _motion(reading) | {"uuid": uuids.view(np.uint8), "classification": classes}}


def _info(specification: Specification) -> Fields:
    def named(name: str) -> Fields:
        return {"field_name": {"data": name}}

    def within(name: str, low: float, high: float) -> Fields:
        available = {"min_value_available": True, "max_value_available": True}
        return named(name) | available | {"min_value": low, "max_value": high}

    azimuth, elevation = np.radians(
        [specification.azimuth_fov_deg / 2, specification.elevation_fov_deg / 2]
    )
    return {
        "object_fields_info": list(map(named, _OBJECT_FIELDS)),
        "detection_fields_info": [
            within("range", specification.min_range_m, specification.max_range_m),
            within("azimuth", -azimuth, azimuth),
            within("elevation", -elevation, elevation),
            named("range_rate"),
            named("rcs"),
        ],
        "available_classes": np.unique(_LABELS),
        "absolute_dynamics": True,
    }
