import numpy as np
import pytest
from networks import LOCAL, SHARED_MAPS, lanelet, map_named, roads, saved

from awsim_py.core.cache import cache_directory
from awsim_py.core.labels import Label
from awsim_py.maps import polyline
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.reader import load_map
from awsim_py.scene.materials import Material
from awsim_py.scene.settings import WorldSettings
from awsim_py.scene.world import World

DOWN = (0, 0, -1)


def world_of(path, **settings):
    return World(load_map(path), WorldSettings(**settings))


def cast(world, starts, direction):
    """Distances and faces from (n, 3) map points."""
    starts = np.atleast_2d(starts) - world.network.origin
    rays = np.hstack([starts, np.broadcast_to(direction, starts.shape)], dtype=np.float32)
    distances, triangles = world.static_scene.cast(rays)
    return distances, world.scenery.mesh.faces[triangles]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["town", *SHARED_MAPS])
def test_lanes_are_paved_and_nothing_stands_on_them_or_hangs_into_them(name):
    world = world_of(map_named(name))
    spots = np.concatenate(
        [
            (
                strip.centre
                + side * strip.half_widths[:, None] * polyline.left_normals(strip.centre)
            )[2:-2]
            for strip in world.network.roadway
            for side in (-0.5, 0, 0.5)
        ]
    )
    centres = np.concatenate([strip.centre[2:-2] for strip in world.network.roadway])
    assert np.nanpercentile(np.abs(world.surface.height_under(centres) - centres[:, 2]), 99) < 0.15
    spots[:, 2] = world.surface.height_under(spots)
    spots = spots[np.isfinite(spots[:, 2])] + (0, 0, 1.9)
    distances, faces = cast(world, spots, DOWN)
    assert np.isin(faces["label"], (Label.ROAD, Label.MARKING)).all()
    assert np.percentile(np.abs(distances - 1.9), 99) < 0.02
    distances, faces = cast(world, spots, (0, 0, 1))
    assert not (
        np.isfinite(distances) & np.isin(faces["label"], (Label.BUILDING, Label.VEGETATION))
    ).any()
    decks = (Label.BRIDGE, Label.ROAD, Label.PAVEMENT)
    assert np.isin(faces["label"][distances < 4.2 - 1.9], decks).all()


def test_the_town_has_every_kind_of_scenery_and_structure_along_every_road():
    world = world_of(None)
    assert set(world.scenery.mesh.faces["label"]) == set(range(Label.ROAD, Label.STRUCTURE + 1))
    spots = np.concatenate([lane.strip.centre[::20] for lane in world.network.lanes])
    spots[:, 2] += 2
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    near = [cast(world, spots, (np.cos(angle), np.sin(angle), 0))[0] < 60 for angle in angles]
    assert np.mean(near, axis=0).min() > 0.15


def test_kerbs_ground_and_paint_follow_a_hill():
    x = np.arange(0, 201, 2.0)
    writer, hill = MapWriter(LOCAL), 20 - (x - 100) ** 2 / 2000
    left, right = (
        writer.way(np.column_stack([x, 0 * x + y, hill]), type="line_thin") for y in (1.75, -1.75)
    )
    writer.lanelet(left, right, subtype="road")
    world = world_of(saved(writer.to_xml()), buildings=False, trees=False, furniture=False)
    for y, material, height, tolerance in [
        (0, Material.ASPHALT, 20, 1e-3),
        (2.5, Material.PAVEMENT, 20.15, 1e-3),
        (-9, Material.GROUND, 19.9, 0.2),
    ]:
        distances, faces = cast(world, (100, y, 25.0), DOWN)
        assert (faces["material"][0], 25 - distances[0]) == (
            material,
            pytest.approx(height, abs=tolerance),
        )
    along = np.arange(0.1, 200, 0.13)
    distances, faces = cast(world, np.column_stack([along, 0 * along + 1.7, 0 * along + 25]), DOWN)
    assert (faces["label"] == Label.MARKING).all()
    assert 25 - distances == pytest.approx(np.interp(along, x, hill), abs=1e-3)


def test_an_overpass_stands_on_piers_and_has_rails_and_the_road_below_is_clear():
    world = world_of(
        roads(
            *([(-80, y, 0), (80, y, 0)] for y in (0, 24)),
            [(0, -200, 0), (0, -40, 7), (0, 40, 7), (0, 200, 0)],
        )
    )
    for y in (-1.5, 0, 1.5):
        for z in (0.3, 2, 4.5):
            assert cast(world, (-70, y, z), (1, 0, 0))[0][0] > 149
    distances, faces = cast(world, (0, 0, 1), (0, 0, 1))
    assert (faces["label"][0], distances[0]) == (Label.BRIDGE, pytest.approx(5.6, abs=0.01))
    assert cast(world, (0, 0, 3), (0, 1, 0))[1]["label"][0] == Label.BRIDGE
    assert cast(world, (0, 0, 7.8), (1, 0, 0))[1]["label"][0] == Label.BARRIER


def test_a_mapped_building_stands_on_its_own_outline():
    writer = MapWriter(LOCAL)
    lanelet(writer, [(0, 0), (100, 0)])
    corners = [(30, 20), (70, 20), (70, 50), (55, 50), (55, 30), (30, 30), (30, 20)]
    writer.way(np.pad(np.array(corners, float), ((0, 0), (0, 1))), type="building", area="yes")
    world = world_of(saved(writer.to_xml()), trees=False)
    for start, direction, expected in [
        ((50, 25, 2), (0, -1, 0), 5),
        ((40, 32, 2), (0, -1, 0), 2),
        ((53, 40, 2), (1, 0, 0), 2),
    ]:
        distances, faces = cast(world, start, direction)
        assert (faces["label"][0], distances[0]) == (
            Label.BUILDING,
            pytest.approx(expected, abs=0.01),
        )


@pytest.mark.slow
def test_the_world_follows_its_own_seed_and_survives_a_damaged_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = roads([(0, 0), (200, 0)])

    def triangles(seed):
        return world_of(path, seed=seed).scenery.mesh.triangles

    first = triangles(1)
    (file,) = (cache_directory() / "worlds").iterdir()
    inode = file.stat().st_ino
    assert np.array_equal(triangles(1), first)
    assert file.stat().st_ino == inode
    file.write_bytes(file.read_bytes()[:-5000])
    assert np.array_equal(triangles(1), first)
    assert not np.array_equal(triangles(2), first)
    monkeypatch.setenv("XDG_CACHE_HOME", str(file / "not a folder"))
    assert np.array_equal(triangles(1), first)


def test_its_size_follows_the_roads_length_and_not_their_extent():
    near, far = (
        len(
            world_of(roads([(0, 0), (300, 0)], [(apart, apart), (apart + 300, apart)])).scenery.mesh
        )
        for apart in (3000, 30_000)
    )
    assert far == pytest.approx(near, rel=0.15)
