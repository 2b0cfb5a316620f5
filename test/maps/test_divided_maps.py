"""Autoware's divided maps: a folder of `.osm` tiles that share elements by id."""

import copy
import json

import pytest
from harness import awsim_py
from lxml import etree
from networks import crossroads, roads

from awsim_py import InputError
from awsim_py.cli.map_info import map_report
from awsim_py.maps.reader import load_map
from awsim_py.scene.settings import WorldSettings


def divide(path, folder, count=3):
    """Deal the relations out to tiles, each with copies of the ways and nodes that it needs."""
    root = etree.parse(path).getroot()
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        relations = root.findall("relation")[number::count]
        members = {m.get("ref") for relation in relations for m in relation.iter("member")}
        if number == 0:
            members |= set(root.xpath("way[tag/@k='area']/@id"))
        ways = [way for way in root.iter("way") if way.get("id") in members]
        used = {nd.get("ref") for way in ways for nd in way.iter("nd")}
        nodes = [node for node in root.iter("node") if node.get("id") in used]
        tile = etree.Element("osm")
        tile.extend(map(copy.deepcopy, [*nodes, *ways, *relations]))
        etree.ElementTree(tile).write(folder / f"{number}.osm")
    return folder


def road(folder):
    return divide(roads([(0, 0), (50, 0)], [(50, 0), (100, 0)]), folder, 2)


def test_tiles_give_the_map_that_they_were_cut_from(tmp_path):
    whole = crossroads(True, "signals")
    found, expected = map_report(load_map(divide(whole, tmp_path))), map_report(load_map(whole))
    assert found["traffic_lights"] >= 4
    assert found | {"map": ""} == expected | {"map": ""}


@pytest.mark.parametrize(
    ("tiles", "given"),
    [
        ("", ""),
        ("lanelet2_map.osm", ""),
        ("lanelet2_map.osm", "lanelet2_map.osm"),
        ("Lanelet2_Map", ""),
        ("cells", "cells"),
    ],
)
def test_the_files_beside_the_tiles_are_found(tmp_path, tiles, given):
    (road(tmp_path / tiles) / "._0.osm").write_bytes(b"\0\5\26\7")
    (tmp_path / "map_projector_info.yaml").write_text("projector_type: MGRS\nmgrs_grid: 54SUE")
    (tmp_path / "lanelet2_map_metadata.yaml").write_text(
        "x_resolution: 50.0\ny_resolution: 50.0\n0.osm: [0, 0]\n1.osm: [50, 0]"
    )
    network = load_map(tmp_path / given)
    assert [lane.successors for lane in network.lanes] == [(1,), ()]
    assert network.projector.mgrs_grid == "54SUE"
    cloud = WorldSettings(source="pointcloud").beside(tmp_path / given).pointcloud
    assert cloud == tmp_path / "pointcloud_map.pcd"


def test_a_change_to_any_tile_changes_the_digest(tmp_path):
    before, tile = load_map(road(tmp_path)).digest, tmp_path / "1.osm"
    tile.write_text(tile.read_text().replace('v="100.0"', 'v="90.0"'))
    assert load_map(tmp_path).digest != before


def test_tiles_that_are_too_large_together_are_refused_unread(tmp_path):
    for name in ("a.osm", "b.osm"):
        with (tmp_path / name).open("wb") as tile:
            tile.truncate(65 * 10**6)
    with pytest.raises(InputError, match="tiles add up to more than the limit of 128 MB"):
        load_map(tmp_path)


def test_a_listed_tile_that_is_missing_is_named(tmp_path):
    (road(tmp_path) / "lanelet2_map_metadata.yaml").write_text("0.osm: [0, 0]\n7.osm: [50, 0]")
    with pytest.raises(InputError, match=r"lists the tile 7\.osm"):
        load_map(tmp_path)


@pytest.mark.parametrize(("old", "new"), [('v="100.0"', 'v="90.0"'), ('v="36"', 'v="50"')])
def test_two_versions_of_a_map_are_not_taken_for_tiles(tmp_path, old, new):
    text = roads([(0, 0), (100, 0)]).read_text()
    (tmp_path / "a.osm").write_text(text)
    (tmp_path / "b.osm").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=r"b\.osm: .* not the tiles of one map"):
        load_map(tmp_path)


@pytest.mark.slow
def test_a_divided_map_is_exported_as_one_file(tmp_path):
    bare = [f"--set=world.{part}=false" for part in ("buildings", "trees", "furniture")]
    tiles, out = road(tmp_path / "in" / "lanelet2_map.osm"), tmp_path / "out"
    result = awsim_py("map", "export", "--map", tiles.parent, "--out", out, *bare)
    assert result.returncode == 0, result.stderr
    report = json.loads(awsim_py("map", "info", out / "lanelet2_map.osm", "--json").stdout)
    assert (report["successor_edges"], report["lane_length_m"]) == (1, 100)
