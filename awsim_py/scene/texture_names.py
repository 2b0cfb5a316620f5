"""The generated textures. Kernels name some, so the code that draws them is kept apart."""

from enum import IntEnum

BAYS = 4
"""A facade has this many windows across, and as many storeys."""


class Texture(IntEnum):
    """The user's own are numbered after these."""

    PLAIN = 0
    ASPHALT = 1
    SLABS = 2
    GRASS = 3
    LEAVES = 4
    CONCRETE = 5
    TILES = 6
    CLOUDS = 7
    SHOPS = 8
    HOUSE = 9
    FLATS = 10
    OFFICES = 11
    CURTAIN_WALL = 12
    BRICK = 13
    STUCCO = 14
    TILED = 15
    SIDING = 16
    DOORS = 17
    FASCIAS = 18
    STRIPES = 19
    MASONRY = 20
    LANE = 21
    WORN_PAINT = 22
    KERB = 23
    SETTS = 24
    NEEDLES = 25
    BARK = 26
    WOODS = 27
    SIGNS = 28
    TORSO = 29
    LIMB = 30
    HAIR = 31
