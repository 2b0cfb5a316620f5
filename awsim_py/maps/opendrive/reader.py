"""An OpenDRIVE file to the Lanelet2 elements that the rest of the simulator works from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from awsim_py.core.cache import digest_of, source_digest
from awsim_py.core.errors import InputError
from awsim_py.core.schema import read_bytes
from awsim_py.maps.lanelet2.builder import MapBuilder
from awsim_py.maps.lanelet2.osm import MOST_MAP_BYTES
from awsim_py.maps.lanelet2.placement import MAX_EXTENT_M
from awsim_py.maps.lanelet2.sizes import MAX_TOTAL_M, MOST_BOUND_NODES, MOST_LANELETS
from awsim_py.maps.network import Lane
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.approaches import Approaches
from awsim_py.maps.opendrive.coordinates import RoadCoordinates
from awsim_py.maps.opendrive.crossings import write_crosswalks, write_parking_spaces
from awsim_py.maps.opendrive.georeference import find_projector
from awsim_py.maps.opendrive.joints import Joints
from awsim_py.maps.opendrive.junctions import write_junctions
from awsim_py.maps.opendrive.lanelets import LaneletWriter
from awsim_py.maps.opendrive.model import SHORTEST_M, LaneSpan, RoadModel
from awsim_py.maps.opendrive.parsing import parse_opendrive
from awsim_py.maps.opendrive.pieces import Piece, cut_into_pieces
from awsim_py.maps.opendrive.sampling import RoadError
from awsim_py.maps.opendrive.signals import SignalWriter
from awsim_py.maps.opendrive.topology import Contacts, find_contacts
from awsim_py.maps.source import MapSource


def read_opendrive(path: Path, notes: Notes) -> MapSource:
    xml, ignored = read_bytes(path, MOST_MAP_BYTES), Notes()
    digest = digest_of(xml, source_digest(__name__))
    # Absurd coefficients overflow, and the checks of the sampled roads then refuse them.
    with np.errstate(all="ignore"):
        model = parse_opendrive(xml, str(path), notes, ignored)
        try:
            return _convert(model, digest, notes, ignored)
        except RoadError as error:
            raise InputError(f"{path}: {error}.") from None


def _convert(model: RoadModel, digest: str, notes: Notes, ignored: Notes) -> MapSource:
    contacts = find_contacts(model, notes)
    pieces = _pieces(model, contacts)
    builder = MapBuilder(model.name)
    lanelets = LaneletWriter(builder, Joints(pieces, contacts, notes), notes)
    pieces = [piece for piece in pieces if piece.length >= SHORTEST_M]
    if not (driven := [piece for piece in pieces if piece.is_driven]):
        raise InputError(
            f'{model.name}: holds no lane that a vehicle may use. It needs one of type="driving", '
            "with a width and a length."
        )
    for piece in pieces:
        piece.lanelet = lanelets.write(piece)
        if piece.lane.is_driven and not piece.is_driven:
            ignored.add("Two-way turning lanes carry no traffic on the roads", piece.road.id)

    crosswalks = list(write_crosswalks(builder, RoadCoordinates(model, contacts), notes))
    signals = SignalWriter(builder, model, ignored)
    signals.write(Approaches(model, driven, crosswalks, notes), crosswalks)
    write_junctions(builder, model, driven, signals.rules)
    for road in model.roads.values():
        write_parking_spaces(builder, road, notes)

    def road_coordinates(lanes: Sequence[Lane]) -> RoadCoordinates:
        by_lanelet = {piece.lanelet: piece for piece in driven}
        spans = {index: _spans(by_lanelet[lane.id], lane) for index, lane in enumerate(lanes)}
        lights = {signal: tuple(elements) for signal, elements in signals.lights.items()}
        return RoadCoordinates(model, contacts, spans, lights)

    points = np.concatenate([piece.edges[0].points for piece in driven])
    leftwards = sum(piece.length * (1 if piece.road.left_hand else -1) for piece in driven)
    return MapSource(
        builder.placed(find_projector(model.reference, points, notes)),
        digest,
        ignored=ignored.warnings(),
        driving_side="left" if leftwards > 0 else "right",
        road_coordinates=road_coordinates,
    )


def _pieces(model: RoadModel, contacts: Contacts) -> list[Piece]:
    """Of all roads. The limits are checked as early as each can be."""
    roads, metres = list(model.roads.values()), 0.0
    starts = np.array([road.surface.line.at(0)[0] for road in roads])
    middle = complex(np.median(starts.real), np.median(starts.imag))
    for road, distance in zip(roads, np.abs(starts - middle), strict=True):
        if not distance <= MAX_EXTENT_M:
            raise RoadError(
                road,
                f"lies {distance / 1000:,.0f} km from the rest of the map, beyond the limit of "
                f"{MAX_EXTENT_M // 1000} km. Correct its coordinates",
            )
        metres += sum((section.end - section.s) * len(section.lanes) for section in road.sections)
        if metres > MAX_TOTAL_M:
            raise RoadError(
                road,
                f"brings the lanes beyond the limit of {MAX_TOTAL_M // 1000:,} km. "
                "Cut the map down",
            )
    pieces, nodes = [], 0
    for road in roads:
        for piece in cut_into_pieces(road, contacts):
            pieces.append(piece)
            nodes += 2 * len(piece.s)
            if len(pieces) > MOST_LANELETS or nodes > MOST_BOUND_NODES:
                raise RoadError(
                    road,
                    f"brings the map beyond the limit of {MOST_LANELETS:,} lanelets or "
                    f"{MOST_BOUND_NODES:,} nodes. Cut the map down",
                )
    return pieces


def _spans(piece: Piece, lane: Lane) -> tuple[LaneSpan, ...]:
    if piece.lane.forward != lane.reverse:
        return tuple(piece.spans)
    return tuple(LaneSpan(key, end, start) for key, start, end in reversed(piece.spans))
