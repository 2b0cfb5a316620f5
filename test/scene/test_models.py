"""The actors' shapes, levels of detail and looks."""

import numpy as np
import pytest
import trimesh
from rigs import actor, on_plain

from awsim_py.core.actors import ACTOR_CLASSES, DRIVES, ActorKind
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Lamps
from awsim_py.scene.figures import Figures
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NIGHT_LAMP
from awsim_py.scene.models.catalogue import Models
from awsim_py.scene.models.looks import LOOKS, paints_of

VEHICLES = [kind for kind in ActorKind if DRIVES[kind]]
ROAD_USERS = [*VEHICLES, ActorKind.PEDESTRIAN]
RIDERS = {ActorKind.BICYCLE: Label.CYCLIST, ActorKind.MOTORCYCLE: Label.MOTORCYCLIST}
NEAR_MIDDLE_AND_FAR_PX = (200, 24, 10)


@pytest.fixture(scope="module")
def models():
    return Models({})


def usual(kind, x=0, y=0, **fields):
    return actor(x, y, kind, ACTOR_CLASSES[kind].size, **fields)


def shown(models, row, pixels=200):
    """Its unit mesh, where it is this tall in a picture."""
    return models.mesh_of(models.numbers(row, 1000 * row["size"][:, 2] / pixels, 1000)[0])


def test_every_model_stays_in_its_box(models):
    assert (models.mesh.triangles.min(axis=(0, 1)) >= (-0.501, -0.501, -0.001)).all()
    assert (models.mesh.triangles.max(axis=(0, 1)) <= (0.501, 0.501, 1.001)).all()


@pytest.mark.parametrize("kind", ROAD_USERS, ids=lambda kind: kind.name)
def test_each_level_fills_the_box_with_its_class_and_is_lighter_than_the_last(models, kind):
    for number in range(1, 9):
        row = usual(kind, number=number, speed=1)
        meshes = [shown(models, row, pixels) for pixels in NEAR_MIDDLE_AND_FAR_PX]
        for mesh in meshes:
            assert np.ptp(mesh.triangles, axis=(0, 1)).min() > (0.95 if DRIVES[kind] else 0.85)
            assert set(mesh.faces["label"]) == {ACTOR_CLASSES[kind].label, RIDERS.get(kind)} - {
                None
            }
        near, middle, far = map(len, meshes)
        assert 2 * far < middle < near < 4000
        assert far < 450


def test_smooth_normals_point_out_of_the_body(models):
    mesh = models.mesh_of(models.ego_in_pictures)
    mesh = mesh[np.flatnonzero(mesh.faces["material"] == Material.BODYWORK)]
    normals, outwards = mesh.faces["normals"] / 127, mesh.triangles - (0, 0, 0.45)
    assert np.linalg.norm(normals, axis=2) == pytest.approx(1, abs=0.02)
    assert ((normals * outwards).sum(axis=2) > 0).mean() > 0.9


@pytest.mark.parametrize("kind", set(VEHICLES) - RIDERS.keys(), ids=lambda kind: kind.name)
def test_lamps_are_at_the_right_ends_and_sides_at_every_level(models, kind):
    for pixels in NEAR_MIDDLE_AND_FAR_PX:
        mesh = shown(models, usual(kind), pixels)
        left, right, brake, night = (
            mesh.triangles[mesh.faces["lamp"] == lamp].reshape(-1, 3)
            for lamp in (0, 1, 2, NIGHT_LAMP)
        )
        assert left[:, 1].min() > 0 > right[:, 1].max()
        assert brake[:, 0].min() < -0.45
        assert brake[:, 0].max() < 0
        for lamps in (left, right, night):
            assert np.ptp(lamps[:, 0]) > 0.9


@pytest.mark.parametrize("kind", RIDERS, ids=lambda kind: kind.name)
def test_a_rider_is_on_top_and_puts_a_foot_down_at_a_stop(models, kind):
    def rider_heights(speed):
        mesh = shown(models, usual(kind, speed=speed))
        return mesh.triangles[mesh.faces["label"] == RIDERS[kind], :, 2]

    assert rider_heights(5).max() == pytest.approx(1, abs=1e-3)
    assert rider_heights(0).min() < 0.02 < rider_heights(5).min()


def test_feet_take_turns_and_one_is_always_on_the_ground(models):
    leads = []
    for travelled in np.arange(0.01, 1.25, 0.104):
        row = usual(ActorKind.PEDESTRIAN, speed=1, travelled=travelled)
        x, y, z = (shown(models, row).triangles.reshape(-1, 3) * row["size"]).T
        assert z.min() < 0.015
        leads.append(x[(z < 0.2) & (y > 0)].mean() - x[(z < 0.2) & (y < 0)].mean())
    assert max(leads) > 0.4
    assert leads[:6] == pytest.approx(-np.array(leads[6:]), abs=0.02)


def test_a_child_has_a_larger_head_for_its_height(models):
    def chin(height):
        mesh = shown(models, actor(0, 0, ActorKind.PEDESTRIAN, (0.5, 0.4, height)))
        return mesh.triangles[mesh.faces["material"] == Material.CLOTH, :, 2].max()

    assert chin(1.2) < chin(1.7) - 0.03


def test_looks_vary_and_repeat_after_a_round_of_ids(models):
    for kind, least in ((ActorKind.CAR, 12), (ActorKind.PEDESTRIAN, 10)):
        rows = np.concatenate([usual(kind, number=number) for number in range(2 * LOOKS)])
        paints, numbers = paints_of(rows), models.numbers(rows)
        assert np.array_equal(paints[:LOOKS], paints[LOOKS:])
        assert np.array_equal(numbers[:LOOKS], numbers[LOOKS:])
        assert len(np.unique(paints[:, int(kind == ActorKind.PEDESTRIAN)], axis=0)) >= least
    assert len(set(numbers)) == 8


@pytest.mark.parametrize("away_m", [5, 150])
def test_rays_meet_every_kind_in_every_pose(away_m):
    world = on_plain().world
    rows = np.concatenate(
        [
            usual(kind, 12 * place, number=number, speed=number % 5, travelled=0.37 * number)
            for place, kind in enumerate(ROAD_USERS)
            for number in range(1, 20)
        ]
    )
    rows["position"][:, 1] = 5 * rows["id"]
    showroom = world.models.side_by_side(2.0).triangles[:, 0, 0]
    assert set(world.models.numbers(rows, away_m)) <= set((showroom / 2).round())
    hits = world.cast_rays(rows["position"] + (-0.05, 0.03, 9), (0, 0, -1), rows)
    assert np.array_equal(hits.instance_ids, rows["id"])


def test_a_users_car_also_replaces_the_other_cars_that_have_no_file(tmp_path):
    trimesh.creation.box().export(tmp_path / "box.ply")
    trimesh.creation.icosphere(1).export(tmp_path / "ball.ply")
    files = {"car": {"file": tmp_path / "box.ply"}, "kei": {"file": tmp_path / "ball.ply"}}
    models = on_plain(world__models=files).world.models
    counts = {kind.name: len(shown(models, usual(kind))) for kind in VEHICLES}
    assert {name for name in counts if counts[name] == 12} == {"CAR", "SUV", "ESTATE", "COUPE"}
    assert counts["KEI"] == 80


def placed(row, is_dark=False):
    world = on_plain().world
    numbers = world.models.numbers(row, 1.0, 1000)
    figures = Figures(row, numbers, np.zeros((1, 1, 3)), np.eye(3)[None, None])
    return world.models, world.stage.place(figures, 0, is_dark)


def test_a_parked_car_is_dark_at_night_and_a_waiting_one_is_not():
    for lamps, is_lit in ((Lamps.NONE, 0), (Lamps.BRAKE, 1)):
        _, pieces = placed(usual(ActorKind.CAR, lamps=lamps), is_dark=True)
        assert set(pieces["lit"] >> NIGHT_LAMP) == {is_lit}


@pytest.mark.parametrize("kind", [ActorKind.CAR, ActorKind.BICYCLE], ids=["car", "bicycle"])
def test_the_wheels_of_a_stretched_vehicle_roll_on_the_ground(kind):
    size = np.multiply(ACTOR_CLASSES[kind].size, (1.3, 1, 0.9))
    for travelled in (0, 0.25, 0.5):
        models, pieces = placed(actor(0, 0, kind, size, travelled=travelled))
        wheel = pieces[-1]
        corners = models.mesh.triangles[wheel["first"] :][: wheel["count"]].reshape(-1, 3)
        heights = corners @ wheel["to_world"][2, :3] + wheel["to_world"][2, 3]
        assert heights.min() == pytest.approx(0, abs=0.01)
