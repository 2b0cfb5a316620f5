"""A package that is not installed gives one line that says what to install."""

import subprocess
import sys

import pytest
from harness import DEADLINE_S


def without(module, *arguments, folder):
    program = f"import runpy, sys; sys.modules[{module!r}] = None; runpy.run_module('awsim_py')"
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=DEADLINE_S, check=False, cwd=folder
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "arguments", "words"),
    [
        ("websockets", ["run", "--viewer"], "pip install 'websockets"),
        ("ray", ["batch", "plan.yaml", "--out=out", "--ray=auto"], "pip install 'ray"),
        ("kiss_icp", ["bench", "Odometry"], "pip install 'kiss-icp'"),
        ("sumo", ["bench", "traffic"], "of the 'bench' extra"),
        ("mcap", ["recover", "bag"], "The package mcap is missing"),
    ],
)
def test_a_missing_package_is_named(module, arguments, words, tmp_path):
    (tmp_path / "plan.yaml").write_text("duration: 1")
    result = without(module, *arguments, folder=tmp_path)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert words in line
