"""Buildings on the map's own building areas, and along the kerbs where it has none."""

import math

import numpy as np
import shapely
from shapely.geometry.polygon import orient

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps.surface import PAVEMENT_WIDTH_M
from awsim_py.scene.city.land import Land
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import UP, box, tube
from awsim_py.scene.texture_names import BAYS, Texture

_CLEARANCE_M = PAVEMENT_WIDTH_M + 0.9
_STOREY_M, _BAY_M = 3.2, 3.0
_WALLS = [
    (226, 214, 192),
    (198, 194, 188),
    (190, 128, 104),
    (240, 234, 224),
    (168, 180, 190),
    (222, 190, 150),
    (186, 198, 176),
    (160, 140, 128),
]
_ROOFS = [(150, 88, 68), (96, 98, 106), (112, 84, 70)]
_RECTANGLE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def buildings(land: Land) -> Mesh:
    parts, parks = _on_mapped_areas(land), shapely.union_all(land.mapped("vegetation"))
    shapely.prepare(parks)
    for kerbs, outward, rng in land.tiles("buildings", 4.0):
        order = rng.permutation(len(kerbs))
        sizes = rng.uniform((8, 9), (18, 24), (len(order), 2))
        setback = _CLEARANCE_M + 0.3 + rng.exponential(2.2, len(order)) + sizes[:, 0] / 2
        away = outward[order, :2]
        axes = np.stack([away, away[:, ::-1] * (-1, 1)], axis=1) * sizes[:, :, None]
        corners = (kerbs[order, :2] + away * setback[:, None])[:, None] + _RECTANGLE @ axes
        plots = shapely.polygons(corners)
        corners = corners[land.is_clear(plots, _CLEARANCE_M) & ~shapely.intersects(parks, plots)]
        for plot in corners[land.take(shapely.polygons(corners), 2.0)]:
            parts += _Builder(plot, land, rng).on_plot()
    return Mesh.joined(parts)


def _on_mapped_areas(land: Land) -> list[Mesh]:
    parts, shapes = [], land.mapped("building")
    for number, shape in enumerate(shapes):
        outline = np.array(orient(shape).exterior.coords[:-1])
        parts += _Builder(outline, land, land.random(f"area/{number}")).on_outline()
    land.take(shapes, None)
    return parts


class _Builder:
    """One building. Outlines are (n, 2) and anticlockwise; a plot's last side faces the road."""

    def __init__(self, outline: Floats, land: Land, rng: np.random.Generator) -> None:
        self._outline, self._rng = outline, rng
        floors = land.ground.height(outline)
        self._foot, self._entrance = floors.min() - 0.5, floors.max() + 0.15
        self._colour = np.multiply(_WALLS[rng.integers(len(_WALLS))], rng.uniform(0.88, 1))
        self._parts: list[Mesh] = []

    def on_outline(self) -> list[Mesh]:
        self._block(self._outline, int(self._rng.integers(2, 6)), Texture.FLATS)
        return self._parts

    def on_plot(self) -> list[Mesh]:
        rng, plot = self._rng, self._outline
        style, split, notch = rng.random(), rng.uniform(0.4, 0.6), rng.uniform(0.2, 0.45)
        facade = Texture(int(rng.choice([Texture.FLATS, Texture.OFFICES, Texture.HOUSE])))
        if style < 0.25:
            self._house(self._within([(0.1, 0.1), (0.9, 0.1), (0.9, 0.8), (0.1, 0.8)]))
        elif style < 0.5:
            cut = [(notch, 0), (1, 0), (1, 1), (0, 1), (0, split), (notch, split)]
            self._block(self._within(cut), int(rng.integers(2, 7)), facade)
        elif style < 0.85:
            storeys = int(rng.integers(3, 8))
            self._block(plot, storeys, facade)
            (self._pilasters if facade == Texture.OFFICES else self._balconies)(storeys)
        else:
            podium = self._block(plot, 2, Texture.OFFICES)
            tower = self._within(0.5 + _RECTANGLE * rng.uniform(0.7, 0.85, 2))
            self._colour = np.array((196, 214, 226)) * rng.uniform(0.8, 1)
            self._flat_roof(
                tower, self._walls(tower, podium, int(rng.integers(5, 14)), Texture.CURTAIN_WALL)
            )
        return self._parts

    def _within(self, shares: Floats | list[tuple[float, float]]) -> Floats:
        """Points of the plot, from (n, 2) shares of its depth and its frontage."""
        first, deep, _, along = self._outline
        return np.asarray(first + np.array(shares) @ np.array([deep - first, along - first]))

    def _block(self, outline: Floats, storeys: int, facade: Texture) -> float:
        """Returns the height of its roof."""
        self._plain(tube([_at(outline, self._foot), _at(outline, self._entrance)]))
        ground_floor = Texture.CURTAIN_WALL if self._rng.random() < 0.6 else facade
        first = self._walls(outline, self._entrance, 1, ground_floor)
        top = self._walls(outline, first, storeys - 1, facade)
        self._flat_roof(outline, top)
        return top

    def _house(self, outline: Floats) -> None:
        self._plain(tube([_at(outline, self._foot), _at(outline, self._entrance)]))
        eaves = self._walls(outline, self._entrance, int(self._rng.integers(1, 4)), Texture.HOUSE)
        a, b, c, d = np.roll(_at(outline, eaves), self._rng.integers(2), axis=0)
        rise = min(0.35 * math.dist(a, b), 3.5) * UP
        one, other = (a + b) / 2 + rise, (c + d) / 2 + rise
        self._plain(np.array([(a, b, one), (c, d, other)]))
        ridge = (one + other) / 2
        slopes = ridge + 1.08 * (np.array([(a, one, other, d), (b, c, other, one)]) - ridge)
        colour = _ROOFS[self._rng.integers(len(_ROOFS))]
        self._parts.append(Mesh.of(slopes, Material.ROOF, Label.BUILDING, colour))
        self._plain(box((3 * one + other + a) / 5 - UP, (0.6, 0.6, 2.4))[:5])

    def _walls(self, outline: Floats, floor: float, storeys: int, facade: Texture) -> float:
        top = floor + storeys * _STOREY_M
        quads = tube([_at(outline, floor), _at(outline, top)])
        bays = (np.linalg.norm(quads[:, 1] - quads[:, 0], axis=1) / _BAY_M).round()
        uv = (
            np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
            * np.column_stack([bays, 0 * bays + storeys])[:, None]
        )
        uv = (uv + self._rng.integers(8, size=(len(quads), 1, 2))) / BAYS
        self._parts.append(
            Mesh.of(quads, Material.WALL, Label.BUILDING, self._colour).textured(facade, uv)
        )
        return top

    def _flat_roof(self, outline: Floats, level: float) -> None:
        """With a cornice round it and a lift house on it."""
        shape = shapely.Polygon(outline)
        edge = shape.buffer(0.25, join_style="mitre", mitre_limit=2)
        rim = np.array(edge.exterior.coords[:-1])
        self._plain(tube([_at(rim, level), _at(rim, level + 0.55)]))
        plan = shapely.get_coordinates(shapely.constrained_delaunay_triangles(edge))
        for height in (level, level + 0.55):
            self._plain(_at(plan, height).reshape(-1, 4, 3)[:, :3])
        middle, side = shape.representative_point(), outline[1] - outline[0]
        if shape.contains(middle.buffer(2.5)):
            size = self._rng.uniform((2, 2, 1.5), 3.4)
            self._plain(box((middle.x, middle.y, level), size, math.atan2(side[1], side[0]))[:5])

    def _balconies(self, storeys: int) -> None:
        for storey in range(1, storeys):
            self._on_front(
                (0.25, 0.75), (0.9, 2.8, 1.1), self._entrance + storey * _STOREY_M - 0.15
            )

    def _pilasters(self, storeys: int) -> None:
        height = self._entrance - self._foot + storeys * _STOREY_M
        self._on_front((0.025, 1 / 3, 2 / 3, 0.975), (0.4, 0.45, height), self._foot)

    def _on_front(
        self, shares: tuple[float, ...], size: tuple[float, float, float], z: float
    ) -> None:
        depth = self._outline[1] - self._outline[0]
        out = -size[0] / 2 / math.hypot(*depth)
        for base in _at(self._within([(out, share) for share in shares]), z):
            self._plain(box(base, size, math.atan2(depth[1], depth[0])))

    def _plain(self, shapes: Floats) -> None:
        self._parts.append(Mesh.of(shapes, Material.WALL, Label.BUILDING, 0.94 * self._colour))


def _at(outline: Floats, height: float) -> Floats:
    return np.column_stack([outline, np.full(len(outline), height)])
