"""What the models are put together from: finishes, wheels, and the parts of one pose."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Lamps
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NIGHT_LAMP, Mesh
from awsim_py.scene.models.lofting import (
    Canvas,
    Finish,
    Level,
    coated,
    grid_normals,
    labelled,
    mirrored,
    moved,
    rounded,
    skin,
)
from awsim_py.scene.models.looks import RUNNING_LAMP
from awsim_py.scene.shapes import fan

_LEFT_LAMP, _RIGHT_LAMP, _BRAKE_LAMP = (
    lamp.bit_length() - 1 for lamp in (Lamps.LEFT, Lamps.RIGHT, Lamps.BRAKE)
)

PAINT = Finish(Material.BODYWORK)
SECOND_PAINT = Finish(Material.CLOTH)
"""Of a truck's box or a bus's stripe."""
LIVERY = Finish(Material.TROUSERS)
"""The third paint, of what is written on a truck's box."""
WHITE = Finish(Material.METAL, (232, 233, 230))
GLASS = Finish(Material.GLASS, (16, 21, 24))
DAYLIGHT = Finish(Material.GLASS, (58, 70, 72))
"""Glass with another window behind it."""
GLOSS_BLACK = Finish(Material.GLASS, (8, 9, 10))
PLASTIC = Finish(Material.PLASTIC)
SHADOW = Finish(Material.RUBBER, (13, 13, 14))
TYRE = Finish(Material.RUBBER, (36, 36, 38))
CHROME = Finish(Material.CHROME)
ALLOY = Finish(Material.METAL, (188, 191, 196))
STEEL = Finish(Material.METAL, (104, 106, 110))
PLATE = Finish(Material.SIGN, (236, 236, 228))
REFLECTOR = Finish(Material.SIGN, (150, 18, 16))
LAMP_GLASS = Finish(Material.CHROME, (120, 128, 138))
RED_GLASS = Finish(Material.GLASS, (90, 4, 8))
HEAD_LAMP = Finish(Material.BULB, (244, 249, 255), NIGHT_LAMP)
DAY_LAMP = Finish(Material.BULB, (190, 188, 176), RUNNING_LAMP)
TAIL_LAMP = Finish(Material.BULB, (215, 18, 18), NIGHT_LAMP)
BRAKE_LAMP = Finish(Material.BULB, (255, 30, 25), _BRAKE_LAMP)
INDICATOR = Finish(Material.BULB, (255, 165, 30), _LEFT_LAMP)


class Part(NamedTuple):
    mesh: Mesh
    hub: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """m, of a wheel."""
    lock: float = 0.0
    """rad: how far it steers."""


class Shape(NamedTuple):
    """One model at one level of detail, in metres about the middle of its underside."""

    poses: Sequence[Sequence[Part]]
    """At rest, then through a cycle of its limbs, if it has any. Poses may share parts."""
    size: tuple[float, float, float] | None = None
    """Its box. Unset: the least that holds it."""
    cycle_m: float = 1.0


def both_sides(left: Sequence[Mesh]) -> Mesh:
    half = Mesh.joined(left)
    right = mirrored(half)
    right.faces["lamp"][right.faces["lamp"] == _LEFT_LAMP] = _RIGHT_LAMP
    return Mesh.joined([half, right])


def paint_lettering(
    canvas: Canvas,
    span: tuple[float, float],
    heights: tuple[float, float],
    count: int,
    finish: Finish,
    layer: int,
) -> None:
    """Marks that pass for a line of writing."""
    step = (span[1] - span[0]) / count
    for number in range(count):
        start, top = span[0] + number * step, np.interp(number * 0.37 % 1, (-2, 1), heights)
        canvas.paint(rounded(start, start + 0.72 * step, heights[0], top), finish, layer)


def circle(radius: float, y: float, sides: int) -> Floats:
    """(sides, 3) about the y axis, from its lowest point."""
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.column_stack([-radius * np.sin(angles), np.full(sides, y), -radius * np.cos(angles)])


def turned(profile: Sequence[tuple[float, float]], sides: int, finish: Finish) -> Mesh:
    """About the y axis, from radii and their y. Its outside is to the right of that line."""
    grid = np.array([circle(radius, y, sides)[np.arange(-1, sides)] for radius, y in profile])
    return skin(grid, grid_normals(grid, is_closed=True), [finish], np.array(0))


def disc(radius: float, y: float, sides: int, finish: Finish) -> Mesh:
    return coated(fan(circle(radius, y, sides)), finish)


def spokes(count: int, hub: tuple[float, float], rim: tuple[float, float], width: float) -> Floats:
    """(count, 4, 3), from a radius and y at the hub to those at the rim."""
    inner, outer = circle(*hub, count), circle(*rim, count)
    aside = np.cross(circle(width / 2, 0, count), (0, 1, 0))
    return np.stack([inner + aside, outer + aside, outer - aside, inner - aside], axis=1)


def road_wheel(radius: float, width: float, spoke_count: int, level: Level) -> Mesh:
    """A left one, whose outer face is at y = 0. With no spokes it has a truck's steel disc."""
    sides, rim = level.pick(6, 10, 18), radius * (0.68 if spoke_count else 0.58)
    tread = [(radius, -width), (radius, -0.03)]
    wall = [(0.9 * radius, 0.0), (rim, -0.008)]
    if level == Level.FAR:
        face = [disc(radius, -0.03, sides, TYRE), disc(rim, -0.02, sides, STEEL)]
        return Mesh.joined([turned(tread, sides, TYRE), *face])
    parts = [
        turned(tread + wall[level == Level.MIDDLE :], sides, TYRE),
        disc(radius, -width, sides, SHADOW),
        disc(rim, -0.028, sides, SHADOW if spoke_count else ALLOY),
    ]
    if spoke_count:
        breadth = rim * level.pick(0, 2.6, 1.9) / spoke_count
        parts.append(coated(spokes(spoke_count, (0, -0.002), (rim, -0.012), breadth), ALLOY))
    else:
        holes = spokes(level.pick(0, 5, 8), (0.62 * rim, -0.022), (0.8 * rim, -0.022), 0.2 * rim)
        parts += [coated(holes, SHADOW), disc(0.4 * rim, -0.004, sides // 2, STEEL)]
    if level == Level.NEAR:
        parts.append(turned([(rim, -0.006), (0.9 * rim, -0.014)], sides, ALLOY))
    return Mesh.joined(parts)


def on_wheels(
    body: Sequence[Mesh],
    axles: Sequence[tuple[float, Mesh]],
    half_track: float,
    label: Label,
    level: Level,
) -> Shape:
    """Each axle is an x and a left wheel, the steered one first. Far away, wheels stand still."""
    wheels = []
    for number, (x, wheel) in enumerate(axles):
        radius = -float(wheel.triangles[..., 2].min())
        left = labelled([moved(wheel, (x, half_track, radius))], label)
        middle = half_track + float(wheel.triangles[..., 1].min()) / 2
        for side, mesh in ((1, left), (-1, mirrored(left))):
            wheels.append(Part(mesh, (x, side * middle, radius), 0.6 * (number == 0)))
    if level == Level.FAR:
        return Shape([[Part(labelled([*body, *(wheel.mesh for wheel in wheels)], label))]])
    return Shape([[Part(labelled(body, label)), *wheels]])
