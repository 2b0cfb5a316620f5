"""A low-floor city bus, built as its left half."""

import numpy as np

from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models import parts
from awsim_py.scene.models.lofting import Canvas, Finish, Level, block, rounded, swept
from awsim_py.scene.models.looks import RUNNING_LAMP
from awsim_py.scene.models.parts import (
    DAYLIGHT,
    GLASS,
    GLOSS_BLACK,
    PAINT,
    PLASTIC,
    SECOND_PAINT,
    SHADOW,
    WHITE,
    Shape,
)
from awsim_py.scene.models.shells import Hull, Panels, shell

_DISPLAY = Finish(Material.BULB, (205, 150, 40), RUNNING_LAMP)
_SALOON = Finish(Material.GLASS, (98, 114, 118))
"""A bus has so many windows that it is bright inside."""


def bus(level: Level) -> Shape:
    axles, radius, half = (2.75, -2.5), 0.48, 1.235
    rows = [(0.0, 0.03, 0.01, 0.03), (0.3, 0, 0, 0), (0.92, 0.12, 0.025, 0.03)]
    rows += [(0.975, 0.18, 0.07, 0.07)] * (level == Level.NEAR) + [(1.0, 0.32, 0.2, 0.18)]
    floor, roof = [(-5.25, 0.42), (-3, 0.3), (5.1, 0.3)], [(0.0, 3.0)]
    body = Panels(
        shell(Hull(5.1, -5.25, half, (0.36, 0.2), floor, roof, rows, 0.03, axles, radius), level)
    )
    _paint_bus_front(body.front, level)
    _paint_bus_rear(body.rear, level)
    _paint_bus_side(body.side, level)
    left = [*body.meshes(), _pod(-5.2, -3.2, 0.95, 2.9, 3.2, level, PAINT)]
    if level > Level.FAR:
        left += [
            _pod(-0.6, 2.2, 0.8, 2.98, 3.18, level, WHITE),
            block((-3.2, 0, 0.28), (3.4, 0.66, 1.06), SHADOW),
            swept([(4.8, 1.12, 2.7), (5.2, 1.17, 2.62), (5.2, 1.17, 2.3)], 0.025, 3, PLASTIC),
            block((5.16, 1.05, 1.95), (5.25, 1.25, 2.36), PLASTIC),
        ]
    wheels = [parts.road_wheel(radius, width, 0, level) for width in (0.3, 0.55)]
    half_track = half + level.pick(0.04, -0.01, -0.01)
    axled = list(zip(axles, wheels, strict=True))
    return parts.on_wheels([parts.both_sides(left)], axled, half_track, Label.BUS, level)


def _pod(
    rear: float, front: float, half: float, low: float, high: float, level: Level, finish: Finish
) -> Mesh:
    rows = [(0.0, 0.0, 0.0, 0.0), (1.0, 0.25, 0.1, 0.04)]
    hull = Hull(front, rear, half, (0.4, 0.1), [(0, low)], [(0, high)], rows)
    return shell(hull, Level(max(level - 1, 0)), finish)


def _paint_bus_front(front: Canvas, level: Level) -> None:
    corner = level.pick(0, 0.1, 0.1)
    front.paint(rounded(-corner, 1.14, 1.15, 2.82, corner), GLOSS_BLACK)
    front.paint(rounded(0.66, 1.0, 0.62, 0.8), parts.HEAD_LAMP, 2)
    front.paint(rounded(1.02, 1.13, 0.64, 0.8), parts.INDICATOR, 2)
    if level == Level.FAR:
        front.paint(rounded(0, 0.7, 2.55, 2.72), _DISPLAY, 2)
        return
    front.paint(rounded(0.02, 1.06, 1.4, 2.38), DAYLIGHT, 2)
    front.paint(rounded(0.62, 1.0, 1.7, 2.3), _SALOON, 3)
    front.paint(rounded(0, 1.3, 0.94, 1.12), SECOND_PAINT)
    parts.paint_lettering(front, (0.03, 0.85), (2.54, 2.72), level.pick(0, 4, 6), _DISPLAY, 2)
    front.paint([(0.58, 0.58), (1.17, 0.58), (1.17, 0.88), (0.66, 0.83)], GLOSS_BLACK)
    front.paint(rounded(0, 1.3, 0, 0.4), PLASTIC)
    front.paint(rounded(0, 0.22, 0.42, 0.55), parts.PLATE, 2)
    if level == Level.NEAR:
        front.line([(0.75, 1.12), (0.15, 1.42), (0.13, 1.95)], 0.025, SHADOW, 5)
        front.paint(rounded(-0.08, 0.08, 0.7, 0.86, 0.04), parts.CHROME)


def _paint_bus_rear(rear: Canvas, level: Level) -> None:
    corner = level.pick(0, 0.08, 0.08)
    rear.paint(rounded(-corner, 1.06, 1.72, 2.82, corner), GLOSS_BLACK)
    lamps = (parts.TAIL_LAMP, parts.INDICATOR, parts.BRAKE_LAMP)
    for z, lamp in zip((0.85, 1.06, 1.27), lamps, strict=True):
        rear.paint(rounded(0.95, 1.14, z, z + 0.18, level.pick(0, 0, 0.04)), lamp, 3)
    rear.paint(rounded(0, 1.3, 0, 0.68), PLASTIC)
    if level == Level.FAR:
        return
    rear.paint(rounded(0, 0.85, 1.9, 2.42), _SALOON, 2)
    rear.paint(rounded(0.25, 0.7, 1.85, 2.1), GLASS, 3)
    parts.paint_lettering(rear, (0.02, 0.4), (2.53, 2.72), 2, _DISPLAY, 2)
    rear.paint(rounded(0.92, 1.17, 0.8, 1.5), GLOSS_BLACK, 2)
    rear.paint(rounded(0, 1.3, 1.52, 1.68), SECOND_PAINT)
    rear.paint(rounded(0, 0.22, 0.74, 0.87), parts.PLATE, 2)
    rear.paint(rounded(0.8, 1.0, 2.85, 2.91), parts.BRAKE_LAMP, 2)
    for z in np.linspace(1.05, 1.38, level.pick(0, 3, 5)):
        rear.line([(0, z), (0.68, z)], level.pick(0, 0.07, 0.04), SHADOW)
    if level == Level.NEAR:
        rear.line([(0.84, 0.7), (0.84, 1.5)], 0.015, SHADOW)


def _paint_bus_side(side: Canvas, level: Level) -> None:
    """It has doors on both sides, and so serves either side of the road."""
    side.paint(rounded(-4.85, 4.8, 1.38, 2.62), GLOSS_BLACK)
    if level == Level.FAR:
        return
    side.paint(rounded(-5.05, 4.74, 1.0, 1.38), SECOND_PAINT)
    for x in (-4.7, -3.35, -2.0, 0.75, 2.1):
        side.paint(rounded(x, x + 1.16, 1.62, 2.45), _SALOON, 2)
        for seat in (x + 0.15, x + 0.8) if level == Level.NEAR else ():
            side.paint(rounded(seat, seat + 0.16, 1.6, 1.95), GLASS, 3)
    for x in (-0.62, 3.5):
        side.paint(rounded(x, x + 1.24, 0.36, 2.6), GLOSS_BLACK, 2)
        for leaf in (x + 0.08, x + 0.68):
            side.paint(rounded(leaf, leaf + 0.48, 0.75, 2.4), _SALOON, 3)
    if level == Level.NEAR:
        for x in (-3.6, -1.5, 1.4):
            side.line([(x, 0.3), (x, 1.12)], 0.015, SHADOW)
            side.paint(rounded(x + 0.2, x + 0.32, 0.5, 0.55), parts.INDICATOR)
        for z in (0.6, 0.7, 0.8, 0.9):
            side.line([(-4.8, z), (-3.9, z)], 0.05, SHADOW)
