"""A small driving stack that closes the loop as Autoware would, from the sensors and a map folder.

    awsim_py map export --out town_map
    awsim_py run --autoware --npcs 0 --without camera --set clock.lockstep_period_s=0.1 &
    python examples/closed_loop.py town_map

It initialises from GNSS, localises each scan with small_gicp, follows a route by pure pursuit, and
stops for red lights and for whatever stands in its path. It gives way to nobody.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from localiser import Localiser, yaw_of
from planner import Route

from awsim_py.maps.reader import load_map
from awsim_py.ros import bootstrap
from awsim_py.settings.load import load_settings

# The message packages can be imported only after this.
bootstrap.prepare()
bootstrap.configure_dds(leave_loopback=False)

import rclpy
from autoware_control_msgs.msg import Control
from autoware_perception_msgs.msg import TrafficLightElement, TrafficLightGroupArray
from autoware_vehicle_msgs.msg import GearCommand, VelocityReport
from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import PointCloud2

PERIOD_NS = 100_000_000
HOLD = -1.5
INPUTS = {
    "cloud": ("/sensing/lidar/top/pointcloud_raw_ex", PointCloud2, qos_profile_sensor_data),
    "velocity": ("/vehicle/status/velocity_status", VelocityReport, 10),
    "signals": (
        "/perception/traffic_light_recognition/external/traffic_signals",
        TrafficLightGroupArray,
        10,
    ),
    "gnss": ("/sensing/gnss/pose_with_covariance", PoseWithCovarianceStamped, 10),
}


class Stack:
    """It answers each sweep once the reports of that sweep's end have come too."""

    def __init__(self, folder: Path, metres: float) -> None:
        self.node = rclpy.create_node("closed_loop")
        self.trace: list[tuple[float, ...]] = []
        self.is_done = False
        self._folder, self._metres, self._network = folder, metres, load_map(folder)
        self._kit = load_settings()  # for the mounts, which a real car has in its URDF
        self._inbox: dict[str, dict[int, Any]] = {name: {} for name in INPUTS}
        self._driving: tuple[Localiser, Route] | None = None
        for name, (topic, kind, qos) in INPUTS.items():
            self.node.create_subscription(
                kind, topic, lambda message, name=name: self._take(name, message), qos
            )
        self._gear = self.node.create_publisher(GearCommand, "/control/command/gear_cmd", 1)
        self._control = self.node.create_publisher(Control, "/control/command/control_cmd", 1)

    def connect(self) -> None:
        """In lockstep, the first command starts the clock, so it waits until all is matched."""
        while not all(
            self.node.count_publishers(topic) for topic, _, _ in INPUTS.values()
        ) or not all(
            publisher.get_subscription_count() for publisher in (self._gear, self._control)
        ):
            time.sleep(0.1)
        time.sleep(1)
        self._send(0, 0.0, HOLD)

    def _take(self, name: str, message: Any) -> None:
        stamp = message.stamp if name == "signals" else message.header.stamp
        now = Time.from_msg(stamp).nanoseconds + PERIOD_NS * (name == "cloud")
        self._inbox[name][now] = message
        parts = [self._inbox[part].get(now) for part in ("cloud", "velocity", "signals")]
        if name != "gnss" and all(parts):
            fixes = [fix for then, fix in self._inbox["gnss"].items() if then < now]
            for part, messages in self._inbox.items():
                self._inbox[part] = {then: kept for then, kept in messages.items() if then >= now}
            self._send(now, *self._decide(now, *parts, fixes))

    def _decide(
        self, now: int, cloud: Any, velocity: Any, signals: Any, fixes: list[Any]
    ) -> tuple[float, float]:
        words = np.frombuffer(cloud.data, np.float32).reshape(-1, 8)
        mount = self._kit.mount(cloud.header.frame_id)
        points = words[:, :3] @ mount.rotation.T + mount.position
        ages = (PERIOD_NS - words[:, 7].view(np.uint32).astype(float)) / 1e9
        speed, rate = velocity.longitudinal_velocity, velocity.heading_rate
        if self._driving is None:
            if fixes:
                self._start(fixes[-1].pose.pose.position, points)
            return 0.0, HOLD
        localiser, route = self._driving
        pose, points = localiser.update(now / 1e9, points, ages, speed, rate)
        green = (TrafficLightElement.GREEN, TrafficLightElement.CIRCLE)
        closed = {
            group.traffic_light_group_id
            for group in signals.traffic_light_groups
            if green not in [(element.color, element.shape) for element in group.elements]
        }
        steering, wanted, at_red = route.follow(
            pose[:3, 3], yaw_of(pose), speed, rate, closed, points
        )
        self.trace.append((now / 1e9, *pose[:3, 3], yaw_of(pose), speed, at_red))
        self.is_done = route.travelled >= self._metres and not speed
        if wanted < 0.1:
            return steering, HOLD if speed < 1 else -3.5
        return steering, min(max(1.5 * (wanted - speed), -3.5), 1.5) + 9.81 * pose[2, 0]

    def _start(self, fix: Any, points: Any) -> None:
        antenna = np.array([fix.x, fix.y, fix.z])
        localiser = Localiser(self._folder, antenna)
        pose = localiser.initialise(points, self._kit.mount("gnss_link").position)
        route = Route(self._network, pose[:3, 3], yaw_of(pose), self._metres)
        localiser.load_along(route.points)
        self._driving = localiser, route
        print(f"Starting at {pose[0, 3]:.2f}, {pose[1, 3]:.2f}, {math.degrees(yaw_of(pose)):.1f}°.")

    def _send(self, now: int, steering: float, acceleration: float) -> None:
        command = Control(stamp=Time(nanoseconds=now).to_msg())
        command.lateral.steering_tire_angle = float(steering)
        command.longitudinal.acceleration = float(acceleration)
        self._gear.publish(GearCommand(stamp=command.stamp, command=GearCommand.DRIVE))
        self._control.publish(command)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("map", type=Path, help="a folder from `awsim_py map export`")
    parser.add_argument("--metres", type=float, default=500)
    parser.add_argument("--trace", type=Path, help="a CSV file for its own estimates")
    arguments = parser.parse_args()
    rclpy.init()
    stack = Stack(arguments.map, arguments.metres)
    stack.connect()
    while not stack.is_done:
        rclpy.spin_once(stack.node)
    if arguments.trace:
        np.savetxt(arguments.trace, stack.trace, "%.9f", ",", header="time,x,y,z,yaw,speed,at_red")
    print(f"Arrived after {arguments.metres:g} m.")
    rclpy.shutdown()


if __name__ == "__main__":
    main()
