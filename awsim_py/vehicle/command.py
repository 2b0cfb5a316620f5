"""The ego's inputs. Autoware and the autopilot drive through the same ones."""

from dataclasses import dataclass

from awsim_py.snapshot import ControlMode, Gear, Lamps


@dataclass(frozen=True)
class Command:
    """The defaults are the state at start: parked, and ready for Autoware."""

    steering_angle: float = 0.0
    """rad at the virtual front tyre, positive to the left."""
    acceleration: float = 0.0
    """m/s² along the selected gear; negative brakes."""
    gear: Gear = Gear.PARK
    indicator: Lamps = Lamps.NONE
    hazard: bool = False
    mode: ControlMode = ControlMode.AUTONOMOUS
    twist: tuple[float, float] | None = None
    """m/s and rad/s to follow, in place of the steering, the acceleration and the gear."""
