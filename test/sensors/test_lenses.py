"""Lens models and calibration files, with OpenCV as the judge."""

import dataclasses

import numpy as np
import pytest
from harness import record
from networks import crossroads
from rigs import actor, among, block, on_plain, read, sensor

from awsim_py import InputError
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Weather
from awsim_py.sensors.camera_info import read_camera_info

cv2 = pytest.importorskip("cv2", reason="OpenCV, of the dev extra, judges lenses")

WIDTH, HEIGHT = 301, 203
EYE = np.array([0.95, 0.0175, 1.9 + 0.5])  # The ego stands on the room's floor.
LOW, HIGH = np.array([-5, -4, 0.5]), np.array([8, 3, 6])
PIXELS = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1).astype(float)
PRECISELY = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-12)
FISHEYE_190 = (90, "equidistant", [0.01, -0.002, 0.0003, -0.0001])
SMALL = (
    "image_width: 64\nimage_height: 48\ncamera_matrix: {data: [50, 0, 32, 0, 51, 24, 0, 0, 1]}\n"
)
CHAIN = "".join(
    f"cam{number}:\n  camera_model: pinhole\n  intrinsics: [{focal}, 51, 32, 24]\n"
    f"  distortion_model: {model}\n  distortion_coeffs: [-0.2, 0.05, 0.001, 0]\n"
    "  resolution: [64, 48]\n"
    for number, (focal, model) in enumerate([(50, "radtan"), (40, "equidistant")])
)


def matrix(focal, skew=0):
    return np.array([[focal, skew, 149.3], [0, focal * 1.01, 102.2], [0, 0, 1]])


def saved(folder, text):
    (folder / "lens.yaml").write_bytes(text.encode())
    return folder / "lens.yaml"


def lens_file(folder, focal, model, coefficients, skew=0):
    return saved(
        folder,
        f"image_width: {WIDTH}\nimage_height: {HEIGHT}\ndistortion_model: {model}\n"
        f"camera_matrix: {{rows: 3, cols: 3, data: {matrix(focal, skew).ravel().tolist()}}}\n"
        f"distortion_coefficients: {{data: {coefficients}}}\n",
    )


def in_a_room(path):
    camera = {"calibration": path, "outputs": "rgb depth semantic"}
    return read(on_plain(world__meshes__room=block(LOW, HIGH), sensors__camera=camera), "camera")


def room_depths(rays):
    """Along the axis, to where each optical ray meets the room's walls."""
    ahead = np.stack([rays[..., 2], -rays[..., 0], -rays[..., 1]], axis=-1)
    return np.maximum((LOW - EYE) / ahead, (HIGH - EYE) / ahead).min(axis=-1) * rays[..., 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("focal", "model", "coefficients"),
    [
        (200, "plumb_bob", [-0.2, 0.05, 0.003, -0.002, 0.001]),
        (170, "rational_polynomial", [0.5, 0.1, 0.002, -0.001, 0.01, 0.8, 0.15, 0.02]),
        (140, "equidistant", [-0.05, 0.01, 0.002, -0.001]),
        (140, "equidistant", [0, 0, 0, 0]),
    ],
)
def test_each_pixels_depth_is_that_of_opencvs_ray(tmp_path, focal, model, coefficients):
    picture = in_a_room(lens_file(tmp_path, focal, model, coefficients))
    given = PIXELS.reshape(-1, 1, 2), matrix(focal), np.array(coefficients, float)
    if model == "equidistant":
        flat = cv2.fisheye.undistortPoints(*given, criteria=PRECISELY)
    else:  # OpenCV 4 takes criteria only in a function of their own.
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        flat = undistort(*given, R=None, P=None, criteria=PRECISELY)
    rays = np.dstack([flat.reshape(HEIGHT, WIDTH, 2), np.ones((HEIGHT, WIDTH))])
    np.testing.assert_allclose(picture["depth"], room_depths(rays), rtol=1e-4)
    assert (picture["semantic"] == Label.BUILDING).all()


def test_a_fisheye_sees_behind_itself(tmp_path):
    """OpenCV stops at 90° from the axis, so the model's own equation is solved here."""
    picture = in_a_room(lens_file(tmp_path, *FISHEYE_190, skew=0.7))
    seen = (PIXELS - matrix(90)[:2, 2]) @ np.linalg.inv(matrix(90, 0.7)[:2, :2]).T
    radius = angle = np.linalg.norm(seen, axis=-1, keepdims=True)
    for _ in range(50):
        angle = radius / (1 + sum(k * angle ** (2 * n + 2) for n, k in enumerate(FISHEYE_190[2])))
    assert np.degrees(angle[102, 0] + angle[102, -1]) == pytest.approx(190, abs=1.5)
    rays = np.dstack([seen / radius * np.sin(angle), np.cos(angle)])
    np.testing.assert_allclose(picture["depth"], room_depths(rays), atol=5e-4)
    assert picture["depth"][102, 0] < 0
    assert picture["rgb"].max(axis=2).min() > 0


def test_a_fisheye_labels_actors_beside_it_and_across_its_facets(tmp_path):
    camera = {"calibration": lens_file(tmp_path, *FISHEYE_190), "outputs": "instance"}
    simulation = on_plain(sensors__camera=camera)
    small = {"size": (1, 1, 2)}
    actors = [actor(7, 5, number=9), actor(2, -6, number=4, **small), actor(-20, 0, number=5)]
    own = sensor(simulation, "camera")
    picture = own.read([among(simulation.snapshot, *actors)])
    *seen, behind = own.labels(picture)["objects"]
    for entry in seen:
        rows, columns = np.nonzero(picture["instance"] == entry["id"])
        assert entry["box"] == [columns.min(), rows.min(), columns.max(), rows.max()]
        assert (entry["pixels"], entry["visible_fraction"]) == (len(rows), 1)
        assert entry["truncation"] == 0
    # 80° to the right, at 90 px a radian.
    assert np.mean(seen[1]["box"][::2]) == pytest.approx(149.3 + 90 * 1.41, abs=3)
    assert (behind["hidden"], behind["truncation"]) == (True, 1)


def test_snow_falls_in_all_of_a_fisheyes_picture(tmp_path):
    simulation = on_plain(sensors__camera={"calibration": lens_file(tmp_path, *FISHEYE_190)})
    now = among(simulation.snapshot, weather=Weather(snow_mm_h=5))
    one, other = (
        read(simulation, "camera", [dataclasses.replace(now, time_ns=ns)]) for ns in (0, 10**9)
    )
    changed = (one["rgb"] != other["rgb"]).any(axis=2)
    assert all(part.sum() > 20 for part in np.array_split(changed, 10, axis=1))


def test_pixels_beyond_a_fold_are_black_and_the_log_says_so(tmp_path, caplog):
    picture = in_a_room(lens_file(tmp_path, 200, "plumb_bob", [-0.3, 0, 0, 0, 0]))
    # r - 0.3 r³ is greatest at r² = 1 / 0.9.
    radius = np.linalg.norm((PIXELS - (149.3, 102.2)) / (200, 202), axis=-1)
    beyond = radius > 2 / 3 / 0.9**0.5
    assert np.array_equal(np.isnan(picture["depth"]), beyond)
    assert not picture["rgb"][beyond].any()
    assert f"no ray to {100 * beyond.mean():.2g}%" in caplog.text


def test_a_pole_that_a_zero_cancels_does_not_end_the_picture(tmp_path):
    # (1 - 2.004 r²)(1 + 0.1 r²) / (1 - 2 r²), whose pole is at r = 0.707.
    coefficients = [-1.904, -0.2004, 0, 0, 0, -2, 0, 0]
    lens = read_camera_info(lens_file(tmp_path, 170, "rational_polynomial", coefficients)).lens
    rays, sees = lens.unproject(*PIXELS.reshape(-1, 2).T)
    again = cv2.projectPoints(rays.T, np.zeros(3), np.zeros(3), matrix(170), np.array(coefficients))
    errors = np.linalg.norm(again[0][:, 0] - PIXELS.reshape(-1, 2), axis=1)
    assert sees.all()
    assert errors[np.abs(np.hypot(*rays[:2]) / rays[2] - 0.707) > 0.04].max() < 0.01


def test_a_wall_5_cm_from_the_lens_is_drawn():
    simulation = on_plain(
        world__meshes__wall=block((1, -1, 1), (1.2, 1, 3)),
        sensors__camera={"width": 64, "height": 48, "outputs": "depth"},
    )
    np.testing.assert_allclose(read(simulation, "camera")["depth"], 0.05, atol=1e-4)


@pytest.mark.slow
def test_camera_info_has_the_files_model_and_coefficients(tmp_path):
    rational = [0.5, 0.1, 0.002, -0.001, 0.01, 0.8, 0.15, 0.02]
    path = lens_file(tmp_path, 170, "rational_polynomial", rational)
    (tmp_path / "chain.yaml").write_text(CHAIN)
    topics = record(
        tmp_path / "bag",
        *("--map", crossroads(True), "--duration", 0.1, "--npcs", 0, "--without", "lidar"),
        f"--set=sensors.camera.calibration={path}",
        "--set=sensors.wide={kind: camera, namespace: /wide, calibration_camera: cam1}",
        f"--set=sensors.wide.calibration={tmp_path}/chain.yaml",
    )
    one, wide = (
        topics[f"{at}/camera_info"][10**8] for at in ("/sensing/camera/traffic_light", "/wide")
    )
    assert (one.distortion_model, one.d.tolist()) == ("rational_polynomial", rational)
    assert (wide.distortion_model, wide.d.tolist()) == ("equidistant", [-0.2, 0.05, 0.001, 0])
    assert (wide.width, wide.k.tolist()) == (64, [40, 0, 32, 0, 51, 24, 0, 0, 1])


def assert_is_the_small_lens(path):
    lens = read_camera_info(path).lens
    assert (lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy) == (64, 48, 50, 51, 32, 24)
    assert (lens.model, lens.distortion) == ("plumb_bob", (-0.2, 0.05, 0.001, 0, 0))


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_a_file_that_opencv_writes(tmp_path, suffix):
    file = cv2.FileStorage(str(tmp_path / f"lens.{suffix}"), cv2.FILE_STORAGE_WRITE)
    file.write("image_width", 64)
    file.write("image_height", 48)
    file.write("cameraMatrix", np.array([[50.0, 0, 32], [0, 51, 24], [0, 0, 1]]))
    file.write("distCoeffs", np.array([[-0.2, 0.05, 0.001, *[0] * 11]]))
    file.release()
    assert_is_the_small_lens(tmp_path / f"lens.{suffix}")


@pytest.mark.parametrize(
    "text",
    [
        SMALL + "distortion_coeffs: {rows: 1, cols: 5, data: [-0.2, 0.05, 0.001, 0, 0]}",
        "\ufeff%YAML:1.0\r\n---\r\nImageSize: [64, 48]\r\nDistModel: Plumb_Bob\r\n"
        "CameraMat: !!opencv-matrix\r\n  data: [50., 0., 32., 0., 51., 24., 0., 0., 1.]\r\n"
        "DistCoeff: !!opencv-matrix\r\n  data: [-2.e-01, 5.0e-02, 1e-3, 0., 0.]\r\n",
        "height: 48\nwidth: 64\nd: [-0.2, 0.05, 0.001, 0, 0]\n"
        "k: [[50, 0, 32], [0, 51, 24], [0, 0, 1]]\nr: [0, 0, 0, 0, 0, 0, 0, 0, 0]\n---\n",
        "%YAML:1.0 # first\n\n" + CHAIN,
    ],
    ids=["distortion_coeffs", "opencv", "topic_echo", "kalibr"],
)
def test_one_lens_in_each_dialect(tmp_path, text):
    assert_is_the_small_lens(saved(tmp_path, text))


def test_older_ros_calibrators_name_the_model_as_camera_model(tmp_path):
    path = saved(tmp_path, SMALL + "camera_model: equidistant\nD: [0.1, 0, 0, 0]")
    assert read_camera_info(path).lens.model == "equidistant"


@pytest.mark.parametrize(
    ("text", "note"),
    [(CHAIN, "cam0 is used"), (SMALL + "D: [0.1, 0, 0, 0]", "taken as plumb_bob's")],
)
def test_what_a_file_leaves_open_is_logged(tmp_path, caplog, text, note):
    sensor(on_plain(sensors__camera={"calibration": saved(tmp_path, text)}), "camera")
    assert note in caplog.text


@pytest.mark.parametrize(
    ("text", "camera", "message"),
    [
        (SMALL + "distortion_parameters: {k1: 0.1}", None, "distortion_parameters: unknown key"),
        (SMALL + "D: [0.1, 0, 0, 0]\ndist: [0.2, 0, 0, 0]", None, "d and dist say different"),
        (SMALL + "D: [0.1, 0, 0]", None, "has 3 numbers"),
        (SMALL + f"D: {[0.1] * 12}", None, "thin-prism"),
        (SMALL + "distortion_model: fov", None, "'fov' is not supported"),
        (SMALL.replace("32, 0, 51, 24, 0, 0", "0, 0, 51, 0, 32, 24"), None, "should be .fx, skew"),
        (SMALL.replace("image_width: 64", ""), None, "size is missing"),
        (CHAIN.replace("pinhole", "omni"), None, "'omni' has no form in CameraInfo"),
        (CHAIN, "cam2", "has no camera 'cam2'"),
        ("[]", None, "is no camera calibration"),
    ],
)
def test_a_bad_calibration_is_named(tmp_path, text, camera, message):
    with pytest.raises(InputError, match=f"lens.yaml: .*{message}"):
        read_camera_info(saved(tmp_path, text), camera)
