"""The vehicle's reports."""

from autoware_vehicle_msgs import msg as vehicle
from builtin_interfaces.msg import Time

from awsim_py.ros.messages.common import header
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.vehicle_status import VehicleStatus
from awsim_py.snapshot import EgoState, Lamps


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

    return {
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
