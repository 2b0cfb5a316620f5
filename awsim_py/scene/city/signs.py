"""Road signs of each region. A model faces along x, and the middle of its plate is the origin."""

from typing import NamedTuple

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps import polyline
from awsim_py.scene.city.approaches import Spot, give_ways
from awsim_py.scene.city.land import Land
from awsim_py.scene.city.mounting import Mounting
from awsim_py.scene.city.parts import WHITE, placed, rod, upright, with_face
from awsim_py.scene.city.region import Region, place_of
from awsim_py.scene.city.trace import Trace, as_complex, as_level
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.painting import signs as faces
from awsim_py.scene.shapes import UP, fan

_HEIGHT_M, _FROM_KERB_M = 2.65, 2.3
_KMH, _MPH = 3.6, 2.23694


class Sign(NamedTuple):
    face: str
    outline: Floats
    half_size: tuple[float, float]

    def plate(self) -> Mesh:
        """Its bare back neither reads nor reflects as a sign, so it counts as part of the pole."""
        front, back = (fan(upright(self.outline * self.half_size, (x, 0, 0))) for x in (0, -0.01))
        picture = with_face(
            Mesh.of(front, Material.SIGN, Label.SIGN, WHITE), self.face, self.outline
        )
        return Mesh.joined([picture, Mesh.of(back, Material.METAL, Label.POLE, (160, 162, 165))])

    def on_post(self) -> Mesh:
        """This one has the foot of its post at the origin."""
        plate = self.plate()
        post = rod([(-0.05, 0, -0.6), (-0.05, 0, _HEIGHT_M + 0.2)], 0.035, sides=4)
        return Mesh.joined([Mesh(plate.triangles + _HEIGHT_M * UP, plate.faces), post])


_OCTAGON, _CROSSING = (
    Sign("stop", faces.OCTAGON, (0.42, 0.42)),
    Sign("crossing", faces.SQUARE, (0.3, 0.3)),
)
_STOP = {
    Region.JAPAN: Sign("tomare", faces.TRIANGLE, (0.45, 0.45)),
    Region.EUROPE: _OCTAGON,
    Region.NORTH_AMERICA: _OCTAGON,
}
_GIVE_WAY = {Region.JAPAN: "jokou", Region.EUROPE: "give_way", Region.NORTH_AMERICA: "yield"}
_CROSSINGS = {
    Region.JAPAN: _CROSSING,
    Region.EUROPE: _CROSSING,
    Region.NORTH_AMERICA: Sign("crossing_ahead", faces.DIAMOND, (0.5, 0.5)),
}


def speed_sign(limit: float, in_mph: bool) -> Sign | None:
    """For m/s. None where no sign has that limit."""
    if in_mph:
        mph = 5 * round(limit * _MPH / 5)
        return Sign(f"{mph} mph", faces.SQUARE, (0.3, 0.38)) if mph in faces.LIMITS_MPH else None
    kmh = round(limit * _KMH)
    return Sign(f"{kmh} km/h", faces.DISC, (0.31, 0.31)) if kmh in faces.LIMITS_KMH else None


def stop_signs(mounting: Mounting, region: Region) -> Mesh:
    """The map's own. Several regulatory elements may refer to one."""
    signs = {sign.id: (sign, stop) for stop in mounting.network.stop_signs for sign in stop.signs}
    parts, plate = [], _STOP[region].plate()
    for sign, stop in signs.values():
        centre, front = (
            sign.points.mean(axis=0) + 0.35 * UP,
            mounting.facing(sign.points, stop.lanes),
        )
        centre[2] += mounting.lift(centre)
        parts.append(placed(plate, centre, front))
        behind = centre - 0.06 * front
        if (foot := mounting.foot(behind)) is not None:
            top = np.append(foot[:2], behind[2])
            parts.append(rod([foot, top + 0.2 * UP], 0.04))
            parts += [rod([top, behind], 0.04)] if mounting.is_over_road(behind) else []
    return Mesh.joined(parts)


def advisory_signs(land: Land, region: Region) -> Mesh:
    """Those that the map implies: to give way, and of crossings that have no signal."""
    network, parts = land.network, []
    give_way = Sign(_GIVE_WAY[region], faces.TRIANGLE, (0.45, 0.45)).on_post()
    for spot in give_ways(network):
        parts += _beside(land, spot._replace(point=spot.point - 4.5 * spot.ahead), give_way)
    signalled = {crosswalk for light in network.traffic_lights for crosswalk in light.crosswalks}
    lights = [head.base.points[0] for light in network.traffic_lights for head in light.heads]
    lanes, crossing = (
        Trace([lane.strip.centre for lane in network.lanes]),
        _CROSSINGS[region].on_post(),
    )
    for index, crosswalk in enumerate(network.crosswalks):
        middle = crosswalk.centre.mean(axis=0)
        if index in signalled or any(np.linalg.norm(light - middle) < 25 for light in lights):
            continue
        for end in (crosswalk.centre[0], crosswalk.centre[-1]):
            nearest = lanes.locate(end[None])
            strip = network.lanes[nearest.lines[0]].strip
            point = polyline.at_stations(strip.centre, nearest.stations - 2.5)[0]
            spot = Spot(point, as_level(1j * nearest.headings)[0], float(strip.half_widths.mean()))
            parts += _beside(land, spot, crossing)
    return Mesh.joined(parts)


def speed_signs(land: Land, feet: Floats, outward: Floats, region: Region) -> Mesh:
    """At (n, 3) places beside the road, each for the nearest lane."""
    lanes, parts = land.network.lanes, []
    nearest = Trace([lane.strip.centre for lane in lanes]).locate(feet)
    place = place_of(land.network)
    in_mph = region is Region.NORTH_AMERICA and (place is None or place[1] < 0)
    is_alongside = np.abs((nearest.headings / as_complex(outward)).real) < 0.3
    limits = np.array([lane.speed_limit for lane in lanes])[nearest.lines]
    for limit in np.unique(limits):
        rows = (limits == limit) & is_alongside
        if sign := speed_sign(limit, in_mph):
            parts.append(placed(sign.on_post(), feet[rows], as_level(-nearest.headings[rows])))
    return Mesh.joined(parts)


def _beside(land: Land, spot: Spot, model: Mesh) -> list[Mesh]:
    """At the back of the pavement, on whichever side of the lane has one."""
    for side in (-1, 1):
        foot = spot.point + side * (spot.half_width + _FROM_KERB_M) * spot.left
        point = shapely.points(foot[None, :2])
        if land.is_clear(point, 2.0)[0] and len(land.take(point, 0.3)):
            return [placed(model, foot, -spot.ahead)]
    return []
