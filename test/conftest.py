import os
import signal
import subprocess
import sys

# As the simulator's executables do. It must come before NumPy's import.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import pytest
from harness import Processes, next_domain
from networks import ROOT, SHARED

from awsim_py.ros import bootstrap

# Before any test module imports a message package. Tests stay on loopback whatever ROS is in use.
bootstrap.prepare()
os.environ[bootstrap.profile_variable()] = str(bootstrap.PROFILES / "loopback.xml")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
os.environ["CYCLONEDDS_URI"] = """<CycloneDDS><Domain><General>
  <Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>
  <AllowMulticast>false</AllowMulticast>
  </General><Discovery><ParticipantIndex>auto</ParticipantIndex>
  <MaxAutoParticipantIndex>60</MaxAutoParticipantIndex>
  <Peers><Peer Address="127.0.0.1"/></Peers>
  </Discovery><Internal><SocketReceiveBufferSize max="16MB"/></Internal></Domain></CycloneDDS>"""

# A script's background job ignores Ctrl-C, and a `ros2 launch` that it starts would ignore it too.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"domain", "colcon_install"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real maps in ../shared/data are absent")
    return SHARED


@pytest.fixture
def domain(monkeypatch):
    return next_domain(monkeypatch)


@pytest.fixture
def processes(domain, tmp_path):
    started = Processes(tmp_path)
    yield started
    started.kill_all()


@pytest.fixture(scope="session")
def colcon_install(tmp_path_factory):
    """The package's prefix after `colcon build`."""
    workspace = tmp_path_factory.mktemp("workspace")
    command = [sys.executable, "-m", "colcon", "build", "--base-paths", ROOT]
    subprocess.run(command, cwd=workspace, check=True, timeout=300, stdout=subprocess.DEVNULL)
    return workspace / "install" / "awsim_py"


@pytest.fixture
def listener(domain):
    from listening import listening  # noqa: PLC0415 - only after the bootstrap

    with listening(domain) as listener:
        yield listener
