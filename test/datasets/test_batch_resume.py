"""A batch that is run again does what has changed, and only that. Its workers end with it."""

import json
import re
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from harness import DEADLINE_S, ODOMETRY, awsim_py, read_bag, wait_until
from tiny import PARKED, done, road_in

from awsim_py import InputError
from awsim_py.core.schema import merged
from awsim_py.datasets.batch.plan import read_plan
from awsim_py.datasets.batch.scheduler import Batch


def plan_in(folder, duration=0.2, **changes):
    road_in(folder)
    plan = {"duration": duration, "settings": merged(PARKED, changes)}
    (folder / "plan.yaml").write_text(json.dumps(plan))
    return folder / "plan.yaml"


def names(folder):
    return [row["name"] for row in json.loads((folder / "manifest.json").read_text())["episodes"]]


def height_of(episode):
    return next(iter(read_bag(episode)[ODOMETRY].values())).pose.pose.position.z


@pytest.mark.slow
def test_an_edited_map_is_recorded_again_and_the_earlier_episode_is_kept(tmp_path):
    command, road = ("batch", plan_in(tmp_path), "--out", tmp_path / "out"), tmp_path / "road.osm"
    done(*command)
    (first,) = names(tmp_path / "out")
    road.touch()
    assert "1 of 1 episodes are done already" in done(*command)
    road.write_text(re.sub(r'(k="ele" v=)"[^"]*"', r'\1"3"', road.read_text()))
    assert first in done(*command)
    (second,) = names(tmp_path / "out")
    heights = [height_of(tmp_path / "out" / name) for name in (first, second)]
    assert heights == pytest.approx([0, 3], abs=0.05)


INPUTS = {
    "map_projector_info.yaml": "projector_type: Local\n",
    "kit.yaml": "sensors: {imu: {kind: imu, calibration: imu.yaml}}\n",
    "imu.yaml": "",
    "vehicle.yaml": "wheel_base: 2\n",
    "pointcloud_map.pcd/tile.pcd": "",
    "wall.obj": "mtllib wall.mtl\n",
    "wall.mtl": "map_Kd textures/red brick.png\n",
    "textures/red brick.png": "",
    "sign.gltf": '{"buffers": [{"uri": "sign%20data.bin"}]}',
    "sign data.bin": "",
}
EDITS = {"kit.yaml": "seed: 2\n", "vehicle.yaml": "wheel_tread: 1\n"}
BYSTANDERS = {"holiday.png": "", "report.xml": "", "other.osm": ""}


@pytest.mark.slow
def test_an_episodes_name_follows_each_file_that_it_uses_and_no_other(tmp_path):
    meshes = {"wall": {"file": "wall.obj"}, "sign": {"file": "sign.gltf"}}
    plan = plan_in(
        tmp_path,
        kit="kit.yaml",
        ego={"vehicle_info": "vehicle.yaml"},
        world={"source": "pointcloud", "meshes": meshes},
        scenario={"junit": "report.xml"},
    )
    for name, text in (INPUTS | BYSTANDERS).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    for name in INPUTS | BYSTANDERS:
        (before,) = read_plan(plan)
        with (tmp_path / name).open("a") as file:
            file.write(EDITS.get(name, "\n"))
        assert (read_plan(plan)[0].name != before.name) == (name in INPUTS), name


def test_an_episode_whose_map_changes_under_it_is_not_kept(tmp_path):
    def runner(_, scratch):
        (tmp_path / "road.osm").write_text("another map")
        return scratch

    batch = Batch(read_plan(plan_in(tmp_path)), tmp_path / "out")
    assert list(batch.run(runner, 1, threading.Event())) == [False]
    assert not list(tmp_path.glob("out/road-*"))
    assert "road.osm: has changed" in (tmp_path / "out/manifest.json").read_text()


@pytest.mark.slow
def test_an_episode_of_the_first_release_is_done_until_its_map_is_edited(tmp_path):
    """Its name had another digest, and its machine.json no inputs."""
    plan, old = plan_in(tmp_path), tmp_path / "out/road-0123456789ab"
    done("batch", plan, "--out", old.parent)
    shutil.move(old.parent / names(old.parent)[0], old)
    (old / "machine.json").write_text("{}")
    assert "1 of 1 episodes are done already" in done("batch", plan, "--out", old.parent)
    assert names(old.parent) == [old.name]
    (tmp_path / "road.osm").write_text((tmp_path / "road.osm").read_text() + "\n")
    assert len(Batch(read_plan(plan), old.parent).left) == 1


def test_another_programs_manifest_is_not_overwritten(tmp_path):
    (tmp_path / "out/unfinished").mkdir(parents=True)
    (tmp_path / "out/manifest.json").write_text('{"name": "mine"}')
    with pytest.raises(InputError, match="never overwritten"):
        Batch(read_plan(plan_in(tmp_path)), tmp_path / "out")
    assert (tmp_path / "out/manifest.json").read_text() == '{"name": "mine"}'
    assert (tmp_path / "out/unfinished").exists()


def test_a_batch_that_was_killed_before_its_manifest_goes_on(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/.lock").touch()
    assert len(Batch(read_plan(plan_in(tmp_path)), tmp_path / "out").left) == 1


def has_loaded(library):
    return lambda worker, _: library in Path(f"/proc/{worker.pid}/maps").read_text()


STAGES = {
    "starting": lambda *_: True,
    "importing": has_loaded("numpy"),
    "preparing": has_loaded("rosidl"),
    "recording": lambda _, folder: list(folder.glob("unfinished/*/*/UNFINISHED")),
}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stage", STAGES)
def test_a_worker_ends_with_a_killed_batch(stage, processes, tmp_path):
    folder = tmp_path / "out"
    batch = processes.start("awsim_py", "batch", plan_in(tmp_path, 1e6), "--out", folder)

    def workers():
        with suppress(psutil.Error):
            children = psutil.Process(batch.pid).children()
            return [child for child in children if "record" in child.cmdline()]

    (worker,) = wait_until(workers, "the worker", lambda: None)
    try:
        wait_until(lambda: STAGES[stage](worker, folder), stage)
        batch.kill()
        wait_until(lambda: has_ended(worker), "its end")
    finally:
        with suppress(psutil.NoSuchProcess):
            worker.kill()
    batch.wait()
    Batch(read_plan(tmp_path / "plan.yaml"), folder)
    assert {path.name for path in folder.iterdir()} <= {".lock", "manifest.json"}


@pytest.mark.slow
def test_a_worker_whose_batch_died_before_it_started_does_nothing():
    """Its parent is then not the one that it was told of."""
    command = [sys.executable, "-m", "awsim_py.datasets.batch.worker", "0", "--help"]
    result = subprocess.run(command, capture_output=True, timeout=DEADLINE_S, check=False)
    assert (result.returncode, result.stdout) == (1, b"")


@pytest.mark.slow
def test_a_ray_client_address_is_refused_before_anything_is_made(tmp_path):
    options = ("--out", tmp_path / "out", "--ray", "ray://127.0.0.1:10001")
    result = awsim_py("batch", plan_in(tmp_path), *options)
    assert result.returncode == 2
    assert "Run batch on a node of the cluster" in result.stderr
    assert not (tmp_path / "out").exists()
