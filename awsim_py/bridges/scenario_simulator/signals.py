"""A scenario's traffic lights, as aspects."""

from collections import defaultdict
from collections.abc import Iterable

from awsim_py.bridges.scenario_simulator.wire import Message
from awsim_py.core.snapshot import Aspect, bulb_aspect

_COLOURS = {0: "red", 1: "yellow", 2: "green"}
_ARROWS = {
    0: "", 1: "left", 2: "right", 3: "up", 4: "up_left", 5: "up_right", 6: "down", 7: "down_left",
    8: "down_right",
}  # fmt: skip
_ON, _FLASHING = 1, 2


def read_aspects(heads: Iterable[Message]) -> dict[int, Aspect]:
    """By regulatory element id. One with several heads shows all that is lit on any of them."""
    aspects: dict[int, Aspect] = defaultdict(lambda: Aspect.DARK)
    for head in heads:
        for light in head.lights or [head.way]:
            aspects[light] |= _lit(head.bulbs)
    return dict(aspects)


def _lit(bulbs: Iterable[Message]) -> Aspect:
    aspect = Aspect.DARK
    for bulb in bulbs:
        if bulb.status in (_ON, _FLASHING) and bulb.colour in _COLOURS:
            aspect |= bulb_aspect(_COLOURS[bulb.colour], _ARROWS.get(bulb.shape, ""))
            if bulb.status == _FLASHING:
                aspect |= Aspect.FLASHING
    return aspect
