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


# Red, green and blue, then the LiDAR's intensity head-on: to 100 diffuse, above it retroreflective.
_TABLE = {
    Material.ASPHALT: (82, 83, 88, 14),
    Material.PAINT: (232, 232, 226, 140),
    Material.PAVEMENT: (168, 164, 156, 38),
    Material.GROUND: (104, 128, 80, 28),
    Material.WALL: (196, 188, 174, 50),
    Material.GLASS: (52, 70, 90, 8),
    Material.METAL: (112, 116, 122, 45),
    Material.SIGN: (200, 30, 36, 230),
    Material.BULB: (30, 30, 30, 30),
    Material.BODYWORK: (220, 220, 220, 35),
    Material.RUBBER: (28, 28, 30, 5),
    Material.CLOTH: (220, 220, 220, 25),
}

COLOURS = np.array([_TABLE[material][:3] for material in Material], dtype=np.uint8)
"""(materials, 3) RGB."""
REFLECTIVITY = np.array([_TABLE[material][3] for material in Material], dtype=np.float32)
"""(materials,)."""
