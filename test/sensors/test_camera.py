import dataclasses
import io

import numpy as np
import pytest
from harness import OBJECTS, record, simulate, xyz, xyzw
from networks import crossroads
from PIL import Image
from rigs import LEVEL_KIT, actor, among, block, light_of, on_plain, read, sensor
from scipy.spatial.transform import Rotation

from awsim_py import InputError
from awsim_py.core.actors import ActorKind
from awsim_py.core.geometry import Pose
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Lamps, Weather

EVERYTHING = {"outputs": ["rgb", "depth", "semantic", "instance"]}
SMALL = EVERYTHING | {"width": 645, "height": 363}
EYE = np.array([0.95, 0.0175, 1.9])


def plumb_bob(points, fx, fy, cx, cy, k1=0, k2=0, p1=0, p2=0, k3=0):
    x, y = (points[..., axis] / points[..., 2] for axis in (0, 1))
    r2 = x**2 + y**2
    radial = 1 + k1 * r2 + k2 * r2**2 + k3 * r2**3
    return (
        fx * (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x**2)) + cx,
        fy * (y * radial + p1 * (r2 + 2 * y**2) + 2 * p2 * x * y) + cy,
    )


def optical(points):
    ahead, left, up = np.moveaxis(points - EYE, -1, 0)
    return np.stack([-left, -up, ahead], axis=-1)


def frame(simulation, *actors, **weather):
    return read(
        simulation, "camera", [among(simulation.snapshot, *actors, weather=Weather(**weather))]
    )


def at_point(image, point):
    """The pixel of a SMALL camera's image at which a map point lies."""
    column, row = plumb_bob(optical(np.array(point)), 322.5, 322.5, 322, 181)
    return image[round(row), round(column)].astype(float)


@pytest.mark.slow
@pytest.mark.parametrize(
    "distortion", [(0, 0, 0, 0, 0), (-0.2, 0.06, 0.003, -0.002, 0.002), (0.2, 0, 0, 0, 0)]
)
def test_known_points_project_within_half_a_pixel(distortion):
    spots = np.array([(20, y, z) for y in (-15, -5, 0.3, 9, 15.5) for z in (0.6, 5, 9)], float)
    half = np.array([1e-4, 0.1, 0.1])
    meshes = {f"spot{n}": block(spot - half, spot + half, "sign") for n, spot in enumerate(spots)}
    camera = {"outputs": ["semantic", "depth"], "distortion": distortion}
    picture = frame(on_plain(world__meshes=meshes, sensors__camera=camera))
    rows, columns = np.nonzero(picture["semantic"] == Label.SIGN)
    for column, row in zip(
        *plumb_bob(optical(spots), 960, 960, 959.5, 539.5, *distortion), strict=True
    ):
        near = np.hypot(columns - column, rows - row) < 20
        assert (columns[near].mean(), rows[near].mean()) == pytest.approx((column, row), abs=0.5)
    assert picture["depth"][rows, columns] == pytest.approx(20 - 0.95, abs=1e-3)


@pytest.mark.slow
def test_a_camera_info_file_sets_the_lens(shared):
    camera = {"calibration": shared / "camera" / "traffic_light_camera.yaml", "outputs": "semantic"}
    simulation = on_plain(
        world__meshes__spot=block((30, -9.1, 6.9), (30.001, -8.9, 7.1), "sign"),
        sensors__camera=camera,
    )
    rows, columns = np.nonzero(frame(simulation)["semantic"] == Label.SIGN)
    lens = (2410.755261, 2403.57314, 922.621401, 534.7525, -0.1266, 0.152594, 0.002432, -0.001244)
    assert (columns.mean(), rows.mean()) == pytest.approx(
        plumb_bob(optical(np.array([30, -9, 7])), *lens), abs=0.5
    )
    assert sensor(simulation, "camera").projection[0] == pytest.approx(
        [2370.254883, 0, 920.136018, 0]
    )


@pytest.mark.parametrize(
    ("camera", "message"),
    [
        ({"distortion": (-0.5, 0, 0, 0, 0)}, "folds over"),
        ({"stereo_left_frame": "gnss_link"}, "should look the same way"),
        ({"stereo_left_frame": "left"}, "there is no frame 'left'"),
    ],
)
def test_an_impossible_camera_is_refused(camera, message):
    with pytest.raises(InputError, match=f"sensors.camera.*{message}"):
        sensor(on_plain(sensors__camera=camera), "camera")


@pytest.mark.slow
def test_the_floor_has_no_hole_and_its_depth_is_along_the_axis():
    picture = frame(on_plain(sensors__camera=SMALL), actor(25.95, 30))
    rows = np.arange(190, 363)[:, None]
    assert picture["depth"][190:, 100:] == pytest.approx(
        np.tile(1.9 * 322.5 / (rows - 181), 545), rel=1e-4
    )
    assert np.isinf(picture["depth"][:100]).all()
    assert not picture["semantic"][:100].any()


def test_an_actor_has_its_size_class_and_id():
    picture = frame(on_plain(sensors__camera=EVERYTHING), actor(25.95, 0.0175, number=123456))
    rows, columns = np.nonzero(picture["instance"])
    # Its back is 20 m from the lens, which is 1.9 m up, with a focal length of 960 px.
    assert (columns.min(), columns.max()) == pytest.approx((959.5 - 60, 959.5 + 60), abs=1.5)
    assert rows.min() == pytest.approx(539.5 - 960 * 1.3 / 20, abs=1.5)
    assert set(picture["instance"][rows, columns]) == {123456}
    assert set(picture["semantic"][rows, columns]) == {Label.BUS}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        (ActorKind.CAR, {}, {"lamps": Lamps.BRAKE}),
        (ActorKind.CAR, {}, {"lamps": Lamps.LEFT}),
        (ActorKind.CAR, {}, {"travelled": 0.2}),
        (ActorKind.CAR, {"speed": 3}, {"speed": 3, "yaw_rate": 0.5}),
        (ActorKind.CAR, {"number": 3}, {"number": 4}),
        (ActorKind.PEDESTRIAN, {"speed": 1}, {"speed": 1, "travelled": 0.3}),
    ],
    ids=["brake", "indicator", "rolling", "steering", "paint", "walking"],
)
def test_an_actors_state_shows(kind, before, after):
    simulation = on_plain(sensors__camera=SMALL)
    size = (4.5, 1.8, 1.5) if kind == ActorKind.CAR else (0.5, 0.5, 1.7)
    one, other = (
        frame(simulation, actor(8, -2, kind, size, 0.6, **state)) for state in (before, after)
    )
    changed = np.abs(one["rgb"].astype(int) - other["rgb"]).max(axis=2) > 40
    assert (changed & (one["instance"] > 0)).sum() > 10


@pytest.mark.slow
@pytest.mark.parametrize(("hour", "shadow"), [(12, (0, 0.7)), (9, (-1.22, 0.7)), (15, (1.22, 0.7))])
def test_shadows_fall_away_from_the_sun(hour, shadow):
    """At 35° north, at an equinox. `shadow` is its offset per metre of height."""
    simulation = on_plain(
        world__meshes__roof=block((14, -1, 3), (16, 1, 3.01)), sensors__camera=SMALL
    )
    image, middle = frame(simulation, hour=hour)["rgb"], np.array([15, 0, 0])
    dark, lit = (
        at_point(image, middle + 3 * side * np.array([*shadow, 0])).mean() for side in (1, -1)
    )
    assert dark < 0.75 * lit


def test_an_actors_shadow_leaves_with_it():
    simulation = on_plain(sensors__camera=SMALL)
    camera, now = sensor(simulation, "camera"), simulation.snapshot
    before, during, after = (
        camera.read([among(now, *actors)])["rgb"] for actors in ((), [actor(15, -4)], ())
    )
    assert at_point(during, (13, -1.7, 0)).mean() < 0.75 * at_point(before, (13, -1.7, 0)).mean()
    assert np.array_equal(before, after)


def test_night_is_dark_but_for_the_headlamps():
    image = frame(on_plain(sensors__camera=SMALL), hour=23)["rgb"]
    assert image[:150].mean() < 35
    assert at_point(image, (12, 0, 0)).mean() > 3 * at_point(image, (12, 9, 0)).mean()


def test_fog_leaves_a_twentieth_of_the_contrast_at_the_visibility():
    wall = block((40.95, -9, 0), (42, 9, 9), "road")
    camera = SMALL | {"auto_exposure": False, "exposure_ev": -1}  # The shoulder has few levels.
    simulation = on_plain(world__meshes__wall=wall, sensors__camera=camera)
    thick, thin = (frame(simulation, fog_visibility_m=metres)["rgb"] for metres in (40, 80))
    contrasts = [
        np.diff(light_of([at_point(image, (41, y, 3)).max() for y in (0, 15)]))[0]
        for image in (thick, thin)
    ]
    assert contrasts[0] / contrasts[1] == pytest.approx(0.05 / 0.05**0.5, rel=0.2)


@pytest.mark.parametrize("weather", [{"rain_mm_h": 20}, {"snow_mm_h": 2}])
def test_rain_and_snow_fall_in_the_picture_but_not_in_the_labels(weather):
    simulation = on_plain(sensors__camera=SMALL)
    now = among(simulation.snapshot, weather=Weather(**weather))
    one, other = (
        read(simulation, "camera", [dataclasses.replace(now, time_ns=ns)]) for ns in (0, 10**8)
    )
    assert 0.001 < (one["rgb"] != other["rgb"]).mean() < 0.3
    assert np.array_equal(one["depth"], frame(simulation)["depth"])


@pytest.mark.slow
def test_distant_detail_does_not_shimmer_and_samples_smooth_edges():
    def flicker(samples, has_shade=True, quality="fast"):
        simulation = simulate(
            None,
            autoware=True,
            ego__start="81440,50101.75,0",
            world={"trees": has_shade, "buildings": has_shade, "furniture": has_shade},
            sensors__camera=SMALL | {"samples": samples, "quality": quality, "sharpening": 0},
        )
        now, pose = simulation.snapshot, simulation.snapshot.ego.pose
        # A third of a pixel.
        turned = Pose(
            pose.position, Rotation.from_rotvec((0, 0.001, 0.001)).as_matrix() @ pose.rotation
        )
        nudged = dataclasses.replace(now, ego=dataclasses.replace(now.ego, pose=turned))
        one, other = (read(simulation, "camera", [snapshot]) for snapshot in (now, nudged))
        change = np.abs(one["rgb"].astype(int) - other["rgb"]).max(axis=2)
        far = (one["depth"] > 30) & (one["semantic"] == other["semantic"])
        return [
            change[far & (one["semantic"] == label)] for label in (Label.ROAD, Label.BUILDING)
        ], change

    ((_, facades), hard), (_, smooth) = flicker(1), flicker(4)
    (road, _), _ = flicker(1, has_shade=False)  # The edges of shadows do move across it.
    assert np.percentile(road, 90) <= 3
    assert np.percentile(facades, 90) < 20
    assert (smooth > 50).sum() < 0.5 * (hard > 50).sum()
    # Sharpening is left out, since it strengthens every change alike.
    (_, facades), smoothed = flicker(1, quality="standard")
    assert np.percentile(facades, 90) < 20
    assert (smoothed > 50).sum() < 0.7 * (hard > 50).sum()


def test_pixel_noise_and_jpeg():
    exact, noisy = (
        frame(on_plain(noise=noise, sensors__camera=SMALL | {"pixel_noise": 4}))
        for noise in (False, True)
    )
    assert (noisy["rgb"].astype(int) - exact["rgb"])[200:].std() == pytest.approx(4, rel=0.03)
    decoded = np.array(Image.open(io.BytesIO(exact.jpeg(95))))
    assert np.abs(decoded[..., ::-1].astype(int) - exact["rgb"]).mean() < 2


@pytest.mark.slow
@pytest.mark.parametrize("hour", [11, 23])
@pytest.mark.parametrize("colour", ["red", "amber", "green"])
def test_a_signal_60_m_away_shows_its_colour_where_the_map_puts_it(hour, colour):
    from_west = {
        "autoware": True,
        "ego__start": "81474.05,50103.5,0",
        "time_of_day": hour,
        **LEVEL_KIT,
    }
    simulation = simulate(None, **from_west)
    lights = simulation.world.network.traffic_lights
    (light,) = [
        light
        for light in lights
        if np.allclose(light.heads[0].bulbs[1].position[:2], (81535, 50103.5))
    ]
    simulation = simulate(None, traffic__signals__forced={light.id: colour}, **from_west)
    image, lit = read(simulation, "camera")["rgb"], {}
    for bulb in light.heads[0].bulbs:
        column, row = plumb_bob(
            optical(bulb.position - (81474.05, 50103.5, 40)), 960, 960, 959.5, 539.5
        )
        blue, green, red = image[round(row), round(column)].tolist()
        if max(red, green, blue) > 200:
            lit[bulb.colour] = "green" if green > red else "amber" if green > 120 else "red"
    assert lit == {colour.replace("amber", "yellow"): colour}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return record(
        tmp_path_factory.mktemp("dataset") / "bag",
        *(
            "--map",
            crossroads(True, "signals"),
            "--kit",
            "dataset",
            "--npcs",
            24,
            "--pedestrians",
            20,
        ),
        *(
            "--start",
            "-45,1.75,0",
            "--duration",
            0.2,
            "--set",
            "sensors.lidar_top.distortion=false",
        ),
        *("--set", "sensors.camera_left.jpeg_quality=80"),
    )


def image_of(topics, name):
    image = topics[f"/sensing/camera/{name}"][2 * 10**8]
    kind = {"32FC1": "<f4", "mono8": "u1", "32SC1": "<i4"}[image.encoding]
    assert image.header.stamp.nanosec == 2 * 10**8
    return image.data.view(kind).reshape(image.height, image.width)


def in_base_link(topics, frame_id):
    by_child = {
        tf.child_frame_id: tf for tf in next(iter(topics["/tf_static"].values())).transforms
    }
    matrix = np.eye(4)
    while frame_id != "base_link":
        step, transform = np.eye(4), by_child[frame_id].transform
        step[:3, :3] = Rotation.from_quat(xyzw(transform.rotation)).as_matrix()
        step[:3, 3] = xyz(transform.translation)
        matrix, frame_id = step @ matrix, by_child[frame_id].header.frame_id
    return matrix


@pytest.mark.slow
@pytest.mark.parametrize("side", ["left", "right"])
def test_lidar_points_land_on_the_depth_image_with_the_same_class_and_id(dataset, side):
    cloud = dataset["/sensing/lidar/top/pointcloud_labelled"][2 * 10**8]
    info = dataset[f"/sensing/camera/{side}/camera_info"][2 * 10**8]
    to_camera = np.linalg.solve(*(in_base_link(dataset, m.header.frame_id) for m in (info, cloud)))
    words = cloud.data.reshape(-1, 40)
    points = words.view("<f4")[:, :3] @ to_camera[:3, :3].T + to_camera[:3, 3]
    columns, rows = np.round(plumb_bob(points, *info.k[[0, 4, 2, 5]])).astype(int)
    seen = (
        (points[:, 2] > 0.3)
        & (columns >= 0)
        & (columns < info.width)
        & (rows >= 0)
        & (rows < info.height)
    )
    depth, classes, ids = (
        image_of(dataset, f"{side}/{name}")[rows[seen], columns[seen]]
        for name in ("depth", "semantic", "instance")
    )
    agree = np.isclose(depth, points[seen, 2], rtol=0.02) & (classes == words[seen, 36])
    assert (seen.sum() > 30_000, agree.mean() >= 0.95) == (True, True), agree.mean()
    own_ids = words.view("<u4")[seen, 8]
    assert (ids == own_ids)[agree & (own_ids > 0)].mean() > 0.99
    tracked = {
        int.from_bytes(o.object_id.uuid.tobytes(), "big")
        for o in dataset[OBJECTS][2 * 10**8].objects
    }
    assert {0} < set(ids) <= tracked | {0}


@pytest.mark.slow
def test_stereo_disparity_is_focal_length_times_baseline_over_depth(dataset):
    left, right = (
        dataset[f"/sensing/camera/{side}/camera_info"][2 * 10**8] for side in ("left", "right")
    )
    assert (left.p[3], right.p[3], right.p[0]) == pytest.approx((0, -640 * 0.3, 640))
    depth, other = (image_of(dataset, f"{side}/depth") for side in ("left", "right"))
    rows, columns = np.nonzero(depth < 40)
    shifted = np.round(columns + right.p[3] / depth[rows, columns]).astype(int)
    rows, columns, shifted = (part[shifted >= 0] for part in (rows, columns, shifted))
    assert np.isclose(other[rows, shifted], depth[rows, columns], rtol=0.01).mean() > 0.95
    classes = [image_of(dataset, f"{side}/semantic") for side in ("left", "right")]
    paint = classes[0][rows, columns] == Label.MARKING
    assert (classes[1][rows, shifted][paint] == Label.MARKING).mean() > 0.9
    jpeg = dataset["/sensing/camera/left/image_raw/compressed"][2 * 10**8]
    assert Image.open(io.BytesIO(jpeg.data.tobytes())).size == (1280, 720)
    assert len(dataset["/sensing/imu/mag"]) == 20
