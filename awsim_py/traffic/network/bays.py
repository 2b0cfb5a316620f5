"""The places for one car each that a map's parking spaces and car parks have."""

import math

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Floats, Records, joined_records
from awsim_py.maps.network import CAR_PARKS, RoadNetwork
from awsim_py.maps.surface import Shapes
from awsim_py.traffic.network.kinds import ENVELOPES

BAY = np.dtype([("point", "f8", 3), ("yaw", "f8")])

LENGTH_M, WIDTH_M = ENVELOPES[Tier.CAR][:2]
ALONG_M, _ACROSS_M = 6.0, 2.6
"""From one car to the next, in a line and side by side."""
_LEAST_M2, _ONE_SPACE_M2 = 8.0, 25.0


def outlines(spots: Records) -> Shapes:
    """Of the largest car in each."""
    corners = LENGTH_M * np.array([1, 1, -1, -1]) + WIDTH_M * np.array([1j, -1j, -1j, 1j])
    corners = np.outer(np.exp(1j * spots["yaw"]), corners / 2)
    plan = spots["point"][:, None, :2] + np.stack([corners.real, corners.imag], axis=2)
    return np.asarray(shapely.polygons(plan))


def find_bays(network: RoadNetwork) -> Records:
    """BAY rows: the mapped spaces, and rows along the sides of each car park that has none."""
    spaces = [line.points for line in network.parking_spaces if len(line.points) > 1]
    spaces = [points for points in spaces if 3 < math.dist(points[0], points[-1]) < 9]
    middles = np.array([(points[0] + points[-1]) / 2 for points in spaces]).reshape(-1, 3)
    bays = [np.zeros(len(spaces), BAY)]
    bays[0]["point"] = middles
    bays[0]["yaw"] = [math.atan2(*(points[-1] - points[0])[1::-1]) for points in spaces]
    areas = [area.outline for area in network.areas if area.kind in CAR_PARKS]
    shapes = [shapely.Polygon(outline[:, :2]).buffer(0) for outline in areas]
    inner = np.array(
        [shape.centroid.coords[0] for shape in shapes if 0 < shape.area < _ONE_SPACE_M2]
    )
    inner = np.vstack([middles[:, :2], inner.reshape(-1, 2)])
    for outline, shape in zip(areas, shapes, strict=True):
        has_spaces = shape.area >= _ONE_SPACE_M2 and shapely.contains_xy(shape, *inner.T).any()
        if shape.area > _LEAST_M2 and not has_spaces:
            bays.append(_rows_in(shape, outline))
    return joined_records(bays, BAY)


def _rows_in(shape: shapely.Geometry, outline: Floats) -> Records:
    corners = shapely.get_coordinates(shapely.oriented_envelope(shape)) @ (1, 1j)
    across, along = sorted((corners[1] - corners[0], corners[2] - corners[1]), key=abs)
    is_narrow = abs(across) < LENGTH_M
    pitch = ALONG_M if is_narrow else _ACROSS_M
    count = max(int(abs(along) / pitch), 1)
    spare = max(abs(across) - LENGTH_M - 0.4, 0) / 2
    spots, rows = np.zeros(count, BAY), []
    spots["yaw"] = np.angle(along if is_narrow else across)
    # Two rows need an aisle between them.
    for aside in (spare, -spare) if spare > 4.5 else (spare,):
        plan = corners[:4].mean() + aside * across / abs(across)
        plan += (np.arange(count) - (count - 1) / 2) * pitch * along / abs(along)
        spots["point"][:, 0], spots["point"][:, 1] = plan.real, plan.imag
        spots["point"][:, 2] = outline[cKDTree(outline[:, :2]).query(spots["point"][:, :2])[1], 2]
        rows.append(spots[shapely.covers(shape.buffer(0.25), outlines(spots))])
    return joined_records(rows, BAY)
