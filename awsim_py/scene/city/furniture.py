"""Lamps, signs and clutter, along the back of the pavements. Models have x away from the road."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps.surface import PAVEMENT_WIDTH_M
from awsim_py.scene.city.districts import District, Districts
from awsim_py.scene.city.parts import WHITE, placed, rod, upright, with_face
from awsim_py.scene.city.region import Region
from awsim_py.scene.city.signs import advisory_signs, speed_signs
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NIGHT_LAMP, Colour, Mesh
from awsim_py.scene.painting.signs import SQUARE
from awsim_py.scene.shapes import UP, Vector, box, fan

_LAMP_HEIGHT_M, _LAMP_ARM_M = 7.0, 1.7
_CLUTTER = (Material.METAL, Label.STRUCTURE)


def furniture(districts: Districts) -> tuple[Mesh, Floats]:
    """The mesh, and the (n, 3) positions of the lamps."""
    land, region = districts.land, districts.region
    parts = [advisory_signs(land, region)]
    feet, outward = land.sites("lamps", 27.0, 1.0, PAVEMENT_WIDTH_M - 0.12, _LAMP_ARM_M + 0.4)
    lamps = feet - _LAMP_ARM_M * outward + _LAMP_HEIGHT_M * UP
    parts.append(placed(_lamp(region), feet, outward))
    parts.append(
        speed_signs(land, *land.sites("signs", 61.0, 0.45, PAVEMENT_WIDTH_M - 0.08, 2.0), region)
    )
    local = {
        Region.JAPAN: _vending_machine,
        Region.EUROPE: _post_box,
        Region.NORTH_AMERICA: _hydrant,
    }
    for number, build in enumerate([_cabinet, _bin, _bench, _planter, local[region]]):
        feet, outward = land.sites(
            f"clutter {number}", 23.0 + 2 * number, 0.22, PAVEMENT_WIDTH_M + 0.2, PAVEMENT_WIDTH_M
        )
        is_kept = (land.ground.height(feet[:, :2]) > feet[:, 2] - 0.6) & districts.is_close(feet)
        is_kept &= districts.levels.distances(feet + 3 * outward) > 5  # Not on a median.
        is_kept &= (districts.kinds(feet) >= District.STREETS) | (build in (_cabinet, _bin))
        parts.append(placed(build(), feet[is_kept], outward[is_kept]))
    return Mesh.joined(parts), lamps


def _lamp(region: Region) -> Mesh:
    top, arm = _LAMP_HEIGHT_M + 0.1, _LAMP_ARM_M
    paths = {
        Region.JAPAN: [(0, 0, top - 0.5), (-0.25, 0, top - 0.15), (0.3 - arm, 0, top)],
        Region.EUROPE: [(0, 0, top - 0.1), (-0.12, 0, top), (0.3 - arm, 0, top)],
        Region.NORTH_AMERICA: [(0, 0, top - 1.2), (-0.45, 0, top - 0.25), (0.3 - arm, 0, top)],
    }
    colour = (104, 110, 112) if region is Region.EUROPE else (164, 166, 168)
    pole = rod([(0, 0, -0.6), *paths[region]], (0.09, 0.05, 0.042, 0.035), colour, 5)
    hood = box((-arm, 0, _LAMP_HEIGHT_M + 0.03), (0.72, 0.28, 0.11))
    glass = box((-arm, 0, _LAMP_HEIGHT_M - 0.04), (0.52, 0.22, 0.07))[[0, 1, 2, 3, 5]]
    lit = Mesh.of(glass, Material.BULB, Label.POLE, (255, 238, 200), NIGHT_LAMP)
    return Mesh.joined([pole, Mesh.of(hood, Material.METAL, Label.POLE, colour), lit])


def _block(base: Vector, size: Vector, colour: Colour, material: Material = Material.METAL) -> Mesh:
    return Mesh.of(box(base, size)[:5], material, Label.STRUCTURE, colour)


def _cabinet() -> Mesh:
    plinth = _block((0, 0, -0.6), (0.4, 0.9, 0.75), (120, 120, 116), Material.CONCRETE)
    return Mesh.joined([plinth, _block((0, 0, 0.15), (0.42, 0.92, 1.05), (168, 172, 164))])


def _bin() -> Mesh:
    lid = _block((0, 0, 0.86), (0.44, 0.5, 0.06), (140, 144, 146))
    return Mesh.joined([_block((0, 0, -0.6), (0.4, 0.46, 1.46), (66, 78, 72)), lid])


def _bench() -> Mesh:
    wood, iron = (150, 110, 74), (50, 52, 54)
    legs = [_block((0.05, y, -0.6), (0.4, 0.06, 1.02), iron) for y in (-0.7, 0.7)]
    seat = _block((0.03, 0, 0.42), (0.44, 1.7, 0.05), wood, Material.WOOD)
    return Mesh.joined(
        [*legs, seat, _block((0.26, 0, 0.52), (0.04, 1.7, 0.34), wood, Material.WOOD)]
    )


def _planter() -> Mesh:
    tub = _block((0.05, 0, -0.6), (0.55, 1.5, 1.05), (170, 164, 154), Material.CONCRETE)
    plants = box((0.05, 0, 0.45), (0.48, 1.42, 0.35))[:5]
    return Mesh.joined([tub, Mesh.of(plants, Material.FOLIAGE, Label.STRUCTURE, (104, 140, 66))])


def _vending_machine() -> Mesh:
    front = fan(upright(SQUARE * (0.48, 0.88), (-0.205, 0, 0.95)))
    panel = with_face(Mesh.of(front, *_CLUTTER, WHITE), "drinks", SQUARE)
    return Mesh.joined([_block((0.1, 0, -0.6), (0.6, 1.05, 2.48), (186, 40, 44)), panel])


def _post_box() -> Mesh:
    post = rod([-0.6 * UP, 0.7 * UP], 0.05, (70, 72, 74), 4, _CLUTTER)
    return Mesh.joined([post, _block((0, 0, 0.7), (0.36, 0.5, 0.58), (232, 186, 36))])


def _hydrant() -> Mesh:
    red, heights = (186, 44, 36), (-0.6, 0.52, 0.55, 0.7)
    barrel = rod(np.outer(heights, UP), (0.1, 0.1, 0.14, 0.02), red, 6, _CLUTTER)
    return Mesh.joined([barrel, _block((0, 0, 0.36), (0.1, 0.36, 0.1), red)])
