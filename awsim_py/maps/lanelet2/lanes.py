"""Links lanelets into directed lanes, by shared nodes as Lanelet2 and Autoware do."""

from collections import Counter, defaultdict

from awsim_py.maps import polyline
from awsim_py.maps.lanelet2 import tags
from awsim_py.maps.lanelet2.lanelets import Bound, Lanelet
from awsim_py.maps.lanelet2.osm import Relation
from awsim_py.maps.lanelet2.placement import PlacedMap
from awsim_py.maps.network import Lane, Strip, Turn
from awsim_py.maps.notes import Notes


def directed(lanelets: list[Lanelet]) -> list[Lanelet]:
    """Each lanelet that vehicles may use, once per direction, in lane order."""
    result = []
    for lanelet in lanelets:
        if lanelet.use is tags.Use.VEHICLES:
            result.append(lanelet)
            if tags.is_two_way(lanelet.relation.tags):
                result.append(lanelet.reversed())
    return result


def link_lanes(placed: PlacedMap, lanelets: list[Lanelet], notes: Notes) -> tuple[Lane, ...]:
    """`lanelets` come from `directed`."""
    starting_at = defaultdict(list)
    for index, lanelet in enumerate(lanelets):
        starting_at[_rung(lanelet, 0)].append(index)
    ending_at = Counter(_rung(lanelet, -1) for lanelet in lanelets)
    with_left = {lanelet.left.way.nodes: index for index, lanelet in enumerate(lanelets)}
    with_right = {lanelet.right.way.nodes: index for index, lanelet in enumerate(lanelets)}

    lanes = []
    for lanelet in lanelets:
        strip = lanelet.strip(placed)
        in_junction = len(starting_at[_rung(lanelet, 0)]) > 1 or ending_at[_rung(lanelet, -1)] > 1
        left = with_right.get(lanelet.left.way.nodes) if len(lanelet.left.way.nodes) > 1 else None
        right = with_left.get(lanelet.right.way.nodes) if len(lanelet.right.way.nodes) > 1 else None
        lanes.append(
            Lane(
                strip=strip,
                reverse=lanelet.reverse,
                speed_limit=_speed_limit(placed, lanelet.relation, notes),
                turn=_turn(lanelet, strip, in_junction, notes),
                successors=tuple(starting_at[_rung(lanelet, -1)]),
                left_neighbour=left,
                right_neighbour=right,
                may_change_left=left is not None and _crossable(lanelet.left, leftwards=True),
                may_change_right=right is not None and _crossable(lanelet.right, leftwards=False),
                may_overtake=(
                    tags.allows_overtaking_towards(
                        lanelet.left.way.tags, _side(lanelet.left, True)
                    ),
                    tags.allows_overtaking_towards(
                        lanelet.right.way.tags, _side(lanelet.right, False)
                    ),
                ),
            )
        )
    return tuple(lanes)


def _rung(lanelet: Lanelet, end: int) -> tuple[int, int]:
    return lanelet.left.way.nodes[end], lanelet.right.way.nodes[end]


def _crossable(bound: Bound, leftwards: bool) -> bool:
    return tags.crossable_towards(bound.way.tags, _side(bound, leftwards))


def _side(bound: Bound, leftwards: bool) -> str:
    """As the file stores the way."""
    return "left" if leftwards != bound.flipped else "right"


def _turn(lanelet: Lanelet, strip: Strip, in_junction: bool, notes: Notes) -> Turn:
    tagged = Turn.__members__.get(lanelet.relation.tags.get("turn_direction", "").upper())
    if tagged is not None:
        mirrored = {Turn.LEFT: Turn.RIGHT, Turn.RIGHT: Turn.LEFT}
        return mirrored.get(tagged, tagged) if lanelet.reverse else tagged
    if not in_junction:
        return Turn.STRAIGHT
    yaw = polyline.headings(strip.centre)
    if turn := Turn.by(yaw[-1] - yaw[0]):
        notes.add("Turns without turn_direction were derived from their shape", strip.id)
    return turn


def _speed_limit(placed: PlacedMap, relation: Relation, notes: Notes) -> float:
    """A regulatory element's limit, else the lanelet's tag, else a default."""
    limits: list[float | None] = []
    for ref in relation.refs("relation", "regulatory_element"):
        element = placed.document.relations.get(ref)
        if element and element.tags.get("subtype", "").endswith("speed_limit"):
            signs = placed.ways(element.refs("way", "refers"))
            codes = [element.tags.get(key, "") for key in ("limit", "sign_type")]
            limits += map(tags.sign_speed, codes + [sign.tags.get("subtype", "") for sign in signs])
    limits += [tags.speed(relation.tags.get(key)) for key in ("speed_limit:vehicle", "speed_limit")]
    if limit := next(filter(None, limits), None):
        return limit
    default = tags.default_speed(relation.tags)
    notes.add(f"Lanelets without a usable speed limit got {default * 3.6:.0f} km/h", relation.id)
    return default
