"""Signals at any moment, and caches in any state."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from harness import DEADLINE_S, SMALL_CAMERA, payloads, read_bag, simulate, wait_until
from networks import crossroads, roads
from rigs import BARE
from segments import ON_FAST_DDS, shared_memory

from awsim_py.core.cache import cache_directory, cached_arrays
from awsim_py.datasets.map_folder import folder_for_autoware

SCENE = ("--map", crossroads(True, "signals"), "--npcs", 2, "--pedestrians", 2, *SMALL_CAMERA)
KERNEL = """
import numpy as np
from awsim_py.sensors.camera import _add_noise
rows = np.full((1, 2), 250, np.uint8)
_add_noise(rows, np.array([3, 9], np.int16), np.zeros(1, int))
print(rows.tolist(), sum(_add_noise.stats.cache_hits.values()))
"""


def has_joined_dds(process):
    """Only Fast DDS makes shared memory."""
    return shared_memory(process) if ON_FAST_DDS else process.net_connections("udp")


def has_loaded(library):
    return lambda process: library in Path(f"/proc/{process.pid}/maps").read_text()


MOMENTS = {
    "importing": (has_loaded("llvmlite"), signal.SIGINT, "one"),
    "building": (has_joined_dds, signal.SIGTERM, "one"),
    "starting sensors": (
        lambda process: any(map(has_joined_dds, process.children())),
        signal.SIGINT,
        "many",
    ),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_signal_during_start_up_leaves_nothing_behind(processes, moment):
    has_come, number, mode = MOMENTS[moment]
    options = ("--processes", mode, "--without", "lidar,camera,gnss,vehicle_status")
    simulator = processes.start("awsim_py", "run", *SCENE, *options)
    process = psutil.Process(simulator.pid)
    wait_until(lambda: has_come(process), moment)
    family = [process, *process.children(recursive=True)]
    segments = set().union(*map(shared_memory, family))
    for _ in range(2):
        simulator.send_signal(number)
        time.sleep(0.05)
    assert simulator.wait(DEADLINE_S) in (0, 1)
    assert not any(member.is_running() for member in family)
    assert "Traceback" not in processes.output(simulator)
    assert not any(segment.exists() for segment in segments)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty one, but for the kernels and messages, which take minutes to make."""
    folder = tmp_path / "cache" / "awsim_py"
    folder.mkdir(parents=True)
    for name in ("kernels", "messages"):
        (folder / name).symlink_to(cache_directory() / name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder.parent))
    return folder


def test_cold_and_damaged_caches_give_the_same_data_to_two_at_once(processes, cache, tmp_path):
    def recorded(*names):
        options = ("--duration", 0.2, "--without", "gnss", *SCENE)
        for process in [
            processes.start("awsim_py", "record", "--out", tmp_path / name, *options)
            for name in names
        ]:
            processes.finish(process)
        return [payloads(read_bag(tmp_path / name)) for name in names]

    one, other = recorded("one", "other")
    files = sorted(cache.glob("*/*.npz"))
    kinds = {"fits", "footpaths", "models", "sides", "sweeps", "textures", "worlds", "zones"}
    assert {file.parent.name for file in files} == kinds
    for number, file in enumerate(files):
        content = file.read_bytes()
        middle = len(content) // 2
        flipped = content[:middle] + bytes([content[middle] ^ 0xFF]) + content[middle + 1 :]
        file.write_bytes([b"", content[:middle], flipped][number % 3])
    assert [one, one] == [other, *recorded("after damage")]


@pytest.mark.slow
def test_a_damaged_export_in_the_cache_is_made_again(cache):
    simulation = simulate(roads([(0, 0), (10, 0)]), **BARE)
    folder = folder_for_autoware(simulation.settings, simulation.world)
    tile = min(folder.glob("pointcloud_map.pcd/*"))
    content, written = tile.read_bytes(), tile.stat().st_mtime_ns
    assert folder_for_autoware(simulation.settings, simulation.world) == folder
    assert tile.stat().st_mtime_ns == written
    os.truncate(tile, 100)
    assert folder_for_autoware(simulation.settings, simulation.world) == folder
    assert tile.read_bytes() == content


def test_cached_records_keep_their_layout(cache):
    layout = np.dtype([("a", "u1"), ("b", "f8")], align=True)
    cached_arrays("trial", "0", lambda: {"rows": np.ones(2, layout)})
    rows = cached_arrays("trial", "0", dict, rows=layout)["rows"]
    assert (rows.dtype.isalignedstruct, rows.tolist()) == (True, [(1, 1.0)] * 2)


@pytest.mark.slow
def test_a_kernel_cache_is_shared_rebuilt_when_damaged_and_bypassed_when_unwritable(tmp_path):
    def run(cache):
        environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
        return subprocess.check_output(
            [sys.executable, "-c", KERNEL], env=environment, text=True
        ).strip()

    with ThreadPoolExecutor() as together:
        assert {output[:-2] for output in together.map(run, [tmp_path] * 2)} == {"[[253, 255]]"}
    assert run(tmp_path) == "[[253, 255]] 1"
    for file in tmp_path.rglob("*.nb[ic]"):
        os.truncate(file, 20)
    assert [run(tmp_path), run(tmp_path)] == ["[[253, 255]] 0", "[[253, 255]] 1"]
    # Nothing can be made under a file, not even by root.
    (tmp_path / "file").touch()
    assert run(tmp_path / "file") == "[[253, 255]] 0"
