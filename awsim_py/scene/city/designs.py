"""The buildings of each district and region. A city repeats a few dozen of each kind."""

from dataclasses import dataclass

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.scene.city.buildings import Builder
from awsim_py.scene.city.districts import District
from awsim_py.scene.city.region import Region
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.painting.facades import STOREY_M
from awsim_py.scene.texture_names import Texture

_FACADES = {
    Region.JAPAN: {
        District.HOUSES: (Texture.SIDING, Texture.TILED),
        District.STREETS: (
            Texture.TILED,
            Texture.TILED,
            Texture.FLATS,
            Texture.FLATS,
            Texture.OFFICES,
        ),
        District.CENTRE: (
            Texture.TILED,
            Texture.FLATS,
            Texture.OFFICES,
            Texture.OFFICES,
            Texture.CURTAIN_WALL,
        ),
    },
    Region.EUROPE: {
        District.HOUSES: (Texture.HOUSE, Texture.HOUSE, Texture.STUCCO, Texture.BRICK),
        District.STREETS: (
            Texture.STUCCO,
            Texture.STUCCO,
            Texture.STUCCO,
            Texture.HOUSE,
            Texture.BRICK,
            Texture.FLATS,
        ),
        District.CENTRE: (
            Texture.STUCCO,
            Texture.STUCCO,
            Texture.BRICK,
            Texture.OFFICES,
            Texture.CURTAIN_WALL,
        ),
    },
    Region.NORTH_AMERICA: {
        District.HOUSES: (Texture.SIDING, Texture.SIDING, Texture.BRICK),
        District.STREETS: (
            Texture.BRICK,
            Texture.BRICK,
            Texture.BRICK,
            Texture.STUCCO,
            Texture.TILED,
            Texture.OFFICES,
        ),
        District.CENTRE: (
            Texture.BRICK,
            Texture.STUCCO,
            Texture.FLATS,
            Texture.OFFICES,
            Texture.CURTAIN_WALL,
        ),
    },
}
_STOREYS = {
    Region.JAPAN: {District.STREETS: (2, 6), District.CENTRE: (4, 10)},
    Region.EUROPE: {District.STREETS: (3, 5), District.CENTRE: (4, 7)},
    Region.NORTH_AMERICA: {District.STREETS: (2, 4), District.CENTRE: (3, 10)},
}
_PLOT = np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)])
_FRONT = 3
_HOUSE_M, _HOUSE_M2, _TOWER_M = 9.5, 300.0, 22.0


@dataclass(frozen=True, eq=False)
class Design:
    mesh: Mesh
    outline: Floats
    """(4, 2) m. The middle of its front is at the origin, and x points away from the road."""

    @property
    def frontage(self) -> float:
        return float(2 * self.outline[-1, 1])


def design(district: District, region: Region, is_close: bool, rng: np.random.Generator) -> Design:
    """One that is not close to the map's roads has only walls and a roof."""
    facade, fronts = facade_for(district, region, rng), [_FRONT] * is_close
    builder = Builder(facade, region, rng)
    if district == District.HOUSES:
        outline = _PLOT * rng.uniform((7.5, 8), (10, 12.5))
        eaves = builder.block(outline, int(rng.choice([1, 2, 2])), fronts, has_shops=False)
        builder.pitched_roof(np.roll(outline, rng.integers(2), 0), eaves, rng.choice([0, 0, 0.9]))
        return Design(builder.mesh(), outline)
    is_centre = district == District.CENTRE
    widest = (15 if region is Region.JAPAN else 19) + 7 * is_centre
    outline = _PLOT * rng.uniform((9, 8 + 3 * is_centre), (15, widest))
    storeys = int(rng.integers(*_STOREYS[region][district], endpoint=True))
    storeys += int(rng.integers(8)) * (facade == Texture.CURTAIN_WALL)
    has_shops = is_close and rng.random() < (0.9 if is_centre else 0.65)
    top = builder.block(outline, storeys, fronts, has_shops)
    if is_close and facade == Texture.FLATS:
        builder.balconies(outline, _FRONT, top, storeys)
    if region is Region.EUROPE and facade in (Texture.STUCCO, Texture.HOUSE, Texture.BRICK):
        builder.pitched_roof(outline, top, 0)
    elif storeys > 4 and rng.random() < 0.4:
        builder.flat_roof(outline, top, has_plant=False)
        inner = outline * 0.7 + outline.mean(axis=0) * 0.3
        builder.flat_roof(inner, builder.storeys(inner, top, int(rng.integers(1, 3))), False)
    else:
        builder.flat_roof(outline, top, has_plant=is_close)
    return Design(builder.mesh(), outline)


def on_outline(
    outline: Floats, fronts: list[int], fall_m: float, region: Region, rng: np.random.Generator
) -> Mesh:
    """On a map's (n, 2) outline. The arguments are those of `Builder.block`."""
    builder = Builder(facade_for(District.STREETS, region, rng), region, rng)
    top = builder.block(outline, int(rng.integers(3, 6)), fronts, rng.random() < 0.6, fall_m)
    builder.flat_roof(outline, top, has_plant=True)
    return builder.mesh()


def of_height(
    outline: Floats,
    height: float,
    fronts: list[int],
    fall_m: float,
    region: Region,
    rng: np.random.Generator,
) -> Mesh:
    """The same where the height is known. Whole storeys are stretched to reach just that."""
    shape = shapely.Polygon(outline)
    is_house = height < _HOUSE_M and shape.area < _HOUSE_M2
    district = District.STREETS if height < _TOWER_M else District.CENTRE
    builder = Builder(
        facade_for(District.HOUSES if is_house else district, region, rng), region, rng
    )
    is_oblong = len(outline) == 4 and shape.area > 0.9 * shape.oriented_envelope.area
    is_pitched = is_house and is_oblong and height > 1.5 * STOREY_M
    storeys = max(round(height / STOREY_M - is_pitched), 1)
    has_shops = not is_house and rng.random() < 0.5
    top = builder.block(outline, storeys, fronts[:1] if is_house else fronts, has_shops, fall_m)
    if is_pitched:
        shortest = np.linalg.norm(np.diff(outline[:3], axis=0), axis=1).argmin()
        builder.pitched_roof(np.roll(outline, -shortest, 0), top, rng.choice([0, 0.9]))
    else:
        builder.flat_roof(outline, top, has_plant=False)
    mesh = builder.mesh()
    stretch = np.array([1, 1, max(height, 0.1) / mesh.triangles[..., 2].max()])
    return Mesh(np.where(mesh.triangles[..., 2:] > 0, stretch, 1) * mesh.triangles, mesh.faces)


def facade_for(district: District, region: Region, rng: np.random.Generator) -> Texture:
    return Texture(rng.choice(_FACADES[region][district]))
