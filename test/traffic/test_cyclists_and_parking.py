"""Where cyclists ride, and where cars are parked."""

import numpy as np
import pytest
import shapely
from harness import drive, give, simulate
from judge import EGO_ID, ego_row
from networks import LOCAL, crossroads, lanelet, saved
from scenes import both_sides
from soak import soak_without_ego
from streets import Drive, boxes, street

from awsim_py.core.actors import ActorKind
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.scenario import requests

pytestmark = pytest.mark.slow


def counts(snapshot):
    """Of the vehicles, the cyclists and the parked cars. Those who drive have set off or brake."""
    actors = snapshot.actors[snapshot.actors["kind"] != ActorKind.PEDESTRIAN]
    cyclists = (actors["kind"] == ActorKind.BICYCLE).sum()
    parked = ((actors["lamps"] == 0) & (actors["speed"] == 0)).sum()
    return len(actors) - cyclists - parked, cyclists, parked


def parked_in(simulation):
    actors = simulation.snapshot.actors
    return actors[(actors["lamps"] == 0) & (actors["kind"] != ActorKind.PEDESTRIAN)]


@both_sides
@pytest.mark.parametrize(
    ("shape", "low", "high"),
    [
        ({"lanes": 2}, 6.1, 6.7),
        ({"verge": (2.0, "subtype", "bicycle_lane")}, 4.3, 4.7),
        ({"verge": (2.0, "participant:bicycle", "yes")}, 4.3, 4.7),
        ({"verge": (2.0, "subtype", "road_shoulder")}, 2.6, 3.2),
    ],
)
def test_cyclists_ride_a_bicycle_lane_or_by_the_kerb(keep_left, shape, low, high):
    rows = Drive(street(keep_left, **shape), traffic__cyclists=8).run(15).rows
    rows = rows[rows["id"] != EGO_ID]
    to_left = rows["position"][:, 1] * np.cos(rows["rpy"][:, 2])
    assert set(rows["kind"]) == {ActorKind.BICYCLE}
    assert (low < to_left * (1 if keep_left else -1)).all()
    assert np.abs(to_left).max() < high
    assert 12 < 3.6 * np.median(rows["speed"][-8:]) <= 3.6 * rows["speed"].max() <= 22


@pytest.mark.parametrize("tags", [{"subtype": "highway"}, {"speed_limit": "100"}])
def test_cyclists_keep_off_motorways_and_the_roads_that_lead_only_there(tags, caplog):
    writer = MapWriter(LOCAL)
    lanelet(writer, [(0, 0), (200, 0)])
    lanelet(writer, [(200, 0), (900, 0)], **tags)
    assert counts(simulate(saved(writer.to_xml()), traffic__npcs=16).snapshot)[:2] == (16, 0)
    assert not caplog.text
    simulate(saved(writer.to_xml()), traffic__cyclists=3, traffic__parked=2)
    assert "holds 0 of the 3 cyclists" in caplog.text
    assert "holds 0 of the 2 parked cars" in caplog.text


@pytest.mark.parametrize(("keep_left", "control"), [(True, "priority"), (False, "signals")])
def test_cyclists_obey_the_junctions_as_others_do(keep_left, control):
    path = crossroads(keep_left, control, major=True, lanes=2)
    judge, _ = soak_without_ego(str(path), 1, 5, cyclists=10, parked=0)
    assert judge.verdict() == {}


@both_sides
@pytest.mark.parametrize(
    ("shape", "inner", "outer"),
    [({"verge": (2.2, "subtype", "road_shoulder")}, 3.5, 5.7), ({"width": 7.5}, 5.3, 7.5)],
)
def test_cars_are_parked_on_shoulders_and_in_wide_lanes(keep_left, shape, inner, outer):
    options = {"traffic__npcs": 8, "traffic__parked": 40, "traffic__cyclists": 4}
    scene = Drive(street(keep_left, **shape), **options)
    parked = parked_in(scene.simulation)
    edges = np.abs(shapely.bounds(boxes(parked))[:, [1, 3]])
    assert len(parked) == 40
    assert inner < edges.min() < edges.max() < outer
    is_left = parked["position"][:, 1] * np.cos(parked["rpy"][:, 2]) > 0
    assert (is_left == keep_left).all()
    rows = scene.run(30).rows
    assert rows[np.isin(rows["id"], parked["id"])].tobytes() == parked.tobytes() * 300
    moving = rows[~np.isin(rows["id"], parked["id"])][::3]
    assert shapely.distance(shapely.union_all(boxes(parked)), boxes(moving)).min() > 0.3


def test_spaces_and_car_parks_are_filled_and_pedestrians_keep_out():
    writer = MapWriter(LOCAL)
    lanelet(writer, [(0, 0), (200, 0)])
    for x in (60, 63, 66):
        writer.way(np.array([(x, 2.5, 0), (x, 7.5, 0)]), type="parking_space", width="2.5")
    lot = np.array([(100, -2.5, 0), (127, -2.5, 0), (127, -8, 0), (100, -8, 0)])
    writer.way(lot, type="parking_lot", area="yes")
    options = {"traffic__parked": 20, "traffic__pedestrians": 12, "traffic__npcs": 2}
    scene = Drive(saved(writer.to_xml()), (5, 0), **options)
    parked = parked_in(scene.simulation)
    in_spaces, in_lot = (parked[side * parked["position"][:, 1] > 0] for side in (1, -1))
    assert sorted(in_spaces["position"][:, 0]) == pytest.approx([60, 63, 66])
    assert np.abs(np.sin(parked["rpy"][:, 2])) == pytest.approx(1)
    assert len(in_lot) == 10
    assert shapely.Polygon(lot[:, :2]).covers(boxes(in_lot)).all()
    assert np.abs(parked["position"][:, 2]).max() < 0.2
    scene.run(25)


def test_the_town_has_both_by_default_and_they_follow_the_number_of_vehicles():
    simulation = simulate(None, traffic__npcs=None)
    assert counts(simulation.snapshot) == (45, 5, 15)
    ego = ego_row(simulation.snapshot, simulation.vehicle)
    assert shapely.distance(boxes(ego), boxes(parked_in(simulation))).min() > 30
    for npcs, expected in ((0, (0, 0, 0)), (24, (24, 3, 8))):
        give(simulation, requests.SetNpcs, npcs=npcs)
        assert counts(drive(simulation, 0.2)[-1]) == expected
    simulation.reset(npcs=9)
    assert counts(simulation.snapshot) == (9, 1, 3)


def test_with_autoware_no_lane_is_blocked_unless_parked_cars_are_asked_for():
    assert counts(simulate(None, traffic__npcs=24, autoware=True).snapshot) == (24, 3, 0)
    assert counts(simulate(None, traffic__parked=25, autoware=True).snapshot) == (0, 0, 25)


def test_the_autopilot_passes_the_parked_cars_and_changes_back_for_its_turn():
    options = {"traffic__parked": 18, "kit": "none", "clock__fixed_timestep": 0.05}
    simulation = simulate(None, ego__start="81460,50105.25,0", **options)
    parked = parked_in(simulation)["position"]
    assert ((np.abs(parked[:, 1] - 50105.9) < 0.2) & (np.abs(parked[:, 0] - 81620) < 80)).sum() > 3
    assert not give(simulation, requests.SetGoal, goal={"x": 81718.25, "y": 50150})
    places = np.array([now.ego.pose.position for now in drive(simulation, 130)])
    assert places[-1, :2] == pytest.approx((81718.25, 50150), abs=1.5)
    assert places[:, 0].max() < 81722
    assert not simulation.collisions
