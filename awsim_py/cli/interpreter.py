"""Brings an executable that colcon installed to the Python that has the simulator's packages.

A plain `colcon build` writes the system's Python into each executable, whereas `make setup`
installs into `.venv` in the source folder. This module needs only the standard library.
"""

import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

_NEEDED = ("numba", "open3d", "pydantic", "typer")


def enter_environment() -> None:
    """Start this program again in `.venv` if need be, or exit with one line on what to run."""
    source = _source_folder()
    installed = source / ".venv" / "installed"
    if sys.prefix == sys.base_prefix and installed.exists() and _suits(installed.with_name("kind")):
        python = str(installed.with_name("bin") / "python")
        os.execv(python, [python, *sys.argv])
    if not all(map(find_spec, _NEEDED)):
        sys.exit(
            "error: awsim_py's Python packages are not installed. With ROS sourced, run: "
            f"make -C {shlex.quote(str(source))} setup"
        )


def _source_folder() -> Path:
    """A copy has a note of it from setup.py. With `--symlink-install` this file leads there."""
    note = Path(__file__).with_name("source_folder.txt")
    return (
        Path(os.fsdecode(note.read_bytes()))
        if note.exists()
        else Path(__file__).resolve().parents[2]
    )


def _suits(kind: Path) -> bool:
    """Was it made for the ROS that is sourced, and for this Python? See scripts/setup.sh."""
    distribution = os.environ.get("ROS_DISTRO") or "standalone"
    release = "{}.{}".format(*sys.version_info)
    return kind.read_bytes().startswith(f"{distribution} {release} ".encode())
