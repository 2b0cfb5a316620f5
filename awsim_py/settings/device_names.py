"""The kinds of sensor, and their presets, that the words of a name stand for."""

import re
from typing import NamedTuple

from awsim_py.sensors.lidar.presets import PRESETS

LIDAR_WORDS = "velodyne|lidar|hesai|pandar|ouster|livox|robosense|seyond|vlp|vls"
"""They say nothing of where a LiDAR is, so its name and topic leave them out."""
RADAR_WORDS = r"radar|(?:ars|srr|umrr)\d*|continental|smartmicro"

_KINDS = {
    "radar": r"radar|\b(?:ars|srr|umrr) \d|smartmicro",
    "imu": r"\bimu|xsens",
    "gnss": "gnss|gps|ublox|septentrio",
    "camera": r"camera|\bcam\b",
    "lidar": LIDAR_WORDS,
    "laser_scan": "laser|scan|hokuyo",
}
_PRODUCTS = {
    "gnss": "novatel|trimble|swiftnav|navsat",
    "imu": "tamagawa|microstrain|vectornav|adis",
    "camera": r"realsense|kinect|\bzed|fisheye|webcam",
    "lidar": r"\b(?:os|rs) (?:sensor|top|front|rear|left|right)|luminar|cepton|innoviz|blickfeld",
    "laser_scan": r"\bsick\b|\burg\b",
}
_NO_SENSOR = r"ultrasonic|sonar"
_RADAR_MODELS = {"imaging_4d": r"\bars 54\d|\b4 d\b|imaging", "corner": r"\bsrr\b|corner"}
_INERTIAL_NAVIGATION = r"\bins\b|applanix|oxts|(?:gnss|gps) ?imu|imu ?(?:gnss|gps)"

_MODELS = {
    "VelodyneVLS128": r"(?:vls|vlp|velodyne) 128|alpha ?prime",
    "VelodyneVLP32C": r"(?:vlp|velodyne) 32|ultra ?puck",
    "VelodyneVLP16HiRes": r"(?:vlp 16|puck) hi ?res",
    "VelodyneVLP16": r"(?:vlp|velodyne) 16|\bpuck",
    "VelodyneHDL32E": r"hdl 32",
    "VelodyneHDL64E": r"(?:hdl|velodyne) 64",
    "HesaiPandarXT32M": r"xt 32 m\b",
    "HesaiPandarXT32": r"xt 32",
    "HesaiPandarXT16": r"xt 16",
    "HesaiQT128C2X": r"qt 128",
    "HesaiPandarQT": r"(?:pandar|hesai) ?qt|\bqt 64",
    "HesaiAT128E2X": r"(?:\b|pandar)at 128",
    "HesaiPandar128E4X": r"(?:\bot|pandar(?:ot)?|hesai) 128",
    "HesaiPandar64": r"(?:pandar|hesai) 64",
    "HesaiPandar40P": r"(?:pandar|hesai) 40",
    **{
        f"OusterOS{line}_{beams}": rf"\bos {line} {beams}\b"
        for line in "012"
        for beams in (32, 64, 128)
    },
    "OusterOSDome": r"\bos ?dome",
    "RoboSenseHelios1615": r"helios 1615",
    "RoboSenseHelios16": r"helios 16",
    "RoboSenseHelios": r"helios",
    "RoboSenseBpearl": r"bpearl|\brs ?bp\b",
    "RoboSenseRuby": r"\bruby|\brs(?: ?lidar| ?p)? 128",
    "RoboSenseRS32": r"\brs(?: ?lidar)? 32",
    "RoboSenseRS16": r"\brs(?: ?lidar)? 16",
    "QuanergyM8": r"quanergy m 8",
    "SeyondFalcon": r"falcon",
    "LivoxHorizon": r"livox horizon",
    "LivoxMid360": r"\bmid 360",
    "SickMRS6000": r"mrs 6\d\d\d",
}
_USUAL_OF_MAKER = {
    "VelodyneVLS128": r"\bvls\b",
    "VelodyneVLP16": r"velodyne|\bvlp\b",
    "HesaiPandar40P": r"hesai|pandar",
    "OusterOS0_64": r"\bos 0\b",
    "OusterOS2_64": r"\bos 2\b",
    "OusterOS1_128": r"ouster 128",
    "OusterOS1_32": r"ouster 32",
    "OusterOS1_64": r"ouster|\bos (?:1\b|lidar|sensor)",
    "RoboSenseHelios": r"robo ?sense|\brs ?lidar",
    "QuanergyM8": r"quanergy",
    "SeyondFalcon": r"seyond|innovusion",
    "LivoxHorizon": r"livox",
}


class Device(NamedTuple):
    kinds: tuple[str, ...]
    model: str | None = None
    is_exact: bool = False
    """The name gives the model, and not only its maker."""

    @property
    def maker(self) -> str | None:
        return self.model and re.split(r"(?<=[a-z])(?=[A-Z])", self.model)[0]


def words_of(name: str) -> str:
    """`PandarXT-32` as `pandar xt 32`."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()


def generic_kind(name: str) -> str | None:
    """By the common words for each kind, without those of single products."""
    # A word's own capitals, as in LiDAR, must not part it.
    spellings = f"{words_of(name.lower())} | {words_of(name)}"
    return next((kind for kind, words in _KINDS.items() if re.search(words, spellings)), None)


def radar_model(name: str) -> str | None:
    """The preset that a radar's name points to, if any."""
    words = words_of(name)
    return next((model for model, own in _RADAR_MODELS.items() if re.search(own, words)), None)


def device_named(name: str) -> Device:
    words, kind = f"{words_of(name.lower())} | {words_of(name)}", generic_kind(name)
    if re.search(_NO_SENSOR, words):
        return Device(())
    if kind in (None, "gnss", "imu") and re.search(_INERTIAL_NAVIGATION, words):
        return Device(("gnss", "imu"))
    if kind in (None, "lidar", "laser_scan"):
        exact = [model for model in PRESETS if model.lower() == name.lower()]
        exact += [model for model, pattern in _MODELS.items() if re.search(pattern, words)]
        usual = [model for model, pattern in _USUAL_OF_MAKER.items() if re.search(pattern, words)]
        if exact or usual:
            return Device(("lidar",), [*exact, *usual][0], bool(exact))
    kind = kind or next((kind for kind, own in _PRODUCTS.items() if re.search(own, words)), None)
    return Device((kind,) if kind else ())
