from pathlib import Path

import numpy as np
import open3d
import pytest
from harness import awsim_py, simulate
from lxml import etree
from networks import SHARED_MAPS, crossroads, map_named, roads
from rigs import sensor, xyz_of
from ruamel.yaml import YAML
from scipy.spatial import cKDTree

from awsim_py.maps.lanelet2.export import autoware_osm, projector_yaml
from awsim_py.maps.reader import load_map, load_placed
from awsim_py.ros.setup.stacks import installed_stacks
from awsim_py.scene.point_cloud import read_cloud

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["town", *SHARED_MAPS])
def test_an_exported_map_is_the_same_map_and_needs_no_repair_of_its_places(tmp_path, name):
    network, placed = load_map(map_named(name)), load_placed(map_named(name))
    xml, _ = autoware_osm(placed, network.lanes)
    (tmp_path / "lanelet2_map.osm").write_bytes(xml)
    (tmp_path / "map_projector_info.yaml").write_text(projector_yaml(network.projector))
    again = load_map(tmp_path)
    assert [(lane.id, lane.successors) for lane in again.lanes] == [
        (lane.id, lane.successors) for lane in network.lanes
    ]
    assert [light.id for light in again.traffic_lights] == [
        light.id for light in network.traffic_lights
    ]
    for one, other in zip(again.lanes, network.lanes, strict=True):
        assert np.abs(one.strip.left.points - other.strip.left.points).max() < 1e-3
    assert not [
        text
        for text in again.warnings
        if any(word in text for word in ("local_x", "MGRS", " ele", "deleted"))
    ]
    root = etree.fromstring(xml)
    assert len(root.xpath("node/tag[@k='ele']")) == len(root.xpath("node"))
    assert not root.xpath("relation/tag[@v='digital_speed_limit']")
    for lane in network.lanes[::10]:
        tags = {tag.get("k"): tag.get("v") for tag in root.xpath(f"relation[@id={lane.id}]/tag")}
        assert float(tags["speed_limit"]) == pytest.approx(3.6 * lane.speed_limit, abs=1e-3)
        assert tags["subtype"] in ("road", "highway")


def test_the_folder_matches_what_the_lidar_sees_and_is_never_overwritten(tmp_path):
    path = crossroads(True, "signals", arm=45.0)
    for name, extra in (("whole", []), ("tiled", ["--tiles"])):
        result = awsim_py("map", "export", "--map", path, "--out", tmp_path / name, *extra)
        assert result.returncode == 0, result.stderr
    files = ["lanelet2_map.osm", "map_projector_info.yaml", "pointcloud_map.pcd", "world.ply"]
    assert sorted(file.name for file in (tmp_path / "whole").iterdir()) == files
    cloud = read_cloud(tmp_path / "whole/pointcloud_map.pcd")
    assert len(np.unique(np.floor(cloud / 0.2).astype(int) @ (1, 10**4, 10**8))) == len(cloud)

    metadata, count = YAML(typ="safe").load(tmp_path / "tiled/pointcloud_map_metadata.yaml"), 0
    assert YAML(typ="safe").load(tmp_path / "tiled/pointcloud_map/metadata.yaml") == metadata
    assert (metadata.pop("x_resolution"), metadata.pop("y_resolution")) == (20, 20)
    for name, corner in metadata.items():
        tile = read_cloud(tmp_path / "tiled/pointcloud_map.pcd" / name)[:, :2] - corner
        assert 0 <= tile.min() <= tile.max() < 20
        count += len(tile)
    assert count == len(cloud)

    simulation = simulate(path, seed=7)
    lidar = sensor(simulation, "lidar_top")
    points, pose = lidar.read([simulation.snapshot]).points, lidar.site.pose(simulation.snapshot)
    points = xyz_of(points[points["distance"] < 40]) @ pose.rotation.T + pose.position
    assert (cKDTree(cloud).query(points)[0] < 0.25).mean() > 0.98
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(open3d.t.io.read_triangle_mesh(str(tmp_path / "whole/world.ply")))
    assert np.percentile(scene.compute_distance(points.astype(np.float32)).numpy(), 99.9) < 2e-3

    before = path.read_bytes()
    result = awsim_py("map", "export", "--map", path, "--out", path.parent)
    assert (result.returncode, "never overwritten" in result.stderr, path.read_bytes()) == (
        2,
        True,
        before,
    )


def test_beside_autoware_it_exports_to_the_cache_and_prints_the_command(domain):
    path = roads([(0, 0), (40, 0)])
    result = awsim_py(
        "run",
        "--stack=full" if installed_stacks() else "--autoware",
        "--map",
        path,
        "--kit",
        "awsim_labs",
        "--duration",
        0.1,
        "--without",
        "camera",
    )
    folder = awsim_py("map", "export", "--map", path).stdout.strip()
    assert (
        f"ros2 launch autoware_launch e2e_simulator.launch.xml map_path:={folder} "
        "vehicle_model:=awsim_labs_vehicle" in result.stderr
    )
    assert len(load_map(Path(folder)).lanes) == 1
