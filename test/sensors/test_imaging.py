"""What the camera makes of the light: shading, exposure, glare, reflections and the shutter."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
from rigs import actor, among, block, light_of, on_plain, sensor
from scipy.ndimage import convolve1d

from awsim_py.core.actors import ActorKind
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Weather
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NIGHT_LAMP, Mesh
from awsim_py.scene.models.catalogue import Models
from awsim_py.scene.render.darkroom import Imaging
from awsim_py.scene.render.facets import optics_of
from awsim_py.scene.render.refining import crowded_tiles
from awsim_py.scene.render.renderer import Images, Renderer
from awsim_py.scene.render.sharpening import sharpen
from awsim_py.scene.world import World

CAMERA = {"outputs": ["rgb", "depth", "semantic", "instance"], "width": 645, "height": 363}
FOCAL, EYE = 322.5, (0.95, 0.0175, 1.9)
FIXED = {"auto_exposure": False}
EXACT = ("depth", "semantic", "instance")
CAR = (ActorKind.CAR, (4.5, 1.8, 1.5))
FISHEYE = """image_width: 333
image_height: 250
camera_matrix: [70, 0, 166, 0, 70, 125, 0, 0, 1]
distortion_model: equidistant
distortion_coefficients: [-0.04, 0, 0, 0]
"""


@pytest.fixture(scope="module")
def plain():
    return on_plain(sensors__camera=CAMERA)


def camera_of(simulation, **settings):
    usual = sensor(simulation, "camera")
    return usual.settings.model_copy(update=settings).build(usual.site)


def moment(simulation, *actors, motion=None, **weather):
    ego = dataclasses.replace(simulation.snapshot.ego, **motion or {})
    return [among(simulation.snapshot, *actors, ego=ego, weather=Weather(**weather))]


def grey(frame):
    return frame["rgb"].mean(axis=2)


def pixel(x, y, z):
    """The row and the column of a map point."""
    scale = FOCAL / (x - EYE[0])
    return round(181 - (z - EYE[2]) * scale), round(322 - (y - EYE[1]) * scale)


def with_panel(material, normals=None, spans=((-0.5, 0.5),), **face):
    """Every box is drawn as a square that faces along its x, or as upright bars of one."""
    square = np.array([[(0, a, 0), (0, b, 0), (0, b, 1), (0, a, 1)] for a, b in spans], float)
    mesh = Mesh.of(square, material, Label.OBSTACLE, **face).textured(0, square[..., 1:])
    mesh = mesh if normals is None else mesh.with_normals(np.array([normals], float))
    simulation = on_plain(sensors__camera=CAMERA | FIXED)
    world = World(simulation.world.network, simulation.world.settings)
    world.models = Models({ActorKind.BOX: mesh})
    return SimpleNamespace(settings=simulation.settings, snapshot=simulation.snapshot, world=world)


def panel(x, size, yaw=0.0, z=0.0, **fields):
    row = actor(x, EYE[1], ActorKind.BOX, size, yaw, **fields)
    row["position"][0, 2] = z
    return row


@pytest.mark.slow
def test_smooth_normals_shade_as_flat_faces_that_point_their_way():
    """In the morning sun, from either side, and however the model is stretched."""
    turns = -0.7, 0.0, 0.7
    right, _, left = (rotation_from_rpy(0, 0, turn)[:, 0] for turn in turns)
    flat, smooth = with_panel(Material.WALL), with_panel(Material.WALL, [right, left, left, right])
    light, wanted = {"hour": 15, "fog_visibility_m": 1e9}, []
    for turn in turns:
        now = moment(flat, panel(9, (1, 1, 3), turn), **light)
        wanted.append(grey(camera_of(flat).read(now))[pixel(9, 0, 2)])
    assert np.ptp(wanted) > 20
    for yaw in (0, np.pi):
        image = grey(camera_of(smooth).read(moment(smooth, panel(9, (0.2, 6, 3), yaw), **light)))
        found = [image[pixel(9, y, 2)] for y in (-2.92, 0, 2.92)]
        assert found[:: -1 if yaw else 1] == pytest.approx(wanted, abs=3)


def test_chrome_mirrors_the_sky_above_the_horizon_and_the_ground_below():
    simulation = with_panel(Material.CHROME)
    image = camera_of(simulation).read(moment(simulation, panel(4, (1, 2, 4))))["rgb"].astype(int)
    (blue, _, red), ground = image[pixel(4, 0, 3.4)], image[pixel(4, 0, 1)]
    assert blue > red + 15
    assert blue > ground[0] + 40


@pytest.mark.parametrize("weather", [{"fog_visibility_m": 300}, {"hour": 23}, {"hour": 17.99}])
def test_the_ground_beside_an_actor_is_shaded_without_a_sun(plain, weather):
    camera = camera_of(plain, quality="fast", **FIXED)
    parked = actor(10, -2, *CAR)
    bare, taken = (grey(camera.read(moment(plain, *some, **weather))) for some in ((), [parked]))
    under, near, away = (taken[at] / bare[at] for at in [pixel(x, -2, 0) for x in (7.85, 7.5, 6.8)])
    assert under < 0.7
    assert under < near < 0.97
    assert away == pytest.approx(1, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("lens", ["pinhole", "distorted", "fisheye"])
def test_no_effect_changes_the_depth_the_ids_or_the_labels(plain, lens, tmp_path):
    (tmp_path / "fisheye.yaml").write_text(FISHEYE)
    optics = {
        "pinhole": {},
        "distorted": {"distortion": (-0.2, 0.06, 0.003, -0.002, 0.002)},
        "fisheye": {"calibration": tmp_path / "fisheye.yaml"},
    }[lens]
    cars = actor(9, 2, *CAR, yaw=2.0, speed=15), actor(30, -3, *CAR, number=4)
    now = moment(plain, *cars, motion={"velocity": np.array([9.0, 0, 0])}, rain_mm_h=9, hour=22)
    effects = {"samples": 2, "exposure_time_s": 0.01, "readout_time_s": 0.02}
    cameras = [camera_of(plain, **optics | each) for each in ({"quality": "fast"}, {}, effects)]
    fast, *others = (camera.read(now) for camera in cameras)
    is_blind = np.isnan(fast["depth"])
    assert is_blind.any() == (lens == "fisheye")
    for camera, other in zip(cameras[1:], others, strict=True):
        assert all(np.array_equal(fast[name], other[name], equal_nan=True) for name in EXACT)
        assert camera.labels(other) == cameras[0].labels(fast)
        assert not other["rgb"][is_blind].any()
        assert 0 < np.abs(grey(other) - grey(fast)).mean() < 12


def test_standard_puts_a_slanting_edge_where_it_is_within_each_pixel():
    simulation = with_panel(Material.BULB, colour=(200, 200, 200), lamp=NIGHT_LAMP)
    tilted = panel(9, (1, 6, 1), z=2.5)
    tilted["rpy"][0, 0] = 0.1

    def wobble(quality):
        camera = camera_of(simulation, quality=quality, exposure_ev=-6)
        band = grey(camera.read(moment(simulation, tilted, hour=23)))[95:137, 260:380]
        heights = ((band - band[0]) / (band[-1] - band[0])).sum(axis=0)
        slope, start = np.polyfit(range(120), heights, 1)
        assert abs(slope) == pytest.approx(np.tan(0.1), rel=0.03)
        return (heights - start - slope * np.arange(120)).std()

    # Rounding to whole pixels leaves an error of one over the root of 12.
    assert wobble("fast") == pytest.approx(12**-0.5, rel=0.1)
    assert wobble("standard") < 0.1


def test_standard_shows_every_bar_of_a_fence_that_is_finer_than_its_pixels():
    """Each bar is a third of a pixel wide, so one ray a pixel meets one bar in three."""
    starts = np.arange(20) / 20 - 0.4996  # No edge lies exactly on a sample.
    spans = np.column_stack([starts, starts + 1 / (3 * 122)])
    simulation = with_panel(Material.BULB, spans=spans, colour=(200, 200, 200), lamp=NIGHT_LAMP)
    # It is 122 pixels wide and within one tile. Sixty low rows of it crowd that tile.
    x = EYE[0] + FOCAL / 50
    rows = [panel(x, (1, 2.44, 0.02), z=3.07 + 0.02 * row, number=row + 1) for row in range(60)]

    def bars(quality):
        camera = camera_of(simulation, quality=quality, exposure_ev=-6, sharpening=0)
        line = grey(camera.read(moment(simulation, *rows, hour=23)))[96, 250:390]
        return line[line > line.max() / 2]

    assert 5 <= len(bars("fast")) <= 8
    shown = bars("standard")
    assert len(shown) == 20
    assert light_of(shown) / light_of(bars("fast").mean()) == pytest.approx(1 / 3, abs=0.03)


def test_only_the_most_crowded_tiles_are_refined():
    assert crowded_tiles(np.array([[249, 250], [9000, 0]])).tolist() == [[0, 1], [1, 0]]
    dense = 1000 + np.random.default_rng(0).permutation(255).reshape(17, 15)
    assert np.array_equal(crowded_tiles(dense), dense >= 1255 - 32)
    assert crowded_tiles(np.full((17, 15), 1000)).sum() == 32


def test_auto_exposure_opens_up_in_the_shade_and_remembers_nothing(plain):
    roofed = on_plain(
        sensors__camera=CAMERA, world__meshes__hall=block((-20, -20, -1), (30, 20, 6), "road")
    )

    def gain(simulation):
        auto, fixed = (camera_of(simulation, auto_exposure=on) for on in (True, False))
        return (
            grey(auto.read(moment(simulation))).mean() / grey(fixed.read(moment(simulation))).mean()
        )

    assert gain(roofed) > 1.1 > 1.02 > gain(plain)
    camera = camera_of(plain)
    first = camera.read(moment(plain))["rgb"]
    kept = first.copy()
    for weather in ({"hour": 23}, {"rain_mm_h": 9}, {"hour": 17}):
        camera.read(moment(plain, actor(9, 0), **weather))["rgb"]
    assert np.array_equal(camera.read(moment(plain))["rgb"], kept)
    assert np.array_equal(first, kept)


def test_a_stop_doubles_the_mid_tones_and_highlights_roll_off(plain):
    less, usual, more = (
        grey(camera_of(plain, exposure_ev=stops, **FIXED).read(moment(plain)))
        for stops in (-1, 0, 1)
    )
    assert (usual[250:] ** 2).mean() / (less[250:] ** 2).mean() == pytest.approx(2, rel=0.12)
    assert 200 < usual[170].mean() < more[170].mean() < 250


def test_a_lamp_glares_in_its_own_colour_and_keeps_it():
    simulation = with_panel(Material.BULB, colour=(255, 170, 20), lamp=NIGHT_LAMP)
    now = moment(simulation, panel(20, (1, 1, 1), z=4), hour=23)
    fast, standard = (
        camera_of(simulation, quality=quality).read(now)["rgb"].astype(int)
        for quality in ("fast", "standard")
    )
    for image in (fast, standard):
        assert image[pixel(20, 0, 4.5)] == pytest.approx((20, 170, 255), abs=6)
    near, far = ((standard - fast)[pixel(20, y, 4.5)] for y in (0.8, 12))
    assert near[2] > 30
    assert near[2] > near[1] > near[0]
    assert far.max() <= 2


@pytest.mark.parametrize("distortion", [(0, 0, 0, 0, 0), (-0.2, 0.06, 0, 0, 0)])
def test_a_wet_road_mirrors_a_lamp_as_far_below_as_it_is_above(distortion):
    simulation = with_panel(Material.BULB, colour=(255, 0, 0), lamp=NIGHT_LAMP)
    lamp = panel(16, (1, 1, 0.6), z=2.2)
    lamp["position"][0, 1] = 6
    camera = camera_of(simulation, distortion=distortion)
    wet, dry = (
        camera.read(moment(simulation, lamp, hour=23, rain_mm_h=rate))["rgb"][205:].astype(int)
        for rate in (3, 0)
    )
    redness = wet[..., 2] - wet[..., 1]
    rows, columns = np.nonzero(redness > 0.7 * redness.max())
    (mirrored,) = camera.lens.project(np.array([[EYE[1] - 6, EYE[2] + 2.5, 16 - EYE[0]]]))
    assert (columns.mean(), rows.mean() + 205) == pytest.approx(mirrored, abs=5)
    assert redness.max() > 60 > 20 > (dry[..., 2] - dry[..., 1]).max()


@pytest.mark.parametrize(("roll", "pitch"), [(0.04, 0), (-0.04, 0), (0, 0.04), (0, -0.04)])
def test_a_wet_road_mirrors_a_wall_up_to_the_sides_of_a_tilted_picture(roll, pitch):
    """There the part of the wall that it mirrors may be out of view."""
    simulation = with_panel(Material.WALL, colour=(20, 20, 20))
    motion = {
        "pose": Pose(simulation.snapshot.ego.pose.position, rotation_from_rpy(roll, pitch, 0))
    }
    now = moment(simulation, panel(30, (1, 200, 90)), motion=motion, rain_mm_h=3)
    road = np.median(grey(camera_of(simulation).read(now))[240:300], axis=0)
    assert max(road[:8].max(), road[-8:].max()) < road[40:-40].max() + 3


def sliding(simulation, mover, **shutter):
    """A lit bar that crosses the picture at 1,000 pixels a second, as shares of its light."""
    bar, motion, speed = panel(10.95, (1, 1.86, 20), z=-5), {}, 1000 * 10 / FOCAL
    if mover == "actor":
        bar["drift"][0, 0] = -speed
    else:
        motion = {"velocity": np.array([0, speed, 0])}
    camera = camera_of(simulation, quality="fast", exposure_ev=-8, **shutter)
    light = light_of(grey(camera.read(moment(simulation, bar, motion=motion, hour=23)))[:180])
    light -= np.median(light, axis=1, keepdims=True)  # The night sky is not quite black.
    return light / light.max()


@pytest.mark.parametrize("mover", ["actor", "ego"])
def test_the_shutter_blurs_and_skews_by_the_distance_moved(mover):
    simulation, columns = with_panel(Material.BULB, colour=(255,) * 3, lamp=NIGHT_LAMP), np.r_[:645]
    light = sliding(simulation, mover, exposure_time_s=0.03)[90]
    assert np.average(columns, weights=light) == pytest.approx(322, abs=0.5)
    # Variances add: those of the bar's 60 pixels, and of the 30 that it moves.
    variance = np.average((columns - 322) ** 2, weights=light)
    assert variance == pytest.approx((60**2 + 30**2) / 12, rel=0.05)

    light = sliding(simulation, mover, readout_time_s=0.04)
    middles = light @ columns / light.sum(axis=1)
    assert middles == pytest.approx(322 + 40 * (np.r_[:180] - 181) / 363, abs=0.75)


@pytest.mark.parametrize("size", [(1, 1), (3, 70), (70, 3)])
def test_a_tiny_picture_takes_every_effect(plain, size):
    camera = camera_of(plain, width=size[0], height=size[1], readout_time_s=0.01)
    image = camera.read(moment(plain, actor(8, 0, yaw=3, speed=3), hour=22, rain_mm_h=5))["rgb"]
    assert image.shape == (size[1], size[0], 3)
    assert image.any()


@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (23, 37)])
def test_sharpening_is_an_unsharp_mask(shape):
    picture = np.random.default_rng(1).integers(60, 200, (shape[0], shape[1] + 5, 3), np.uint8)
    own = blurred = picture[:, : shape[1]].astype(float)
    for axis in (0, 1):
        blurred = convolve1d(blurred, np.array([1, 6, 15, 20, 15, 6, 1]) / 64, axis, mode="nearest")
    sharpen(picture, shape[1], 1.5)
    expected = (own + 1.5 * (own - blurred)).clip(0, 255)
    assert picture[:, : shape[1]] == pytest.approx(expected, abs=0.51)


@pytest.mark.parametrize("distortion", [0.0, -0.1])
def test_a_picture_is_the_same_for_any_number_of_threads(plain, distortion):
    camera = camera_of(plain, distortion=(distortion, 0.02 * bool(distortion), 0, 0, 0))
    (now,) = moment(plain, actor(9, 2, *CAR, yaw=2.0), rain_mm_h=3)
    imaging = Imaging(*(getattr(camera.settings, name) for name in Imaging._fields))
    one, three = (
        Renderer(plain.world.stage, optics_of(camera.lens), None, False, imaging, threads)
        .render(camera.site.pose(now), now, Images._fields)
        .images
        for threads in (1, 3)
    )
    assert one.instances.any()
    assert all(map(np.array_equal, one, three))


@pytest.mark.parametrize(("hour", "x", "y"), [(12, 5, -6.5), (17, -8, -4), (12, 90, -88)])
def test_an_actor_out_of_sight_casts_its_shadow_into_the_picture(plain, hour, x, y):
    camera = camera_of(plain, **FIXED, horizontal_fov_deg=80)
    tower = actor(x, y, ActorKind.BOX, (2, 2, 6) if x < 50 else (10, 10, 40))
    empty, shaded = (camera.read(moment(plain, *some, hour=hour)) for some in ([], [tower]))
    assert not shaded["instance"].any()
    assert (grey(shaded) < 0.8 * grey(empty)).sum() > 20


def test_labels_are_the_same_after_frames_whose_labels_nobody_read(plain):
    camera, now = camera_of(plain, outputs=("rgb",)), moment(plain, actor(9, 2, *CAR))
    first, *_, last = frames = [camera.read(now) for _ in range(5)]
    have_ids = [len(frame.picture.images.instances) > 0 for frame in frames]
    assert have_ids == [True, True, True, False, False]
    assert camera.labels(last) == camera.labels(first)
    assert camera.labels(last)["objects"][0]["pixels"] > 1000
    assert len(camera.read(now).picture.images.instances)
