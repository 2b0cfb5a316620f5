"""The generated textures. Kernels name some, so the code that draws them is kept apart."""

from enum import IntEnum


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
