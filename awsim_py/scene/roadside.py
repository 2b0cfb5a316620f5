"""Kerbs and pavements, along every bound that has no road beyond it."""

from dataclasses import dataclass

import numpy as np
import shapely

from awsim_py.arrays import Floats, Ints
from awsim_py.maps import polyline
from awsim_py.maps.network import LEVEL_GAP_M, RoadNetwork
from awsim_py.maps.surface import (
    DECK_DEPTH_M,
    KERB_HEIGHT_M,
    PAVEMENT_WIDTH_M,
    RoadSurface,
    Shapes,
    strip_triangles,
)
from awsim_py.scene.ground import Ground
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh

_WIDTHS_M = (PAVEMENT_WIDTH_M, 1.0, 0.25)
_INSET_M = 0.03
"""Keeps a pavement from counting its own lane as an obstruction."""
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Kerbs:
    """Short straight pieces of the road's edge."""

    ends: Floats
    """(n, 2 ends, 3) m at road level."""
    outward: Floats
    """(n, 2 ends, 3) unit vectors away from the road."""
    widths: Floats
    """(n,) m of pavement behind each."""


def find_kerbs(network: RoadNetwork, surface: RoadSurface) -> Kerbs:
    all_ends, all_outward = [np.empty((0, 2, 3))], [np.empty((0, 2, 3))]
    for strip in network.roadway:
        for bound, side in ((strip.left, 1), (strip.right, -1)):
            points = polyline.densified(bound.points, 3.0)
            if len(points) > 1:
                normals = side * polyline.left_normals(points)
                all_ends.append(np.stack([points[:-1], points[1:]], axis=1))
                all_outward.append(np.stack([normals[:-1], normals[1:]], axis=1))
    ends, outward = np.concatenate(all_ends), np.concatenate(all_outward)
    widths = np.zeros(len(ends))
    candidates = np.arange(len(ends))
    for width in reversed(_WIDTHS_M):
        footprints = _footprints(ends[candidates], outward[candidates], width)
        candidates = candidates[~surface.touches(footprints, ends[candidates, :, 2].mean(axis=1))]
        widths[candidates] = width
    return Kerbs(ends[widths > 0], outward[widths > 0], widths[widths > 0])


def pavements(network: RoadNetwork, surface: RoadSurface, kerbs: Kerbs, ground: Ground) -> Mesh:
    inner = kerbs.ends
    outer = inner + kerbs.outward * kerbs.widths[:, None, None]
    # The outer face goes down to the ground, except on a bridge, where it is the deck's edge.
    foot = outer.copy()
    foot[:, :, 2] = (
        np.minimum(ground.height(outer[:, :, :2].reshape(-1, 2)).reshape(-1, 2), outer[:, :, 2])
        - 0.1
    )
    elevated = (outer - foot)[:, :, 2].max(axis=1, initial=0) > LEVEL_GAP_M
    foot[elevated] = outer[elevated] - DECK_DEPTH_M * _UP
    profile = [inner - 0.1 * _UP, inner + KERB_HEIGHT_M * _UP, outer + KERB_HEIGHT_M * _UP, foot]
    faces = [np.concatenate([profile[k], profile[k + 1][:, ::-1]], axis=1) for k in range(3)]

    walkways = strip_triangles(network.walkways)
    shrunk = shapely.buffer(shapely.polygons(walkways[:, :, :2]), -_INSET_M)
    walkways = walkways[~surface.touches(shrunk, walkways[:, :, 2].mean(axis=1))]
    return Mesh.joined(
        Mesh.of(part, Material.PAVEMENT) for part in (*faces, walkways + KERB_HEIGHT_M * _UP)
    )


def _footprints(ends: Floats, outward: Floats, width: float) -> Shapes:
    near, far = ends + _INSET_M * outward, ends + width * outward
    corners = np.concatenate([near, far], axis=1)[:, :, :2]
    return np.asarray(shapely.convex_hull(shapely.multipoints(corners)))


def spaced(kerbs: Kerbs, spacing_m: float) -> Ints:
    """Indices of kerb pieces with a full pavement, about `spacing_m` apart."""
    wide = np.flatnonzero(kerbs.widths == PAVEMENT_WIDTH_M)
    along = np.linalg.norm(kerbs.ends[wide, 1] - kerbs.ends[wide, 0], axis=1).cumsum()
    return wide[np.unique(along // spacing_m, return_index=True)[1]]
