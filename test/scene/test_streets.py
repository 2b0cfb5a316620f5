"""The streets' paint, kerbs, signals and surroundings, on tiny maps."""

import functools

import numpy as np
import pytest
from networks import LOCAL, crossroads, lanelet, roads, saved

from awsim_py.core.labels import Label
from awsim_py.maps.drawing.streets import Street, StreetPlan
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.projector import Projector
from awsim_py.maps.reader import load_map
from awsim_py.scene.city.region import region_of
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import LAMPS_PER_LIGHT
from awsim_py.scene.settings import WorldSettings
from awsim_py.scene.world import World

BARE = {"buildings": False, "trees": False, "furniture": False}
REGIONS = ["japan", "europe", "north_america"]
DOWN = (0, 0, -1)


@functools.cache
def world_of(path, **settings):
    return World(load_map(path), WorldSettings(**settings))


def cast(world, starts, direction=DOWN):
    """Distances and faces from (n, 3) map points."""
    starts, direction = np.broadcast_arrays(np.atleast_2d(starts) - world.network.origin, direction)
    distances, triangles = world.static_scene.cast(np.hstack([starts, direction], dtype=np.float32))
    return distances, world.scenery.mesh.faces[triangles]


def along(y, first=10, last=90):
    x = np.arange(first, last, 0.1)
    return np.column_stack([x, 0 * x + y, 0 * x + 1])


def paint_at(world, points):
    """The share that is painted, and whether that is yellow."""
    faces = cast(world, points)[1]
    colours = faces["colour"][faces["label"] == Label.MARKING]
    return len(colours) / len(faces), bool(len(colours) and (colours[:, 2] < 100).all())


@pytest.mark.parametrize(
    ("place", "keep_left", "expected"),
    [
        ((35.7, 139.7), True, "japan"),
        ((26.2, 127.7), True, "japan"),
        ((43.1, 141.3), None, "japan"),
        ((52.5, 13.4), False, "europe"),
        ((51.5, -0.1), True, "europe"),
        ((17.4, 78.5), True, "europe"),
        ((-33.9, 151.2), True, "europe"),
        ((22.3, 114.2), True, "europe"),
        ((41.9, -87.6), False, "north_america"),
        ((25.0, 121.5), None, "north_america"),
        ((37.5, 127.0), None, "north_america"),
        ((0.0, 0.0), False, "north_america"),
        (None, False, "north_america"),
        (None, True, "japan"),
        (None, None, "japan"),
    ],
)
def test_the_region_follows_the_place_and_the_driving_side(place, keep_left, expected):
    projector = LOCAL
    if place:
        origin = {"latitude": place[0], "longitude": place[1]}
        projector = Projector(projector_type="TransverseMercator", map_origin=origin)
    if keep_left is None:
        path = roads([(0, 0), (80, 0)], projector=projector)
    else:
        path = saved(StreetPlan(projector, keep_left).draw([Street((0, 0), (80, 0))], {}))
    path.with_name("map_projector_info.yaml").write_text(
        projector.model_dump_json(exclude_none=True)
    )
    network = load_map(path)
    assert region_of(network).value == expected
    assert region_of(network, "europe").value == "europe"


@pytest.mark.slow
@pytest.mark.parametrize("region", REGIONS)
def test_untyped_bounds_get_lane_and_centre_lines_but_not_in_a_junction(region):
    east = [[(0, y), (200, y)] for y in (-1.75, -5.25)]
    west = [[(200, y), (0, y)] for y in (1.75, 5.25)]
    world = world_of(roads(*east, *west, [(150, -60), (150, 60)]), region=region, **BARE)
    for y in (-3.5, 3.5):
        share, is_yellow = paint_at(world, along(y))
        assert 0.2 < share < 0.5
        assert not is_yellow
    for y in (-0.135, 0.135):
        assert paint_at(world, along(y)) == (1, region == "north_america")
    assert paint_at(world, along(-6.7)) == (1, False)
    assert paint_at(world, along(-1.75))[0] == paint_at(world, along(0.135, 149.2, 150.8))[0] == 0


@pytest.mark.parametrize("region", REGIONS)
def test_only_north_america_has_its_typed_centre_lines_in_yellow(region):
    world = world_of(crossroads(False, "signals", arm=70.0), region=region, **BARE)
    is_american = region == "north_america"
    assert paint_at(world, along(0.135 * is_american, 25, 50)) == (1, is_american)
    assert paint_at(world, along(3.45, 25, 50)) == (1, False)


@pytest.mark.parametrize(("height", "painted"), [(0, 0), (7, 1)])
def test_lane_lines_stop_at_a_crosswalk_but_not_under_one(height, painted):
    writer = MapWriter(LOCAL)
    for y, ends in ((-1.75, (0, 100)), (-5.25, (0, 100)), (1.75, (100, 0)), (5.25, (100, 0))):
        lanelet(writer, [(x, y) for x in ends])
    lanelet(writer, [(50, -8, height), (50, 8, height)], width=4, subtype="crosswalk")
    world = world_of(saved(writer.to_xml()), region="north_america", **BARE)
    faces = cast(world, along(0.13, 48, 52))[1]
    assert ((faces["label"] == Label.MARKING) & (faces["colour"][:, 2] < 100)).mean() == painted
    assert paint_at(world, along(0.13, 10, 46)) == paint_at(world, along(0.13, 54, 90)) == (1, True)


def test_the_minor_road_alone_has_give_way_marks_and_a_sign():
    world = world_of(crossroads(False, "none", arm=70.0, major=True), region="europe", trees=False)
    across = np.column_stack([np.linspace(0.3, 3.2, 145), np.full((145, 2), (-15.1, 1))])
    assert paint_at(world, across)[0] > 0.4
    assert paint_at(world, across[:, [1, 0, 2]] * (1, -1, 1))[0] == 0
    distances, faces = cast(world, (5.8, -22, 2.75), (0, 1, 0))
    assert (distances[0], faces["label"][0]) == (pytest.approx(2.5, abs=0.3), Label.SIGN)


@pytest.mark.parametrize("region", REGIONS)
def test_mapped_bulbs_stay_in_place_and_no_pole_hides_a_head(region):
    world = world_of(crossroads(False, "signals", arm=70.0), region=region, **BARE)
    around = np.exp(1j * np.linspace(0, 2 * np.pi, 12, endpoint=False))
    around = np.column_stack([around.real, around.imag, np.zeros(12)])
    for index, light in enumerate(world.network.traffic_lights):
        for head in light.heads:
            front = np.cross(head.base.points[-1] - head.base.points[0], (0, 0, 1))
            front /= np.linalg.norm(front)
            for bulb in head.bulbs:
                distances, faces = cast(world, bulb.position + front, -front)
                assert distances[0] == pytest.approx(1, abs=0.002)
                bit = ("red", "yellow", "green").index(bulb.colour)
                assert faces["lamp"][0] == index * LAMPS_PER_LIGHT + bit
            middle = np.mean([bulb.position for bulb in head.bulbs], axis=0) - 0.07 * front
            assert (cast(world, middle + around, -around)[1]["label"] == Label.TRAFFIC_LIGHT).all()


@pytest.mark.parametrize(
    ("region", "tags", "width", "red_from_green"),
    [
        ("japan", {}, 0.4, (-0.7, 0)),
        ("europe", {}, 0.4, (0, 0.7)),
        ("north_america", {}, 0.4, (0, 0.7)),
        ("japan", {"height": "1.2"}, 0.4, (0, 0.8)),
        ("north_america", {"height": "0.4"}, 1.2, (0.8, 0)),
    ],
)
def test_a_head_without_bulbs_has_the_maps_shape_or_else_the_regions(
    region, tags, width, red_from_green
):
    writer = MapWriter(LOCAL)
    lane = lanelet(writer, [(0, 0), (40, 0)])
    base = np.array([(38, width / 2, 5), (38, -width / 2, 5)])
    writer.regulation(
        "traffic_light", [("refers", writer.way(base, type="traffic_light", **tags))], [lane]
    )
    mesh = world_of(saved(writer.to_xml()), region=region, **BARE).scenery.mesh
    red, green = (mesh.triangles[mesh.faces["lamp"] == bit].mean(axis=(0, 1)) for bit in (0, 2))
    assert (red - green)[1:] == pytest.approx(red_from_green, abs=0.01)


def test_a_median_is_one_raised_bed_between_two_kerbs():
    world = world_of(roads([(0, -4), (100, -4)], [(100, 4), (0, 4)]), **BARE)
    for y, material in [(-2.15, Material.CONCRETE), (-1, Material.GROUND), (1, Material.GROUND)]:
        distances, faces = cast(world, along(y))
        assert distances == pytest.approx(0.85, abs=0.01)
        assert (faces["material"] == material).all()


def test_a_road_runs_on_beyond_the_map_unless_another_is_in_its_way():
    world = world_of(roads([(0, 0), (100, 0)], [(130, -50), (130, 50)]), **BARE)
    labels = cast(world, [(-250, 0, 1), (130, 250, 1), (103, 0, 1), (118, 0, 1)])[1]["label"]
    assert labels.tolist() == [Label.ROAD, Label.ROAD, Label.ROAD, Label.TERRAIN]
    assert len(world.network.lanes) == 2
    assert np.isnan(world.surface.height_under(np.array([(-20.0, 0, 0)]))).all()


@pytest.mark.slow
@pytest.mark.parametrize("region", REGIONS)
def test_footpaths_and_car_parks_are_clear_and_the_horizon_is_not_empty(region):
    writer = MapWriter(LOCAL)
    lanelet(writer, [(0, 0), (400, 0)])
    corners = [(100, 1.75), (130, 1.75), (130, 20), (100, 20), (100, 1.75)]
    writer.way(np.pad(np.array(corners, float), ((0, 0), (0, 1))), type="parking_lot", area="yes")
    world = world_of(saved(writer.to_xml()), region=region)
    for from_kerb in (0.3, 1.3, 2.1):
        y = -1.75 - from_kerb
        assert cast(world, along(y, 0, 400))[0] == pytest.approx(0.85, abs=0.01)
        for z in (0.3, 1, 2):
            assert cast(world, (0, y, z), (1, 0, 0))[0][0] > 400
    for y in (4, 10, 19):
        assert cast(world, along(y, 101, 129))[0] == pytest.approx(1, abs=0.01)
    turns = np.linspace(0, 2 * np.pi, 360)
    skyward = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns + 0.005])
    assert np.isfinite(cast(world, (200, 0, 2), skyward)[0]).all()
