"""The vehicle's reports."""

from autoware_vehicle_msgs import msg as vehicle
from builtin_interfaces.msg import Time
from tier4_vehicle_msgs.msg import ActuationStatus, ActuationStatusStamped

from awsim_py.ros.messages.common import header
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.vehicle_status import VehicleStatus
from awsim_py.snapshot import EgoState, Lamps

_FULL_THROTTLE, _FULL_BRAKE = 3.1, 6.6
"""m/s², on lines through Autoware's pedal maps at 20 km/h: 1.23 at 0.4, and -3.3 at 0.5."""


def vehicle_status_outputs(sensor: VehicleStatus) -> Outputs:
    turn, hazard = vehicle.TurnIndicatorsReport, vehicle.HazardLightsReport
    sides = {Lamps.NONE: turn.DISABLE, Lamps.LEFT: turn.ENABLE_LEFT, Lamps.RIGHT: turn.ENABLE_RIGHT}

    def velocity(ego: EgoState, stamp: Time) -> Message:
        return vehicle.VelocityReport(
            header=header(stamp, sensor.settings.frame_id),
            longitudinal_velocity=float(ego.velocity[0]),
            lateral_velocity=float(ego.velocity[1]),
            heading_rate=float(ego.angular_velocity[2]),
        )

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
    return (pedals if sensor.settings.actuation_status else {}) | {
        topic("velocity_status", vehicle.VelocityReport): velocity,
        topic("steering_status", vehicle.SteeringReport): lambda ego, stamp: vehicle.SteeringReport(
            stamp=stamp, steering_tire_angle=float(ego.steering_angle)
        ),
        topic("gear_status", vehicle.GearReport): lambda ego, stamp: vehicle.GearReport(
            stamp=stamp, report=int(ego.gear)
        ),
        topic("control_mode", vehicle.ControlModeReport): lambda ego, stamp: (
            vehicle.ControlModeReport(stamp=stamp, mode=int(ego.mode))
        ),
        topic("turn_indicators_status", turn): lambda ego, stamp: turn(
            stamp=stamp, report=sides[ego.lamps & (Lamps.LEFT | Lamps.RIGHT)]
        ),
        topic("hazard_lights_status", hazard): lambda ego, stamp: hazard(
            stamp=stamp, report=hazard.ENABLE if ego.lamps & Lamps.HAZARD else hazard.DISABLE
        ),
    }
