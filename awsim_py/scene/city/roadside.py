"""Kerbs and pavements piece by piece along the bounds, which works on any number of levels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.core.labels import Label
from awsim_py.maps import polyline
from awsim_py.maps.network import LEVEL_GAP_M, RoadNetwork, Strip
from awsim_py.maps.surface import (
    DECK_DEPTH_M,
    KERB_HEIGHT_M,
    PAVEMENT_WIDTH_M,
    RoadSurface,
    Shapes,
    strip_triangles,
)
from awsim_py.scene.city.ground import Ground
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import UP

_WIDTHS_M = (PAVEMENT_WIDTH_M, 1.0, 0.25)
_KERBSTONE_M = 0.16
_INSET_M = 0.03
"""Keeps a pavement from counting its own lane as an obstruction."""


@dataclass(frozen=True)
class Kerbs:
    """Short straight pieces of the road's edge."""

    ends: Floats
    """(n, 2 ends, 3) m at road level."""
    outward: Floats
    """(n, 2 ends, 3) unit vectors away from the road."""
    widths: Floats
    """(n,) m of pavement behind each."""

    @cached_property
    def lengths(self) -> Floats:
        return np.asarray(np.linalg.norm(self.ends[:, 1] - self.ends[:, 0], axis=1))

    @property
    def backs(self) -> Floats:
        """As `ends`, but at the back of the pavement."""
        return np.asarray(self.ends + self.outward * self.widths[:, None, None])

    def __getitem__(self, rows: Bools) -> "Kerbs":
        return Kerbs(self.ends[rows], self.outward[rows], self.widths[rows])


def find_kerbs(strips: Iterable[Strip], surface: RoadSurface) -> Kerbs:
    all_ends, all_outward = [np.empty((0, 2, 3))], [np.empty((0, 2, 3))]
    for strip in strips:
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
        heights = ends[candidates, :, 2].mean(axis=1)
        # Nor may its underside hang into a lane that is only just on another level.
        in_the_way = [surface.touches(footprints, heights - drop) for drop in (0.0, 1.0)]
        candidates = candidates[~np.any(in_the_way, axis=0)]
        widths[candidates] = width
    ends, outward, widths = ends[widths > 0], outward[widths > 0], widths[widths > 0]
    # Pieces that meet lean the same way there, or each seam between lanelets would leave a wedge.
    joints = _joints(ends)
    sums = np.zeros((joints.max(initial=0) + 1, 3))
    np.add.at(sums, joints, outward)
    mitred = sums[joints] / np.maximum(np.linalg.norm(sums[joints], axis=2, keepdims=True), 1e-9)
    return Kerbs(
        ends, np.where((mitred * outward).sum(axis=2, keepdims=True) > 0.8, mitred, outward), widths
    )


def _joints(ends: Floats) -> Ints:
    """(n, 2) numbers that are equal where (n, 2, 3) points are."""
    return np.unique(ends.reshape(-1, 3).round(2), axis=0, return_inverse=True)[1].reshape(-1, 2)


def pavements(network: RoadNetwork, surface: RoadSurface, kerbs: Kerbs, ground: Ground) -> Mesh:
    inner, outer = kerbs.ends, kerbs.backs
    # The outer face goes down to the ground, except on a bridge, where it is the deck's edge.
    foot = outer.copy()
    foot[:, :, 2] = (
        np.minimum(ground.height(outer[:, :, :2].reshape(-1, 2)).reshape(-1, 2), outer[:, :, 2])
        - 0.1
    )
    elevated = (outer - foot)[:, :, 2].max(axis=1, initial=0) > LEVEL_GAP_M
    foot[elevated] = outer[elevated] - DECK_DEPTH_M * UP
    top, back = inner + KERB_HEIGHT_M * UP, outer + KERB_HEIGHT_M * UP
    edge = top + kerbs.outward * _KERBSTONE_M
    under = inner - np.where(elevated, DECK_DEPTH_M, 0.1)[:, None, None] * UP

    def between(one: Floats, other: Floats) -> Floats:
        return np.concatenate([one, other[:, ::-1]], axis=1)

    stones = np.concatenate(
        [between(under, top), between(top, edge), between(back, foot)[~elevated]]
    )
    joints = _joints(back)
    caps = np.stack([under, top, back, foot], axis=2)[np.bincount(joints.ravel())[joints] == 1]
    deck = np.concatenate([between(back, foot)[elevated], between(foot, under)[elevated]])
    walkways = strip_triangles(network.walkways)
    shrunk = shapely.buffer(shapely.polygons(walkways[:, :, :2]), -_INSET_M)
    walkways = walkways[~surface.touches(shrunk, walkways[:, :, 2].min(axis=1))]
    return Mesh.joined(
        [
            Mesh.of(np.concatenate([stones, caps]), Material.CONCRETE, Label.PAVEMENT),
            Mesh.of(deck, Material.CONCRETE, Label.BRIDGE),
            Mesh.of(between(edge, back), Material.PAVEMENT, Label.PAVEMENT),
            # A little lower, so that a pavement that it overlaps always shows instead.
            Mesh.of(walkways + (KERB_HEIGHT_M - 0.005) * UP, Material.PAVEMENT, Label.PAVEMENT),
        ]
    )


def _footprints(ends: Floats, outward: Floats, width: float) -> Shapes:
    near, far = ends + _INSET_M * outward, ends + width * outward
    corners = np.concatenate([near, far], axis=1)[:, :, :2]
    return np.asarray(shapely.convex_hull(shapely.multipoints(corners)))
