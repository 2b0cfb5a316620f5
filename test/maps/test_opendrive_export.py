"""Converted OpenDRIVE maps, judged by the Lanelet2 library and by a drive."""

import numpy as np
import pytest
from judge import Judge
from networks import SHARED
from soak import frames_of, soak_without_ego, traffic_on
from xodr_files import (
    ARMS,
    crossroads,
    document,
    element,
    lane,
    loaded,
    road,
    saved,
    section,
    signal,
)

from awsim_py.benchmarks.map_reading import side_by_side
from awsim_py.maps.lanelet2.export import autoware_osm, projector_yaml
from awsim_py.maps.reader import MAP_FILE, PROJECTOR_FILE, load_map, load_placed

pytestmark = pytest.mark.slow

SAMPLES = {path.stem: path for path in sorted(SHARED.rglob("*.xodr"))}
JUDGED = ["Town01", "route_strategy_test_road_LHT", "soderleden", "parking_demo"]


def signalled(rule="RHT"):
    posted = {
        arm: element(
            "signals", signal(arm, 1000001, 98), signal(arm + "x", 1000003, 95, 0, width=9)
        )
        for arm in ARMS
    }
    header = element("geoReference", "+proj=tmerc +lat_0=49 +lon_0=8 +datum=WGS84")
    return saved(document(crossroads(posted, rule), header=header))


def sample(name):
    if name != "crossroads" and name not in SAMPLES:
        pytest.skip("the real maps in ../shared/data are absent")
    return SAMPLES.get(name) or signalled()


def exported(path, folder):
    network = load_map(path)
    xml, left_out = autoware_osm(load_placed(path), network.lanes)
    assert not left_out
    (folder / MAP_FILE).write_bytes(xml)
    (folder / PROJECTOR_FILE).write_text(projector_yaml(network.projector))
    return network


def edges_of(network):
    lanes = network.lanes
    return {(one.id, lanes[after].id) for one in lanes for after in one.successors}


@pytest.mark.parametrize("name", ["crossroads", *JUDGED])
def test_lanelet2_loads_the_export_and_routes_as_we_do(name, tmp_path):
    lanelet2 = pytest.importorskip("lanelet2")
    network = exported(sample(name), tmp_path)
    place = network.projector.map_origin
    origin = lanelet2.io.Origin(*((place.latitude, place.longitude) if place else (0, 0)))
    projector = lanelet2.projection.LocalCartesianProjector(origin)
    theirs, errors = lanelet2.io.loadRobust(str(tmp_path / MAP_FILE), projector)
    assert not errors
    rules = lanelet2.traffic_rules
    graph = lanelet2.routing.RoutingGraph(
        theirs, rules.create(rules.Locations.Germany, rules.Participants.Vehicle)
    )
    lanelets = list(theirs.laneletLayer)
    following = {(one.id, other.id) for one in lanelets for other in graph.following(one)}
    assert following == edges_of(network)
    leftwards = {one.id for one in lanelets if graph.left(one)}
    assert leftwards == {one.id for one in network.lanes if one.may_change_left}


def test_the_export_is_read_back_as_the_same_map(tmp_path):
    network = exported(signalled(), tmp_path)
    again = load_map(tmp_path)
    assert (again.warnings, again.projector) == ((), network.projector)
    assert edges_of(again) == edges_of(network)
    for one, other in zip(network.lanes, again.lanes, strict=True):
        assert (one.turn, one.speed_limit) == (other.turn, other.speed_limit)
        assert np.abs(one.strip.right.points - other.strip.right.points).max() < 1e-3
    assert [light.lanes for light in again.traffic_lights] == [
        light.lanes for light in network.traffic_lights
    ]
    assert len(again.rights_of_way) == len(network.rights_of_way) > 0


@pytest.mark.parametrize("rule", ["RHT", "LHT"])
def test_traffic_drives_through_a_signalled_junction(rule):
    judge, _ = soak_without_ego(str(signalled(rule)), seed=1, minutes=3)
    assert judge.verdict() == {}
    assert judge.metres > 3000


def test_a_leaning_motorcycle_passes_a_cyclist_clear_of_oncoming_buses():
    lanes = [section(lane(1, width=3), lane(-1, width=3))]
    network = loaded(road("1", length=250, shape=element("arc", curvature=0.02), lanes=lanes))
    mix = {"motorcycle": 1, "bus": 1}
    judge = Judge(network)
    for snapshot in frames_of(traffic_on(network, 1, npcs=8, cyclists=3, mix=mix), 240):
        judge.watch(snapshot)
    assert judge.verdict() == {}


def test_cars_park_in_driving_lanes_only_when_asked_to():
    dashed = element("roadMark", sOffset=0, type="broken")
    lanes = [section(lane(-1, dashed), lane(-2))]
    network = loaded(road("1", length=600, lanes=lanes))

    def standing(**settings):
        judge = Judge(network)
        for snapshot in frames_of(traffic_on(network, 1, npcs=9, **settings), 1):
            judge.watch(snapshot)
        judge.verdict()
        return len(judge.parked)

    assert (standing(), standing(parked=2)) == (0, 2)


def test_the_scenarios_roads_load_with_their_lanes_on_their_coordinates(shared):
    for path in sorted(shared.glob("scenarios/[en]*/**/*.xodr")):
        network = load_map(path)
        found = network.road_coordinates
        for index, each in enumerate(network.lanes):
            key, start, _ = found.spans(index)[0]
            inward = 1e-5 if found.roads[key.road].runs_forward(key.lane) else -1e-5
            pose = found.lane_pose(key.road, key.lane, start + inward)
            assert each.strip.centre[0, :2] == pytest.approx(pose[:2], abs=0.05), path.name


def test_the_benchmarks_copies_are_whole_maps():
    path = signalled()
    one, three = load_map(path), load_map(saved(side_by_side(path, 3).decode()))
    assert len(edges_of(three)) == 3 * len(edges_of(one))
    assert len(three.traffic_lights) == 3 * len(one.traffic_lights)
