"""`<laneSection>` elements to the model."""

from dataclasses import replace

from awsim_py.maps.opendrive.curves import Cubics
from awsim_py.maps.opendrive.elements import (
    Element,
    ElementError,
    child,
    children,
    cubics,
    integer,
    real,
    speed_of,
    word,
)
from awsim_py.maps.opendrive.model import RoadLane, RoadMark, Section, SpeedLimit

MOST_LANES = 100
"""In one section."""
_CARS = {"simulator", "autonomoustraffic", "autonomous traffic", "passengercar", "throughtraffic"}
_LEVEL = (Cubics(), Cubics())


def parse_sections(road: Element, length: float, left_hand: bool) -> tuple[Section, ...]:
    # The lanes of a temporary layer, such as roadworks, lie over the permanent ones.
    layers = (lanes for lanes in children(road, "lanes") if word(lanes, "layer") != "temporary")
    elements = [element for lanes in layers for element in children(lanes, "laneSection")]
    if not elements:
        raise ElementError(road, "has no <laneSection>. Add its lanes")
    elements.sort(key=lambda element: real(element, "s", 0))
    later = [min(max(real(element, "s", 0), 0), length) for element in elements[1:]]
    sections: list[Section] = []
    for element, start, end in zip(elements, [0.0, *later], [*later, length], strict=True):
        lanes = _lanes(element, left_hand)
        centre = child(element, "center", "lane")
        marks = () if centre is None else _marks(centre, real(element, "s", 0))
        if sections and word(element, "singleSide") == "true":
            _continue_other_side(sections[-1].lanes, lanes)
            marks = marks or sections[-1].centre_marks
        sections.append(Section(start, end, lanes, marks))
    return tuple(sections)


def _continue_other_side(before: dict[int, RoadLane], lanes: dict[int, RoadLane]) -> None:
    sides = {number > 0 for number in lanes}
    for number, lane in before.items():
        if (number > 0) not in sides:
            lanes[number] = replace(lane, predecessors=(number,))
            before[number] = replace(lane, successors=(number,))


def _lanes(section: Element, left_hand: bool) -> dict[int, RoadLane]:
    lanes: dict[int, RoadLane] = {}
    start = real(section, "s", 0)
    for side, sign in (("left", 1), ("right", -1)):
        for element in children(section, side, "lane"):
            number = integer(element, "id")
            if number * sign <= 0:
                wanted = "positive" if sign > 0 else "negative"
                raise ElementError(element, f"{number} lies on the {side}. Give it a {wanted} id")
            if number in lanes:
                raise ElementError(element, f"{number} is in its section twice. Keep one")
            if len(lanes) == MOST_LANES:
                raise ElementError(section, f"has more than the limit of {MOST_LANES} lanes")
            lanes[number] = _lane(element, number, start, left_hand)
    return lanes


def _lane(element: Element, number: int, start: float, left_hand: bool) -> RoadLane:
    kind, direction = word(element, "type") or "none", word(element, "direction")
    has_width = child(element, "width") is not None
    if not has_width and child(element, "border") is None and kind == "driving":
        raise ElementError(element, f"{number} has no <width> and no <border>. Add one")
    speeds = [
        SpeedLimit(start + real(speed, "sOffset", 0), speed_of(speed))
        for speed in children(element, "speed")
    ]
    return RoadLane(
        id=number,
        type=kind,
        forward=((number < 0) != left_hand) != (direction == "reversed"),
        two_way=kind == "bidirectional" or direction == "both",
        width=cubics(children(element, "width"), "sOffset", start),
        border=None if has_width else _border(element, number, start),
        heights=_heights(element, start),
        marks=_marks(element, start),
        speeds=tuple(sorted(speeds, key=lambda limit: limit.s)),
        predecessors=_links(element, "predecessor"),
        successors=_links(element, "successor"),
        closed_to_cars=_is_closed_to_cars(element),
    )


def _links(lane: Element, role: str) -> tuple[int, ...]:
    return tuple(integer(link, "id") for link in children(lane, "link", role) if word(link, "id"))


def _border(lane: Element, number: int, start: float) -> Cubics | None:
    if child(lane, "border") is None:
        return None
    border = cubics(children(lane, "border"), "sOffset", start)
    # Some tools write a right lane's border as a distance, and not as a t.
    if number < 0 and all(row[1] > 0 for row in border.rows):
        return Cubics((row[0], *(-value for value in row[1:])) for row in border.rows)
    return border


def _heights(lane: Element, start: float) -> tuple[Cubics, Cubics]:
    if not (heights := list(children(lane, "height"))):
        return _LEVEL
    inner, outer = (
        Cubics((start + real(x, "sOffset", 0), real(x, edge, 0), 0, 0, 0) for x in heights)
        for edge in ("inner", "outer")
    )
    return inner, outer


def _marks(lane: Element, start: float) -> tuple[RoadMark, ...]:
    return tuple(
        sorted(
            (
                RoadMark(
                    start + real(mark, "sOffset", 0),
                    word(mark, "type") or "none",
                    word(mark, "weight") == "bold",
                    word(mark, "color"),
                    word(mark, "laneChange"),
                )
                for mark in children(lane, "roadMark")
            ),
            key=lambda mark: mark.s,
        )
    )


def _is_closed_to_cars(lane: Element) -> bool:
    """A lane that allows some road users is closed to all others."""
    named: dict[str, set[str]] = {"allow": set(), "deny": set()}
    for access in children(lane, "access"):
        users = {word(access, "restriction")} | {
            word(each, "type") for each in children(access, "restriction")
        }
        named.get(word(access, "rule"), set()).update(users - {"", "none"})
    return "passengercar" in named["deny"] or bool(named["allow"] and not named["allow"] & _CARS)
