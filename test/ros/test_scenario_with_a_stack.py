"""`scenario` beside a stand-in for the user's stack, which only ever accelerates."""

import pytest
from autoware_control_msgs.msg import Control
from autoware_vehicle_msgs.msg import GearCommand
from harness import IMU, stamp_ns
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu
from sweeping import column, table

from awsim_py.benchmarks.scenario import write_two_cars

LIGHT = [f"--set=sensors.{name}.enabled=false" for name in ("camera", "lidar_top", "gnss")]


def accelerate_until_it_ends(listener, process):
    gear = listener.node.create_publisher(GearCommand, "/control/command/gear_cmd", 1)
    control = listener.node.create_publisher(Control, "/control/command/control_cmd", 1)
    command = Control()
    command.longitudinal.acceleration = 2.0

    def has_ended():
        gear.publish(GearCommand(command=GearCommand.DRIVE))
        control.publish(command)
        return process.poll() is not None

    listener.until(has_ended, "its end")


def test_with_autoware_the_scenario_waits_for_the_ego(processes, listener, tmp_path):
    listener.listen(IMU, Imu)
    params = ("--param=LeadSpeed=0.5", "--param=Gap=0.5", "--param=Seconds=2")
    outputs = ("--trace", tmp_path / "trace.csv", "--report", tmp_path / "out")
    process = processes.start(
        "awsim_py", "scenario", write_two_cars(tmp_path), "--autoware", *LIGHT, *params, *outputs
    )
    listener.until(lambda: stamp_ns(listener.hear(IMU, 1)[-1]) > 10**9, "a second of waiting")
    accelerate_until_it_ends(listener, process)
    assert process.returncode == 1, processes.output(process)
    (row,) = table(tmp_path / "out/results.csv")
    assert (row["verdict"], row["collisions"]) == ("fail", "1")
    lead = [row for row in table(tmp_path / "trace.csv") if row["name"] == "Lead"]
    began_s = float(row["duration_s"]) - 2
    assert began_s > 1
    wanted = [25 + max(t - began_s, 0) / 2 for t in column(lead, "t")]
    assert column(lead, "x") == pytest.approx(wanted, abs=0.02)


def test_a_stack_drives_one_variant_after_another(processes, listener, tmp_path):
    listener.listen("/clock", Clock)
    params = ("--param=LeadSpeed=0", "--param=Gap=0.5,50", "--param=Seconds=1.5")
    waits = ("--ego=commands", "--set=scenario.begins=when_ego_moves", "--report", tmp_path / "out")
    process = processes.start(
        "awsim_py", "scenario", write_two_cars(tmp_path), *LIGHT, *params, *waits
    )
    accelerate_until_it_ends(listener, process)
    assert [row["verdict"] for row in table(tmp_path / "out/results.csv")] == ["fail", "pass"]
    stamps = list(map(stamp_ns, listener.heard["/clock"]))
    assert stamps == sorted(stamps)
