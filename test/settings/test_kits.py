import logging
import re

import numpy as np
import pytest
from harness import IMU, plain, record, stamp_ns
from networks import crossroads
from scipy.spatial.transform import Rotation

from awsim_py import InputError
from awsim_py.settings.load import load_settings

MOUNT = "{x: 1, y: 0, z: 2, roll: 0, pitch: 0, yaw: 0}"


def kinds(settings):
    return {
        name: sensor.kind
        for name, sensor in settings.sensors.items()
        if sensor.frame_id != "base_link"
    }


def table(caplog):
    """The logged rows' other cells, by frame."""
    rows = [re.split(r" {2,}", line.strip()) for line in caplog.messages if line.startswith("  ")]
    return {frame: cells for frame, *cells in rows}


def kit_of(folder, *frames, files=(), **options):
    """`frames` are mounted on base_link, and `files` has other files' text by name."""
    mounts = "".join(f"  {name}: {MOUNT}\n" for name in frames)
    given = {"sensors_calibration.yaml": f"base_link:\n{mounts}", **dict(files)}
    for name, text in given.items():
        (folder / name).write_text(text)
    return load_settings(options={"kit": folder, **options})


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
    assert table(caplog)["velodyne_rear_base_link"][:3] == [
        "lidar_rear",
        "lidar VelodyneVLP16",
        "/sensing/lidar/rear/pointcloud_raw_ex",
    ]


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
        f"  {name}: {MOUNT}\r\n" for name in ("front_lidar", "sonar_link", "Hesai_Top_base_link")
    )
    (tmp_path / "config" / "sensors_calibration.yaml").write_text(f"\ufeffbase_link:\r\n{frames}")
    settings = load_settings(options={"kit": tmp_path, "sensors.lidar_front.kind": "laser_scan"})
    assert kinds(settings) == {"lidar_front": "laser_scan", "lidar_top": "lidar"}
    assert settings.sensors["lidar_front"].topic == "/scan"
    assert table(caplog)["sonar_link"][0] == "none"
    assert table(caplog)["front_lidar"] == ["lidar_front", "laser_scan", "/scan", "your settings"]


@pytest.mark.parametrize("is_optical", [False, True])
@pytest.mark.parametrize(
    ("roll", "pitch", "yaw"), [(0, 0, 0), (2, 18, 60), (-1, 70, -90), (0, -20, 180), (180, 5, 90)]
)
def test_a_camera_looks_the_same_way_from_a_body_or_an_optical_frame(
    tmp_path, caplog, is_optical, roll, pitch, yaw
):
    caplog.set_level(logging.INFO)
    body = Rotation.from_euler("xyz", (roll, pitch, yaw), degrees=True)
    optical = Rotation.from_matrix(body.as_matrix() @ [[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    # The camera hangs on a frame that is on its side, so only the whole chain tells its tilt.
    own = Rotation.from_rotvec((1.5, 0, 0)).inv() * (optical if is_optical else body)
    entry = "{{x: 0, y: 0, z: 0, roll: {}, pitch: {}, yaw: {}}}".format
    camera = entry(*own.as_euler("xyz"))
    text = f"base_link: {{arm: {entry(1.5, 0, 0)}}}\narm: {{cam0/camera_link: {camera}}}"
    settings = kit_of(tmp_path, files={"sensors_calibration.yaml": text})
    for frame in (settings.sensors["cam0"].frame_id, "cam0/camera_optical_link"):
        assert settings.mount(frame).rotation == pytest.approx(optical.as_matrix(), abs=1e-9)
    assert ("guess: already optical" in table(caplog)["cam0/camera_link"][-1]) == is_optical


def test_every_calibration_file_is_read_and_what_is_left_out_is_said(tmp_path, caplog):
    files = {
        "a_unit_calibration.yaml": f"unit: {{lidar_front: {MOUNT}}}",
        "roof_calibration.yaml": f"roof: {{unit: {MOUNT}}}",
        "stale_calibration.yaml": f"base_link: {{roof: {MOUNT.replace('1', '7')}}}",
        "trailer_calibration.yaml": f"trailer: {{lidar_rear: {MOUNT}}}",
        "camera_calibration.yaml": "%YAML:1.0\nimage_width: 64",
        "imu_calibration.yaml": "/**: {ros__parameters: {offset_x: 0}}",
    }
    settings = kit_of(tmp_path, "roof", files=files)
    assert kinds(settings) == {"lidar_front": "lidar"}
    assert settings.mount("lidar_front").position.tolist() == [3, 0, 6]
    for name in list(files)[2:]:
        assert name in caplog.text


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ("rs_helios", ["RoboSenseHelios"]),
        ("rslidar_Bpearl_link", ["RoboSenseBpearl"]),
        ("quanergy", ["QuanergyM8"]),
        ("falcon", ["SeyondFalcon"]),
        ("VLS128_TOP", ["VelodyneVLS128"]),
        ("vlp-32c", ["VelodyneVLP32C"]),
        ("PandarXT32M_left", ["HesaiPandarXT32M"]),
        ("pandar_xt32_mid", ["HesaiPandarXT32"]),
        ("os1_128_link", ["OusterOS1_128"]),
        ("os_sensor", ["OusterOS1_64"]),
        ("FrontLiDAR", ["lidar"]),
        ("GNSS_INS", ["gnss", "imu"]),
        ("novatel", ["gnss"]),
        ("livox_imu", ["imu"]),
        ("RearCam", ["camera"]),
        ("falcon_camera", ["camera"]),
        ("laser", ["laser_scan"]),
        ("radar_scan", ["long_range"]),
        ("ars408_front_center", ["long_range"]),
        ("ARS548_link", ["imaging_4d"]),
        ("corner_radar_left", ["corner"]),
        ("sonar_scan", []),
        ("cars_2", []),
        ("cabins", []),
    ],
)
def test_a_frames_name_gives_its_sensor_as_a_guess(tmp_path, caplog, frame, expected):
    caplog.set_level(logging.INFO)
    settings = kit_of(tmp_path, frame)
    found = [settings.sensors[name] for name in kinds(settings)]
    assert [getattr(sensor, "model", None) or sensor.kind for sensor in found] == expected
    assert table(caplog)[frame][-1].startswith("guess: ")


def test_each_radar_is_named_after_its_place(tmp_path):
    settings = kit_of(tmp_path, "front_center/radar_link", "rear_left/radar_link", "radar")
    assert {name: settings.sensors[name].namespace for name in kinds(settings)} == {
        "radar_front_center": "/sensing/radar/front_center",
        "radar_rear_left": "/sensing/radar/rear_left",
        "radar_front": "/sensing/radar/front",
    }


def test_a_sensor_may_carry_others_but_a_housing_is_no_second_sensor(tmp_path):
    more = f"""
        lidar_top: {{lidar_left: {MOUNT}, camera_link: {MOUNT}}}
        camera_link: {{camera_color_optical_frame: {MOUNT}}}
        velodyne_rear_base_link: {{velodyne_rear: {MOUNT}}}
        lidar_mount: {{imu_link: {MOUNT}}}"""
    frames = ("GNSS_INS", "lidar_top", "velodyne_rear_base_link", "lidar_mount")
    settings = kit_of(tmp_path, *frames, files={"more_calibration.yaml": more})
    assert {settings.sensors[name].frame_id for name in kinds(settings)} == {
        *("GNSS_INS", "lidar_top", "lidar_left", "velodyne_rear", "imu_link"),
        "camera_color_optical_frame",
    }
    assert settings.sensors["imu"].frame_id == "imu_link"


def test_the_kits_own_description_gives_the_models(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    xacro = """<robot xmlns:xacro="http://ros.org/wiki/xacro">
      <xacro:VLS-128 name="velodyne_top"/>
      <!-- <xacro:VLS-128 name="lidar_old"/> -->
      <xacro:PandarXT-32 name="${n}"><origin xyz="${c['base_link']['nose']['x']}"/>
      </xacro:PandarXT-32>
      <xacro:VLP-16 name="lidar_left"/>
      <xacro:VLP-16 name="rs_helios"/>
      <xacro:imu_macro name="gnss"/>
    </robot>"""
    launch = """<launch><include file="$(find-pkg-share a)/launch/hesai_Pandar64.launch.xml">
      <arg name="sensor_frame" value="lidar_left"/></include></launch>"""
    files = {
        "kit.xacro": xacro,
        "lidar.launch.xml": launch,
        "broken.xacro": "<robot>",
        "more_calibration.yaml": f"base_link: {{tail: {MOUNT[:-1]}, type: pandar_ot128}}}}",
    }
    expected = {
        "velodyne_top_base_link": ("lidar VelodyneVLS128", False),
        "nose": ("lidar HesaiPandarXT32", False),
        "lidar_left_base_link": ("lidar HesaiPandar64", False),
        "rs_helios": ("lidar RoboSenseHelios", True),
        "lidar_old": ("lidar VelodyneVLP16", True),
        "gnss_link": ("gnss", True),
    }
    settings = kit_of(tmp_path, *expected, files=files)
    assert {frame: (row[1], "guess" in row[-1]) for frame, row in table(caplog).items()} == {
        "Frame": ("Kind", False),
        "tail": ("lidar HesaiPandar128E4X", False),
        **expected,
    }
    assert settings.sensors["lidar_top"].model == "VelodyneVLS128"
    assert "broken.xacro is not read" in caplog.text


def test_a_calibration_replaces_an_inferred_model(tmp_path):
    settings = kit_of(tmp_path, "velodyne_top", **{"sensors.lidar_top.calibration": "a.csv"})
    assert settings.sensors["lidar_top"].model is None


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "nothing in it is mounted on base_link"),
        ({"unit_calibration.yaml": "base_link: {imu: {yaw: 1}"}, "unit_calibration.yaml, line 1"),
        (
            {"unit_calibration.yaml": f"base_link: {{imu: {MOUNT.replace('yaw', 'yew')}}}"},
            "base_link.imu.yaw: this key is missing",
        ),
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


@pytest.mark.slow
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
