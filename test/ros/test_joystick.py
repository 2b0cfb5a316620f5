"""Joy messages, as ROS's `joy_node` gives them for each device, drive a real ego."""

import math
import time

import pytest
from harness import drive, simulate
from networks import roads
from sensor_msgs.msg import Joy

from awsim_py.core.snapshot import ControlMode, Gear, Lamps
from awsim_py.ros.nodes.joystick import Joystick
from awsim_py.scenario.requests import SetDriver
from awsim_py.settings.control import JoySettings

pytestmark = pytest.mark.slow

# Its axes at rest; the throttle's, the brake's and the cross's vertical one; left and hand back.
DEVICES = {
    "g29": ([0, -1, -1, -1, 0, 0], 2, 3, 5, 5, 9),
    "xbox": ([0, 0, 1, 0, 0, 1, 0, 0], 5, 2, 7, 4, 7),
    "xbox_bluetooth": ([0, 0, 0, 0, 1, 1, 0, 0], 4, 5, 7, 6, 11),
}


@pytest.fixture
def simulation():
    return simulate(roads([(0, 0), (300, 0)]), kit="none", ego__start="10,0,0", ego__wait_s=60)


def joy(rest, axes=None, button=None):
    values = [float((axes or {}).get(index, value)) for index, value in enumerate(rest)]
    return Joy(axes=values, buttons=[int(index == button) for index in range(12)])


@pytest.mark.parametrize("device", DEVICES)
def test_a_device_takes_over_drives_brakes_and_hands_back(simulation, device):
    rest, throttle, brake, cross, left, hand_back = DEVICES[device]
    joystick, pressed = Joystick(JoySettings(device=device), simulation), -rest[throttle]

    def after(seconds, axes=None, button=None):
        joystick.take(joy(rest, axes, button))
        return drive(simulation, seconds)[-1].ego

    assert after(0.1, {0: 0.5}).mode == ControlMode.AUTONOMOUS
    ego = after(1.2, {throttle: pressed})
    assert (ego.mode, ego.velocity[0]) == (ControlMode.MANUAL, pytest.approx(2, abs=0.15))
    ego = after(0.6, {0: 0.2}, left)
    assert ego.steering_angle > 0.02
    assert ego.lamps == Lamps.LEFT
    assert after(1, {brake: pressed}).velocity[0] == 0
    assert after(0.1, {cross: -1}).gear == Gear.REVERSE
    after(0.1, {0: 0.5}, hand_back)
    assert after(0.1, {0: 0.5}).mode == ControlMode.AUTONOMOUS


def test_untouched_pedals_and_broken_messages_take_nothing_over(simulation, caplog):
    joystick = Joystick(JoySettings(device="xbox"), simulation)
    for axes in ([0] * 8, [], [-1] * 3, [math.nan] * 8):
        joystick.take(joy(axes))
    assert not simulation.requests
    assert caplog.text.count("/joy is ignored") == 1


def test_a_turned_wheel_does_not_undo_a_hand_over_that_is_still_waiting(simulation):
    rest, throttle, *_ = DEVICES["g29"]
    joystick = Joystick(JoySettings(device="g29"), simulation)
    joystick.take(joy(rest, {throttle: 1}))
    assert simulation.step().ego.mode == ControlMode.MANUAL
    simulation.requests.put(SetDriver(driver="autopilot"), "A test")
    joystick.take(joy(rest, {0: 0.5}))
    assert simulation.step().ego.mode == ControlMode.AUTONOMOUS


def test_the_pedals_of_a_device_that_is_plugged_in_again_are_untouched(simulation, monkeypatch):
    joystick = Joystick(JoySettings(device="xbox"), simulation)
    joystick.take(joy(DEVICES["xbox"][0]))
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: math.inf)
        joystick.check_silence()
    joystick.take(joy([0] * 8))
    assert not simulation.requests


def test_settings_replace_a_devices_axes_and_buttons(simulation):
    settings = JoySettings(device="g29", throttle_axis=1, pedal_at_rest=1, buttons={2: "R", 3: 1})
    Joystick(settings, simulation).take(joy([0, -1, 1, 1], button=2))
    assert drive(simulation, 1)[-1].ego.velocity[0] < -1
