"""One building: walls, shop fronts, doors, awnings, balconies and a roof. Its floor is at z 0."""

import math

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.scene.city.parts import CORNERS_UV, WHITE, in_cell
from awsim_py.scene.city.region import Region
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NIGHT_LAMP, NO_LAMP, Colour, Mesh
from awsim_py.scene.painting import shops
from awsim_py.scene.painting.facades import BAY_M, BRICK_RED, STOREY_M
from awsim_py.scene.shapes import AHEAD, UP, box, ribbon, tube
from awsim_py.scene.texture_names import BAYS, Texture

_FOUNDATION_M, _PLINTH_M, _SHOP_STOREY_M = 3.0, 0.35, 4.0
_PROUD_M = 0.006
_PALE = [(232, 228, 218), (206, 204, 200), (222, 212, 196), (184, 186, 188), (238, 236, 232)]
_PASTEL = [(238, 220, 178), (226, 190, 164), (204, 212, 196), (232, 206, 150), (196, 206, 214)]
_WALLS = {
    Texture.BRICK: [(255, 250, 245), (215, 215, 220), (235, 250, 250)],
    Texture.CURTAIN_WALL: [(225, 235, 240), (200, 225, 220), (190, 195, 205)],
    Texture.TILED: [*_PALE, (176, 146, 124), (200, 176, 150), (150, 140, 134)],
    Texture.OFFICES: [*_PALE[1:4], (196, 178, 156), (160, 164, 172), (184, 150, 130)],
    Texture.FLATS: [*_PALE, (228, 208, 184), (214, 190, 170)],
    Texture.STUCCO: _PALE[::2] + _PASTEL,
    Texture.HOUSE: _PALE[::2] + _PASTEL,
    Texture.SIDING: [*_PALE, (170, 186, 200), (186, 194, 172), (226, 214, 176)],
}
_ROOFS = {
    Region.JAPAN: [(84, 88, 98), (70, 72, 76), (92, 104, 124), (104, 84, 72)],
    Region.EUROPE: [(150, 94, 74), (132, 84, 68), (88, 90, 98), (120, 80, 66)],
    Region.NORTH_AMERICA: [(92, 92, 96), (110, 96, 84), (70, 72, 76)],
}


class _Wall:
    """Places on it are metres from its left end, out from it, and up."""

    def __init__(self, left: Floats, right: Floats) -> None:
        self.length = math.dist(left, right)
        x, y = (right - left) / self.length
        self._corner, self._axes = np.append(left, 0), np.array([(x, y, 0), (y, -x, 0), UP])

    def at(self, places: Floats | list[list[tuple[float, float, float]]]) -> Floats:
        return np.asarray(self._corner + np.asarray(places) @ self._axes)

    def panel(self, left: float, right: float, bottom: float, top: float, out: float) -> Floats:
        return self.at(
            [[(left, out, bottom), (right, out, bottom), (right, out, top), (left, out, top)]]
        )

    def block(self, left: float, right: float, bottom: float, top: float, out: float) -> Floats:
        """Without its side against the wall."""
        return self.at(
            box(((left + right) / 2, out / 2, bottom), (right - left, out, top - bottom))[1:]
        )


class Builder:
    """Outlines are (n, 2) and anticlockwise."""

    def __init__(self, facade: Texture, region: Region, rng: np.random.Generator) -> None:
        self._facade, self._region, self._rng = facade, region, rng
        self._colour = rng.choice(_WALLS.get(facade, _PALE)) * rng.uniform(0.9, 1)
        self._blank = self._colour * (BRICK_RED if facade == Texture.BRICK else 0.95)
        self._trim = np.array((208, 202, 190)) if facade == Texture.BRICK else self._colour
        self._parts: list[Mesh] = []

    def mesh(self) -> Mesh:
        return Mesh.joined(self._parts)

    def block(
        self, outline: Floats, storeys: int, fronts: list[int], has_shops: bool, fall_m: float = 0.0
    ) -> float:
        """Returns the height of its eaves. `fronts` are the sides with shops or a door.

        The ground may fall by `fall_m` more than any foundation allows for.
        """
        quads = tube([_at(outline, -_FOUNDATION_M - fall_m), _at(outline, _PLINTH_M)])
        self._plain(quads, 0.7 * self._trim)
        first = _SHOP_STOREY_M if has_shops else _PLINTH_M + STOREY_M
        sides = tube([_at(outline, _PLINTH_M), _at(outline, first)])
        is_shop = np.isin(np.arange(len(sides)), fronts) & has_shops
        self._plain(sides[is_shop], self._trim * self._rng.uniform(0.6, 1))
        self._windows(sides[~is_shop], 1)
        for side in fronts:
            wall = _side(outline, side)
            if wall.length > 3:
                (self._shops if has_shops else self._door)(wall)
        return self.storeys(outline, first, storeys - 1)

    def storeys(self, outline: Floats, floor: float, count: int) -> float:
        top = floor + count * STOREY_M
        self._windows(tube([_at(outline, floor), _at(outline, top)]), count)
        return top

    def flat_roof(self, outline: Floats, level: float, has_plant: bool) -> None:
        """With a parapet or a cornice round it, and a lift house and machines on it."""
        shape = shapely.Polygon(outline)
        reach = 0.35 if self._facade in (Texture.STUCCO, Texture.BRICK) else 0.04
        edge = shapely.orient_polygons(shape.buffer(reach, join_style="mitre", mitre_limit=2))
        rim = np.array(edge.exterior.coords[:-1])
        self._plain(tube([_at(rim, level), _at(rim, level + 0.6)]), self._trim)
        plan = shapely.get_coordinates(shapely.constrained_delaunay_triangles(edge))
        self._plain(_at(plan, level).reshape(-1, 4, 3)[:, :3], (140, 139, 136))
        middle, side = shape.representative_point(), outline[1] - outline[0]
        if has_plant and shape.contains(middle.buffer(3.2)):
            yaw = math.atan2(side[1], side[0])
            for shift, most in ((-1, 3.4), (1.5, 1.9)):
                size = self._rng.uniform(0.7 * most, most, 3)
                self._plain(
                    box((middle.x + shift, middle.y + shift, level), size, yaw)[:5], self._trim
                )

    def pitched_roof(self, outline: Floats, eaves: float, hip: float) -> None:
        """On four corners, with its ridge along the second side. `hip` is 0 for gables."""
        a, b, c, d = _at(outline, eaves)
        span = math.dist(a, b)
        rise = min((0.42 if self._region is Region.EUROPE else 0.26) * span, 4.2) * UP
        inset = (c - b) * min(hip * span / 2 / math.dist(b, c), 0.45)
        one, other = (a + b) / 2 + rise + inset, (c + d) / 2 + rise - inset
        ends = np.array([(a, b, one), (c, d, other)])
        ridge, colour = (one + other) / 2, self._rng.choice(_ROOFS[self._region])
        overhang = 1 + 0.8 / span
        for quad in ridge + overhang * (np.array([(b, c, other, one), (d, a, one, other)]) - ridge):
            self._tiles(quad[None], colour)
            self._plain(
                np.array([(quad[0], quad[1], quad[1] - 0.18 * UP, quad[0] - 0.18 * UP)]), self._trim
            )
        for end in (ridge + overhang * (ends - ridge)) if hip else ():
            self._tiles(end[None], colour)
        if not hip:
            self._plain(ends, self._blank)
        if self._region is not Region.JAPAN:
            self._plain(box((3 * one + other + a) / 5 - UP, (0.6, 0.8, 2.5))[:5], (150, 104, 88))

    def balconies(self, outline: Floats, side: int, top: float, storeys: int) -> None:
        """Japan's run along the whole front."""
        wall = _side(outline, side)
        bay = wall.length / max(round(wall.length / BAY_M), 1)
        spans = [(bay + 0.2, 2 * bay - 0.2), (wall.length - 2 * bay + 0.2, wall.length - bay - 0.2)]
        spans = spans[: 1 + (wall.length > 4.5 * bay)]
        spans = [(0.1, wall.length - 0.1)] if self._region is Region.JAPAN else spans
        colour = self._trim * self._rng.uniform(0.7, 1)
        for floor in top - STOREY_M * np.arange(1, storeys):
            for left, right in spans:
                self._plain(wall.block(left, right, floor, floor + 1.15, 0.9)[[0, 1, 2, 4]], colour)

    def _shops(self, wall: _Wall) -> None:
        rng, count = self._rng, max(round(wall.length / 6), 1)
        self._plain(wall.block(0, wall.length, 3.85, 4.05, 0.18)[[1, 3, 4]], self._trim)
        edges = np.linspace(0.1, wall.length - 0.1, count + 1)
        for left, right in zip(edges[:-1] + 0.3, edges[1:] - 0.3, strict=True):
            glazing = wall.panel(left, right, 0, shops.SHOP_M[1], _PROUD_M)
            self._picture(glazing, Texture.SHOPS, shops.SHOP_CELLS, int(rng.integers(8)))
            latin = len(shops.LATIN_NAMES)
            name = int(rng.integers(*((6, 16) if self._region is Region.JAPAN else (0, latin))))
            board = wall.panel(left, right, 3.05, 3.75, 0.05)
            self._picture(board, Texture.FASCIAS, shops.FASCIA_CELLS, name, NIGHT_LAMP)
            if rng.random() < 0.45:
                self._awning(
                    wall, left, right, 255 * np.array(shops.BOARDS[name % len(shops.BOARDS)])
                )

    def _awning(self, wall: _Wall, left: float, right: float, colour: Colour) -> None:
        profile = np.array([(0, 0, 3.02), (0, 1.0, 2.6), (0, 1.0, 2.4)])
        quads = wall.at(ribbon(profile + left * AHEAD, profile + right * AHEAD))[:, [0, 3, 2, 1]]
        uv = np.tile(CORNERS_UV * (2 * (right - left) * (self._rng.random() < 0.5), 1), (2, 1, 1))
        cloth = Mesh.of(quads, Material.ROOF, Label.BUILDING, colour)
        self._parts.append(cloth.textured(Texture.STRIPES, uv + 0.25))

    def _door(self, wall: _Wall) -> None:
        """It takes the place of a window, with a step and a porch roof."""
        bays = max(round(wall.length / BAY_M), 1)
        middle = (self._rng.integers(bays) + 0.5) * wall.length / bays
        self._plain(wall.panel(middle - 1.3, middle + 1.3, 0, 3.2, _PROUD_M / 2), 0.9 * self._trim)
        door = wall.panel(middle - 0.65, middle + 0.65, 0.1, 2.6, _PROUD_M)
        self._picture(door, Texture.DOORS, shops.DOOR_CELLS, int(self._rng.integers(4)))
        self._plain(wall.block(middle - 1.1, middle + 1.1, 2.7, 2.85, 0.8), 0.7 * self._trim)

    def _windows(self, quads: Floats, storeys: int) -> None:
        bays = (np.linalg.norm(quads[:, 1] - quads[:, 0], axis=1) / BAY_M).round()
        uv = CORNERS_UV * np.column_stack([bays, 0 * bays + storeys])[:, None]
        uv = (uv + self._rng.integers(BAYS, size=(len(quads), 1, 2))) / BAYS
        walls = Mesh.of(quads, Material.WALL, Label.BUILDING, self._colour)
        self._parts.append(walls.textured(self._facade, uv))

    def _picture(
        self, quad: Floats, sheet: Texture, cells: tuple[int, int], number: int, lamp: int = NO_LAMP
    ) -> None:
        panel = Mesh.of(quad, Material.WALL, Label.BUILDING, WHITE, lamp)
        self._parts.append(panel.textured(sheet, in_cell(CORNERS_UV, number, cells)[None]))

    def _tiles(self, slope: Floats, colour: Colour) -> None:
        """Its first side is at the eaves."""
        offsets = slope[0] - slope[0, 0]
        along = offsets @ offsets[1] / np.linalg.norm(offsets[1])
        up = np.sqrt(np.maximum((offsets**2).sum(axis=1) - along**2, 0))
        roof = Mesh.of(slope, Material.ROOF, Label.BUILDING, colour)
        self._parts.append(roof.textured(Texture.TILES, np.dstack([along, -up]) / 9.6))

    def _plain(self, shapes: Floats, colour: Colour) -> None:
        self._parts.append(Mesh.of(shapes, Material.WALL, Label.BUILDING, colour))


def _side(outline: Floats, side: int) -> _Wall:
    return _Wall(outline[side], outline[(side + 1) % len(outline)])


def _at(outline: Floats, height: float) -> Floats:
    return np.column_stack([outline, np.full(len(outline), height)])
