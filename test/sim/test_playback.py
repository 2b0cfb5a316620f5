"""A scenario file within the whole simulation."""

import math

import numpy as np
import pytest
from xodr_files import element as e
from xosc_files import (
    CROSSROADS,
    Run,
    act,
    at_time,
    box,
    event,
    follow,
    on_lane,
    polyline,
    private,
    saved,
    scenario,
    settings_of,
    speed,
    start,
    vehicle,
    world_action,
)

from awsim_py import Command, Gear, Simulator
from awsim_py.core.errors import InputError
from awsim_py.core.snapshot import Aspect, Lamps
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation
from awsim_py.sim.tracing import Tracer

pytestmark = pytest.mark.slow
PLAIN = {"world.buildings": False, "world.trees": False, "world.furniture": False}
TURN_LEFT = private("AcquirePosition", on_lane(50, 1, "N"))


def crossing(*acts, seconds=8, **parts):
    """A car brakes ahead of the ego, which is to turn left."""
    braking = act(event("brake", speed(2, "cubic", "time", 2), when=at_time(1)), actors=("Other",))
    cars = {"Ego": start(50, 8, road_id="W") + TURN_LEFT, "Other": start(75, 8, road_id="W")}
    return saved(scenario(braking, *acts, roads=CROSSROADS, seconds=seconds, **cars | parts))


@pytest.fixture(scope="module")
def world():
    return load_world(settings_of(crossing(), **PLAIN))


@pytest.mark.parametrize(("ego", "collides"), [("scenario", True), ("autopilot", False)])
def test_the_whole_simulation_gives_what_the_lean_run_does(ego, collides, world):
    simulation = Simulation(settings_of(path := crossing(), ego, **PLAIN), world)
    tracer = Tracer(simulation)
    while not simulation.is_over:
        simulation.step()
    whole, lean = tracer.outcome(), Run(path, ego, **PLAIN).outcome
    assert (whole.findings, whole.events, whole.collisions) == (
        lean.findings,
        lean.events,
        lean.collisions,
    )
    assert bool(lean.collisions) == collides
    np.testing.assert_array_equal(whole.trace.times, lean.trace.times)
    np.testing.assert_allclose(whole.trace.states, lean.trace.states, atol=1e-6)
    assert simulation.snapshot.ego.pose.position == pytest.approx(
        lean.trace.states[-1, 0, :3], abs=1e-6
    )


def test_the_autopilot_keeps_the_files_speed_and_route():
    run = Run(crossing(seconds=14, Other=start(75, 0, 1, "W")), "autopilot")
    assert [run.at(time).speed for time in (0, 1, 2)] == pytest.approx([8] * 3, abs=0.05)
    assert run.at(14)[::3] == pytest.approx((1.75, math.pi / 2), abs=0.2)


def test_sensors_see_each_entitys_own_box_and_the_ego_has_the_files():
    bodies = {"Ego": vehicle(bounds=box(1.3, 4.2, 1.7)), "Other": vehicle(bounds=box(2, 7, 2.4))}
    hide = private("Visibility", graphics="true", sensors="false", traffic="true")
    hiding = act(event("hide", hide, when=at_time(0.5)), actors=("Other",), name="hiding")
    simulator = Simulator(PLAIN, config=crossing(hiding, bodies=bodies), kit="none")
    (row,) = simulator.snapshot.actors
    assert [*row["position"], *row["size"], row["speed"]] == pytest.approx(
        [-35, -1.75, 0, 7, 2.4, 1.5, 8]
    )
    hit = simulator.cast_rays([-45, -1.75, 0.6], [1, 0, 0])
    assert (hit["instance_id"][0], hit["distance"][0]) == (row["id"], pytest.approx(6.5, abs=0.2))
    for change in (
        lambda: simulator.move(int(row["id"]), speed=1),
        lambda: simulator.remove(int(row["id"])),
    ):
        with pytest.raises(InputError, match="scenario file"):
            change()
    assert not len(simulator.step(seconds=1).actors)
    own = settings_of(crossing(bodies=bodies)).ego.vehicle
    assert (own.length, own.width, own.rear_overhang) == pytest.approx((4.2, 1.7, 0.8))


def test_weather_signals_and_lamps_reach_the_snapshot(world):
    weather = e(
        "Weather",
        e("Fog", visualRange=70),
        e("Precipitation", precipitationType="rain", precipitationIntensity=4),
    )
    dusk = e("TimeOfDay", animation="false", dateTime="2025-06-13T19:30:00")
    red = e("TrafficSignalAction", e("TrafficSignalStateAction", name=7, state="on;off;off"))
    lamp = (
        e("LightType", e("VehicleLight", vehicleLightType="indicatorLeft")),
        e("LightState", mode="flashing"),
    )
    actions = (
        world_action(
            "Environment",
            e(
                "Environment",
                dusk,
                weather,
                e("RoadCondition", frictionScaleFactor=0.5),
                name="bad",
            ),
        ),
        world_action("Infrastructure", red),
        private("LightState", *lamp),
    )
    path = crossing(act(event("all", *actions, when=at_time(0.1)), actors=("Other",), name="all"))
    simulation = Simulation(settings_of(path, **PLAIN), world)
    assert list(simulation.snapshot.aspects) == [Aspect.DARK]
    now = [simulation.step() for _ in range(20)][-1]
    assert (now.weather, list(now.aspects)) == ((70, 4, 0, 19.5), [Aspect.RED])
    assert (now.actors["lamps"][0], simulation.subsystems.mode.ego.grip_scale) == (Lamps.LEFT, 0.5)


def test_it_waits_for_a_stack_and_limits_its_pedal(world):
    path = crossing(bodies={"Ego": vehicle(most=2)})
    options = PLAIN | {"scenario.begins": "when_ego_moves"}
    simulation = Simulation(settings_of(path, "commands", **options), world)
    first = simulation.snapshot.actors["position"].copy()
    waiting = [simulation.step() for _ in range(50)][-1]
    assert (waiting.actors["position"] == first).all()
    assert (simulation.evaluator.runner.time_s, waiting.ego.velocity[0]) == (0, 0)
    assert simulation.evaluator.goal.position == pytest.approx((1.75, 62, 0))
    going = [simulation.step(Command(acceleration=6, gear=Gear.DRIVE)) for _ in range(80)][-1]
    assert going.ego.acceleration[0] == pytest.approx(2, abs=0.05)
    assert 0.4 < simulation.evaluator.runner.time_s < 0.7


def test_a_saved_state_and_a_reset_carry_the_storyboard():
    swerve = follow(polyline((-30, -1.75), (-20, 1), (40, 1)))
    swerving = act(event("swerve", swerve, when=at_time(1.2)), actors=("Other",), name="swerving")
    simulator = Simulator(PLAIN, config=crossing(swerving), kit="none")
    simulator.step(seconds=1.5)
    state = simulator.save()
    ends = [simulator.step(seconds=2).to_bytes()]
    simulator.restore(state)
    ends.append(simulator.step(seconds=2).to_bytes())
    simulator.reset()
    assert ends == [simulator.step(seconds=3.5).to_bytes()] * 2
