"""Plain OpenStreetMap data: what its tags become, and the files that it comes in."""

import bz2
import copy
import gzip
import os
import random
import sys

import numpy as np
import pytest
from extracts import BERLIN, TOKYO, Sketch, crossing_streets, distance_to
from lxml import etree

from awsim_py import InputError
from awsim_py.cli.extras import import_failure
from awsim_py.cli.map_info import map_report
from awsim_py.maps.network import Turn
from awsim_py.maps.reader import load_map

pytestmark = pytest.mark.slow
for needed in ("osmium", "tzfpy"):
    pytest.importorskip(needed)


def travel(lane):
    """The level unit vector from its start to its end."""
    way = (lane.strip.centre[-1] - lane.strip.centre[0])[:2]
    return way / np.linalg.norm(way)


def turns_from(network, lane):
    return sorted(network.lanes[after].turn for after in lane.successors)


@pytest.mark.parametrize(
    ("place", "side", "expected"),
    [(BERLIN, None, "right"), (TOKYO, None, "left"), (TOKYO, "right", "right")],
)
def test_traffic_keeps_to_the_side_of_the_place_unless_told_otherwise(place, side, expected):
    sketch = crossing_streets(place)
    network = sketch.load(side)
    northern = sketch.lane_at(network, -40, 1.6)
    assert travel(northern) == pytest.approx((1 if expected == "left" else -1, 0), abs=0.01)
    assert distance_to(northern.strip, sketch.on_map(network, -40, 1.625)) < 0.3
    assert map_report(network)["driving_side"] == expected
    western = sketch.lane_at(network, -40, 1.6 if expected == "left" else -1.6)
    for lane in (network.lanes[after] for after in western.successors):
        northward = travel(lane)[1]
        assert lane.turn == (0 if abs(northward) < 0.1 else 1 if northward > 0 else 2)


def test_the_side_changes_at_borders():
    from awsim_py.maps.osm.side import driving_side  # noqa: PLC0415

    left = {"Hong Kong": (22.5, 114.13), "Dover": (51.13, 1.31), "Nong Khai": (17.86, 102.75)}
    left |= {"Perth": (-32, 115.8), "Nairobi": (-1.29, 36.82), "Kolkata": (22.57, 88.36)}
    right = {"Shenzhen": (22.56, 114.1), "Calais": (50.95, 1.86), "Vientiane": (17.98, 102.63)}
    right |= {"Hanoi": (21.03, 105.85), "Vinh": (18.68, 105.68), "Busan": (35.18, 129.07)}
    sides = {name: driving_side(*place) for name, place in (left | right).items()}
    assert sides == dict.fromkeys(left, "left") | dict.fromkeys(right, "right")


def test_a_one_way_road_has_its_tagged_lanes_and_limit():
    sketch = Sketch()
    sketch.road((0, 0), (100, 0), oneway="-1", lanes=3, maxspeed="25 mph")
    network = sketch.load()
    assert [travel(lane)[0] for lane in network.lanes] == pytest.approx([-1] * 3, abs=0.01)
    assert [lane.speed_limit for lane in network.lanes] == pytest.approx([11.176] * 3, abs=0.02)
    report = map_report(network)
    assert (report["lane_change_edges"], report["driving_side"]) == (4, "right")


def test_turn_lanes_and_restrictions_say_where_each_lane_leads():
    sketch = Sketch()
    sketch.road((-80, 0), (0, 0), oneway="yes", lanes=3, turn__lanes="left|left|through;right")
    sketch.road((0, 0), (80, 0), oneway="yes", lanes=2)
    north, south = sketch.road((0, 0), (0, 80), lanes=4), sketch.road((0, -80), (0, 0))
    members = ("way", south, "from"), ("node", sketch.node((0, 0)), "via"), ("way", north, "to")
    sketch.relation(*members, type="restriction", restriction="only_straight_on")
    network = sketch.load()
    found = [turns_from(network, sketch.lane_at(network, -40, y)) for y in (3.2, 0, -3.2)]
    assert found == [[Turn.LEFT], [Turn.LEFT], [Turn.STRAIGHT, Turn.RIGHT]]
    assert set(turns_from(network, sketch.lane_at(network, 1.6, -40))) == {Turn.STRAIGHT}


@pytest.mark.parametrize(
    ("tags", "binds"),
    [
        ({"restriction": "no_right_turn"}, True),
        ({"restriction": "no_right_turn", "except": "bicycle;psv"}, True),
        ({"restriction": "no_right_turn", "except": "psv;motorcar"}, False),
        ({"restriction": "no_right_turn_on_red"}, False),
        ({"restriction__hgv": "no_right_turn"}, False),
    ],
)
def test_only_a_restriction_that_always_binds_cars_removes_a_turn(tags, binds):
    sketch = Sketch()
    west, south = sketch.road((-80, 0), (0, 0)), sketch.road((0, 0), (0, -80))
    sketch.road((0, 0), (80, 0))
    members = ("way", west, "from"), ("node", sketch.node((0, 0)), "via"), ("way", south, "to")
    sketch.relation(*members, type="restriction", **tags)
    network = sketch.load()
    assert (Turn.RIGHT not in turns_from(network, sketch.lane_at(network, -40, -1.6))) == binds
    assert any("Turn restrictions" in sentence for sentence in network.ignored) != binds


def test_a_level_crossing_is_no_crosswalk():
    sketch = crossing_streets()
    sketch.node((-12, 0), railway="level_crossing", crossing="uncontrolled")
    assert not sketch.load().crosswalks


def test_a_lane_that_ends_merges_into_its_neighbour():
    sketch = Sketch()
    sketch.road((-100, 0), (0, 0), oneway="yes", lanes=3)
    sketch.road((0, 0), (100, 0), oneway="yes", lanes=2)
    assert map_report(sketch.load())["dead_ends"] == 2


@pytest.mark.parametrize(("sign", "waiting"), [(None, (1.5, -40)), ((-12, 0), (-40, -1.6))])
def test_the_minor_road_yields_unless_a_sign_says_otherwise(sign, waiting):
    sketch = crossing_streets()
    if sign:
        sketch.node(sign, highway="stop")
    network = sketch.load()
    straight = {}
    for place in ((1.5, -40), (-40, -1.6)):
        lane = sketch.lane_at(network, *place)
        straight[place] = next(a for a in lane.successors if not network.lanes[a].turn)
    minor = straight.pop(waiting)
    [major] = straight.values()
    pairs = {(a, b) for r in network.rights_of_way for a in r.priority for b in r.yielding}
    assert (major, minor) in pairs
    assert (minor, major) not in pairs
    stopped = [network.lanes[lane] for stop in network.stop_signs for lane in stop.lanes]
    assert stopped == ([sketch.lane_at(network, *waiting)] if sign else [])


def test_signals_stop_each_approach_before_its_crosswalk():
    sketch = crossing_streets()
    sketch.node((0, 0), highway="traffic_signals")
    sketch.node((-12, 0), highway="crossing", crossing="traffic_signals")
    sketch.node((0, -12), highway="crossing", crossing="unmarked")
    network = sketch.load()
    [crosswalk] = network.crosswalks
    middle = crosswalk.centre[:, :2].mean(axis=0)
    assert middle == pytest.approx(sketch.on_map(network, -12, 0), abs=0.1)
    assert sorted(bool(light.lanes) for light in network.traffic_lights) == [False, *[True] * 4]
    western = network.lanes.index(sketch.lane_at(network, -40, -1.6))
    [light] = [light for light in network.traffic_lights if western in light.lanes]
    assert light.stop_line.points[:, 0] == pytest.approx([middle[0] - 3] * 2, abs=0.1)
    assert any("without markings" in sentence for sentence in network.ignored)


def test_a_tiny_roundabout_is_widened_until_a_car_reaches_every_exit():
    sketch = Sketch()
    ring = [(round(4 * np.cos(a), 3), round(4 * np.sin(a), 3)) for a in np.arange(12) * np.pi / 6]
    sketch.road(*ring, ring[0], highway="residential", junction="roundabout")
    for x, y in ring[::3]:
        sketch.road((x, y), (15 * x, 15 * y), highway="residential")
    network = sketch.load()
    reached = {network.lanes.index(sketch.lane_at(network, -40, -1.5))}
    for _ in network.lanes:
        reached |= {after for lane in reached for after in network.lanes[lane].successors}
    assert sum(not network.lanes[lane].successors for lane in reached) == 4
    assert not map_report(network)["lanes_left_out"]["car"]
    assert "widened" in network.warnings[0]


def test_a_bridge_clears_the_road_under_it_on_a_gentle_slope():
    sketch = Sketch()
    sketch.road((-200, 0), (200, 0))
    sketch.road((0, -200), (0, -20))
    sketch.road((0, -20), (0, 20), bridge="yes", layer=1)
    sketch.road((0, 20), (0, 200))
    network = sketch.load()
    lower, upper = (sketch.lane_at(network, *p).strip.centre for p in ((50, 1.6), (1.6, 10)))
    assert np.abs(lower[:, 2]).max() < 0.01
    assert upper[:, 2].max() == pytest.approx(6, abs=0.2)
    assert np.abs(np.diff(upper[:, 2])).max() / 0.5 < 0.065


def test_buildings_have_their_footprints_and_heights():
    sketch = crossing_streets()
    heights = [{"height": "12.5 m"}, {"height": "40'"}, {"building__levels": 5}, {"height": "tall"}]
    for number, tags in enumerate(heights):
        sketch.box(10 + 15 * number, 10, 20 + 15 * number, 20, building="yes", **tags)
    sketch.box(10, -20, 20, -10, building="roof")
    halves = [(-50, 10), (-10, 10), (-10, 50)], [(-50, 10), (-50, 50), (-10, 50)]
    members = [("way", sketch.way(*half), "outer") for half in halves]
    members.append(("way", sketch.box(-40, 20, -20, 40), "inner"))
    sketch.relation(*members, type="multipolygon", building="office", height=30)
    covered = dict.fromkeys((12.5, 12.19, 15, 6, 30), 0)
    for area in sketch.load().areas:
        if area.kind == "building":
            x, y, _ = area.outline.T
            covered[area.height] += abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert list(covered.values()) == pytest.approx([100, 100, 100, 100, 1200], rel=0.005)


def as_josm(root):
    for element in root.iter("node", "way", "nd"):
        key = "ref" if element.tag == "nd" else "id"
        element.set(key, str(int(element.get(key)) - 1000))
        element.set("action", "modify")
    root.append(deleted := copy.deepcopy(root.find("way")))
    deleted.attrib.update({"id": "77", "action": "delete"})


def as_overpass(root):
    """Ways first, and each node without its tags as well."""
    bare = [etree.Element("node", node.attrib) for node in root.iter("node")]
    root[:] = [*root.findall("way"), *bare, *root.findall("node"), *copy.deepcopy(bare)]


def with_geometry(root):
    for nd in root.iter("nd"):
        node = root.find(f"node[@id='{nd.get('ref')}']")
        nd.attrib.update({key: node.get(key) for key in ("lat", "lon")})
    root[:] = [element for element in root if len(element)]


def as_the_website_gives_it(root):
    way = root.find("way")
    way.insert(0, etree.Element("nd", ref="999"))
    way.extend(etree.Element("tag", k=key, v="one") for key in ("note", "fixme"))
    etree.SubElement(way, "tag", k="FIXME", v="another")
    route = etree.SubElement(root, "relation", id="5")
    route.extend(etree.Element("member", type="way", ref=str(n), role="") for n in range(2500))


def lanes_of(network):
    return sorted(tuple(lane.strip.centre[[0, -1]].round(2).ravel()) for lane in network.lanes)


@pytest.mark.parametrize("change", [as_josm, as_overpass, with_geometry, as_the_website_gives_it])
def test_each_source_of_extracts_gives_the_same_map(change):
    sketch = crossing_streets()
    sketch.node((0, -12), highway="stop")
    expected = sketch.load()
    change(sketch.root)
    sketch.xml = lambda: etree.tostring(sketch.root)
    found = sketch.load()
    assert lanes_of(found) == lanes_of(expected)
    assert len(found.stop_signs) == 1


@pytest.mark.parametrize("suffix", ["gz", "bz2", "pbf"])
def test_packed_files_are_read_unless_they_are_cut_short(tmp_path, suffix):
    plain, packed = crossing_streets().save(tmp_path), tmp_path / f"packed.osm.{suffix}"
    if suffix == "pbf":
        osmium = pytest.importorskip("osmium")
        with osmium.SimpleWriter(str(packed)) as writer:
            osmium.apply(str(plain), writer)
    else:
        packed.write_bytes({"gz": gzip, "bz2": bz2}[suffix].compress(plain.read_bytes()))
    assert np.array(lanes_of(load_map(packed))) == pytest.approx(
        np.array(lanes_of(load_map(plain))), abs=0.05
    )
    packed.write_bytes(packed.read_bytes()[:-30])
    with pytest.raises(InputError, match="cannot be unpacked"):
        load_map(packed)


@pytest.mark.parametrize(
    ("points", "tags", "cause"),
    [
        ([(0, 0), (50, 0)], {"highway": "footway"}, "no OpenStreetMap road that a car may use"),
        ([(0, 0), (50, 0)], {"access": "no"}, "no OpenStreetMap road that a car may use"),
        ([(0, 0), (60_000, 0)], {}, "way 3 is 60 km long"),
        ([(0, 0), (900_000, 0)], {}, "way 3 reaches beyond the limit of 200 km"),
    ],
)
def test_an_extract_that_cannot_be_driven_is_refused_with_the_cause(points, tags, cause):
    sketch = Sketch()
    sketch.road(*points, **tags)
    with pytest.raises(InputError, match=cause):
        sketch.load()


def test_without_sumo_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sumo", None)
    with pytest.raises(ImportError) as raised:
        crossing_streets().load()
    assert "of the 'osm' extra" in import_failure(raised.value)


def test_netconvert_leaves_the_environment_as_it_was():
    before, sketch = dict(os.environ), Sketch()
    sketch.road((0, 0), (30, 0))
    assert len(sketch.load().lanes) == 2
    assert dict(os.environ) == before


_ODD_VALUES = ("", "0", "-1", "99", "1e9", "nan", "yes", "no", "1;2", "|", "²", "roundabout")
_KEYS = (
    "lanes",
    "lanes:forward",
    "oneway",
    "maxspeed",
    "layer",
    "junction",
    "turn:lanes",
    "height",
)


def mutated(seed):
    rng, sketch = random.Random(seed), crossing_streets()
    sketch.node((0, 0), highway=rng.choice(["traffic_signals", "stop", "give_way"]))
    sketch.node((-12, 0), highway="crossing")
    sketch.road((-80, 0), (-40, 40), (20, 30), (80, 0), bridge="yes")
    sketch.way((-12, -9), (-12, 0), (-12, 19), highway="footway")
    sketch.box(10, 10, 20, 20, building="yes")
    nodes, ways = sketch.root.findall("node"), sketch.root.findall("way")
    for _ in range(rng.randint(1, 6)):
        node, way, action = rng.choice(nodes), rng.choice(ways), rng.randrange(6)
        if action == 0:
            node.set(rng.choice(["lat", "lon", "id"]), rng.choice(_ODD_VALUES))
        elif action == 1:
            node.attrib.update({key: rng.choice(nodes).get(key) for key in ("lat", "lon")})
        elif action == 2:
            way.insert(rng.randrange(3), etree.Element("nd", ref=node.get("id")))
        elif action == 3 and len(way):
            way.remove(rng.choice(way))
        else:
            etree.SubElement(way, "tag", k=rng.choice(_KEYS), v=rng.choice(_ODD_VALUES))
    return sketch


def test_mutated_extracts_load_or_are_refused_cleanly():
    loaded = 0
    for seed in range(30):
        try:
            network = mutated(seed).load()
        except InputError:
            continue
        loaded += 1
        assert all(np.isfinite(lane.strip.centre).all() for lane in network.lanes), seed
    assert loaded >= 15
