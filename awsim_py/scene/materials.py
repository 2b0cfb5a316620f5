"""What each surface is made of, and so how it looks to a camera and to a LiDAR."""

from enum import IntEnum

import numpy as np


class Material(IntEnum):
    ASPHALT = 0
    PAINT = 1
    PAVEMENT = 2
    GROUND = 3
    WALL = 4
    GLASS = 5
    METAL = 6
    SIGN = 7
    BULB = 8
    BODYWORK = 9
    RUBBER = 10
    CLOTH = 11
    CONCRETE = 12
    FOLIAGE = 13
    WOOD = 14
    ROOF = 15
    TROUSERS = 16
    SKIN = 17
    HAIR = 18
    CHROME = 19
    PLASTIC = 20


# Red, green and blue, then the LiDAR's intensity head-on: to 100 diffuse, above it retroreflective.
_TABLE = {
    Material.ASPHALT: (112, 113, 118, 14),
    Material.PAINT: (246, 246, 240, 140),
    Material.PAVEMENT: (196, 191, 182, 38),
    Material.GROUND: (128, 152, 92, 28),
    Material.WALL: (214, 206, 192, 50),
    Material.GLASS: (36, 48, 62, 8),
    Material.METAL: (128, 132, 138, 45),
    Material.SIGN: (200, 30, 36, 230),
    Material.BULB: (30, 30, 30, 60),
    Material.BODYWORK: (220, 220, 220, 35),
    Material.RUBBER: (30, 30, 32, 6),
    Material.CLOTH: (220, 220, 220, 25),
    Material.CONCRETE: (190, 188, 182, 42),
    Material.FOLIAGE: (96, 142, 66, 45),
    Material.WOOD: (104, 84, 64, 32),
    Material.ROOF: (128, 92, 80, 30),
    Material.TROUSERS: (60, 70, 100, 20),
    Material.SKIN: (214, 170, 140, 35),
    Material.HAIR: (50, 36, 28, 12),
    Material.CHROME: (200, 204, 210, 60),
    Material.PLASTIC: (36, 37, 40, 10),
}

PAINTED = (Material.BODYWORK, Material.CLOTH, Material.TROUSERS, Material.SKIN, Material.HAIR)
"""On an actor, each of these takes the colour of that place among the actor's own paints."""

COLOURS = np.array([_TABLE[material][:3] for material in Material], dtype=np.uint8)
"""(materials, 3) RGB."""
REFLECTIVITY = np.array([_TABLE[material][3] for material in Material], dtype=np.float32)
"""(materials,)."""
