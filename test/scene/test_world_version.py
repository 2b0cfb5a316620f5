"""`world.version: 1` is the static world of the first release, so the maps that it exported fit."""

import shutil

import numpy as np
import pytest
from networks import ROOT, SHARED_MAPS, map_named, roads

from awsim_py import Simulator
from awsim_py.core.schema import dump_yaml, read_yaml_mapping
from awsim_py.datasets.map_folder import export_map
from awsim_py.datasets.recording.replay import replay_options, replayable
from awsim_py.settings.load import load_settings
from awsim_py.sim.checks import cloud_faults
from awsim_py.sim.loading import load_world

RECORDED = ROOT / "test/released/format_1/settings.yaml"
# As that release built them: the triangles of each class from ROAD on, and then the mean and the
# standard deviation of their corners' x, y and z.
RELEASED = {
    ("town", "generated"): (
        [8755, 20431, 21172, 9664, 13870, 83222, 9984, 2108, 1288, 396, 276, 510],
        [3.13875, 0.0771, 0.24573, 147.5865, 100.5537, 4.68067],
    ),
    ("kashiwanoha", "generated"): (
        [2118, 2515, 4790, 2916, 2418, 18480, 2386, 494, 72, 0, 0, 130],
        [-0.1271, -2.22215, 3.26412, 91.60024, 79.934, 4.08088],
    ),
    ("karlsruhe_fzi", "generated"): (
        [6570, 3570, 13365, 11485, 6030, 54128, 5668, 976, 360, 1800, 129, 240],
        [-756.9678, -70.95729, 3.32533, 1043.05134, 271.47474, 3.77135],
    ),
    ("taipei_coss", "pointcloud"): (
        [2174, 0, 0, 9262, 0, 0, 0, 0, 0, 0, 0, 72940],
        [-7.16674, -3.18667, 0.25051, 51.34322, 49.94556, 0.20222],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "source"), RELEASED)
def test_version_1_has_the_released_triangles(name, source):
    if name not in ("town", *SHARED_MAPS):
        pytest.skip("the real maps in ../shared/data are absent")
    options = {"map": map_named(name), "world": {"version": 1, "source": source}}
    mesh = load_world(load_settings(options=options)).scenery.mesh
    counts, moments = RELEASED[name, source]
    corners = mesh.triangles.reshape(-1, 3).astype(float)
    assert np.bincount(mesh.faces["label"], minlength=13)[1:].tolist() == counts
    assert [*corners.mean(axis=0), *corners.std(axis=0)] == pytest.approx(moments, abs=2e-5)


def test_released_settings_mean_version_1_wherever_they_are_copied(tmp_path):
    copy = shutil.copy(RECORDED, tmp_path / "drive.yaml")
    assert [load_settings(file).world.version for file in (RECORDED, copy)] == [1, 1]
    assert load_settings(copy, {"world.version": 2}).world.version == 2


def test_so_do_those_that_were_cut_short_beside_their_bag(tmp_path):
    file = tmp_path / "settings.yaml"
    file.write_text("world: {seed: 3}")
    assert (replay_options(file), load_settings(file).world.version) == ({}, 2)
    (tmp_path / "metadata.yaml").touch()
    assert replay_options(file) == {"world.version": 1}


@pytest.mark.parametrize("version", [1, 2])
def test_a_new_recording_keeps_its_version(tmp_path, version):
    (tmp_path / "a.yaml").write_text(replayable(load_settings(None, {"world.version": version}))[0])
    assert load_settings(tmp_path / "a.yaml").world.version == version


@pytest.mark.slow
def test_the_api_replays_them_in_the_released_world(tmp_path):
    road = roads([(0, 0), (60, 0)])
    (tmp_path / "a.yaml").write_text(dump_yaml(read_yaml_mapping(RECORDED) | {"map": str(road)}))
    hit = Simulator(config=tmp_path / "a.yaml").cast_rays((80, 0, 1), (0, 0, -1))
    assert hit["distance"] == pytest.approx([1.05], abs=1e-3)  # Grass, where no road runs on.


@pytest.mark.slow
def test_doctor_names_the_version_that_an_exported_map_fits(tmp_path):
    old = load_settings(options={"map": roads([(0, 0), (40, 0)]), "world.version": 1})
    export_map(old, load_world(old), tmp_path / "map", tiled=False)

    def faults(**world):
        settings = load_settings(options={"map": tmp_path / "map", "world": world})
        return list(cloud_faults(settings.map, load_world(settings)))

    assert faults(version=1) == []
    assert "set `world.version: 1`" in faults()[0]
    assert "world.version" not in faults(seed=5)[0]
