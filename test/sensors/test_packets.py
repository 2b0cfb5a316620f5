import calendar
import dataclasses
import struct

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rclpy.serialization import deserialize_message
from rigs import block, on_plain, sensor, staged_sweep, xyz_of
from scipy.spatial import KDTree

from awsim_py import InputError
from awsim_py.ros.messages.sensors import sensor_stream
from awsim_py.ros.nodes.udp import check_addresses
from awsim_py.settings.load import load_settings

# Walls 50 m away, and posts before them whose edges give two echoes.
YARD = {"world__meshes__yard": block((-50, -50, -1), (50, 50, 30))} | {
    f"world__meshes__post{y}": block((9, y, 0), (9.3, y + 0.3, 6)) for y in (-4, 3)
}
START_NS = 1_700_002_799_950_000_000
"""The sweep passes the top of an hour."""


def lidar_in_yard(model, **settings):
    given = {"frame_id": "mast", "model": model, "packets": "topic", "dropout": False}
    simulation = on_plain(noise=True, sensors__lidar_top=given | settings, **YARD)
    return sensor(simulation, "lidar_top"), simulation


def scan_of(model, start_ns=START_NS, **settings):
    """With noise, from an ego that drives at 10 m/s."""
    lidar, simulation = lidar_in_yard(model, **settings)
    past = staged_sweep(simulation, lambda time: ((10 * time, 0, 0), np.eye(3)))
    return lidar.read([dataclasses.replace(one, time_ns=start_ns + one.time_ns) for one in past])


def assert_same_points(scan, xyz, seconds, channels):
    """`seconds` are after the sweep's start."""
    points = scan.points
    gaps, rows = KDTree(xyz_of(points)).query(xyz)
    assert len(xyz) == len(set(rows)) == len(points) > 10_000
    assert (gaps < 0.02 * np.maximum(points["distance"][rows] / 50, 0.25)).all()
    assert np.abs(seconds - points["time_stamp"][rows] / 1e9).max() < 1e-6
    assert (channels == points["channel"][rows]).all()
    return points[rows]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "returns", "hz", "count"),
    [
        ("VelodyneVLP16", "strongest", 10, 75),
        ("VelodyneVLP16", "last", 20, 37),
        ("VelodyneVLP16", "strongest", 16.66667, 45),
        ("VelodyneVLP16", "dual", 10, 150),
        ("VelodyneVLP32C", "strongest", 10, 150),
        ("VelodyneVLP32C", "dual", 10, 301),
        ("VelodyneVLS128", "strongest", 10, 625),
        ("VelodyneVLS128", "dual", 20, 937),
    ],
)
def test_velodyne_decoder_finds_our_cloud_in_the_packets(model, returns, hz, count):
    scan = scan_of(model, returns=returns, output_hz=hz, ego_body="absent")
    assert len(scan.packets.data) == count
    assert_velodyne_decoder_agrees(scan, is_dual=returns == "dual")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["VLP16.yaml", "VLS128.yaml"])
def test_velodyne_decoder_agrees_when_both_have_nebulas_calibration(shared, tmp_path, name):
    # Nebula reads a VLS-128's ranges in steps of 4 mm, whatever its file says.
    text = (shared / "lidar" / name).read_text().replace("resolution: 0.007", "resolution: 0.004")
    (file := tmp_path / name).write_text(text)
    assert_velodyne_decoder_agrees(scan_of(None, calibration=file), calibration=file)


def assert_velodyne_decoder_agrees(scan, is_dual=False, calibration=None):
    library = pytest.importorskip("velodyne_decoder")
    config, packets = library.Config(timestamp_first_packet=True), library.PacketVector()
    if calibration:
        config.calibration = library.Calibration.read(str(calibration))
    for data, time_ns in zip(*scan.packets, strict=True):
        packets.append(library.VelodynePacket(time_ns / 1e9, data.tobytes()))
    decoder = library.ScanDecoder(config)
    # It takes a VLS-128's rate of turn from the packet before, so its very first has none.
    warming = library.PacketVector()
    for packet in list(packets)[-3:]:
        warming.append(packet)
    decoder.decode(warming)
    stamp, cloud = decoder.decode(packets, as_pcl_structs=True)
    seconds = cloud["time"].astype(float) + (stamp.device - scan.knots[0].time_ns / 1e9)
    points = assert_same_points(scan, xyz_of(cloud), seconds, cloud["ring"])
    assert (cloud["intensity"] == points["intensity"]).all()
    if is_dual:
        is_last = np.isin(points["return_type"], (4, 6))
        assert is_last.any()
        assert ((cloud["return_type"] == int(library.ReturnMode.LAST.value)) == is_last).all()


PANDAR_40_US = [
    *(42.22, 28.47, 16.04, 3.62, 45.49, 31.74, 47.46, 54.67, 20.62, 33.71, 40.91, 8.19, 20.62),
    *(27.16, 50.73, 8.19, 14.74, 36.98, 45.49, 52.7, 23.89, 31.74, 38.95, 11.47, 18.65, 25.19),
    *(48.76, 6.23, 12.77, 35.01, 21.92, 9.5, 43.52, 29.77, 17.35, 4.92, 42.22, 28.47, 16.04, 3.62),
]


def hesai_units(data):
    """Each unit of one packet: block, laser, azimuth, metres, and its second and µs."""
    if len(data) == 1262:
        microseconds, mode, _, year, *date = struct.unpack_from("<IBB6B", data, 1250)
        blocks, lasers, year, first, block_size, unit_size = 10, 40, year + 2000, 2, 124, 3
    else:
        mode, _, year, *date, microseconds = struct.unpack_from("<BH6BI", data, 1062)
        blocks, lasers, year, first, block_size, unit_size = 8, 32, year + 1900, 12, 130, 4
    second = calendar.timegm((year, *date))
    for number in range(blocks):
        at, later = first + number * block_size, (blocks - 1 - number) // (1 + (mode == 0x39))
        (azimuth,) = struct.unpack_from("<H", data, at)
        for laser in range(lasers):
            (units,) = struct.unpack_from("<H", data, at + 2 + laser * unit_size)
            if lasers == 40:
                offset = -28.58 - 55.56 * later - PANDAR_40_US[laser]
            else:
                offset = 5.632 - 50 * later + 0.368 + 1.512 * laser
            yield number, laser, azimuth / 100, units * 0.004, second, microseconds + offset


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "returns", "count"),
    [
        ("HesaiPandar40P", "strongest", 180),
        ("HesaiPandar40P", "dual", 360),
        ("HesaiPandarXT32", "first", 250),
        ("HesaiPandarXT32", "dual", 500),
    ],
)
def test_hesais_packets_read_as_nebula_reads_them_give_our_cloud(tmp_path, model, returns, count):
    beams = 40 if "40" in model else 32
    elevations, azimuths = np.linspace(14.9, -15.8, beams), np.resize([-1.04, 3.13, -5.2], beams)
    rows = np.column_stack([np.arange(beams) + 1, elevations, azimuths])
    np.savetxt(
        tmp_path / "own.csv", rows, "%g", ",", header="Laser id,Elevation,Azimuth", comments=""
    )
    scan = scan_of(model, returns=returns, calibration=tmp_path / "own.csv")
    units = np.array([unit for data in scan.packets.data for unit in hesai_units(data.tobytes())])
    if returns == "dual":
        last, other = units.reshape(-1, 2, beams, 6).swapaxes(0, 1).reshape(2, -1, 6)
        assert (last[:, 3] >= other[:, 3]).all()
        assert (last[:, 3] > other[:, 3]).any()
        units = np.vstack([last, other[last[:, 3] != other[:, 3]]])
    _, lasers, heads, metres, second, microseconds = units[units[:, 3] > 0].T
    lasers = lasers.astype(int)
    up, across = np.radians(elevations[lasers]), np.radians(heads + azimuths[lasers])
    xyz = np.column_stack([np.cos(up) * np.sin(across), np.cos(up) * np.cos(across), np.sin(up)])
    seconds = second - START_NS // 10**9 + microseconds / 1e6 - 0.95
    assert_same_points(scan, xyz * metres[:, None], seconds, lasers)
    assert (len(scan.packets.data), heads.min()) == (count, 0)


def test_a_velodynes_beams_start_off_the_origin_and_still_end_on_the_surface():
    points = scan_of("VelodyneVLP32C", range_noise_m=0, angle_noise_rad=0, ego_body="absent").points
    lowest = points[(points["channel"] == 0) & (np.abs(points["y"]) < 2)]
    assert lowest["z"] == pytest.approx(-2, abs=0.002)
    assert lowest["distance"] == pytest.approx((2 + 0.0198) / np.sin(np.radians(25)), abs=0.004)


def test_a_pandar40p_counts_from_2000_and_says_so(caplog):
    scan = scan_of("HesaiPandar40P", start_ns=61 * 10**9)
    assert scan.packets.data[0, -6:].tolist() == [0, 1, 1, 0, 1, 1]
    assert "Set clock.start to now" in caplog.text


def test_an_xt32_numbers_its_packets_across_turns():
    turns = [scan_of("HesaiPandarXT32", start_ns).packets.data for start_ns in (0, 10**8)]
    assert np.vstack(turns)[:, -4:].copy().view("<u4").ravel().tolist() == list(range(500))


def test_without_distortion_the_cloud_has_no_times_and_the_packets_keep_theirs():
    scan = scan_of("VelodyneVLP16", distortion=False)
    units = scan.packets.data[:, :1200].reshape(-1, 100)[:, 4:].reshape(-1, 3)
    assert units[:, :2].any(axis=1).sum() == len(scan.points)
    assert not scan.points["time_stamp"].any()
    assert np.ptp(scan.packets.times_ns) == pytest.approx(10**8 * 74 / 75, abs=1000)


@pytest.mark.parametrize(
    ("model", "topic", "size"),
    [("VelodyneVLP16", "velodyne_packets", 1206), ("HesaiPandarXT32", "pandar_packets", 1080)],
)
def test_the_scan_message_holds_each_packet_with_its_stamp(model, topic, size):
    lidar, simulation = lidar_in_yard(model)
    scan, outputs = lidar.read(staged_sweep(simulation)), sensor_stream(lidar).outputs
    (own,) = (each for each in outputs if each.name == f"/sensing/lidar/top/{topic}")
    message = deserialize_message(outputs[own](scan, Time(sec=3)), own.type)
    assert (message.header.frame_id, message.header.stamp.sec) == ("mast", 3)
    assert [packet.stamp.nanosec for packet in message.packets] == scan.packets.times_ns.tolist()
    assert {getattr(packet, "size", len(packet.data)) for packet in message.packets} == {size}
    assert (np.array([packet.data[:size] for packet in message.packets]) == scan.packets.data).all()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            {"model": "OusterOS1_64"},
            "lidar_top.packets: OusterOS1_64 has none.*VelodyneVLP16, VelodyneVLP32C, "
            "VelodyneVLS128, HesaiPandar40P, HesaiPandarXT32",
        ),
        ({"returns": "first"}, "returns: .* Choose from strongest, last, dual"),
        ({"pattern": {"channels": 16}}, "Leave out pattern"),
        ({"output_hz": 25}, "from 5 to 20"),
        ({"output_hz": 15}, "whole number of ticks. Try 14.2857143"),
        *(({"packets_address": bad}, "HOST:PORT") for bad in ("localhost", "a:0", "a:70000", ":1")),
    ],
)
def test_what_packets_cannot_hold_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        lidar_in_yard(**{"model": "VelodyneVLP16"} | settings)


def test_a_calibration_gives_the_model_and_must_fit_it(shared):
    file = shared / "lidar/Pandar40P.csv"
    assert scan_of(None, calibration=file).packets.data.shape == (180, 1262)
    with pytest.raises(InputError, match="40 beams, but HesaiPandarXT32's packets hold 32"):
        lidar_in_yard("HesaiPandarXT32", calibration=file)


def sending_to(address):
    return load_settings(
        options={"sensors.lidar_top": {"packets": "udp", "packets_address": address}}
    )


def test_the_usual_address_is_the_makers_port_on_loopback():
    assert load_settings().sensors["lidar_top"].packets_address == "127.0.0.1:2368"
    for address in ("127.0.0.2:2368", " LocalHost:9 "):
        check_addresses(sending_to(address), network=False)


@pytest.mark.parametrize("host", ["192.0.2.1", "0.0.0.0", "255.255.255.255", "127.example.org"])
def test_an_address_beyond_loopback_needs_network(host):
    check_addresses(sending_to(f"{host}:2368"), network=True)
    with pytest.raises(InputError, match=f"{host} is beyond loopback. Add --network"):
        check_addresses(sending_to(f"{host}:2368"), network=False)


def test_two_lidars_may_not_share_an_address():
    options = {f"sensors.lidar_{place}.packets": "udp" for place in ("left", "right")}
    with pytest.raises(InputError, match="sends there too"):
        check_addresses(load_settings(options={"kit": "awsim_labs"} | options), network=False)
