import numpy as np
import pytest
from rigs import actor, among, block, on_plain, sensor

from awsim_py import InputError
from awsim_py.core.labels import Label


@pytest.fixture(scope="module")
def simulation():
    return on_plain(
        world__meshes__wall=block((10, -30, 0), (11, 30, 9)),
        frames__mast={"z": 1.0, "yaw_rad": np.pi / 2},
        sensors__pose__frame_id="mast",
    )


def test_rays_meet_the_wall_the_road_an_actor_or_nothing(simulation):
    origins = [(0, 0, 1), (-20, 50, 3), (0, 2, 1), (0, 0, 1), (4, 0, 1)]
    directions = [(2, 0, 0), (4, 0, -3), (0, 1, 0), (0, 0, 1), (1, 1, 0)]
    hits = simulation.world.cast_rays(origins, directions, actor(0, 8, number=7))
    assert hits.distances == pytest.approx([10, 5, 4.75, np.inf, 6 * 2**0.5], abs=0.03)
    assert hits.instance_ids.tolist() == [0, 0, 7, 0, 0]
    assert hits.labels.tolist() == [
        Label.BUILDING,
        Label.ROAD,
        Label.BUS,
        Label.SKY,
        Label.BUILDING,
    ]
    assert simulation.world.cast_rays(origins, directions).distances[2] == np.inf


@pytest.mark.parametrize("count", [0, 1, 16, 37])
def test_any_number_of_rays_may_share_a_direction(simulation, count):
    xs = np.linspace(-50, 9, count)
    origins = np.column_stack([xs, 0 * xs, 0 * xs + 2])
    assert simulation.world.cast_rays(origins, (1, 0, 0)).distances == pytest.approx(10 - xs)


def test_a_ray_stops_at_the_nearest_of_many_actors_in_its_way(simulation):
    queue = np.concatenate([actor(0, 100 - 4 * number, number=number + 1) for number in range(20)])
    hits = simulation.world.cast_rays((0, 0, 1), (0, 1, 0), queue)
    assert (hits.instance_ids[0], hits.distances[0]) == (20, pytest.approx(22.75, abs=0.03))


def test_a_sensor_casts_in_its_own_frame_and_sees_through_the_ego(simulation):
    site, now = sensor(simulation, "pose").site, among(simulation.snapshot, actor(0, 8))
    hits = site.cast_rays(now, [(1, 0, 0), (0, -1, 0), (0, 0, -1)])
    assert hits.distances == pytest.approx([6.75, 10, 1], abs=0.03)
    assert site.cast_rays(now, (0, -1, 0), (0, -4, 0)).distances == pytest.approx([6], abs=1e-3)


@pytest.mark.parametrize(
    ("origins", "directions", "words"),
    [
        (np.zeros((2, 3)), np.ones((3, 3)), "as many"),
        (np.zeros((2, 1)), np.ones((2, 3)), r"\(n, 3\)"),
        ("here", (1, 0, 0), "numbers"),
        ((0, 0, 1), [(1, 0, 0), (0, 0, 0)], "number 1 "),
        ((0, np.nan, 1), (1, 0, 0), "number 0 "),
    ],
)
def test_bad_rays_are_refused(simulation, origins, directions, words):
    with pytest.raises(InputError, match=words):
        simulation.world.cast_rays(origins, directions)
