"""The package as colcon installs it, and its launch files."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import BIN, DEADLINE_S, read_bag
from networks import ROOT, roads

from awsim_py import InputError, __version__
from awsim_py.ros.setup import generation, launching

NODES = (
    "environment",
    "lidar",
    "laser_scan",
    "imu",
    "gnss",
    "camera",
    "pose",
    "radar",
    "vehicle_status",
)
needs_launch = pytest.mark.skipif(
    find_spec("launch_ros") is None, reason="launch_ros has no wheel; source a ROS to run this"
)

LAUNCHER = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import AnyLaunchDescriptionSource
arguments = [argument.split(":=", 1) for argument in sys.argv[2:]]
service = LaunchService()
source = AnyLaunchDescriptionSource(sys.argv[1])
include = IncludeLaunchDescription(source, launch_arguments=arguments)
service.include_launch_description(LaunchDescription([include]))
sys.exit(service.run())
"""

AUTOWARE_STAND_IN = """<launch>
  <arg name="map_path"/>
  <arg name="sensor_model" default="sample_sensor_kit"/>
  <arg name="map" default="true"/>
  <arg name="rviz" default="true"/>
  <arg name="planning" default="true"/>
  <executable output="screen" if="$(var map)"
    cmd="echo autoware $(var map_path) $(var sensor_model)
      map=$(var map) rviz=$(var rviz) planning=$(var planning)"/>
</launch>"""


def values(declared, **given):
    return {name: default for name, (default, _) in declared.items()} | given


def in_workspace(prefix, *command, **options):
    script = f'. "{prefix.parent}/setup.sh" && exec "$@"'
    result = subprocess.run(
        ["bash", "-c", script, "bash", *map(str, command)],
        capture_output=True,
        text=True,
        timeout=DEADLINE_S,
        check=False,
        cwd=prefix,
        **options,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def launch(prefix, tmp_path, file, other_package, *arguments):
    """`tmp_path` is the prefix of the other package."""
    index = tmp_path / "share/ament_index/resource_index/packages"
    index.mkdir(parents=True)
    (index / other_package).touch()
    (tmp_path / "short.yaml").write_text("duration: 1\nsensors: {camera: {enabled: false}}")
    environment = os.environ | {
        "AMENT_PREFIX_PATH": f"{tmp_path}:{os.environ['AMENT_PREFIX_PATH']}",
        "ROS_LOG_DIR": str(tmp_path),
    }
    common = (f"config:={tmp_path / 'short.yaml'}", f"record:={tmp_path / 'a bag'}")
    output = in_workspace(
        prefix,
        sys.executable,
        "-c",
        LAUNCHER,
        prefix / "share/awsim_py/launch" / file,
        *common,
        *arguments,
        env=environment,
    )
    return output, read_bag(tmp_path / "a bag")


def test_colcon_installs_everything_where_ros_looks(colcon_install, tmp_path):
    executables = {file.name for file in (colcon_install / "lib/awsim_py").iterdir()}
    assert executables == {"awsim_py", "sensor_node", *(f"{node}_node" for node in NODES)}
    assert (colcon_install / "share/ament_index/resource_index/packages/awsim_py").exists()
    assert f"<version>{__version__}<" in (colcon_install / "share/awsim_py/package.xml").read_text()
    for file in (*ROOT.glob("launch/*.py"), *ROOT.glob("config/**/*.*")):
        assert (colcon_install / "share/awsim_py" / file.relative_to(ROOT)).exists()
    installed = next(colcon_install.glob("**/awsim_py/api.py")).parent
    for pattern in ("**/*.msg", "**/*.srv", "**/*.cmake", "**/*.xml", "**/*.yaml"):
        assert (
            len(list(installed.glob(pattern))) == len(list((ROOT / "awsim_py").glob(pattern))) > 0
        )
    assert str(installed) in in_workspace(
        colcon_install, sys.executable, "-c", "import awsim_py; print(awsim_py.__file__)"
    )
    assert "directed lanes" in in_workspace(
        colcon_install, colcon_install / "lib/awsim_py/awsim_py", "map", "info"
    )


@pytest.mark.slow
@pytest.mark.parametrize("is_linked", [False, True], ids=["copied", "symlink-install"])
def test_a_colcon_install_has_our_entry_points(request, tmp_path, is_linked):
    if is_linked:
        command = [sys.executable, "-m", "colcon", "build", "--symlink-install", "--base-paths"]
        subprocess.run([*command, ROOT], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    prefix = (
        tmp_path / "install/awsim_py" if is_linked else request.getfixturevalue("colcon_install")
    )
    script = (
        "from importlib.metadata import distribution\n"
        "from awsim_py.datasets.formats.exporter import EXPORTERS\n"
        "from awsim_py.sensors.kinds import SENSOR_KINDS\n"
        "print(distribution('awsim_py').locate_file(''))\n"
        "print(SENSOR_KINDS['imu'].__name__, *EXPORTERS.built_in)"
    )
    place, found = in_workspace(prefix, sys.executable, "-c", script).splitlines()
    assert Path(place).is_relative_to(prefix.parents[1])
    assert found == "ImuSettings coco kitti nuscenes pcap t4"
    assert [path.name for path in prefix.parent.iterdir() if path.is_dir()] == ["awsim_py"]


def system_python(*arguments, **environment):
    """Runs the Python that a plain `colcon build` writes into executables, without its packages."""
    command = [Path(sys.executable).resolve(), "-S", *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False, cwd="/"
    )


def test_an_executable_that_the_systems_python_runs_finds_the_environment(colcon_install):
    if Path(sys.prefix) != ROOT / ".venv":
        pytest.skip("these tests do not run in the .venv of `make setup`")
    installed = next(colcon_install.glob("**/awsim_py/api.py")).parents[1]
    paths = os.pathsep.join([str(installed), os.environ.get("PYTHONPATH", "")])
    result = system_python(
        colcon_install / "lib/awsim_py/awsim_py", "map", "info", PYTHONPATH=paths
    )
    assert "directed lanes" in result.stdout, result.stderr


@pytest.mark.slow
def test_before_make_setup_an_executable_says_in_one_line_what_to_run(tmp_path):
    source, linked = tmp_path / "my src", tmp_path / "build"
    shutil.copytree(ROOT / "awsim_py", source / "awsim_py")
    linked.mkdir()
    (linked / "awsim_py").symlink_to(source / "awsim_py")
    script = "from awsim_py.cli.entry import imu; imu()"
    result = system_python("-c", script, PYTHONPATH=str(linked))
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.endswith(f"make -C '{source}' setup\n")


def test_package_xml_names_only_keys_that_rosdep_knows():
    keys = {entry.text for entry in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    released = {f"autoware_{name}_msgs" for name in ("control", "perception", "sensing", "vehicle")}
    assert keys & set(generation.packages()) == released | {
        "radar_msgs",
        "simulation_interfaces",
        "tf2_msgs",
        "velodyne_msgs",
    }


@pytest.mark.parametrize(
    ("wanted", "installed", "chosen"),
    [
        ("", ["full", "core"], "full"),
        ("", ["core"], "core"),
        ("Core", ["full", "core"], "core"),
    ],
)
def test_the_stack_is_the_one_asked_for_or_else_the_one_installed(wanted, installed, chosen):
    assert launching.choose_stack({"stack": wanted}, installed) == chosen


def test_a_missing_stack_is_named():
    with pytest.raises(InputError, match=r"package autoware_launch\. Source"):
        launching.choose_stack({"stack": "full"}, ["core"])
    with pytest.raises(InputError, match="autoware_launch or autoware_core"):
        launching.choose_stack({"stack": ""}, [])
    with pytest.raises(InputError, match="core or full"):
        launching.choose_stack({"stack": "universe"}, ["full"])


def test_core_gets_its_own_models_and_can_go_without_rviz(tmp_path):
    given = values(launching.AUTOWARE_ARGUMENTS, stack="core", goal="-5,2,90")
    assert launching.run_arguments(given | {"autoware": "true"}) == [
        "run",
        "--stack=core",
        "--goal=-5,2,90",
        "--processes=external",
        "--autoware",
    ]
    arguments = launching.autoware_arguments(given, "/map")
    assert (arguments["vehicle_model"], arguments["sensor_model"], arguments["use_sim_time"]) == (
        "autoware_sample_vehicle",
        "autoware_awsim_sensor_kit",
        "true",
    )
    file = tmp_path / "a.launch.xml"
    file.write_text('<launch><group><node pkg="rviz2"/><node pkg="other"/></group></launch>')
    assert launching.without_rviz(file) == '<launch><group><node pkg="other" /></group></launch>'


@pytest.mark.parametrize(("version", "count"), [("1.7.0", 3), ("1.8.0", 0)])
def test_a_core_whose_demo_lacks_parameters_gets_its_nodes_own(
    tmp_path, monkeypatch, version, count
):
    modules = ("behavior_velocity_stop_line_module", "motion_velocity_obstacle_stop_module")
    index = tmp_path / "share/ament_index/resource_index/packages"
    index.mkdir(parents=True)
    for name in ("core", "ekf_localizer", *modules):
        (index / f"autoware_{name}").touch()
        (tmp_path / f"share/autoware_{name}").mkdir()
    manifest = f"<package><version>{version}</version></package>"
    (tmp_path / "share/autoware_core/package.xml").write_text(manifest)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    arguments = launching.autoware_arguments(
        values(launching.AUTOWARE_ARGUMENTS, stack="core"), "/"
    )
    files = [value for name, value in arguments.items() if name.endswith("param_path")]
    own = f"{tmp_path}/share/autoware_ekf_localizer/config/ekf_localizer.param.yaml"
    assert (len(files), own in files) == (count, bool(count))


@pytest.mark.slow
def test_launch_logic_needs_only_the_standard_library():
    command = [sys.executable, "-S", "-c", "import awsim_py.ros.setup.launching"]
    assert subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def test_launch_arguments_become_options():
    assert launching.run_arguments(values(launching.SIMULATOR_ARGUMENTS)) == [
        "run",
        "--processes=external",
    ]
    given = values(
        launching.SIMULATOR_ARGUMENTS,
        map="my map",
        time_scale="max",
        autoware="True",
        processes="One",
    )
    assert launching.run_arguments(given) == [
        "run",
        "--map=my map",
        "--time-scale=max",
        "--autoware",
    ]
    with pytest.raises(InputError, match="true or false"):
        launching.run_arguments(given | {"autoware": "maybe"})
    with pytest.raises(InputError, match="one or many"):
        launching.run_arguments(given | {"processes": "two"})
    with pytest.raises(InputError, match="is no file"):
        launching.parameter_files(given | {"params_file": "nowhere.yaml"})


@pytest.mark.slow
def test_a_launch_starts_a_node_for_each_sensor_that_is_on(tmp_path):
    (tmp_path / "my settings.yaml").write_text(
        "{sensors: {camera: {enabled: false}}, ego: {goal: auto}}"
    )
    given = values(
        launching.SIMULATOR_ARGUMENTS,
        kit="robot",
        config=tmp_path / "my settings.yaml",
        autoware="true",
    )
    names = launching.sensor_names(BIN / "awsim_py", given)
    assert names == ["laser_scan", "imu", "pose", "vehicle_status"]
    assert launching.sensor_names(BIN / "awsim_py", given | {"processes": "one"}) == []
    with pytest.raises(InputError, match="settings were refused"):
        launching.sensor_names(BIN / "awsim_py", given | {"kit": "nothing"})


@pytest.mark.slow
def test_autoware_gets_an_export_of_the_world_and_the_extras():
    extras = "data_path:='/a b' sensor_model:=x"
    given = values(
        launching.AUTOWARE_ARGUMENTS,
        map=str(roads([(0, 0), (30, 0)])),
        kit="awsim_labs",
        autoware_args=extras,
    )
    folder = launching.export_map(BIN / "awsim_py", given)
    assert (Path(folder) / "pointcloud_map_metadata.yaml").exists()
    arguments = launching.autoware_arguments(given, folder)
    assert [
        arguments[key] for key in ("map_path", "vehicle_model", "data_path", "sensor_model")
    ] == [folder, "awsim_labs_vehicle", "/a b", "x"]
    with pytest.raises(InputError, match="name:=value"):
        launching.autoware_arguments(given | {"autoware_args": "planning=false"}, folder)
    with pytest.raises(InputError, match="could not be exported"):
        launching.export_map(BIN / "awsim_py", given | {"map": "nowhere"})


@needs_launch
def test_simulator_launch_file(colcon_install, tmp_path, domain):
    rviz = tmp_path / "lib/rviz2/rviz2"
    rviz.parent.mkdir(parents=True)
    rviz.write_text(f'#!/bin/sh\ncat "$2" "$5" > {tmp_path}/rviz-was-given\n')
    rviz.chmod(0o755)
    arguments = (
        f"map:={roads([(0, 0), (99, 0)])}",
        "rviz:=true",
        "seed:=4",
        "kit:=awsim",
        "time_scale:=max",
    )
    _, topics = launch(colcon_install, tmp_path, "simulator.launch.py", "rviz2", *arguments)
    assert len(topics["/tf"]) == 100
    assert "seed: 4" in (tmp_path / "a bag/settings.yaml").read_text()
    assert all(
        text in (tmp_path / "rviz-was-given").read_text()
        for text in ("ThirdPersonFollower", "use_sim_time: true")
    )


@needs_launch
def test_autoware_launch_file(colcon_install, tmp_path, domain):
    stand_in = tmp_path / "share/autoware_launch/launch/e2e_simulator.launch.xml"
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text(AUTOWARE_STAND_IN)
    folder = roads([(0, 0), (99, 0)]).parent
    arguments = (f"map:={folder}", "rviz:=false", "autoware_args:=planning:=false")
    output, topics = launch(
        colcon_install, tmp_path, "autoware.launch.py", "autoware_launch", *arguments
    )
    exported = launching.export_map(BIN / "awsim_py", {"map": folder, "config": "", "kit": ""})
    assert f"autoware {exported} awsim_sensor_kit map=true rviz=false planning=false" in output
    assert (len(topics["/clock"]), "/tf" in topics) == (100, False)


@pytest.mark.parametrize(
    ("status", "respawns", "ended_at", "ends_the_launch"),
    [
        (2, True, [0], True),
        (1, True, [0, 5], False),
        (1, True, [0, 5, 10], True),
        (-9, True, [0, 100, 200], False),
        (1, False, [0], True),
        (-9, False, [0], False),
    ],
)
def test_a_sensor_that_cannot_run_ends_the_launch(status, respawns, ended_at, ends_the_launch):
    assert launching.is_hopeless(status, respawns, ended_at) == ends_the_launch
