"""pip's settings, as `scripts/install_packages.py` hands them to uv."""

import os
import runpy
import subprocess
import sys

import pytest
from networks import ROOT

uv_environment = runpy.run_path(str(ROOT / "scripts/install_packages.py"))["uv_environment"]

SETTINGS = """
[global]
index-url = https://first.invalid/simple
cert = /etc/first.pem
disable-pip-version-check = true
[install]
index-url = https://second.invalid/simple?a=b
find-links =
    /wheels
    /more
[download]
index-url = https://third.invalid/simple
"""


@pytest.mark.slow
def test_uv_gets_the_settings_that_pip_would_install_with(tmp_path):
    (tmp_path / "pip.conf").write_text(SETTINGS)
    others = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    own = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "PIP_CERT": "/etc/second.pem"}
    listing = subprocess.check_output(
        [sys.executable, "-m", "pip", "config", "list"], env=others | own, text=True
    )
    # The machine may have settings of its own.
    known = ("index-url=", "cert=", "version-check=", "find-links=", "config-file=")
    lines = [line for line in listing.splitlines() if any(f".{key}" in line for key in known)]
    assert uv_environment("\n".join(lines)) == {
        "UV_DEFAULT_INDEX": "https://second.invalid/simple?a=b",
        "SSL_CERT_FILE": "/etc/second.pem",
        "UV_FIND_LINKS": "/wheels,/more",
    }


def test_a_setting_that_uv_would_ignore_leaves_the_work_to_pip():
    assert uv_environment("") == {}
    assert uv_environment("global.no-index='true'") is None
