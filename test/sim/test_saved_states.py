"""`Simulator.save` and `restore`."""

import hashlib
import json
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from networks import ROOT, crossroads, roads

import awsim_py
from awsim_py import Command, Gear, InputError, Simulator

BUSY = {
    "map": str(crossroads(True, "signals")),
    "ego.driver": "commands",
    "ego.start": "-90,1.75,0",
    "world.buildings": False,
    "traffic": {"npcs": 8, "pedestrians": 4},
    "sensors.camera": {"width": 64, "height": 48},
    "sensors.gnss.latency_s": 0.25,
}
BARE = {"kit": "none", "traffic.npcs": 2, "world": {"buildings": False, "trees": False}}


def future(simulator, steps=4, seconds=1 / 30):
    """A digest of each snapshot and of all readings, from now on."""
    digests = []
    for _ in range(steps):
        readings = [simulator.read(name) for name in simulator.sensors]
        arrays = [
            np.asarray(value) for one in readings for value in one.values() if value is not None
        ]
        content = b"".join([simulator.snapshot.to_bytes(), *(one.tobytes() for one in arrays)])
        digests.append(hashlib.sha256(content + repr(simulator.collisions).encode()).hexdigest())
        simulator.step(seconds=seconds)
    return digests


@pytest.mark.slow
def test_snapshots_and_readings_repeat_here_and_in_a_new_process(tmp_path):
    simulator = Simulator(BUSY, seed=3)
    simulator.spawn("barrel", -83, 1.75)
    simulator.spawn("pedestrian", -70, 5, yaw=-1.5, speed=1)
    simulator.set_weather("rain")
    simulator.step(Command(steering_angle=0.01, acceleration=2, gear=Gear.DRIVE), seconds=1.804)
    while not simulator.step(seconds=0.033).ego.collided:
        pass
    state = simulator.save()
    expected = future(simulator) + future(simulator, 2, 3)
    simulator.reset(8)
    assert simulator.restore(state).ego.collided
    assert future(simulator) + future(simulator, 2, 3) == expected

    (tmp_path / "state").write_bytes(state)
    script = f"""
import sys; sys.path[:0] = {[str(Path(__file__).parent), str(ROOT / "test/support")]}
from test_saved_states import Simulator, future
simulator = Simulator({BUSY})
simulator.restore(open({str(tmp_path / "state")!r}, "rb").read())
print(*future(simulator), *future(simulator, 2, 3))
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert result.stdout.split() == expected, result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"config": ROOT / "config/scenarios/cut_in.yaml"},
        {"map": "terrain", "terrain": {"size_m": 60}},
        {"ego": {"start": "random", "destination": "random"}, "traffic": {"npcs": 24}},
    ],
    ids=["scenario", "terrain", "autopilot"],
)
def test_a_state_goes_on_alike_in_a_simulator_with_another_seed(settings):
    simulator, other = (Simulator(kit="none", seed=seed, **settings) for seed in (1, 2))
    simulator.step(seconds=3.33)
    other.restore(simulator.save())
    assert future(other, 4, 3) == future(simulator, 4, 3)


@pytest.fixture(scope="module")
def straight():
    return Simulator(BARE, map=roads([(0, 0), (200, 0)]))


def assert_refused(simulator, state, message):
    kept = simulator.save()
    expected = future(simulator, 2, 0.2)
    simulator.restore(kept)
    with pytest.raises(InputError, match=message):
        simulator.restore(state)
    assert future(simulator, 2, 0.2) == expected


def test_damage_is_refused_and_changes_nothing(straight):
    state = straight.save()
    flipped = bytearray(state)
    flipped[len(state) // 2] ^= 1
    for broken in (state[:-1], state[:20], state + b"\n", flipped):
        assert_refused(straight, broken, "damaged or cut short")
    assert_refused(straight, b"\x80\x04K\x01.", "no saved state")
    assert_refused(straight, "state.bin", "bytes from save")


def test_a_state_that_fails_halfway_changes_nothing(straight):
    state = straight.save()
    straight.step(seconds=1)
    start = state.index(b"\n") + 1
    content = zlib.decompress(state[start + 32 :])
    assert json.loads(content.partition(b"\n")[0])["version"] == awsim_py.__version__
    body = zlib.compress(content.replace(b'"owed_ticks"', b'"owed_tocks"'))
    assert_refused(straight, state[:start] + hashlib.sha256(body).digest() + body, "damaged")


@pytest.mark.slow
def test_another_version_is_refused(straight, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(awsim_py, "__version__", "0.0.9")
        state = Simulator(BARE, map=roads([(0, 0), (200, 0)])).save()
    assert_refused(straight, state, r"another version of awsim_py \(0.0.9\)")


@pytest.mark.slow
def test_a_map_counts_by_its_content_and_settings_by_their_values(straight):
    copy = roads([(0, 0), (200, 0)])
    straight.restore(Simulator(BARE, map=copy).save())
    assert_refused(straight, Simulator(BARE, map=roads([(0, 0), (60, 0)])).save(), "another map")
    other = Simulator(BARE | {"traffic.npcs": 1}, map=copy)
    assert_refused(straight, other.save(), "traffic.npcs was 1, and is 2")
