"""A traffic signal's head, fitted round its bulbs. It faces along x, with its lenses at x 0."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Aspect, bulb_aspect
from awsim_py.maps.network import Bulb
from awsim_py.scene.city.parts import upright, with_face
from awsim_py.scene.city.region import Region
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import LAMPS_PER_LIGHT, Colour, Mesh
from awsim_py.scene.painting.signs import SQUARE, polygon
from awsim_py.scene.shapes import fan, tube

DEPTH_M = 0.2
_BLACK = (30, 31, 33)
_LIT = {Aspect.RED: (255, 40, 30), Aspect.AMBER: (255, 185, 20)}
_LIT_GREEN = (20, 255, 170)
_LENS = polygon(12)
_ARROW = np.array(
    [
        [(1, 0), (0, 0.8), (0, -0.8)],
        [(0, 0.3), (-0.9, 0.3), (-0.9, -0.3)],
        [(0, 0.3), (-0.9, -0.3), (0, -0.3)],
    ]
)
"""(3, 3, 2) triangles in radii, along the way that it points and across."""


class _Style(NamedTuple):
    housing: Colour
    visor: Colour
    roundness: float
    """The share of its half-width that the housing's corners are rounded by."""
    border: Colour | None
    """Of the backplate. None for no backplate."""


_STYLES = {
    Region.JAPAN: _Style((104, 106, 106), (48, 50, 50), 0.85, None),
    Region.EUROPE: _Style(_BLACK, _BLACK, 0.3, (236, 236, 232)),
    Region.NORTH_AMERICA: _Style((226, 170, 28), (200, 148, 22), 0.3, _BLACK),
}
_FOR_WALKERS = _STYLES | {Region.JAPAN: _Style((58, 48, 42), (44, 38, 34), 0.25, None)}


def signal_head(
    bulbs: Sequence[Bulb], light: int, region: Region, for_vehicles: bool, is_overhead: bool
) -> Mesh:
    """The bulbs' positions are in its own axes. `light` is the index of its traffic light."""
    style = (_STYLES if for_vehicles else _FOR_WALKERS)[region]
    places = np.array([bulb.position[1:] for bulb in bulbs])
    gaps = pdist(places)
    half = float(np.clip(gaps[gaps > 0.1].min(initial=0.5 if gaps.any() else 0.36) / 2, 0.11, 0.21))
    radius = min(0.84 * half, 0.16)
    parts = []
    for row in _rows(places):
        rim = _rounded(row, half + 0.015, style.roundness)
        rings = [upright(rim, (x, 0, 0)) for x in (-0.012, -0.13)]
        parts += [_shell(shape, style.housing) for shape in (tube(rings), fan(rings[1]))]
        parts.append(_shell(fan(rings[0]), style.housing if for_vehicles else _BLACK))
    if style.border and for_vehicles and is_overhead:
        for margin, x, colour in (
            (0.15, -0.075, style.border),
            (0.11, -0.07, _BLACK),
            (0.15, -0.08, _BLACK),
        ):
            parts.append(
                _shell(fan(upright(_rounded(places, half + margin, 0.25), (x, 0, 0))), colour)
            )
    for bulb, place in zip(bulbs, places, strict=True):
        centre = np.array([0, *place])
        parts += _visor(centre, radius + 0.012, style.visor)
        back = [
            upright(polygon(8) * size * half, centre - (x, 0, 0))
            for size, x in ((0.95, 0.13), (0.6, DEPTH_M + 0.02))
        ]
        parts += [_shell(tube(back), style.housing), _shell(fan(back[1]), style.housing)]
        parts += _lens(bulb, radius, light, region if not for_vehicles else None)
    return Mesh.joined(parts)


def _rows(places: Floats) -> list[Floats]:
    """The (n, 2) places in each row or column that has a housing of its own."""
    across = places[:, np.ptp(places, axis=0).argmin()]
    order = np.argsort(across, kind="stable")
    return np.split(places[order], np.flatnonzero(np.diff(across[order]) > 0.15) + 1)


def _rounded(places: Floats, margin: float, roundness: float) -> Floats:
    """The outline of a box with round corners, which reaches `margin` beyond (n, 2) places."""
    arcs = polygon(16)
    corners = np.where(arcs > 0, places.max(axis=0), places.min(axis=0))
    return np.asarray(corners + margin * ((1 - roundness) * np.sign(arcs) + roundness * arcs))


def _visor(centre: Floats, radius: float, colour: Colour) -> list[Mesh]:
    """A hood that is longest at the top, open underneath, and black inside."""
    angles = np.radians(np.linspace(-35, 215, 8))
    outward = np.column_stack([0 * angles, np.cos(angles), np.sin(angles)])
    lengths = radius * np.interp(outward[:, 2], (-0.6, 0.1, 1), (0.3, 1.25, 1.75))
    parts = []
    for size, tint in ((radius, colour), (radius - 0.006, _BLACK)):
        root = centre + size * outward - (0.012, 0, 0)
        hood = tube([root, root + np.outer(lengths, (1, 0, -0.08))])[:-1]
        parts.append(_shell(hood, tint).with_normals(tube([outward, outward])[:-1]))
    return parts


def _lens(bulb: Bulb, radius: float, light: int, walkers_of: Region | None) -> list[Mesh]:
    aspect, centre = bulb_aspect(bulb.colour, bulb.arrow), bulb.position * (0, 1, 1)
    lamp, colour = light * LAMPS_PER_LIGHT + aspect.bit_length() - 1, _LIT.get(aspect, _LIT_GREEN)
    x = ("right" in bulb.arrow) - ("left" in bulb.arrow)
    y = ("up" in bulb.arrow or bulb.arrow == "straight") - ("down" in bulb.arrow)
    if x or y:
        flat = 0.9 * radius * _ARROW @ (np.array([(x, y), (-y, x)]) / np.hypot(x, y))
        arrow = upright(flat.reshape(-1, 2), centre).reshape(-1, 3, 3)
        disc = _shell(fan(upright(radius * _LENS, centre - (0.006, 0, 0))), _BLACK)
        return [disc, Mesh.of(arrow, Material.BULB, Label.TRAFFIC_LIGHT, colour, lamp)]
    face, outline, is_red = "lens", _LENS, aspect == Aspect.RED
    if walkers_of and aspect != Aspect.AMBER:
        face = "standing" if is_red else "walking"
        outline = _LENS if walkers_of is Region.EUROPE else 0.85 * SQUARE
        if walkers_of is Region.NORTH_AMERICA:
            face, colour = ("hand", (255, 96, 24)) if is_red else (face, (225, 245, 255))
    glass = fan(upright(radius * outline, centre))
    return [
        with_face(Mesh.of(glass, Material.BULB, Label.TRAFFIC_LIGHT, colour, lamp), face, outline)
    ]


def _shell(shapes: Floats, colour: Colour) -> Mesh:
    return Mesh.of(shapes, Material.PLASTIC, Label.TRAFFIC_LIGHT, colour)
