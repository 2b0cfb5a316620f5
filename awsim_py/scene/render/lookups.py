"""Looks up the textures, the shadows and the lamplight of a vector of pixels.

Finding the addresses and reading them are separate steps. Memory takes longer to answer than a
vector takes to shade, so the first step asks for what the second will read.
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    fused,
    greater,
    lane,
    load,
    magnitude,
    prefetch,
    ramp,
    reinterpret,
    splat,
    sqrt,
    store,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, dot, times
from awsim_py.scene.render import surfaces as rows
from awsim_py.scene.render.atlas import Atlas, locate, texel_at
from awsim_py.scene.render.colours import added, choose
from awsim_py.scene.render.lamplight import Lamplight, lamplit
from awsim_py.scene.render.shadows import SIZE, Shade, locate_shadow, sunlit
from awsim_py.scene.render.sky import cloud_at, mottle_place

# Rows of a vector's lanes, after those of its surfaces. Integers are kept as their bits.
DEPTH, LENGTH, TEXEL, SUN, LAMPLIGHT, HEADING, NORMAL, _IN_ATLAS, _IN_SHADE = (
    rows.USED_ROWS + row for row in (0, 1, 2, 3, 4, 5, 8, 11, 14)
)
"""LENGTH is that of a direction, and HEADING its unit vector on the map's axes. TEXEL is as in the
atlas. SUN is the cosine of the sun's incidence, less what is in shadow."""


class Scene(NamedTuple):
    lights: Records
    """One LIGHT."""
    to_world: Floats
    axis: Floats
    """(3,) float32 the optical axis in the view, along which depths are given."""
    eye: Floats
    """(3,) float32 m: the camera's place within the pattern of puddles."""
    atlas: Atlas
    shade: Shade
    lamps: Lamplight


class Rays(NamedTuple):
    x: Vector
    """Their directions, with `y`."""
    y: Vector
    is_sky: Vector
    step_x: float
    """By which a direction changes from one pixel to the next, with `step_y`."""
    step_y: float


@inlined
def row_of(lanes: Floats, row: int) -> Vector:
    return load(lanes, row * LANES)


@inlined
def rows_of(lanes: Floats, row: int) -> Triple:
    return row_of(lanes, row), row_of(lanes, row + 1), row_of(lanes, row + 2)


@inlined
def set_row(lanes: Floats, row: int, values: Vector) -> None:
    store(lanes, row * LANES, values)


@inlined
def _set_rows(lanes: Floats, row: int, values: Triple) -> None:
    for number in range(3):
        set_row(lanes, row + number, values[number])


@inlined
def point_of(lanes: Floats) -> Triple:
    """m from the camera, along the map's axes."""
    return times(rows_of(lanes, HEADING), row_of(lanes, DEPTH) * row_of(lanes, LENGTH))


@inlined
def orient(lanes: Floats, turn: Floats, x: Vector, y: Vector) -> None:
    """Fill LENGTH, HEADING and NORMAL."""
    ray = (
        fused(x, turn[0, 0], fused(y, turn[0, 1], turn[0, 2])),
        fused(x, turn[1, 0], fused(y, turn[1, 1], turn[1, 2])),
        fused(x, turn[2, 0], fused(y, turn[2, 1], turn[2, 2])),
    )
    length, normal = sqrt(fused(x, x, fused(y, y, 1))), rows_of(lanes, rows.FACING)
    if bits(row_of(lanes, rows.SMOOTH) > 0):
        normal = added(normal, rows_of(lanes, rows.FACING_X), x)
        normal = added(normal, rows_of(lanes, rows.FACING_Y), y)
        normal = times(normal, 1 / sqrt(dot(normal, normal) + 1e-20))
    set_row(lanes, LENGTH, length)
    _set_rows(lanes, HEADING, times(ray, 1 / length))
    _set_rows(lanes, NORMAL, normal)


@inlined
def find_texels(lanes: Floats, atlas: Atlas, rays: Rays) -> None:
    """The sky's are those of the clouds."""
    first, across, down = rows_of(lanes, rows.PLACE)
    if not bits((first > 0) | rays.is_sky):  # The first texture is the plain one.
        set_row(lanes, _IN_ATLAS, splat(0.0))
        return
    place = to_ints(first) << 2, to_ints(across), to_ints(down)
    u, wide = _coordinate(lanes, rows.U, rays)
    v, tall = _coordinate(lanes, rows.V, rays)
    if bits(rays.is_sky):
        cloud = cloud_at(rows_of(lanes, HEADING), rays.step_x)
        u, v, wide = choose(rays.is_sky, cloud, (u, v, wide))
        tall = where(rays.is_sky, wide, tall)
        place = choose(rays.is_sky, mottle_place(atlas), place)
    upper, lower, shares = locate(place, (u, v), (wide, tall))
    _ask_for(atlas.texels, upper, lower)
    _set_rows(lanes, _IN_ATLAS, (reinterpret(upper), reinterpret(lower), reinterpret(shares)))


@inlined
def _ask_for(array: Floats, upper: Vector, lower: Vector) -> None:
    """Neighbouring lanes mostly share their cache lines, so each asks for only one of its two."""
    indices = where(to_ints(ramp()) & 1 == 0, upper, lower)
    for number in range(LANES):
        prefetch(array, lane(indices, number))


@inlined
def _coordinate(lanes: Floats, row: int, rays: Rays) -> tuple[Vector, Vector]:
    """A texture coordinate, and how much it changes across a pixel."""
    depth, (per_x, per_y, rest) = row_of(lanes, DEPTH), rows_of(lanes, row)
    value = fused(rays.x, per_x, fused(rays.y, per_y, rest)) * depth
    across = magnitude(per_x - value * row_of(lanes, rows.SLOPE)) * rays.step_x
    down = magnitude(per_y - value * row_of(lanes, rows.SLOPE + 1)) * rays.step_y
    return value, greater(across, down) * depth


@inlined
def read_texels(lanes: Floats, atlas: Atlas) -> None:
    """Fill TEXEL."""
    upper, lower, shares = rows_of(lanes, _IN_ATLAS)
    texel = splat(0xFFFFFF)
    if bits(reinterpret(upper) > 0):
        located = reinterpret(upper), reinterpret(lower), reinterpret(shares)
        texel = texel_at(atlas.texels, located)
    set_row(lanes, TEXEL, reinterpret(texel))


@inlined
def find_shadows(lanes: Floats, scene: Scene) -> None:
    light, normal = scene.lights[0], rows_of(lanes, NORMAL)
    sun = greater(dot(normal, light["to_sun"]), 0) * np.float32(light["sun"][0] > 0)
    set_row(lanes, SUN, sun)
    if bits(sun > 0):
        at, across, down, nearness = locate_shadow(scene.shade, point_of(lanes), normal)
        _ask_for(scene.shade.maps, at, at + SIZE)
        set_row(lanes, _IN_SHADE, reinterpret(at))
        _set_rows(lanes, _IN_SHADE + 1, (across, down, nearness))


@inlined
def read_light(lanes: Floats, scene: Scene, is_sky: Vector) -> None:
    """Finish SUN, and fill LAMPLIGHT."""
    sun, lamplight = row_of(lanes, SUN), splat(0.0)
    if bits(sun > 0):
        across, down, nearness = rows_of(lanes, _IN_SHADE + 1)
        place = reinterpret(row_of(lanes, _IN_SHADE)), across, down, nearness
        set_row(lanes, SUN, sun * sunlit(scene.shade, place))
    if scene.lights[0]["darkness"] > 0 and bits(~is_sky):
        lamplight = lamplit(scene.lamps, point_of(lanes))
    set_row(lanes, LAMPLIGHT, lamplight)
