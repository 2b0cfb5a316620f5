import json
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from harness import BIN, DEADLINE_S, awsim_py, payloads, read_bag, wait_until
from networks import ROOT, crossroads

from awsim_py.core.errors import InputError
from awsim_py.core.schema import parse_yaml
from awsim_py.datasets.batch.plan import read_plan

PLAN = """
duration: 2
maps: [my map]
seeds: [1, 2]
npcs: {low: 3, high: 8}
settings: {sensors.camera.enabled: false}
"""


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("plan"), crossroads(True)
    shutil.copytree(source.parent, folder / "my map")
    (folder / "plan.yaml").write_text(PLAN)
    return folder / "plan.yaml"


@pytest.fixture(scope="module")
def local(plan):
    result = awsim_py("batch", plan, "--out", plan.with_name("local"))
    assert result.returncode == 0, result.stderr
    return contents(plan.with_name("local"))


def episodes(folder):
    return json.loads((folder / "manifest.json").read_text())["episodes"]


def contents(folder):
    return {
        row["name"]: (
            payloads(read_bag(folder / row["name"])),
            (folder / row["name"] / "settings.yaml").read_text(),
        )
        for row in episodes(folder)
    }


@pytest.mark.slow
def test_a_plan_multiplies_lists_and_draws_from_ranges(tmp_path):
    path = tmp_path / "plan.yaml"
    text = "duration: 1\nweather: [clear, fog]\nseeds: {low: 1, high: 3}\nkits: awsim\n"
    path.write_text(text + "time_of_day: {low: 6, high: 18, samples: 2}\nnpcs: {low: 5, high: 50}")
    found = read_plan(path)
    assert [episode.name for episode in found] == [episode.name for episode in read_plan(path)]
    settings = [parse_yaml(episode.settings_yaml, "") for episode in found]
    keys = {(str(row["weather"]), row["seed"], row["time_of_day"]) for row in settings}
    assert len(keys) == len(found) == 2 * 3 * 2
    assert all(6 <= hour <= 18 and 1 <= seed <= 3 for _, seed, hour in keys)
    counts = {row["traffic"]["npcs"] for row in settings}
    assert len(counts) > 6
    assert counts <= set(range(5, 51))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seeds: [1]", "duration"),
        ("duration: 1\nseed: [1]", "seeds"),
        ("duration: 1\nmaps: [nowhere]", "nowhere does not exist"),
        ("duration: 1\nweather: [fgo]", "fog"),
        ("duration: 1\nnpcs: []", "no episode"),
        ("duration: 1\nnpcs: {low: 9, high: 2}", "low should not be above high"),
        ("duration: 1\nseeds: {low: 0, high: 1e12}", "beyond the limit"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_runs(text, words, tmp_path):
    (tmp_path / "plan.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_plan(tmp_path / "plan.yaml")


def test_an_interrupted_batch_goes_on_where_it_was(plan, local, processes, tmp_path):
    folder = tmp_path / "out"
    process = processes.start("awsim_py", "batch", plan, "--out", folder, "--workers", 1)
    (first,) = wait_until(lambda: list(folder.glob("my_map-*")), "the first episode")
    wait_until(lambda: episodes(folder)[0]["status"] == "done", "the manifest")
    written = (first / "summary.json").stat().st_mtime_ns
    children = wait_until(psutil.Process(process.pid).children, "the second episode")
    process.send_signal(signal.SIGINT)
    assert process.wait(DEADLINE_S) == 1
    assert not psutil.wait_procs(children, DEADLINE_S)[1]
    assert [row["status"] for row in episodes(folder)] == ["done", "waiting"]
    assert list(folder.glob("my_map-*")) == [first]

    assert awsim_py("batch", plan, "--out", folder).returncode == 0
    assert (first / "summary.json").stat().st_mtime_ns == written
    assert contents(folder) == local
    assert all(row["cpu_features"] and row["versions"]["numba"] for row in episodes(folder))


def test_a_ray_cluster_that_loses_a_worker_gives_the_same_data(plan, local, processes, tmp_path):
    """The cluster has a network of its own, with loopback alone: Ray would listen on any other."""
    if subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        pytest.skip("this machine allows no network namespace")
    folder = tmp_path / "out"
    script = ROOT / "test/support/ray_cluster.py"
    command = [sys.executable, script, BIN / "awsim_py", "batch", plan, "--out", folder]
    result = subprocess.run(
        ["unshare", "-rn", *command], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert "its worker was lost" in result.stderr
    assert sorted(row["attempts"] for row in episodes(folder)) == [1, 2]
    assert contents(folder) == local
