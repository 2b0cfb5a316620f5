"""A file's `<geoReference>` and `<offset>` to a projector that leaves its x and y as they are."""

import cmath
import functools
import re

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError

from awsim_py.core.arrays import Floats
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.model import GeoReference
from awsim_py.maps.projector import MapOrigin, Projector

TOLERANCE_M = 0.05
_LOCAL = Projector(projector_type="Local")
_GRID_FILES = re.compile(r"\+(geoidgrids|nadgrids|geoid_crs|vunits)=\S*")
_LEAST_EASTING_M = 100_000


class ProjProjector(Projector):
    """Any projection that PROJ knows. Autoware has no such type, and takes the map as Local."""

    crs: str
    offset: tuple[float, float]
    heading: float

    @property
    def georeferenced(self) -> bool:
        return True

    def to_map(self, geodetic: Floats) -> Floats:
        transformer, unit = _transformer(self.crs)
        latitude, longitude, height = geodetic.T.tolist()
        x, y = np.array(transformer.transform(longitude, latitude, direction="INVERSE")) * unit
        plan = (x + 1j * y - complex(*self.offset)) / cmath.rect(1, self.heading)
        return np.column_stack([plan.real, plan.imag, height])

    def to_geodetic(self, points: Floats) -> Floats:
        transformer, unit = _transformer(self.crs)
        plan = (points[:, 0] + 1j * points[:, 1]) * cmath.rect(1, self.heading)
        plan = (plan + complex(*self.offset)) / unit
        longitude, latitude = transformer.transform(plan.real.tolist(), plan.imag.tolist())
        return np.column_stack([latitude, longitude, points[:, 2]])

    def describe(self) -> str:
        return f"Local for Autoware, placed by {self.crs}"


@functools.cache
def _transformer(crs: str) -> tuple[Transformer, float]:
    """To longitude and latitude, and the metres in one unit of its input."""
    parsed = CRS(crs)
    if not parsed.is_projected:
        raise ProjError("not a projection")
    transformer = Transformer.from_crs(parsed, "EPSG:4326", always_xy=True)
    return transformer, parsed.axis_info[0].unit_conversion_factor


def find_projector(reference: GeoReference, points: Floats, notes: Notes) -> Projector:
    """One of Autoware's types if that agrees with the file all over the (n, 3) points' extent."""
    if not reference.projection:
        return _LOCAL
    low, high = points.min(axis=0) - 100, points.max(axis=0) + 100
    corners = np.array([(x, y, 0.0) for x in (low[0], high[0]) for y in (low[1], high[1])])
    x, y, z = reference.offset
    crs = _usable(reference.projection, abs(corners[:, 0] + x).max(), notes)
    exact = ProjProjector(projector_type="Local", crs=crs, offset=(x, y), heading=reference.heading)
    try:
        geodetic = exact.to_geodetic(corners)
    except ProjError:
        geodetic = np.full(1, np.nan)
    if not np.isfinite(geodetic).all():
        notes.add("The geoReference is no projection that holds the roads, so GNSS has no fix.")
        return _LOCAL
    if z:
        notes.add(f"Heights are the file's own z, without the offset of {z:g} m.")
    for candidate in _candidates(exact):
        if np.abs(candidate.to_map(geodetic) - corners).max() < TOLERANCE_M:
            return candidate
    notes.add(
        "None of Autoware's projectors matches the geoReference and its offset. The simulated GNSS "
        "follows the file, but an exported map is Local, so Autoware needs an initial pose."
    )
    return exact


def _usable(projection: str, easting: float, notes: Notes) -> str:
    """Without the grid files, which we do not have, and with what common tools mean by it."""
    projection = " ".join(_GRID_FILES.sub("", projection).split())
    origin = re.findall(r"\+(?:lat_0|lon_0)=\S+", projection)
    is_misnamed = "+proj=utm" in projection and easting < _LEAST_EASTING_M
    if len(origin) == 2 and (is_misnamed or "+proj=" not in projection):
        notes.add("The geoReference is read as transverse Mercator about its lat_0 and lon_0.")
        return f"+proj=tmerc {' '.join(origin)} +datum=WGS84"
    return projection


def _candidates(exact: ProjProjector) -> list[Projector]:
    """Autoware's types that have their origin where the file has."""
    (latitude, longitude, _), north = exact.to_geodetic(np.array([(0, 0, 0), (0, 100.0, 0)]))
    distance = Geod(ellps="WGS84").inv(longitude, latitude, north[1], north[0])[2]
    if not (50 < distance < 200 and abs(latitude) <= 90 and abs(longitude) <= 180):
        return []
    origin = MapOrigin(latitude=round(latitude, 11) + 0.0, longitude=round(longitude, 11) + 0.0)
    scale = round(100 / distance, 7)
    return [
        Projector(projector_type="TransverseMercator", map_origin=origin, scale_factor=scale),
        Projector(projector_type="LocalCartesianUTM", map_origin=origin),
    ]
