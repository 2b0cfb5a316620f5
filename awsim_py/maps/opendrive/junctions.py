"""What Autoware needs to know of a junction: each lanelet's turn, who yields, and its area."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.maps.drawing.junctions import Movement, goes_first
from awsim_py.maps.lanelet2.builder import MapBuilder
from awsim_py.maps.network import Turn
from awsim_py.maps.opendrive.approaches import entries
from awsim_py.maps.opendrive.model import RoadModel
from awsim_py.maps.opendrive.pieces import Piece
from awsim_py.maps.opendrive.sampling import RoadError
from awsim_py.maps.opendrive.signal_kinds import Meaning

MOST_LANES = 500
"""In one junction. Each is compared with the others."""
_SIGN_REACH_M = 30.0
"""How far before a junction the last piece that a signal governs may end."""
_RANKS = {Meaning.STOP: 0, Meaning.YIELD: 1, Meaning.LIGHT: 2, None: 2}


def write_junctions(
    builder: MapBuilder, model: RoadModel, driven: Sequence[Piece], rules: Mapping[Piece, Meaning]
) -> None:
    junctions = defaultdict(list)
    for piece in driven:
        if piece.road.junction:
            junctions[piece.road.junction].append(piece)
    for name, pieces in junctions.items():
        if len(pieces) > MOST_LANES:
            raise RoadError(
                pieces[-1].road,
                f"brings junction {name} beyond the limit of {MOST_LANES} lanes. Split it",
            )
        obeyed = [_rule(piece, rules) for piece in pieces]
        movements = list(map(_movement, pieces, obeyed))
        stated = set(model.junctions[name].priorities if name in model.junctions else ())
        outlines = [movement.outline for movement in movements]
        yielding = defaultdict(list)
        for own, other in shapely.STRtree(outlines).query(outlines).T.tolist():
            roads = pieces[own].road.id, pieces[other].road.id
            is_lit = obeyed[own] is obeyed[other] is Meaning.LIGHT
            is_first = roads in stated or (
                roads[::-1] not in stated and _goes_first(movements[own], movements[other], is_lit)
            )
            if is_first and outlines[own].area and movements[own].conflicts_with(movements[other]):
                yielding[movements[own].lanelet].append(movements[other].lanelet)
        for lanelet, others in yielding.items():
            members = [("right_of_way", lanelet), *(("yield", other) for other in sorted(others))]
            builder.regulation("right_of_way", members, [lanelet])
        for movement in movements:
            builder.tag(movement.lanelet, turn_direction=movement.turn.name.lower())
        _write_area(builder, pieces)


def _rule(piece: Piece, rules: Mapping[Piece, Meaning]) -> Meaning | None:
    for entry in (piece, *entries(piece)):
        before, covered = entry, 0.0
        while before not in rules and len(before.predecessors) == 1:
            covered += before.length
            if covered > _SIGN_REACH_M or before.predecessors[0].road.junction:
                break
            before = before.predecessors[0]
        if before in rules:
            return rules[before]
    return None


def _movement(piece: Piece, rule: Meaning | None) -> Movement:
    tangents = piece.road.surface.line.over(piece.s)[1]
    tangents = tangents if piece.lane.forward else -tangents[::-1]
    turn = Turn.by(float(np.angle(tangents[1:] / tangents[:-1]).sum()))
    across = Turn.RIGHT if piece.road.left_hand else Turn.LEFT
    heading = np.array([tangents[0].real, tangents[0].imag])
    return Movement(piece.lanelet, piece.outline, heading, turn, turn == across, _RANKS[rule])


def _goes_first(own: Movement, other: Movement, is_lit: bool) -> bool:
    """Between equal roads, only the rule for oncoming traffic is the same in every country."""
    is_oncoming = own.heading @ other.heading < -0.8
    is_ruled = is_lit or own.street_rank != other.street_rank or is_oncoming
    return bool(is_ruled) and goes_first(own, other, is_lit)


def _write_area(builder: MapBuilder, pieces: Sequence[Piece]) -> None:
    """Round the largest patch that its lanes cover."""
    whole = shapely.union_all(shapely.buffer([x.outline for x in pieces], 0.05, quad_segs=1))
    patch = max(shapely.get_parts(whole), key=lambda part: part.area, default=None)
    if patch is None or not patch.area:
        return
    plan = shapely.get_coordinates(patch.simplify(0.1).exterior)[:-1]
    points = np.concatenate([edge.points for piece in pieces for edge in piece.edges])
    heights = points[cKDTree(points[:, :2]).query(plan)[1], 2]
    area = builder.line(np.column_stack([plan, heights]), type="intersection_area", area="yes")
    for piece in pieces:
        if patch.intersects(piece.outline):
            builder.tag(piece.lanelet, intersection_area=str(area))
