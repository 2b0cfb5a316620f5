"""Worlds, drives and exports on plain OpenStreetMap data."""

import itertools
import json
import math

import numpy as np
import pytest
from extracts import TOKYO, Sketch
from harness import awsim_py
from judge import Judge
from soak import frames_of, traffic_on
from tiny import done, parked

from awsim_py import Simulator
from awsim_py.core.actors import Tier
from awsim_py.core.clock import ClockSettings
from awsim_py.core.labels import Label
from awsim_py.maps.lanelet2.export import autoware_osm
from awsim_py.maps.reader import load_map, load_placed
from awsim_py.maps.surface import RoadSurface
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.traffic.network.kinds import ENVELOPES
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.settings import TrafficSettings
from awsim_py.traffic.traffic import Traffic
from awsim_py.traffic.vehicles import gridlock
from awsim_py.traffic.vehicles.spawning import EGO_ROW

pytestmark = pytest.mark.slow
pytest.importorskip("tzfpy")

SAMPLES = ["arizona_highways", "fremantle_placement", "montlake_roundabout"]
CREDIT = "© OpenStreetMap contributors"
BARE = {"world.trees": False, "world.furniture": False}


def street():
    """One way, so that its lanes do not tell the driving side. One building is on the road."""
    sketch = Sketch(TOKYO)
    sketch.road((-40, 0), (40, 0), oneway="yes")
    sketch.box(-35, 10, -25, 20, building="yes", height=17)
    sketch.box(25, -20, 35, 20, building="yes", building__levels=3)
    return sketch


def test_real_buildings_stand_alone_at_their_heights_and_gnss_gives_the_place(tmp_path):
    sketch = street()
    path = sketch.save(tmp_path)
    network = load_map(path)
    start = [*sketch.on_map(network, -10, 0).tolist(), 0]
    given = BARE | {"traffic.npcs": 0, "traffic.pedestrians": 0, "ego.start": start}
    simulator = Simulator(given, map=path, noise=False)
    places = [(-30, 15), (30, 12), (30, -12), (30, 0), *((x, 12) for x in range(-23, 24, 2))]
    above = [(*sketch.on_map(network, *place), 50) for place in places]
    hits = simulator.cast_rays(above, [(0, 0, -1)] * len(above))
    assert (hits["class_id"] == Label.BUILDING).tolist() == [True] * 3 + [False] * 25
    assert 50 - hits["distance"][:3] == pytest.approx([17, 9, 9], abs=0.7)
    fix = simulator.read("gnss")["geodetic"]
    assert fix[:2] == pytest.approx(sketch.geodetic(-10, 0), abs=2e-5)


def test_an_export_gives_the_same_world_side_and_credit(tmp_path):
    path, out = street().save(tmp_path), tmp_path / "out"
    options = BARE | {"traffic.driving_side": "right"}
    done(
        "map",
        "export",
        "--map",
        path,
        "--out",
        out,
        *(f"--set={k}={v}" for k, v in options.items()),
    )
    first = load_world(load_settings(options=options | {"map": path}))
    again = load_world(load_settings(options=BARE | {"map": out}))
    assert np.allclose(again.scenery.mesh.triangles, first.scenery.mesh.triangles, atol=1e-4)
    assert again.network.driving_side == "right"
    assert CREDIT in again.network.attribution
    for name in ("ATTRIBUTION.txt", "lanelet2_map.osm", "pointcloud_map.pcd"):
        assert CREDIT.encode() in (out / name).read_bytes()[:300]
    as_cloud = {"map": out, "world.source": "pointcloud"}
    assert len(load_world(load_settings(options=as_cloud)).scenery.mesh)


def test_a_recording_carries_the_credit(tmp_path):
    config = parked(tmp_path, map=str(street().save(tmp_path)), ego={"start": None})
    done("record", "--config", config, "--out", tmp_path / "drive")
    assert CREDIT in json.loads((tmp_path / "drive/summary.json").read_bytes())["attribution"]
    assert CREDIT.encode() in (tmp_path / "drive/ATTRIBUTION.txt").read_bytes()


def test_map_info_says_what_was_ignored_and_repaired(tmp_path):
    sketch = street()
    track = sketch.road((0, 30), (0, 60), highway="track")
    shed = sketch.box(0, 10, 5, 15, building="shed")
    lines = awsim_py("map", "info", sketch.save(tmp_path), "--driving-side=right").stdout.split(
        "\n"
    )
    assert f"ignored: Ways tagged highway=track: {track}." in lines
    assert f"warning: Buildings without a height or levels got a usual one: way {shed}." in lines
    assert ["driving", "side", "right"] in map(str.split, lines)


@pytest.mark.parametrize("name", SAMPLES)
def test_lanelet2_loads_each_sample_and_routes_as_we_do(shared, tmp_path, name):
    lanelet2 = pytest.importorskip("lanelet2")
    path, exported = shared / "osm" / f"{name}.osm", tmp_path / "lanelet2_map.osm"
    network = load_map(path)
    xml, left_out = autoware_osm(load_placed(path), network.lanes)
    exported.write_bytes(xml)
    origin = lanelet2.io.Origin(*network.projector.map_origin.model_dump().values())
    theirs, errors = lanelet2.io.loadRobust(str(exported), lanelet2.projection.UtmProjector(origin))
    assert not errors
    assert not left_out
    rules = lanelet2.traffic_rules
    graph = lanelet2.routing.RoutingGraph(
        theirs, rules.create(rules.Locations.Germany, rules.Participants.Vehicle)
    )
    for lane in network.lanes:
        following = graph.following(theirs.laneletLayer[lane.id], False)
        assert {each.id for each in following} == {network.lanes[a].id for a in lane.successors}


@pytest.mark.parametrize("name", SAMPLES)
def test_traffic_flows_on_each_sample(shared, name):
    network = load_map(shared / "osm" / f"{name}.osm")
    judge = Judge(network)
    for snapshot in frames_of(traffic_on(network, 1, npcs=30, pedestrians=15), 240):
        judge.watch(snapshot)
    assert not judge.verdict()


def tiny_roundabout(scales=(20,) * 5):
    """Five arms, each so many radii long. A vehicle claims its whole way round at once."""
    sketch, bearings = Sketch(), np.exp(1j * np.arange(15) * math.tau / 15)
    ring = [(round(6 * each.real, 3), round(6 * each.imag, 3)) for each in bearings]
    sketch.road(*ring, ring[0], highway="residential", junction="roundabout")
    for (x, y), scale in zip(ring[::3], scales, strict=True):
        sketch.road((x, y), (scale * x, scale * y), highway="residential")
    return sketch


def test_taking_turns_at_a_tiny_roundabout_is_not_mistaken_for_gridlock(monkeypatch):
    """The remedy takes claims from vehicles amid a junction, who may then block each other."""
    network, broken_up = tiny_roundabout().load(), []
    monkeypatch.setattr(gridlock, "_think_again", lambda _roads, _fleet, row: broken_up.append(row))
    judge = Judge(network)
    for snapshot in frames_of(traffic_on(network, 1, npcs=30, pedestrians=0), 300):
        judge.watch(snapshot)
    assert not broken_up
    assert not judge.verdict()


def test_the_autopilot_leaves_a_roundabout_the_first_time_that_it_comes_to_its_exit():
    network = tiny_roundabout((16, 16, 16, 16, 22)).load()  # It wants the longest.
    survey, clock = Survey(network, RoadSurface(network)), ClockSettings()
    settings = TrafficSettings(npcs=0, pedestrians=0)
    traffic = Traffic(survey, settings, clock, 1, ENVELOPES[Tier.CAR], itertools.count(1))
    entrances = [lane for lane, before in enumerate(survey.graph.predecessors) if not before]
    for lane in entrances * 10:
        traffic.remove_ego()
        assert traffic.place_ego(lane, survey.graph.lengths[lane] - 20, is_there=True)
        fleet = traffic._fleet
        lanes = fleet.routes["lane"][EGO_ROW, : fleet.vehicles["steps"][EGO_ROW]].tolist()
        assert not survey.graph.successors[lanes[-1]]
        assert len(lanes) == len(set(lanes))


def test_streets_do_not_collect_a_motorways_vehicles():
    sketch = Sketch()
    sketch.road((0, 50), (300, 50), highway="motorway", lanes=4)
    sketch.road((0, 0), (300, 0), highway="living_street")
    network = sketch.load()
    *_, last = frames_of(traffic_on(network, 1, npcs=15, pedestrians=0, cyclists=0, parked=0), 90)
    on_street = last.actors["position"][:, 1] < sketch.on_map(network, 0, 25)[1]
    assert 3 <= on_street.sum() <= 7  # It has a third of the lanes.
