"""The example plugin and the one in docs/plugins.md, installed with pip and used as users would."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from harness import awsim_py, payloads, read_bag, record, stamp_ns
from networks import ROOT
from plugins import Installed, package, pip_install
from rigs import actor, among, on_plain, read
from sensor_msgs.msg import Range
from tiny import done, parked

from awsim_py import Simulator

pytestmark = pytest.mark.slow

TOPIC = "/sensing/alt/range"
ON_A_MAST = {
    "frames": {"mast": {"x": 1.0, "z": 2.5, "pitch_rad": 0.3}},
    "sensors": {"alt": {"kind": "altimeter", "frame_id": "mast"}},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return pip_install(ROOT / "examples/plugin", tmp_path_factory.mktemp("altimeter"))


@pytest.fixture
def altimeter(site):
    with Installed(site):
        yield


@pytest.fixture(scope="module")
def recording(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    sensors = ON_A_MAST["sensors"] | {"low": {"kind": "altimeter"}, "top": {"kind": "lidar"}}
    config = parked(folder, **ON_A_MAST | {"sensors": sensors}, duration=0.5)
    with Installed(site):
        record(folder / "bag", "--config", config)
    return folder / "bag"


def test_it_records_its_height_above_the_road(recording):
    topics = read_bag(recording)
    assert list(topics[TOPIC]) == [n * 50_000_000 for n in range(1, 11)]
    for time_ns, message in topics[TOPIC].items():
        assert (stamp_ns(message), message.header.frame_id) == (time_ns, "mast")
        assert (message.min_range, message.max_range) == (0, 50)
        assert message.range == pytest.approx(2.5, abs=0.002)
    assert all(0 <= message.range < 0.002 for message in topics["/sensing/low/range"].values())
    summary = json.loads((recording / "summary.json").read_text())
    assert summary["messages"][TOPIC] == {"count": 10, "expected": 10}


def test_the_recordings_settings_repeat_it(recording, altimeter, tmp_path):
    again = record(tmp_path / "bag", "--config", recording / "settings.yaml", "--without=lidar")
    assert payloads(again)[TOPIC] == payloads(read_bag(recording))[TOPIC]


def test_a_machine_without_the_plugin_exports_it_and_replays_the_rest(recording, tmp_path):
    log = done("export", recording, "--format=NuScenes", "--out", tmp_path / "dataset")
    assert "not in this export: alt, low" in log
    replay = ("--config", recording / "settings.yaml")
    refusal = awsim_py("record", *replay, "--out", tmp_path / "refused")
    assert (refusal.returncode, refusal.stderr.count("\n")) == (2, 1)
    assert "'altimeter' is unknown" in refusal.stderr
    assert TOPIC not in record(tmp_path / "bag", *replay, "--without=altimeter,lidar")
    assert "range_noise_m: 0.01" in (tmp_path / "bag/settings.yaml").read_text()


@pytest.mark.parametrize("mode", ["one", "many"])
def test_it_publishes_live(altimeter, processes, listener, tmp_path, mode):
    listener.listen(TOPIC, Range)
    options = ("--config", parked(tmp_path, **ON_A_MAST, duration=None), "--processes", mode)
    simulator = processes.start("awsim_py", "run", *options, "--record", tmp_path / "bag")
    heard = listener.hear(TOPIC, 5)
    listener.until(lambda: "alt" in listener.node.get_node_names(), "its node")
    simulator.terminate()
    processes.finish(simulator)
    assert [message.range for message in heard] == pytest.approx([2.5] * 5, abs=0.002)
    assert {stamp_ns(message) for message in heard} <= read_bag(tmp_path / "bag")[TOPIC].keys()


def test_a_batch_takes_it_from_a_kit(altimeter, tmp_path):
    (tmp_path / "kit.yaml").write_text(json.dumps(ON_A_MAST))
    parked(tmp_path)
    plan = {"duration": 0.1, "maps": ["road.osm"], "kits": ["kit.yaml"], "npcs": [0]}
    (tmp_path / "plan.yaml").write_text(json.dumps(plan))
    done("batch", tmp_path / "plan.yaml", "--out", tmp_path / "out")
    (bag,) = (tmp_path / "out").glob("*/metadata.yaml")
    assert len(read_bag(bag.parent)[TOPIC]) == 2


@pytest.mark.parametrize(
    ("limits", "expected"),
    [({}, 1.8), ({"min_range_m": 2}, -np.inf), ({"max_range_m": 1.5}, np.inf)],
)
def test_it_sees_a_bus_below_it_within_its_limits(altimeter, limits, expected):
    simulation = on_plain(
        frames__mast={"y": 6, "z": 5}, sensors__alt=ON_A_MAST["sensors"]["alt"] | limits
    )
    # Its highest part, which reaches the top of its box, is the engine's at the back.
    now = among(simulation.snapshot, actor(4, 6, size=(10, 2.5, 3.2)))
    assert read(simulation, "alt", [now]).range == pytest.approx(expected, abs=0.02)


def test_the_api_reads_its_seeded_noise(altimeter, tmp_path):
    simulator = Simulator(config=parked(tmp_path, **ON_A_MAST, duration=None, noise=True))

    def ranges(seed):
        simulator.reset(seed)
        return [simulator.step() and simulator.read("alt")["range"] for _ in range(200)]

    first = ranges(1)
    assert np.mean(first) == pytest.approx(2.5, abs=0.004)
    assert np.std(first) == pytest.approx(0.01, rel=0.2)
    assert ranges(1) == first != ranges(2)


def test_the_api_reads_it_where_no_ros_can_be_imported(altimeter, tmp_path):
    script = (
        "import sys; sys.modules.update(rclpy=None, builtin_interfaces=None, sensor_msgs=None)\n"
        "from awsim_py import Simulator\n"
        "print(Simulator(config=sys.argv[1]).read('alt')['range'])"
    )
    output = subprocess.check_output([sys.executable, "-c", script, parked(tmp_path, **ON_A_MAST)])
    assert float(output) == pytest.approx(2.5, abs=0.002)


def test_a_plugins_settings_may_be_named_as_a_cameras_are(tmp_path):
    source = (ROOT / "examples/plugin/awsim_py_altimeter.py").read_text()
    fields = "labels: bool = True\n    outputs: int = 2\n    calibration: float = 1.5\n    "
    source = source.replace("min_range_m: float", f"{fields}min_range_m: float")
    config = parked(tmp_path, sensors={"alt": {"kind": "altimeter"}, "top": {"kind": "lidar"}})
    with Installed(package(tmp_path, "alike", source, sensors="altimeter=alike:AltimeterSettings")):
        assert TOPIC in record(tmp_path / "bag", "--config", config)
    assert "export: alt." in done(
        "export", tmp_path / "bag", "--format=nuscenes", "--out", tmp_path / "dataset"
    )


def test_the_manuals_sensor_and_exporter_work_as_written(tmp_path):
    def blocks(language):
        text = (ROOT / "docs/plugins.md").read_text().partition("\n## Drivers")[0]
        return "\n".join(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))

    (project := tmp_path / "headway").mkdir()
    (project / "headway.py").write_text(blocks("python"))
    (project / "pyproject.toml").write_text(blocks("toml"))
    (tmp_path / "headway.yaml").write_text(blocks("yaml"))
    car = {"actors": {"ahead": {"size": [4, 2, 1.5], "at": {"x": 30, "y": 0}}}}
    config = parked(tmp_path, kit="headway.yaml", scenario=car)
    with Installed(pip_install(project, tmp_path)):
        record(tmp_path / "drive", "--config", config)
        log = done("export", tmp_path / "drive", "--format=Ranges", "--out", tmp_path / "tables")
        unknown = awsim_py("export", tmp_path / "drive", "--format=waymo", "--out", tmp_path / "no")
    assert "Exported 2 rows" in log
    rows = np.genfromtxt(tmp_path / "tables/ranges.csv", delimiter=",", names=True)
    assert rows["range"] == pytest.approx([30 - 4 / 2 - (10 + 3.8)] * 2, abs=0.05)
    assert (unknown.returncode, unknown.stderr.count("\n")) == (2, 1)
    assert "coco, kitti, nuscenes, pcap, ranges, t4" in unknown.stderr
