"""What is left of a recording after a kill or a full disk. Ctrl-C is in test_record.py."""

import json
import resource
import signal

import psutil
import pytest
from harness import CLOUD, DEADLINE_S, awsim_py, payloads, read_bag, record, wait_until
from networks import crossroads, saved
from tiny import parked

MAP = saved(crossroads(True).read_bytes().replace(b"<osm ", b'<osm attribution="By someone" '))
SCENE = ("--map", MAP, "--npcs", 4, "--without", "camera")


@pytest.fixture(scope="module")
def plain_bag(tmp_path_factory):
    return tmp_path_factory.mktemp("whole") / "bag"


@pytest.fixture(scope="module")
def whole(plain_bag):
    return payloads(record(plain_bag, *SCENE, "--duration", 1))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def check_recovery(folder, whole):
    assert not (folder / "summary.json").exists()
    refusal = awsim_py("export", folder, "--format=nuscenes", "--out", folder.with_name("export"))
    assert "awsim_py recover" in refusal.stderr
    result = awsim_py("recover", folder)
    assert result.returncode == 0, result.stderr
    topics = read_bag(folder)
    kept = payloads(topics)
    for topic, messages in whole.items():
        assert {time_ns: kept[topic][time_ns] for time_ns in messages} == messages
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["recovered"]
    assert (
        summary["attribution"] == (folder / "ATTRIBUTION.txt").read_text().strip() == "By someone"
    )
    assert summary["messages"][CLOUD]["count"] == len(topics[CLOUD])
    assert not (folder / "UNFINISHED").exists()


@pytest.mark.parametrize("options", [(), ("--storage", "sqlite3"), ("--compress",)])
def test_a_killed_recording_is_recovered(options, whole, processes, tmp_path):
    folder = tmp_path / "bag"
    process = processes.start(
        "awsim_py", "record", *SCENE, "--duration", 600, "--out", folder, "--workers=2", *options
    )
    enough = 12e6 if "--compress" in options else 20e6
    files = ("*.mcap", "*.db3")
    wait_until(
        lambda: sum(file.stat().st_size for name in files for file in folder.glob(name)) > enough,
        "data",
    )
    workers = psutil.Process(process.pid).children()
    assert len(workers) == 2
    process.kill()
    process.wait()
    wait_until(lambda: all(map(has_ended, workers)), "the workers' end")
    check_recovery(folder, whole)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_full_disk_is_named_and_what_was_written_is_kept(storage, whole, processes, tmp_path):
    """A limit on a file's size fails a write half way as a full disk does, and needs no root."""
    folder = tmp_path / "bag"
    process = processes.start(
        *("awsim_py", "record", *SCENE, "--duration", 600, "--out", folder, "--storage", storage)
    )
    wait_until((folder / "settings.yaml").exists, "the bag")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (25_000_001, 25_000_001))
    assert process.wait(DEADLINE_S) == 1
    assert "the recording stopped" in processes.output(process)
    assert "Traceback" not in processes.output(process)
    check_recovery(folder, whole)


@pytest.mark.slow
def test_compression_changes_the_size_alone(whole, plain_bag, tmp_path):
    assert payloads(record(tmp_path / "bag", *SCENE, "--duration", 1, "--compress")) == whole
    plain_bytes = (plain_bag / "bag.mcap").stat().st_size
    assert (tmp_path / "bag/bag.mcap").stat().st_size < 0.7 * plain_bytes
    assert "is whole already" in awsim_py("recover", tmp_path / "bag").stderr


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_recording_that_is_being_written_is_left_whole(storage, processes, tmp_path):
    folder, config = tmp_path / "bag", parked(tmp_path, duration=1e5)
    process = processes.start(
        "awsim_py", "record", "--config", config, "--out", folder, "--storage", storage
    )
    wait_until(lambda: "Map:" in processes.output(process), "the drive")
    wait_until((folder / "settings.yaml").exists, "the bag")
    process.send_signal(signal.SIGSTOP)  # Or it would write a great deal meanwhile.
    refusal = awsim_py("recover", folder)
    process.send_signal(signal.SIGCONT)
    assert refusal.returncode == 2
    assert "is still being written" in refusal.stderr
    data = folder / ("bag.mcap" if storage == "mcap" else "bag.db3")
    wait_until(lambda: data.stat().st_size > 1e5, "data")
    processes.finish(process, signal.SIGINT)
    times = list(read_bag(folder)["/clock"])
    assert times == [tick * 10**7 for tick in range(1, len(times) + 1)]
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["messages"]["/clock"]["expected"], summary["recovered"]) == (len(times), False)
    assert not list(folder.glob(".*"))
