"""The real-time factor and the sensors' rates, for `/diagnostics`."""

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from awsim_py.ros.messages.common import header
from awsim_py.ros.streams import Message, Topic
from awsim_py.sim.gauges import Rate, Speeds
from awsim_py.sim.pace import Pace

DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, depth=10)

_KEEPING_UP = 0.9


def diagnostics(speeds: Speeds, pace: Pace, stamp: Time) -> Message:
    factor = speeds.real_time_factor
    is_slow = (
        not pace.paused and pace.time_scale != "max" and factor < _KEEPING_UP * pace.time_scale
    )
    text = "paused" if pace.paused else "slower than its time scale" if is_slow else "running"
    clock = _status(
        "clock", is_slow, text, real_time_factor=f"{factor:.3f}", time_scale=pace.time_scale
    )
    sensors = [_sensor(name, rate) for name, rate in speeds.sensors.items()]
    return DiagnosticArray(header=header(stamp, ""), status=[clock, *sensors])


def _sensor(name: str, rate: Rate) -> Message:
    text = "switched off" if not rate.is_on else "publishing" if rate.hz else "idle"
    return _status(
        name, not rate.is_on, text, rate_hz=f"{rate.hz:.2f}", output_hz=f"{rate.wanted_hz:g}"
    )


def _status(name: str, warns: bool, text: str, **values: object) -> Message:
    return DiagnosticStatus(
        level=DiagnosticStatus.WARN if warns else DiagnosticStatus.OK,
        name=f"awsim_py: {name}",
        message=text,
        hardware_id="awsim_py",
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
