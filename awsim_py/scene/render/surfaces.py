"""What the shader needs to know of a triangle, worked out once when it is first drawn."""

import math
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Record, Records
from awsim_py.jit.decorators import inlined
from awsim_py.jit.references import by_reference
from awsim_py.jit.simd import Vector, bits
from awsim_py.scene.materials import PAINTED, Material
from awsim_py.scene.mesh import NO_LAMP
from awsim_py.scene.render.atlas import FIRST_TEXEL, HEIGHT_POWER, WIDTH_POWER
from awsim_py.scene.texture_names import Texture

# Rows of `Tile.set_up`: three edges and the nearness as planes over (x, y, 1); the normal; a scale;
# and the box of pixels that the triangle may cover.
EDGE_BC, EDGE_CA, EDGE_AB, PLANE, NORMAL, SCALE = 0, 3, 6, 9, 12, 15
LEFT, RIGHT, TOP, BOTTOM = range(16, 20)
# Rows of `Tile.surfaces`. U and V are planes that give u · nearness, and SLOPE is the nearness's.
# The normal lies along FACING + x · FACING_X + y · FACING_Y, which is FACING unless it is SMOOTH.
# PLACE is a quarter of its texture's first texel, then its powers of two, four bits for each.
U, V, SLOPE, COLOUR, PLACE, FACING, FACING_X, FACING_Y = 0, 3, 6, 8, 11, 13, 16, 19
GLOW, SHEEN, GLOSS, WET, INSTANCE = range(22, 27)
# An *owner* is a row of `Tile.surfaces`, with its label and three flags in the bits above that.
# Unless it is FINISHED, the rows from GLOW to WET make no difference.
ROW_BITS = 20
ROW_MASK, ON_PIECE, SMOOTH, FINISHED = 2**ROW_BITS - 1, 1 << 28, 1 << 29, 1 << 30

PLACED = np.dtype(
    [
        ("to_world", "f8", (3, 4)),
        ("low", "f4", 3),  # its box, in the model
        ("high", "f4", 3),
        ("first", "i4"),  # its triangles
        ("count", "i4"),
        ("instance", "i4"),
        ("lit", "i4"),  # a bit for each lamp number
        ("paints", "f4", (len(PAINTED), 3)),  # RGB
    ],
    align=True,
)
"""A piece of an actor's model, where it is now."""
SCENERY = -1
"""It stands for the scenery where the number of a piece is asked for."""

_UNLIT = 0.3
_SNOW = int(Texture.CONCRETE)
_PAINT_OF = tuple(PAINTED.index(each) if each in PAINTED else -1 for each in Material)
_ASPHALT, _PAINT, _BULB, _FOLIAGE = map(
    int, (Material.ASPHALT, Material.PAINT, Material.BULB, Material.FOLIAGE)
)


@by_reference
class Look(NamedTuple):
    """What all triangles of one picture share."""

    to_world: Floats
    """(3, 3) the camera's axes."""
    places: Ints
    """The atlas's."""
    lit: Ints
    """For each lamp number of the scenery, 1 if it is on."""
    finishes: Floats
    """(2, materials, 3) float32 SHEEN, GLOSS and WET, in the scenery and then on actors."""
    glows: Floats
    """(2, labels, 2) float32, likewise: a lit lamp's GLOW, and what it gains by being white."""
    wetness: float
    snow: float


@inlined
def owner_of(row: int, face: Record, look: Look, piece: int) -> int:
    normals, side, material = face["normals"], int(piece != SCENERY), face["material"]
    is_smooth = (normals[0, 0] | normals[0, 1] | normals[0, 2]) != 0
    shine = look.finishes[side, material, 1] + look.finishes[side, material, 2] * look.wetness
    is_finished = (shine > 0) | (face["lamp"] != NO_LAMP)
    flags = side * ON_PIECE | is_smooth * SMOOTH | is_finished * FINISHED
    return int(row | np.int64(face["label"]) << ROW_BITS | flags)


@inlined
def has_any(owners: Vector, flag: int) -> bool:
    return bool(bits(owners & flag > 0))


@inlined
def describe(
    surface: Floats, set_up: Floats, face: Record, look: Look, pieces: Records, piece: int
) -> None:
    """`set_up` is one triangle's column. `piece` is a row of PLACED `pieces`, or SCENERY."""
    uv, scale, is_scenery = face["uv"], set_up[SCALE], piece == SCENERY
    for axis in range(2):
        second, third = (uv[1, axis] - uv[0, axis]) * scale, (uv[2, axis] - uv[0, axis]) * scale
        for term in range(3):
            along = second * set_up[EDGE_CA + term] + third * set_up[EDGE_AB + term]
            surface[U + 3 * axis + term] = uv[0, axis] * set_up[PLANE + term] + along
        surface[SLOPE + axis] = set_up[PLANE + axis]
    x, y, z = set_up[NORMAL], set_up[NORMAL + 1], set_up[NORMAL + 2]
    length = np.float32(1) / math.sqrt(x * x + y * y + z * z)
    for axis in range(3):
        turn = look.to_world[axis]
        surface[FACING + axis] = (turn[0] * x + turn[1] * y + turn[2] * z) * length
    surface[INSTANCE] = 0 if is_scenery else pieces[piece]["instance"]

    material, lamp, is_lit = face["material"], face["lamp"], False
    if lamp != NO_LAMP:
        is_lit = look.lit[lamp] != 0 if is_scenery else pieces[piece]["lit"] >> lamp & 1 != 0
    is_road, is_level = material in (_ASPHALT, _PAINT), surface[FACING + 2] > 0.6
    shade = 1 - 0.3 * look.wetness * is_level
    if material == _BULB and not is_lit:
        shade = _UNLIT if is_scenery else 2 * _UNLIT
    snow = look.snow * (is_level and is_scenery) * (0.25 if is_road else 0.92)
    for axis in range(3):
        own = (
            pieces[piece]["paints"][_PAINT_OF[material], axis]
            if not is_scenery and _PAINT_OF[material] >= 0
            else face["colour"][axis]
        )
        surface[COLOUR + axis] = (own if is_lit else own * shade + snow * (275 - own * shade)) * (
            1 / 255**2
        )
    place = look.places[_SNOW if snow > 0.5 else max(face["texture"], 0)]
    # A texture's first texel is a number too large for float32, so it is counted in fours.
    surface[PLACE] = place[FIRST_TEXEL] >> 2
    surface[PLACE + 1] = place[WIDTH_POWER] | place[HEIGHT_POWER] << 4
    owner = 0 if is_scenery else 1
    surface[GLOW] = _glow(face, look.glows, owner) if is_lit else 0.0
    surface[SHEEN] = look.finishes[owner, material, 0]
    surface[GLOSS] = look.finishes[owner, material, 1]
    surface[WET] = look.finishes[owner, material, 2] * look.wetness * is_level * (snow < 0.5)


@inlined
def _glow(face: Record, glows: Floats, owner: int) -> float:
    red, green, blue = face["colour"][0], face["colour"][1], face["colour"][2]
    white, full = min(red, green, blue) / 255, max(red, green, blue) / 255
    glow = glows[owner, face["label"], 0] + glows[owner, face["label"], 1] * white**3
    # A vehicle's lamp with a dim colour, such as a tail lamp, is far dimmer than a brake lamp.
    return float(glow * full**4 if owner else glow)


@inlined
def smooth(surface: Floats, set_up: Floats, face: Record, turn: Floats) -> None:
    """Give a described surface the normals of its face's corners, if it has them."""
    normals = face["normals"]
    if not normals[0, 0] | normals[0, 1] | normals[0, 2]:
        for axis in range(3):
            surface[FACING_X + axis] = surface[FACING_Y + axis] = 0
        return
    agreement, scale = np.float32(0), set_up[SCALE]
    for axis in range(3):
        first = _turned(turn, normals, 0, axis)
        second, third = _turned(turn, normals, 1, axis), _turned(turn, normals, 2, axis)
        agreement += (first + second + third) * surface[FACING + axis]
        second, third = (second - first) * scale, (third - first) * scale
        for term, row in enumerate((FACING_X, FACING_Y, FACING)):
            along = second * set_up[EDGE_CA + term] + third * set_up[EDGE_AB + term]
            surface[row + axis] = first * set_up[PLANE + term] + along
    # The back of a face has the opposite normals, but leaves have those of their whole crown.
    if agreement < 0 and face["material"] != _FOLIAGE:
        for row in range(FACING, GLOW):
            surface[row] = -surface[row]


@inlined
def _turned(turn: Floats, normals: Ints, corner: int, axis: int) -> Any:
    x, y, z = normals[corner, 0], normals[corner, 1], normals[corner, 2]
    return turn[axis, 0] * x + turn[axis, 1] * y + turn[axis, 2] * z
