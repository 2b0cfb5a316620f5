"""Properties that hold for any input. The examples are the same in every run."""

import cmath
import copy
import functools
import math
import struct
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from lxml import etree

from awsim_py import InputError
from awsim_py.core.clock import ClockSettings, Gate
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.projector import Projector, mgrs_square
from awsim_py.maps.reader import read_network
from awsim_py.sensors.lidar.layouts import TAG, XYZIRCAEDT, Scan


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )


# The gate


def timer_ticks(hz, step_us, keeps_remainder, ticks):
    """The ticks on which a timer fires that is wound tick by tick, as AWSIM's is."""
    timer, period, fired = Fraction(0), Fraction(10**6) / hz, []
    for tick in range(1, ticks + 1):
        timer += step_us
        if timer >= period - 10:
            fired.append(tick)
            timer = timer - period if keeps_remainder else 0
    return fired


STEPS_US = st.sampled_from([1000, 2500, 10_000, 20_000]) | st.integers(100, 100_000)


@seeded(80)
@given(STEPS_US, st.sampled_from(["exact", "awsim"]), st.data())
def test_the_gate_fires_when_a_timer_would(step_us, mode, data):
    fastest = 10**8 // step_us
    hz = Fraction(data.draw(st.integers(max(1, fastest // 100), fastest)), 100)
    gate = Gate(float(hz), ClockSettings(fixed_timestep=step_us / 1e6, gate=mode))
    fired = timer_ticks(hz, step_us, mode == "exact", 400)
    assert [tick for tick in range(401) if gate.fires(tick)] == fired
    assert gate.period_ticks == fired[0]


@seeded(40)
@given(st.integers(1, 100), st.integers(0, 10**9))
def test_the_exact_gate_keeps_its_rate_however_late(hz, first):
    gate = Gate(hz, ClockSettings(fixed_timestep=0.01))
    assert sum(gate.fires(first + tick) for tick in range(1, 101)) == hz


@seeded(30)
@given(STEPS_US, st.floats(1.2, 1000))
def test_a_rate_above_the_step_rate_is_refused(step_us, times):
    with pytest.raises(InputError, match=r"clock\.fixed_timestep"):
        Gate(times * 1e6 / step_us, ClockSettings(fixed_timestep=step_us / 1e6))


# Projections, against the textbook formulas for WGS 84

RADIUS, FLATTENING = 6_378_137.0, 1 / 298.257223563
E2 = FLATTENING * (2 - FLATTENING)


def mercator(latitude, east_of_meridian):
    """Unscaled transverse Mercator x and y, by Krüger's series to the third order."""
    n, e = FLATTENING / (2 - FLATTENING), math.sqrt(E2)
    sine, turn = math.sin(math.radians(latitude)), math.radians(east_of_meridian)
    t = math.sinh(math.atanh(sine) - e * math.atanh(e * sine))
    z = complex(math.atan2(t, math.cos(turn)), math.atanh(math.sin(turn) / math.hypot(1, t)))
    terms = (n / 2 - 2 * n**2 / 3 + 5 * n**3 / 16, 13 * n**2 / 48 - 3 * n**3 / 5, 61 * n**3 / 240)
    z += sum(term * cmath.sin(2 * order * z) for order, term in enumerate(terms, 1))
    return RADIUS / (1 + n) * (1 + n**2 / 4) * np.array([z.imag, z.real])


def up_and_place(latitude, longitude, height):
    """The vertical and the position, in Earth-centred axes."""
    phi, lam = math.radians(latitude), math.radians(longitude)
    up = np.array([math.cos(phi) * math.cos(lam), math.cos(phi) * math.sin(lam), math.sin(phi)])
    normal = RADIUS / math.sqrt(1 - E2 * up[2] ** 2)
    return up, up * (normal * np.array([1, 1, 1 - E2]) + height)


def expected_place(kind, origin, point, meridian):
    if kind == "LocalCartesian":
        up, start = up_and_place(*origin, 0)
        east = np.cross((0, 0, 1), up) / math.hypot(*up[:2])
        return np.array([east, np.cross(up, east), up]) @ (up_and_place(*point)[1] - start)
    meridian = origin[1] if kind == "TransverseMercator" else meridian
    here, there = (mercator(at[0], at[1] - meridian) for at in (point, origin))
    return [*0.9996 * (here - there), point[2]]


# South of Norway's and Svalbard's irregular zones.
LATITUDES, ZONES, IN_ZONE = st.floats(-79.5, 55.5), st.integers(1, 60), st.floats(-2.99, 2.99)
NEAR, HEIGHTS = st.floats(-0.3, 0.3), st.floats(-400, 5000)


@seeded(120)
@given(
    st.sampled_from(["LocalCartesian", "LocalCartesianUTM", "TransverseMercator"]),
    st.tuples(LATITUDES, ZONES, IN_ZONE),
    st.tuples(NEAR, NEAR, HEIGHTS),
)
def test_a_point_near_the_origin_lands_by_the_formula_and_comes_back(kind, site, offset):
    latitude, meridian = site[0], 6 * site[1] - 183
    longitude = meridian + site[2]
    point = (latitude + offset[0], (longitude + offset[1] + 180) % 360 - 180, offset[2])
    origin = {"latitude": latitude, "longitude": longitude}
    projector = Projector(projector_type=kind, map_origin=origin)
    placed = projector.to_map(np.array([point]))
    expected = expected_place(kind, (latitude, longitude), point, meridian)
    assert placed[0] == pytest.approx(expected, abs=1e-3)
    assert (
        math.dist(up_and_place(*projector.to_geodetic(placed)[0])[1], up_and_place(*point)[1])
        < 1e-3
    )


@seeded(120)
@given(LATITUDES, ZONES, IN_ZONE)
def test_mgrs_is_the_place_within_a_100_km_square(latitude, zone, east):
    utm = 0.9996 * mercator(latitude, east)
    assume(np.abs((utm + 5e4) % 1e5 - 5e4).min() > 0.01)  # On an edge, either square is right.
    point = np.array([[latitude, 6 * zone - 183 + east, 7.0]])
    square = mgrs_square(point[:, :2])
    projector = Projector(projector_type="MGRS", mgrs_grid=square)
    assert (int(square[:2]), square[2] >= "N") == (zone, latitude > 0)
    assert projector.to_map(point)[0] == pytest.approx([*utm % 1e5, 7], abs=1e-3)
    assert projector.to_geodetic(projector.to_map(point)) == pytest.approx(point, abs=1e-8)


# The map reader


@functools.cache
def small_map(is_georeferenced):
    """A fork with a neighbour and a gap, and one of each other thing that the reader knows."""
    projector = {"projector_type": "MGRS" if is_georeferenced else "Local", "mgrs_grid": "54SUE"}
    writer = MapWriter(Projector(**projector))

    def way(*plan, z=0, **tags):
        return writer.way(np.array([(500 + x, 500 + y, z) for x, y in plan], float), **tags)

    middle = way((0, 2), (10, 2), (20, 2), type="line_thin", subtype="dashed")
    for left, right, tags in [
        (middle, way((0, -2), (20, -2)), {"speed_limit": "30"}),
        (way((0, 6), (20, 6)), middle, {"one_way": "no"}),
        (way((20, 2), (30, 2)), way((20, -2), (30, -2)), {"turn_direction": "straight"}),
        (way((20, 2), (27, 0), (29, -9)), way((20, -2), (24, -3), (25, -9)), {}),
        (way((33, 2), (40, 2)), way((33, -2), (40, -2)), {}),
        (way((16, -3), (16, 7)), way((18, -3), (18, 7)), {"subtype": "crosswalk"}),
    ]:
        writer.lanelet(left, right, **{"subtype": "road"} | tags)
    ways = {
        "ref_line": way((15, -2), (15, 2), type="stop_line"),
        "refers": way((21, 1), (21, 0), z=5, subtype="stop_sign", height="0.5"),
        "light_bulbs": way((21, 0.8), (21, 0.2), z=5.2),
        "outer": way((0, 9), (9, 9), (9, 15), (0, 9), area="yes", type="parking_lot"),
    }
    root = etree.fromstring(writer.to_xml())
    lanelets = root.findall("relation")
    bulb = root.find(f"way[@id='{ways['light_bulbs']}']/nd").get("ref")
    etree.SubElement(root.find(f"node[@id='{bulb}']"), "tag", k="color", v="red")
    kinds = ["traffic_light", "traffic_sign", "all_way_stop", "right_of_way", "speed_limit"]
    for number, kind in enumerate([*kinds, "traffic_light", "building"], 900):
        rule = etree.SubElement(root, "relation", id=str(number))
        etree.SubElement(rule, "tag", k="subtype", v=kind)
        is_area = kind == "building"
        etree.SubElement(
            rule, "tag", k="type", v="multipolygon" if is_area else "regulatory_element"
        )
        for role, ref in ways.items():
            etree.SubElement(rule, "member", type="way", role=role, ref=str(ref))
        for role, lanelet in zip(("yield", "right_of_way"), lanelets, strict=False):
            etree.SubElement(rule, "member", type="relation", role=role, ref=lanelet.get("id"))
        if number < 905:
            cited = {"type": "relation", "role": "regulatory_element", "ref": str(number)}
            etree.SubElement(lanelets[0], "member", cited)
    return root


ODD_VALUES = ["", "0", "-1", "nan", "inf", "1e308", "-1e308", "1e-320", "90", "-180", "2e4", "é"]


@st.composite
def mutated_maps(draw):
    root = copy.deepcopy(small_map(draw(st.booleans())))
    for _ in range(draw(st.integers(1, 6))):
        kind = draw(st.sampled_from(["node", "way", "relation", "nd", "member", "tag"]))
        if not (found := list(root.iter(kind))):
            continue
        element, other = (found[draw(st.integers(0, len(found) - 1))] for _ in range(2))
        key = draw(st.sampled_from(element.keys()))
        change = draw(st.sampled_from(["remove", "copy", "move", "mix", "odd", "all odd"]))
        if change == "remove":
            element.getparent().remove(element)
        elif change in ("copy", "move"):
            other.getparent().append(copy.deepcopy(element) if change == "copy" else element)
        elif change == "mix":
            element.set(key, other.get(key, ""))
        else:
            value = draw(st.sampled_from(ODD_VALUES))
            alike = [each for each in found if each.get("k") == element.get("k")]
            for each in alike if change == "all odd" else [element]:
                each.set(key, value)
    return etree.tostring(root)


def check_loads_or_refuses(xml):
    try:
        network = read_network(xml, "my.osm", None)
    except InputError as error:
        refusal = str(error)
    else:
        ids = {
            int(relation.get("id"))
            for relation in etree.fromstring(xml, etree.XMLParser(recover=True)).iter("{*}relation")
        }
        assert any(lane.strip.length > 0 for lane in network.lanes)
        for lane in network.lanes:
            assert lane.id in ids
            assert 0 < lane.speed_limit < math.inf
            assert np.isfinite([*lane.strip.centre.flat, *lane.strip.half_widths]).all()
            for after in lane.successors:
                assert math.dist(lane.strip.centre[-1], network.lanes[after].strip.centre[0]) < 1e-3
        return
    assert refusal.startswith("my.osm")
    assert refusal.endswith(".")


@pytest.mark.parametrize("is_georeferenced", [False, True])
def test_the_map_to_mutate_has_every_part(is_georeferenced):
    network = read_network(etree.tostring(small_map(is_georeferenced)), "my.osm", None)
    parts = (
        "lanes",
        "links",
        "crosswalks",
        "traffic_lights",
        "stop_signs",
        "rights_of_way",
        "areas",
    )
    assert [len(getattr(network, part)) for part in parts] == [6, 1, 1, 2, 2, 1, 2]
    assert network.projector.georeferenced == is_georeferenced


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@seeded(120)
@given(mutated_maps())
def test_a_mutated_map_loads_or_is_refused_cleanly(xml):
    check_loads_or_refuses(xml)


@seeded(60)
@given(st.integers(0, 10**6), st.integers(0, 40), st.binary(max_size=3))
def test_a_map_with_damaged_bytes_loads_or_is_refused_cleanly(place, lost, added):
    xml = etree.tostring(small_map(False))
    place %= len(xml)
    check_loads_or_refuses(xml[:place] + added + xml[place + lost :])


@seeded(50)
@given(st.integers(1, 10**6))
def test_a_truncated_map_is_never_taken_for_a_whole_one(kept):
    xml = etree.tostring(small_map(False))
    with pytest.raises(InputError, match=r"my\.osm.*XML"):
        read_network(xml[: kept % len(xml)], "my.osm", None)


# Point packing


def unsigned(bits):
    return st.integers(0, 2**bits - 1)


FLOAT32 = st.floats(width=32, allow_nan=False)
POINT = st.tuples(
    *[FLOAT32] * 3, *map(unsigned, (8, 8, 16)), *[FLOAT32] * 3, *map(unsigned, (32, 32, 8))
)
FIELDS = ["x", "y", "z", "intensity", "return_type", "channel", "azimuth", "elevation", "distance"]
FIELDS += ["time_stamp", "instance_id", "class_id"]
WIRE = {
    "xyzircaedt": ("<3fBBH3fI", FIELDS[:10]),
    "xyzirc": ("<3fBBH", FIELDS[:6]),
    "pcl24": ("<3f4xfH2x", [*FIELDS[:4], "channel"]),
    "labelled": ("<3fBBH3fIIB3x", FIELDS),
}


@seeded(60)
@given(st.lists(POINT, max_size=9))
def test_packed_points_are_the_bytes_that_a_subscriber_unpacks(rows):
    rows = [dict(zip(FIELDS, row, strict=True)) for row in rows]
    points, tags = np.zeros(len(rows), XYZIRCAEDT), np.zeros(len(rows), TAG)
    for table in (points, tags):
        for name in table.dtype.names:
            table[name] = [row[name] for row in rows]
    for layout, (form, names) in WIRE.items():
        packed = Scan(points, tags, []).packed(layout)
        expected = [tuple(row[name] for name in names) for row in rows]
        assert list(struct.iter_unpack(form, packed.tobytes())) == expected
        assert (packed.dtype.names, packed.tolist()) == (tuple(names), expected)
