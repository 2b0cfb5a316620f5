"""A flat-shaded triangle rasteriser. It works in bands of rows that stay in the CPU's cache."""

import math

import numpy as np

from awsim_py.arrays import Floats, Ints, Record, Records, kernel

BAND_ROWS = 16

SCREEN_TRIANGLE = np.dtype(
    [
        ("x", "<f8", 3),  # pixels, corners from top to bottom
        ("y", "<f8", 3),
        ("plane", "<f8", 3),  # 1 / depth = plane · (x, y, 1)
        ("colour", "<u4"),  # blue in the lowest byte
        ("top", "<i4"),  # the first row
        ("bottom", "<i4"),  # one past the last row
    ],
    align=True,
)


@kernel
def project(
    triangles: Floats, colours: Ints, view: Floats, lens: Floats, screen: Records, count: int
) -> int:
    """Append to `screen`, from row `count`, what is visible of (n, 3, 3) triangles.

    `view` is (3, 4), into the optical frame. `lens` is fx, fy, cx, cy, width, height, near, far.
    `screen` needs room for two rows per triangle. Returns the new count.
    """
    corners, polygon = np.empty((3, 3)), np.empty((4, 3))
    for index in range(len(triangles)):
        for k in range(3):
            x, y, z = triangles[index, k, 0], triangles[index, k, 1], triangles[index, k, 2]
            for axis in range(3):
                corners[k, axis] = (
                    view[axis, 0] * x + view[axis, 1] * y + view[axis, 2] * z + view[axis, 3]
                )
        sides = _clip_and_divide(corners, lens, polygon)
        for second in range(1, sides - 1):
            screen[count]["colour"] = colours[index]
            count += _set_up(polygon, second, lens, screen[count])
    return count


@kernel
def _clip_and_divide(corners: Floats, lens: Floats, polygon: Floats) -> int:
    """Cut at the near plane. Fills `polygon` with x, y, 1 / depth, and returns its corner count."""
    near, sides = lens[6], 0
    for k in range(3):
        following = (k + 1) % 3
        z, next_z = corners[k, 2], corners[following, 2]
        for cut in (False, True):
            if ((z >= near) != (next_z >= near)) if cut else z >= near:
                t = (near - z) / (next_z - z) if cut else 0.0
                w = 1 / (z + t * (next_z - z))
                for axis in range(2):
                    value = corners[k, axis] + t * (corners[following, axis] - corners[k, axis])
                    polygon[sides, axis] = lens[axis] * value * w + lens[2 + axis]
                polygon[sides, 2] = w
                sides += 1
    return sides


@kernel
def _set_up(polygon: Floats, second: int, lens: Floats, out: Record) -> int:
    """Fill `out` from corners 0, `second` and the next. Returns 0 if it can cover no pixel."""
    a, b, c = 0, second, second + 1
    if polygon[a, 1] > polygon[b, 1]:
        a, b = b, a
    if polygon[b, 1] > polygon[c, 1]:
        b, c = c, b
    if polygon[a, 1] > polygon[b, 1]:
        a, b = b, a
    ax, ay, aw = polygon[a, 0], polygon[a, 1], polygon[a, 2]
    bx, by, bw = polygon[b, 0], polygon[b, 1], polygon[b, 2]
    cx, cy, cw = polygon[c, 0], polygon[c, 1], polygon[c, 2]
    top, bottom = math.ceil(max(ay, 0.0)), math.ceil(min(cy, lens[5]))
    left, right = math.ceil(max(min(ax, bx, cx), 0.0)), math.ceil(min(max(ax, bx, cx), lens[4]))
    area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
    if top >= bottom or left >= right or abs(area) < 1e-9:
        return 0
    per_x = ((bw - aw) * (cy - ay) - (cw - aw) * (by - ay)) / area
    per_y = ((cw - aw) * (bx - ax) - (bw - aw) * (cx - ax)) / area
    out["x"][0], out["x"][1], out["x"][2] = ax, bx, cx
    out["y"][0], out["y"][1], out["y"][2] = ay, by, cy
    out["plane"][0], out["plane"][1], out["plane"][2] = per_x, per_y, aw - per_x * ax - per_y * ay
    out["top"], out["bottom"] = top, bottom
    return 1


@kernel
def draw(screen: Records, lens: Floats, upward: Floats, image: Ints) -> None:
    """Fill a (height, width, 3) BGR image. `upward` is the map's z axis in the optical frame."""
    height, width = image.shape[0], image.shape[1]
    nearness = np.empty((BAND_ROWS, width), np.float32)
    colours = np.empty((BAND_ROWS, width), np.uint32)
    tops, bottoms = screen["top"].copy(), screen["bottom"].copy()
    for first in range(0, height, BAND_ROWS):
        last = min(first + BAND_ROWS, height)
        nearness[:] = 1 / lens[7]
        for row in range(first, last):
            _sky(row, lens, upward, colours[row - first])
        for index in range(len(screen)):
            if tops[index] < last and bottoms[index] > first:
                _fill(screen[index], first, last, nearness, colours)
        for row in range(first, last):
            source, target = colours[row - first], image[row].reshape(-1)
            for x in range(width):
                target[3 * x] = source[x] & 255
                target[3 * x + 1] = (source[x] >> 8) & 255
                target[3 * x + 2] = (source[x] >> 16) & 255


@kernel
def _sky(row: int, lens: Floats, upward: Floats, colours: Ints) -> None:
    """Haze at the horizon and below it, deepening to blue above."""
    per_x = np.float32(upward[0] / lens[0])
    at_zero = np.float32(upward[1] * (row - lens[3]) / lens[1] + upward[2] - per_x * lens[2])
    for x in range(len(colours)):
        rise = min(max(at_zero + per_x * np.float32(x), np.float32(0)), np.float32(0.6))
        red, green = (
            np.int32(np.float32(204) - np.float32(170) * rise),
            np.int32(np.float32(218) - np.float32(110) * rise),
        )
        colours[x] = (red << 16) | (green << 8) | 234


@kernel
def _fill(triangle: Record, first: int, last: int, nearness: Floats, colours: Ints) -> None:
    """Pixel centres are at whole coordinates, as in ROS's camera model."""
    x, y, plane, colour = triangle["x"], triangle["y"], triangle["plane"], triangle["colour"]
    per_x, width = np.float32(plane[0]), float(nearness.shape[1])
    for row in range(max(first, triangle["top"]), min(last, triangle["bottom"])):
        k = 0 if row < y[1] else 1
        one = x[0] + (x[2] - x[0]) * (row - y[0]) / (y[2] - y[0])
        other = x[k] + (x[k + 1] - x[k]) * (row - y[k]) / (y[k + 1] - y[k])
        left, right = math.ceil(max(min(one, other), 0.0)), math.ceil(min(max(one, other), width))
        if left >= right:
            continue
        at_left = np.float32(plane[0] * left + plane[1] * row + plane[2])
        seen, painted = nearness[row - first, left:right], colours[row - first, left:right]
        for step in range(right - left):
            here = at_left + per_x * np.float32(np.int32(step))
            if here > seen[step]:
                seen[step], painted[step] = here, colour
