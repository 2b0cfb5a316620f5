"""The executables. They import nothing until the process is ready for it."""

import os
import signal
import sys
from functools import partial

from awsim_py.cli.interpreter import enter_environment


def main(*first_arguments: str) -> None:
    enter_environment()
    _prepare()
    from awsim_py.cli.main import main

    main([*first_arguments, *sys.argv[1:]])


def environment() -> None:
    """`awsim_py run` without any sensor."""
    main("run", "--without=all")


def _sensor(kind: str | None, name: str | None = None) -> None:
    enter_environment()
    _prepare()
    from awsim_py.cli.sensor_node import run_sensor_node

    run_sensor_node(kind, name or kind or "sensor", sys.argv[1:])


sensor = partial(_sensor, None)
lidar = partial(_sensor, "lidar", "lidar_top")
laser_scan = partial(_sensor, "laser_scan")
radar = partial(_sensor, "radar")
imu = partial(_sensor, "imu")
gnss = partial(_sensor, "gnss")
camera = partial(_sensor, "camera")
pose = partial(_sensor, "pose")
vehicle_status = partial(_sensor, "vehicle_status")


def _prepare() -> None:
    # Until there is something to tidy up, Ctrl-C ends the process at once, with no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Our matrices are small, and idle threads of these libraries spin on cores that sensors need.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


if __name__ == "__main__":  # a child of `run --processes many`
    _prepare()
    from awsim_py.cli.sensor_node import run_child

    run_child(sys.argv[1], sys.argv[2], sys.argv[3:])
