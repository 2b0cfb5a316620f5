import dataclasses
import math
import os

import numpy as np
import pytest
from harness import drive, simulate
from networks import crossroads, roads
from rigs import actor, among, block, on_plain, read, sensor, staged_sweep, xyz_of
from scipy.spatial.transform import Rotation

from awsim_py.core.actors import ActorKind
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Weather

both_tracers = pytest.mark.parametrize("tracer", ["open3d", "packets"])
LEVEL_RING = {"channels": 1, "elevations_deg": [0, 0], "step_deg": 0.02}


def rig(options=None, **lidar):
    """The LiDAR is on the mast, with the ego's axes."""
    given = {"frame_id": "mast", "ego_body": "absent"} | lidar
    return on_plain(sensors__lidar_top=given, **options or {})


def scan(simulation, past=None):
    return read(simulation, "lidar_top", past)


def bearings(points):
    return np.degrees(np.arctan2(points["y"], points["x"]))


@pytest.mark.slow
@both_tracers
def test_rings_meet_a_flat_floor_where_trigonometry_says(tracer):
    points = scan(rig(tracer=tracer, distortion=False)).points
    # The ring at -1° lands beyond 100 m.
    assert np.bincount(points["channel"]).tolist() == [1800] * 7
    assert points["z"] == pytest.approx(-2, abs=1e-3)
    elevations = np.radians(2.0 * points["channel"] - 15)
    assert points["distance"] == pytest.approx(-2 / np.sin(elevations), rel=1e-4)
    assert points["elevation"] == pytest.approx(elevations, abs=1e-6)
    assert (
        np.abs(np.angle(np.exp(1j * (points["azimuth"] + np.radians(bearings(points)))))).max()
        < 1e-5
    )
    steps = np.diff(points["azimuth"][points["channel"] == 0][1:])
    assert steps == pytest.approx(math.radians(0.2), abs=1e-5)
    assert not points["time_stamp"].any()


def test_paint_is_on_the_floor_and_stands_out_and_intensity_falls_with_incidence():
    simulation = simulate(
        crossroads(True, "signals"),
        autoware=True,
        ego__start="-30,1.75,0",
        frames__mast={"z": 2.0},
        sensors__lidar_top={"frame_id": "mast", "model": "VelodyneVLS128"},
    )
    result = scan(simulation)
    road, paint, signs = (
        result.points[result.tags["class_id"] == label]
        for label in (Label.ROAD, Label.MARKING, Label.SIGN)
    )
    assert np.r_[road["z"], paint["z"]] == pytest.approx(-2, abs=1e-3)
    assert min(len(paint), len(signs)) > 0
    assert (
        road["intensity"].max() < 15 < 100 < min(paint["intensity"].min(), signs["intensity"].min())
    )
    assert (
        road["intensity"][road["distance"] < 8].min()
        > road["intensity"][road["distance"] > 40].max()
    )


@both_tracers
def test_a_pole_passed_fast_and_turning_is_in_place_after_deskewing(tracer):
    pole = block((6.9, 3.9, 0), (7.1, 4.1, 5), "pole")
    simulation = rig({"world__meshes__pole": pole}, tracer=tracer)

    def ego_at(time):
        yaw = 0.4 * time
        position = 50 * np.stack([np.sin(yaw), 1 - np.cos(yaw), 0 * yaw], axis=-1)
        return position, Rotation.from_rotvec(np.multiply.outer(yaw, (0, 0, 1))).as_matrix()

    result = scan(simulation, staged_sweep(simulation, ego_at))
    assert (np.diff(result.points["time_stamp"].astype(int)) >= 0).all()
    assert result.points["time_stamp"][[0, -1]] == pytest.approx([0, 1e8], abs=1e5)
    points = result.points[result.tags["class_id"] == Label.POLE]
    positions, rotations = ego_at(points["time_stamp"] / 1e9)
    deskewed = np.einsum("nij,nj->ni", rotations, xyz_of(points)) + positions
    assert len(points) > 50
    assert np.abs(deskewed[:, :2] - (7, 4)).max(axis=1) == pytest.approx(0.1, abs=0.002)
    assert np.abs(points["x"] - 7).min() > 0.5


@both_tracers
def test_a_car_across_the_seam_is_split_by_its_speed_times_the_period(tracer):
    simulation = rig(tracer=tracer, pattern=LEVEL_RING | {"elevations_deg": [-4, -4]})
    # The sweep starts and ends straight behind, where a bus drives away at 15 m/s.
    past = staged_sweep(simulation, actors_at=lambda time: [actor(-20 - 15 * time, 0, yaw=np.pi)])
    result = scan(simulation, past)
    points = result.points[result.tags["instance_id"] == 3]
    assert points["x"][[0, -1]] == pytest.approx([-15, -15 - 15 * 0.1], abs=0.02)
    assert set(result.tags["class_id"][result.tags["instance_id"] == 3]) == {Label.BUS}


def test_actors_are_followed_when_their_rows_change_and_stay_when_they_leave():
    def actors_at(time):
        ahead = actor(20 + 20 * time, 0, number=1)
        behind = actor(-20 - 20 * time, 0, yaw=np.pi, number=2)
        return [behind, ahead] if time < 0.025 else [ahead, actor(0, 20, number=4)]

    simulation = rig(pattern=LEVEL_RING | {"elevations_deg": [-4, -4]})
    result = scan(simulation, staged_sweep(simulation, actors_at=actors_at))
    xs = {n: result.points["x"][result.tags["instance_id"] == n] for n in (1, 2, 4)}
    assert np.median(xs[1]) == pytest.approx(15 + 20 * 0.05, abs=0.05)
    assert xs[2][-1] == pytest.approx(-15 - 20 * 0.02, abs=0.05)
    assert not len(xs[4])


def test_a_scan_is_the_same_on_any_number_of_cores(monkeypatch):
    simulation = rig({"noise": True}, model="VelodyneVLS128", returns="dual")
    past = staged_sweep(simulation, actors_at=lambda time: [actor(9 + 15 * time, 3)])
    scans = []
    for cores in (1, 4, 64):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: set(range(cores)))
        scans.append(scan(simulation, past).packed("labelled"))
    assert len(scans[0]) > 100_000
    assert scans[0].tobytes() == scans[1].tobytes() == scans[2].tobytes()


def test_a_turned_mount_sees_an_actor_on_its_own_side():
    simulation = on_plain()
    points = read(simulation, "lidar_top", [among(simulation.snapshot, actor(20, 0))]).points
    # The sensor's x axis points to the car's left, so what is ahead lies along its -y.
    back = points[(np.abs(points["z"] + 1) < 0.3) & (np.abs(points["x"]) < 0.6)]
    assert len(back) > 10
    assert -back["y"] == pytest.approx(15 - 0.9, abs=0.04)


def test_a_sweep_during_a_teleport_is_cast_from_the_new_place():
    simulation = rig({"world__meshes__wall": block((30, -50, 0), (31, 50, 9))}, pattern=LEVEL_RING)
    past = staged_sweep(simulation, lambda time: ((20.0 * (time > 0.045), 0, 0), np.eye(3)))
    past[5:] = [
        dataclasses.replace(now, ego=dataclasses.replace(now.ego, placements=9)) for now in past[5:]
    ]
    assert scan(simulation, past).points["x"] == pytest.approx(10, abs=1e-3)


@pytest.mark.slow
def test_the_tuned_tracer_agrees_with_open3d_in_traffic():
    simulation = simulate(
        None,
        traffic__npcs=100,
        traffic__pedestrians=60,
        ego__start="81466,50101.75,0",
        sensors__lidar_top={"model": "VelodyneVLS128", "ego_body": "reflects", "tracer": "open3d"},
        sensors__tuned={
            "kind": "lidar",
            "model": "VelodyneVLS128",
            "ego_body": "reflects",
            "frame_id": "velodyne_top",
        },
    )
    past = drive(simulation, 3)[-11:]
    ranges = []
    for name in ("lidar_top", "tuned"):
        result = read(simulation, name, past)
        assert {Label.EGO, Label.CAR, Label.VEGETATION} <= set(result.tags["class_id"])
        keys = result.points["time_stamp"].astype(int) * 128 + result.points["channel"]
        ranges.append(dict(zip(keys.tolist(), result.points["distance"].tolist(), strict=True)))
    agree = sum(abs(ranges[1].get(key, 0) - distance) < 0.01 for key, distance in ranges[0].items())
    assert agree > 0.999 * max(map(len, ranges))


def test_the_ego_blocks_rays_but_never_encloses_a_mount():
    steep = {"pattern": {"channels": 40, "elevations_deg": [-80, -2]}}
    blocked, seen = (scan(rig(ego_body=body, **steep)) for body in ("blocks", "reflects"))
    under = (np.abs(blocked.points["x"] - 1.3) < 2.3) & (np.abs(blocked.points["y"]) < 0.9)
    assert not under.any()
    body = xyz_of(seen.points[seen.tags["class_id"] == Label.EGO])
    assert len(seen.points) - len(blocked.points) == len(body) > 1000
    assert ((body > (-1.11, -0.95, -2)) & (body < (3.8, 0.95, -0.34))).all()
    for mount, open_share in [({"x": 3.7, "z": 0.5}, 0.45), ({"x": 1.5, "z": 1.0}, 1)]:
        inside = rig(
            {"frames__mast": mount, "world__meshes__room": block((-20, -20, -1), (20, 20, 9))},
            ego_body="blocks",
            pattern=LEVEL_RING,
        )
        assert len(scan(inside).points) >= open_share * 18000


def test_noise_is_keyed_by_tick_and_has_the_set_size():
    simulation = rig({"noise": True}, angle_noise_rad=0, dropout=False)
    first, again = scan(simulation).points, scan(simulation).points
    later = scan(simulation, [simulation.step()]).points
    assert np.array_equal(first, again)
    errors = [points["distance"] + 2 / np.sin(points["elevation"]) for points in (first, later)]
    assert np.std(errors) == pytest.approx(0.02, rel=0.03)
    assert abs(np.corrcoef(errors)[0, 1]) < 0.05


@pytest.mark.parametrize(("target", "on_floor"), [("ray", True), ("point", False)])
def test_angle_noise_moves_points_along_the_floor_or_off_it(target, on_floor):
    points = scan(rig({"noise": True}, range_noise_m=0, angle_noise_on=target)).points
    errors = np.arcsin(points["z"] / points["distance"]) - np.radians(2.0 * points["channel"] - 15)
    assert errors.std() == pytest.approx(0.001, rel=0.03)
    assert (np.abs(points["z"] + 2).max() < 1e-3) == on_floor


def test_far_and_dark_surfaces_drop_out_first():
    walls = {
        "world__meshes__dark": block((90, 1, 0), (91, 9, 9), "road"),
        "world__meshes__light": block((90, -9, 0), (91, -1, 9)),
        "world__meshes__near": block((-31, -3, 0), (-30, 3, 9), "road"),
    }
    exact, noisy = (
        bearings(scan(rig(walls | {"noise": noise}, pattern=LEVEL_RING)).points)
        for noise in (False, True)
    )
    kept = [
        ((low < noisy) & (noisy < high)).sum() / ((low < exact) & (exact < high)).sum()
        for low, high in ((1, 5), (-5, -1), (175, 179))
    ]
    assert 0.05 < kept[0] < 0.6
    assert kept[1:] == pytest.approx([1, 1], abs=0.04)


@pytest.mark.slow
def test_a_beam_that_grazes_an_edge_has_two_returns():
    edge = {
        "world__meshes__near": block((10, 0, 0), (10.01, 5, 9)),
        "world__meshes__far": block((20, -20, 0), (21, 20, 9)),
    }
    # The near wall's edge is straight ahead, and the beam is 1° wide.
    lidar = {"pattern": LEVEL_RING | {"azimuths_deg": [-2, 2]}, "beam_divergence_deg": (1, 0.1)}
    scans = {
        mode: scan(rig(edge, returns=mode, **lidar)).points
        for mode in ("first", "last", "strongest", "dual")
    }
    for mode, edge_deg, return_type in (
        ("first", -0.35, 0),
        ("last", 0.35, 2),
        ("strongest", -0.35, 1),
    ):
        points = scans[mode]
        assert bearings(points[points["x"] < 15]).min() == pytest.approx(edge_deg, abs=0.03)
        assert set(points["return_type"]) == {return_type}
    dual = scans["dual"]
    split = dual[dual["return_type"] != 7]
    assert len(dual) - len(split) / 2 == 200
    assert len(split) / 2 == pytest.approx(0.7 / 0.02, abs=1)
    assert split["x"].reshape(-1, 2) == pytest.approx(
        np.tile([10, 20], (len(split) // 2, 1)), abs=0.01
    )
    assert np.array_equal(split["time_stamp"][::2], split["time_stamp"][1::2])
    assert (np.diff(dual["time_stamp"].astype(int)) >= 0).all()


def test_a_wide_beam_on_a_slanting_floor_is_one_return():
    points = scan(rig(returns="dual")).points
    assert (len(points), set(points["return_type"])) == (7 * 1800, {7})
    assert points["z"] == pytest.approx(-2, abs=1e-3)


def test_blockages_mask_their_angles():
    masks = {
        "mud": {"azimuths_deg": [30.1, 60.1], "elevations_deg": [-20, -10]},
        "dust": {"azimuths_deg": [170.1, 190.1], "share": 0.5},
    }
    points = scan(rig(blockages=masks)).points
    angles = bearings(points)
    assert set(points["channel"][(angles > 30.1) & (angles < 60.1)]) == {3, 4, 5, 6}
    assert (np.abs(angles) > 170.1).sum() == pytest.approx(0.5 * 700, rel=0.15)
    assert ((angles < 0.1) & (angles > -89.9)).sum() == 7 * 450


def in_weather(simulation, **weather):
    return scan(simulation, [among(simulation.snapshot, weather=Weather(**weather))])


@pytest.mark.parametrize(
    ("weather", "transmission"),
    [
        # Over the visibility, 5% gets through; the other two are losses in dB/km, there and back.
        ({"fog_visibility_m": 120}, 0.05 ** (2 * 20 / 120)),
        ({"rain_mm_h": 100}, 10 ** (-23.5 * 0.04 / 10)),
        ({"snow_mm_h": 10}, 10 ** (-133 * 0.04 / 10)),
    ],
)
def test_weather_dims_a_sign_by_the_published_loss(weather, transmission):
    sign = {"world__meshes__sign": block((20, -0.5, 0), (21, 0.5, 9), "sign")}
    points = in_weather(rig(sign, pattern=LEVEL_RING), **weather).points
    assert points["intensity"] == pytest.approx(230 * transmission, abs=1)
    assert points["x"] == pytest.approx(20, abs=1e-3)


@pytest.mark.parametrize(
    ("key", "light", "heavy"),
    [("fog_visibility_m", 200, 40), ("rain_mm_h", 2, 40), ("snow_mm_h", 0.3, 5)],
)
def test_heavier_weather_scatters_more_and_shortens_the_range(key, light, heavy):
    simulation = rig({"noise": True})
    scans = [
        in_weather(simulation),
        *(in_weather(simulation, **{key: value}) for value in (light, heavy)),
    ]
    clutter = [result.points[result.tags["class_id"] == Label.WEATHER] for result in scans]
    assert 0 == len(clutter[0]) < len(clutter[1]) < len(clutter[2]) < 28800 / 2
    assert np.median(clutter[2]["distance"]) < 6
    far = [(result.points["distance"] > 30).sum() for result in scans]
    assert far[0] > far[2] <= far[1]


def test_layouts_hold_the_same_points():
    simulation = rig()
    result = scan(
        simulation,
        [among(simulation.snapshot, actor(9, 0, ActorKind.CAR, (4, 2, 1.5), number=70000))],
    )
    for layout, size in (("xyzirc", 16), ("pcl24", 24), ("labelled", 40)):
        packed = result.packed(layout)
        assert packed.itemsize == size
        for name in packed.dtype.names:
            source = result.tags if name.endswith("_id") else result.points
            assert np.array_equal(packed[name], source[name])
    assert set(result.packed("labelled")[["class_id", "instance_id"]].tolist()) == {
        (1, 0),
        (13, 70000),
    }


def test_a_sensor_that_sees_nothing_gives_an_empty_scan():
    result = scan(rig(model="RangeMeter"))
    assert [len(result.packed(layout)) for layout in ("xyzirc", "pcl24", "labelled")] == [0, 0, 0]


def test_it_is_as_exact_far_from_the_origin_on_a_slope():
    path = roads([(90_000, 80_000, 500), (92_000, 80_000, 700)], width=60)
    simulation = on_plain(path, ego__start="90100,80000,0", sensors__lidar_top={"frame_id": "mast"})
    result = sensor(simulation, "lidar_top").read([simulation.snapshot])
    assert result.points["z"][result.tags["class_id"] == Label.ROAD] == pytest.approx(-2, abs=1e-3)
