"""Trees and hedges. They keep wholly clear of the roads."""

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps.surface import PAVEMENT_WIDTH_M
from awsim_py.scene.city.land import Land
from awsim_py.scene.materials import COLOURS, Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import AHEAD, LEFT, UP, box, fan, post, ring, tube

_PARK_M2_PER_TREE = 70.0


def greenery(land: Land) -> Mesh:
    rng = land.random("tree shapes")
    species = [_broadleaf(rng), _broadleaf(rng), _broadleaf(rng), _conifer()]
    parts = []
    for kerbs, outward, rng in land.tiles("trees", 6.0):
        behind = np.where(rng.random(len(kerbs)) < 0.6, 0.9, rng.uniform(1, 45, len(kerbs)))
        parts += _trees(land, kerbs + outward * (PAVEMENT_WIDTH_M + behind)[:, None], species, rng)
    for number, park in enumerate(land.mapped("vegetation")):
        rng = land.random(f"park/{number}")
        count = int(min(park.envelope.area / _PARK_M2_PER_TREE, 2000)) + 1
        plan = rng.uniform(park.bounds[:2], park.bounds[2:], (count, 2))
        parts += _trees(land, plan[shapely.contains_xy(park, plan)], species, rng)
    for kerbs, outward, rng in land.tiles("hedges", 11.0):
        parts.append(_hedges(land, kerbs + outward * (PAVEMENT_WIDTH_M + 0.7), outward, rng))
    return Mesh.joined(parts)


def _trees(land: Land, sites: Floats, species: list[Mesh], rng: np.random.Generator) -> list[Mesh]:
    radii = rng.uniform(1.5, 2.8, len(sites))
    trunks = shapely.points(sites[:, :2])
    rows = np.flatnonzero(land.is_clear(trunks, np.maximum(radii + 0.3, PAVEMENT_WIDTH_M + 0.3)))
    rows = rows[land.take(shapely.buffer(trunks[rows], 0.8 * radii[rows], quad_segs=2), 0.2)]
    feet = np.column_stack([sites[rows, :2], land.ground.height(sites[rows, :2])])
    scales = radii[rows, None] * np.column_stack(
        [np.ones((len(rows), 2)), rng.uniform(0.95, 1.3, len(rows))]
    )
    kinds, yaws = rng.integers(len(species), size=len(rows)), rng.uniform(0, 2 * np.pi, len(rows))
    return [
        tree.copies(feet[kinds == kind], yaws[kinds == kind], scales[kinds == kind])
        for kind, tree in enumerate(species)
    ]


def _trunk() -> Mesh:
    return Mesh.of(post(0.1, 2.0, 0.06, 5) - 0.3 * UP, Material.WOOD, Label.VEGETATION)


def _broadleaf(rng: np.random.Generator) -> Mesh:
    """Within a radius of 1, as is the conifer."""
    parts = [_trunk()]
    colour = COLOURS[Material.FOLIAGE] * rng.uniform((0.85, 0.9, 0.8), (1.35, 1.1, 1.1))
    for turn, away, height, radius in [
        (0, 0, 2.3, 0.72),
        (0, 0.4, 1.8, 0.54),
        (2, 0.4, 1.9, 0.54),
        (4.2, 0.4, 1.7, 0.52),
    ]:
        centre = np.array([away * np.cos(turn), away * np.sin(turn), height])
        levels = [(-0.8, 0.55), (-0.25, 1), (0.45, 0.88), (0.95, 0.35)]
        rings = np.array([ring(z * UP, size * AHEAD, size * LEFT, 6) for z, size in levels])
        rings = centre + radius * rings * rng.uniform(0.82, 1.1, (*rings.shape[:2], 1))
        shapes = (tube(rings), fan(rings[0]), fan(rings[-1]))
        parts += [Mesh.of(shape, Material.FOLIAGE, Label.VEGETATION, colour) for shape in shapes]
    return Mesh.joined(parts)


def _conifer() -> Mesh:
    levels = [
        (1.1, 0.05),
        (1, 0.85),
        (2, 0.42),
        (1.95, 0.64),
        (2.9, 0.22),
        (2.85, 0.4),
        (3.9, 0.01),
    ]
    crown = tube([ring(z * UP, size * AHEAD, size * LEFT, 7) for z, size in levels])
    return Mesh.joined(
        [_trunk(), Mesh.of(crown, Material.FOLIAGE, Label.VEGETATION, (66, 112, 72))]
    )


def _hedges(land: Land, sites: Floats, outward: Floats, rng: np.random.Generator) -> Mesh:
    sizes = rng.uniform((0.6, 1.5, 0.9), (1.0, 5.0, 1.7), (len(sites), 3))
    along = outward[:, [1, 0]] * (-1, 1) * sizes[:, 1:2] / 2
    lines = shapely.linestrings(np.stack([sites[:, :2] - along, sites[:, :2] + along], axis=1))
    rows = np.flatnonzero(
        land.is_clear(lines, PAVEMENT_WIDTH_M + 0.45) & (rng.random(len(sites)) < 0.6)
    )
    rows = rows[land.take(lines[rows], 0.5)]
    feet = np.column_stack([sites[rows, :2], land.ground.height(sites[rows, :2]) - 0.3])
    hedge = Mesh.of(
        box((0, 0, 0), (1, 1, 1))[:5], Material.FOLIAGE, Label.VEGETATION, (84, 126, 62)
    )
    return hedge.copies(feet, np.arctan2(outward[rows, 1], outward[rows, 0]), sizes[rows])
