"""The bag and the map that go with a T4 dataset. Large files are hard links, and take no room."""

import logging
import shutil
from collections.abc import Iterable
from pathlib import Path

from awsim_py.core.errors import InputError
from awsim_py.core.schema import validate
from awsim_py.datasets.folders import ATTRIBUTION_FILE
from awsim_py.datasets.formats.exporter import link_file
from awsim_py.datasets.formats.reading import Recorded
from awsim_py.datasets.map_folder import folder_for_autoware
from awsim_py.maps.reader import MAP_FILE
from awsim_py.settings.released import with_its_world
from awsim_py.settings.root import Settings
from awsim_py.sim.loading import load_world

_OF_A_BAG = ("*.mcap", "*.db3", "*.zstd", "*.yaml", "calibrations/*/*", ATTRIBUTION_FILE)
_OF_A_MAP = ("*.osm", "*.yaml", "*.txt", "*.pcd", "*.pcd/*.pcd")
_LARGE = (".mcap", ".db3", ".zstd", ".pcd")
_OF_A_WORLD = ("map", "world", "terrain", "traffic")

logger = logging.getLogger(__name__)


def attach_bag(recorded: Recorded, folder: Path) -> None:
    _attach(recorded.folder, _OF_A_BAG, folder)


def attach_map(recorded: Recorded, folder: Path) -> bool:
    """As `map export` writes it. It returns whether there is a Lanelet2 map."""
    values = with_its_world(recorded.settings)
    try:
        settings = validate(Settings, {key: values[key] for key in _OF_A_WORLD})
        source = folder_for_autoware(settings, load_world(settings))
    except InputError as error:
        logger.warning("It has no map, since that cannot be read any more: %s", error)
        return False
    _attach(source, _OF_A_MAP, folder)
    return (folder / MAP_FILE).exists()


def _attach(source: Path, patterns: Iterable[str], folder: Path) -> None:
    """What a user may edit is copied, so that the edit does not reach the original."""
    for file in (path for pattern in patterns for path in source.glob(pattern) if path.is_file()):
        target = folder / file.relative_to(source)
        if file.suffix in _LARGE:
            link_file(file.resolve(), target)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
