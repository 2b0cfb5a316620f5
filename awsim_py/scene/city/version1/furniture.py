"""Street lamps, road signs and cabinets, along the back of the pavements."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps.surface import PAVEMENT_WIDTH_M
from awsim_py.scene.city.land import Land
from awsim_py.scene.city.parts import placed
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NIGHT_LAMP, Mesh
from awsim_py.scene.shapes import AHEAD, UP, box, fan, post, ring

_LAMP_HEIGHT_M, _LAMP_ARM_M = 7.0, 1.5


def furniture(land: Land) -> tuple[Mesh, Floats]:
    """The mesh, and the (n, 3) positions of the lamps. Models have their x away from the road."""
    feet, outward = land.sites("lamps", 27.0, 1.0, PAVEMENT_WIDTH_M - 0.12, _LAMP_ARM_M + 0.4)
    lamps = feet - _LAMP_ARM_M * outward + _LAMP_HEIGHT_M * UP
    parts = [placed(_lamp(), feet, outward)]
    for number, sign in enumerate([_round_sign(), _square_sign()]):
        parts.append(
            placed(sign, *land.sites(f"signs {number}", 37.0, 0.3, PAVEMENT_WIDTH_M - 0.08, 1.0))
        )
    cabinet = Mesh.of(
        box((0, 0, -1.5), (0.45, 0.9, 2.7))[:5], Material.METAL, Label.STRUCTURE, (150, 160, 150)
    )
    feet, outward = land.sites("cabinets", 23.0, 0.3, PAVEMENT_WIDTH_M + 0.25, PAVEMENT_WIDTH_M)
    is_grounded = land.ground.height(feet[:, :2]) > feet[:, 2] - 1.4
    return Mesh.joined([*parts, placed(cabinet, feet[is_grounded], outward[is_grounded])]), lamps


def _lamp() -> Mesh:
    arm = box((-_LAMP_ARM_M / 2, 0, _LAMP_HEIGHT_M + 0.05), (_LAMP_ARM_M, 0.08, 0.08))
    hood = box((-_LAMP_ARM_M, 0, _LAMP_HEIGHT_M + 0.04), (0.66, 0.3, 0.1))
    glass = box((-_LAMP_ARM_M, 0, _LAMP_HEIGHT_M - 0.07), (0.56, 0.24, 0.11))
    metal = np.concatenate([post(0.1, _LAMP_HEIGHT_M + 0.33, 0.055) - 0.2 * UP, arm, hood])
    lit = Mesh.of(glass, Material.BULB, Label.POLE, (255, 238, 200), NIGHT_LAMP)
    return Mesh.joined([Mesh.of(metal, Material.METAL, Label.POLE), lit])


def _sign(sides: int, colours: tuple[tuple[int, int, int], ...]) -> Mesh:
    """Each colour lies within the one before. It reads alike from both ways along the road."""
    parts = [Mesh.of(post(0.04, 2.5, sides=4) - 0.2 * UP, Material.METAL, Label.POLE)]
    for layer, colour in enumerate(colours):
        size = 0.36 * (1 - 0.27 * layer)
        for side in (1, -1):
            rim = ring((0, side * 0.004 * (1 + layer), 2.55), size * AHEAD, size * UP, sides)
            parts.append(Mesh.of(fan(rim), Material.SIGN, Label.SIGN, colour))
    return Mesh.joined(parts)


def _round_sign() -> Mesh:
    return _sign(12, ((204, 34, 40), (30, 76, 176)))


def _square_sign() -> Mesh:
    return _sign(4, ((240, 240, 236), (30, 76, 176), (30, 76, 176), (240, 240, 236)))
