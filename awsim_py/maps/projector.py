"""Autoware's five map projectors, and `map_projector_info.yaml`."""

import functools
import itertools
import logging
import re
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field, field_validator, model_validator
from pyproj import Transformer

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.schema import Foreign, hint, read_yaml_mapping, validate

ProjectorType = Literal[
    "MGRS", "LocalCartesianUTM", "LocalCartesian", "TransverseMercator", "Local"
]

SQUARE_M = 100_000
_BANDS = "CDEFGHJKLMNPQRSTUVWX"
_COLUMNS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
_ROWS = "ABCDEFGHJKLMNPQRSTUV"

logger = logging.getLogger(__name__)


class MapOrigin(Foreign):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class Projector(Foreign):
    """The link between map coordinates and WGS 84. Fields are the keys of the projector file."""

    projector_type: ProjectorType
    vertical_datum: Literal["WGS84", "EGM2008"] = "WGS84"
    mgrs_grid: str | None = None
    map_origin: MapOrigin | None = None
    scale_factor: float = Field(default=0.9996, ge=0.5, le=2)

    @field_validator("projector_type", mode="before")
    @classmethod
    def _known_type(cls, value: Any) -> Any:
        known = list(get_args(ProjectorType))
        if str(value).lower() not in map(str.lower, known):
            raise ValueError(f"Autoware does not know it. {hint(value, known)}")
        return value

    @field_validator("mgrs_grid")
    @classmethod
    def _grid_square(cls, value: str | None) -> str | None:
        pattern = f"(0?[1-9]|[1-5][0-9]|60)[{_BANDS}][{_COLUMNS}][{_ROWS}]"
        if value and not re.fullmatch(pattern, value.upper()):
            raise ValueError("it should name a 100 km square, such as 54SUE")
        return value.upper().zfill(5) if value else None

    @model_validator(mode="after")
    def _complete(self) -> "Projector":
        if self.projector_type == "MGRS" and not self.mgrs_grid:
            raise ValueError("mgrs_grid: MGRS needs this key. Add it, such as 'mgrs_grid: 54SUE'.")
        if self.projector_type not in ("MGRS", "Local") and not self.map_origin:
            raise ValueError(
                f"map_origin: {self.projector_type} needs it. Add its latitude and longitude."
            )
        return self

    @property
    def georeferenced(self) -> bool:
        return self.projector_type != "Local"

    def to_map(self, geodetic: Floats) -> Floats:
        """(n, 3) latitude °, longitude ° and height m, to (n, 3) map metres."""
        transformer, origin = _projection(self)
        latitude, longitude, height = geodetic.T
        return np.asarray(
            np.column_stack(transformer.transform(longitude, latitude, height)) - origin
        )

    def to_geodetic(self, points: Floats) -> Floats:
        """The inverse of `to_map`."""
        transformer, origin = _projection(self)
        x, y, z = (points + origin).T.tolist()
        longitude, latitude, height = transformer.transform(x, y, z, direction="INVERSE")
        return np.column_stack([latitude, longitude, height])

    def describe(self) -> str:
        if self.projector_type == "MGRS":
            return f"MGRS {self.mgrs_grid}"
        if self.map_origin and self.georeferenced:
            origin = self.map_origin
            return f"{self.projector_type} at {origin.latitude}, {origin.longitude}"
        return self.projector_type


def read_projector(path: Path) -> Projector:
    values = read_yaml_mapping(path)
    projector = validate(Projector, values, str(path))
    if values.get("projector_type") != projector.projector_type:
        logger.warning(
            "%s: Autoware needs 'projector_type: %s' in just that letter case.",
            path,
            projector.projector_type,
        )
    return projector


def utm_zones(latitude: Floats, longitude: Floats) -> Ints:
    """The standard UTM zone of each point, with the exceptions of Norway and Svalbard."""
    zone = ((longitude + 180) // 6).astype(int) % 60 + 1
    norway = (latitude >= 56) & (latitude < 64) & (longitude >= 3) & (longitude < 6)
    svalbard = (latitude >= 72) & (longitude >= 0) & (longitude < 42)
    return np.select([norway, svalbard], [32, 2 * ((longitude + 183) // 12).astype(int) + 1], zone)


def mgrs_square(geodetic: Floats) -> str | None:
    """The one square that holds all (n, 2) latitudes and longitudes, if there is one."""
    latitude, longitude = geodetic.T
    zones, south = utm_zones(latitude, longitude), latitude < 0
    polar = latitude.min() < -80 or latitude.max() >= 84
    if polar or np.ptp(zones) or south.any() != south.all():
        return None
    zone = int(zones[0])
    utm = _utm(zone, bool(south[0]))
    # No square has the central meridian inside it, so one that holds a box's corners holds the box.
    corners = np.array([*itertools.product(*zip(geodetic.min(0), geodetic.max(0), strict=True))])
    for points in (corners, geodetic):
        squares = (np.column_stack(utm.transform(*points.T[::-1])) // SQUARE_M).astype(int)
        if not np.ptp(squares, axis=0).any():
            break
    else:
        return None
    column, row = squares[0]
    band = _BANDS[min(int((latitude[0] + 80) // 8), len(_BANDS) - 1)]
    letters = _COLUMNS[(zone - 1) % 3 * 8 + column - 1] + _ROWS[(row + _row_shift(zone)) % 20]
    return f"{zone:02d}{band}{letters}"


def _row_shift(zone: int) -> int:
    return 0 if zone % 2 else 5


def _utm(zone: int, south: bool) -> Transformer:
    return Transformer.from_pipeline(f"+proj=utm +zone={zone} +ellps=WGS84" + " +south" * south)


@functools.cache
def _projection(projector: Projector) -> tuple[Transformer, Floats]:
    """A transformer from longitude, latitude and height, and the map's origin in its output."""
    if projector.projector_type == "MGRS":
        return _mgrs_projection(str(projector.mgrs_grid))
    if not projector.georeferenced or projector.map_origin is None:
        raise ValueError("A Local map has no georeference.")
    latitude, longitude = projector.map_origin.latitude, projector.map_origin.longitude
    at_origin = f"+lat_0={latitude!r} +lon_0={longitude!r} +ellps=WGS84"
    if projector.projector_type == "LocalCartesianUTM":
        utm = _utm(int(utm_zones(np.array([latitude]), np.array([longitude]))[0]), latitude < 0)
        return utm, np.array([*utm.transform(longitude, latitude), 0.0])
    if projector.projector_type == "TransverseMercator":
        pipeline = f"+proj=tmerc {at_origin} +k={projector.scale_factor!r}"
    else:
        pipeline = (
            f"+proj=pipeline +step +proj=cart +ellps=WGS84 +step +proj=topocentric {at_origin}"
        )
    return Transformer.from_pipeline(pipeline), np.zeros(3)


def _mgrs_projection(grid: str) -> tuple[Transformer, Floats]:
    zone, band = int(grid[:2]), _BANDS.index(grid[2])
    band_middle = band * 8 - 76
    utm = _utm(zone, band_middle < 0)
    column = _COLUMNS.index(grid[3]) % 8 + 1
    row = _ROWS.index(grid[4]) - _row_shift(zone)
    # Row letters repeat every 2,000 km, and the latitude band says which repeat is meant.
    band_row = utm.transform(zone * 6 - 183, band_middle)[1] / SQUARE_M
    row += 20 * round((band_row - row) / 20)
    return utm, np.array([column * SQUARE_M, row * SQUARE_M, 0.0])
