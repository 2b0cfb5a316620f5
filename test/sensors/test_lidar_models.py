import json
import logging
import re

import numpy as np
import pytest
from rigs import block, on_plain, read, sensor

from awsim_py import InputError
from awsim_py.sensors.lidar.calibration import read_calibration
from awsim_py.sensors.lidar.presets import PRESETS

ROOM = block((-9, -9, -1), (9, 9, 9))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "beams", "lowest", "highest", "columns", "span", "reach"),
    [
        ("RangeMeter", 1, 0, 0, 1, 0, 40),
        ("SickMRS6000", 24, -0.8125, 15, 924, 240, 40),
        ("VelodyneVLP16", 16, -15, 15, 1800, 360, 100),
        ("VelodyneVLP32C", 32, -25, 15, 1800, 360, 200),
        ("VelodyneVLS128", 128, -25, 15, 1800, 360, 300),
        ("HesaiPandar40P", 40, -25, 15, 1800, 360, 200),
        ("HesaiPandarQT", 64, -52.121, 52.133, 600, 360, 20),
        ("HesaiPandarXT32", 32, -16, 15, 2000, 360, 120),
        ("HesaiAT128E2X", 128, -12.47, 12.93, 600, 120, 200),
        ("HesaiQT128C2X", 128, -52.627, 52.627, 450, 360, 20),
        ("HesaiPandar128E4X", 128, -24.765, 14.985, 1800, 360, 200),
        ("ousteros1_64", 64, -16.598, 16.352, 1024, 360, 120),
        ("HesaiPandar64", 64, -25, 15, 1800, 360, 200),
        ("OusterOS2_128", 128, -11.25, 11.25, 1024, 360, 240),
        ("RoboSenseBpearl", 32, 2.3125, 89.5, 1800, 360, 30),
        ("SeyondFalcon", 128, -12.5, 12.5, 667, 120, 250),
    ],
)
def test_each_preset_fills_a_room_with_its_pattern(
    model, beams, lowest, highest, columns, span, reach
):
    simulation = on_plain(
        world__meshes__room=ROOM,
        sensors__lidar_top={"frame_id": "mast", "model": model, "ego_body": "absent"},
    )
    points = read(simulation, "lidar_top").points
    elevations = np.degrees(np.arcsin(points["z"] / points["distance"]))
    assert len(points) == beams * columns
    assert len(np.unique(points["channel"])) == len(np.unique(points["elevation"])) == beams
    assert points["channel"].max() <= 127
    assert (elevations.min(), elevations.max()) == pytest.approx((lowest, highest), abs=1e-3)
    ring = points[points["channel"] == points["channel"][0]]
    assert np.degrees(np.ptp(np.unwrap(ring["azimuth"]))) == pytest.approx(
        span * (1 - 1 / columns), abs=0.01
    )
    assert (np.diff(points["time_stamp"].astype(int)) >= 0).all()
    assert points["time_stamp"][0] == 0 <= points["time_stamp"][-1] < 10**8
    assert sensor(simulation, "lidar_top").pattern.max_range == reach


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "beams", "columns", "reach", "channel", "elevation", "clockwise"),
    [
        # The last two are the first beam of each file.
        ("VLP16.yaml", 16, 1800, 100, 0, -15, 0),
        ("VLS128.yaml", 128, 1800, 300, 4, -11.742, 6.354),
        ("Pandar40P.csv", 40, 1800, 200, 0, 14.794, -1.042),
        ("PandarQT128.csv", 128, 450, 20, 0, -52.627, 10.108),
        ("ouster_128_fw3.0.1.json", 128, 1024, 120, 0, 20.47, 4.2),
        ("ouster_64_fw2.1.2_legacy.json", 64, 1024, 120, 0, 16.729, 3.073),
    ],
)
def test_real_calibration_files(shared, file, beams, columns, reach, channel, elevation, clockwise):
    lidar = {"frame_id": "mast", "calibration": shared / "lidar" / file, "ego_body": "absent"}
    simulation = on_plain(world__meshes__room=ROOM, sensors__lidar_top=lidar)
    points = read(simulation, "lidar_top").points
    assert np.bincount(points["channel"]).tolist() == [columns] * beams
    assert sensor(simulation, "lidar_top").pattern.max_range == reach
    first = points[np.abs(np.degrees(points["elevation"]) - elevation) < 1e-3][0]
    assert (first["channel"], np.degrees(first["azimuth"]) % 360) == (
        channel,
        pytest.approx(180 + clockwise, abs=1e-3),
    )


@pytest.mark.parametrize(
    "text",
    [
        "Laser id,Elevation,Azimuth\n1,2.5,-1\n2,-3,1.25\n",
        "\ufeffLASER ID;Elevation (deg);Azimuth\r\n\r\n2;-3;1,25\r\n1; 2,5 ;-1\r\n;;\r\n",
        'EEFF,1,1\n"Channel","Azimuth","Elevation"\n# mine\n1,-1,"2,5"\n2,1.25,-3e0\n' + "ab" * 32,
        "Elevations\n# id, azimuth, elevation\nID\tElevation\tAzimuth\n1\t2,5\t-1\n2\t-3\t1,25",
    ],
)
def test_a_csv_as_people_save_it(tmp_path, text):
    (tmp_path / "é unit.CSV").write_text(text, newline="")
    beams = read_calibration(tmp_path / "é unit.CSV", None).beams
    assert (beams.elevations.tolist(), beams.azimuths.tolist()) == ([2.5, -3], [-1, 1.25])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "1,2,3\n", "header line"),
        ("a.csv", "Laser id,Elevation,Azimuth\n1,2,5,-1,0\n", "line 2"),
        ("a.csv", "Laser id,Elevation,Azimuth\n1,nan,0\n", "line 2"),
        ("a.csv", "Laser id,Elevation,Azimuth\n1,2,0\n1,3,0\n", "laser 1 is listed twice"),
        ("a.csv", "Laser id,Elevation,Azimuth\n", "has 0 beams"),
        ("a.yaml", "lasers: [{laser_id: 0, vert_correction: 15}]", "units"),
        ("a.yaml", "lasers: [{laser_id: 0}]", "vert_correction: this key is missing"),
        ("a.yaml", "lasers: [{laser_id: 0, rot_corection: 1}]", "mean 'rot_correction'"),
        ("a.csv", "Laser id,Elevation,Azimuth\n1,2,1e300\n", "azimuth is beyond"),
        ("a.json", "{", "not valid JSON"),
        ("a.json", '{"a": {"lidar_mode": 1, "lidar_mode": 2}}', "'lidar_mode' is a duplicate"),
        (
            "a.json",
            json.dumps({"beam_altitude_angles": [0] * 256, "beam_azimuth_angles": [0] * 256}),
            "256 beams",
        ),
        ("a.csv", "-15,07\n-13,02\n", "commas may be decimal"),
        ("a.csv", "Laser id,Elevation\n1,2.5\n2,-3\n", "header line"),
        ("a.csv", "-15.1,2\n-13.2\n", "line 2"),
        (
            "a.json",
            '{"beam_altitude_angles": [0], "beam_azimuth_angles": [0], "lidar_mode": "512x10", '
            '"column_window": [0, 512]}',
            "column_window",
        ),
        ("a.xml", "", "no LiDAR calibration"),
    ],
)
def test_a_bad_calibration_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_calibration(tmp_path / name, None)


@pytest.mark.parametrize("file", ["VLP16.yaml", "ouster_128_fw3.0.1.json"])
def test_a_calibration_in_upper_case_with_a_byte_order_mark(shared, tmp_path, file):
    text = (shared / "lidar" / file).read_text()
    shouted = re.sub(r'\w+"?:', lambda match: match[0].upper(), text)
    (tmp_path / file).write_text(shouted, encoding="utf-8-sig", newline="\r\n")
    saved, clean = (read_calibration(at / file, None) for at in (tmp_path, shared / "lidar"))
    assert saved.columns == clean.columns
    assert saved.beams.elevations.tolist() == clean.beams.elevations.tolist()
    assert saved.beams.azimuths.tolist() == clean.beams.azimuths.tolist()


def hesai_file(folder, elevations):
    rows = "".join(f"{n},{elevation},0\n" for n, elevation in enumerate(elevations, 1))
    (folder / "unit.csv").write_text(f"Laser id,Elevation,Azimuth\n{rows}")
    return folder / "unit.csv"


def ouster_file(folder, altitudes, **keys):
    angles = {"beam_altitude_angles": list(altitudes), "beam_azimuth_angles": [0] * len(altitudes)}
    (folder / "unit.json").write_text(json.dumps({"lidar_mode": "1024x10", **angles, **keys}))
    return folder / "unit.json"


@pytest.mark.parametrize(
    ("elevations", "reach"),
    [
        ([14.9, 11, 8, 5, 3, *np.linspace(2, -6, 49), *range(-7, -15, -1), -19, -24.9], 200),
        (np.linspace(-52.1, 52.1, 64), 20),
        (np.linspace(19.4, -20.7, 32), 300),
        (np.linspace(15, -16, 32), 120),
        (np.linspace(15, -15, 16), 120),
    ],
    ids=["Pandar64", "QT64", "XT32M", "XT32", "XT16"],
)
def test_the_beams_tell_a_hesais_range(tmp_path, caplog, elevations, reach):
    caplog.set_level(logging.INFO)
    assert read_calibration(hesai_file(tmp_path, elevations), None).max_range == reach
    assert f"the range is {reach} m" in caplog.text


@pytest.mark.parametrize(
    ("line", "reach"), [("OS-0-32-U1", 50), ("OS-1-32-G", 120), ("OS-2-32", 240)]
)
def test_the_product_line_tells_an_ousters_range(tmp_path, line, reach):
    path = ouster_file(tmp_path, np.linspace(11, 0, 32), sensor_info={"prod_line": line})
    assert read_calibration(path, None).max_range == reach


def test_a_range_is_never_guessed_in_silence(tmp_path, caplog):
    path = hesai_file(tmp_path, [3, 1, -1])
    assert read_calibration(path, None, 77).max_range == 77
    assert read_calibration(path, "HesaiPandarXT32M").max_range == 300
    assert not caplog.text
    reach = read_calibration(path, None).max_range
    assert f"range of {reach:g} m is a guess" in caplog.text
    read_calibration(hesai_file(tmp_path, np.linspace(19.5, -20.8, 32)), "VelodyneVLP16")
    assert "these are the beams of HesaiPandarXT32M, with 300 m" in caplog.text


@pytest.mark.parametrize(
    ("section", "window", "columns"),
    [
        ("data_format", [256, 767], range(256, 768)),
        ("lidar_data_format", [1000, 99], [*range(1000, 1024), *range(100)]),
    ],
)
def test_an_ouster_sends_only_its_column_window(tmp_path, section, window, columns):
    path = ouster_file(tmp_path, [1.0], **{section: {"column_window": window}})
    lidar = {"frame_id": "mast", "calibration": path, "ego_body": "absent"}
    points = read(on_plain(world__meshes__room=ROOM, sensors__lidar_top=lidar), "lidar_top").points
    # Ouster's encoder falls from 2π, in a frame whose x points backwards.
    encoder = 2 * np.pi * (1 - np.array(columns) / 1024)
    headings = np.exp(1j * np.arctan2(points["y"], points["x"]))
    assert headings == pytest.approx(-np.exp(1j * encoder), abs=1e-4)
    assert np.diff(points["time_stamp"]) == pytest.approx(1e8 / 1024, abs=1)


def test_the_zeros_that_early_ouster_firmware_pads_with_are_no_beams(tmp_path):
    altitudes = np.zeros(64)
    altitudes[3::4] = np.linspace(14.8, -16.9, 16)
    beams = read_calibration(ouster_file(tmp_path, altitudes, prod_line="OS-1-16-A0"), None).beams
    assert beams.elevations.tolist() == altitudes[3::4].tolist()


@pytest.mark.parametrize(
    ("text", "azimuths"),
    [
        ("2.5,-1\n-3,1.25\n0.5,0", [-1, 1.25, 0]),
        ("\ufeffMy unit\r\n\r\n2,5;-1\r\n-3;1,25\r\n0,5;0\r\n", [-1, 1.25, 0]),
        ("Horizontal,Vertical\n-1,2.5\n1.25,-3\n0,0.5\n", [-1, 1.25, 0]),
        ("2.5\n-3\n0.5\n", [0, 0, 0]),
    ],
)
def test_robosenses_csv(tmp_path, text, azimuths):
    (tmp_path / "angle.csv").write_bytes(text.encode())
    beams = read_calibration(tmp_path / "angle.csv", None).beams
    assert (beams.elevations.tolist(), beams.azimuths.tolist()) == ([2.5, -3, 0.5], azimuths)
    assert beams.channels.tolist() == [2, 0, 1]


def test_the_pandar40ps_azimuths_are_those_of_a_real_unit(shared):
    real = np.loadtxt(shared / "lidar" / "Pandar40P.csv", delimiter=",", skiprows=1)[::-1]
    beams = PRESETS["HesaiPandar40P"].pattern.beams
    assert beams.elevations == pytest.approx(real[:, 1], abs=0.25)
    assert beams.azimuths.tolist() == real[:, 2].tolist()


def test_the_vlp32cs_azimuths_are_those_of_its_drivers_table():
    beams = PRESETS["VelodyneVLP32C"].pattern.beams
    offsets = {at: sorted(beams.elevations[beams.azimuths == at]) for at in (-4.2, 4.2)}
    assert offsets == {
        -4.2: [-3.667, -2.333, -1, 0.333, 1.667],
        4.2: [-5.333, -3.333, -2, -0.667, 0.667],
    }
    assert (beams.azimuths[::2] > 0).all()
    assert (beams.azimuths[1::2] < 0).all()
