"""Decks and piers under elevated roads, and guard rails beside drops and fast roads."""

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.labels import Label
from awsim_py.maps import polyline
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.maps.surface import DECK_DEPTH_M, KERB_HEIGHT_M, PAVEMENT_WIDTH_M
from awsim_py.scene.city.land import Land
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import UP, box, post

_SPAN_M, _PIER_RADIUS_M = 12.0, 0.45
_DROP_M = 0.9
_FAST_ROAD = 19.0
"""m/s."""


def bridges(land: Land) -> Mesh:
    road = land.surface.triangles
    middles = road.mean(axis=1)
    is_raised = middles[:, 2] - land.ground.height(middles[:, :2]) > LEVEL_GAP_M / 2
    deck = Mesh.of(road[is_raised] - DECK_DEPTH_M * UP, Material.CONCRETE, Label.BRIDGE)
    return Mesh.joined([deck, _piers(land), _guard_rails(land)])


def _piers(land: Land) -> Mesh:
    """Under the middle of each raised lane, wherever no road or pavement runs below."""
    spots = np.concatenate(
        [polyline.resampled(strip.centre, _SPAN_M) for strip in land.network.roadway]
    )
    floors = land.ground.height(spots[:, :2]) - 0.3
    raised = np.flatnonzero(spots[:, 2] - floors > LEVEL_GAP_M + 0.3)
    discs = shapely.buffer(
        shapely.points(spots[raised, :2]), _PIER_RADIUS_M + PAVEMENT_WIDTH_M, quad_segs=2
    )
    rows, under = land.surface.overlaps(discs)
    is_below = (
        land.surface.triangles[under, :, 2].mean(axis=1) < spots[raised[rows], 2] - LEVEL_GAP_M / 2
    )
    free = np.delete(raised, rows[is_below])
    free = free[land.take(shapely.points(spots[free, :2]), 2.0)]
    heights = spots[free, 2] - DECK_DEPTH_M / 2 - floors[free]
    pier = Mesh.of(post(_PIER_RADIUS_M, 1.0, sides=8), Material.CONCRETE, Label.BRIDGE)
    scales = np.column_stack([np.ones((len(free), 2)), heights])
    return pier.copies(np.column_stack([spots[free, :2], floors[free]]), 0 * heights, scales)


def _guard_rails(land: Land) -> Mesh:
    kerbs, lanes = land.kerbs, land.network.lanes
    feet = kerbs.backs - 0.06 * kerbs.outward + KERB_HEIGHT_M * UP
    middles = feet.mean(axis=1)
    limits = np.concatenate([np.full(len(lane.strip.centre), lane.speed_limit) for lane in lanes])
    nearest = cKDTree(np.concatenate([lane.strip.centre for lane in lanes])).query(middles)[1]
    is_high = middles[:, 2] - land.ground.height(middles[:, :2]) > _DROP_M
    needed = np.flatnonzero(is_high | (limits[nearest] > _FAST_ROAD))
    lines = shapely.buffer(shapely.linestrings(feet[needed, :, :2]), 0.1, quad_segs=1)
    needed = needed[~land.surface.touches(lines, middles[needed, 2] + 0.5)]
    feet, inward = feet[needed], -kerbs.outward[needed]
    profile = [feet + inward * out + z * UP for out, z in ((0.03, 0.5), (0.08, 0.66), (0.03, 0.82))]
    beams = [np.concatenate([profile[k], profile[k + 1][:, ::-1]], axis=1) for k in range(2)]
    posted = np.unique(kerbs.lengths[needed].cumsum() // 2.5, return_index=True)[1]
    stake = Mesh.of(box((0, 0, -0.1), (0.08, 0.08, 0.9))[:4], Material.METAL, Label.BARRIER)
    rail = Mesh.of(np.concatenate(beams), Material.METAL, Label.BARRIER, (196, 200, 204))
    return Mesh.joined([rail, stake.copies(feet[posted, 0], np.zeros(len(posted)))])
