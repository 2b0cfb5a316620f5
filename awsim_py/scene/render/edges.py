"""Morphological anti-aliasing, after Lottes's FXAA.

Each step of a jagged edge is followed to its two ends, which tells how much of a pixel the true
edge covers. The pixel then takes that much of its neighbour across the edge.
"""

from awsim_py.core.arrays import Ints
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    greater,
    lesser,
    load,
    magnitude,
    splat,
    store_triples,
    to_floats,
    to_ints,
    where,
)
from awsim_py.scene.render.atlas import mixed
from awsim_py.scene.render.colours import share_of
from awsim_py.scene.render.developing import MARGIN

_LEAST_CONTRAST, _LEAST_SHARE = 12, 0.11
"""Of an edge: in levels of 255, and as a share of its brighter side."""
_SPECK = 0.45
"""How much of its neighbour a pixel takes when it is unlike all around it."""

_Place = tuple[Ints, int, int]
"""`Prints.toned`, and the row and the column of a vector in it."""


@lean_kernel
def smooth_edges(toned: Ints, width: int, colour: Ints) -> None:
    """From and to those of `Prints`. `width` is the picture's."""
    for line in toned:
        for column in range(MARGIN):
            line[column] = line[MARGIN]
        for column in range(MARGIN + width, len(line)):
            line[column] = line[MARGIN + width - 1]
    for row in range(len(toned)):
        for column in range(0, width, LANES):
            pixels = _smoothed((toned, row, MARGIN + column))
            store_triples(colour, 3 * (row * colour.shape[1] + column), pixels)


@inlined
def _pixels(place: _Place, down: int, across: int) -> Vector:
    toned, row, column = place
    return load(toned, min(max(row + down, 0), len(toned) - 1) * toned.shape[1] + column + across)


@inlined
def _luma(place: _Place, down: int, across: int) -> Vector:
    return to_floats(_pixels(place, down, across) >> 24)


@inlined
def _smoothed(place: _Place) -> Vector:
    own, here = _pixels(place, 0, 0), _luma(place, 0, 0)
    north, south = _luma(place, -1, 0), _luma(place, 1, 0)
    west, east = _luma(place, 0, -1), _luma(place, 0, 1)
    high = greater(greater(greater(north, south), greater(west, east)), here)
    contrast = high - lesser(lesser(lesser(north, south), lesser(west, east)), here)
    is_edge = (contrast > greater(high * _LEAST_SHARE, _LEAST_CONTRAST)) & (here > 0)
    if not bits(is_edge):
        return own

    nw, ne = _luma(place, -1, -1), _luma(place, -1, 1)
    sw, se = _luma(place, 1, -1), _luma(place, 1, 1)
    down = _bend(nw, west, sw) + _bend(north, here, south) * 2 + _bend(ne, east, se)
    across = _bend(nw, north, ne) + _bend(west, here, east) * 2 + _bend(sw, south, se)
    is_level = down >= across
    before, after = where(is_level, north, west), where(is_level, south, east)
    is_before = magnitude(before - here) >= magnitude(after - here)
    other = where(is_before, before, after)

    edge = is_edge, is_level, is_before, here + other, magnitude(other - here) * 0.5
    (back, back_change), (on, on_change) = _end(place, edge, -1), _end(place, edge, 1)
    is_cut = where(back < on, back_change, on_change) * (here - other) < 0
    covered = where(is_cut, 0.5 - lesser(back, on) / (back + on), 0.0)
    around = ((north + south + west + east) * 2 + nw + ne + sw + se) * (1 / 12)
    alone = share_of(magnitude(around - here) / contrast)
    alone = alone * alone * (3 - alone * 2)
    share = to_ints(where(is_edge, greater(covered, alone * alone * _SPECK), 0.0) * 256)
    neighbour = where(
        is_level,
        where(is_before, _pixels(place, -1, 0), _pixels(place, 1, 0)),
        where(is_before, _pixels(place, 0, -1), _pixels(place, 0, 1)),
    )
    return mixed(own, neighbour, share) | mixed(own >> 8, neighbour >> 8, share) << 8


@inlined
def _bend(before: Vector, here: Vector, after: Vector) -> Vector:
    return magnitude(before + after - here * 2)


@inlined
def _end(
    place: _Place, edge: tuple[Vector, Vector, Vector, Vector, Vector], way: int
) -> tuple[Vector, Vector]:
    """How far a step runs one way, and how the sum of the lumas on its two sides changes there."""
    goes_on, is_level, is_before, both, tolerance = edge
    length, change = splat(MARGIN + 0.5), splat(0.0)
    for count in range(1, MARGIN + 1):
        far = way * count
        level = _luma(place, 0, far) + where(is_before, _luma(place, -1, far), _luma(place, 1, far))
        steep = _luma(place, far, 0) + where(is_before, _luma(place, far, -1), _luma(place, far, 1))
        differs = where(is_level, level, steep) - both
        ends = goes_on & (magnitude(differs) >= tolerance)
        length, change = where(ends, count - 0.5, length), where(ends, differs, change)
        goes_on &= ~ends
        if not bits(goes_on):
            break
    return length, change
