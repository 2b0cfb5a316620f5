import numpy as np
import pytest
from rigs import actor, among, block, on_plain, read

WALL = block((10, -30, 0), (11, 30, 9))


def ranges(actors=(), **settings):
    scanner = {"kind": "laser_scan", "frame_id": "mast"} | settings
    simulation = on_plain(world__meshes__wall=WALL, frames__mast={"z": 1.0}, sensors__scan=scanner)
    return read(simulation, "scan", [among(simulation.snapshot, *actors)]).ranges


def test_a_wall_is_where_trigonometry_says_and_misses_are_infinite():
    expected = 10 / np.cos(np.radians(np.linspace(-90, 90, 360)))
    assert ranges() == pytest.approx(np.where(expected < 20, expected, np.inf), abs=1e-4)


def test_a_full_turn_has_no_ray_twice_and_runs_anticlockwise():
    found = ranges([actor(0, 5)], rays=4, angles_deg=(0, 360), min_range_m=4)
    assert found == pytest.approx([10, -np.inf, np.inf, np.inf], abs=1e-4)


@pytest.mark.parametrize(
    ("classes", "expected"), [(None, 3.75), (["Building"], 10), (["bus"], 3.75), (["car"], np.inf)]
)
def test_it_sees_through_classes_outside_its_mask(classes, expected):
    found = ranges([actor(5, 0, yaw=np.pi / 2)], rays=1, angles_deg=(0, 0), classes=classes)
    assert found == pytest.approx([expected], abs=0.03)
