"""The vehicle's reports."""

import functools
from collections.abc import Callable, Iterable

from autoware_vehicle_msgs import msg as vehicle
from builtin_interfaces.msg import Time
from tier4_vehicle_msgs.msg import ActuationStatus, ActuationStatusStamped

from awsim_py.core.snapshot import EgoState, Lamps
from awsim_py.ros.messages.cdr_template import CdrTemplate
from awsim_py.ros.messages.common import header
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.vehicle_status import VehicleStatus

_FULL_THROTTLE, _FULL_BRAKE = 3.1, 6.6
"""m/s², on lines through Autoware's pedal maps at 20 km/h: 1.23 at 0.4, and -3.3 at 0.5."""


def vehicle_status_outputs(sensor: VehicleStatus) -> Outputs:
    turn, hazard = vehicle.TurnIndicatorsReport, vehicle.HazardLightsReport
    sides = {Lamps.NONE: turn.DISABLE, Lamps.LEFT: turn.ENABLE_LEFT, Lamps.RIGHT: turn.ENABLE_RIGHT}

    @functools.cache
    def indicators(lamps: Lamps) -> tuple[int]:
        return (sides[lamps & (Lamps.LEFT | Lamps.RIGHT)],)

    @functools.cache
    def hazards(lamps: Lamps) -> tuple[int]:
        return (hazard.ENABLE if lamps & Lamps.HAZARD else hazard.DISABLE,)

    def report(
        name: str, blank: Message, *paths: str, numbers: Callable[[EgoState], Iterable[float]]
    ) -> Outputs:
        pack = CdrTemplate(blank).packer(*paths)
        return {topic(name, type(blank)): lambda ego, stamp: pack(stamp, *numbers(ego))}

    def topic(name: str, message_type: type) -> Topic:
        return Topic(f"{sensor.settings.namespace}/{name}", message_type)

    def actuation(ego: EgoState, stamp: Time) -> Message:
        status = ActuationStatus(
            accel_status=min(max(ego.pedal / _FULL_THROTTLE, 0.0), 1.0),
            brake_status=min(max(-ego.pedal / _FULL_BRAKE, 0.0), 1.0),
            steer_status=float(ego.steering_angle),
        )
        return ActuationStatusStamped(header=header(stamp, sensor.settings.frame_id), status=status)

    pedals: Outputs = {topic("actuation_status", ActuationStatusStamped): actuation}
    return {
        **(pedals if sensor.settings.actuation_status else {}),
        **report(
            "velocity_status",
            vehicle.VelocityReport(header=header(Time(), sensor.settings.frame_id)),
            "longitudinal_velocity",
            "lateral_velocity",
            "heading_rate",
            numbers=lambda ego: (*ego.velocity[:2], ego.angular_velocity[2]),
        ),
        **report(
            "steering_status",
            vehicle.SteeringReport(),
            "steering_tire_angle",
            numbers=lambda ego: [ego.steering_angle],
        ),
        **report("gear_status", vehicle.GearReport(), "report", numbers=lambda ego: [ego.gear]),
        **report(
            "control_mode", vehicle.ControlModeReport(), "mode", numbers=lambda ego: [ego.mode]
        ),
        **report(
            "turn_indicators_status",
            turn(),
            "report",
            numbers=lambda ego: indicators(ego.lamps),
        ),
        **report(
            "hazard_lights_status",
            hazard(),
            "report",
            numbers=lambda ego: hazards(ego.lamps),
        ),
    }
