import logging

import numpy as np
import pytest
from harness import IMU, plain, record, stamp_ns
from networks import crossroads

from awsim_py import InputError
from awsim_py.settings.load import load_settings

MOUNT = "{x: 1, y: 0, z: 2, roll: 0, pitch: 0, yaw: 0}"


def kinds(settings):
    return {
        name: sensor.kind
        for name, sensor in settings.sensors.items()
        if sensor.frame_id != "base_link"
    }


def test_autowares_labs_folder_gives_the_built_in_labs_mounts(shared, caplog):
    caplog.set_level(logging.INFO)
    own, ours = (
        load_settings(options={"kit": kit})
        for kit in (shared / "kits" / "awsim_labs", "awsim_labs")
    )
    for name, sensor in ours.sensors.items():
        theirs = own.sensors[name]
        assert [getattr(theirs, key, 0) for key in ("frame_id", "topic", "namespace")] == [
            getattr(sensor, key, 0) for key in ("frame_id", "topic", "namespace")
        ]
        mounts = [settings.mount(sensor.frame_id) for settings in (own, ours)]
        assert mounts[0].position == pytest.approx(mounts[1].position)
        assert mounts[0].rotation == pytest.approx(mounts[1].rotation, abs=1e-9)
    assert list(kinds(own).values()).count("camera") == 8
    assert "lidar_rear: lidar at velodyne_rear_base_link, on /sensing/lidar/rear/" in caplog.text


def test_the_kart_has_two_antennas_and_its_own_size(shared):
    settings = load_settings(options={"kit": shared / "kits" / "racing_kart"})
    assert kinds(settings) == {"gnss": "gnss", "gnss_2": "gnss", "imu": "imu"}
    assert (settings.ego.vehicle.wheel_base, settings.ego.vehicle.max_steer_angle_rad) == (
        1.087,
        0.64,
    )


def test_settings_correct_what_was_inferred(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    (tmp_path / "config").mkdir()
    frames = "".join(
        f"  {name}: {MOUNT}\r\n" for name in ("front_lidar", "radar_link", "Hesai_Top_base_link")
    )
    (tmp_path / "config" / "sensors_calibration.yaml").write_text(f"\ufeffbase_link:\r\n{frames}")
    settings = load_settings(options={"kit": tmp_path, "sensors.lidar_front.kind": "laser_scan"})
    assert kinds(settings) == {"lidar_front": "laser_scan", "lidar_top": "lidar"}
    assert settings.sensors["lidar_front"].topic == "/scan"
    assert "No sensor at: radar_link" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "nothing in it is mounted on base_link"),
        (
            {"sensors_calibration.yaml": "base_link: {imu: {x: 1}}"},
            "base_link.imu.y: this key is missing",
        ),
        (
            {
                "sensors_calibration.yaml": f"base_link: {{imu: {MOUNT}}}",
                "vehicle_info.param.yaml": "/**: {ros__parameters: {wheel_base: -1}}",
            },
            "vehicle_info.param.yaml: wheel_base",
        ),
        (
            {"sensors_calibration.yaml": f"base_link: {{imu: {MOUNT.replace('1', '1,5')}}}"},
            "base_link.imu.5: .*not a comma",
        ),
        (
            {
                "sensors_calibration.yaml": f"base_link: {{imu: {MOUNT}}}",
                "vehicle_info.param.yaml": "wheel_base: 2\nmax_steer_angel: 0.5",
            },
            "max_steer_angel: .*Did you mean 'max_steer_angle'",
        ),
    ],
)
def test_a_bad_kit_folder_is_named(tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings(options={"kit": tmp_path})


def test_a_kit_folder_in_other_letter_case(tmp_path):
    (tmp_path / "Sensors_Calibration.YAML").write_text(f"base_link: {{Imu: {MOUNT.upper()}}}")
    (tmp_path / "vehicle_info.param.yaml").write_text(
        "/**: {ros__parameters: {Wheel_Base: 2, MAX_STEER_ANGLE: 5e-1, 7: unused}}"
    )
    settings = load_settings(options={"kit": tmp_path})
    assert settings.mount("Imu").position.tolist() == [1, 0, 2]
    assert (settings.ego.vehicle.wheel_base, settings.ego.vehicle.max_steer_angle_rad) == (2, 0.5)


def test_the_labs_kit_and_every_optional_topic_in_a_bag(tmp_path):
    topics = record(
        tmp_path / "bag",
        *("--map", crossroads(True), "--kit", "awsim_labs", "--duration", 1, "--without", "camera"),
        "--set=clock.fixed_timestep=0.0025",
        "--set=sensors.imu={output_hz: 400, magnetometer: true, orientation: true}",
        "--set=sensors.imu.gyroscope=false",
        "--set=sensors.slow={kind: imu, output_hz: 200, topic: /slow}",
        "--set=sensors.scan={kind: laser_scan, frame_id: gnss_link, marker_topic: /rays}",
        "--set=sensors.gnss={output_hz: 5, latency_s: 0.1, origin: {latitude: 10, longitude: 20}}",
        "--set=sensors.lidar_left={layout: xyzirc, labelled_topic: /labelled}",
    )
    for place in ("top", "left", "right"):
        clouds = topics[f"/sensing/lidar/{place}/pointcloud_raw_ex"]
        assert [(time, stamp_ns(cloud)) for time, cloud in clouds.items()] == [
            ((scan + 1) * 10**8, scan * 10**8) for scan in range(10)
        ]
        assert clouds[10**9].header.frame_id == f"velodyne_{place}_base_link"
        assert (clouds[10**9].point_step, clouds[10**9].width > 5000) == (
            16 if place == "left" else 32,
            True,
        )
    fields = [
        (field.name, field.offset, field.datatype) for field in topics["/labelled"][10**9].fields
    ]
    assert fields[-2:] == [("instance_id", 32, 6), ("class_id", 36, 2)]

    assert [len(topics[name]) for name in (IMU, "/sensing/imu/mag", "/slow")] == [400, 400, 200]
    imu, slow = topics[IMU][10**9], topics["/slow"][10**9]
    assert (imu.angular_velocity_covariance[0], slow.orientation_covariance[0]) == (-1, -1)
    assert imu.linear_acceleration_covariance == pytest.approx(0.002**2 * 400 * np.eye(3).ravel())
    assert abs(imu.orientation.w) < 0.05  # it is upside down
    assert topics["/sensing/imu/mag"][10**9].magnetic_field.z == pytest.approx(35e-6, abs=2e-6)

    scan = plain(topics["/scan"][10**9])
    limits = [
        scan[key] for key in ("angle_min", "angle_max", "angle_increment", "range_min", "range_max")
    ]
    assert limits == pytest.approx([-np.pi / 2, np.pi / 2, np.pi / 359, 0.1, 20])
    assert len(topics["/rays"][10**9].markers[0].points) == len(scan["ranges"]) // 2 == 720

    fixes = topics["/sensing/gnss/ublox/nav_sat_fix"]
    assert [(time - stamp_ns(fix), fix.status.status) for time, fix in fixes.items()] == [
        (10**8, 2)
    ] * 4
