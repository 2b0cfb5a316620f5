"""The README's steps, with the sourced ROS's own tools."""

import shutil
import signal
import subprocess

import numpy as np
import psutil
import pytest
from harness import DEADLINE_S, IMU, stamp_ns
from needs import needs
from networks import ROOT, roads
from sensor_msgs.msg import Imu

pytestmark = needs("ros2run", "ros2launch", "tf2_ros_py")
ROAD = roads([(0, 0), (400, 0)])


@pytest.mark.parametrize("options", [(), ("--symlink-install",)])
def test_a_plain_colcon_build_gives_working_executables(tmp_path, options):
    build = [shutil.which("colcon"), "build", "--base-paths", ROOT, *options]
    subprocess.run(build, cwd=tmp_path, check=True, timeout=DEADLINE_S)
    executable = tmp_path / "install/awsim_py/lib/awsim_py/awsim_py"
    assert ".venv" not in executable.read_text().partition("\n")[0]
    script = ". install/local_setup.sh && ros2 run awsim_py awsim_py map info"
    assert "directed lanes" in subprocess.check_output(
        ["sh", "-c", script], cwd=tmp_path, text=True
    )


@pytest.mark.parametrize("processes", ["one", "many"])
def test_ros2_launch_gives_sensors_and_a_tf_tree(ros2, listener, tmp_path, processes):
    import tf2_ros  # noqa: PLC0415 - there is no wheel of it

    (tmp_path / "light.yaml").write_text(
        "{ego: {driver: commands}, sensors: {camera: {enabled: false}}}"
    )
    launch = ros2.start_ros2(
        *("launch", "awsim_py", "simulator.launch.py", f"map:={ROAD}", "start:=10,0,0", "npcs:=0"),
        *(f"config:={tmp_path / 'light.yaml'}", f"processes:={processes}"),
    )
    listener.listen(IMU, Imu)
    listener.hear(IMU, 10)
    buffer = tf2_ros.Buffer()
    _transforms = tf2_ros.TransformListener(buffer, listener.node)
    frames = ("map", "sensor_kit_base_link", tf2_ros.Time())
    listener.until(lambda: buffer.can_transform(*frames), "the TF tree")
    place = buffer.lookup_transform(*frames).transform.translation
    assert (place.x, place.y, place.z) == pytest.approx((10.9, 0, 2), abs=0.01)
    assert "has died" not in ros2.finish(launch, signal.SIGINT)


def test_launched_sensors_take_parameters_and_come_back_after_a_kill(ros2, listener, tmp_path):
    (tmp_path / "nodes.yaml").write_text(
        "{imu: {ros__parameters: {output_hz: 20}}, camera: {ros__parameters: {enabled: false}}}"
    )
    launch = ros2.start_ros2(
        *("launch", "awsim_py", "simulator.launch.py", f"map:={ROAD}", "npcs:=0"),
        f"params_file:={tmp_path / 'nodes.yaml'}",
    )
    listener.listen(IMU, Imu)
    assert np.diff(list(map(stamp_ns, listener.hear(IMU, 10)))).min() == 50_000_000
    (imu,) = (p for p in psutil.Process(launch.pid).children() if "__node:=imu" in p.cmdline())
    imu.kill()
    listener.until(lambda: listener.is_silent(IMU), "silence")
    listener.hear(IMU, 10)
    assert "camera is idle" in ros2.finish(launch, signal.SIGINT)


def test_ros2_launch_fails_when_the_simulator_does(ros2):
    launch = ros2.start_ros2("launch", "awsim_py", "simulator.launch.py", "map:=nowhere")
    assert launch.wait(DEADLINE_S) == 1
    assert "no such map" in ros2.output(launch)
