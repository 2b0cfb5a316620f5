"""`awsim_py/Drive-v0`, on a crossing that drives on the left: eastbound lanes have y > 0."""

import math
import runpy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from networks import ROOT, crossroads

from awsim_py import InputError, Simulator
from awsim_py.gym import CHANNELS, FIELDS

SIGNALS = {"map": crossroads(True, "signals"), "world": {"buildings": False}}
ACROSS = {"start": (-60, 1.75, 0), "goal": (30, 1.75)}
FRONT_M = 3.79


def make(**arguments):
    return gymnasium.make("awsim_py/Drive-v0", **SIGNALS | arguments)


@pytest.fixture(scope="module")
def empty():
    both = ["state", "birds_eye"]
    return make(traffic={"npcs": 0, "pedestrians": 0}, observation=both, render_mode="rgb_array")


def across(env, aspect="green"):
    env.reset(seed=0, options=ACROSS)
    simulator = env.unwrapped.simulator
    for signal in simulator.map.signals:
        simulator.set_signal(signal.id, aspect)
    return simulator


def finish(env, action):
    """Each step's reward, and the last info."""
    rewards, is_over = [], False
    while not is_over:
        _, reward, is_over, truncated, info = env.step(action)
        assert not truncated
        rewards.append(reward)
    return rewards, info


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes():
    check_env(make(npcs=5, render_mode="rgb_array").unwrapped)


@pytest.mark.slow
def test_every_sensor_of_a_kit_is_an_observation_within_its_space():
    names = ["birds_eye", "lidar_top", "camera", "imu", "gnss", "pose", "vehicle_status", "radar"]
    small = {"sensors.camera": {"width": 64, "height": 48, "outputs": ["rgb", "depth"]}}
    more = {"sensors.radar.kind": "radar", "sensors.lidar_top.packets": "topic"}
    env = make(npcs=3, observation=names, settings=small | more, points={"lidar_top": 500})
    for seen in (env.reset(seed=1)[0], env.step([0, 1])[0]):
        assert seen in env.observation_space
    assert seen["camera"]["rgb"].shape == (48, 64, 3)
    assert (seen["lidar_top"]["xyz"].shape, seen["lidar_top"]["count"]) == ((500, 3), 500)
    assert len(set(seen["lidar_top"]["channel"].tolist())) > 4
    assert "packets" not in seen["lidar_top"]
    assert 0 < seen["radar"]["count"] == np.count_nonzero(seen["radar"]["range"])


def test_the_state_and_the_raster_show_a_car_ahead_and_someone_on_the_left(empty):
    simulator = across(empty, "red")
    simulator.spawn("car", -40, 1.75, size=(4, 2, 1.5))
    simulator.spawn("pedestrian", -50, 7.75, yaw=-math.pi / 2)
    seen = empty.step([0, -1])[0]
    part = {name: seen["state"][place] for name, place in FIELDS.items()}
    assert 50 * part["gap"] == pytest.approx(18 - FRONT_M, abs=0.02)
    assert part["order"].tolist() == [1, 0, 0]
    assert 50 * part["route"][-2:] == pytest.approx((50, 0), abs=0.02)
    person, car, nobody = part["actors"].reshape(8, 8)[:3]
    assert person[:5] == pytest.approx((1, 10 / 50, 6 / 50, 0, -1), abs=0.001)
    assert car == pytest.approx((1, 20 / 50, 0, 1, 0, 0, 4 / 20, 2 / 5), abs=0.001)
    assert not nobody.any()
    # A pixel is 0.5 m, and base_link is at the corner of row 72 and column 48.
    for name, middle in (("vehicles", (32, 48)), ("pedestrians", (52, 36))):
        pixels = np.argwhere(seen["birds_eye"][..., CHANNELS.index(name)])
        assert pixels.mean(axis=0) + 0.5 == pytest.approx(middle, abs=0.6)
    (road,) = seen["birds_eye"][90, :, CHANNELS.index("road")].nonzero()
    assert (road[0], road[-1]) == pytest.approx((48 - 3.5, 48 + 10.5), abs=1)
    assert tuple(empty.render()[384 - 128, 256]) == (245, 178, 52)


@pytest.mark.parametrize(("aspect", "penalty"), [("green", 0), ("red", 30), ("red+up_arrow", 0)])
def test_the_return_is_the_metres_driven_and_a_bonus_less_a_red_light(empty, aspect, penalty):
    across(empty, aspect).move("ego", speed=8)
    rewards, info = finish(empty, [0, 0])
    assert info["ending"] == "arrived"
    assert info["progress_m"] == pytest.approx(90 - FRONT_M - 0.6, abs=0.41)
    assert sum(rewards) == pytest.approx(info["progress_m"] + 20 - penalty, abs=0.05)


def test_speeding_earns_less(empty):
    limit = across(empty).map.nearest_lane(-60, 1.75).lane.speed_limit
    empty.unwrapped.simulator.move("ego", speed=limit + 4)
    assert empty.step([0, 0])[1] == pytest.approx((limit - 4) / 10, abs=0.005)


@pytest.mark.parametrize(("steering", "ending"), [(0, "collision"), (0.5, "off_road")])
def test_a_failure_ends_the_episode(empty, steering, ending):
    across(empty).spawn("bus", -45, 1.75)
    rewards, info = finish(empty, [steering, 1])
    assert (info["ending"], rewards[-1]) == (ending, pytest.approx(-50, abs=1))


@pytest.mark.slow
def test_the_reward_and_the_ending_are_replaced():
    env = make(
        npcs=0,
        ending=lambda now: "fast" if now.speed > 2 else None,
        reward=lambda now, ending: 7 if ending else -now.seconds,
    )
    env.reset(seed=0)
    rewards, info = finish(env, [0, 1])
    assert (set(rewards[:-1]), rewards[-1], info["ending"]) == ({-0.1}, 7, "fast")


@pytest.mark.slow
def test_vector_environments_in_this_process_and_in_others_agree():
    def states(mode):
        envs = gymnasium.make_vec(
            "awsim_py/Drive-v0", 2, mode, npcs=4, max_episode_steps=5, kit="none", **SIGNALS
        )
        found = [envs.reset(seed=4)[0], *(envs.step(np.ones((2, 2)))[0] for _ in range(8))]
        envs.close()
        return np.array(found)

    here = states("sync")
    assert np.array_equal(here, states("async"))
    assert not np.array_equal(here[:, 0], here[:, 1])


def test_bad_arguments_and_actions_are_refused(empty):
    for arguments, message in [
        ({"observation": "lidar"}, "lidar_top"),
        ({"step_s": 0}, "step_s: 0"),
        ({"map": "terrain"}, "no lanes"),
        ({"npc": 3}, "npc"),
        ({"settings": "own.yaml"}, "Give a file as config="),
        ({"points": {"lidar": 5}}, "points: there is no 'lidar'"),
        ({"ego": {"driver": "autopilot"}}, "ego.driver"),
    ]:
        with pytest.raises(InputError, match=message):
            make(**arguments)
    with pytest.raises(InputError, match="no road leads there"):
        empty.reset(options={"start": (-60, 1.75, 0), "goal": (-100, 1.75)})
    across(empty)
    for action in ([0, np.nan], [1], "left"):
        with pytest.raises(InputError, match="two numbers"):
            empty.step(action)


@pytest.mark.slow
def test_the_examples_policy_can_express_a_driver_who_arrives():
    example = runpy.run_path(str(ROOT / "examples/train_policy.py"))
    weights = np.array([0, 1, 0, 0, 2, -1, -1, -1, -1])
    env = make(npcs=0, route_m=60)
    total, metres, ending = example["drive"](env, lambda state: example["act"](weights, state), 0)
    assert (ending, total) == ("arrived", pytest.approx(metres + 20, abs=5))


def test_a_full_map_is_named_once_and_other_simulators_still_warn(caplog):
    env = make(npcs=500)
    assert "of the 500 vehicles" in caplog.text
    caplog.clear()
    env.reset(seed=0)
    env.step(np.zeros(2, np.float32))
    assert "of the 500 vehicles" not in caplog.text
    Simulator(SIGNALS | {"traffic.npcs": 500})
    assert "of the 500 vehicles" in caplog.text
