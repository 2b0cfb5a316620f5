"""Each limit of docs/limits.md refuses its input with the file or key, and the cause."""

import json
import struct

import numpy as np
import pytest
import trimesh
from networks import LOCAL, roads, saved

from awsim_py import InputError
from awsim_py.core.cache import cached_arrays
from awsim_py.core.labels import Label
from awsim_py.core.schema import parse_yaml
from awsim_py.datasets.batch.plan import read_plan
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.reader import load_map
from awsim_py.scene.imported.mesh_files import MeshReader
from awsim_py.scene.point_cloud import read_cloud
from awsim_py.scene.settings import MeshFile
from awsim_py.sensors.lidar.calibration import read_calibration
from awsim_py.settings.load import load_settings
from awsim_py.traffic.network.graph import LaneGraph


def read_mesh(path):
    return MeshReader().model(MeshFile(file=path), Label.OBSTACLE)


@pytest.mark.parametrize(
    ("read", "name", "megabytes"),
    [
        (load_settings, "a.yaml", 1),
        (load_settings, "a.json", 1),
        (lambda path: read_calibration(path, None), "a.csv", 1),
        (load_map, "a.osm", 128),
        (read_mesh, "a.glb", 512),
    ],
)
def test_a_huge_file_is_not_read(tmp_path, read, name, megabytes):
    with (tmp_path / name).open("wb") as file:
        file.truncate(megabytes * 10**6 + 1)
    with pytest.raises(InputError, match=f"{name}: .*limit of {megabytes} MB"):
        read(tmp_path / name)


def test_a_windows_path_that_yaml_reads_as_an_escape(tmp_path):
    (tmp_path / "a.yaml").write_text(r'ego: {vehicle_info: "cars\01.yaml"}')
    with pytest.raises(InputError, match=r"cars.*backslashes"):
        load_settings(tmp_path / "a.yaml")


def aliases(first, later, count):
    """Each anchor's value names the one before it wherever `later` has a *."""
    lines = [f"a{n}: &a{n} " + later.replace("*", f"*a{n - 1}") for n in range(1, count)]
    return "\n".join([f"a0: &a0 {first}", *lines])


TEXTS = {
    "lists of aliases.yaml": (aliases("[0]", "[*, *, *, *, *]", 20), "200,000 values"),
    "merge keys.yaml": (aliases("{x: 0}", "{<<: [*, *, *, *, *]}", 14), "200,000 values"),
    "a long text repeated.yaml": (aliases("x" * 2000, f"[{'*, ' * 600}]", 2), "1 MB of text"),
    "a list in itself.yaml": ("a: &a [*a]", "32 levels"),
    "a chain of aliases.yaml": (aliases("[0]", "[*]", 40), "32 levels"),
    "brackets.yaml": ("a: " + "[" * 40 + "]" * 40, "32 levels"),
    "brackets.json": ('{"a": ' * 40 + "0" + "}" * 40, "32 levels"),
    "endless brackets.json": ("[" * 500_000, "32 levels"),
    "values.json": (json.dumps({"a": [0] * 200_000}), "200,000 values"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TEXTS)
def test_text_that_expands_or_nests_too_far(tmp_path, name):
    text, limit = TEXTS[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{limit}"):
        load_settings(tmp_path / name)


def test_ordinary_aliases_work():
    values = parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\nc: *a", "")
    assert values == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": {"x": 1, "y": 2}}


def test_yaml_runs_no_code(tmp_path):
    with pytest.raises(InputError, match="not valid YAML"):
        parse_yaml(f"!!python/object/apply:os.mkdir ['{tmp_path / 'made'}']", "a.yaml")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("kind", ["internal", "nested", "file"])
def test_xml_entities_are_never_resolved(tmp_path, kind, encoding):
    (tmp_path / "other.txt").write_text("highway")
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    entities = {
        "internal": '<!ENTITY e9 "highway">',
        "nested": f'<!ENTITY e0 "highway">{nested}',
        "file": f'<!ENTITY e9 SYSTEM "{(tmp_path / "other.txt").as_uri()}">',
    }[kind]
    body = roads([(0, 0), (50, 0)]).read_text().partition("?>")[2].replace('"road"', '"&e9;"')
    with pytest.raises(InputError, match=r"lanelet2_map\.osm: declares XML entities"):
        load_map(saved(f"<!DOCTYPE osm [{entities}]>{body}".encode(encoding)))


def test_an_outside_doctype_is_not_read(tmp_path):
    (tmp_path / "osm.dtd").write_text('<!ENTITY kind "highway">')
    body = roads([(0, 0), (50, 0)]).read_text().partition("?>")[2].replace('"road"', '"&kind;"')
    with pytest.raises(InputError, match=r"lanelet2_map\.osm.*'kind' not defined"):
        load_map(saved(f'<!DOCTYPE osm SYSTEM "{tmp_path / "osm.dtd"}">{body}'.encode()))


def with_more(text):
    return saved(roads([(0, 0), (50, 0)]).read_bytes().replace(b"</osm>", f"{text}</osm>".encode()))


def with_stop_line(length):
    writer = MapWriter(LOCAL)
    writer.lanelet(*(writer.way(np.array([(0, y, 0), (50, y, 0)])) for y in (2, -2)))
    writer.way(np.array([(9, 0, 0), (9, length, 0)]), type="stop_line")
    return saved(writer.to_xml())


MAPS = {
    "50 km": lambda: roads([(0, 0), (51_000, 0)]),
    "200 km": lambda: roads([(0, 0), (4e6, 0)]),
    "rest of the map": lambda: roads([(0, 0), (50, 0)], [(0, 9e5), (50, 9e5)]),
    "20 km in height": lambda: roads([(0, 0, 0), (50, 0, 0), (90, 0, 3e4)]),
    "100,000 km from the origin": lambda: roads([(2e8, 0), (2e8 + 50, 0)]),
    "wide, beyond the limit of 500 m": lambda: roads([(0, 0), (50, 0)], width=600),
    "stop line .* 500 m": lambda: with_stop_line(600),
    "5,000 km": lambda: roads(*([(0, 9 * n), (49_000, 9 * n)] for n in range(103))),
    "64 lanelets meet": lambda: roads(*[[(0, 0), (50, 0)]] * 65),
    "2,001 members": lambda: with_more(
        f"""<relation id="99">{'<member ref="1"/>' * 2001}</relation>"""
    ),
    "5,000,000 XML tags": lambda: with_more("<a/>" * 5_000_000),
    "100,001 lanelets": lambda: with_more(
        "".join(
            f'<relation id="-{n}"><tag k="type" v="lanelet"/></relation>' for n in range(100_000)
        )
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("limit", MAPS)
def test_a_map_beyond_a_limit(limit):
    with pytest.raises(InputError, match=rf"lanelet2_map\.osm: .*{limit}"):
        load_map(MAPS[limit]())


def test_lanes_far_apart_are_within_the_limits():
    lanes = load_map(roads([(0, 0), (50, 0)], [(0, 3e5), (50, 3e5)])).lanes
    assert [lane.strip.centre[0, 1] for lane in lanes] == pytest.approx([0, 3e5])


WALK = {"points": [[0, 0], [1, 0]]}
SETTINGS = {
    "traffic.npcs": (10**9, "20000"),
    "traffic.pedestrians": (10**9, "2000"),
    "traffic.routes": ([{"lanelets": [1], "count": 1000}] * 21, "21,000 vehicles"),
    "traffic.scripted_pedestrians": ([WALK] * 2001, "at most 2,000"),
    "traffic": ({"scripted_pedestrians": [{"points": [[0, 0], [1e5, 0]] * 2}]}, "200 km"),
    "traffic.signals.amber_s": (1e308, "86400"),
    "scenario.events": ([{"when": {"time_s": 0}, "do": [{"set_weather": {}}]}] * 5001, "5,000"),
    "traffic.mix.car": (1e308, "1000000"),
    "physics.bodies": ({f"b{n}": {"position": [0, 0]} for n in range(201)}, "at most 200"),
    "physics.bodies.a.position": ([1e300, 0, 0], "10000000"),
    "world.meshes": ({f"m{n}": {"file": "a.obj"} for n in range(1001)}, "at most 1,000"),
    "frames": ({f"f{n}": {} for n in range(257)}, "at most 256"),
    "frames.mast.z": (1e300, "1000"),
    "sensors": ({f"s{n}": {"kind": "pose"} for n in range(65)}, "at most 64"),
    "sensors.lidar_top.blockages": ({f"b{n}": {} for n in range(65)}, "at most 64"),
    "terrain.samples": (10**6, "1024"),
    "sensors.camera.width": (10**6, "8192"),
    "sensors.camera": ({"width": 8000, "height": 8000, "samples": 3}, "samples: .*134,217,728"),
    "sensors.lidar_top.pattern": ({"channels": 128, "step_deg": 0.01}, "2,000,000 rays"),
    "sensors.scan": ({"kind": "laser_scan", "rays": 10**9}, "100000"),
    "sensors.imu.gyroscope_noise_density": (1e308, "1000"),
    "sensors.gnss.horizontal_noise_m": (1e308, "10000"),
}


@pytest.mark.slow
@pytest.mark.parametrize("key", SETTINGS)
def test_a_setting_beyond_a_limit(key):
    value, limit = SETTINGS[key]
    with pytest.raises(InputError, match=f"^{key.partition('.')[0]}.*{limit}") as error:
        load_settings(options={key: value})
    assert len(str(error.value)) < 250


def test_samples_count_the_pixels_of_a_calibration_file(tmp_path):
    (tmp_path / "camera.yaml").write_text(
        "{image_width: 8000, image_height: 8000, camera_matrix: {data: [9,0,9,0,9,9,0,0,1]}}"
    )
    camera = {"calibration": tmp_path / "camera.yaml", "samples": 3}
    with pytest.raises(InputError, match=r"sensors\.camera\.samples: .*8000 by 8000"):
        load_settings(options={"sensors.camera": camera})


def test_a_kit_folder_with_too_many_frames(tmp_path):
    frames = "".join(f"  f{n}: *a\n" for n in range(256))
    (tmp_path / "sensors_calibration.yaml").write_text(
        f"base_link:\n  imu: &a {{x: 0, y: 0, z: 0, roll: 0, pitch: 0, yaw: 0}}\n{frames}"
    )
    with pytest.raises(InputError, match="257 frames, beyond the limit of 256"):
        load_settings(options={"kit": tmp_path})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("npcs: &a {low: 0, high: 9, samples: 1e5}\nseeds: *a", "10,000,000,000 episodes"),
        ("npcs: {low: 0, high: 1e30}", "npcs.high"),
    ],
)
def test_a_plan_is_counted_before_it_is_drawn(tmp_path, text, message):
    (tmp_path / "plan.yaml").write_text(f"duration: 1\n{text}")
    with pytest.raises(InputError, match=f"plan.yaml: .*{message}"):
        read_plan(tmp_path / "plan.yaml")


@pytest.mark.parametrize(
    ("header", "body", "message"),
    [
        ("POINTS 4000000000\nDATA binary", bytes(12), "limit of 200,000,000"),
        ("WIDTH 100000\nHEIGHT 100000\nDATA ascii", b"0 0 0\n", "limit of 200,000,000"),
        ("POINTS 100000000\nDATA binary", bytes(12), "does not hold"),
        ("POINTS 3\nDATA ascii", b"0 0 0\n1 1 1\n", "does not hold"),
        ("POINTS 1\nDATA binary_compressed", struct.pack("<III", 4, 2**32 - 1, 0), "does not hold"),
        ("COUNT 1 1 2000000000\nPOINTS 1\nDATA ascii", b"0 0 0\n", "no valid PCD header"),
    ],
)
def test_a_cloud_is_checked_against_its_header(tmp_path, header, body, message):
    fields = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F"
    (tmp_path / "a.pcd").write_bytes(f"{fields}\n{header}\n".encode() + body)
    with pytest.raises(InputError, match=f"a.pcd: .*{message}"):
        read_cloud(tmp_path / "a.pcd")


def test_instances_of_a_mesh_are_counted_before_they_are_copied(tmp_path):
    scene = trimesh.Scene({"ball": trimesh.creation.icosphere(5)})
    for number in range(249):
        scene.graph.update(f"copy {number}", geometry="ball")
    scene.export(tmp_path / "a.glb")
    with pytest.raises(InputError, match=r"a\.glb: its 5,120,000 triangles .* 5,000,000"):
        read_mesh(tmp_path / "a.glb")


def ply(vertices, form, body):
    return (
        f"ply\nformat {form} 1.0\nelement vertex {vertices}\nproperty float x\nproperty float y\n"
        "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
        f"{body}"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ply(4 * 10**9, "binary_little_endian", "0" * 99), "not a readable mesh"),
        (ply(3, "ascii", "0 0 0\n1 0 0\n0 1 1\n3 0 1 7\n"), "not a readable mesh"),
        (ply(3, "ascii", "0 0 0\n1 0 0\n0 1 1e9\n3 0 1 2\n"), "limit of 10,000 km"),
    ],
    ids=["billions of vertices", "a missing vertex", "a far corner"],
)
def test_a_mesh_that_claims_too_much(tmp_path, text, message):
    (tmp_path / "a.ply").write_text(text)
    with pytest.raises(InputError, match=f"a.ply: .*{message}"):
        read_mesh(tmp_path / "a.ply")


def test_the_cache_neither_reads_nor_writes_a_pickle(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    objects = {"values": np.array([{"pickled": True}])}
    with pytest.raises(TypeError, match="pickle"):
        cached_arrays("things", "a", lambda: objects)
    file = tmp_path / "awsim_py" / "things" / "a.npz"
    file.parent.mkdir(parents=True)
    np.savez(file, **objects)
    assert cached_arrays("things", "a", lambda: {"values": np.ones(1)})["values"].tolist() == [1]
    with np.load(file, allow_pickle=False) as rebuilt:
        assert rebuilt["values"].tolist() == [1]


def test_an_endless_number_is_refused():
    with pytest.raises(InputError, match="line 2: this number is beyond the limit"):
        parse_yaml("a: 1\nseed: 0x" + "f" * 9000, "file")


def test_duplicated_short_lanelets_are_refused_before_their_ways_multiply():
    path = roads(*[[(x / 2, 0), (x / 2 + 0.5, 0)] for x in range(40) for _ in range(4)])
    graph = LaneGraph(load_map(path))
    with pytest.raises(InputError, match="duplicated lanelets"):
        list(graph.paths(0, 12.0, graph.successors))
