"""One episode of a batch, in a process of its own."""

import json
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from awsim_py import __version__
from awsim_py.datasets.batch.plan import Episode
from awsim_py.datasets.recording.summary import SUMMARY_FILE
from awsim_py.jit.cpu import cpu_features, cpu_name

MACHINE_FILE = "machine.json"

_PACKAGES = ("numpy", "scipy", "numba", "llvmlite", "shapely", "pyproj", "mujoco")


class EpisodeError(Exception):
    """It failed, and would again."""


class WorkerLostError(Exception):
    """Its process or its machine went away."""


def run_episode(episode: Episode, scratch: Path) -> Path:
    """Record it under `scratch`, and return its folder."""
    folder, config = scratch / episode.name, scratch / "episode.yaml"
    config.write_text(episode.settings_yaml, "utf-8")
    command = [sys.executable, "-m", f"{__package__}.worker", str(os.getpid())]
    # The episodes have a core each, so none starts workers of its own.
    command += ["record", f"--config={config}", f"--out={folder}", "--workers=0"]
    # In a session of its own, a Ctrl-C cannot end it early with a bag that looks whole.
    result = subprocess.run(
        command + ["--compress"] * episode.compress,
        capture_output=True,
        text=True,
        check=False,
        start_new_session=True,
    )
    # The drive of a scenario that fails is data like any other. Its summary is written last.
    is_whole = bool(episode.values.get("scenarios")) and (folder / SUMMARY_FILE).exists()
    status = 0 if is_whole and result.returncode == 1 else result.returncode
    if status > 0 and "Stopped before" not in result.stderr:
        raise EpisodeError((result.stderr.strip().splitlines() or ["no message"])[-1])
    if status or json.loads((folder / SUMMARY_FILE).read_bytes())["stopped_early"]:
        raise WorkerLostError("its process was stopped")
    facts = _machine() | {"inputs": episode.inputs}
    if result.returncode:
        facts["verdict"] = "fail"
    (folder / MACHINE_FILE).write_text(json.dumps(facts))
    return folder


def _machine() -> dict[str, Any]:
    """What an episode's data depends on, apart from its settings."""
    versions = {"awsim_py": __version__, "python": platform.python_version()} | {
        name: version(name) for name in _PACKAGES
    }
    return {"versions": versions, "cpu": cpu_name(), "cpu_features": " ".join(cpu_features())}
