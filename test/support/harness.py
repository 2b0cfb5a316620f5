"""Runs the product as users do, and reads what it makes."""

import itertools
import os
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader

from awsim_py import Command, Gear
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

DEADLINE_S = 180
"""For anything that should happen. It is long because kernels compile on first use."""
BIN = Path(sys.executable).parent
CLOUD = "/sensing/lidar/top/pointcloud_raw_ex"
IMU = "/sensing/imu/tamagawa/imu_raw"
IMAGE = "/sensing/camera/traffic_light/image_raw"
ODOMETRY = "/awsim/ground_truth/localization/kinematic_state"
OBJECTS = "/awsim/ground_truth/perception/tracked_objects"
SMALL_CAMERA = ("--set", "sensors.camera.width=160", "--set", "sensors.camera.height=90")
LOCKSTEP = (
    "--set=clock={lockstep_period_s: 0.1, lockstep_timeout_s: 170, time_scale: max}",
    "--set=sensors.pose.output_hz=10",
)


# Each of pytest-xdist's workers has its own ten domains.
_first_domain = 20 + 10 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 8)
_domains = itertools.count(os.getpid())
_latest_world = {}


def next_domain(monkeypatch):
    number = _first_domain + next(_domains) % 9
    monkeypatch.setenv("ROS_DOMAIN_ID", str(number))
    return number


def lasting_domain(monkeypatch):
    """For a process that outlives its test: no other test is given this one."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(_first_domain + 9))
    return _first_domain + 9


def awsim_py(*arguments):
    command = [BIN / "awsim_py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_S, check=False)


def record(folder, *arguments):
    result = awsim_py("record", "--out", folder, *arguments)
    assert result.returncode == 0, result.stderr
    return read_bag(folder)


def simulate(map_path, **options):
    """An empty road unless options say otherwise. Write a dotted key with `__` for the dot."""
    given = {"map": map_path, "traffic.npcs": 0, "traffic.pedestrians": 0, "noise": False}
    settings = load_settings(
        options=given | {key.replace("__", "."): value for key, value in options.items()}
    )
    if settings.world.meshes or settings.world.models or settings.world.source != "generated":
        return Simulation(settings, load_world(settings))
    # A run never changes its world, so the next test on this map can have the same one.
    key = settings.model_dump_json(include={"map", "world", "terrain", "physics"})
    if key not in _latest_world:
        _latest_world.clear()
        _latest_world[key] = load_world(settings)
    return Simulation(settings, _latest_world[key])


def drive(simulation, seconds, command=None):
    return [simulation.step(command) for _ in range(simulation.settings.clock.ticks(seconds))]


def play(simulation, top_speed=None):
    """With `top_speed`, the driver goes straight on and never brakes."""
    while not simulation.is_over:
        is_slow = top_speed and simulation.snapshot.ego.velocity[0] < top_speed
        simulation.step(Command(acceleration=2.0 if is_slow else 0.0, gear=Gear.DRIVE))
    return {finding.condition: finding for finding in simulation.evaluator.findings()}


def give(simulation, kind, /, **values):
    """The reason why it was refused, if it was."""
    outcome = simulation.requests.ask("A test", kind, **values)
    simulation.carry_out_requests()
    return outcome.result(0)


def read_bag(folder):
    """{topic: {time in ns: message}}, decoded with nothing but the bag's own definitions."""
    topics = defaultdict(dict)
    with AnyReader([folder]) as reader:
        for connection, time_ns, data in reader.messages():
            assert time_ns not in topics[connection.topic]
            topics[connection.topic][time_ns] = reader.deserialize(data, connection.msgtype)
    return dict(topics)


def plain(message):
    """Field values as built-in types, for a message from rosbags or from rclpy."""
    if is_dataclass(message):
        names = [
            field.name for field in fields(message) if field.name.islower() and field.name[0] != "_"
        ]
    elif hasattr(message, "get_fields_and_field_types"):
        names = message.get_fields_and_field_types()
    elif isinstance(message, list):
        return [plain(item) for item in message]
    else:
        return message.tobytes() if hasattr(message, "tobytes") else message
    return {name: plain(getattr(message, name)) for name in names}


def payloads(topics):
    return {
        topic: {time_ns: plain(message) for time_ns, message in messages.items()}
        for topic, messages in topics.items()
    }


def stamp_ns(message):
    stamp = (
        message.header.stamp
        if hasattr(message, "header")
        else getattr(message, "stamp", None) or message.clock
    )
    return stamp.sec * 10**9 + stamp.nanosec


def xyz(value):
    return np.array([value.x, value.y, value.z])


def xyzw(value):
    return [value.x, value.y, value.z, value.w]


def wait_until(condition, what, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + DEADLINE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        pause()
    return result


class Processes:
    def __init__(self, folder):
        self._folder, self._logs = folder, {}

    def start(self, executable, *arguments, **options):
        log = self._folder / f"process-{len(self._logs)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [BIN / executable, *map(str, arguments)], stdout=file, stderr=file, **options
            )
        self._logs[process] = log
        return process

    def output(self, process):
        return self._logs[process].read_text()

    def finish(self, process, signal=None):
        """It must end with status 0 and no traceback."""
        if signal:
            process.send_signal(signal)
        assert process.wait(DEADLINE_S) == 0, self.output(process)
        assert "Traceback" not in self.output(process)
        return self.output(process)

    def kill_all(self):
        for process in self._logs:
            process.kill()
            process.wait()
            print(self.output(process))
