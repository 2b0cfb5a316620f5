"""A process loads only what its sensor needs."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

HEAVY = {"numba", "scipy", "shapely", "pyproj", "open3d", "mujoco", "trimesh"} | {
    f"awsim_py.{name}"
    for name in (
        *("scene.render", "scene.city", "scene.world", "sensors.camera", "sensors.lidar"),
        *("traffic.vehicles", "maps.reader"),
    )
}
BUILD = """
from awsim_py.settings.root import Settings
settings = Settings.model_validate({{"sensors": {{"a": {{"kind": "{kind}"}}}}}})
sensor = settings.build_sensor("a", lambda: sys.exit("It asked for the world."))
"""
PUBLISH = """
from awsim_py.ros import bootstrap
bootstrap.prepare()
from awsim_py.ros.messages.sensors import sensor_stream
assert sensor_stream(sensor).outputs
"""


def modules_after(script):
    command = [sys.executable, "-c", f"import sys\n{script}\nprint(*sys.modules)"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return set(result.stdout.split())


@pytest.mark.parametrize("kind", ["imu", "pose", "vehicle_status"])
def test_a_sensor_that_looks_at_nothing_loads_neither_the_map_nor_any_kernel(kind):
    assert not modules_after(BUILD.format(kind=kind) + PUBLISH) & HEAVY


def test_a_lidar_loads_no_renderer():
    modules = modules_after(BUILD.format(kind="lidar") + PUBLISH)
    assert not modules & {"awsim_py.scene.render", "awsim_py.sensors.camera"}


def test_the_plugin_module_and_the_loader_of_settings_are_light():
    script = "import awsim_py.plugin, awsim_py.settings.load"
    assert not modules_after(script) & (HEAVY | {"rclpy", "builtin_interfaces"})
