"""Bad OpenDRIVE files are refused with the road and the cause, and never with a traceback."""

import copy
import os
import random

import numpy as np
import pytest
from lxml import etree
from xodr_files import crossroads, cubic, document, element, lane, road, saved, section, signal

from awsim_py import InputError
from awsim_py.maps.lanelet2.export import autoware_osm
from awsim_py.maps.reader import load_map, load_placed

GOOD = document(road("7"))


def one_road(*inside, **options):
    return document(road("7", *inside, **options))


def repeated(distance):
    repeat = element("repeat", s=0, length=100, distance=distance)
    return element("objects", element("object", repeat, type="parkingSpace", length=2, width=5))


REFUSALS = {
    "holds no XML": "",
    "the XML is damaged": GOOD[:-40],
    "not <OpenDRIVE>": "<osm/>",
    "declares XML entities": '<!DOCTYPE x [<!ENTITY e "7">]>' + GOOD,
    "holds no <road>": document(),
    "holds no lane that a vehicle may use": GOOD.replace("driving", "sidewalk"),
    r"road 7, line \d+: <geometry> has no hdg": GOOD.replace('hdg="0"', ""),
    "road 7.* has x='east', which is no number": GOOD.replace('x="0"', 'x="east"'),
    "road 7.* has a='nan'": GOOD.replace('a="3.5"', 'a="nan"'),
    "road 7.* needs an id of its own": document(road("7"), road("7")),
    "road 7.* holds none of line, arc": one_road(shape="<bezier/>"),
    "road 7.* has no <laneSection>": one_road(lanes=[""]),
    "road 7.* -1 has no <width>": one_road(lanes=[section(lane(-1, width=None))]),
    "road 7.* -1 is in its section twice": one_road(lanes=[section(lane(-1), lane(-1))]),
    "road 7.* 2 lies on the right": GOOD.replace('<lane id="-1"', '<lane id="2"'),
    "road 7.* the unit 'knots'": one_road(element("type", element("speed", max=9, unit="knots"))),
    "road 7.* limit of 0 to 200 km": one_road(length=1e9),
    "road 7.* limit of 100,000 km from the origin": one_road(at=(1e12, 0, 0)),
    "road 7.* limit of 20 full turns": one_road(shape=element("arc", curvature=1e6)),
    "road 7.* limit of 100 lanes": one_road(lanes=[section(*map(lane, range(1, 102)))]),
    "road 7.* limit of 500 m from its reference": one_road(lanes=[section(lane(1, width=1e4))]),
    "road 7.* limit of 20 km in height": one_road(
        element("elevationProfile", cubic("elevation", 0, d=1e9, s=0))
    ),
    "road 7 jumps by more than the limit": one_road(shape=element("paramPoly3", bU=1e9)),
    "road 7.* limit of 5,000 km": one_road(length=1e5, lanes=[section(*map(lane, range(1, 60)))]),
    "road 7.* limit of 2,000 objects": one_road(repeated(1e-9)),
    "road 7 has the signal 3 beyond": one_road(element("signals", signal("3", 206, 5, 1e7))),
    "road 7.* limit of 2,000 signals": one_road(element("signals", signal("3", 206, 5) * 2001)),
    "road 7.* limit of 64 lanes at one place": one_road(
        lanes=[
            section(lane(-1)),
            section(*(lane(-n, width=0.11, before=-1) for n in range(1, 70)), s=50),
        ]
    ),
    "road 9 lies 900 km from the rest": document(road("7"), road("8"), road("9", at=(9e5, 0, 0))),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_file_is_refused(cause):
    with pytest.raises(InputError, match=rf"roads\.xodr.*{cause}"):
        load_map(saved(REFUSALS[cause]))


def test_a_file_beyond_the_size_limit_is_not_read():
    path = saved(GOOD)
    os.truncate(path, 129 * 10**6)
    with pytest.raises(InputError, match="limit of 128 MB"):
        load_map(path)


def rich_file():
    """It has some of everything."""
    posted = [signal(str(kind), kind, 95, value=4, width=8) for kind in (1000001, 1000002, 1000003)]
    reference = element("signalReference", element("validity", fromLane=-1, toLane=-1), id=206, s=1)
    marked = lane(-1, element("roadMark", sOffset=9, type="broken"), after=-1)
    sections = [section(marked, lane(-2, cubic("border", -6), width=None, after=-1))]
    sections.append(section(lane(-1, before=-1), lane(1, kind="bidirectional"), s=40))
    profiles = element("elevationProfile", cubic("elevation", 0, 0.02, s=0))
    profiles += element("lateralProfile", cubic("superelevation", 0.02, s=0))
    shapes = [element("spiral", curvStart=0, curvEnd=0.02), element("poly3", a=0, b=0, c=0.002)]
    shapes.append(element("paramPoly3", bU=99, cV=9))
    extras = {
        "W": element("signals", *posted),
        "S": element("signals", signal("206", 206, 97), signal("274", 274, 20, value=30)),
        "SN": element("signals", reference),
        "E": repeated(40),
    }
    return document(
        crossroads(extras, in_junction=element("priority", high="WE", low="SN")),
        *(
            road(name, profiles, shape=shape, at=(200, 60 * name, 0), lanes=sections)
            for name, shape in enumerate(shapes)
        ),
        element("controller", element("control", signalId=1000001), id=1),
        header=element("geoReference", "+proj=utm +zone=32")
        + element("offset", x=5e5, y=5e6, hdg=0),
    )


NUMBERS = ["0", "-1", "1", "2", "-2", "0.2", "-0.3", "9", "-40", "1e-12", "700", "1e7", "1e59"]
WORDS = ["", "nan", "1,5", "W", "WE", "J", "start", "end", "junction", "-", "LHT", "bidirectional"]


def mutate(root, rng):
    """Mostly to something that still parses, so that the conversion is tried too."""
    by_tag = {}
    for each in root.xpath(".//*[@*]"):
        by_tag.setdefault(each.tag, []).append(each)
    victim = rng.choice(by_tag[rng.choice(sorted(by_tag))])
    key, chance = rng.choice(victim.keys()), rng.random()
    if chance < 0.1:
        victim.getparent().remove(victim)
    elif chance < 0.2:
        victim.addnext(copy.deepcopy(victim))
    elif chance < 0.25:
        del victim.attrib[key]
    else:
        is_number = victim.get(key)[-1:].isdigit() and chance < 0.95
        victim.set(key, rng.choice(NUMBERS if is_number else WORDS))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_mutated_files_load_or_are_refused():
    original, outcomes = etree.fromstring(rich_file()), set()
    for seed in range(50):
        root, rng = copy.deepcopy(original), random.Random(seed)
        for _ in range(1 + seed % 6):
            mutate(root, rng)
        path = saved(etree.tostring(root).decode())
        try:
            network = load_map(path)
        except InputError as error:
            outcomes.add("refused" if str(error).startswith(str(path)) else f"unnamed: {seed}")
            continue
        outcomes.add("loaded")
        assert all(np.isfinite(each.strip.centre).all() for each in network.lanes), seed
        assert all(each.speed_limit > 0 for each in network.lanes), seed
        assert np.isfinite(network.road_coordinates.locate(3, 4, 0, 1)[2:]).all(), seed
        if seed % 10 == 0:
            assert b'"nan"' not in autoware_osm(load_placed(path), network.lanes)[0], seed
    assert outcomes == {"loaded", "refused"}
