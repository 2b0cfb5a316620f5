"""One dataset from a batch and a recording: its splits, its page, and an export that is killed."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
import shapely
from harness import DEADLINE_S, awsim_py
from PIL import Image
from scipy.spatial.transform import Rotation
from tiny import done, parked

from awsim_py import InputError
from awsim_py.datasets.export.job import splits_of
from awsim_py.datasets.export.sources import find_sources
from awsim_py.datasets.export.splits import Splitter
from awsim_py.datasets.export.workshop import Workshop
from awsim_py.datasets.formats.kitti import KittiExporter

pytestmark = pytest.mark.slow

CREDIT = "© <i>Some</i> contributors"
CAMERA = {"kind": "camera", "frame_id": "eye", "width": 320, "height": 180}
CAMERA |= {"outputs": ["rgb", "instance"], "quality": "fast"}
SCENE = {
    "duration": 0.7,
    "noise": True,
    "ego": {"driver": "autopilot"},
    "frames": {"mast": {"z": 2}, "eye": {"z": 2, "roll_rad": -np.pi / 2, "yaw_rad": -np.pi / 2}},
    "sensors": {
        "lidar_top": {"kind": "lidar", "frame_id": "mast", "model": "VelodyneHDL32E"},
        "camera": CAMERA | {"distortion": [-0.12, 0.02, 0.002, 0, 0]},
        "pinhole": CAMERA | {"namespace": "/pinhole"},
    },
    "scenario": {
        "actors": {
            "truck": {"kind": "truck", "at": {"x": 32, "y": 0}, "size": [6, 2.5, 3.5]},
            # Beyond x = 39, where the beam that passes under the truck meets the road.
            "hidden": {"kind": "pedestrian", "at": {"x": 43, "y": 0}},
            "aside": {"kind": "car", "at": {"x": 20, "y": 7}},
        }
    },
}
KILLED = """
import os, pathlib, signal, sys
from awsim_py.datasets.export.job import Export
from awsim_py.datasets.export.sources import find_sources
from awsim_py.datasets.export.splits import Splitter
from awsim_py.datasets.formats.kitti import KittiExporter

class Fatal(KittiExporter):
    def export_episode(self, recorded, folder):
        count = super().export_episode(recorded, folder)
        if recorded.name == "c":
            os.kill(os.getppid(), signal.SIGKILL)
            signal.pause()
        return count

batch, out = map(pathlib.Path, sys.argv[1:])
job = Export("kitti", Fatal(), find_sources([batch], Fatal()), Splitter({"train": 1}))
job.run(out, 1, lambda steps, _: steps)
"""


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    """Three copies of one drive, and an episode that failed."""
    folder = tmp_path_factory.mktemp("many")
    done("record", "--config", parked(folder, **SCENE), "--out", folder / "<b> é")
    for name in "abc":
        shutil.copytree(folder / "<b> é", folder / "batch" / name, copy_function=os.link)
    (folder / "batch/b/ATTRIBUTION.txt").write_text(CREDIT + "\n", "utf-8")
    rows = [{"name": name, "status": "done" if name < "d" else "failed"} for name in "abcd"]
    (folder / "batch/manifest.json").write_text(json.dumps({"format": 1, "episodes": rows}))
    return folder / "batch"


@pytest.fixture(scope="module")
def nuscenes(batch):
    out, sources = batch.parent / "<u>set", (batch, batch.parent / "<b> é", batch / "a")
    log = done("export", *sources, "--format=nuscenes", "--split=train=80,val=20", "--out", out)
    assert "1 of its 4 episodes are left out" in log
    tables = {path.stem: json.loads(path.read_text()) for path in out.glob("v1.0-trainval/*")}
    return out, tables


@pytest.fixture(scope="module")
def kitti(batch):
    """It is killed in its third episode, and then goes on."""
    out = batch.parent / "kitti"
    command = [sys.executable, "-c", KILLED, batch, out]
    killed = subprocess.run(command, capture_output=True, timeout=DEADLINE_S, check=False)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert [path.name for path in out.iterdir()] == ["unfinished-export"]
    log = done("export", batch, "--format=kitti", "--split=train=34,val=33,test=33", "--out", out)
    assert "2 of 3 episodes are done already" in log
    return out


def by_token(rows):
    return {row["token"]: row for row in rows}


def test_scenes_have_the_devkits_names_and_follow_each_other_in_time(nuscenes):
    out, tables = nuscenes
    rows = json.loads((out / "dataset.json").read_text())["episodes"]
    assert [row["name"] for row in rows] == ["a", "b", "b_é", "c"]
    names = {"train": ["0001", "0002", "0004"], "val": ["0003", "0012", "0013"]}
    wanted = [f"scene-{names[row['split']].pop(0)}" for row in rows]
    assert [scene["name"] for scene in tables["scene"]] == wanted
    assert "scene-0003" in tables["splits"]["all_val"]
    for name in tables.keys() - {"splits"}:
        assert len(by_token(tables[name])) == len(tables[name]), name
    hours = [divmod(row["timestamp"], 3600 * 10**6) for row in tables["sample"]]
    assert hours == [(hour, rest) for hour in (1, 2, 3, 4) for rest in (100_000, 600_000)]
    assert all((out / row["filename"]).is_file() for row in tables["sample_data"] + tables["map"])
    assert len(list(out.glob("lidarseg/v1.0-trainval/*"))) == len(tables["lidarseg"]) == 8


def test_the_ego_is_on_its_lane_and_on_the_can_bus(nuscenes):
    out, tables = nuscenes
    scene = tables["scene"][-1]
    log = by_token(tables["log"])[scene["log_token"]]
    stamp = by_token(tables["sample"])[scene["last_sample_token"]]["timestamp"]
    ego = next(row["translation"] for row in tables["ego_pose"] if row["timestamp"] == stamp)
    assert np.add(ego, log["map_origin"]) == pytest.approx([10.1, 0, 0], abs=0.2)
    assert stamp + log["time_origin"] == 600_000
    poses = json.loads((out / f"can_bus/{scene['name']}_pose.json").read_text())
    assert next(row["pos"] for row in poses if row["utime"] == stamp) == pytest.approx(
        ego, abs=1e-4
    )
    layers = json.loads((out / f"maps/expansion/{log['location']}.json").read_text())
    outline = shapely.MultiPoint([(row["x"], row["y"]) for row in layers["node"]]).envelope
    assert outline.centroid.coords[0] == pytest.approx((ego[0] + 19.9, ego[1]), abs=0.2)
    mask = next(row for row in tables["map"] if log["token"] in row["log_tokens"])
    pixels = np.array(Image.open(out / mask["filename"]))[::-1]
    assert [pixels[round(10 * (ego[1] + y)), round(10 * ego[0])] for y in (0, 5)] == [255, 0]


def test_only_what_has_a_point_has_a_box(nuscenes):
    boxes = nuscenes[1]["sample_annotation"]
    assert len(boxes) == 2 * 8
    assert min(box["num_lidar_pts"] for box in boxes) > 0


def test_the_page_counts_what_was_exported_and_keeps_names_as_text(nuscenes):
    out, page, tags, texts = nuscenes[0], HTMLParser(), [], []
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = texts.append
    page.feed((out / "index.html").read_text("utf-8"))
    assert {"<u>set", CREDIT} <= set(texts)
    assert not {"u", "i", "script", "link"} & {tag for tag, _ in tags}
    totals = {"vehicle.truck": "8", "10 to 20 m": "8", "20 to 30 m": "8", "clear": "8"}
    assert {name: texts[texts.index(name) + 3] for name in totals} == totals
    sources = [attributes["src"][:15] for _, attributes in tags if "src" in attributes]
    assert sources == ["data:image/jpeg"] * 4
    assert (out / "ATTRIBUTION.txt").read_text("utf-8") == CREDIT + "\n"


def test_a_distorted_camera_is_exported_as_its_pinhole_twin_sees(nuscenes):
    bent, straight = (
        np.array(Image.open(min(nuscenes[0].glob(f"samples/{channel}/*"))), float)
        for channel in ("CAM_FRONT", "CAM_PINHOLE")
    )
    errors = [np.abs(np.roll(bent, shift, 1) - straight).mean() for shift in (-1, 0, 1)]
    assert errors[1] < min(errors[0], errors[2], 3)


def test_kitti_numbers_its_frames_through_and_lists_each_split(kitti):
    lists = {path.stem: path.read_text().split() for path in kitti.glob("ImageSets/*")}
    assert lists["trainval"] == sorted(lists["train"] + lists["val"])
    assert (len(lists["train"]), len(lists["val"]), len(lists["test"])) == (6, 6, 6)
    for part, split in (("training", "trainval"), ("testing", "test")):
        for kind in ("calib", "image_2", "label_2", "velodyne"):
            assert sorted(path.stem for path in kitti.glob(f"{part}/{kind}/*")) == lists[split]
    assert [len(np.loadtxt(path)) for path in kitti.glob("poses/*")] == [6] * 3
    assert not list(kitti.glob("unfinished*"))


def test_kittis_boxes_hold_their_noisy_points_and_their_rectified_pixels(kitti):
    text = (kitti / "training/calib/000000.txt").read_text()
    matrices = {line.split(":")[0]: np.array(line.split()[1:], float) for line in text.splitlines()}
    points = np.fromfile(kitti / "training/velodyne/000000.bin", "<f4").reshape(-1, 4)[:, :3]
    points = np.insert(points, 3, 1, axis=1) @ matrices["Tr_velo_to_cam"].reshape(3, 4).T
    tags = np.fromfile(kitti / "sequences/00/labels/000000.label", "<u4") >> 16
    ids = np.array(Image.open(kitti / "training/instance/000000.png"))
    lines = (kitti / "training/label_2/000000.txt").read_text().splitlines()
    assert len(lines) == 2
    for number, line in zip(np.unique(ids)[1:], lines, strict=True):
        *box, height, width, length, x, y, z, yaw = map(float, line.split()[4:])
        own = points[tags == number]
        local = Rotation.from_euler("y", yaw).inv().apply(own - (x, y - height / 2, z))
        assert (np.abs(local) <= np.array([length, height, width]) / 2).all(axis=1).mean() > 0.99
        pixels = np.argwhere(ids == number)[:, ::-1]
        assert box == pytest.approx([*pixels.min(axis=0), *pixels.max(axis=0)], abs=1)
        seen = np.insert(own, 3, 1, axis=1) @ matrices["P2"].reshape(3, 4).T
        columns, rows = (seen[:, :2] / seen[:, 2:]).round().astype(int).T
        assert (ids[rows, columns] == number).mean() > 0.9


def test_a_finished_dataset_is_never_overwritten(batch, kitti):
    before = sorted(kitti.rglob("*"))
    result = awsim_py("export", batch, "--format=nuscenes", "--out", kitti)
    assert (result.returncode, "never overwritten" in result.stderr) == (2, True)
    assert sorted(kitti.rglob("*")) == before


def test_recordings_of_one_name_are_told_apart(batch, tmp_path):
    shutil.copytree(batch / "a", tmp_path / "A")
    sources = find_sources([batch / "a", tmp_path / "A"], KittiExporter())
    assert [source.name for source in sources] == ["a", "A-2"]


def test_recordings_of_one_name_keep_their_splits_when_another_comes_first(batch, tmp_path):
    folders = [tmp_path / f"day{day}/drive" for day in range(4)]
    for seed, folder in zip((9, 1, 2, 2), folders, strict=True):
        file = shutil.copytree(batch / "a", folder) / "settings.yaml"
        file.write_text(re.sub("(?m)^seed: .*", f"seed: {seed}", file.read_text()))
    before, after = (find_sources(folders[first:], KittiExporter()) for first in (1, 0))
    assert len({source.key for source in after}) == 4
    assert [source.key for source in after[1:]] == [source.key for source in before]
    for seed in range(20):
        # With both splits settled, each of the others goes by its own draw.
        splitter = Splitter({"train": 0.5, "val": 0.5}, seed, kept={"t": "train", "v": "val"})
        settled = [replace(before[0], name=key, key=key) for key in "tv"]
        was, now = (list(splitter.assign(settled + each).values()) for each in (before, after))
        assert was[-3:] == now[-3:]
        assert now[-1] == now[-2]


def test_an_export_keeps_the_splits_that_its_index_has(batch, kitti):
    rows = json.loads((kitti / "dataset.json").read_text())["episodes"]
    splitter = Splitter({"train": 1}, kept=splits_of(kitti))
    splits = splitter.assign(find_sources([batch], KittiExporter()))
    assert splits == {row["name"]: row["split"] for row in rows}


def test_an_unfinished_export_is_kept_from_a_second_and_from_the_users_files(tmp_path):
    with Workshop(tmp_path).open(), pytest.raises(InputError, match="another export"):
        Workshop(tmp_path).open().__enter__()
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"holds index\.html"):
        Workshop(tmp_path).open().__enter__()
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_damaged_recording_is_named_and_leaves_nothing(batch, tmp_path):
    (bag,) = shutil.copytree(batch / "a", tmp_path / "cut").glob("*.mcap")
    os.truncate(bag, 1000)
    result = awsim_py(
        "export", bag.parent, "--format=kitti", "--split=val=100", "--out", tmp_path / "out"
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "cut: is damaged" in result.stderr
    assert not list(tmp_path.glob("out/*"))


def test_an_export_that_stops_while_it_moves_its_files_out_goes_on(tmp_path):
    def assemble(obstacle):
        with (workshop := Workshop(tmp_path)).open(), workshop.assembly() as folder:
            (folder / "tables").mkdir()
            (folder / "dataset.json").touch()
            obstacle()

    with pytest.raises(IsADirectoryError):
        assemble((tmp_path / "dataset.json").mkdir)
    assert (tmp_path / "tables").exists()
    (tmp_path / "dataset.json").rmdir()
    assemble(lambda: None)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dataset.json", "tables"]
