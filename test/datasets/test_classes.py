"""Two-wheelers, children and parked cars have their own classes in labels, messages and exports."""

import json

import numpy as np
import pytest
from harness import OBJECTS, record
from networks import roads
from rigs import actor, among, on_plain, sensor
from tiny import done, parked

from awsim_py.core.snapshot import Lamps
from awsim_py.datasets.formats.nuscenes.classes import attributes_of

pytestmark = pytest.mark.slow

PLACED = {
    "bicycle": {"kind": "bicycle", "at": {"x": 18, "y": 3, "yaw_deg": 90}},
    "motorcycle": {"kind": "motorcycle", "at": {"x": 18, "y": -3, "yaw_deg": 90}},
    "adult": {"kind": "pedestrian", "at": {"x": 16, "y": 0.7}},
    "child": {"kind": "pedestrian", "at": {"x": 16, "y": -0.7}, "size": [0.5, 0.35, 1.2]},
    "pickup": {"kind": "pickup", "at": {"x": 24, "y": 0}},
}


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    lidar = {"kind": "lidar", "frame_id": "mast", "model": "VelodyneVLS128"}
    camera = {"kind": "camera", "frame_id": "eye", "width": 160, "height": 120}
    eye = {"z": 2, "roll_rad": -np.pi / 2, "yaw_rad": -np.pi / 2}
    config = parked(
        folder,
        map=str(roads([(0, 0), (90, 0)], width=9)),
        duration=0.3,
        frames={"mast": {"z": 2.5}, "eye": eye},
        sensors={"lidar_top": lidar, "camera": camera},
        scenario={"actors": PLACED},
    )
    return folder / "bag", record(folder / "bag", "--config", config)


def test_autoware_and_the_summary_know_them(drive):
    objects = list(drive[1][OBJECTS].values())[-1].objects
    # TRUCK, MOTORCYCLE, BICYCLE and PEDESTRIAN.
    assert sorted(each.classification[0].label for each in objects) == [2, 5, 6, 7, 7]
    counts = json.loads((drive[0] / "summary.json").read_text())["actors_by_class"]
    assert counts == {"pedestrian": 2, "bicycle": 1, "motorcycle": 1, "truck": 1}


def test_nuscenes_has_their_categories_attributes_and_points(drive, tmp_path):
    done("export", drive[0], "--format", "nuscenes", "--out", tmp_path)
    tables = {
        path.stem: {row["token"]: row for row in json.loads(path.read_text())}
        for path in (tmp_path / "v1.0-mini").iterdir()
    }
    found = {
        tables["category"][tables["instance"][box["instance_token"]]["category_token"]]["name"]: [
            tables["attribute"][token]["name"] for token in box["attribute_tokens"]
        ]
        for box in tables["sample_annotation"].values()
    }
    assert found == {
        "vehicle.bicycle": ["cycle.with_rider"],
        "vehicle.motorcycle": ["cycle.with_rider"],
        "human.pedestrian.adult": ["pedestrian.standing"],
        "human.pedestrian.child": ["pedestrian.standing"],
        "vehicle.truck": ["vehicle.stopped"],
    }
    (labels,) = tables["lidarseg"].values()
    indices = set(np.fromfile(tmp_path / labels["filename"], np.uint8))
    seen = {row["name"] for row in tables["category"].values() if row["index"] in indices}
    assert seen >= found.keys()


def test_kitti_has_a_cyclist_and_the_riders_points(drive, tmp_path):
    done("export", drive[0], "--format", "kitti", "--out", tmp_path)
    lines = (tmp_path / "training/label_2/000000.txt").read_text().splitlines()
    types = [line.split()[0] for line in lines]
    assert types.count("Pedestrian") == 2
    assert {"Cyclist", "Misc", "Truck"} <= set(types)
    classes = np.fromfile(tmp_path / "sequences/00/labels/000000.label", "<u4") & 0xFFFF
    assert {21, 22, 23, 24} <= set(classes)


def test_a_vehicle_that_stands_with_no_lamp_on_is_parked():
    simulation = on_plain(sensors__camera={"width": 160, "height": 120})
    camera, states = sensor(simulation, "camera"), [{}, {"lamps": Lamps.BRAKE}, {"speed": 2}]
    buses = [actor(20, 4 * row, number=row + 1, **state) for row, state in enumerate(states)]
    objects = camera.labels(camera.read([among(simulation.snapshot, *buses)]))["objects"]
    assert [entry["parked"] for entry in objects] == [True, False, False]
    names = [name for entry in objects for name in attributes_of(entry)]
    assert names == ["vehicle.parked", "vehicle.stopped", "vehicle.moving"]
