"""Maps for tests: the shared real ones, and tiny or random ones made on the spot."""

import functools
import itertools
import math
import tempfile
from pathlib import Path

import numpy as np
from lxml import etree

from awsim_py.maps import polyline
from awsim_py.maps.drawing.streets import Street, StreetPlan
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.projector import Projector
from awsim_py.maps.reader import load_map

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared" / "data"
SHARED_MAPS = sorted(path.name for path in SHARED.glob("maps/*"))
LOCAL = Projector(projector_type="Local")

_scratch = tempfile.TemporaryDirectory(prefix="awsim_py-maps-")


def saved(xml):
    path = Path(tempfile.mkdtemp(dir=_scratch.name)) / "lanelet2_map.osm"
    path.write_bytes(xml)
    return path


def map_named(name):
    """`town`, a shared map's name, a path, or `random-N`, `tight-N` or `roundabout-N`."""
    makers = {"random": random_town, "tight": tight_town, "roundabout": small_roundabout}
    kind, _, seed = name.partition("-")
    if kind in makers and seed.isdigit():
        return saved(makers[kind](int(seed)))
    return None if name == "town" else SHARED / "maps" / name if name in SHARED_MAPS else Path(name)


network_of = functools.lru_cache(8)(load_map)
"""For a map that never changes."""


def lanelet(writer, centre, width=3.5, **tags):
    """A lanelet along (n, 2) or (n, 3) points. Ends join where points and directions agree."""
    centre = np.array([[*point, 0][:3] for point in centre], float)
    half = polyline.left_normals(centre) * width / 2
    left, right = (writer.way(centre + side * half) for side in (1, -1))
    return writer.lanelet(left, right, **{"subtype": "road", "speed_limit": "36"} | tags)


def roads(*centres, projector=LOCAL, **options):
    writer = MapWriter(projector)
    for centre in centres:
        lanelet(writer, centre, **options)
    return saved(writer.to_xml())


@functools.cache
def crossroads(keep_left, control=None, arm=120.0, major=False, lanes=1):
    """Four streets that meet at the origin. With `major`, the east-west one has the higher rank."""
    ends = [(-arm, 0.0), (arm, 0.0), (0.0, -arm), (0.0, arm)]
    streets = [
        Street(end, (0.0, 0.0), lanes=lanes, rank=int(major and end[1] == 0)) for end in ends
    ]
    return saved(
        StreetPlan(LOCAL, keep_left).draw(streets, {(0.0, 0.0): control} if control else {})
    )


@functools.cache
def roundabout(keep_left, radius=16.0):
    """A ring, with a way in and a way out at each of four sides."""
    writer, mirror = MapWriter(LOCAL), np.array([1, -1 if keep_left else 1, 1])

    def strip(centre, yaws):
        half = 2.0 * np.column_stack([-np.sin(yaws), np.cos(yaws), 0 * yaws])
        centre = np.column_stack([centre, 0 * yaws])
        bounds = [writer.way((centre + side * half) * mirror) for side in (1, -1)]
        writer.lanelet(*bounds[:: int(mirror[1])], subtype="road", speed_limit="30")

    def on_ring(angles):
        return radius * np.column_stack([np.cos(angles), np.sin(angles)])

    for side in np.arange(4) * math.pi / 2:
        for first, last in ((side - 0.6, side + 0.6), (side + 0.6, side + math.pi / 2 - 0.6)):
            angles = np.linspace(first, last, 12)
            strip(on_ring(angles), angles + math.pi / 2)
        for way_in in (1, -1):
            # An arc that touches the ring from outside, then runs straight out.
            angle, bend = side + 0.6 * way_in, 12.0
            sweep = angle + math.pi + way_in * np.linspace(0, math.pi / 2 - 0.6, 10)
            arc = on_ring(np.array([angle])) * (1 + bend / radius) + on_ring(sweep) * bend / radius
            centre = np.vstack([arc, arc[-1] + on_ring(np.array([side])) * 90 / radius])
            strip(centre[::-way_in], (np.r_[sweep, sweep[-1]] - math.pi / 2)[::-way_in])
    return saved(writer.to_xml())


def _arc(centre, radius, start, end):
    """Points, as complex numbers, and headings from one angle to another."""
    angles = np.linspace(start, end, 3 + int(abs(end - start) * radius))
    return centre + radius * np.exp(1j * angles), angles + math.copysign(math.pi / 2, end - start)


def small_roundabout(seed):
    """Three to five short arms. Each leaves the map, or ends in a loop that leads back in.

    Some ways out are too narrow for a bus, and with every fifth seed all are.
    """
    rng, writer, keep_left = np.random.default_rng(seed), MapWriter(LOCAL), bool(seed % 2)
    arms, radius, width = rng.integers(3, 6), rng.uniform(8.5, 22), rng.uniform(4, 5.5)
    has_loops, aside, loop = rng.random() < 0.6, width / 2 + rng.uniform(0, 1), 12.0

    def strip(points, yaws, widths=width):
        bounds = [points + side * 0.5j * widths * np.exp(1j * yaws) for side in (1, -1)]
        bounds = [bound.conj() for bound in bounds[::-1]] if keep_left else bounds
        ways = [writer.way(np.column_stack([b.real, b.imag, 0 * yaws])) for b in bounds]
        writer.lanelet(*ways, subtype="road", speed_limit="30")

    cuts = []
    for side in (np.arange(arms) + rng.uniform(-0.1, 0.1, arms)) * math.tau / arms:
        # Drawn along x. The way in is an arc that touches the ring, and the way out mirrors it.
        bend, length, turned = rng.uniform(8, 14), rng.uniform(6, 30), np.exp(1j * side)
        angle = math.asin((aside + bend) / (radius + bend))
        points, yaws = _arc(
            (radius + bend) * np.exp(1j * angle), bend, -math.pi / 2, angle - math.pi
        )
        straight = points[0] + np.linspace(length, 0, 8)
        is_narrow = seed % 5 == 0 or rng.random() < 0.15
        strip(points * turned, yaws + side)
        strip(straight * turned, np.full(8, side + math.pi))
        strip(points[::-1].conj() * turned, side + math.pi - yaws[::-1])
        widths = np.r_[width, [2.7 if is_narrow else width] * 18, width]
        strip(np.linspace(*straight[[-1, 0]].conj(), 20) * turned, np.full(20, side), widths)
        cuts += [(side + angle) % math.tau, (side - angle) % math.tau]
        if has_loops and rng.random() < 0.85:
            swing, end = math.acos((aside + loop) / (2 * loop)), straight[0]
            middle, quarter = end.real + 2 * loop * math.sin(swing), math.pi / 2
            for points, yaws in (
                _arc(end.conj() - 1j * loop, loop, quarter, quarter - swing),
                _arc(middle, loop, -quarter - swing, quarter + swing),
                _arc(end + 1j * loop, loop, swing - quarter, -quarter),
            ):
                strip(points * turned, yaws + side)
    for start, end in itertools.pairwise([*sorted(cuts), min(cuts) + math.tau]):
        strip(*_arc(0, radius, start, end))
    return writer.to_xml()


def tight_town(seed):
    """Junctions with room for a bus or two between them, or for none."""
    return random_town(seed, (44, 62), (3, 3))


def random_town(seed, blocks_m=(70, 130), junctions=(4, 3)):
    """A skewed, hilly grid with streets missing, and every node jittered as by a hasty mapper."""
    rng = np.random.default_rng(seed)
    block = rng.uniform(*blocks_m)
    places = {
        cell: tuple((np.array(cell) * block + rng.uniform(-0.13, 0.13, 2) * block).tolist())
        for cell in itertools.product(*map(range, junctions))
    }
    streets = [
        Street(
            start,
            places[x + dx, y + dy],
            lanes=int(rng.choice([1, 1, 2])),
            speed_kmh=int(rng.choice([30, 40, 60])),
            rank=int(rng.integers(2)),
        )
        for (x, y), start in places.items()
        for dx, dy in ((1, 0), (0, 1))
        if (x + dx, y + dy) in places and rng.random() < 0.88
    ]
    controls = {
        place: str(rng.choice(["none", "priority", "signals"]))
        for place in places.values()
        if rng.random() < 0.8
    }
    plan = StreetPlan(
        LOCAL, bool(seed % 2), lambda at: 3 * np.sin(at[:, 0] / 60) * np.cos(at[:, 1] / 70)
    )
    root = etree.fromstring(plan.draw(streets, controls))
    for tag in root.xpath("node/tag[@k='local_x' or @k='local_y']"):
        tag.set("v", str(float(tag.get("v")) + rng.normal(0, 0.06)))
    return etree.tostring(root)
