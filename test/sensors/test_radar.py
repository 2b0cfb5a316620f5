import dataclasses
import math

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rclpy.serialization import deserialize_message
from rigs import actor, among, block, on_plain, sensor, xyz_of

from awsim_py import InputError
from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Weather
from awsim_py.datasets.frames import cloud_points
from awsim_py.plugin import check_sensor
from awsim_py.ros.messages.sensors import sensor_stream
from awsim_py.sensors.radar.sensor import RadarSettings
from awsim_py.viewer.previews import Previews

MOUNT = np.array([3.7, 0.4, 0.6])
WALLS = {
    f"world__meshes__wall{x}": block((x, y, 0), (x + 4, y + 3, 5))
    for x, y in ((20, 11), (32, -8), (45, 3), (60, -8))
}


def radar_on_plain(noise=False, yaw=0.0, options=None, **settings):
    """The radar, and the first snapshot."""
    simulation = on_plain(
        kit="none",
        noise=noise,
        frames__bumper=dict(zip("xyz", MOUNT.tolist(), strict=True)) | {"yaw_rad": yaw},
        sensors__radar_front={"kind": "radar", "frame_id": "bumper"} | settings,
        **options or {},
    )
    return sensor(simulation, "radar_front"), simulation.snapshot


def usual(kind, x, y=MOUNT[1], **fields):
    return actor(x, y, kind, ACTOR_CLASSES[kind].size, **fields)


def ball(distance, aside=0.0, diameter=0.3, number=3, **fields):
    """Its centre is level with the radar."""
    row = actor(0, 0, ActorKind.SPHERE, (diameter,) * 3, number=number, **fields)
    row["position"] = MOUNT + np.array([distance, aside, -diameter / 2])
    return row


def moving(snapshot, speed, yaw_rate=0.0, yaw=0.0):
    ego = dataclasses.replace(
        snapshot.ego,
        pose=Pose(snapshot.ego.pose.position, rotation_from_rpy(0, 0, yaw)),
        velocity=np.array([speed, 0, 0]),
        angular_velocity=np.array([0, 0, yaw_rate]),
    )
    return dataclasses.replace(snapshot, ego=ego)


def on_actors(radar, snapshot, *actors, **changes):
    found = radar.read([among(snapshot, *actors, **changes)]).detections
    return found[found["instance_id"] > 0]


def over_frames(radar, snapshot, *actors, frames=100):
    return [
        radar.read([among(snapshot, *actors, tick=5 * frame)]).detections for frame in range(frames)
    ]


def reach(radar, snapshot, diameter, **changes):
    """The furthest range at which a ball is detected."""
    near, far = 5.0, 249.0
    while far - near > 0.05:
        middle = (near + far) / 2
        is_seen = len(on_actors(radar, snapshot, ball(middle, diameter=diameter), **changes))
        near, far = (middle, far) if is_seen else (near, middle)
    return near


@pytest.mark.slow
@pytest.mark.parametrize("model", ["long_range", "corner", "imaging_4d"])
def test_range_rate_is_the_change_of_range_for_a_turning_ego_and_a_crossing_target(model):
    radar, start = radar_on_plain(model=model, yaw=0.2, options=WALLS)
    speed, yaw_rate, yaw = 14.0, 0.4, 0.1
    car = usual(ActorKind.CAR, 30, 9, yaw=-1.4, speed=11, yaw_rate=-0.3)
    now = among(moving(start, speed, yaw_rate, yaw), car)
    found, pose = radar.read([now]).detections, radar.site.pose(now)
    points, is_car = pose.position + xyz_of(found) @ pose.rotation.T, found["instance_id"] == 3

    def carried(points, centre, yaw, speed, yaw_rate, time):
        ahead = speed * time * np.array([math.cos(yaw), math.sin(yaw), 0])
        return centre + ahead + (points - centre) @ rotation_from_rpy(0, 0, yaw_rate * time).T

    def ranges(time):
        eye = carried(pose.position, now.ego.pose.position, yaw, speed, yaw_rate, time)
        on_car = carried(points, car["position"][0], -1.4, 11, -0.3, time)
        return np.linalg.norm(np.where(is_car[:, None], on_car, points) - eye, axis=1)

    assert is_car.sum() >= 2
    assert (~is_car).sum() >= 5
    assert found["range_rate"] == pytest.approx((ranges(1e-4) - ranges(-1e-4)) / 2e-4, abs=1e-3)
    assert not found["ground_range_rate"][~is_car].any()
    within = (points[is_car] - car["position"]) @ rotation_from_rpy(0, 0, -1.4) - (0, 0, 0.74)
    assert (np.abs(within) < car["size"] / 2 + 0.01).all()


@pytest.mark.slow
def test_the_egos_speed_can_be_fitted_to_static_detections_in_every_frame():
    radar, start = radar_on_plain(noise=True, options=WALLS)
    for found in over_frames(radar, moving(start, 20.0), frames=30):
        forward = xyz_of(found)[:, 0] / found["range"]
        is_static = (
            np.abs(found["range_rate"] / forward - np.median(found["range_rate"] / forward)) < 1
        )
        (speed,), *_ = np.linalg.lstsq(
            -forward[is_static, None], found["range_rate"][is_static], None
        )
        assert speed == pytest.approx(20, abs=0.1)


def test_detection_range_goes_with_the_fourth_root_of_rcs():
    radar, start = radar_on_plain(range_resolution_m=2)
    diameters = (0.05, 0.2, 0.8)
    reaches = np.array([reach(radar, start, diameter) for diameter in diameters])
    rcs = np.array([on_actors(radar, start, ball(30, diameter=d))["rcs"].max() for d in diameters])
    assert np.diff(rcs) == pytest.approx(10 * math.log10(16), abs=0.5)
    # The preset sees 10 dBsm at 250 m.
    assert reaches == pytest.approx(250 * (10 ** (rcs / 10) / 10) ** 0.25, rel=0.03)


def test_a_target_is_detected_half_the_time_at_its_reach_and_as_swerling_says_nearer():
    furthest = reach(*radar_on_plain(), 0.3)
    radar, start = radar_on_plain(noise=True, ghosts=False, rays=16)
    for share, expected in ((0.6, 0.91), (1.0, 0.5), (1.5, 0.05)):
        frames = over_frames(radar, start, ball(share * furthest), frames=200)
        seen = np.mean([(found["instance_id"] == 3).any() for found in frames])
        assert seen == pytest.approx(expected, abs=0.1)


def test_rcs_depends_on_what_a_target_is_and_on_its_aspect():
    radar, start = radar_on_plain()

    def dbsm(kind, yaw=0.0):
        found = on_actors(radar, start, usual(kind, 40, yaw=yaw))
        return 10 * math.log10((10 ** (found["rcs"] / 10)).sum())

    assert -11 < dbsm(ActorKind.PEDESTRIAN) < -4
    assert 5 < dbsm(ActorKind.CAR) < 13
    assert dbsm(ActorKind.TRUCK) > dbsm(ActorKind.CAR) + 4
    assert dbsm(ActorKind.CAR, math.pi / 2) > dbsm(ActorKind.CAR, math.pi / 4) + 4


@pytest.mark.parametrize(
    ("model", "second", "count"),
    [
        ("long_range", ball(40.1, 1.2, number=4), 1),
        ("long_range", ball(40.1, 2.4, number=4), 2),
        ("long_range", ball(41.0, 1.2, number=4), 2),
        ("long_range", ball(40.1, 1.2, number=4, speed=0.5), 2),
        ("imaging_4d", ball(40.0, 1.2, number=4), 2),
    ],
    ids=["one cell", "azimuth", "range", "range rate", "finer"],
)
def test_targets_in_one_cell_merge(model, second, count):
    radar, start = radar_on_plain(model=model)
    alone, both = (on_actors(radar, start, ball(40), *more) for more in ([], [second]))
    assert (len(alone), len(both)) == (1, count)
    if count == 1:
        assert both["rcs"] - alone["rcs"] == pytest.approx(3, abs=0.7)


def test_what_is_hidden_or_out_of_view_is_not_detected():
    radar, start = radar_on_plain()
    others = [
        ball(60, number=4),
        ball(-20, number=5),
        ball(10, 11, number=6),
        ball(10, 9, number=7),
    ]
    found = on_actors(radar, start, usual(ActorKind.BUS, 30), *others)
    assert set(found["instance_id"]) == {3, 7}
    assert found["azimuth"][found["instance_id"] == 7] == pytest.approx(math.atan(0.9), abs=0.01)


def test_false_alarms_come_at_their_rate_and_only_with_noise():
    for noise in (True, False):
        frames = over_frames(*radar_on_plain(noise, false_alarms=4, rays=16))
        counts = [(found["class_id"] == Label.SKY).sum() for found in frames]
        assert np.mean(counts) == pytest.approx(4 * noise, abs=0.6 * noise)


@pytest.mark.parametrize(
    ("kind", "speed", "yaw"), [(ActorKind.CAR, 10.0, 0.4), (ActorKind.PEDESTRIAN, 1.4, 0.0)]
)
def test_wheels_and_limbs_have_from_none_to_twice_their_actors_speed(kind, speed, yaw):
    radar, start = radar_on_plain(model="imaging_4d", micro_doppler=True)
    steps = [usual(kind, 12 + at, yaw=yaw, speed=speed, travelled=at) for at in np.arange(12) / 10]
    found = np.concatenate([on_actors(radar, start, step) for step in steps])
    shares = found["range_rate"] / (speed * xyz_of(found) @ (math.cos(yaw), math.sin(yaw), 0))
    shares *= found["range"]
    assert -0.01 < shares.min() < 0.5
    assert 1.5 < shares.max() < 2.01
    assert shares[found["z"] > 0.9] == pytest.approx(1, abs=1e-4)


def test_a_ghost_is_the_targets_image_beneath_the_road():
    radar, start = radar_on_plain(model="imaging_4d", ghosts=True)
    found = on_actors(radar, start, ball(12, diameter=2 * MOUNT[2], speed=5))
    found = found[np.argsort(-found["rcs"])]
    direct, ghost = found[found["is_ghost"] == 0][0], found[found["is_ghost"] == 1][0]
    image = math.hypot(direct["x"], 2 * MOUNT[2] + direct["z"])
    assert ghost["range"] == pytest.approx((direct["range"] + image) / 2, abs=0.03)
    assert ghost["z"] == pytest.approx(-2 * MOUNT[2] - direct["z"], abs=0.15)
    assert ghost["range_rate"] == pytest.approx(5, abs=0.03)
    assert ghost["rcs"] < direct["rcs"] - 6


def test_fog_costs_little_range_and_a_downpour_more():
    radar, start = radar_on_plain()
    clear, fog, rain = (
        reach(radar, start, 0.5, weather=weather)
        for weather in (Weather(), Weather(fog_visibility_m=50), Weather(rain_mm_h=25))
    )
    assert 0.97 * clear < fog < clear
    assert 0.75 * clear < rain < 0.9 * clear


def test_the_weakest_detections_are_left_out_beyond_the_limit():
    radar, start = radar_on_plain(max_detections=1)
    now = among(start, ball(10, 1, 0.1), ball(60, 0, 0.5, number=4))
    assert radar.read([now]).detections["instance_id"].tolist() == [4]


def test_an_objects_errors_match_its_covariance():
    radar, start = radar_on_plain(noise=True, rays=16)
    car = usual(ActorKind.CAR, 50, 20)
    frames = [radar.read([among(start, car, tick=100 * second)]) for second in range(150)]
    found = np.concatenate([frame.objects for frame in frames])
    errors = found["position"][:, :2] - (car["position"][0] - MOUNT)[:2]
    xx, xy, _, yy, *_ = found["position_covariance"][0]
    assert len(found) == 150
    assert errors.T @ errors / 150 == pytest.approx(np.array([[xx, xy], [xy, yy]]), abs=0.3 * yy)


def messages_of(radar, now):
    stream = sensor_stream(radar)
    reading, messages = stream.read([now]), {}
    for topic, convert in stream.outputs.items():
        message = convert(reading, Time(sec=7, nanosec=9))
        if isinstance(message, bytes):
            message = deserialize_message(message, topic.type)
        messages[topic.name.removeprefix("/sensing/radar/front/")] = message
    return reading, messages


def xyz(vector):
    return vector.x, vector.y, vector.z


TWO = (
    usual(ActorKind.CAR, 30, 5, yaw=math.pi / 2, speed=8, acceleration=1),
    usual(ActorKind.PEDESTRIAN, 20, -3, number=300),
)


def test_its_messages_are_as_autoware_reads_them():
    radar, start = radar_on_plain()
    reading, messages = messages_of(radar, among(moving(start, 5.0), *TWO, tick=5))
    assert set(messages) == {"scan_raw", "detection_points", "radar_objects", "radar_info"}
    for message in messages.values():
        assert (message.header.frame_id, message.header.stamp.nanosec) == ("bumper", 9)
    returns = [
        (one.range, one.azimuth, one.elevation, one.doppler_velocity, one.amplitude)
        for one in messages["scan_raw"].returns
    ]
    assert (
        returns
        == reading.detections[["range", "azimuth", "elevation", "range_rate", "rcs"]].tolist()
    )
    cloud = messages["detection_points"]
    assert cloud_points(cloud).tolist() == reading.detections.tolist()
    assert (cloud.width, cloud.row_step, cloud.is_dense) == (len(returns), len(cloud.data), True)
    car, person = messages["radar_objects"].objects
    assert xyz(car.position) == pytest.approx((30 - 3.7, 5 - 0.4, 0.74 - 0.6), abs=0.01)
    assert (*xyz(car.velocity), *xyz(car.acceleration)) == pytest.approx(
        (0, 8, 0, 0, 1, 0), abs=0.01
    )
    assert (car.object_id, car.orientation) == pytest.approx((3, math.pi / 2))
    assert (car.movement_status, car.measurement_status) == (
        car.MOVEMENT_STATUS_DYNAMIC,
        car.MEASUREMENT_STATUS_MEASURED,
    )
    assert (person.object_id, person.movement_status) == (300, car.MOVEMENT_STATUS_STATIC)
    (own,), (other,) = car.classifications, person.classifications
    assert (own.label, other.label, other.probability) == (own.CAR, own.PEDESTRIAN, 1)
    # Autoware's radar_objects_adapter refuses a radar that lacks any of these.
    needed = {
        f"{part}_{axis}" for part in ("position", "velocity", "acceleration") for axis in "xy"
    }
    given = {field.field_name.data for field in messages["radar_info"].object_fields_info}
    assert given >= needed | {"existence_probability", "orientation"}
    assert messages["radar_info"].absolute_dynamics
    _, later = messages_of(radar, among(start, tick=10))
    assert (later["radar_info"], list(later["radar_objects"].objects)) == (None, [])


def test_tracks_have_the_ground_truths_uuids_and_autowares_classes():
    radar, start = radar_on_plain(objects="tracks")
    tracks = messages_of(radar, among(start, *TWO))[1]["objects_raw"].tracks
    assert [int.from_bytes(bytes(track.uuid.uuid), "big") for track in tracks] == [3, 300]
    assert [track.classification for track in tracks] == [32001, 32007]
    assert xyz(tracks[1].size) == ACTOR_CLASSES[ActorKind.PEDESTRIAN].size


def test_the_cockpit_shows_detections_in_the_map_until_the_radar_is_switched_off():
    simulation = on_plain(kit="none", sensors__radar={"kind": "radar", "frame_id": "mast"})
    previews = Previews(simulation.settings, simulation.world)
    now = among(
        moving(simulation.snapshot, 0, yaw=math.pi / 2), actor(0, 40, yaw=math.pi / 2, speed=3)
    )
    ((points, colours, _),) = previews.detections(now)
    recedes = (colours == (255, 0, 200)).all(axis=1)
    assert points[recedes][:, 1].min() == pytest.approx(35, abs=0.2)
    assert not previews.detections(dataclasses.replace(now, silent={"radar"}))


def test_a_tilted_actor_is_hit_within_its_box():
    radar, start = radar_on_plain(model="imaging_4d")
    box = actor(15, 2, ActorKind.BOX, (3, 2, 1))
    box["rpy"], box["position"] = (0.4, -0.3, 0.9), (15, 2, 1.5)
    points = xyz_of(on_actors(radar, start, box)) + MOUNT - box["position"]
    own = (points @ rotation_from_rpy(0.4, -0.3, 0.9) - (0, 0, 0.5)) / (1.5, 1, 0.5)
    assert len(own) > 3
    assert np.abs(own).max(axis=1) == pytest.approx(1, abs=0.02)


def test_a_radar_that_was_given_no_frame_sees_from_just_under_the_road():
    simulation = on_plain(kit="none", sensors__radar={"kind": "radar"})
    start = simulation.snapshot
    sunk = dataclasses.replace(start.ego, pose=Pose(np.array([0, 0, -0.01]), np.eye(3)))
    assert len(on_actors(sensor(simulation, "radar"), start, usual(ActorKind.CAR, 25), ego=sunk))


def test_its_name_gives_a_valid_namespace():
    names = ("radar", "radar_rear", "left", "radar_2")
    places = [RadarSettings().namespace_of(name).removeprefix("/sensing/radar/") for name in names]
    assert places == ["front", "rear", "left", "radar_2"]


def test_a_least_range_beyond_the_presets_greatest_is_refused():
    with pytest.raises(InputError, match=r"min_range_m.*below the range of 100 m"):
        radar_on_plain(model="corner", min_range_m=120)


@pytest.mark.slow
def test_it_passes_the_check_for_plugins():
    check_sensor(RadarSettings, {"traffic.npcs": 5, "traffic.pedestrians": 0})
