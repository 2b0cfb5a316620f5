import json
import math
import re

import numpy as np
import pytest
from networks import LOCAL, SHARED_MAPS, crossroads, lanelet, roads, saved

from awsim_py import InputError
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.network import Turn
from awsim_py.maps.reader import load_map

# Lanelets for which we differ from the lanelet2 package, as {map: {lanelet id: reason}}.
EXCEPTIONS = {}

TWO_LANELETS = """<?xml version="1.0" encoding="UTF-8"?>
<osm>{nodes}
<way id="1"><nd ref="1"/><nd ref="2"/></way><way id="2"><nd ref="4"/><nd ref="5"/></way>
<way id="3"><nd ref="2"/><nd ref="3"/></way><way id="4"><nd ref="5"/><nd ref="6"/></way>
<relation id="1"><member type="way" ref="1" role="left"/><member type="way" ref="2" role="right"/>
<tag k="type" v="lanelet"/><tag k="subtype" v="road"/><tag k="speed_limit" v="36"/></relation>
<relation id="2"><member type="way" ref="3" role="left"/><member type="way" ref="4" role="right"/>
<tag k="type" v="lanelet"/><tag k="subtype" v="road"/><tag k="speed_limit" v="36"/></relation>
</osm>
""".format(
    nodes="".join(
        f'\n<node id="{number}" lat="" lon=""><tag k="local_x" v="{x}"/>'
        f'<tag k="local_y" v="{y}"/><tag k="ele" v="2.5"/></node>'
        for number, (y, x) in enumerate([(y, x) for y in (1.5, -1.5) for x in (0, 10, 30)], 1)
    )
)


def read(text):
    return load_map(saved(text if isinstance(text, bytes) else text.encode()))


@pytest.mark.slow
@pytest.mark.parametrize("name", SHARED_MAPS)
def test_real_maps_agree_with_the_lanelet2_package(shared, name):
    facts = json.loads((shared / "facts.json").read_text())["maps"][name]
    network = load_map(shared / "maps" / name)
    lanes = [lane for lane in network.lanes if lane.id not in EXCEPTIONS.get(name, {})]
    assert len(lanes) == facts["lanelet2"]["passable_directed_lanelets"]
    assert sum(len(lane.successors) for lane in lanes) == facts["lanelet2"]["successor_edges"]
    assert (
        sum(lane.may_change_left + lane.may_change_right for lane in lanes)
        == facts["lanelet2"]["lane_change_edges"]
    )
    assert len(network.traffic_lights) == facts["xml"]["regulatory_elements"].get(
        "traffic_light", 0
    )
    assert len(network.crosswalks) == facts["xml"]["lanelets_by_subtype"].get("crosswalk", 0)
    assert all(light.lanes or light.crosswalks for light in network.traffic_lights)


AS_SAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
    "CRLF and single quotes": lambda text: text.replace("\n", "\r\n").replace('"', "'"),
    "blank lines first": lambda text: "\n\n" + text,
    "text after the end": lambda text: text + "saved by hand\n",
    "namespace": lambda text: text.replace("<osm>", '<osm xmlns="urn:osm">'),
    "other case and spaces": lambda text: text.replace('"road"', '" Road "').replace(
        '"left"', '"LEFT"'
    ),
    "tags in upper case": lambda text: re.sub(
        r'(?<= [kv]=")[^"]*', lambda match: match[0].upper(), text
    ),
    "comments and a doctype": lambda text: text.replace("<osm>", "<!DOCTYPE osm><osm>").replace(
        "<way", "<!-- <way/> --><way"
    ),
    "a tag said twice": lambda text: re.sub(r'<tag k="subtype"[^>]*>', r"\g<0>\g<0>", text),
    "exponents": lambda text: text.replace('"10"', '"1e1"').replace('"36"', '"3.6E+1"'),
    "a hidden lanelet": lambda text: text.replace(
        "</osm>",
        '<relation id="9" visible="False"><member type="way" ref="1" role="left"/>'
        '<member type="way" ref="2" role="right"/><tag k="type" v="lanelet"/></relation></osm>',
    ),
    "decimal commas": lambda text: re.sub(r'(v="-?\d+)\.', r"\1,", text),
    "units": lambda text: text.replace('"36"', '"10 m/s"'),
    "no subtype": lambda text: text.replace('<tag k="subtype" v="road"/>', ""),
    "zero lat and lon": lambda text: text.replace('lat="" lon=""', 'lat="0" lon="0"'),
    "one bound backwards": lambda text: text.replace(
        '<nd ref="4"/><nd ref="5"/>', '<nd ref="5"/><nd ref="4"/>'
    ),
    "a repeated node": lambda text: text.replace('<nd ref="3"/>', '<nd ref="3"/><nd ref="3"/>'),
    "a missing node": lambda text: text.replace('<nd ref="1"/>', '<nd ref="1"/><nd ref="77"/>'),
    "a height of None": lambda text: text.replace('"2.5"', '"None"', 1),
    "huge and negative ids": lambda text: re.sub(
        r'(id|ref)="(\d)"', r'\1="-900719925474099\2\2"', text
    ),
    "a deleted lanelet": lambda text: text.replace(
        "</osm>",
        '<relation id="9" action="delete"><member type="way" ref="1" role="left"/>'
        '<member type="way" ref="2" role="right"/><tag k="type" v="lanelet"/></relation></osm>',
    ),
}


@pytest.mark.parametrize("change", AS_SAVED)
def test_a_map_as_tools_save_it_reads_like_a_clean_one(change):
    first, second = sorted(
        read(AS_SAVED[change](TWO_LANELETS)).lanes, key=lambda lane: lane.strip.length
    )
    assert first.strip.centre[[0, -1]] == pytest.approx(np.array([(0, 0, 2.5), (10, 0, 2.5)]))
    assert second.strip.centre[[0, -1]] == pytest.approx(np.array([(10, 0, 2.5), (30, 0, 2.5)]))
    assert (len(first.successors), second.successors, first.speed_limit) == (
        1,
        (),
        pytest.approx(10),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO_LANELETS[:-200], "line .*damaged"),
        ("", "no XML"),
        ("<gpx/>", "not <osm>"),
        ("<osm><node id='1' lat='1' lon='1'/></osm>", "no lanelets"),
        (TWO_LANELETS.replace('way id="1"', 'way id="x"'), "line 9.*integer"),
        (TWO_LANELETS.replace('"road"', '"walkway"'), "no lane that a vehicle may use"),
        (TWO_LANELETS.replace('v="30"', 'v="3e7"', 1), "node 3 lies"),
        (
            TWO_LANELETS.replace('"36"/>', '"36"/><tag k="Speed_Limit" v="5"/>'),
            "line 12.*duplicate",
        ),
    ],
    ids=[
        "truncated",
        "empty",
        "other XML",
        "plain OSM",
        "bad id",
        "no roads",
        "stray node",
        "two limits",
    ],
)
def test_broken_maps_are_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=f"lanelet2_map.osm.*{message}"):
        read(text)


def test_a_two_way_lanelet_gives_a_lane_each_way():
    lanes = read(
        TWO_LANELETS.replace('<tag k="type"', '<tag k="one_way" v="no"/><tag k="type"')
    ).lanes
    assert [(lane.id, lane.reverse, lane.successors) for lane in lanes] == [
        (1, False, (2,)),
        (1, True, ()),
        (2, False, ()),
        (2, True, (1,)),
    ]


def test_the_centre_of_a_long_winding_lane_stays_in_the_middle():
    angles = np.linspace(0, 1.5 * math.pi, 200)
    bend = 20 * np.column_stack([np.sin(angles), 1 - np.cos(angles)])
    centre = load_map(roads([(-300, 0), *bend], width=8)).lanes[0].strip.centre
    on_bend = centre[(centre[:, 0] > 0) | (centre[:, 1] > 1)]
    assert np.hypot(on_bend[:, 0], on_bend[:, 1] - 20) == pytest.approx(20, abs=0.06)


@pytest.mark.parametrize("keep_left", [True, False])
def test_untagged_turns_are_derived(keep_left):
    text = crossroads(keep_left).read_text()
    tagged, derived = read(text), read(text.replace("turn_direction", "note"))
    assert [lane.turn for lane in derived.lanes] == [lane.turn for lane in tagged.lanes]
    assert [lane.turn for lane in derived.lanes].count(Turn.LEFT) == 4


def test_a_gap_in_line_is_bridged_and_a_side_step_is_not():
    network = load_map(roads([(0, 0), (50, 0)], [(53, 0), (90, 0)], [(90, 3.5), (130, 3.5)]))
    assert [(link.source, link.target, round(link.strip.length)) for link in network.links] == [
        (0, 1, 3)
    ]
    assert not any(lane.successors for lane in network.lanes)


def test_walkways_and_areas_are_read():
    writer = MapWriter(LOCAL)
    lanelet(writer, [(0, 0), (50, 0)])
    lanelet(writer, [(0, 5), (50, 5)], subtype="walkway")
    writer.way(np.array([(0, 9, 0), (9, 9, 0), (9, 15, 0)]), type="parking_lot", area="yes")
    network = read(writer.to_xml())
    assert (len(network.lanes), len(network.walkways), [area.kind for area in network.areas]) == (
        1,
        1,
        ["parking_lot"],
    )


def test_the_town_has_what_it_promises():
    town = load_map(None)
    assert (town.projector.mgrs_grid, town.warnings) == ("54SUE", ())
    assert all(lane.successors for lane in town.lanes)
    assert any(lane.may_change_left for lane in town.lanes)
    assert town.stop_signs
    assert town.rights_of_way
    assert all(
        light.heads[0].bulbs and (light.stop_line or light.crosswalks)
        for light in town.traffic_lights
    )
    points = np.concatenate([lane.strip.centre for lane in town.lanes])
    at_bridge = points[np.linalg.norm(points[:, :2] - (81620, 50100), axis=1) < 3]
    assert np.ptp(at_bridge[:, 2]) == pytest.approx(6.5, abs=0.1)
