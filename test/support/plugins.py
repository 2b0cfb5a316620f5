"""Other people's packages, put where this process and its children find them."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import DEADLINE_S

from awsim_py.datasets.formats.exporter import EXPORTERS
from awsim_py.sensors.kinds import SENSOR_KINDS
from awsim_py.vehicle.drivers import DRIVERS


def pip_install(project, folder):
    """Returns the folder that holds it. pip builds in a copy, since it leaves files behind."""
    copy = shutil.copytree(project, folder / "source", ignore=shutil.ignore_patterns("build"))
    options = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")
    command = [sys.executable, "-m", "pip", "install", *options, "--target", folder / "site", copy]
    subprocess.run(command, check=True, timeout=DEADLINE_S)
    return folder / "site"


def package(folder, name, source, **groups):
    """What pip would install, written directly. Each group has its entry points' lines."""
    info = folder / f"{name}-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    sections = (f"[awsim_py.{group}]\n{lines}\n" for group, lines in groups.items())
    (info / "entry_points.txt").write_text("".join(sections))
    (folder / f"{name}.py").write_text(source)
    return folder


def _look_again():
    for registry in (SENSOR_KINDS, EXPORTERS, DRIVERS):
        vars(registry).pop("_offers", None)


class Installed:
    """While it is entered, the packages in a folder are installed."""

    def __init__(self, folder):
        self._folder, self._patch = folder, pytest.MonkeyPatch()

    def __enter__(self):
        self._patch.syspath_prepend(self._folder)
        self._patch.setenv("PYTHONPATH", str(self._folder), prepend=os.pathsep)
        _look_again()

    def __exit__(self, *_):
        self._patch.undo()
        for module in self._folder.glob("*.py"):
            sys.modules.pop(module.stem, None)
        _look_again()
