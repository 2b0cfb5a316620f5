"""The `vehicle_input` node: Autoware's commands become the ego's `Command`. The last one holds."""

import logging
import math
from dataclasses import replace

from autoware_control_msgs.msg import Control
from autoware_vehicle_msgs.msg import GearCommand, HazardLightsCommand, TurnIndicatorsCommand
from autoware_vehicle_msgs.srv import ControlModeCommand
from rclpy.node import Node
from tier4_vehicle_msgs.msg import VehicleEmergencyStamped

from awsim_py.ros.streams import Message
from awsim_py.snapshot import ControlMode, Gear, Lamps
from awsim_py.vehicle.command import Command

MODE_SERVICES = ("/control/control_mode_request", "/input/control_mode_request")
"""The name that Autoware calls, and the one that AWSIM serves."""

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
    def __init__(self, obeyed: bool) -> None:
        super().__init__("vehicle_input")
        self.command = Command()
        self._obeyed, self._emergency = obeyed, False
        self._warnings: set[str] = set()
        handlers = [
            (Control, "control_cmd", self._on_control),
            (GearCommand, "gear_cmd", self._on_gear),
            (TurnIndicatorsCommand, "turn_indicators_cmd", self._on_indicators),
            (HazardLightsCommand, "hazard_lights_cmd", self._on_hazard),
            (VehicleEmergencyStamped, "emergency_cmd", self._on_emergency),
        ]
        for message_type, name, handler in handlers:
            # Reliable and volatile, which matches both durabilities that Autoware publishes with.
            self.create_subscription(message_type, f"/control/command/{name}", handler, 1)
        for name in MODE_SERVICES:
            self.create_service(ControlModeCommand, name, self._on_mode_request)

    def _on_control(self, message: Message) -> None:
        steering, acceleration = (
            message.lateral.steering_tire_angle,
            message.longitudinal.acceleration,
        )
        if not self._obeyed:
            self._warn_once(
                "control_cmd is ignored while the autopilot drives. Run with --autoware."
            )
        elif math.isfinite(steering) and math.isfinite(acceleration):
            self.command = replace(self.command, steering_angle=steering, acceleration=acceleration)
        else:
            self._warn_once("A control_cmd with NaN or infinity in it was ignored.")

    def _on_gear(self, message: Message) -> None:
        self.command = replace(self.command, gear=_GEARS.get(message.command, Gear.PARK))

    def _on_indicators(self, message: Message) -> None:
        self.command = replace(self.command, indicator=_INDICATORS.get(message.command, Lamps.NONE))

    def _on_hazard(self, message: Message) -> None:
        self.command = replace(self.command, hazard=message.command == HazardLightsCommand.ENABLE)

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
            self.command = replace(self.command, mode=ControlMode(request.mode))
        return response

    def _warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            logger.warning(text)
