import math

import numpy as np
import pytest
from harness import drive, simulate
from networks import roads
from pyproj import Transformer
from scipy.spatial.transform import Rotation

from awsim_py import InputError
from awsim_py.geometry import quaternion
from awsim_py.snapshot import ACTOR, ActorKind, Gear, Snapshot
from awsim_py.vehicle.command import Command

LEVEL_KIT = {f"frames__sensor_kit_base_link__{angle}_rad": 0 for angle in ("roll", "pitch", "yaw")}


def on_plain(**options):
    path = roads([(-300, 0), (300, 0)], width=400)
    return simulate(
        path, autoware=True, ego__start="0,0,0", world__buildings=False, **LEVEL_KIT | options
    )


def read(simulation, name, snapshot=None):
    return simulation.settings.build_sensor(name, simulation.world).read(
        snapshot or simulation.snapshot
    )


def with_bus(snapshot, x, y):
    actors = np.zeros(1, ACTOR)
    actors["id"], actors["kind"], actors["size"], actors["position"] = (
        3,
        ActorKind.BUS,
        (10, 2.5, 3.2),
        (x, y, 0),
    )
    return Snapshot(snapshot.tick, snapshot.time_ns, snapshot.ego, actors, snapshot.aspects)


def test_quaternions_agree_with_scipy():
    for rotation in [*Rotation.random(200, 1), *Rotation.from_rotvec(np.pi * np.eye(3))]:
        assert (
            Rotation.from_quat(quaternion(rotation.as_matrix())) * rotation.inv()
        ).magnitude() < 1e-9


def test_lidar_rings_meet_a_flat_floor_where_trigonometry_says():
    points = read(on_plain(), "lidar_top")
    assert points.itemsize == 32
    assert (
        np.bincount(points["channel"]).tolist() == [1800] * 7
    )  # the ring at -1° lands beyond 100 m
    assert points["z"] == pytest.approx(-2.0377, abs=1e-3)
    assert points["distance"] == pytest.approx(
        2.0377 / np.sin(np.radians(15 - 2.0 * points["channel"])), rel=1e-4
    )
    assert np.diff(points["azimuth"][points["channel"] == 0][1:]) == pytest.approx(
        math.radians(0.2), abs=1e-5
    )


def test_lidar_sees_an_actor_through_its_turned_mount():
    simulation = on_plain()
    points = read(simulation, "lidar_top", with_bus(simulation.snapshot, 20, 0))
    # The sensor's x axis points to the car's left, so what is ahead lies along its -y.
    assert -points["y"][points["z"] > -1.5] == pytest.approx(15 - 0.9, abs=0.04)


def test_noise_is_keyed_by_tick_and_has_the_set_size():
    simulation = on_plain(noise=True, sensors__lidar_top__angle_noise_rad=0)
    first, again, later = (
        read(simulation, "lidar_top"),
        read(simulation, "lidar_top"),
        read(simulation, "lidar_top", simulation.step()),
    )
    assert np.array_equal(first, again)
    assert np.std(first["distance"] - later["distance"]) == pytest.approx(
        0.02 * math.sqrt(2), rel=0.05
    )


def test_imu_reads_gravity_speeding_up_and_a_left_turn_in_its_upside_down_frame():
    simulation = on_plain()
    assert read(simulation, "imu").specific_force == pytest.approx([0, 0, -9.80665], abs=1e-3)
    assert read(on_plain(sensors__imu__gravity=False), "imu").specific_force == pytest.approx(
        [0, 0, 0]
    )
    drive(simulation, 2.5, Command(0, 2, Gear.DRIVE))
    assert read(simulation, "imu").specific_force == pytest.approx([-2, 0, -9.80665], abs=0.01)
    drive(simulation, 2, Command(math.atan(2.79 / 10), 0, Gear.DRIVE))
    # 5 m/s on a 10 m circle; 0.9 m ahead of the axle, part of the pull to the centre is backwards.
    reading = read(simulation, "imu")
    assert reading.angular_velocity == pytest.approx([0, 0, -0.5], abs=1e-3)
    assert reading.specific_force == pytest.approx([0.9 * 0.25, 2.5, -9.80665], abs=0.02)


def test_gnss_gives_the_antennas_place_on_the_globe():
    reading = read(
        simulate(None, autoware=True, ego__start="81460,50101.75,0", **LEVEL_KIT), "gnss"
    )
    assert reading.position == pytest.approx([81460.8, 50101.75, 41.8], abs=1e-3)
    utm = Transformer.from_crs(4326, 32654).transform(*reading.geodetic[:2])
    assert utm == pytest.approx((381460.8, 3950101.75), abs=1e-3)


def test_a_fix_needs_a_georeference():
    with pytest.raises(InputError, match=r"sensors.gnss.output.*no georeference"):
        read(on_plain(sensors__gnss__output="fix"), "gnss")


def test_camera_draws_an_actor_where_the_pinhole_model_puts_it():
    simulation = on_plain()
    changed = (
        read(simulation, "camera")
        != read(simulation, "camera", with_bus(simulation.snapshot, 25.95, 0.0175))
    ).any(axis=2)
    rows, columns = np.nonzero(changed)
    # Its back is 20 m from the lens, which is 1.9 m up, with a focal length of 960 px.
    assert (columns.min(), columns.max()) == pytest.approx((959.5 - 60, 959.5 + 60), abs=1)
    assert rows.min() == pytest.approx(539.5 - 960 * 1.3 / 20, abs=1)


@pytest.mark.parametrize(("aspect", "x", "channel"), [("red", 0.4, 2), ("green", -0.4, 1)])
def test_camera_sees_the_lit_bulb(aspect, x, channel):
    from_west = {"autoware": True, "ego__start": "81495,50103.5,0", **LEVEL_KIT}
    lights = simulate(None, **from_west).world.network.traffic_lights
    image = read(
        simulate(
            None, traffic__signals__forced={light.id: aspect for light in lights}, **from_west
        ),
        "camera",
    )
    # The head hangs 15 m beyond the junction at x = 81520, with its bulbs 5.425 m up.
    depth = 81535 - 81495.95
    pixel = image[round(539.5 - 960 * 3.525 / depth), round(959.5 + 960 * (x + 0.0175) / depth)]
    assert (pixel.argmax(), pixel.max()) == (channel, 255)
