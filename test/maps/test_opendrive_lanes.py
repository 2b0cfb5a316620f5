"""OpenDRIVE's lanes, links, signals and objects, as the road network has them."""

import math

import numpy as np
import pytest
from soak import frames_of, traffic_on
from xodr_files import (
    ARMS,
    crossroads,
    cubic,
    document,
    element,
    lane,
    lane_edges,
    link,
    loaded,
    road,
    roads_of,
    saved,
    section,
    signal,
)

from awsim_py.core.snapshot import Aspect
from awsim_py.datasets.inputs import files_of
from awsim_py.maps.network import Turn
from awsim_py.maps.reader import load_map


def lane_at(network, name, number, s=1):
    return network.lanes[network.road_coordinates.network_lane(name, number, s)]


def mark(kind, s=0, **more):
    return element("roadMark", sOffset=s, type=kind, **more)


def signals(*inside):
    return element("signals", *inside)


def objects(*inside):
    return element("objects", *inside)


def priorities(network):
    """Pairs of the road that goes first and one that yields to it."""
    return {
        (*roads_of(network, rule.priority), other)
        for rule in network.rights_of_way
        for other in roads_of(network, rule.yielding)
    }


def test_a_file_is_known_by_its_suffix_its_content_or_its_folder():
    text = document(road("1"))
    paths = saved(text, "A.XODR"), saved(text, "roads.xml"), saved(text).parent
    assert [len(load_map(path).lanes) for path in paths] == [2, 2, 2]
    assert files_of("map", paths[2]) == [paths[2] / "roads.xodr"]


def test_a_namespace_changes_nothing():
    text = document(crossroads())
    spaced = text.replace("<OpenDRIVE>", '<OpenDRIVE xmlns="http://example.org/opendrive">')
    assert lane_edges(load_map(saved(spaced))) == lane_edges(load_map(saved(text)))


@pytest.mark.parametrize(("rule", "side", "inward"), [("RHT", "right", -1), ("LHT", "left", 1)])
def test_a_junction_joins_every_arm_to_the_others(rule, side, inward):
    network = loaded(crossroads(rule=rule))
    ways = [one + other for one in ARMS for other in ARMS if one != other]
    assert lane_edges(network) == {((way[0], inward), (way, inward)) for way in ways} | {
        ((way, inward), (way[1], -inward)) for way in ways
    }
    turns = [lane_at(network, way, inward).turn for way in ("WN", "WE", "WS")]
    assert turns == [Turn.LEFT, Turn.STRAIGHT, Turn.RIGHT]
    assert network.driving_side == side
    across, kerbside = ("WN", "EN") if rule == "RHT" else ("WS", "ES")
    assert {("EW", across), (kerbside, across)} <= priorities(network)
    assert not {("SN", "WE"), ("WE", "SN")} & priorities(network)


def test_a_direct_junction_links_its_roads():
    def connection(name, number):
        lanes = element("laneLink", from_=number, to=-1)
        return element(
            "connection", lanes, incomingRoad="in", linkedRoad=name, contactPoint="start"
        )

    onward = {"lanes": [section(lane(-1))], "links": [link("predecessor", "J")]}
    network = loaded(
        road("in", lanes=[section(lane(-1), lane(-2))], links=[link("successor", "J")]),
        road("main", at=(100, 0, 0), **onward),
        road("ramp", at=(100, -3.5, 0), shape=element("arc", curvature=-0.01), **onward),
        element("junction", connection("main", -1), connection("ramp", -2), id="J", type="direct"),
    )
    assert lane_edges(network) == {(("in", -1), ("main", -1)), (("in", -2), ("ramp", -1))}
    assert not any("no link says so" in warning for warning in network.warnings)


def test_sections_are_joined_unless_their_lanes_differ():
    through = lane(-1, before=-1, after=-1)
    sections = [section(through, s=s) for s in (0, 0.001, 30)]
    network = loaded(road("1", lanes=[*sections, section(lane(-1), lane(-2, before=-1), s=60)]))
    assert [round(each.strip.centre[0, 0]) for each in network.lanes] == [0, 60, 60]
    assert [span.key.section for span in network.road_coordinates.spans(0)] == [0, 1, 2]


def test_a_road_of_a_few_centimetres_is_passed_over():
    lanes = [section(lane(-1, before=-1, after=-1))]
    links = link("predecessor", "a", "end"), link("successor", "b", "start")
    network = loaded(
        road("a", lanes=lanes),
        road("sliver", length=0.05, at=(100, 0, 0), lanes=lanes, links=links),
        road("b", at=(100.05, 0, 0), lanes=lanes),
    )
    assert lane_edges(network) == {(("a", -1), ("b", -1))}
    assert network.road_coordinates.network_lane("sliver", -1, 0.02) == 1


def test_a_lane_that_narrows_into_its_neighbour_merges_at_full_width():
    closing = lane(
        -2, cubic("width", 3.5, 0, -3 * 3.5 / 60**2, 2 * 3.5 / 60**3), width=None, after=-1
    )
    network = loaded(
        road("1", lanes=[section(lane(-1, after=-1), closing), section(lane(-1), s=60)])
    )
    merging = lane_at(network, "1", -2)
    assert [network.lanes[after] for after in merging.successors] == [lane_at(network, "1", -1, 80)]
    assert merging.strip.half_widths == pytest.approx(1.75, abs=0.1)
    assert "bent to meet" in " ".join(network.warnings)


def test_a_lane_that_opens_can_be_entered_once_it_is_wide_enough():
    opening = lane(-2, cubic("width", 0, 0.1), cubic("width", 3.5, sOffset=35), width=None)
    network = loaded(road("1", lanes=[section(lane(-1, mark("broken")), opening)]))
    wide = lane_at(network, "1", -2, 50)
    assert wide.strip.half_widths.min() == pytest.approx(1.3, abs=0.05)
    assert lane_at(network, "1", -1, 50).may_change_right


def test_a_turn_that_is_tighter_than_its_lane_is_wide_stays_linked():
    lanes = [section(lane(-1, width=6, before=-1, after=-1))]
    links = link("predecessor", "a", "end"), link("successor", "b", "start")
    shape = element("arc", curvature=-1 / 5)
    network = loaded(
        road("a", lanes=lanes),
        road("turn", shape=shape, length=2.5 * math.pi, at=(100, 0, 0), lanes=lanes, links=links),
        road("b", at=(105, -5, -math.pi / 2), lanes=lanes),
    )
    assert lane_edges(network) == {(("a", -1), ("turn", -1)), (("turn", -1), ("b", -1))}


@pytest.mark.parametrize(
    ("x", "number", "is_linked", "warning"),
    [
        (100, None, True, "no link says so"),
        (101, -1, True, "bent to meet"),
        (150, -1, False, "over 10 m apart"),
        (101, 1, False, "head-on"),
        (101, -7, False, "missing lanes"),
    ],
)
def test_faulty_links_are_repaired_or_left_out(x, number, is_linked, warning):
    first = road(
        "a", lanes=[section(lane(-1, after=number))], links=[link("successor", "b", "start")]
    )
    network = loaded(first, road("b", at=(x, 0, 0)))
    assert lane_edges(network) == ({(("a", -1), ("b", -1))} if is_linked else set())
    assert warning in " ".join(network.warnings)


def test_lane_types_decide_who_uses_a_lane():
    kinds = "driving", "onRamp", "biking", "stop", "border", "sidewalk", "border"
    for_buses = lane(1, element("access", sOffset=0, rule="allow", restriction="bus"))
    lanes = [lane(-n, kind=kind) for n, kind in enumerate(kinds, 1)]
    network = loaded(road("1", lanes=[section(*lanes, for_buses)]))
    assert [each.strip.centre[0, 1] for each in network.lanes] == [-5.25, -1.75]
    paved = [strip.subtype for strip in network.other_strips]
    assert paved == ["restricted", "road_shoulder", "bicycle_lane", "restricted"]
    assert (len(network.cycleways), len(network.walkways)) == (1, 1)


def test_a_lane_may_run_against_its_side_or_both_ways():
    network = loaded(
        road("1", lanes=[section(lane(-1, direction="reversed"))]),
        road("2", at=(0, 50, 0), lanes=[section(lane(-1, kind="bidirectional"))]),
    )
    assert [round(each.strip.centre[0, 0]) for each in network.lanes] == [100, 0, 100]


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(
    ("line", "outwards", "inwards"),
    [
        (mark("broken"), True, True),
        (mark("solid"), False, False),
        (mark("broken", laneChange="none"), False, False),
        (mark("broken solid"), True, False),
        (mark("solid broken"), False, True),
    ],
)
def test_road_marks_allow_lane_changes(side, line, outwards, inwards):
    network = loaded(road("1", lanes=[section(lane(side, line), lane(2 * side))]))
    inner, outer = lane_at(network, "1", side), lane_at(network, "1", 2 * side)
    assert (inner.may_change_right, outer.may_change_left) == (outwards, inwards)
    assert inner.strip.right.id == outer.strip.left.id


def test_a_change_of_marking_cuts_the_road():
    marks = mark("broken") + mark("solid", 70, laneChange="increase")
    network = loaded(road("1", lanes=[section(lane(-1, marks), lane(-2))]))
    inner, outer = lane_at(network, "1", -1, 80), lane_at(network, "1", -2, 80)
    assert (round(inner.strip.centre[0, 0], 3), inner.strip.right.subtype) == (70, "solid")
    assert (inner.may_change_right, outer.may_change_left) == (False, True)


def test_a_sign_overrules_the_lanes_limit_and_that_the_roads():
    general = element("type", element("speed", max=50, unit="mph"), s=0, type="rural")
    own = lane(-1, element("speed", sOffset=30, max=10))
    sign = signals(signal("9", 274, 60, value=72))
    network = loaded(road("1", general, sign, lanes=[section(lane(1), own)]))
    limits = [lane_at(network, "1", -1, s).speed_limit for s in (10, 40, 80)]
    assert limits == pytest.approx([22.352, 10, 20], abs=1e-3)
    assert lane_at(network, "1", 1, 80).speed_limit == pytest.approx(22.352, abs=1e-3)


def limits_at(network, name, s):
    return [round(lane_at(network, name, number, s).speed_limit * 3.6) for number in (-1, 1)]


def test_a_speed_sign_that_names_no_lane_governs_its_own_side():
    blank = element("validity", fromLane=0, toLane=0)
    sign = signals(signal("9", 274, 60, -5, blank, orientation="-", value=30))
    network = loaded(road("1", sign), road("2", sign, at=(0, 50, 0), lanes=[section(lane(1))]))
    assert [limits_at(network, "1", s) for s in (40, 80)] == [[50, 50], [30, 50]]
    assert lane_at(network, "2", 1, 40).speed_limit == pytest.approx(30 / 3.6, abs=1e-3)


def test_a_speed_sign_counts_where_another_road_refers_to_it():
    reference = signals(element("signalReference", id="9", s=50, t=5, orientation="-"))
    sign = signals(signal("9", 274, 60, value=30))
    network = loaded(road("2", reference, at=(0, 50, 0)), road("1", sign))
    assert [limits_at(network, "2", s) for s in (20, 80)] == [[50, 30], [50, 50]]


# Signals


def test_a_light_stops_the_lanes_that_face_it_at_the_painted_line():
    posted = signal("1", 1000001, 98), signal("2", 1000001, 98, 5), signal("3", 294, 92, 0)
    network = loaded(crossroads({"W": signals(*posted)}))
    (light,) = network.traffic_lights
    assert roads_of(network, light.lanes) == {"W", "WN", "WE", "WS"}
    assert light.stop_line.points == pytest.approx(np.array([(-20, 0, 0), (-20, -3.5, 0)]))
    assert network.road_coordinates.traffic_lights == {"1": (light.id,), "2": (light.id,)}
    left, right = light.heads[0].base.points
    assert (left + right) / 2 == pytest.approx((-14, -5, 3))
    assert left[1] > right[1]
    bulbs = sorted(light.heads[0].bulbs, key=lambda bulb: -bulb.position[2])
    assert [bulb.colour for bulb in bulbs] == ["red", "yellow", "green"]


def test_a_light_beyond_the_junction_governs_by_its_references():
    far = signal("1", 1000001, 99, 5, element("validity", fromLane=0, toLane=0))
    reference = element("signalReference", id="1", s=1, t=0, orientation="-")
    network = loaded(crossroads({"E": signals(far), "WE": signals(reference)}))
    (light,) = network.traffic_lights
    assert roads_of(network, light.lanes) == {"W", "WN", "WE", "WS"}
    assert light.stop_line.points[:, 0] == pytest.approx(-12.5)
    assert light.heads[0].base.points.mean(axis=0) == pytest.approx((13, -5, 3))


def test_validity_gives_a_lane_its_own_light():
    posted = [
        signal(n, 1000001, 90, -3 * n, element("validity", fromLane=-n, toLane=-n)) for n in (1, 2)
    ]
    network = loaded(road("1", signals(*posted), lanes=[section(lane(-1), lane(-2))]))
    spans = network.road_coordinates.spans
    governed = [[spans(i)[0].key.lane for i in light.lanes] for light in network.traffic_lights]
    assert governed == [[-1], [-2]]


@pytest.mark.slow
def test_the_lights_of_one_controller_switch_together():
    lights = {arm: signals(signal(arm, 1000001, 98)) for arm in ARMS}
    controllers = [
        element("controller", *(element("control", signalId=arm) for arm in arms), id=arms)
        for arms in ("WE", "SN")
    ]
    network = loaded(crossroads(lights), *controllers)
    found = network.road_coordinates
    assert found.controllers["WE"].signals == ("W", "E")
    assert [found.light_controllers[light.id] for light in network.traffic_lights] == [
        "WE",
        "SN",
    ] * 2
    frames = frames_of(traffic_on(network, 1, npcs=0, pedestrians=0), 60)
    greens = {tuple(now.aspects == Aspect.GREEN) for now in frames}
    assert greens == {(True, False) * 2, (False, True) * 2, (False,) * 4}


def test_stop_and_give_way_signs_make_their_roads_yield():
    network = loaded(
        crossroads({"S": signals(signal("1", 206, 97)), "N": signals(signal("2", 205, 97))})
    )
    (stop,) = network.stop_signs
    assert roads_of(network, stop.lanes) == {"S"}
    assert stop.stop_line.points[:, 1] == pytest.approx(-15)
    assert {("WE", "SN"), ("WE", "NS"), ("WN", "SN")} <= priorities(network)
    assert not any(first[0] in "SN" and second[0] in "WE" for first, second in priorities(network))


def test_a_junctions_priorities_overrule_the_rule_of_the_road():
    network = loaded(crossroads(in_junction=element("priority", high="WN", low="EW")))
    assert ("WN", "EW") in priorities(network)
    assert ("EW", "WN") not in priorities(network)


CORNERS = [(94, -4), (98, -4), (98, 4), (94, 4)]


@pytest.mark.parametrize(
    "crosswalk",
    [
        element("object", type="crosswalk", s=96, t=0, length=4, width=8),
        element("object", type="crosswalk", s=96, t=0, length=8, width=4, hdg=math.pi / 2),
        element(
            "object",
            element("outline", *(element("cornerRoad", s=s, t=t) for s, t in CORNERS)),
            type="crosswalk",
            s=0,
        ),
        signal("3", 1000003, 94, 0, value=4, width=8),
    ],
    ids=["box", "turned box", "outline", "signal"],
)
def test_a_crosswalk_has_its_light_and_the_stop_line_before_it(crosswalk):
    posted = signal("1", 1000001, 99), signal("2", 1000002, 96)
    extra = signals(*posted, crosswalk) + objects(crosswalk)
    network = loaded(crossroads({"W": extra}))
    (strip,) = network.crosswalks
    assert (strip.length, *strip.half_widths[:1]) == pytest.approx((8, 2))
    assert strip.centre[:, 0] == pytest.approx(-16)
    vehicles, walkers = network.traffic_lights
    assert vehicles.stop_line.points[:, 0] == pytest.approx(-18.5)
    assert walkers.crosswalks == (0,)


def test_parking_spaces_repeat():
    repeat = element("repeat", s=10, length=5, distance=2.5, tStart=-6, tEnd=-6)
    space = element("object", repeat, type="parkingSpace", s=0, t=0, length=2.4, width=5)
    lines = [line.points for line in loaded(road("1", objects(space))).parking_spaces]
    assert [points[0, 0] for points in lines] == pytest.approx([10, 12.5, 15])
    assert sorted(lines[0][:, 1]) == pytest.approx([-8.5, -3.5])


def test_what_is_not_used_is_listed():
    unused = objects(element("object", type="tree", s=5, t=9), element("tunnel", s=0, length=9))
    assert loaded(road("1", unused, signals(signal("1", 101, 5)))).ignored == (
        "Objects of these kinds are not built: tree.",
        "Tunnels are not built over the roads: 1.",
        "Signs of these types are not obeyed: 101.",
    )
