"""The vector map, the mask and the CAN bus, against shapes and motions worked out on paper."""

import json
from collections import Counter

import numpy as np
import pytest
import shapely
from networks import crossroads, roads
from PIL import Image

from awsim_py.datasets.formats.nuscenes.arcs import arcs_along
from awsim_py.datasets.formats.nuscenes.can_bus import MOTION, write_can_bus
from awsim_py.datasets.formats.nuscenes.locations import LOCATIONS, Site, write_locations
from awsim_py.datasets.formats.nuscenes.mask import write_mask


def followed(arcs, step_m=0.01):
    """(n, 2) the points of a car that steers as the arcs say."""
    points = []
    for arc in arcs:
        x, y, yaw = arc["start_pose"]
        for letter, length in zip(arc["shape"], arc["segment_length"], strict=True):
            steps = np.arange(step_m / 2, length, step_m)
            yaws = yaw + steps * {"L": 1, "S": 0, "R": -1}[letter] / arc["radius"]
            points += list(np.cumsum([np.cos(yaws), np.sin(yaws)], axis=1).T * step_m + (x, y))
    return np.array(points)


def expansion(folder, location):
    layers = json.loads((folder / f"maps/expansion/{location}.json").read_text())
    nodes = {row["token"]: (row["x"], row["y"]) for row in layers["node"]}
    shapes = {
        row["token"]: shapely.Polygon([nodes[each] for each in row["exterior_node_tokens"]])
        for row in layers["polygon"]
    }
    return layers, shapes


def test_a_quarter_circle_is_one_arc_and_a_bend_stays_on_its_line():
    angles = np.linspace(0, np.pi / 2, 40)
    (arc,) = arcs_along(12 * np.column_stack([np.sin(angles), np.cos(angles)]))
    assert (arc["shape"][0], arc["radius"]) == ("R", pytest.approx(12))
    assert arc["segment_length"] == pytest.approx([6 * np.pi, 0, 0])
    assert arc["end_pose"] == pytest.approx([12, 0, -np.pi / 2], abs=1e-9)

    xs = np.arange(0, 60.1, 0.5)
    arcs = list(arcs_along(np.column_stack([xs, 4 * np.sin(xs / 8)])))
    x, y = followed(arcs).T
    assert len(arcs) < 12
    assert x[-1] == pytest.approx(60, abs=0.02)
    assert y == pytest.approx(4 * np.sin(x / 8), abs=0.07)


def test_the_mask_is_whole_across_its_bands(tmp_path):
    write_mask(tmp_path / "mask.png", [shapely.box(10, 20, 14, 390)], (250, 400))
    rows, columns = np.nonzero(np.array(Image.open(tmp_path / "mask.png")) == 255)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (100, 3800, 100, 140)
    assert len(rows) == 3701 * 41


def test_a_ring_is_not_paved_within(tmp_path):
    write_mask(tmp_path / "mask.png", [shapely.box(1, 1, 9, 9) - shapely.box(3, 3, 7, 7)], (10, 10))
    assert np.array(Image.open(tmp_path / "mask.png"))[50, [20, 50, 80]].tolist() == [255, 0, 255]


def test_a_crossroads_has_its_lanes_lights_and_lines(tmp_path):
    site = Site(str(crossroads(True, "signals", arm=70.0)), [np.zeros(2)])
    write_locations([site], tmp_path)
    layers, shapes = expansion(tmp_path, site.location)
    counts = {
        "lane": 8,
        "lane_connector": 12,
        "road_block": 8,
        "road_divider": 4,
        "lane_divider": 0,
    }
    assert {name: len(layers[name]) for name in counts} == counts
    assert Counter(row["is_intersection"] for row in layers["road_segment"]) == {True: 1, False: 4}
    assert [row["stop_line_type"] for row in layers["stop_line"]] == ["TRAFFIC_LIGHT"] * 4
    for row in layers["traffic_light"]:
        assert {"RED", "YELLOW", "GREEN"} <= {item["color"] for item in row["items"]}
    paths = layers["arcline_path_3"]
    for row in layers["lane"] + layers["lane_connector"]:
        points = followed(paths[row["token"]], 0.1)
        assert shapely.contains_xy(shapes[row["polygon_token"]].buffer(0.1), points).all()
        for after in layers["connectivity"][row["token"]]["outgoing"]:
            assert paths[after][0]["start_pose"][:2] == pytest.approx(points[-1], abs=0.15)
    assert sum(len(row["outgoing"]) for row in layers["connectivity"].values()) == 24


def test_a_two_way_lanelet_is_two_lanes_and_no_junction(tmp_path):
    site = Site(str(roads([(0, 0), (50, 0)], one_way="no")), [np.zeros(2)])
    write_locations([site], tmp_path)
    layers, _ = expansion(tmp_path, site.location)
    ends = [followed(layers["arcline_path_3"][row["token"]])[-1] for row in layers["lane"]]
    assert ends + site.origin == pytest.approx(np.array([(50, 0), (0, 0)]), abs=0.02)


def test_a_fifth_map_lies_beside_the_first(tmp_path):
    sites = [Site(str(roads([(0, 0), (50 + n, 0)])), [np.zeros(2)]) for n in range(5)]
    write_locations(sites, tmp_path)
    assert [site.location for site in sites] == [*LOCATIONS, sites[0].location]
    layers, shapes = expansion(tmp_path, sites[0].location)
    spans = [shapes[row["polygon_token"]].bounds[::2] for row in layers["lane"]]
    assert np.ravel(spans) == pytest.approx([100, 150, 300, 354], abs=0.01)
    assert (layers["canvas_edge"], (-sites[4].origin).tolist()) == ([400, 200], [300, 100])


def test_a_map_that_has_gone_leaves_what_the_lidar_saw(tmp_path, caplog):
    np.save(tmp_path / "paved.npy", [[3, 4]])
    site = Site(str(tmp_path / "gone.osm"), [np.zeros(2)], [tmp_path / "paved.npy"])
    write_locations([site], tmp_path)
    assert "no vector map" in caplog.text
    assert Image.open(tmp_path / LOCATIONS[site.location]).getbbox() == (1030, 950, 1041, 961)


def test_a_car_on_a_circle_feels_its_pull_and_gravity(tmp_path):
    motion = np.zeros(101, MOTION)
    motion["utime"], motion["xyzw"] = 10**9 + np.arange(101) * 10**4, (0, 0, 0, 1)
    motion["vel"], motion["rotation_rate"], motion["tyre_angle"] = (10, 0, 0), (0, 0, 0.2), 0.05
    write_can_bus(motion, tmp_path, "scene-0001", 10**9 + 250_000)

    def messages(name):
        return json.loads((tmp_path / f"scene-0001_{name}.json").read_text())

    pose = messages("pose")[1]
    assert list(pose) == ["accel", "orientation", "pos", "rotation_rate", "utime", "vel"]
    assert (pose["utime"], pose["orientation"]) == (10**9 + 10_000, [1, 0, 0, 0])
    assert pose["accel"] == pytest.approx([0, 2, 9.80665])
    assert messages("steeranglefeedback")[0]["value"] == pytest.approx(0.75)
    assert [row["vehicle_speed"] for row in messages("vehicle_monitor")] == [36] * 3
    assert messages("meta")["ms_imu"]["message_freq"] == pytest.approx(100)
