"""What wet roads mirror: each cell of the picture, turned over about the road beneath it.

Only what is in the picture can be mirrored. Rough paving then draws it out into upright streaks.
"""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.vectors import Triple, dot, minus, times
from awsim_py.scene.render.developing import CELL, into_cells
from awsim_py.scene.render.lens import Lens

_CHART = 128
_STREAKS = ((0.006, 0.5), (0.055, 0.5))
"""The length of each in rad, and its share of the light."""
_LOWEST_M = 0.1
"""What is lower than this is part of the ground."""
_SIDE_SHARE = 0.1
"""Of the picture's width: so far a mirror image is carried on towards either side."""


class _Chart(NamedTuple):
    """Any lens as a table, over the stereographic projection of its rays."""

    cells: Floats
    """(_CHART, _CHART, 2) the column and row in cells, or NaN."""
    low: Floats
    """(2,) the projection's x and y at the table's first entry."""
    step: Floats
    """(2,)."""


class _Road(NamedTuple):
    water: Ints
    """As in `Layers`."""
    up: Floats
    """(3,) in the optical frame."""
    levels: Floats
    """(columns,) m above the camera: the last of it that each column of cells has shown."""


class Water:
    def __init__(self, lens: Lens, shape: tuple[int, int]) -> None:
        """`shape` is the rows and columns of cells."""
        rows, columns = np.indices(shape) * float(CELL) + CELL // 2
        rays, _ = lens.unproject(columns, rows)
        self._rays = np.ascontiguousarray(np.moveaxis(rays, 0, -1), np.float32)
        flat = (rays[:2] / (1.000001 + rays[2])).reshape(2, -1).clip(-8, 8)
        margin = 2 * CELL / min(lens.fx, lens.fy)
        low, high = flat.min(axis=1) - margin, flat.max(axis=1) + margin
        x, y = np.meshgrid(*np.linspace(low, high, _CHART).T)
        pixels = lens.project(np.dstack([2 * x, 2 * y, 1 - x * x - y * y]).reshape(-1, 3))
        cells = (pixels.reshape(_CHART, _CHART, 2) + 0.5) / CELL
        self._chart = _Chart(cells, low, (high - low) / (_CHART - 1))
        self._cells_per_rad = lens.fy / CELL

    def mirrored(
        self, radiance: Ints, water: Ints, up: Floats, height: float, sky: Floats
    ) -> Floats:
        """Cells. The camera is `height` m above the road, and `sky` (3,) fills the gaps."""
        shape = self._rays.shape[:2]
        seen, image = np.zeros((2, 3, *shape), np.float32)
        into_cells(radiance, 0.0, seen)
        road = _Road(water, np.array(up), np.full(shape[1], -height))
        nearest = np.full(shape, np.inf, np.float32)
        _turn_over(seen, self._rays, road, self._chart, nearest, image)
        _extend_to_sides(image, nearest)
        _fill_gaps(image, nearest, sky)
        total = np.zeros_like(image)
        for length, share in _STREAKS:
            _streak(image, math.exp(-1 / (length * self._cells_per_rad)))
            total += np.multiply(image, share, out=seen)
        total[..., 1:-1] = (total[..., :-2] + total[..., 1:-1] + total[..., 2:]) * (1 / 3)
        return np.asarray(total)


@lean_kernel
def _turn_over(
    seen: Floats, rays: Floats, road: _Road, chart: _Chart, nearest: Floats, image: Floats
) -> None:
    """From the bottom up, so that each thing is mirrored at the level of the road before it."""
    (rows, columns), (water, up, levels) = nearest.shape, road
    for row in range(rows - 1, -1, -1):
        for column in range(columns):
            ray = rays[row, column]
            rise = dot(ray, up)
            middle = water[min(row * CELL + CELL // 2, len(water) - 1), column * CELL + CELL // 2]
            if middle & 255:
                levels[column] = rise * (middle >> 8) / 100
                continue
            distance = _least(water, row, column) / 100
            height = rise * distance - levels[column]
            if height < _LOWEST_M or not distance:
                continue
            x, y = _cell_of(chart, minus(times(ray, distance), times(up, 2 * height)))
            if not (0 <= x < columns and 0 <= y < rows):
                continue
            # Two rows leave no gap where the lens stretches the image.
            for target in range(int(y), min(int(y) + 2, rows)):
                if distance < nearest[target, int(x)]:
                    nearest[target, int(x)] = distance
                    for channel in range(3):
                        image[channel, target, int(x)] = seen[channel, row, column]


@inlined
def _least(water: Ints, row: int, column: int) -> int:
    """The cm to the nearest pixel of a cell, since a lamp may fill only one."""
    least = water[row * CELL, column * CELL]
    for line in range(row * CELL, min(row * CELL + CELL, len(water))):
        for pixel in range(CELL):
            least = min(least, water[line, column * CELL + pixel])
    return int(least >> 8)


@inlined
def _cell_of(chart: _Chart, point: Triple) -> tuple[float, float]:
    scale = 1 / (math.sqrt(dot(point, point)) + point[2])
    x = (point[0] * scale - chart.low[0]) / chart.step[0]
    y = (point[1] * scale - chart.low[1]) / chart.step[1]
    if not (0 <= x < _CHART - 1 and 0 <= y < _CHART - 1):
        return -1.0, -1.0
    return _looked_up(chart.cells, x, y, 0), _looked_up(chart.cells, x, y, 1)


@inlined
def _looked_up(table: Floats, x: float, y: float, part: int) -> float:
    row, column = int(y), int(x)
    first, below = table[row, column, part], table[row + 1, column, part]
    upper = first + (x - column) * (table[row, column + 1, part] - first)
    lower = below + (x - column) * (table[row + 1, column + 1, part] - below)
    return float(upper + (y - row) * (lower - upper))


@lean_kernel
def _extend_to_sides(image: Floats, nearest: Floats) -> None:
    """What a tilted picture's sides mirror is out of view, so the outermost image stands for it."""
    rows, columns = nearest.shape
    for row in range(rows):
        for side, inwards in ((0, 1), (columns - 1, -1)):
            for known in range(side, side + inwards * int(_SIDE_SHARE * columns), inwards):
                if nearest[row, known] == np.inf:
                    continue
                for column in range(side, known, inwards):
                    nearest[row, column] = nearest[row, known]
                    for channel in range(3):
                        image[channel, row, column] = image[channel, row, known]
                break


@lean_kernel
def _fill_gaps(image: Floats, nearest: Floats, sky: Floats) -> None:
    """A cell on which nothing fell fades from the one above it to the sky."""
    for channel in range(3):
        plane, colour = image[channel], sky[channel]
        for row in range(len(plane)):
            for column in range(plane.shape[1]):
                if nearest[row, column] == np.inf:
                    above = plane[row - 1, column] if row else colour
                    plane[row, column] = above + np.float32(0.08) * (colour - above)


@lean_kernel
def _streak(image: Floats, keeps: float) -> None:
    """Blur down, then up. Each cell `keeps` that share of the one before it."""
    share = np.float32(keeps)
    for plane in image:
        last = len(plane) - 1
        for step in range(2 * last):
            line, before = plane[last - abs(last - step - 1)], plane[last - abs(last - step)]
            for column in range(len(line)):
                line[column] += share * (before[column] - line[column])
