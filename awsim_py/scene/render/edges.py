"""Morphological anti-aliasing, after Lottes's FXAA.

Each step of a jagged edge is followed to its two ends, which tells how much of a pixel the true
edge covers. The pixel then takes that much of its neighbour across the edge.
"""

from awsim_py.core.arrays import Bools, Ints
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    greater,
    lesser,
    load,
    splat,
    store,
    store_triples,
    to_floats,
    to_ints,
    where,
)
from awsim_py.scene.render.atlas import mixed
from awsim_py.scene.render.colours import share_of
from awsim_py.scene.render.developing import MARGIN, Prints
from awsim_py.scene.render.tile import HEIGHT, WIDTH

_LEAST_CONTRAST, _LEAST_FRACTION = 12, 9
"""Of an edge: in levels of 255, and as one part in so many of its brighter side."""
_SPECK = 0.45
"""How much of its neighbour a pixel takes when it is unlike all around it."""

_PROBES = (13, 8, 5, 3, 2, 1, 0)
"""Pixels along a step, between which its end is looked for. A long one's length matters little."""

_Edge = tuple[Vector, Vector, Vector, Vector]
_Place = tuple[Prints, int]
"""With the index of a vector in its `toned` and `lumas`."""


@lean_kernel
def smooth_edges(prints: Prints, width: int, is_smooth: Bools) -> None:
    """Fill its `colour` from the other two. `width` is the picture's.

    `is_smooth` is (down, across): the tiles that are left as they are.
    """
    height, stride = len(prints.colour), prints.toned.shape[1]
    _frame(prints.toned, width, 1)
    _frame(prints.lumas, width, MARGIN)
    for row in range(height):
        for column in range(0, width, LANES):
            place = prints, (MARGIN + row) * stride + MARGIN + column
            if is_smooth[row // HEIGHT, column // WIDTH]:
                pixels = _pixels(place, 0, 0)
            else:
                pixels = _smoothed(place)
            store_triples(prints.colour, 3 * (row * prints.colour.shape[1] + column), pixels)


@inlined
def _frame(layer: Ints, width: int, reach: int) -> None:
    """Repeat the picture's outermost pixels so far into the margin."""
    last, stride = len(layer) - MARGIN - 1, layer.shape[1]
    for line in layer[MARGIN : last + 1]:
        for count in range(1, reach + 1):
            line[MARGIN - count] = line[MARGIN]
            line[MARGIN + width - 1 + count] = line[MARGIN + width - 1]
    for count in range(1, reach + 1):
        for column in range(0, stride, LANES):
            store(layer, (MARGIN - count) * stride + column, load(layer, MARGIN * stride + column))
            store(layer, (last + count) * stride + column, load(layer, last * stride + column))


@inlined
def _pixels(place: _Place, down: int, across: int) -> Vector:
    prints, at = place
    return load(prints.toned, at + down * prints.toned.shape[1] + across)


@inlined
def _luma(place: _Place, down: int, across: int) -> Vector:
    prints, at = place
    return load(prints.lumas, at + down * prints.lumas.shape[1] + across)


@inlined
def _smoothed(place: _Place) -> Vector:
    own, here = _pixels(place, 0, 0), _luma(place, 0, 0)
    north, south = _luma(place, -1, 0), _luma(place, 1, 0)
    west, east = _luma(place, 0, -1), _luma(place, 0, 1)
    high = greater(greater(greater(north, south), greater(west, east)), here)
    contrast = high - lesser(lesser(lesser(north, south), lesser(west, east)), here)
    is_edge = (contrast > _LEAST_CONTRAST) & (contrast * _LEAST_FRACTION > high) & (here > 0)
    if not bits(is_edge):
        return own

    nw, ne = _luma(place, -1, -1), _luma(place, -1, 1)
    sw, se = _luma(place, 1, -1), _luma(place, 1, 1)
    down = _bend(nw, west, sw) + _bend(north, here, south) * 2 + _bend(ne, east, se)
    across = _bend(nw, north, ne) + _bend(west, here, east) * 2 + _bend(sw, south, se)
    is_level = down >= across
    before, after = where(is_level, north, west), where(is_level, south, east)
    is_before = _apart(before, here) >= _apart(after, here)
    other = where(is_before, before, after)

    edge = is_level, is_before, here + other, _apart(other, here) + 1 >> 1
    (back, back_change), (on, on_change) = _end(place, edge, -1), _end(place, edge, 1)
    is_cut = where(back < on, back_change, on_change) * (here - other) < 0
    covered = where(is_cut, 0.5 - lesser(back, on) / (back + on), 0.0)
    around = (north + south + west + east) * 2 + nw + ne + sw + se
    alone = share_of(to_floats(_apart(around, here * 12)) / to_floats(contrast * 12))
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
    return _apart(before + after, here * 2)


@inlined
def _apart(one: Vector, other: Vector) -> Vector:
    return greater(one, other) - lesser(one, other)


@inlined
def _end(place: _Place, edge: _Edge, way: int) -> tuple[Vector, Vector]:
    """How far a step runs one way, and how the sum of the lumas on its two sides changes there."""
    is_level, is_before, both, tolerance = edge
    length, change = splat(MARGIN + 0.5), splat(0)
    # From far to near, so that the nearest end is the last to be found.
    for number in range(len(_PROBES) - 1):
        count, nearer = _PROBES[number], _PROBES[number + 1]
        far = way * count
        level = _luma(place, 0, far) + where(is_before, _luma(place, -1, far), _luma(place, 1, far))
        steep = _luma(place, far, 0) + where(is_before, _luma(place, far, -1), _luma(place, far, 1))
        differs = where(is_level, level, steep) - both
        ends = greater(differs, 0 - differs) >= tolerance
        length, change = where(ends, (count + nearer) / 2, length), where(ends, differs, change)
    return length, change
