"""Drivers from other packages."""

import re

import pytest
from harness import drive, give, simulate
from networks import ROOT, roads
from plugins import Installed, package

from awsim_py import InputError
from awsim_py.scenario import requests

ROAD = roads([(0, 0), (300, 0)])
OTHERS = """
from awsim_py.plugin import Command, Driver, Gear


class Counter(Driver):
    STATE = ("ticks",)
    ticks = 0

    def command(self, snapshot, given):
        self.ticks += 1
        return Command(acceleration=self.ticks / 100, gear=Gear.DRIVE)


class Lost(Driver):
    def command(self, snapshot, given):
        return Command(steering_angle=float("nan"))
"""


@pytest.fixture(autouse=True)
def drivers(tmp_path):
    manual = (ROOT / "docs/plugins.md").read_text().partition("## Drivers")[2]
    (source,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    names = "\n".join(
        f"{name.lower()} = governor:{name}" for name in ("Governor", "Counter", "Lost")
    )
    package(tmp_path, "governor", source + OTHERS, drivers=names)
    with Installed(tmp_path):
        yield


def bare(**options):
    return simulate(ROAD, kit="none", world__buildings=False, **options)


def test_the_manuals_driver_holds_the_autopilot_to_its_top_speed():
    simulation = bare(ego__driver="Governor", ego__driver_options={"top_speed": 3})
    assert drive(simulation, 15)[-1].ego.velocity[0] == pytest.approx(3, abs=0.2)
    assert not give(simulation, requests.SetDriver, driver="autopilot")
    assert drive(simulation, 6)[-1].ego.velocity[0] > 7
    assert not give(simulation, requests.SetDriver, driver="governor")
    assert drive(simulation, 10)[-1].ego.velocity[0] == pytest.approx(3, abs=0.2)


def test_what_a_driver_remembers_is_restored():
    simulation = bare(ego__driver="counter")
    first = drive(simulation, 1)[-1].ego.pedal
    state, second = simulation.state(), drive(simulation, 1)[-1].ego.pedal
    simulation.restore(state)
    assert drive(simulation, 1)[-1].ego.pedal == second > first + 0.9
    simulation.reset()
    assert drive(simulation, 1)[-1].ego.pedal == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ego__driver": "governer"}, "ego.driver.*Did you mean 'governor'"),
        ({"ego__driver": "governor", "ego__driver_options": {"top": 1}}, "ego.driver_options.top"),
        ({"ego__driver": "lost"}, "The driver 'lost'.*NaN"),
    ],
)
def test_a_fault_is_named(options, message):
    with pytest.raises(InputError, match=message):
        bare(**options).step()
