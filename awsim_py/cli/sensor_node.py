"""A sensor node as a program of its own."""

import logging
import os
import signal
import sys
import threading

from awsim_py.cli.console import prepare_ros, results
from awsim_py.cli.process import command_line, split_ros_arguments, stop_on_signals
from awsim_py.core.errors import InputError
from awsim_py.ros.bootstrap import configure_dds

_USAGE = """Usage: {kind}_node [--network] [--ros-args ...]

Runs one {kind} sensor, as the node '{name}', beside a running environment. Its settings are ROS
parameters: try --ros-args -p output_hz:=20, or --ros-args --params-file FILE."""
_ANY_USAGE = """Usage: sensor_node [--network] --ros-args -r __node:=NAME [...]

Runs the kit's sensor NAME, of whatever kind, beside a running environment. For one that the kit
lacks, add -p kind:=KIND. Its other settings are ROS parameters too."""


def run_sensor_node(
    kind: str | None, name: str, arguments: list[str], log_level: int = logging.INFO
) -> None:
    own, ros_arguments = split_ros_arguments(arguments)
    with command_line(log_level):
        if "--help" in own:
            results.print(_USAGE.format(kind=kind, name=name) if kind else _ANY_USAGE)
            return
        if unknown := [argument for argument in own if argument != "--network"]:
            raise InputError(
                f"{unknown[0]}: unknown argument. Settings go after --ros-args, as -p name:=value."
            )
        prepare_ros()
        from awsim_py.ros.remote.follower import run_sensor

        network = "--network" in own
        configure_dds(leave_loopback=network)
        run_sensor(kind, name, ros_arguments, stop_on_signals, network)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def run_child(kind: str, name: str, arguments: list[str]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    run_sensor_node(kind, name, arguments, logging.WARNING)
