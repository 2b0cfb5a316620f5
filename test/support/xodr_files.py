"""Small OpenDRIVE files, written as text so that each test shows what it is about."""

import cmath
import math
import tempfile
from pathlib import Path

from awsim_py.maps.reader import load_map

_scratch = tempfile.TemporaryDirectory(prefix="awsim_py-roads-")


def element(tag, *inside, **attributes):
    """A trailing underscore is dropped from an attribute's name."""
    given = "".join(f' {key.rstrip("_")}="{value}"' for key, value in attributes.items())
    return f"<{tag}{given}>{''.join(inside)}</{tag}>\n"


def cubic(tag, a, b=0, c=0, d=0, **start):
    return element(tag, **start or {"sOffset": 0}, a=a, b=b, c=c, d=d)


def lane(number, *inside, width=3.5, before=None, after=None, kind="driving", **attributes):
    links = [
        element(role, id=other)
        for role, other in (("predecessor", before), ("successor", after))
        if other is not None
    ]
    widths = [] if width is None else [cubic("width", width)]
    parts = element("link", *links), *widths, *inside
    return number, element("lane", *parts, id=number, type=kind, **attributes)


def section(*lanes, s=0, centre="", **attributes):
    left, right = ([text for number, text in lanes if number * sign > 0] for sign in (1, -1))
    middle = element("center", element("lane", centre, id=0, type="none"))
    sides = element("left", *left), middle, element("right", *right)
    return element("laneSection", *sides, s=s, **attributes)


def link(role, other, contact=None):
    """To a road if `contact` is given, else to a junction."""
    if contact:
        return element(role, elementType="road", elementId=other, contactPoint=contact)
    return element(role, elementType="junction", elementId=other)


def road(name, *inside, length=100, shape="<line/>", at=(0, 0, 0), lanes=None, links=(), **more):
    x, y, heading = at
    geometry = element("geometry", shape, s=0, x=x, y=y, hdg=heading, length=length)
    parts = element("link", *links), element("planView", geometry)
    lanes = element("lanes", *lanes or [section(lane(1), lane(-1))])
    return element(
        "road", *parts, lanes, *inside, id=name, length=length, **{"junction": -1} | more
    )


def signal(name, kind, s, t=-5, *inside, orientation="+", **more):
    dynamic = "yes" if kind in (1000001, 1000002) else "no"
    common = {"id": name, "type": kind, "s": s, "t": t, "zOffset": 3, "dynamic": dynamic}
    return element("signal", *inside, orientation=orientation, **common | more)


def document(*parts, header=""):
    return element("OpenDRIVE", element("header", header, revMajor=1, revMinor=7), *parts)


def saved(text, name="roads.xodr"):
    path = Path(tempfile.mkdtemp(dir=_scratch.name)) / name
    path.write_text(text)
    return path


def loaded(*parts, header=""):
    return load_map(saved(document(*parts, header=header)))


ARMS = "WSEN"


def crossroads(extras=None, rule="RHT", in_junction="", centre=0j, tag=""):
    """Arms of 100 m that end 12 m from the centre, and a connecting road such as `WN` for each way.

    `extras` has more elements for any of these roads. `tag` is added to every id.
    """
    extras, parts, connections = extras or {}, [], []
    inward = -1 if rule == "RHT" else 1
    for index, arm in enumerate(ARMS):
        heading = index * math.pi / 2
        far, near = (centre - cmath.rect(reach, heading) for reach in (112, 12))
        common = {"rule": rule, "links": [link("successor", "J" + tag)]}
        parts.append(
            road(arm + tag, extras.get(arm, ""), at=(far.real, far.imag, heading), **common)
        )
        for step, curvature in ((1, -1 / 12), (2, 0), (3, 1 / 12)):
            other = ARMS[(index + step) % 4]
            parts.append(
                road(
                    name := arm + other + tag,
                    extras.get(arm + other, ""),
                    length=6 * math.pi if curvature else 24,
                    shape=element("arc", curvature=curvature),
                    at=(near.real, near.imag, heading),
                    lanes=[section(lane(inward, before=inward, after=-inward))],
                    links=[
                        link("predecessor", arm + tag, "end"),
                        link("successor", other + tag, "end"),
                    ],
                    junction="J" + tag,
                    rule=rule,
                )
            )
            lanes = element("laneLink", from_=inward, to=inward)
            roads = {"incomingRoad": arm + tag, "connectingRoad": name}
            connections.append(element("connection", lanes, contactPoint="start", **roads))
    return "".join([*parts, element("junction", *connections, in_junction, id="J" + tag)])


def roads_of(network, lanes):
    """The ids of the roads that these lanes lie on."""
    return {network.road_coordinates.spans(index)[0].key.road for index in lanes}


def lane_edges(network):
    """Each pair of road and lane ids that follow one another, less cuts within a lane."""
    names = [network.road_coordinates.spans(index) for index in range(len(network.lanes))]
    pairs = {
        (names[index][-1].key[::2], names[after][0].key[::2])
        for index, each in enumerate(network.lanes)
        for after in each.successors
    }
    return {(one, other) for one, other in pairs if one != other}
