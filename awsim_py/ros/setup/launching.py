"""The logic of the launch files. `ros2 launch` imports it, so it needs only the stdlib."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from awsim_py.core.errors import InputError
from awsim_py.ros.setup.stacks import STACKS, profile_arguments

Values = Mapping[str, str]

_FLAGS = ("autoware", "viewer", "network")
_FOR_LAUNCH = ("processes", "params_file", "respawn")

SHARED_ARGUMENTS = {
    "map": ("", "An Autoware map folder, a Lanelet2 or plain OpenStreetMap .osm, or an .xodr file"),
    "config": ("", "A settings file"),
    "scenario": ("", "A scenario file to play, on the map that it names"),
    "kit": ("", "A sensor kit's name or file"),
    "seed": ("", "Chooses the traffic and the noise"),
    "time_scale": ("", "Simulated seconds per second, or max"),
    "processes": ("many", "many for a process per sensor, or one"),
    "params_file": ("", "A ROS parameter file for the nodes"),
    "respawn": ("true", "Start a sensor's process again if it dies"),
    "record": ("", "A new folder to record a bag in"),
    "start": ("", "Where the ego starts: X,Y,YAW_DEG or a lanelet id"),
    "npcs": ("", "How many vehicles drive at random"),
    "pedestrians": ("", "How many pedestrians walk at random"),
    "stack": ("", "The Autoware that drives: core or full. By default, whichever is installed"),
    "goal": ("", "Have Autoware drive to X,Y,YAW_DEG, a lanelet id or auto, and then end"),
    "viewer": ("false", "Serve the cockpit to a browser"),
    "network": ("false", "Let LiDARs send their packets beyond loopback"),
}
"""Defaults and descriptions. An empty value leaves the setting to the file and the defaults."""

SIMULATOR_ARGUMENTS = SHARED_ARGUMENTS | {
    "autoware": ("false", "Autoware drives, and owns TF"),
    "rviz": ("false", "Start rviz2"),
}

AUTOWARE_ARGUMENTS = SHARED_ARGUMENTS | {
    "rviz": ("true", "Start Autoware's rviz2"),
    "autoware_args": (
        "",
        "More arguments for Autoware's launch file, as 'name:=value name:=value'",
    ),
}


def is_true(values: Values, name: str) -> bool:
    value = values[name].strip().lower()
    if value not in ("true", "false", "1", "0"):
        raise InputError(f"{name}:={values[name]} is not accepted. Use true or false.")
    return value in ("true", "1")


def run_arguments(values: Values) -> list[str]:
    """The command line of `awsim_py` for these launch arguments."""
    given = [name for name in SHARED_ARGUMENTS if name not in _FLAGS + _FOR_LAUNCH and values[name]]
    options = [f"--{name.replace('_', '-')}={values[name]}" for name in given]
    options += ["--processes=external"] * has_sensor_processes(values)
    return ["run", *options, *(f"--{name}" for name in _FLAGS if is_true(values, name))]


def has_sensor_processes(values: Values) -> bool:
    wanted = values["processes"].strip().lower() or "many"
    if wanted not in ("one", "many"):
        raise InputError(f"processes:={values['processes']} is not accepted. Use one or many.")
    return wanted == "many"


def parameter_files(values: Values) -> list[str]:
    """launch_ros would only warn of one that is missing."""
    files = [os.path.expanduser(values["params_file"])] if values["params_file"] else []
    if files and not Path(files[0]).is_file():
        raise InputError(f"params_file:={values['params_file']} is no file. Correct its path.")
    return files


def sensor_names(executable: Path, values: Values) -> list[str]:
    """Of the sensors that get a process of their own."""
    if not has_sensor_processes(values):
        return []
    lines = _ask([executable, "sensors", *_world_options(values)], "The settings were refused.")
    return [line.split()[0] for line in lines]


def is_hopeless(status: int, respawns: bool, ended_at: Sequence[float]) -> bool:
    """Of a sensor's process, which has ended at these seconds. Status 2 is bad input."""
    keeps_failing = len(ended_at) >= 3 and ended_at[-1] - ended_at[-3] < 60
    return status == 2 or (bool(status) and (keeps_failing if respawns else status > 0))


def choose_stack(values: Values, installed: Sequence[str]) -> str:
    wanted = values["stack"].strip().lower()
    if wanted and wanted not in STACKS:
        raise InputError(f"stack:={values['stack']} is not accepted. Use core or full.")
    candidates = [wanted] if wanted else list(STACKS)
    for name in candidates:
        if name in installed:
            return name
    packages = " or ".join(STACKS[name].package for name in candidates)
    raise InputError(
        f"No sourced workspace has the package {packages}. Source Autoware's install/setup.bash."
    )


def without_rviz(launch_xml: Path) -> str:
    """The file's text without its rviz2 node, for which Core has no argument."""
    root = ElementTree.parse(launch_xml).getroot()
    for parent in root.findall(".//node[@pkg='rviz2']/.."):
        parent[:] = [child for child in parent if child.get("pkg") != "rviz2"]
    return ElementTree.tostring(root, encoding="unicode")


def export_map(executable: Path, values: Values) -> str:
    """Have `awsim_py` export the world to its cache, and return that folder."""
    command: list[str | Path] = [executable, "map", "export", *_world_options(values)]
    return _ask(command, "The map could not be exported for Autoware.")[-1]


def _world_options(values: Values) -> list[str]:
    names = ("map", "config", "scenario", "kit")
    options = [f"--{name}={values[name]}" for name in names if values.get(name)]
    if stack := values.get("stack"):
        options.append(f"--set=stack={stack}")
    # Some settings, such as `ego.goal`, are refused without it.
    has_autoware = (
        stack or values.get("goal") or ("autoware" in values and is_true(values, "autoware"))
    )
    return options + ["--set=autoware=true"] * bool(has_autoware)


def _ask(command: Sequence[str | Path], failure: str) -> list[str]:
    """The lines that it prints."""
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise InputError(f"{failure} The reason is above.")
    return result.stdout.splitlines()


def autoware_arguments(values: Values, map_folder: str) -> dict[str, str]:
    """The arguments of Autoware's launch file that match the simulator's."""
    arguments = profile_arguments(values["kit"], values["stack"]) | {
        "map_path": map_folder,
        "use_sim_time": "true",
        "rviz": str(is_true(values, "rviz")).lower(),
    }
    for extra in shlex.split(values["autoware_args"]):
        name, separator, value = extra.partition(":=")
        if not name or not separator:
            raise InputError(f"autoware_args: '{extra}' is not accepted. Write it as name:=value.")
        arguments[name] = value
    return arguments
