"""Looks up the textures, the shadows and the lamplight of a vector of pixels.

Finding the addresses, asking the memory for them and reading them are separate steps. Memory takes
longer to answer than a vector takes to shade, so each step is taken for a whole batch of vectors.

A vector's `surface` has the rows of `Tile.surfaces` for each lane, and `lanes` those named here.
"""

from typing import NamedTuple

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import inlined
from awsim_py.jit.pairs import prefetch_pairs
from awsim_py.jit.references import by_reference
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    fused,
    greater,
    load,
    magnitude,
    reinterpret,
    splat,
    sqrt,
    store,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, times
from awsim_py.scene.render import surfaces as rows
from awsim_py.scene.render.atlas import Atlas, locate, texel_at
from awsim_py.scene.render.colours import added, choose, fused_dot
from awsim_py.scene.render.lamplight import Lamplight, lamplit, locate_lamplight
from awsim_py.scene.render.shadows import Shade, locate_shadow, sunlit
from awsim_py.scene.render.sky import cloud_at, mottle_place

DEPTH, TEXEL, SUN, LAMPLIGHT, CLEARNESS = range(5)
NORMAL, HEADING, IN_ATLAS, _IN_SHADE, _IN_LAMPS = 5, 8, 11, 14, 18
"""TEXEL is as in the atlas. SUN is the cosine of the sun's incidence, less what is in shadow.
CLEARNESS is the share of the light that passes the air. HEADING is a unit vector on the map's axes,
which only the sky and FINISHED surfaces have. Integers are kept as their bits."""


@by_reference
class Scene(NamedTuple):
    lights: Records
    """One LIGHT."""
    to_world: Floats
    to_shade: Floats
    """(3, 3) float32: it takes the view's directions to `Shade.axes`."""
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
    owners: Vector
    """As in `Tile`."""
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
def _turned(turn: Floats, rays: Rays) -> Triple:
    x, y = rays.x, rays.y
    return (
        fused(x, turn[0, 0], fused(y, turn[0, 1], turn[0, 2])),
        fused(x, turn[1, 0], fused(y, turn[1, 1], turn[1, 2])),
        fused(x, turn[2, 0], fused(y, turn[2, 1], turn[2, 2])),
    )


@inlined
def point_of(lanes: Floats, turn: Floats, rays: Rays) -> Triple:
    """m from the camera, along the axes to which `turn` leads."""
    return times(_turned(turn, rays), row_of(lanes, DEPTH))


@inlined
def length_of(rays: Rays) -> Vector:
    return sqrt(fused(rays.x, rays.x, fused(rays.y, rays.y, 1)))


@inlined
def _find_heading(lanes: Floats, to_world: Floats, rays: Rays) -> None:
    heading = times(_turned(to_world, rays), 1 / length_of(rays))
    for axis in range(3):
        set_row(lanes, HEADING + axis, heading[axis])


@inlined
def orient(lanes: Floats, surface: Floats, rays: Rays) -> Triple:
    """Returns the normals, and fills NORMAL. Only a FINISHED surface needs more than its z."""
    normal = rows_of(surface, rows.FACING)
    if rows.has_any(rays.owners, rows.SMOOTH):
        normal = added(normal, rows_of(surface, rows.FACING_X), rays.x)
        normal = added(normal, rows_of(surface, rows.FACING_Y), rays.y)
        normal = times(normal, 1 / sqrt(fused_dot(normal, normal) + 1e-20))
    if rows.has_any(rays.owners, rows.FINISHED):
        set_row(lanes, NORMAL, normal[0])
        set_row(lanes, NORMAL + 1, normal[1])
    set_row(lanes, NORMAL + 2, normal[2])
    return normal


@inlined
def find_texels(lanes: Floats, surface: Floats, atlas: Atlas, to_world: Floats, rays: Rays) -> bool:
    """The sky's are those of the clouds. Returns whether there are any to read. Fills HEADING."""
    first, is_sky = row_of(surface, rows.PLACE), rays.owners == 0
    if bits(is_sky) or rows.has_any(rays.owners, rows.FINISHED):
        _find_heading(lanes, to_world, rays)
    if not bits((first > 0) | is_sky):  # The first texture is the plain one.
        set_row(lanes, TEXEL, reinterpret(splat(0xFFFFFF)))
        return False
    powers = to_ints(row_of(surface, rows.PLACE + 1))
    place = to_ints(first) << 2, powers & 15, powers >> 4
    u = v = wide = tall = depth = row_of(lanes, DEPTH)
    if bits(~is_sky):
        u, wide = _coordinate(surface, rows.U, rays, depth)
        v, tall = _coordinate(surface, rows.V, rays, depth)
    if bits(is_sky):
        cloud = cloud_at(rows_of(lanes, HEADING), rays.step_x)
        u, v, wide = choose(is_sky, cloud, (u, v, wide))
        tall = where(is_sky, wide, tall)
        place = choose(is_sky, mottle_place(atlas), place)
    keep_located(lanes, locate(place, (u, v), (wide, tall)))
    return True


@inlined
def keep_located(lanes: Floats, located: Triple) -> None:
    """Fill IN_ATLAS."""
    for number in range(3):
        set_row(lanes, IN_ATLAS + number, reinterpret(located[number]))


@inlined
def _coordinate(surface: Floats, row: int, rays: Rays, depth: Vector) -> tuple[Vector, Vector]:
    """A texture coordinate, and how much it changes across a pixel."""
    per_x, per_y, rest = rows_of(surface, row)
    value = fused(rays.x, per_x, fused(rays.y, per_y, rest)) * depth
    across = magnitude(per_x - value * row_of(surface, rows.SLOPE)) * rays.step_x
    down = magnitude(per_y - value * row_of(surface, rows.SLOPE + 1)) * rays.step_y
    return value, greater(across, down) * depth


@inlined
def ask_for_texels(lanes: Floats, texels: Ints) -> None:
    prefetch_pairs(texels, 0, lanes[IN_ATLAS])
    prefetch_pairs(texels, 0, lanes[IN_ATLAS + 1])


@inlined
def read_texels(lanes: Floats, texels: Ints) -> None:
    """Fill TEXEL."""
    set_row(lanes, TEXEL, reinterpret(texel_at(texels, lanes[IN_ATLAS:])))


@inlined
def find_shadows(lanes: Floats, scene: Scene, rays: Rays, normal: Triple) -> bool:
    """Begin SUN. Returns whether there are any shadows to read."""
    light, sun = scene.lights[0], splat(0.0)
    if light["sun"][0] > 0:
        sun = greater(fused_dot(normal, light["to_sun"]), 0)
    set_row(lanes, SUN, sun)
    if not bits(sun > 0):
        return False
    locate_shadow(scene.shade, point_of(lanes, scene.to_shade, rays), normal, lanes[_IN_SHADE:])
    return True


@inlined
def ask_for_shadows(lanes: Floats, maps: Floats) -> None:
    prefetch_pairs(maps, 0, lanes[_IN_SHADE])


@inlined
def read_shadows(lanes: Floats, maps: Floats) -> None:
    """Finish SUN."""
    set_row(lanes, SUN, row_of(lanes, SUN) * sunlit(maps, lanes[_IN_SHADE:]))


@inlined
def find_lamplight(lanes: Floats, lamps: Lamplight, to_world: Floats, rays: Rays) -> None:
    locate_lamplight(lamps, point_of(lanes, to_world, rays), lanes[_IN_LAMPS:])


@inlined
def read_lamplight(lanes: Floats, maps: Floats) -> None:
    """Fill LAMPLIGHT."""
    set_row(lanes, LAMPLIGHT, lamplit(maps, lanes[_IN_LAMPS:]))
