"""The executables of single nodes."""

import logging
import os
import signal
import sys
import threading

from awsim_py.cli.console import command_line, prepare_ros, results, stop_on_signals
from awsim_py.cli.main import main, split_ros_arguments
from awsim_py.errors import InputError
from awsim_py.ros.bootstrap import configure_dds
from awsim_py.sensors.kinds import SENSOR_KINDS

_USAGE = """Usage: {kind}_node [--network] [--ros-args ...]

Runs one {kind} sensor, as the node '{name}', beside a running environment. Its settings are ROS
parameters: try --ros-args -p output_hz:=20, or --ros-args --params-file FILE."""


def environment() -> None:
    """`awsim_py run` without any sensor."""
    main(["run", f"--without={','.join(SENSOR_KINDS)}", *sys.argv[1:]])


def lidar() -> None:
    _sensor("lidar", "lidar_top", sys.argv[1:])


def laser_scan() -> None:
    _sensor("laser_scan", "laser_scan", sys.argv[1:])


def imu() -> None:
    _sensor("imu", "imu", sys.argv[1:])


def gnss() -> None:
    _sensor("gnss", "gnss", sys.argv[1:])


def camera() -> None:
    _sensor("camera", "camera", sys.argv[1:])


def pose() -> None:
    _sensor("pose", "pose", sys.argv[1:])


def vehicle_status() -> None:
    _sensor("vehicle_status", "vehicle_status", sys.argv[1:])


def _sensor(kind: str, name: str, arguments: list[str], log_level: int = logging.INFO) -> None:
    own, ros_arguments = split_ros_arguments(arguments)
    with command_line(log_level):
        if "--help" in own:
            results.print(_USAGE.format(kind=kind, name=name))
            return
        if unknown := [argument for argument in own if argument != "--network"]:
            raise InputError(
                f"{unknown[0]}: unknown argument. Settings go after --ros-args, as -p name:=value."
            )
        prepare_ros()
        from awsim_py.ros.follower import run_sensor

        configure_dds(leave_loopback="--network" in own)
        run_sensor(kind, name, ros_arguments, stop_on_signals())


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":  # a child of `run --processes many`
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _sensor(sys.argv[1], sys.argv[2], sys.argv[3:], logging.WARNING)
