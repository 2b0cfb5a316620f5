"""Fast DDS's shared memory, as a process holds it."""

from contextlib import suppress
from pathlib import Path

import psutil
from rclpy.utilities import get_rmw_implementation_identifier

ON_FAST_DDS = "fastrtps" in get_rmw_implementation_identifier()


def shared_memory(process):
    """The segments that it has made. Those of ports are shared, and go with their last user."""
    with suppress(psutil.Error):
        locks = [
            file.path for file in process.open_files() if file.path.startswith("/dev/shm/fast")
        ]
        return {Path(path.removesuffix("_el")) for path in locks if "port" not in path}
    return set()
