"""`map export`: into a folder of the user's, or into the cache."""

import logging
from pathlib import Path

from awsim_py.cli.console import results
from awsim_py.core.cache import cache_directory, writable_cache
from awsim_py.core.errors import SetupError
from awsim_py.datasets.folders import check_free
from awsim_py.datasets.map_folder import export_map, folder_for_autoware
from awsim_py.settings.root import Settings
from awsim_py.sim.loading import load_world

logger = logging.getLogger(__name__)


def export_map_folder(settings: Settings, folder: Path | None, tiled: bool) -> None:
    if folder is None:
        if writable_cache() != cache_directory():
            raise SetupError(
                f"{cache_directory()} cannot be written. Set XDG_CACHE_HOME, or give --out."
            )
        results.print(str(folder_for_autoware(settings, load_world(settings))))
        return
    check_free(folder)
    export_map(settings, load_world(settings), folder, tiled)
    logger.info("Exported to %s.", folder)
