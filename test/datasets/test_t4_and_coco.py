"""T4 and COCO, of a parked ego that faces a truck and a red light with a green arrow."""

import base64
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.spatial.transform import Rotation
from signalled import signalled
from tiny import done, parked

from awsim_py.core.errors import InputError
from awsim_py.core.labels import Label
from awsim_py.core.schema import read_yaml_mapping
from awsim_py.datasets.formats.coco import CocoExporter
from awsim_py.datasets.formats.objects_2d import light_state, objects_in
from awsim_py.datasets.formats.reading import Recorded
from awsim_py.datasets.formats.t4 import T4Exporter

RELEASED = Path(__file__).parents[1] / "released/format_1"
CREDIT = "© Some contributors"
LIDAR = {"kind": "lidar", "pattern": {"channels": 32, "step_deg": 1}}
CAMERA = {"kind": "camera", "frame_id": "eye", "width": 320, "height": 240, "quality": "fast"}


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    """Two recordings, `a` and `b`. The truck's back is 12 m ahead of the ego, and 4 m right."""
    folder = tmp_path_factory.mktemp("drives")
    truck = {"kind": "truck", "at": {"x": 40, "y": -4, "yaw_deg": 0}, "size": [6, 2, 3]}
    config = parked(
        folder,
        map="signalled.osm",
        duration=0.3,
        ego={"start": [25, 0, 0]},
        traffic={"signals": {"forced": {signalled().light: "red+right_arrow"}}},
        scenario={"actors": {"truck": truck}},
        frames={
            "mast": {"z": 2, "yaw_rad": 1},
            "nose": {"x": 4, "z": 0.6},
            "eye": {"z": 2, "roll_rad": -np.pi / 2, "yaw_rad": -np.pi / 2},
        },
        sensors={
            "lidar_top": LIDAR | {"frame_id": "mast"},
            "lidar_front": LIDAR | {"frame_id": "nose", "topic": "/front"},
            "camera": CAMERA
            | {"horizontal_fov_deg": 50, "outputs": ["rgb", "semantic", "instance"]},
        },
    )
    shutil.copy(signalled().path, folder / "signalled.osm")
    done("record", "--config", config, "--out", folder / "a")
    shutil.copytree(folder / "a", folder / "b")
    (folder / "b/ATTRIBUTION.txt").write_text(CREDIT + "\n", "utf-8")
    return folder


def export(drives, layout):
    arguments = "--format", layout, "--split", "train=50,val=50", "--out", drives / layout
    done("export", drives / "a", drives / "b", *arguments)
    return drives / layout


@pytest.fixture(scope="module")
def t4(drives):
    return export(drives, "t4")


@pytest.fixture(scope="module")
def coco(drives):
    return export(drives, "coco")


def tables_of(folder):
    """Each table's rows by their tokens."""
    return {
        path.stem: {row["token"]: row for row in json.loads(path.read_text())}
        for path in (folder / "annotation").glob("*.json")
    }


def first_picture(drives):
    return next(Recorded(drives / "a").pictures())


@pytest.mark.slow
def test_coco_scores_its_own_truth_at_one(coco):
    for split in ("train", "val"):
        truth = COCO(coco / f"annotations/instances_{split}.json")
        assert len(truth.imgs) == 3
        for image in truth.imgs.values():
            assert Image.open(coco / image["file_name"]).size == (image["width"], image["height"])
        for kind in ("bbox", "segm"):
            found = truth.loadRes([row | {"score": 1.0} for row in truth.anns.values()])
            scoring = COCOeval(truth, found, kind)
            for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
                step()
            assert scoring.stats[0] == pytest.approx(1)


@pytest.mark.slow
def test_cocos_masks_are_the_rendered_pixels_and_its_boxes_fit_them(coco, drives):
    truth, picture = COCO(coco / "annotations/instances_val.json"), first_picture(drives)
    rows = {truth.cats[row["category_id"]]["name"]: row for row in truth.imgToAnns[1]}
    assert rows.keys() == {"truck", "traffic_light", "pedestrian_traffic_light"}
    masks = {name: truth.annToMask(row) for name, row in rows.items()}
    assert np.array_equal(masks.pop("truck"), picture.pixels("instance") > 0)
    assert np.array_equal(sum(masks.values()), picture.pixels("semantic") == Label.TRAFFIC_LIGHT)
    for row in rows.values():
        assert coco_masks.toBbox(row["segmentation"]).tolist() == row["bbox"]
        assert coco_masks.area(row["segmentation"]) == row["area"]
    light = rows["traffic_light"]["attributes"]
    assert (light["state"], light["colours"], light["arrows"]) == ("red_right", ["red"], ["right"])


@pytest.mark.slow
def test_t4_has_a_dataset_for_each_episode_with_its_bag_and_map(t4, drives):
    splits = read_yaml_mapping(t4 / "splits_3d.yaml")
    assert sorted(splits["train"] + splits["val"]) == ["a/0", "b/0"]
    for name in ("a", "b"):
        folder = t4 / name / "0"
        assert list((folder / "map/pointcloud_map.pcd").glob("*.pcd"))
        assert len(list(Recorded(folder / "input_bag").pictures())) == 3
        tables = tables_of(folder)
        assert all((folder / row["filename"]).is_file() for row in tables["sample_data"].values())
        for rows in tables.values():
            for key, value in (pair for row in rows.values() for pair in row.items()):
                if value and (table := key.removesuffix("_token")) in tables:
                    assert value in tables[table]
        ways = {row["primitive_id"] for row in tables["traffic_light"].values()}
        assert ways == {str(signalled().overhead), str(signalled().turned_away)}
        text = (folder / "map/lanelet2_map.osm").read_text()
        assert all(f'<way id="{way}"' in text for way in ways)
    assert not tables_of(t4 / "a/0")["sample"].keys() & tables_of(t4 / "b/0")["sample"].keys()


@pytest.mark.slow
def test_t4s_cloud_joins_the_lidars_in_base_link_and_its_box_holds_its_points(t4, drives):
    tables = tables_of(t4 / "a/0")
    box = next(iter(tables["sample_annotation"].values()))
    assert box["translation"] == pytest.approx([40, -4, 1.5], abs=0.2)
    assert box["size"] == pytest.approx([2, 6, 3], abs=0.03)
    data = next(
        row
        for row in tables["sample_data"].values()
        if row["timestamp"] == tables["sample"][box["sample_token"]]["timestamp"]
        and "LIDAR_CONCAT" in row["filename"]
    )
    points = np.fromfile(t4 / "a/0" / data["filename"], "<f4").reshape(-1, 5)[:, :3]
    moment = next(each for each in Recorded(drives / "a").moments() if "camera" in each)
    scans = [moment[name] for name in ("lidar_top", "lidar_front")]
    assert len(points) == sum(len(scan.table("cloud")) for scan in scans)
    ego = tables["ego_pose"][data["ego_pose_token"]]
    points = Rotation.from_quat(np.roll(ego["rotation"], -1)).apply(points) + ego["translation"]
    inside = (np.abs(points - box["translation"]) <= np.take(box["size"], [1, 0, 2]) / 2).all(
        axis=1
    )
    assert inside.sum() == pytest.approx(box["num_lidar_pts"], abs=2)
    assert inside.sum() == pytest.approx(
        sum(s.labels["objects"][0]["points"] for s in scans), abs=5
    )
    assert inside.sum() > 50


@pytest.mark.slow
def test_t4s_2d_labels_have_autowares_names_and_the_3d_instances(t4, drives):
    tables = tables_of(t4 / "a/0")
    rows = {
        tables["category"][row["category_token"]]["name"]: row
        for row in tables["object_ann"].values()
    }
    assert rows.keys() == {"truck", "red_right", "crosswalk_unknown"}
    truck = rows["truck"]
    assert {row["instance_token"] for row in tables["sample_annotation"].values()} == {
        truck["instance_token"]
    }
    mask = coco_masks.decode(truck["mask"] | {"counts": base64.b64decode(truck["mask"]["counts"])})
    assert np.array_equal(mask, first_picture(drives).pixels("instance") > 0)
    y, x = np.nonzero(mask)
    assert truck["bbox"] == [x.min(), y.min(), x.max() + 1, y.max() + 1]


@pytest.mark.slow
def test_the_parts_that_are_passed_on_alone_carry_their_maps_credit(t4, coco):
    assert (t4 / "b/0/input_bag/ATTRIBUTION.txt").read_text("utf-8") == CREDIT + "\n"
    files = [json.loads(path.read_text()) for path in coco.glob("annotations/*")]
    credits = {file["images"][0]["episode"]: file["info"].get("contributor") for file in files}
    assert credits == {"a": None, "b": CREDIT}


@pytest.mark.slow
def test_t4_goes_without_a_map_that_has_gone(drives, tmp_path, caplog):
    recorded = Recorded(drives / "a")
    recorded.settings["map"] = str(tmp_path / "gone.osm")
    assert T4Exporter().export(recorded, tmp_path) == 2
    assert "It has no map" in caplog.text
    assert not tables_of(tmp_path)["traffic_light"]


def test_a_released_recording_exports_with_a_note_of_what_it_lacks(tmp_path, caplog):
    assert CocoExporter().export(Recorded(RELEASED), tmp_path) > 0
    assert "camera has no traffic lights, as version 0.1.0 recorded it" in caplog.text


@pytest.mark.slow
def test_without_masks_in_its_labels_a_picture_takes_them_from_its_instance_image(drives):
    picture = first_picture(drives)
    truck = objects_in(picture)[0]
    del picture.labels["traffic_lights"], picture.labels["objects"][0]["mask"]
    assert [each.mask for each in objects_in(picture)] == [truck.mask]
    del picture.parts["instance"]
    assert [(each.corners, each.mask) for each in objects_in(picture)] == [(truck.corners, None)]


def test_coco_needs_a_camera_and_no_lidar(tmp_path):
    recorded = Recorded(RELEASED)
    recorded.lidars.clear()
    assert CocoExporter().export(recorded, tmp_path) > 0
    recorded.cameras.clear()
    with pytest.raises(InputError, match="no labelled camera"):
        CocoExporter().check(recorded)


@pytest.mark.parametrize(
    ("kind", "colours", "arrows", "state"),
    [
        ("vehicle", ["amber"], [], "yellow"),
        ("vehicle", ["red"], ["left", "up", "right"], "red_straight_left_right"),
        ("vehicle", ["red"], ["up_left"], "red_leftdiagonal"),
        ("vehicle", [], ["left"], "green_left"),
        ("vehicle", ["red", "amber"], [], "unknown"),
        ("vehicle", ["red"], ["down"], "unknown"),
        ("pedestrian", ["green"], [], "crosswalk_green"),
        ("pedestrian", [], [], "crosswalk_unknown"),
    ],
)
def test_states_have_the_names_of_autowares_classifiers(kind, colours, arrows, state):
    entry = {"kind": kind, "colours": colours, "arrows": arrows, "readable": True}
    assert light_state(entry) == state
    assert light_state(entry | {"readable": False}).endswith("unknown")
