"""Where buildings stand: on the map's own areas, in rows along the kerbs, and behind those."""

import functools
from collections import defaultdict

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps.surface import KERB_HEIGHT_M, PAVEMENT_WIDTH_M
from awsim_py.scene.city.designs import Design, design, of_height, on_outline
from awsim_py.scene.city.districts import District, Districts
from awsim_py.scene.city.parts import placed, tinted
from awsim_py.scene.city.trace import as_complex, as_level
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import UP

_CLEARANCE_M = PAVEMENT_WIDTH_M + 0.6
_STREET_M, _AVENUE_M, _GARDEN_M = 3.4, 6.0, 7.5
"""From the kerb to a building's front."""
_SITES_M = 2.5
_DESIGNS = 36
_FLOOR_M = 0.2
"""Above the ground."""


class Plots:
    def __init__(self, districts: Districts) -> None:
        self._districts, self._land = districts, districts.land
        self._design = functools.cache(self._new_design)
        self._parts: list[Mesh] = []
        self._sites: dict[Design, list[tuple[complex, complex, Floats]]] = defaultdict(list)
        self.forecourts: list[shapely.Geometry] = []
        """The land between the pavement and the buildings that have no garden."""

    def build(self) -> Mesh:
        self._on_mapped_areas()
        for kerbs, outward, rng in self._land.tiles("buildings", _SITES_M):
            self._row(kerbs, outward, rng)
        for kerbs, outward, rng in self._land.tiles("back streets", 40.0):
            self._scatter(kerbs + outward * rng.uniform(24, 60, (len(kerbs), 1)), outward, rng)
        return Mesh.joined([*self._parts, *map(self._copies, self._sites)])

    def _new_design(self, district: int, is_close: bool, number: int) -> Design:
        rng = self._land.random(f"design/{district}/{number}")
        return design(District(district), self._districts.region, is_close, rng)

    def _on_mapped_areas(self) -> None:
        land, region = self._land, self._districts.region
        areas = [area for area in land.network.areas if area.kind == "building"]
        found = [(shape, area.height) for area in areas for shape in land.off_the_roads(area)]
        for number, (shape, height) in enumerate(found):
            rng = land.random(f"area/{number}")
            outline = np.array(shapely.orient_polygons(shape).exterior.coords[:-1])
            middles = shapely.points((outline + np.roll(outline, -1, axis=0)) / 2)
            fronts = np.flatnonzero(shapely.dwithin(land.surface.outline, middles, 12)).tolist()
            ground = land.ground.height(outline)
            if height is None:
                mesh = on_outline(outline, fronts, np.ptp(ground), region, rng)
            else:
                mesh = of_height(outline, height - _FLOOR_M, fronts, np.ptp(ground), region, rng)
            self._parts.append(Mesh(mesh.triangles + (ground.max() + _FLOOR_M) * UP, mesh.faces))
        land.take(np.array([shape for shape, _ in found], object), None)

    def _row(self, kerbs: Floats, outward: Floats, rng: np.random.Generator) -> None:
        """Along (n, 3) points in order. Each building joins the one before if it can."""
        kinds, is_close = self._districts.kinds(kerbs), self._districts.is_close(kerbs)
        setbacks = np.where(self._districts.has_avenue(kerbs), _AVENUE_M, _STREET_M)
        setbacks[kinds == District.HOUSES] = _GARDEN_M
        is_grounded = np.abs(self._land.ground.height(kerbs[:, :2]) - kerbs[:, 2]) < 1
        last_corner, number = complex(1e9), int(rng.integers(_DESIGNS))
        for row in np.flatnonzero(kinds != District.PARK):
            model = self._design(int(kinds[row]), bool(is_close[row]), number)
            away = complex(as_complex(outward[row]))
            front = complex(as_complex(kerbs[row])) + away * (setbacks[row] + 0.3 * rng.random())
            offset = (front - last_corner) / away
            gap = offset.imag - model.frontage / 2
            if abs(offset.real) < 6 and -model.frontage - 10 < gap < _SITES_M + 0.1:
                if gap < 0:
                    continue
                front -= 1j * away * gap
            number = int(rng.integers(_DESIGNS))
            for back in (0.0, 1.5):
                if self._put(model, front + back * away, away, rng):
                    is_detached = kinds[row] == District.HOUSES or rng.random() < 0.15
                    space = model.frontage / 2 + is_detached * rng.uniform(2.5, 6)
                    last_corner = front + 1j * away * space
                    if kinds[row] != District.HOUSES and is_grounded[row]:
                        self._pave(front, away, model.frontage, setbacks[row], back)
                    break

    def _pave(self, front: complex, away: complex, width: float, depth: float, back: float) -> None:
        corners = np.array([-depth + 1, back + 1.5])[[0, 1, 1, 0]]
        corners = corners + 1j * (width / 2 + 3) * np.array([-1, -1, 1, 1])
        self.forecourts.append(shapely.Polygon(as_level(front + away * corners)[:, :2]))

    def _scatter(self, sites: Floats, outward: Floats, rng: np.random.Generator) -> None:
        for site, away, kind in zip(sites, outward, self._districts.kinds(sites), strict=True):
            if kind != District.PARK:
                model = self._design(int(kind), False, int(rng.integers(_DESIGNS)))
                self._put(model, complex(*site[:2]), complex(*away[:2]), rng, 14.0)

    def _put(
        self,
        model: Design,
        front: complex,
        away: complex,
        rng: np.random.Generator,
        road_gap_m: float = _CLEARANCE_M,
    ) -> bool:
        """If there is room. Its sides may reach a little into its neighbours, as on a bend."""
        land, outline = self._land, as_complex(model.outline)
        corners = front + away * np.array([outline, outline - 0.6j * np.sign(outline.imag)])
        whole, plot = shapely.polygons(corners.view(float).reshape(2, 1, 4, 2))
        if not land.is_clear(whole, road_gap_m)[0] or self._districts.parks.intersects(whole[0]):
            return False
        if land.surveyed.intersects(whole[0]) or not len(land.take(plot, 0.0)):
            return False
        shade = rng.uniform(0.9, 1) * rng.uniform(0.97, 1, 3)
        self._sites[model].append((front, away, shade))
        return True

    def _copies(self, model: Design) -> Mesh:
        """Each has its floor level with the pavement, or else on the ground."""
        fronts, aways, shades = map(np.array, zip(*self._sites[model], strict=True))
        positions = as_level(fronts)
        floors = self._land.ground.height(positions[:, :2]) + _FLOOR_M
        pavements = self._districts.levels.locate(positions).heights + KERB_HEIGHT_M
        positions[:, 2] = np.where(np.abs(pavements - floors) < 0.8, pavements, floors)
        return tinted(placed(model.mesh, positions, as_level(aways)), shades)
