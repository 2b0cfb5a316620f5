"""The `vehicle_input` node: Autoware's commands become the ego's `Command`. The last one holds."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from autoware_control_msgs.msg import Control
from autoware_vehicle_msgs.msg import GearCommand, HazardLightsCommand, TurnIndicatorsCommand
from autoware_vehicle_msgs.srv import ControlModeCommand
from geometry_msgs.msg import Twist
from rclpy.node import Node
from tier4_vehicle_msgs.msg import VehicleEmergencyStamped

from awsim_py.core.snapshot import ControlMode, Gear, Lamps
from awsim_py.ros.streams import Message
from awsim_py.scenario.requests import SetDriver
from awsim_py.sim.simulation import Simulation
from awsim_py.vehicle.command import Command

MODE_SERVICES = ("/control/control_mode_request", "/input/control_mode_request")
"""The name that Autoware calls, and the one that AWSIM serves."""

_COMMANDS = "/control/command"
_TIMEOUT_BRAKING = -3.0
_DRIVE_GEARS = (*range(GearCommand.DRIVE, GearCommand.REVERSE), GearCommand.LOW, GearCommand.LOW_2)
_GEARS = dict.fromkeys(_DRIVE_GEARS, Gear.DRIVE) | {
    GearCommand.REVERSE: Gear.REVERSE,
    GearCommand.REVERSE_2: Gear.REVERSE,
    GearCommand.NEUTRAL: Gear.NEUTRAL,
}
_INDICATORS = {
    TurnIndicatorsCommand.ENABLE_LEFT: Lamps.LEFT,
    TurnIndicatorsCommand.ENABLE_RIGHT: Lamps.RIGHT,
}

logger = logging.getLogger(__name__)


class VehicleInputNode(Node):
    def __init__(self, simulation: Simulation, while_waiting: Callable[[], None]) -> None:
        """`while_waiting` is called now and then while lockstep holds time."""
        super().__init__("vehicle_input")
        self._simulation, self._while_waiting = simulation, while_waiting
        self._emergency = self._has_had_gear = False
        self._settings = settings = simulation.settings
        simulation.on_fresh_start.append(self._forget)
        self._warnings: set[str] = set()
        self._arrived = threading.Condition()
        self._latest = self._taken = Command()
        self._count = self._count_taken = 0
        self._taken_at_ns: int | None = None
        # Autoware needs time to pass before it can be given a goal, and commands only after that.
        self._due_ns: float = 0 if settings.ego.goal is None else math.inf
        # Callbacks run in this order, so a gear sent before a control_cmd is taken with it.
        handlers = [
            (GearCommand, "gear_cmd", self._on_gear),
            (TurnIndicatorsCommand, "turn_indicators_cmd", self._on_indicators),
            (HazardLightsCommand, "hazard_lights_cmd", self._on_hazard),
            (VehicleEmergencyStamped, "emergency_cmd", self._on_emergency),
            (Control, "control_cmd", self._on_control),
        ]
        for message_type, name, handler in handlers:
            # Reliable and volatile, which matches both durabilities that Autoware publishes with.
            self.create_subscription(message_type, f"{_COMMANDS}/{name}", handler, 1)
        if settings.ego.cmd_vel_topic:
            self.create_subscription(Twist, settings.ego.cmd_vel_topic, self._on_twist, 1)
        for name in MODE_SERVICES:
            self.create_service(ControlModeCommand, name, self._on_mode_request)

    def take(self, now_ns: int, stop: threading.Event) -> Command:
        """The command for the tick that starts now. In lockstep, it waits if one is due."""
        period_s = self._settings.clock.lockstep_period_s
        timeout_s = self._settings.ego.command_timeout_s
        with self._arrived:
            if period_s and now_ns >= self._due_ns:
                self._await_command(now_ns, stop)
            if not period_s or now_ns >= self._due_ns or math.isinf(self._due_ns):
                self._taken = self._latest
                if self._count > self._count_taken:
                    self._count_taken, self._taken_at_ns = self._count, now_ns
                    # Not from its stamp, which may be that of an older pose, as in Autoware Core.
                    self._due_ns = now_ns + round((period_s or 0) * 1e9)
        if (
            timeout_s
            and self._taken_at_ns is not None
            and now_ns - self._taken_at_ns > timeout_s * 1e9
        ):
            self._warn_once(f"No command came for {timeout_s:g} s, so the ego brakes.")
            return replace(
                self._taken, acceleration=_TIMEOUT_BRAKING, twist=self._taken.twist and (0.0, 0.0)
            )
        return self._taken

    @property
    def _obeyed(self) -> bool:
        return self._simulation.subsystems.driving.takes_commands

    def _forget(self) -> None:
        """Back to P, as at the start."""
        with self._arrived:
            self._latest = self._taken = Command()
            self._taken_at_ns = None

    def _await_command(self, now_ns: int, stop: threading.Event) -> None:
        timeout_s = self._settings.clock.lockstep_timeout_s
        deadline = time.monotonic() + timeout_s
        while self._count == self._count_taken and not stop.is_set():
            if time.monotonic() > deadline:
                logger.warning(
                    "Lockstep: no command came within %g s at %.2f s. Time runs freely until one "
                    "does.",
                    timeout_s,
                    now_ns / 1e9,
                )
                self._due_ns = math.inf
                return
            if not self._arrived.wait(0.1):
                self._while_waiting()

    def _change(self, drives: bool = False, **changes: Any) -> None:
        """`drives` tells a command for the pedals and the wheel from a gear or a lamp."""
        with self._arrived:
            self._latest = replace(self._latest, **changes)
            if drives:
                self._count += 1
                self._arrived.notify()

    def _accepts(self, name: str, *numbers: float) -> bool:
        if not (self._obeyed or (name == "cmd_vel" and self._settings.is_terrain)):
            self._warn_once(
                f"{name} is ignored while the autopilot drives. Run with --autoware, or set "
                "ego.driver to commands."
            )
        elif not all(map(math.isfinite, numbers)):
            self._warn_once(f"A {name} with NaN or infinity in it was ignored.")
        else:
            return True
        return False

    def _on_control(self, message: Message) -> None:
        steering = message.lateral.steering_tire_angle
        acceleration = message.longitudinal.acceleration
        if self._accepts("control_cmd", steering, acceleration):
            if self._lacks_gear():
                logger.info("Autoware Core sends no gear, so the ego selects D itself.")
                self._change(gear=Gear.DRIVE)
            self._change(True, steering_angle=steering, acceleration=acceleration, twist=None)

    def _lacks_gear(self) -> bool:
        return (
            self._settings.stack == "core"
            and self._latest.gear == Gear.PARK
            and not self._has_had_gear
            and not self.count_publishers(self.resolve_topic_name(f"{_COMMANDS}/gear_cmd"))
        )

    def _on_twist(self, message: Message) -> None:
        if self._accepts("cmd_vel", message.linear.x, message.angular.z):
            self._change(True, twist=(message.linear.x, message.angular.z))

    def _on_gear(self, message: Message) -> None:
        self._has_had_gear = True
        self._change(gear=_GEARS.get(message.command, Gear.PARK))

    def _on_indicators(self, message: Message) -> None:
        self._change(indicator=_INDICATORS.get(message.command, Lamps.NONE))

    def _on_hazard(self, message: Message) -> None:
        self._change(hazard=message.command == HazardLightsCommand.ENABLE)

    def _on_emergency(self, message: Message) -> None:
        if message.emergency != self._emergency:
            self._emergency = message.emergency
            logger.warning(
                "Autoware's emergency flag is %s.", "set" if message.emergency else "clear"
            )

    def _on_mode_request(self, request: Message, response: Message) -> Message:
        response.success = self._obeyed and request.mode in (
            ControlMode.AUTONOMOUS,
            ControlMode.MANUAL,
        )
        if response.success:
            change = SetDriver(driver="manual" if request.mode == ControlMode.MANUAL else None)
            self._simulation.requests.put(change, "The control mode request")
        return response

    def _warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            logger.warning(text)
