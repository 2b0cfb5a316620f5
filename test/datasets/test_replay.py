"""A recording's settings.yaml repeats its drive, and harms nothing."""

import json
import shutil

import pytest
from harness import payloads, record
from tiny import done, parked

from awsim_py import InputError
from awsim_py.core.schema import dump_yaml, merged
from awsim_py.datasets.recording.replay import replayable
from awsim_py.settings.load import load_settings

CAMERA_INFO = {
    "image_width": 8,
    "image_height": 6,
    "camera_matrix": {"data": [7, 0, 4, 0, 7, 3, 0, 0, 1]},
}


def own_kit(folder):
    """Settings that use a kit, a calibration and a vehicle from `folder`."""
    folder.mkdir()
    (folder / "lens.yaml").write_text(json.dumps(CAMERA_INFO))
    (folder / "vehicle.yaml").write_text("/**: {ros__parameters: {wheel_base: 2.5}}")
    (folder / "kit.yaml").write_text("sensors: {eye: {kind: camera, calibration: lens.yaml}}")
    return {"kit": str(folder / "kit.yaml"), "ego": {"vehicle_info": str(folder / "vehicle.yaml")}}


@pytest.mark.slow
def test_a_moved_recording_replays_without_its_kit_and_keeps_the_report(tmp_path):
    report, own = tmp_path / "report.xml", own_kit(tmp_path / "kit")
    config = parked(tmp_path, map="kit/../road.osm", **own)
    first = record(tmp_path / "first", "--config", config, "--junit", report)
    assert json.loads((tmp_path / "first/summary.json").read_text())["kit"] == own["kit"]
    report.write_text("<testsuites>the first run's</testsuites>")
    shutil.rmtree(tmp_path / "kit")
    moved = (tmp_path / "first").rename(tmp_path / "moved")

    again = record(tmp_path / "again", "--config", moved / "settings.yaml")
    assert payloads(again) == payloads(first)
    info = next(iter(again["/sensing/camera/traffic_light/camera_info"].values()))
    assert (info.width, info.k[0]) == (8, 7)
    assert load_settings(tmp_path / "again/settings.yaml").ego.vehicle.wheel_base == 2.5
    assert report.read_text() == "<testsuites>the first run's</testsuites>"


@pytest.mark.slow
def test_so_does_one_whose_settings_name_the_kit_and_the_report(tmp_path):
    """As the first release wrote them."""
    report, old = tmp_path / "report.xml", tmp_path / "old"
    values = load_settings(parked(tmp_path)).to_values()
    paths = {"kit": "/gone/kit", "ego": {"vehicle_info": "/gone/vehicle.yaml"}}
    old.mkdir()
    (old / "metadata.yaml").touch()
    (old / "settings.yaml").write_text(
        dump_yaml(merged(values, paths, {"scenario": {"junit": str(report)}}))
    )
    report.write_text("<testsuites/>")
    options = ("record", "--config", old / "settings.yaml", "--out")
    assert "leaves out its kit" in done(*options, tmp_path / "again")
    assert report.read_text() == "<testsuites/>"
    done(*options, tmp_path / "asked", "--junit", report)
    assert "no_collision" in report.read_text()


@pytest.mark.slow
def test_a_thousand_events_of_several_actions_record_and_replay(tmp_path):
    config = parked(tmp_path)
    actions = "[set_weather: {weather: fog}, set_weather: {time_of_day: 9}]"
    trigger = "{time_s: 0.1, reaches: {place: {x: 10, y: 0}, within_m: 5}}"
    events = f"[&a {{when: {trigger}, do: {actions}}}{', *a' * 1049}]"
    config.write_text(f"{config.read_text()[:-1]}, scenario: {{events: {events}}}}}")
    for name in ("first", "again"):
        log = done("record", "--config", config, "--out", tmp_path / name)
        assert (log.count(" fires."), "events: passed" in log) == (1050, True)
        config = tmp_path / name / "settings.yaml"


def test_saved_events_read_back_the_same(tmp_path):
    actions = [
        {"set_weather": {"weather": "clear"}},
        {"set_weather": {}, "delay_s": 2},
        {"change_speed": {"actor": "a, [b]", "speed": 0}},
        {"cross_road": {"actor": "a, [b]"}},
    ]
    scenario = {
        "actors": {"a, [b]": {"at": {"lanelet": 1}, "path": [[0, 5], [1, 5]]}},
        "events": [{"when": {"time_s": 0}, "do": actions}],
    }
    settings = load_settings(options={"scenario": scenario})
    (tmp_path / "a.yaml").write_text(replayable(settings)[0])
    assert load_settings(tmp_path / "a.yaml") == settings


@pytest.mark.slow
def test_settings_too_long_to_read_back_are_refused_before_the_drive():
    event = {"when": {"time_s": 0}, "do": [{"fail_sensor": {"sensor": "x" * 10_000}}]}
    with pytest.raises(InputError, match="could not be read back"):
        replayable(load_settings(options={"scenario.events": [event] * 101}))
