"""Species of tree. Each stands on the origin, and its crown keeps within a radius of 1."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.scene.city.parts import rod, tinted, unit
from awsim_py.scene.city.trace import as_level
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Colour, Mesh
from awsim_py.scene.shapes import UP
from awsim_py.scene.texture_names import Texture

_WOOD = (Material.WOOD, Label.VEGETATION)
_BARK = (112, 98, 84)
_FEW_SPRAYS = 20
"""A tree with fewer is for the background, and has half the boughs and no branches."""
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


class Species(NamedTuple):
    crown_base: float
    crown_height: float
    taper: float
    """Above 0 the crown narrows upwards, and below 0 downwards."""
    boughs: int
    bough_radius: float
    leaves: Colour
    bark: Colour = _BARK


LIME = Species(1.05, 2.2, 0.2, 12, 0.44, (120, 146, 74))
OAK = Species(0.95, 1.8, 0.0, 12, 0.4, (104, 130, 68))
ZELKOVA = Species(1.15, 1.9, -0.3, 11, 0.42, (128, 156, 72))
POPLAR = Species(0.95, 2.9, 0.45, 12, 0.5, (134, 160, 70))
BIRCH = Species(1.1, 2.5, 0.25, 12, 0.4, (146, 170, 88), (196, 192, 182))
BROADLEAVES = (LIME, OAK, ZELKOVA, POPLAR, BIRCH)


def broadleaf(species: Species, rng: np.random.Generator, sprays: int) -> Mesh:
    """Boughs on branches, each a dark core within so many sprays of leaves."""
    is_coarse = sprays < _FEW_SPRAYS
    count, base = species.boughs // (1 + is_coarse), species.crown_base
    heights = np.linspace(-0.8, 0.98, count)
    around = np.exp(1j * (_GOLDEN_ANGLE * np.arange(count) + rng.normal(0, 0.3, count)))
    reach = np.sqrt(1 - heights**2) * (1 - species.taper * heights) * rng.uniform(0.7, 1.05, count)
    radii = species.bough_radius * (1.5 if is_coarse else 1) * rng.uniform(0.8, 1.2, count)
    half = species.crown_height / 2
    middle = (base + half) * UP
    centres = as_level(around * reach.clip(max=1) * (1 - radii))
    centres += middle + np.outer(heights * (half - 0.8 * radii), UP)

    lean = as_level(0.04 * around[0])
    stem = [-0.3 * UP, base * UP + lean, centres[-1]]
    wood = [rod(stem, (0.068, 0.046, 0.008), species.bark, 3 if is_coarse else 5, _WOOD)]
    for centre in centres[: 0 if is_coarse else 5]:
        fork = max(0.85 * base, centre[2] - 0.9) * UP + lean
        wood.append(rod([fork, centre], (0.03, 0.012), species.bark, 3, _WOOD))
    leaves = [
        _bough(centre, radius, centre - middle, sprays, species.leaves, rng)
        for centre, radius in zip(centres, radii, strict=True)
    ]
    return _within_reach(Mesh.joined([*wood, *leaves]))


def _bough(
    centre: Floats,
    radius: float,
    outward: Floats,
    sprays: int,
    colour: Colour,
    rng: np.random.Generator,
) -> Mesh:
    core = (0.9 if sprays < _FEW_SPRAYS else 0.84) * _lump(9, rng)
    directions = unit(_over_sphere(sprays) + rng.normal(0, 0.15, (sprays, 3)))
    facing = unit(directions + rng.normal(0, 0.8, directions.shape))
    one = unit(np.cross(facing, rng.normal(size=facing.shape)))
    angles = np.arange(3) * 2.1 + rng.normal(0, 0.3, (sprays, 3))
    corners = np.cos(angles)[..., None] * one[:, None]
    corners += np.sin(angles)[..., None] * np.cross(facing, one)[:, None]
    depths = rng.uniform(0.68, 1.02, (sprays, 1, 1))
    # The outermost are the smallest, which gives the crown a fine edge.
    sizes = (
        2.0 / np.sqrt(sprays + 30) * (2.3 - 1.4 * depths) * rng.uniform(0.8, 1.2, (sprays, 3, 1))
    )
    local = np.concatenate([core, directions[:, None] * depths + corners * sizes])
    middles = local.mean(axis=1)
    shades = 0.62 + 0.42 * np.linalg.norm(middles, axis=1) + 0.12 * middles[:, 2]
    shades *= rng.uniform(0.9, 1.1) * rng.uniform(0.92, 1.08, len(local))
    normals = unit(local) + 0.8 * unit(outward) + 0.5 * UP
    return tinted(_foliage(centre + radius * local * (1, 1, 0.9), normals, colour), shades[:, None])


def conifer(rng: np.random.Generator, fronds: int) -> Mesh:
    """Drooping branches in a spiral round a dark cone."""
    heights = np.linspace(0, 1, fronds) ** 1.25
    around = as_level(np.exp(1j * (_GOLDEN_ANGLE * np.arange(fronds) + rng.normal(0, 0.2, fronds))))
    lengths = ((1.03 - heights) * rng.uniform(0.7, 1.05, fronds))[:, None]
    roots = np.outer(1.05 + 3.0 * heights, UP)
    tips = roots + lengths * (around - 0.4 * UP)
    knees = roots + lengths * (0.55 * around - 0.08 * UP)
    aside = np.cross(UP, around) * (lengths + 0.1) * 2.0 / np.sqrt(fronds)
    halves = [
        np.stack([roots, knees + side * aside - 0.33 * lengths * UP, tips], axis=1)
        for side in (1, -1)
    ]
    triangles = np.concatenate(halves)
    normals = unit(triangles * (1, 1, 0)) + 0.8 * UP
    branches = _foliage(triangles, normals, (84, 122, 80))
    branches = tinted(branches, np.tile(rng.uniform(0.75, 1.15, fronds), 2)[:, None])
    cone = rod(
        [0.85 * UP, 4.25 * UP], (0.45, 0.005), (52, 80, 54), 5, (Material.FOLIAGE, Label.VEGETATION)
    )
    crown = Mesh.joined([branches, cone])
    crown = crown.textured(Texture.NEEDLES, crown.triangles @ [(0.8, 0), (0.5, 0.4), (0, 0.9)])
    return _within_reach(Mesh.joined([crown, rod([-0.3 * UP, UP], 0.07, _BARK, 5, _WOOD)]))


def palm(rng: np.random.Generator) -> Mesh:
    """Arching fronds, each with a row of leaflets that hang on either side."""
    top, triangles = np.array([0.1, 0, 2.9]), []
    along = np.linspace(0.05, 1, 9)[:, None]
    for number, lift in enumerate(np.linspace(-0.1, 1.4, 15)):
        out = as_level(np.exp(np.array(1j * _GOLDEN_ANGLE * number)))
        rib = top + along * out * (0.9 - 0.25 * lift) + (lift * along - 0.65 * along**2) * UP
        width = np.sin(2.4 * along[1:] + 0.4) * rng.uniform(0.18, 0.26)
        for side in (1, -1):
            tips = rib[1:] + width * (side * np.cross(UP, out) - 0.7 * UP)
            triangles.append(np.stack([rib[:-1], rib[1:], tips], axis=1))
    fronds = Mesh.of(np.concatenate(triangles), Material.FOLIAGE, Label.VEGETATION, (112, 146, 70))
    fronds = fronds.textured(Texture.NEEDLES, fronds.triangles[..., :2])
    trunk = rod([-0.3 * UP, (0.02, 0, 1.4), top], (0.085, 0.06, 0.05), (160, 146, 126), 6, _WOOD)
    return _within_reach(Mesh.joined([trunk, fronds]))


def shrub(rng: np.random.Generator, sprays: int) -> Mesh:
    return _within_reach(_bough(0.45 * UP, 0.9, UP, sprays, OAK.leaves, rng))


def far_tree(rng: np.random.Generator) -> Mesh:
    """One bough, which is all that shows from a hundred metres."""
    tree = _bough(0.7 * UP, 1.1, UP, 19, OAK.leaves, rng)
    uv = tree.triangles @ [(0.5, 0), (0.3, 0.2), (0, 0.6)]
    return _within_reach(tree.textured(Texture.LEAVES, uv))


def _lump(corners: int, rng: np.random.Generator) -> Floats:
    """The triangles of a dented ball, whose radius is about 1."""
    points = _over_sphere(corners) @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return np.asarray((points * rng.uniform(0.8, 1.12, (corners, 1)))[ConvexHull(points).simplices])


def _over_sphere(count: int) -> Floats:
    """(count, 3) unit vectors, evenly spread."""
    z = (np.arange(count) + 0.5) / count * 2 - 1
    level = np.sqrt(1 - z**2) * np.exp(1j * _GOLDEN_ANGLE * np.arange(count))
    return np.asarray(as_level(level) + np.outer(z, UP))


def _foliage(triangles: Floats, normals: Floats, colour: Colour) -> Mesh:
    return Mesh.of(triangles, Material.FOLIAGE, Label.VEGETATION, colour).with_normals(normals)


def _within_reach(tree: Mesh) -> Mesh:
    reach = np.linalg.norm(tree.triangles[..., :2], axis=2).max()
    return Mesh(tree.triangles / (reach, reach, 1), tree.faces)
