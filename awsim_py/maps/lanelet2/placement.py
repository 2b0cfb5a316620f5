"""Puts a map's nodes where Autoware would, and repairs those that it would misplace."""

from dataclasses import dataclass
from itertools import chain, compress
from operator import itemgetter, not_

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats, finite_rows
from awsim_py.core.errors import InputError
from awsim_py.maps.lanelet2.osm import OsmDocument, Way
from awsim_py.maps.notes import Notes
from awsim_py.maps.projector import MapOrigin, Projector, mgrs_square

MAX_EXTENT_M = 200_000
MAX_HEIGHT_M = 20_000
MAX_COORDINATE_M = 100_000_000
LOCAL_XY_TOLERANCE_M = 0.1


@dataclass(frozen=True)
class PlacedMap:
    """A document with a map position for each usable node."""

    document: OsmDocument
    projector: Projector
    positions: dict[int, Floats]
    """(3,) m, map frame, by node id."""

    def way(self, way_id: int) -> Way | None:
        """The way, less its unusable nodes, if any are left."""
        way = self.document.ways.get(way_id)
        nodes = tuple(node for node in way.nodes if node in self.positions) if way else ()
        return way._replace(nodes=nodes) if way and nodes else None

    def ways(self, way_ids: list[int]) -> list[Way]:
        return [way for way in map(self.way, way_ids) if way]

    def points(self, way: Way) -> Floats:
        """(n, 3) m, map frame."""
        return np.array([self.positions[node] for node in way.nodes])


def place(document: OsmDocument, declared: Projector | None, notes: Notes) -> PlacedMap:
    """`declared` is the content of the projector file, if the map has one."""
    used = sorted(set(chain.from_iterable(way.nodes for way in document.ways.values())))
    nodes = list(map(document.nodes.get, used))
    notes.add_each("Ways skip nodes that do not exist", list(compress(used, map(not_, nodes))))
    ids, coordinates = list(compress(used, nodes)), map(itemgetter(slice(5)), filter(None, nodes))
    table = np.fromiter(chain.from_iterable(coordinates), float).reshape(-1, 5)
    if (beyond := np.abs(table[:, 2:]) > MAX_COORDINATE_M).any():
        raise InputError(
            f"{document.name}: node {ids[beyond.any(axis=1).argmax()]} lies beyond the limit of "
            f"{MAX_COORDINATE_M // 1000:,} km from the origin. Correct its coordinates."
        )
    geodetic, local = _real_coordinates(table[:, :2]), table[:, 2:4]
    located, has_local = finite_rows(geodetic), finite_rows(local)
    if not located.any() and not has_local.any():
        raise InputError(
            f"{document.name}: no way has a node with lat and lon, or with local_x and local_y. "
            "Give a Lanelet2 map with coordinates."
        )

    projector = _choose_projector(declared, geodetic[located], notes)
    heights = _heights(document, ids, table[:, 4], geodetic if located.any() else local, notes)
    if projector.georeferenced and located.any():
        positions = projector.to_map(np.column_stack([geodetic, heights]))
        positions[~located, 2] = heights[~located]
        _compare_with_local_xy(positions[:, :2], local, notes)
        other = local
    elif has_local.any():
        if projector.georeferenced:
            notes.add("The nodes have no lat and lon, which Autoware needs; local_x/y were used.")
        positions, other = np.column_stack([local, heights]), geodetic
    else:
        raise InputError(
            f"{document.name}: the projector is Local, but no node has local_x and local_y. "
            "Correct projector_type in map_projector_info.yaml."
        )

    _fill_from_other_coordinates(positions[:, :2], other, ids, notes)
    usable = finite_rows(positions)
    notes.add_each("Ways skip nodes that have no position", list(compress(ids, ~usable)))
    ids, positions = list(compress(ids, usable)), positions[usable]
    _check_extent(document.name, ids, positions)
    return PlacedMap(document, projector, dict(zip(ids, positions, strict=True)))


def _real_coordinates(geodetic: Floats) -> Floats:
    """NaN in place of the dummies that tools write for maps or nodes without a georeference."""
    valid = np.asarray((np.abs(geodetic) <= (90, 180)).all(axis=1))
    if not valid.any() or not np.ptp(geodetic[valid], axis=0).any():
        return np.full_like(geodetic, np.nan)
    zero = np.asarray((geodetic == 0).all(axis=1))
    if np.abs(geodetic[valid & ~zero]).max() > 1:
        valid &= ~zero
    return np.where(valid[:, None], geodetic, np.nan)


def _choose_projector(declared: Projector | None, geodetic: Floats, notes: Notes) -> Projector:
    if not len(geodetic):
        return declared or Projector(projector_type="Local")
    if declared and declared.vertical_datum == "EGM2008":
        notes.add("The EGM2008 geoid is not applied: set the GNSS's geoid_height_m for a fix.")
    if declared and declared.projector_type != "MGRS":
        return declared
    square = mgrs_square(geodetic)
    if square is None:
        latitude, longitude = np.median(geodetic, axis=0).round(5).tolist()
        notes.add(
            "The map crosses an MGRS square, a UTM zone or the equator, where Autoware's MGRS "
            "projector would tear it apart. It was kept whole with a local projection. For "
            "Autoware to agree, give it a map_projector_info.yaml with projector_type: "
            "TransverseMercator, vertical_datum: WGS84, map_origin: "
            f"{{latitude: {latitude:.5f}, longitude: {longitude:.5f}}}."
        )
        origin = MapOrigin(latitude=latitude, longitude=longitude)
        return Projector(projector_type="TransverseMercator", map_origin=origin)
    if declared is None:
        return Projector(projector_type="MGRS", mgrs_grid=square)
    if declared.mgrs_grid != square:
        notes.add(
            f"mgrs_grid is {declared.mgrs_grid}, but the nodes lie in {square}, which is used."
        )
    return declared.model_copy(update={"mgrs_grid": square})


def _heights(
    document: OsmDocument, ids: list[int], elevations: Floats, plan: Floats, notes: Notes
) -> Floats:
    """Each node's `ele`. In a 3D map a node without one follows its way, or the nearest node."""
    missing = np.isnan(elevations)
    if not missing.any():
        return elevations
    if missing.mean() > 0.9:
        notes.add_each("Nodes without ele were put at height 0", np.array(ids)[missing].tolist())
        return np.nan_to_num(elevations)
    notes.add_each("Nodes without ele took their neighbours'", np.array(ids)[missing].tolist())
    heights = elevations.copy()
    row_of = {node: row for row, node in enumerate(ids)}
    in_plan = finite_rows(plan)
    for _, way in sorted(document.ways.items()):
        rows = np.array([row_of[node] for node in way.nodes if node in row_of], dtype=int)
        rows = rows[in_plan[rows]]
        known = ~missing[rows]
        if known.any() and not known.all():
            along = np.r_[0, np.linalg.norm(np.diff(plan[rows], axis=0), axis=1).cumsum()]
            heights[rows[~known]] = np.interp(along[~known], along[known], heights[rows[known]])
    donors, needy = ~np.isnan(heights) & in_plan, np.isnan(heights) & in_plan
    if donors.any() and needy.any():
        heights[needy] = heights[donors][cKDTree(plan[donors]).query(plan[needy])[1]]
    return np.nan_to_num(heights)


def _compare_with_local_xy(projected: Floats, local: Floats, notes: Notes) -> None:
    distances = np.linalg.norm(projected - local, axis=1)
    distances = distances[np.isfinite(distances)]
    if len(distances) and np.median(distances) > LOCAL_XY_TOLERANCE_M:
        notes.add(
            f"local_x and local_y lie {np.median(distances):,.1f} m from the projected lat and "
            "lon. They were ignored, as Autoware ignores them; AWSIM would use them."
        )


def _fill_from_other_coordinates(xy: Floats, other: Floats, ids: list[int], notes: Notes) -> None:
    """Place nodes that have only the other kind of coordinates, by a fit to those with both."""
    has_xy, has_other = finite_rows(xy), finite_rows(other)
    both, needy = has_xy & has_other, ~has_xy & has_other
    if not needy.any() or not both.any():
        return
    terms = np.column_stack([other - other[both].mean(axis=0), np.ones(len(other))])
    affine, _, rank, _ = np.linalg.lstsq(terms[both], xy[both], rcond=None)
    if rank == terms.shape[1]:
        xy[needy] = terms[needy] @ affine
        notes.add_each(
            "Nodes with only the map's other kind of coordinates were fitted in",
            np.array(ids)[needy].tolist(),
        )


def _check_extent(name: str, ids: list[int], points: Floats) -> None:
    if not ids:
        raise InputError(f"{name}: no node can be projected. Check map_projector_info.yaml.")
    offsets = np.abs(points - np.median(points, axis=0))
    excess = offsets / (MAX_EXTENT_M, MAX_EXTENT_M, MAX_HEIGHT_M)
    if excess.max() > 1:
        row = int(excess.max(axis=1).argmax())
        raise InputError(
            f"{name}: node {ids[row]} lies {offsets[row].max() / 1000:,.0f} km from "
            f"the rest of the map, beyond the limit of {MAX_EXTENT_M // 1000} km, or "
            f"{MAX_HEIGHT_M // 1000} km in height. Correct its coordinates."
        )
