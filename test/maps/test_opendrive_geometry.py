"""OpenDRIVE's geometry and road coordinates, against answers in closed form."""

import math

import numpy as np
import pytest
from pyproj import Transformer
from scipy.special import fresnel
from xodr_files import crossroads, cubic, element, lane, link, loaded, road, section

from awsim_py import InputError
from awsim_py.maps.lanelet2.export import projector_yaml
from awsim_py.maps.opendrive.coordinates import LaneKey

MM = 1e-3


def coordinates(*inside, **options):
    return loaded(road("1", *inside, **options)).road_coordinates


def test_an_arc_and_its_lanes_lie_on_circles():
    network = loaded(road("1", shape=element("arc", curvature=1 / 6), length=9, at=(5, 7, 0)))
    pose = network.road_coordinates.lane_pose("1", -1, 6)
    assert pose[:4] == pytest.approx(
        (5 + 7.75 * math.sin(1), 13 - 7.75 * math.cos(1), 0, 1), abs=MM
    )
    assert network.road_coordinates.curvature("1", 4) == pytest.approx(1 / 6, rel=1e-3)
    for each, radius in zip(network.lanes, (7.75, 4.25), strict=True):
        radii = np.linalg.norm(each.strip.centre[:, :2] - (5, 13), axis=1)
        assert radii == pytest.approx(radius, abs=0.04)


def test_a_spiral_follows_fresnels_integrals():
    found = coordinates(shape=element("spiral", curvStart=0, curvEnd=0.05))
    scale = math.sqrt(math.pi * 100 / 0.05)
    for s in (13.7, 100):
        y, x = np.multiply(fresnel(s / scale), scale)
        assert found.pose("1", s)[:4] == pytest.approx((x, y, 0, 0.05 * s**2 / 200), abs=MM)


def test_a_spiral_of_even_curvature_is_an_arc():
    found = coordinates(shape=element("spiral", curvStart=0.01, curvEnd=0.01))
    assert found.pose("1", 100)[:2] == pytest.approx((100 * math.sin(1), 100 - 100 * math.cos(1)))


def parabola_length(u):
    """Of v = u² / 100."""
    return u / 2 * math.hypot(1, u / 50) + 25 * math.asinh(u / 50)


@pytest.mark.parametrize("kind", ["poly3", "normalized", "arcLength"])
def test_s_is_the_distance_along_a_polynomial(kind):
    length = parabola_length(60)
    pace = 60 / length if kind == "arcLength" else 60
    shape = element("paramPoly3", bU=pace, cV=pace**2 / 100, pRange=kind)
    found = coordinates(shape=element("poly3", c=0.01) if kind == "poly3" else shape, length=length)
    for u in (25, 60):
        expected = u, u**2 / 100, 0, math.atan(u / 50)
        assert found.pose("1", parabola_length(u))[:4] == pytest.approx(expected, abs=MM)


def test_a_road_rises_and_leans():
    rising = element("elevationProfile", cubic("elevation", 2, 0.05, s=0))
    leaning = element("lateralProfile", cubic("superelevation", 0.1, s=0))
    network = loaded(road("1", rising, leaning))
    expected = 40, -1.75 * math.cos(0.1), 4 - 1.75 * math.sin(0.1), 0, -math.atan(0.05), 0.1
    found = network.road_coordinates
    assert found.lane_pose("1", -1, 40) == pytest.approx(expected)
    assert found.project("1", *expected[:2]) == pytest.approx((40, -1.75))
    x, y, z = network.lanes[0].strip.centre.T
    assert z == pytest.approx(2 + 0.05 * x + y * math.tan(0.1), abs=MM)


def test_offsets_widths_and_heights_add_up():
    widening = cubic("width", 3, 0.1, sOffset=10)
    kerb = element("height", sOffset=0, inner=0.12, outer=0.12)
    later = section(lane(-1, widening, width=3), lane(-2, kerb, width=2, kind="sidewalk"), s=50)
    found = coordinates(lanes=[cubic("laneOffset", 1, 0.01, s=0), section(lane(-1)), later])
    assert found.lane_width("1", -1, 70) == pytest.approx(4)
    assert found.lane_pose("1", -2, 70, 0.5)[:3] == pytest.approx((70, 1.7 - 4 - 1 + 0.5, 0.12))
    assert [found.lane_at("1", 70, t) for t in (9, 0, -3, -30)] == [-1, -1, -2, -2]
    with pytest.raises(InputError, match="road 1 has no lane -2 at s=20"):
        found.lane_pose("1", -2, 20)


@pytest.mark.parametrize("sign", [-1, 1], ids=["as t", "as a distance"])
def test_borders_give_the_outer_edges(sign):
    lanes = [lane(-n, cubic("border", sign * 3 * n, sign * 0.01), width=None) for n in (1, 2)]
    network = loaded(road("1", lanes=[section(*lanes)]))
    assert network.road_coordinates.lane_centre("1", -2, 100) == pytest.approx(-5.5)
    assert network.lanes[0].strip.centre[-1] == pytest.approx((100, -5.5, 0), abs=MM)


def test_the_later_of_two_offsets_at_one_place_counts():
    offsets = [cubic("laneOffset", 0, s=0), cubic("laneOffset", 0, s=50.00000001)]
    offsets.append(cubic("laneOffset", 0, 0.02, s=50))
    assert coordinates(lanes=[*offsets, section(lane(-1))]).lane_centre("1", 0, 100) == 1


def test_a_section_of_one_side_keeps_the_other():
    right = section(lane(-1, before=-1), lane(-2), s=40, singleSide="true")
    found = coordinates(lanes=[section(lane(1, width=3), lane(-1)), right])
    assert found.lane_centre("1", 1, 80) == 1.5
    assert found.successors(LaneKey("1", 1, 1)) == (LaneKey("1", 0, 1),)


def test_conversion_goes_both_ways():
    found = coordinates(shape=element("spiral", curvStart=-0.02, curvEnd=0.06), at=(900, -40, 2))
    for s, number, offset in ((0.5, 1, 0.3), (48, -1, -1.2), (99, 1, 1.6)):
        x, y, *_ = found.lane_pose("1", number, s, offset)
        position = found.locate(x, y)
        assert position[:2] == ("1", number)
        assert (position.s, position.offset) == pytest.approx((s, offset), abs=MM)
    assert found.project("1", *found.pose("1", 107, 2)[:2]) == pytest.approx((107, 2), abs=MM)


def test_height_heading_and_history_choose_among_roads():
    bridge = element("elevationProfile", cubic("elevation", 6, s=0))
    found = loaded(crossroads(), road("up", bridge, at=(-50, 0, 0))).road_coordinates
    assert found.locate(1.75, -1.75, 6).road == "up"
    assert found.locate(1.75, -1.75, 0, heading=0).road == "WE"
    northwards = found.locate(1.75, -1.75, 0, heading=math.pi / 2)
    assert northwards.road == "SN"
    assert found.locate(1.75, 1.75, near=northwards).road == "SN"


def test_each_lane_knows_its_road_lane_and_s():
    network = loaded(road("7", length=500))
    found = network.road_coordinates
    for number in (-1, 1):
        index = found.network_lane("7", number, 250)
        (span,) = found.spans(index)
        assert span.key == ("7", 0, number)
        ends = [found.lane_pose("7", number, s)[:3] for s in (span.s_from, span.s_to)]
        assert network.lanes[index].strip.centre[[0, -1]] == pytest.approx(np.array(ends))
        assert min(span[1:]) < 250 < max(span[1:])


def test_a_ring_can_be_driven_round():
    links = link("predecessor", "1", "end"), link("successor", "1", "start")
    lanes = [section(lane(-1, before=-1, after=-1))]
    shape = element("arc", curvature=0.05)
    network = loaded(road("1", shape=shape, length=40 * math.pi, links=links, lanes=lanes))
    assert [each.successors for each in network.lanes] == [(1,), (0,)]


# The place on Earth


def placed(projection, **offset):
    header = element("geoReference", f"<![CDATA[{projection}]]>") + element("offset", **offset)
    return loaded(road("1", length=900), header=header)


UTM_32 = "+proj=utm +zone=32 +datum=WGS84"
TMERC = "+proj=tmerc +lat_0=49 +lon_0=8 +datum=WGS84"


@pytest.mark.parametrize(
    ("given", "meant", "offset", "kind"),
    [
        (TMERC + " +geoidgrids=egm96_15.gtx +vunits=m", TMERC, (0, 0, 0), "TransverseMercator"),
        ("+lat_0=4.9e+1 +lon_0=8", TMERC, (0, 0, 0), "TransverseMercator"),
        (UTM_32 + " +lat_0=49 +lon_0=8", TMERC, (0, 0, 0), "TransverseMercator"),
        (UTM_32, UTM_32, (650_000, 5_400_000, 0), "LocalCartesianUTM"),
        ("EPSG:32632", UTM_32, (650_000, 5_400_000, 0.5), "Local"),
        ("EPSG:2154", "EPSG:2154", (650_000, 6_860_000, 0), "Local"),
    ],
)
def test_gnss_gives_the_files_place(given, meant, offset, kind):
    x, y, heading = offset
    network = placed(given, x=x, y=y, hdg=heading)
    assert network.lanes[0].strip.centre[0] == pytest.approx((0, -1.75, 0))
    east, north = x + 800 * math.cos(heading), y + 800 * math.sin(heading)
    expected = Transformer.from_crs(meant, "EPSG:4326").transform(east, north)
    geodetic = network.projector.to_geodetic(np.array([[800.0, 0, 0]]))
    assert geodetic[0, :2] == pytest.approx(expected, abs=1e-8)
    assert network.projector.to_map(geodetic)[0] == pytest.approx((800, 0, 0), abs=MM)
    assert projector_yaml(network.projector).startswith(f"projector_type: {kind}\n")
    assert ("initial pose" in " ".join(network.warnings)) == (kind == "Local")


@pytest.mark.parametrize("given", ["+proj=nonsense", "+proj=longlat +datum=WGS84"])
def test_roads_without_a_usable_projection_still_load(given):
    network = placed(given)
    assert not network.projector.georeferenced
    assert "GNSS has no fix" in " ".join(network.warnings)
