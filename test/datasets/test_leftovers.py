"""What killed processes leave is cleared. What is in use, or the user's, never is."""

import fcntl
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from harness import wait_until
from networks import ROOT
from segments import ON_FAST_DDS, shared_memory
from tiny import done, parked

from awsim_py import InputError
from awsim_py.datasets.folders import check_free
from awsim_py.datasets.scratch import clear_abandoned
from awsim_py.ros.setup import shared_memory as segments

EXPORTING = """
import pathlib, sys
from awsim_py.datasets.folders import staged
with staged(pathlib.Path(sys.argv[1])) as scratch:
    (scratch / "half").touch()
    print(flush=True)
    sys.stdin.read()
"""


@contextmanager
def exporting(folder):
    """A process in the middle of an export, which is killed when the block ends."""
    command = [sys.executable, "-c", EXPORTING, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        try:
            yield
        finally:
            process.kill()


@pytest.mark.slow
def test_a_killed_export_does_not_block_the_next(tmp_path):
    with exporting(tmp_path):
        with pytest.raises(InputError, match="in use"):
            check_free(tmp_path)
        assert list(tmp_path.rglob("half"))
    done("export", ROOT / "test/released/format_1", "--format=kitti", "--out", tmp_path)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"ImageSets", "poses", "sequences", "training"}


@pytest.mark.slow
def test_the_users_folders_stay_whatever_their_names(tmp_path):
    with exporting(tmp_path / "elsewhere"):
        (leftover,) = (tmp_path / "elsewhere").iterdir()
    (tmp_path / "out/unfinished-mydrafts").mkdir(parents=True)
    (tmp_path / "out/unfinished-mydrafts/notes").touch()
    (tmp_path / "out/unfinished-link").symlink_to(leftover)
    before = sorted(tmp_path.rglob("*"))
    clear_abandoned(tmp_path / "out")
    with pytest.raises(InputError, match="may be yours"):
        check_free(tmp_path / "out")
    assert sorted(tmp_path.rglob("*")) == before


def test_shared_memory_goes_only_if_its_lock_is_free(tmp_path):
    dead, live = "fastrtps_00000000000000aa", "fastdds_00000000000000bb"
    port = ["fastdds_port7400", "fastdds_port7400_sl", "sem.fastdds_port7400_mutex"]
    port += ["fastdds_port7411"]
    others = ["fastdds_notes", "fastdds_notes_el", "fastdds_00000000000000cc"]
    for name in (dead, f"{dead}_el", live, f"{live}_el", *port, *others):
        (tmp_path / name).touch()

    def left():
        segments.clear_abandoned(tmp_path)
        return {path.name for path in tmp_path.iterdir()}

    with ExitStack() as owner:
        fcntl.flock(owner.enter_context((tmp_path / f"{live}_el").open()), fcntl.LOCK_EX)
        assert left() == {live, f"{live}_el", *port, *others}
    assert left() == set(others)


@pytest.mark.skipif(not ON_FAST_DDS, reason="only Fast DDS makes shared memory")
def test_a_run_clears_a_killed_runs_shared_memory_and_not_a_live_ones(processes, tmp_path):
    command = ("awsim_py", "run", "--config", parked(tmp_path, duration=None))
    killed, live = processes.start(*command), processes.start(*command)
    for process in (killed, live):
        wait_until(lambda process=process: "Map:" in processes.output(process), "the run")
    lost, kept = (shared_memory(psutil.Process(process.pid)) for process in (killed, live))
    assert lost
    assert kept
    killed.kill()
    killed.wait()
    processes.finish(processes.start(*command, "--duration", 0.1))
    assert not any(path.exists() for path in lost)
    assert all(path.exists() for path in kept)
    live.terminate()
    processes.finish(live)
