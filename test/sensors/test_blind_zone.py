"""The ego's shape, as a LiDAR meets it."""

import numpy as np
import pytest
import shapely
from rigs import block, on_plain, read, xyz_of

from awsim_py.core.labels import Label

LEVEL_RING = {"channels": 1, "elevations_deg": [0, 0], "step_deg": 1}
LONG = {"wheel_base": 4.0, "wheel_tread": 2.0, "front_overhang": 1.2, "rear_overhang": 1.6}


def rig(mount, pattern, **options):
    lidar = {"frame_id": "mast", "pattern": pattern, "ego_body": "reflects", "min_range_m": 0}
    return on_plain(
        frames__mast=dict(zip("xyz", mount, strict=True)), sensors__lidar_top=lidar, **options
    )


def ring(mount):
    """Within a room: each ray's bearing in degrees, its range, and whether it ends on the ego."""
    room = block((-20, -20, -1), (20, 20, 9))
    scan = read(rig(mount, LEVEL_RING, world__meshes__room=room), "lidar_top")
    bearings = np.degrees(np.arctan2(scan.points["y"], scan.points["x"]))
    return bearings, scan.points["distance"], scan.tags["class_id"] == Label.EGO


@pytest.mark.parametrize(
    ("vehicle", "low", "high", "mount"),
    [
        ({}, (-1.1, -0.948, 0), (3.79, 0.948, 1.6495), (0.9, 0, 2.3)),
        (LONG, (-1.6, -1.128, 0), (5.2, 1.128, 1.9627), (3, 0.5, 3)),
    ],
)
def test_the_blind_zone_is_the_bodys_outline_projected_from_the_mount(vehicle, low, high, mount):
    pattern = {"channels": 64, "elevations_deg": [-85, -8], "step_deg": 1}
    simulation = rig(mount, pattern, ego__vehicle=vehicle)
    scan, models = read(simulation, "lidar_top"), simulation.world.models
    unit = models.mesh_of(models.ego).triangles + np.array([0.5, 0.5, 0])
    corners = low + unit * np.subtract(high, low) - mount

    def on_the_floor(points):
        return points[..., :2] * mount[2] / -points[..., 2:]

    triangles = shapely.polygons(on_the_floor(corners))
    zone = shapely.union_all(triangles[shapely.area(triangles) > 1e-9])
    x, y = on_the_floor(xyz_of(scan.points)).T
    is_ego = scan.tags["class_id"] == Label.EGO
    assert 1000 < is_ego.sum() < len(is_ego) - 1000
    assert shapely.contains_xy(zone.buffer(0.02), x, y)[is_ego].all()
    assert not shapely.contains_xy(zone.buffer(-0.02), x, y)[~is_ego].any()
    assert zone.area < 0.93 * zone.envelope.area


def test_a_sensor_over_the_bonnet_has_the_whole_windscreen_behind_it():
    (bearings, near, is_ego), (_, far, _) = ring((3.4, 0, 1.3)), ring((5.4, 0, 1.3))
    behind = np.abs(bearings).argmax()
    assert is_ego[behind]
    assert far[behind] - near[behind] == pytest.approx(2, abs=0.01)
    assert not is_ego[np.abs(bearings) < 110].any()


def test_a_sensor_under_the_floor_sees_between_the_wheels():
    bearings, _, is_ego = ring((1.4, 0, 0.08))
    off_axis = np.abs((bearings + 45) % 90 - 45)
    assert not is_ego[off_axis < 10].any()
    assert set(bearings[is_ego] // 90) == {-2, -1, 0, 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mount", "outwards"),
    [((3.7, 0, 0.5), 0), ((3.79, 0, 0.5), 0), ((-1.0, 0, 0.6), 180), ((1.4, 0.8, 0.7), 90)],
)
def test_a_sensor_just_under_the_skin_looks_out_but_not_through_the_body(mount, outwards):
    bearings, _, is_ego = ring(mount)
    turned = np.abs((bearings - outwards + 180) % 360 - 180)
    assert len(turned) == 360
    assert not is_ego[turned < 80].any()
    assert is_ego[turned > 140].all()
