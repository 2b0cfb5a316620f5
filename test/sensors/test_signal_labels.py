"""A picture's labels say what each signal head shows, and which pixels are each object's."""

import numpy as np
import pytest
from rigs import actor, among, on_plain, sensor
from signalled import BULBS, signalled

from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Aspect
from awsim_py.sensors.masks import mask_of, run_lengths, window

pytestmark = pytest.mark.slow

EYE = np.array([25, 0, 2])
FOCAL = 320 / np.tan(np.radians(15))
CAMERA = {
    "frame_id": "eye",
    "width": 640,
    "height": 480,
    "horizontal_fov_deg": 30,
    "principal_point": [0.6, 0.7],
    "quality": "fast",
    "outputs": ["rgb", "semantic", "instance"],
}


def rig(**changes):
    simulation = on_plain(
        signalled().path,
        ego__start="25,0,0",
        frames__eye={"z": 2, "roll_rad": -np.pi / 2, "yaw_rad": -np.pi / 2},
        sensors__camera=CAMERA | changes,
    )
    return simulation.snapshot, sensor(simulation, "camera")


@pytest.fixture(scope="module")
def scene():
    return rig()


def look(scene, aspect, *actors, **changes):
    """The picture, and its heads by their ways."""
    snapshot, camera = scene
    aspects = np.array([aspect, Aspect.RED], np.uint8)
    frame = camera.read([among(snapshot, *actors, aspects=aspects, **changes)])
    return frame, {entry["id"]: entry for entry in camera.labels(frame)["traffic_lights"]}


def pixel_of(point):
    ahead, left, up = np.subtract(point, EYE)
    return round(0.6 * 640 - 0.5 - FOCAL * left / ahead), round(
        0.7 * 480 - 0.5 - FOCAL * up / ahead
    )


@pytest.mark.parametrize(
    ("aspect", "colours", "arrows", "bright"),
    [
        (Aspect.GREEN, ["green"], [], {"green"}),
        (Aspect.AMBER, ["amber"], [], {"yellow"}),
        (Aspect.RED | Aspect.RIGHT_ARROW, ["red"], ["right"], {"red", "right"}),
        (Aspect.LEFT_ARROW | Aspect.UP_ARROW, [], ["left", "up"], {"left", "straight"}),
        (Aspect.DARK, [], [], set()),
    ],
)
def test_a_head_is_labelled_with_what_is_lit_in_the_picture(scene, aspect, colours, arrows, bright):
    frame, heads = look(scene, aspect)
    head = heads[signalled().overhead]
    assert (head["colours"], head["arrows"], head["readable"]) == (colours, arrows, True)
    assert (head["kind"], head["light"]) == ("vehicle", signalled().light)
    levels = {name: frame["rgb"][pixel_of(place)[::-1]].max() for name, place in BULBS.items()}
    assert {name for name, level in levels.items() if level > 180} == bright


def test_the_heads_masks_share_out_the_pixels_of_their_class(scene):
    frame, heads = look(scene, Aspect.RED)
    counts = np.zeros((480, 640), int)
    for head in heads.values():
        counts[window(head["visible_box"])] += mask_of(head["mask"], head["visible_box"])
    assert np.array_equal(counts, frame["semantic"] == Label.TRAFFIC_LIGHT)
    # The housing reaches about 0.2 m beyond its bulbs.
    corners = [*pixel_of((50, 0.61, 5.81)), *pixel_of((50, -0.61, 4.99))]
    assert heads[signalled().overhead]["visible_box"] == pytest.approx(corners, abs=3)
    back = heads[signalled().turned_away]
    assert (back["kind"], back["colours"], back["readable"]) == ("pedestrian", ["red"], False)


def test_an_arrow_tagged_straight_is_not_a_round_lens(scene):
    lit = [
        (look(scene, aspect)[0]["rgb"][..., 1] > 200) & (look(scene, 0)[0]["rgb"][..., 1] < 100)
        for aspect in (Aspect.UP_ARROW, Aspect.LEFT_ARROW)
    ]
    assert lit[0].sum() == pytest.approx(lit[1].sum(), rel=0.25)


def test_a_head_whose_lit_lens_is_hidden_is_not_readable(scene):
    wall = actor(45, -1.65, size=(3, 3, 9))  # It hides the right of the three columns.
    for aspect, is_readable in ((Aspect.RED, False), (Aspect.GREEN, True)):
        head = look(scene, aspect, wall)[1][signalled().overhead]
        assert head["readable"] is is_readable
        assert head["visible_fraction"] == pytest.approx(2 / 3, abs=0.1)
    assert signalled().overhead not in look(scene, Aspect.RED, actor(45, 0, size=(3, 3, 9)))[1]


def test_a_flashing_head_is_dark_for_half_of_the_time(scene):
    for time_ns, colours in ((0, ["amber"]), (600_000_000, [])):
        head = look(scene, Aspect.AMBER | Aspect.FLASHING, time_ns=time_ns)[1][signalled().overhead]
        assert (head["colours"], head["flashing"]) == (colours, True)


def test_lights_are_labelled_through_a_distorting_lens_and_with_rgb_alone():
    scenes = [rig(distortion=[-0.5, 0, 0, 0, 0], **more) for more in ({}, {"outputs": ["rgb"]})]
    (frame, heads), (_, same) = (look(scene, Aspect.RED) for scene in scenes)
    assert heads == same
    assert sum(head["pixels"] for head in heads.values()) == (frame["semantic"] == 9).sum() > 0


def test_an_actors_mask_is_its_pixels_in_the_instance_image(scene):
    snapshot, camera = scene
    frame = camera.read([among(snapshot, actor(50, 1), actor(40, 0, size=(2, 1, 1), number=4))])
    objects = camera.labels(frame)["objects"]
    assert [bool(entry["pixels"]) for entry in objects] == [True, True]
    for entry in objects:
        whole = np.zeros((480, 640), bool)
        whole[window(entry["visible_box"])] = mask_of(entry["mask"], entry["visible_box"])
        assert np.array_equal(whole, frame["instance"] == entry["id"])


def test_runs_go_down_the_columns_and_begin_with_those_that_are_off():
    assert run_lengths(np.array([[1, 0, 1], [1, 0, 0]], bool)) == [0, 2, 2, 1, 1]
