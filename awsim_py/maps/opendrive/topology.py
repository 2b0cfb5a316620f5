"""Which ends of lanes touch, by the links of lanes, roads and junctions."""

from collections import defaultdict
from collections.abc import Iterator

from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.model import Connection, LaneEnd, LaneKey, Road, RoadModel

Contacts = dict[LaneEnd, tuple[LaneEnd, ...]]


def find_contacts(model: RoadModel, notes: Notes) -> Contacts:
    """A link counts for both of its lanes, whichever of them states it."""
    contacts: dict[LaneEnd, dict[LaneEnd, None]] = defaultdict(dict)
    pairs = [pair for road in model.roads.values() for pair in _of_road(model, road, notes)]
    for junction in model.junctions.values():
        for connection in junction.connections:
            if {connection.incoming, connection.road} <= model.roads.keys():
                pairs += _of_connection(model, junction.id, connection)
            else:
                notes.add(
                    "Connections of missing roads were left out of the junctions", junction.id
                )
    for pair in pairs:
        if all(lane in model.roads[road].sections[at].lanes for (road, at, lane), _ in pair):
            contacts[pair[0]][pair[1]] = contacts[pair[1]][pair[0]] = None
        elif pair[0].key.lane and pair[1].key.lane:
            notes.add("Links to missing lanes were left out of the roads", pair[0].key.road)
    return {end: tuple(others) for end, others in contacts.items()}


def _of_road(model: RoadModel, road: Road, notes: Notes) -> Iterator[tuple[LaneEnd, LaneEnd]]:
    for at_end, link in ((False, road.predecessor), (True, road.successor)):
        other = model.roads.get(link.id) if link and link.kind == "road" else None
        if link and not other and (link.kind == "road" or link.id not in model.junctions):
            notes.add("Links to missing roads or junctions were left out of the roads", road.id)
        for index, section in enumerate(road.sections):
            beside = index + (1 if at_end else -1)
            for lane in section.lanes.values():
                own = LaneEnd(LaneKey(road.id, index, lane.id), at_end)
                for number in lane.successors if at_end else lane.predecessors:
                    if 0 <= beside < len(road.sections):
                        yield own, LaneEnd(LaneKey(road.id, beside, number), not at_end)
                    elif link and other:
                        contact = link.at_end
                        contact = _nearer_end(other, road, at_end) if contact is None else contact
                        yield own, _road_end(other, contact, number)


def _of_connection(
    model: RoadModel, junction: str, connection: Connection
) -> list[tuple[LaneEnd, LaneEnd]]:
    incoming, road = model.roads[connection.incoming], model.roads[connection.road]
    contact = connection.at_end
    if contact is None:
        contact = min((False, True), key=lambda end: min(_gaps(incoming, road, end)))
    start, end = (
        link is not None and link[:2] == ("junction", junction)
        for link in (incoming.predecessor, incoming.successor)
    )
    at_end = end if start != end else _nearer_end(incoming, road, contact)
    return [
        (_road_end(incoming, at_end, source), _road_end(road, contact, target))
        for source, target in connection.lanes
    ]


def _road_end(road: Road, at_end: bool, lane: int) -> LaneEnd:
    return LaneEnd(LaneKey(road.id, len(road.sections) - 1 if at_end else 0, lane), at_end)


def _nearer_end(road: Road, other: Road, other_at_end: bool) -> bool:
    to_start, to_end = _gaps(road, other, other_at_end)
    return not other_at_end if road is other else to_end < to_start


def _gaps(road: Road, other: Road, other_at_end: bool) -> tuple[float, float]:
    """From the road's start and from its end to one end of the other."""
    point = other.surface.line.at(other.length if other_at_end else 0)[0]
    line = road.surface.line
    return abs(line.at(0)[0] - point), abs(line.at(road.length)[0] - point)
