"""Our maps, fitted to the four locations whose names the devkit accepts."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.datasets.formats.nuscenes.expansion import Expansion
from awsim_py.datasets.formats.nuscenes.mask import write_mask
from awsim_py.datasets.formats.nuscenes.streets import Streets
from awsim_py.datasets.formats.reading import network_at

LOCATIONS = {
    "singapore-onenorth": "maps/53992ee3023e5494b90c316c183be829.png",
    "boston-seaport": "maps/36092f0b03a857c6a3403e25b4b7aab3.png",
    "singapore-queenstown": "maps/93406b464a165eaba6d9de76ca09f5da.png",
    "singapore-hollandvillage": "maps/37819e65e09e5547b8a3ceaefba56bb2.png",
}
"""With the file in which the devkit's `BitMap` looks for each one's mask."""
_MARGIN_M = 100

logger = logging.getLogger(__name__)


@dataclass
class Site:
    """The part of one map that its scenes drive through."""

    map: str | None
    """As the recordings' settings name it."""
    corners: list[Floats] = field(default_factory=list)
    """Each scene's least and most x and y."""
    paved_files: list[Path] = field(default_factory=list)
    """Each scene's (n, 2) square metres of paved ground that its LiDAR saw."""
    location: str = "simulated"
    origin: Floats = field(default_factory=lambda: np.zeros(2))
    """(2,) where its location's origin is in the map. The devkit's pictures start there."""

    @property
    def window(self) -> shapely.Polygon:
        low, high = np.min(self.corners, axis=0), np.max(self.corners, axis=0)
        return shapely.box(*(low - _MARGIN_M), *(high + _MARGIN_M))

    def seen_ground(self) -> list[shapely.Polygon]:
        cells = np.zeros((0, 2), int)
        for file in self.paved_files:
            cells = np.unique(np.vstack([cells, np.load(file)]), axis=0)
        cells = cells[shapely.contains_xy(self.window, cells)]
        return list(shapely.box(*cells.T, *(cells + 1).T))

    def settle(self, ground: Sequence[shapely.Polygon], size_m: list[int]) -> list[shapely.Polygon]:
        """Take the room to the east of a location's `size_m`, which grows. `ground` moves there."""
        bounds = shapely.total_bounds([self.window, *ground])
        low, high = np.floor(bounds[:2]), np.ceil(bounds[2:])
        self.origin = low - (size_m[0], 0)
        width, height = (high - self.origin).astype(int).tolist()
        size_m[:] = width, max(height, size_m[1])
        return list(shapely.transform(np.array(ground, object), lambda xy: xy - self.origin))


def write_seen_mask(site: Site, path: Path) -> None:
    size_m = [0, 0]
    write_mask(path, site.settle(site.seen_ground(), size_m), size_m)


def write_locations(sites: Sequence[Site], folder: Path) -> None:
    """Each site gets a location and an origin. All four are written, as loaders open them all."""
    for number, (location, mask_file) in enumerate(LOCATIONS.items()):
        expansion, ground, size_m = Expansion(location), [], [0, 0]
        for site in sites[number :: len(LOCATIONS)]:
            site.location, streets = location, _streets(site)
            ground += site.settle(streets.paved if streets else site.seen_ground(), size_m)
            if streets:
                expansion.add(streets, site.origin)
        size_m = [side or _MARGIN_M for side in size_m]
        expansion.save(folder / f"maps/expansion/{location}.json", size_m)
        write_mask(folder / mask_file, ground, size_m)


def _streets(site: Site) -> Streets | None:
    try:
        network = network_at(site.map)
    except InputError as error:
        logger.warning(
            "The scenes on %s have no vector map, and their mask is what the LiDAR saw. %s",
            *(site.map, error),
        )
        return None
    return Streets(network, site.window) if network.lanes else None
