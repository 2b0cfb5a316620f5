"""Where trees, shrubs and hedges grow. They keep clear of the roads, and hide no signal."""

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps.surface import PAVEMENT_WIDTH_M
from awsim_py.scene.city import trees
from awsim_py.scene.city.districts import District, Districts
from awsim_py.scene.city.parts import tinted
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import box
from awsim_py.scene.texture_names import Texture

_PARK_M2_PER_TREE = 170.0
_TRUNK_M = PAVEMENT_WIDTH_M + 0.45
"""From the kerb to a street tree."""
_SIGNAL_GAP_M = 11.0
_FINE, _COARSE = 36, 14
"""Sprays on each bough of a tree beside a road, and of one further off."""
_BESIDE_M = 9.0


class Greenery:
    def __init__(self, districts: Districts, signals: Floats) -> None:
        """`signals` is (n, 3) points."""
        self._districts, self._land = districts, districts.land
        self._signals, self._parts = cKDTree(signals[:, :2]), list[Mesh]()
        rng = self._land.random("tree shapes")
        self._fine, self._coarse = (
            [
                *(trees.broadleaf(species, rng, sprays) for species in trees.BROADLEAVES),
                trees.palm(rng) if districts.is_tropical else trees.conifer(rng, 2 * sprays + 36),
            ]
            for sprays in (_FINE, _COARSE)
        )
        self._shrub = trees.shrub(rng, 30)

    def plant(self) -> Mesh:
        districts, land = self._districts, self._land
        for kerbs, outward, rng in land.tiles("avenues", 15.0):
            is_lined = districts.has_avenue(kerbs) | (districts.kinds(kerbs) == District.PARK)
            sites = (kerbs + _TRUNK_M * outward)[is_lined & (rng.random(len(kerbs)) < 0.85)]
            # A street keeps to one species for a while.
            species = np.floor(1.5 * districts.field("species", sites, 420.0)).astype(int)
            count = len(trees.BROADLEAVES) + districts.is_tropical
            self._trees(sites, species % count, rng, 0.3)
        for kerbs, outward, rng in land.tiles("gardens", 10.0):
            shares = np.array([0.9, 0.5, 0.12, 0.05])[districts.kinds(kerbs)]
            sites = kerbs + outward * (4 + 40 * rng.random((len(kerbs), 1)) ** 1.5)
            self._mixed(sites[rng.random(len(kerbs)) < shares], rng)
        for number, park in enumerate(shapely.get_parts(districts.parks)):
            if not park.is_empty:
                rng = land.random(f"park/{number}")
                count = int(min(park.envelope.area / _PARK_M2_PER_TREE, 2000)) + 1
                plan = rng.uniform(park.bounds[:2], park.bounds[2:], (count, 2))
                self._mixed(plan[shapely.contains_xy(park, plan)], rng)
        for kerbs, outward, rng in land.tiles("hedges", 7.5):
            is_home = (districts.kinds(kerbs) == District.HOUSES) & districts.is_close(kerbs)
            self._boundaries(kerbs[is_home], outward[is_home], rng)
        for kerbs, outward, rng in land.tiles("shrubs", 19.0):
            self._shrubs(
                (kerbs + outward * rng.uniform(3.7, 8, (len(kerbs), 1)))[districts.is_close(kerbs)],
                rng,
            )
        return Mesh.joined(self._parts)

    def _mixed(self, sites: Floats, rng: np.random.Generator) -> None:
        self._trees(sites, rng.integers(len(self._fine), size=len(sites)), rng, 0.6)

    def _trees(self, sites: Floats, species: Floats, rng: np.random.Generator, room: float) -> None:
        """Each needs free land for the share `room` of its crown's radius."""
        land, trunks = self._land, shapely.points(sites[:, :2])
        from_road = self._districts.levels.distances(sites)
        radii = np.minimum(rng.uniform(2.3, 4.2, len(sites)), from_road - 0.1)
        is_good = land.is_clear(trunks, np.maximum(radii, PAVEMENT_WIDTH_M + 0.2)) & (radii > 2)
        is_good &= (self._signals.query(sites[:, :2])[0] > _SIGNAL_GAP_M) | (from_road > _BESIDE_M)
        rows = np.flatnonzero(is_good)
        rows = rows[land.take(shapely.buffer(trunks[rows], room * radii[rows], quad_segs=2), 0.2)]
        is_fine = (from_road < _BESIDE_M) & self._districts.is_close(sites)
        for number, models in enumerate(zip(self._coarse, self._fine, strict=True)):
            for detail, model in enumerate(models):
                own = rows[(species[rows] == number) & (is_fine[rows] == detail)]
                self._grow(model, sites[own], radii[own], rng)

    def _grow(self, model: Mesh, sites: Floats, radii: Floats, rng: np.random.Generator) -> None:
        if count := len(sites):
            feet = np.column_stack([sites[:, :2], self._land.ground.height(sites[:, :2])])
            scales = np.column_stack([radii, radii, radii * rng.uniform(0.92, 1.15, count)])
            copies = model.copies(feet, rng.uniform(0, 2 * np.pi, count), scales)
            shades = rng.uniform(0.88, 1.1, (count, 1)) * rng.uniform(
                (0.97, 1, 0.95), (1.1, 1, 1.1), (count, 3)
            )
            self._parts.append(tinted(copies, shades))

    def _shrubs(self, sites: Floats, rng: np.random.Generator) -> None:
        radii, points = rng.uniform(0.7, 1.3, len(sites)), shapely.points(sites[:, :2])
        is_green = self._districts.kinds(sites) <= District.HOUSES
        rows = np.flatnonzero(is_green & self._land.is_clear(points, PAVEMENT_WIDTH_M + radii))
        rows = rows[self._land.take(points[rows], 0.8)]
        self._grow(self._shrub, sites[rows], radii[rows], rng)

    def _boundaries(self, kerbs: Floats, outward: Floats, rng: np.random.Generator) -> None:
        """Front gardens have a hedge or a low wall."""
        sites = kerbs + outward * (PAVEMENT_WIDTH_M + 1.3)
        sizes = rng.uniform((0.7, 4.5, 1.3), (0.9, 6.5, 1.9), (len(sites), 3))
        along = outward[:, [1, 0]] * (-1, 1) * sizes[:, 1:2] / 2
        lines = shapely.linestrings(np.stack([sites[:, :2] - along, sites[:, :2] + along], axis=1))
        rows = np.flatnonzero(self._land.is_clear(lines, PAVEMENT_WIDTH_M + 0.5))
        rows = rows[self._land.take(lines[rows], 0.0)]
        hedge = Mesh.of(
            box((0, 0, 0), (1, 1, 1))[:5], Material.FOLIAGE, Label.VEGETATION, (108, 134, 74)
        )
        quads = box((0, 0, 0), (0.3, 1, 0.85))[:5]
        wall = Mesh.of(quads, Material.CONCRETE, Label.STRUCTURE, (186, 178, 166))
        wall = wall.textured(Texture.MASONRY, quads @ [(1, 0), (1.7, 0), (0, 0.5)])
        is_hedge = rng.random(len(rows)) < 0.6
        for model, own in ((hedge, rows[is_hedge]), (wall, rows[~is_hedge])):
            feet = np.column_stack([sites[own, :2], self._land.ground.height(sites[own, :2]) - 0.3])
            self._parts.append(
                model.copies(feet, np.arctan2(outward[own, 1], outward[own, 0]), sizes[own])
            )
