import dataclasses
import itertools
import math

import numpy as np
import pytest
from harness import drive, simulate
from networks import map_named, roads
from rigs import on_plain, read, sensor
from scipy.ndimage import median_filter
from scipy.spatial.transform import Rotation

from awsim_py import InputError
from awsim_py.core.geometry import quaternion
from awsim_py.core.snapshot import Gear
from awsim_py.vehicle.command import Command

G = 9.80665
ASKEW = {"x": 1.2, "y": -0.4, "z": 1.1, "roll_rad": 0.3, "pitch_rad": -0.5, "yaw_rad": 2.0}
TO_BASE = Rotation.from_euler("xyz", [0.3, -0.5, 2.0])
ON_MAST = {"frames__mast": ASKEW, "sensors__imu": {"frame_id": "mast", "output_hz": 100}}


def parked_readings(simulation, count):
    """(count, 2, 3) force and rate. A parked car's snapshots differ in their tick alone."""
    imu, now = sensor(simulation, "imu"), simulation.snapshot
    readings = (imu.read([dataclasses.replace(now, tick=tick)]) for tick in range(count))
    return np.array([(reading.specific_force, reading.angular_velocity) for reading in readings])


def test_quaternions_agree_with_scipy():
    for rotation in [*Rotation.random(200, 1), *Rotation.from_rotvec(np.pi * np.eye(3))]:
        assert (
            Rotation.from_quat(quaternion(rotation.as_matrix())) * rotation.inv()
        ).magnitude() < 1e-9


def test_parked_on_the_flat_and_on_a_slope_it_reads_gravity_upwards():
    assert read(on_plain(), "imu").specific_force == pytest.approx([0, 0, -G], abs=1e-3)
    assert read(on_plain(sensors__imu__gravity=False), "imu").specific_force == pytest.approx(
        [0] * 3
    )
    uphill = on_plain(roads([(-50, 0, -5), (50, 0, 5)], width=9), **ON_MAST)
    force = TO_BASE.apply(read(uphill, "imu", drive(uphill, 1)).specific_force)
    assert force == pytest.approx(G * np.array([0.1, 0, 1]) / math.hypot(0.1, 1), abs=2e-3)


@pytest.mark.parametrize("heading", [0, 90, 200, 310])
def test_on_a_steady_circle_an_askew_mount_reads_v_over_r_and_v_squared_over_r(heading):
    simulation = on_plain(ego__start=f"0,0,{heading}", **ON_MAST)
    drive(simulation, 2.5, Command(0, 2, Gear.DRIVE))
    past = drive(simulation, 6, Command(math.atan(2.79 / 20), 0, Gear.DRIVE))[-201:]
    # The mount's own circle, from three of its places a second apart.
    a, b, c = (
        now.ego.pose.position + now.ego.pose.rotation @ (1.2, -0.4, 1.1) for now in past[::100]
    )
    centre = np.linalg.solve(2 * np.array([b - a, c - a])[:, :2], [b @ b - a @ a, c @ c - a @ a])
    radius = math.dist(b[:2], centre)
    speed = math.asin(math.dist(a, c) / 2 / radius) * radius
    assert (speed, radius) == pytest.approx((5.1, 20.4), rel=0.05)
    reading = read(simulation, "imu", past[:101])
    to_map = Rotation.from_matrix(past[100].ego.pose.rotation) * TO_BASE
    assert to_map.apply(reading.angular_velocity) == pytest.approx([0, 0, speed / radius], abs=1e-3)
    inward = (centre - b[:2]) / radius
    # The tyres' drag slows it by about 0.01 m/s².
    assert to_map.apply(reading.specific_force) == pytest.approx(
        [*speed**2 / radius * inward, G], abs=0.02
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "start", ["81618.25,50010,90", "81838.25,50195,90"], ids=["bridge", "bend"]
)
def test_integrating_it_over_ten_seconds_ends_at_the_truth(start):
    simulation = simulate(None, ego__start=start, **ON_MAST)
    imu, past = sensor(simulation, "imu"), [simulation.snapshot, *drive(simulation, 10)]
    first, last = imu.site.pose(past[0]), imu.site.pose(past[-1])
    position = first.position.copy()
    velocity = np.zeros(3)
    rotation = Rotation.from_matrix(first.rotation)
    readings = [imu.read([now]) for now in past]
    for before, after in itertools.pairwise(readings):
        turned = rotation * Rotation.from_rotvec(
            (before.angular_velocity + after.angular_velocity) * 0.005
        )
        force = (rotation.apply(before.specific_force) + turned.apply(after.specific_force)) / 2
        gained = (force - (0, 0, G)) * 0.01
        position = position + (velocity + gained / 2) * 0.01
        velocity = velocity + gained
        rotation = turned
    assert math.dist(first.position, last.position) > 35
    assert math.dist(position, last.position) < 0.2
    assert np.degrees((rotation.inv() * Rotation.from_matrix(last.rotation)).magnitude()) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["town", "tiny_slope", "kashiwanoha"])
@pytest.mark.parametrize("hz", [100, 400])
def test_no_spike_at_the_start_at_seams_or_after_a_teleport(name, hz, request):
    if name != "town":
        request.getfixturevalue("shared")
    options = {"clock__fixed_timestep": 1 / hz, "sensors__imu__output_hz": hz}
    simulation = simulate(map_named(name), **options)
    imu, past = sensor(simulation, "imu"), drive(simulation, 28 if name == "tiny_slope" else 15)
    forces = np.array([imu.read([now]).specific_force for now in past])
    # A spike stands out from the median of the tenth of a second around it.
    around = median_filter(forces, (hz // 10 + 1, 1), mode="nearest")
    assert np.abs(forces - around).max() < 2
    assert np.linalg.norm(forces[0]) == pytest.approx(G, abs=0.01)
    assert name != "tiny_slope" or past[-1].ego.placements > past[0].ego.placements


@pytest.mark.slow
def test_its_allan_deviation_matches_the_settings():
    densities = {
        "accelerometer_noise_density": 0.01,
        "accelerometer_random_walk": 0.02,
        "gyroscope_noise_density": 0.003,
        "gyroscope_random_walk": 0.005,
    }
    readings = parked_readings(
        on_plain(noise=True, sensors__imu={"output_hz": 100} | densities), 40_000
    )
    sums = readings.cumsum(axis=0) / 100
    for samples in (1, 10, 100, 400):
        tau = samples / 100
        second = sums[2 * samples :] - 2 * sums[samples:-samples] + sums[: -2 * samples]
        allan = np.sqrt((second**2).mean(axis=(0, 2)) / (2 * tau**2))
        expected = np.sqrt(
            np.array([0.01, 0.003]) ** 2 / tau + np.array([0.02, 0.005]) ** 2 * tau / 3
        )
        # Three standard errors, for this many clusters on three axes.
        assert allan == pytest.approx(expected, rel=0.005 + 3 / math.sqrt(2 * 3 * 400 / tau))


def test_a_skipped_reading_shifts_nothing():
    simulation = on_plain(noise=True, sensors__imu__accelerometer_random_walk=1)
    late = read(simulation, "imu", [dataclasses.replace(simulation.snapshot, tick=999)])
    assert np.array_equal(late.specific_force, parked_readings(simulation, 1000)[-1, 0])


def test_turn_on_bias_is_drawn_once_for_each_seed_and_readings_saturate():
    quiet = {
        f"{part}_{kind}": 0
        for part in ("accelerometer", "gyroscope")
        for kind in ("noise_density", "random_walk")
    }
    imu = quiet | {"gyroscope_turn_on_bias": 0.01, "accelerometer_range": 4}
    simulation, biases = on_plain(noise=True, sensors__imu=imu), []
    for seed in range(100):
        simulation.settings = simulation.settings.model_copy(update={"seed": seed})
        first, second = parked_readings(simulation, 2)
        assert (first[0, 2], first.tolist()) == (-4, second.tolist())
        biases.append(first[1])
    assert np.std(biases) == pytest.approx(0.01, rel=0.15)


def test_orientation_and_magnetometer_turn_with_the_mount():
    reading = read(
        on_plain(ego__start="0,0,90", sensors__imu__magnetic_field_t=(0, 2e-5, -4e-5), **ON_MAST),
        "imu",
    )
    assert TO_BASE.apply(reading.magnetic_field) == pytest.approx([2e-5, 0, -4e-5], abs=1e-9)
    expected = Rotation.from_euler("z", 90, degrees=True) * TO_BASE
    assert reading.orientation == pytest.approx(expected.as_matrix(), abs=1e-6)


@pytest.mark.parametrize("file", ["zed_mini_imu.yaml", "zed_mini_kalibr_result_imu.yaml"])
def test_a_kalibr_file_sets_the_noise_and_a_setting_wins_over_it(shared, file):
    imu = {"calibration": shared / "imu" / file, "gyroscope_noise_density": 0.01, "output_hz": 100}
    readings = parked_readings(on_plain(noise=True, sensors__imu=imu), 1500)
    assert readings.std(axis=0).mean(axis=1) == pytest.approx([0.014, 0.1], rel=0.05)


def test_a_kalibr_file_without_a_key_is_named(tmp_path):
    (tmp_path / "imu.yaml").write_text("accelerometer_noise_density: 1e-3\n")
    with pytest.raises(InputError, match=r"imu.yaml: gyroscope_noise_density: this key is missing"):
        sensor(on_plain(sensors__imu__calibration=tmp_path / "imu.yaml"), "imu")
