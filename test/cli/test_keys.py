import fcntl
import os
import pty
import select
import subprocess
import termios

import pytest
from autoware_vehicle_msgs import msg as vehicle
from harness import BIN, DEADLINE_S
from networks import crossroads

REPORTS = {
    "control_mode": vehicle.ControlModeReport,
    "gear_status": vehicle.GearReport,
    "velocity_status": vehicle.VelocityReport,
    "steering_status": vehicle.SteeringReport,
    "turn_indicators_status": vehicle.TurnIndicatorsReport,
    "hazard_lights_status": vehicle.HazardLightsReport,
}
UP, DOWN, RIGHT, LEFT = (b"\x1b[" + letter for letter in (b"A", b"B", b"C", b"D"))


@pytest.fixture
def terminal(domain):
    """A simulator as the foreground job of a pseudo-terminal."""
    keyboard, line = pty.openpty()
    usual = termios.tcgetattr(line)
    options = ["--map", crossroads(True), "--npcs", "0", "--autoware", "--without", "lidar,camera"]
    simulator = subprocess.Popen(
        [BIN / "awsim_py", "run", *options],
        stdin=line,
        stdout=line,
        stderr=line,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),  # noqa: PLW1509
    )
    yield simulator, keyboard, lambda: termios.tcgetattr(line) == usual
    simulator.kill()
    simulator.wait()
    os.close(keyboard)
    os.close(line)


def test_keys_in_a_terminal_drive_and_it_is_restored(terminal, listener):
    simulator, keyboard, is_as_usual = terminal
    screen = bytearray()
    for name, kind in REPORTS.items():
        listener.listen(f"/vehicle/status/{name}", kind)

    def shows(name, check):
        while select.select([keyboard], [], [], 0)[0]:
            screen.extend(os.read(keyboard, 65536))
        heard = listener.heard[f"/vehicle/status/{name}"]
        return heard and check(heard[-1])

    def press(keys, name, check):
        """It repeats them, as a terminal does with a held key."""

        def pressed():
            os.write(keyboard, keys)
            listener.pause(0.05)
            return shows(name, check)

        listener.until(pressed, f"{name} after {keys}")

    listener.until(lambda: shows("control_mode", lambda report: report.mode == 1), "the start")
    listener.until(lambda: not is_as_usual(), "single keys")
    press(b"D", "gear_status", lambda report: report.report == vehicle.GearReport.DRIVE)
    press(UP, "velocity_status", lambda report: report.longitudinal_velocity > 1)
    assert shows("control_mode", lambda report: report.mode == vehicle.ControlModeReport.MANUAL)
    press(DOWN, "velocity_status", lambda report: report.longitudinal_velocity == 0)
    press(LEFT, "steering_status", lambda report: report.steering_tire_angle > 0.3)
    press(RIGHT, "steering_status", lambda report: report.steering_tire_angle < -0.3)
    press(b"1", "turn_indicators_status", lambda report: report.report == report.ENABLE_LEFT)
    press(b"3", "hazard_lights_status", lambda report: report.report == report.ENABLE)
    press(b"r" + UP, "velocity_status", lambda report: report.longitudinal_velocity < -0.5)
    press(b"c", "control_mode", lambda report: report.mode == report.AUTONOMOUS)
    os.write(keyboard, b"\x03")
    assert simulator.wait(DEADLINE_S) == 0
    assert is_as_usual()
    shows("control_mode", bool)
    assert b"throttle" in screen
    assert b"Traceback" not in screen
