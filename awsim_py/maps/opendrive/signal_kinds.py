"""What a signal's code means. The codes are OpenDRIVE's own, Germany's and the United States'."""

import re
from enum import Enum, auto

from awsim_py.maps.opendrive.model import Signal
from awsim_py.maps.opendrive.speeds import is_speed_sign


class Meaning(Enum):
    LIGHT = auto()
    PEDESTRIAN_LIGHT = auto()
    STOP = auto()
    YIELD = auto()
    STOP_LINE = auto()
    CROSSWALK = auto()
    SPEED = auto()
    PRIORITY = auto()
    """It needs nothing: the other roads' signs say who yields."""
    OTHER = auto()


_STATIC = {
    **dict.fromkeys(("206", "r1-1", "stop"), Meaning.STOP),
    **dict.fromkeys(("205", "r1-2", "yield"), Meaning.YIELD),
    **dict.fromkeys(("294", "stopline"), Meaning.STOP_LINE),
    **dict.fromkeys(("1000003", "293"), Meaning.CROSSWALK),
    **dict.fromkeys(("301", "306"), Meaning.PRIORITY),
}
_NAMES = {"sign_stop": Meaning.STOP, "sign_yield": Meaning.YIELD}
"""RoadRunner's, for signs that it gives no code."""
_FOR_PEDESTRIANS = ("1000002", "1000007")
_FOR_BICYCLES = "1000013"


def meaning_of(signal: Signal) -> Meaning:
    code = signal.type.replace(".", "").replace(",", "")
    if is_speed_sign(signal):
        return Meaning.SPEED
    if not signal.dynamic:
        return _STATIC.get(code) or _NAMES.get(signal.name.lower(), Meaning.OTHER)
    if code in _FOR_PEDESTRIANS:
        return Meaning.PEDESTRIAN_LIGHT
    # A short number is the code of a sign, here one that can be switched.
    is_sign = re.fullmatch(r"\d{3,4}", code)
    return Meaning.OTHER if is_sign or code == _FOR_BICYCLES else Meaning.LIGHT
