"""Sweeps in other processes: on this machine's cores, after an interruption, and on Ray."""

import signal
import subprocess
import sys

import psutil
import pytest
from harness import BIN, DEADLINE_S, wait_until
from networks import ROOT
from sweeping import scenario

from awsim_py.benchmarks.scenario import write_two_cars

pytestmark = pytest.mark.slow

SHORT = ("--param=Seconds=15", "--duration=1e7")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Its arguments, and the files that one worker writes."""
    folder = tmp_path_factory.mktemp("sweep")
    arguments = [write_two_cars(folder), "--param=LeadSpeed=9", "--param=Gap=1:30:1"]
    assert scenario(*arguments, *SHORT, "--report", folder / "out") == 1
    return arguments, reports(folder / "out")


def reports(folder):
    return [(folder / name).read_text() for name in ("results.csv", "index.html")]


def start(processes, folder, *arguments):
    """The process and its workers."""
    process = processes.start("awsim_py", "scenario", *arguments, "--workers=3", "--report", folder)
    parent = psutil.Process(process.pid)
    return process, wait_until(lambda: len(found := parent.children()) == 3 and found, "workers")


def test_three_workers_of_which_one_is_lost_give_what_one_gives(sweep, processes, tmp_path):
    process, workers = start(processes, tmp_path, *sweep[0], *SHORT)
    workers[0].kill()
    assert process.wait(DEADLINE_S) == 1
    assert reports(tmp_path) == sweep[1]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_leaves_no_worker_and_goes_on(
    sweep, processes, tmp_path, caplog, ending
):
    """Every other variant would take hours."""
    process, workers = start(processes, tmp_path, *sweep[0], "--param=Seconds=15,1e7", SHORT[1])
    journal = tmp_path / ".journal.jsonl"
    wait_until(lambda: b"}]\n" in journal.read_bytes(), "a result")
    process.send_signal(ending)
    assert process.wait(DEADLINE_S)
    assert "Traceback" not in processes.output(process)
    wait_until(lambda: not any(map(is_alive, workers)), "the workers' end")
    caplog.set_level("INFO")
    assert scenario(*sweep[0], *SHORT, "--report", tmp_path) == 1
    assert "of 30 variants were done already" in caplog.text
    assert reports(tmp_path) == sweep[1]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_ray_cluster_gives_what_one_worker_gives(sweep, tmp_path):
    """The cluster has a network of its own, with loopback alone: Ray would listen on any other."""
    if subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        pytest.skip("this machine allows no network namespace")
    command = [sys.executable, ROOT / "test/support/ray_cluster.py", BIN / "awsim_py", "scenario"]
    result = subprocess.run(
        ["unshare", "-rn", *command, *sweep[0], *SHORT, "--report", tmp_path / "out"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert "30 variants" in result.stdout, result.stderr
    assert reports(tmp_path / "out") == sweep[1]
