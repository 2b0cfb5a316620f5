"""From radiance to bytes: the exposure meter and the tone curve.

Glare and mirror images are soft, so they come as *cells* of 4 by 4 pixels, in (3, rows, columns).
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    fused,
    greater,
    lane,
    lesser,
    load,
    magnitude,
    ramp,
    splat,
    sqrt,
    store,
    store_triples,
    to_floats,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, plus, times
from awsim_py.scene.render.colours import added, blend, luminance, share_of, strongest, unpacked

CELL = 4
MARGIN = LANES
"""Pixels all round the picture in `Prints.toned` and `Prints.lumas`."""
_METERED_ROWS = 64
_BURNT_OUT = 24.0
"""Light turns white only above this, so that signals and tail lamps keep their colours."""


class Negative(NamedTuple):
    """An array that has no rows plays no part."""

    radiance: Ints
    water: Ints
    """As in `Layers`."""
    mirrored: Floats
    """Cells of what the water shows."""
    glare: Floats
    """Cells."""
    gain: float


class Prints(NamedTuple):
    """`develop` makes the first if it has rows, and else the other two."""

    colour: Ints
    """(height, padded width, 3) BGR."""
    toned: Ints
    """int32: blue, green and red, from the lowest byte."""
    lumas: Ints
    """uint8, which goes with `toned`. It is 0 only where there is no ray."""


@lean_kernel
def metered(radiance: Ints, width: int) -> float:
    """The picture's luminance, averaged as its bytes would be. The middle rows count most."""
    height, total, weights = len(radiance), splat(0.0), splat(1e-12)
    for row in range(0, height, max(height // _METERED_ROWS, 1)):
        weight = 1.3 - abs(2 * (row + 0.5) / height - 1)
        for column in range(0, width, LANES):
            words = load(radiance, row * radiance.shape[1] + column)
            counts = where((words == 0) | (ramp() >= width - column), 0.0, weight)
            total += counts * sqrt(lesser(luminance(unpacked(words)), 2))
            weights += counts
    above = below = 0.0
    for number in range(LANES):
        above, below = above + lane(total, number), below + lane(weights, number)
    return (above / below) ** 2


@lean_kernel
def into_cells(radiance: Ints, threshold: float, cells: Floats) -> None:
    """Give each cell the mean of the light beyond a threshold. One with none is left as it is."""
    (height, width), nothing = radiance.shape, (splat(0.0), splat(0.0), splat(0.0))
    for row in range(cells.shape[1]):
        for column in range(0, width, LANES):
            total, is_lit = nothing, False
            for line in range(row * CELL, row * CELL + CELL):
                colour = unpacked(load(radiance, min(line, height - 1) * width + column))
                top = strongest(colour)
                if bits(top > threshold):
                    total, is_lit = added(total, colour, share_of(1 - threshold / top)), True
            if not is_lit:
                continue
            for channel in range(3):
                for cell in range(LANES // CELL):
                    light = np.float32(0)
                    for number in range(CELL):
                        light += lane(total[channel], cell * CELL + number)
                    cells[channel, row, column // CELL + cell] = light * np.float32(1 / CELL**2)


@lean_kernel
def develop(negative: Negative, lines: Floats, prints: Prints) -> None:
    """`lines` is (2, 3, columns of cells + 2) scratch."""
    (height, width), gain = negative.radiance.shape, np.float32(negative.gain)
    has_glare, has_water = negative.glare.shape[1] > 0, len(negative.water) > 0
    for row in range(height):
        if has_glare:
            _between_rows(negative.glare, row, lines[0])
        if has_water:
            _between_rows(negative.mirrored, row, lines[1])
        for column in range(0, width, LANES):
            at = row * width + column
            words = load(negative.radiance, at)
            colour = unpacked(words)
            if has_glare:
                colour = plus(colour, _between_columns(lines[0], column))
            if has_water:
                water = to_floats(load(negative.water, at) & 255) * (1 / 255)
                colour = added(colour, _between_columns(lines[1], column), water)
            red, green, blue = _toned(times(colour, gain))
            pixels = where(words == 0, 0, _byte(blue) | _byte(green) << 8 | _byte(red) << 16)
            if len(prints.colour):
                store_triples(prints.colour, 3 * at, pixels)
            else:
                luma = where(words == 0, 0, greater(_byte(luminance((red, green, blue))), 1))
                framed = (MARGIN + row) * prints.toned.shape[1] + MARGIN + column
                store(prints.toned, framed, pixels)
                store(prints.lumas, framed, luma)


@inlined
def _toned(colour: Triple) -> Triple:
    """sRGB's shadows and a film's shoulder. One factor for all channels keeps the hue."""
    top = strongest(colour)
    colour = times(colour, fused(top, 1.03, 0.33) / fused(top, top + 0.45, 0.3))
    if bits(top > _BURNT_OUT):
        colour = blend(colour, (1.0, 1.0, 1.0), share_of((top - _BURNT_OUT) * (0.5 / _BURNT_OUT)))
    return sqrt(lesser(colour[0], 1)), sqrt(lesser(colour[1], 1)), sqrt(lesser(colour[2], 1))


@inlined
def _byte(share: Vector) -> Vector:
    return to_ints(fused(share, 255, 0.5))


@inlined
def _between_rows(cells: Floats, row: int, line: Floats) -> None:
    """The cells at a row of pixels, with the first and the last repeated."""
    place = max((row + 0.5) / CELL - 0.5, 0.0)
    above, share = int(place), np.float32(place % 1)
    for channel in range(3):
        one, other = cells[channel, above], cells[channel, min(above + 1, cells.shape[1] - 1)]
        out = line[channel]
        for column in range(len(one)):
            out[column + 1] = one[column] + share * (other[column] - one[column])
        out[0], out[-1] = out[1], out[-2]


@inlined
def _between_columns(line: Floats, column: int) -> Triple:
    place, colour = (ramp() + 0.5) * (1 / CELL) + 0.5, (splat(0.0), splat(0.0), splat(0.0))
    first = np.uint64(column // CELL)
    for cell in range(LANES // CELL + 2):
        at = first + np.uint64(cell)
        light = line[0, at], line[1, at], line[2, at]
        colour = added(colour, light, greater(1 - magnitude(place - cell), 0))
    return colour
