"""Labels, exports and summaries of one drive round a building on a roundabout."""

import json
import shutil
from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest
import shapely
import trimesh
from harness import CLOUD, ODOMETRY, awsim_py, record, stamp_ns, xyz, xyzw
from networks import roundabout
from PIL import Image
from scipy.spatial.transform import Rotation, Slerp

from awsim_py.datasets.folders import staged

NAME = "<b>drive & é"
BUILDING_M = 15.0
ON_A_FACE_M = 0.01
SCANS, TAGS = "/awsim/labels/lidar_top/objects", "/awsim/labels/lidar_top/points"
PICTURES = "/awsim/labels/camera/objects"


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    trimesh.creation.box((BUILDING_M, BUILDING_M, 20)).export(folder / "block.ply")
    settings = {
        "map": str(roundabout(True)),
        "duration": 10,
        "noise": False,
        "traffic": {"npcs": 14, "pedestrians": 6},
        "ego": {"start": [-32, 2, 0]},
        "world": {"meshes": {"block": {"file": "block.ply", "label": "building"}}},
        "sensors": {"camera": {"width": 320, "height": 180, "horizontal_fov_deg": 100}},
    }
    settings["sensors"]["camera"]["outputs"] = ["rgb", "semantic", "instance"]
    (folder / "drive.yaml").write_text(json.dumps(settings))
    return folder / NAME, record(folder / NAME, "--config", folder / "drive.yaml")


def exported(drive, layout, folder):
    result = awsim_py("export", drive[0], "--format", layout, "--out", folder)
    assert result.returncode == 0, result.stderr
    return folder


def table(cloud):
    types = {2: "u1", 4: "<u2", 6: "<u4", 7: "<f4"}
    columns = [(field.name, types[field.datatype], field.offset) for field in cloud.fields]
    layout = dict(zip(("names", "formats", "offsets"), zip(*columns, strict=True), strict=True))
    return np.frombuffer(cloud.data, np.dtype(layout | {"itemsize": cloud.point_step}))


def scans(topics):
    """Each scan's labels, ids, times, and points and origins in the map, by the true odometry."""
    poses = [message.pose.pose for message in topics[ODOMETRY].values()]
    stamps = np.array([stamp_ns(message) for message in topics[ODOMETRY].values()]) / 1e9
    turn_at = Slerp(stamps, Rotation.from_quat([xyzw(pose.orientation) for pose in poses]))
    places = np.array([xyz(pose.position) for pose in poses])
    for time_ns, cloud in list(topics[CLOUD].items())[1:]:
        labels, points = json.loads(topics[SCANS][time_ns].data), table(cloud)
        assert labels["stamp_ns"] == stamp_ns(cloud)
        times = points["time_stamp"] / 1e9
        moments = times + stamp_ns(cloud) / 1e9
        ego = np.column_stack([np.interp(moments, stamps, axis) for axis in places.T])
        mount, turns = labels["mount"], turn_at(moments)
        on_ego = Rotation.from_quat(mount[3:]).apply(np.column_stack([points[a] for a in "xyz"]))
        ids = table(topics[TAGS][time_ns])["instance_id"]
        origins = ego + turns.apply(mount[:3])
        yield labels, ids, times, origins + turns.apply(on_ego), origins


@pytest.mark.slow
def test_points_lie_in_their_moving_boxes_while_the_ego_turns(drive):
    rates = [abs(message.twist.twist.angular.z) for message in drive[1][ODOMETRY].values()]
    assert max(rates) > 0.15
    inside, total, moving = Counter(), Counter(), set()
    for labels, ids, times, points, _ in scans(drive[1]):
        for entry in labels["objects"]:
            own = ids == entry["id"]
            assert (entry["points"], entry["hidden"]) == (own.sum(), not own.any())
            if own.any():
                away = points[own] - entry["centre"] - np.outer(times[own], entry["velocity"])
                angles = entry["rpy"] + np.outer(times[own], (0, 0, entry["yaw_rate"]))
                local = Rotation.from_euler("xyz", angles).inv().apply(away)
                fits = np.abs(local) <= np.array(entry["size"]) / 2 + ON_A_FACE_M
                inside[entry["id"]] += fits.all(axis=1).sum()
                total[entry["id"]] += own.sum()
                moving |= {entry["id"]} if np.linalg.norm(entry["velocity"]) > 3 else set()
    shares = {number: inside[number] / count for number, count in total.items()}
    print(f"least share in its box: {min(shares.values()):.4f} of {len(shares)} actors")
    assert len(moving) >= 5
    assert min(shares.values()) >= 0.99, shares


@pytest.mark.slow
def test_a_car_behind_the_building_has_no_points_and_no_pixels(drive):
    core = shapely.box(*[-BUILDING_M / 2 + 1] * 2, *[BUILDING_M / 2 - 1] * 2)
    pictures = [json.loads(message.data) for message in drive[1][PICTURES].values()]
    pictures = {picture["stamp_ns"]: picture["objects"] for picture in pictures}
    behind, in_view = 0, 0
    for labels, _, _, _, origins in scans(drive[1]):
        for entry, seen in zip(labels["objects"], pictures[labels["stamp_ns"]], strict=True):
            outline = shapely.Point(entry["centre"][:2]).buffer(entry["size"][0] * 0.6, 2)
            sights = [shapely.LineString([origins[0, :2], end]) for end in outline.exterior.coords]
            if shapely.intersects(core, sights).all():
                assert (entry["points"], entry["hidden"]) == (0, True)
                assert (seen["pixels"], seen["hidden"], seen["visible_fraction"]) == (0, True, 0)
                behind, in_view = behind + 1, in_view + (seen["box"] is not None)
    assert behind > 20
    assert in_view


@pytest.mark.slow
def test_kittis_boxes_enclose_their_pixels_and_points(drive, tmp_path):
    folder = exported(drive, "kitti", tmp_path / "kitti")
    pictures = [json.loads(message.data) for message in drive[1][PICTURES].values()]
    pictures = {picture["stamp_ns"]: picture["objects"] for picture in pictures}
    first = min(pictures.keys() & map(stamp_ns, drive[1][CLOUD].values()))
    times, checked = np.loadtxt(folder / "sequences/00/times.txt"), 0
    for number, time_s in enumerate(times):
        text = (folder / f"training/calib/{number:06d}.txt").read_text()
        calibration = {
            line.split(":")[0]: np.array(line.split()[1:], float).reshape(3, -1)
            for line in text.splitlines()
        }
        ids = np.array(Image.open(folder / f"training/instance/{number:06d}.png"))
        points = np.fromfile(folder / f"training/velodyne/{number:06d}.bin", "<f4").reshape(-1, 4)
        tags = np.fromfile(folder / f"sequences/00/labels/{number:06d}.label", "<u4") >> 16
        points = np.insert(points[:, :3], 3, 1, axis=1) @ calibration["Tr_velo_to_cam"].T
        lines = (folder / f"training/label_2/{number:06d}.txt").read_text().splitlines()
        seen = [row for row in pictures[first + round(time_s * 1e3) * 10**6] if not row["hidden"]]
        assert {entry["id"] for entry in seen} == set(np.unique(ids)) - {0}
        for line, entry in zip(lines, seen, strict=True):
            *box, height, width, length, x, y, z, yaw = map(float, line.split()[4:])
            turn, size = Rotation.from_euler("y", yaw), np.array([length, height, width])
            local = turn.inv().apply(points[tags == entry["id"]] - (x, y - height / 2, z))
            assert (np.abs(local) < size / 2 + 0.05).all()
            corners = turn.apply((np.indices((2, 2, 2)).reshape(3, -1).T - (0.5, 1, 0.5)) * size)
            projected = np.insert(np.add(corners, (x, y, z)), 3, 1, axis=1) @ calibration["P2"].T
            pixels = np.argwhere(ids == entry["id"])[:, ::-1]
            assert ((pixels >= box[:2]) & (pixels <= box[2:])).all()
            if projected[:, 2].min() > 0.1:
                outline = shapely.MultiPoint(projected[:, :2] / projected[:, 2:]).convex_hull
                assert shapely.contains_xy(outline.buffer(0.5), pixels).all()
                checked += 1
    assert checked > 50
    poses = np.loadtxt(folder / "poses/00.txt").reshape(len(times), 3, 4)
    assert poses[0] == pytest.approx(np.eye(3, 4), abs=1e-9)
    summary = json.loads((drive[0] / "summary.json").read_text())
    metres = np.linalg.norm(np.diff(poses[:, :, 3], axis=0), axis=1).sum()
    assert metres == pytest.approx(summary["distance_m"], rel=0.1)


@pytest.mark.slow
def test_nuscenes_tables_link_up_and_count_the_points_in_each_box(drive, tmp_path):
    folder = exported(drive, "nuscenes", tmp_path / "nuscenes")
    tables = {
        path.stem: {row["token"]: row for row in json.loads(path.read_text())}
        for path in (folder / "v1.0-mini").iterdir()
    }
    assert len(tables) == 14
    for name, rows in tables.items():
        assert rows
        for token, row in rows.items():
            for key, value in row.items():
                if key.removesuffix("_token") in tables and key.endswith("_token"):
                    assert value in tables[key.removesuffix("_token")]
            assert not row.get("next") or tables[name][row["next"]]["prev"] == token
            assert "filename" not in row or (folder / row["filename"]).is_file()

    def placed(points, row, back=False):
        turn = Rotation.from_quat(np.roll(row["rotation"], -1))
        place = np.array(row["translation"])
        return turn.inv().apply(points - place) if back else turn.apply(points) + place

    counted = 0
    for token, labels in tables["lidarseg"].items():
        data = tables["sample_data"][token]
        points = np.fromfile(folder / data["filename"], "<f4").reshape(-1, 5)[:, :3]
        assert (folder / labels["filename"]).stat().st_size == len(points)
        points = placed(points, tables["calibrated_sensor"][data["calibrated_sensor_token"]])
        points = placed(points, tables["ego_pose"][data["ego_pose_token"]])
        for box in tables["sample_annotation"].values():
            if box["sample_token"] == data["sample_token"]:
                half = np.take(box["size"], (1, 0, 2)) / 2
                count = (np.abs(placed(points, box, True)) <= half).all(axis=1).sum()
                assert count == pytest.approx(box["num_lidar_pts"], abs=1)
                counted += count
    assert len(tables["sample"]) == 20
    assert counted > 1000


@pytest.mark.slow
def test_the_summary_counts_the_bag_and_keeps_names_as_text(drive):
    summary = json.loads((drive[0] / "summary.json").read_text())
    for topic, row in summary["messages"].items():
        assert row["count"] == len(drive[1].get(topic, ()))
        assert row["expected"] in (None, row["count"]), topic
    objects = [json.loads(message.data)["objects"] for message in drive[1][SCANS].values()]
    classes = {entry["id"]: entry["class"] for entries in objects for entry in entries}
    assert summary["actors_by_class"] == Counter(classes.values())
    assert (summary["collisions"], summary["stopped_early"]) == ([], False)

    page, tags, texts = HTMLParser(), [], []
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = texts.append
    page.feed((drive[0] / "summary.html").read_text())
    assert NAME in texts
    assert not {"b", "script", "link"} & {tag for tag, _ in tags}
    sources = [attributes["src"] for _, attributes in tags if "src" in attributes]
    assert len(sources) >= 4
    assert all(source.startswith("data:image/jpeg") for source in sources)


@pytest.mark.slow
def test_export_names_what_a_recording_lacks_and_leaves_nothing(drive, tmp_path):
    record(tmp_path / "bag", "--map", roundabout(True), "--duration", 0.3, "--without", "camera")
    result = awsim_py("export", tmp_path / "bag", "--format", "kitti", "--out", tmp_path / "out")
    assert result.returncode == 2
    assert "`--without camera`" in result.stderr
    assert not list(tmp_path.glob("out/*"))

    newer = shutil.copytree(tmp_path / "bag", tmp_path / "newer") / "metadata.yaml"
    newer.write_text(newer.read_text().replace("awsim_py_format: '1'", "awsim_py_format: '2'"))
    for source, words in ((newer.parent, "has the format 2"), (tmp_path, "is no recording")):
        assert (
            words in awsim_py("export", source, "--format=kitti", "--out", tmp_path / "out").stderr
        )


def test_an_interrupted_export_leaves_no_file(tmp_path):
    def interrupted():
        with staged(tmp_path / "out") as scratch:
            (scratch / "table.json").write_text("[")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert not list(tmp_path.glob("out/*"))
