"""A city bus, a box truck and a campus cart. Each is built as its left half."""

import numpy as np

from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models import parts
from awsim_py.scene.models.lofting import Canvas, Finish, Level, blob, block, rounded, swept
from awsim_py.scene.models.looks import RUNNING_LAMP
from awsim_py.scene.models.parts import (
    ALLOY,
    DAYLIGHT,
    GLASS,
    GLOSS_BLACK,
    LIVERY,
    PAINT,
    PLASTIC,
    SECOND_PAINT,
    SHADOW,
    STEEL,
    WHITE,
    Shape,
)
from awsim_py.scene.models.shells import Hull, Panels, shell

_DISPLAY = Finish(Material.BULB, (205, 150, 40), RUNNING_LAMP)
_SALOON = Finish(Material.GLASS, (98, 114, 118))
"""A bus has so many windows that it is bright inside."""
_WARNING = Finish(Material.SIGN, (232, 190, 30))
_SEAT = Finish(Material.WOOD, (150, 132, 104))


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
    front.paint(rounded(0.4, 0.76, 1.38, 1.95, corner), GLASS, 4)
    front.paint(rounded(0, 1.3, 0.94, 1.12), SECOND_PAINT)
    _paint_lettering(front, (0.03, 0.85), (2.54, 2.72), level.pick(0, 4, 6), _DISPLAY, 2)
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
    _paint_lettering(rear, (0.02, 0.4), (2.53, 2.72), 2, _DISPLAY, 2)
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


def _paint_lettering(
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


def truck(level: Level) -> Shape:
    axles, radius = (3.3, -1.7, -2.85), 0.5
    left = [*_cab(axles[0], radius, level), *_cargo(level), *_chassis(level)]
    front, twin = (parts.road_wheel(radius, width, 0, level) for width in (0.3, 0.58))
    axled = list(zip(axles, (front, twin, twin), strict=True))
    return parts.on_wheels([parts.both_sides(left)], axled, 1.17, Label.TRUCK, level)


def _cab(axle: float, radius: float, level: Level) -> list[Mesh]:
    rows = [(0.0, 0.03, 0.01, 0.0), (0.52, 0, 0, 0), (0.93, 0.2, 0.1, 0), (1, 0.36, 0.2, 0.03)]
    hull = Hull(4.55, 2.7, 1.06, (0.3, 0.06), [(0, 0.6)], [(0, 2.6)], rows, 0.04, [axle], radius)
    cab = Panels(shell(hull, level))
    front, side, corner = cab.front, cab.side, level.pick(0, 0.06, 0.06)
    front.paint([(0, 1.72), (0.97, 1.72), (0.88, 2.4), (0, 2.4)], GLASS)
    front.paint([(0, 0.86), (0.52, 0.86), (0.62, 1.46), (0, 1.46)], SHADOW)
    front.paint(rounded(0.62, 0.88, 0.9, 1.1), parts.HEAD_LAMP, 3)
    front.paint(rounded(0.9, 1.02, 0.9, 1.1), parts.INDICATOR, 3)
    side.paint([(3.3, 1.76), (4.2, 1.6), (4.08, 2.36), (3.3, 2.36)], GLASS)
    if level == Level.FAR:
        return cab.meshes()
    front.paint(rounded(0, 0.74, 1.95, 2.28), DAYLIGHT, 2)
    front.paint(rounded(0.32, 0.62, 1.88, 2.2, corner), GLASS, 3)
    front.paint(rounded(0.58, 1.06, 0.86, 1.14), GLOSS_BLACK, 2)
    front.paint(rounded(0, 0.95, 2.38, 2.46), PLASTIC, 2)
    for z in (0.98, 1.13, 1.28, 1.43):
        front.line([(0, z), (0.17 * z + 0.36, z)], 0.06, ALLOY, 2)
    side.paint(rounded(axle - 0.75, axle + 0.85, 0, 1.22, 0.2), PLASTIC)
    if level == Level.NEAR:
        front.line([(0.1, 1.7), (0.7, 1.82)], 0.025, SHADOW, 2)
        front.paint(rounded(-0.08, 0.08, 1.52, 1.64, 0.04), parts.CHROME)
        side.line([(4.2, 1.24), (3.2, 1.28), (3.2, 2.42)], 0.016, SHADOW, 2)
        side.paint(rounded(3.28, 3.48, 1.5, 1.56), PLASTIC)
    walls, ramp = [(0, 0, 0, 0), (1, 0.1, 0.1, 0)], [(2.75, 3.05), (3.8, 2.66)]
    deflector = Hull(3.8, 2.75, 0.76, (0.3, 0.05), [(0, 2.58)], ramp, walls, 0.04)
    fender = Hull(4.6, 4.0, 1.12, (0.25, 0.02), [(0, 0.52)], [(0, 0.84)], [walls[0], (1, 0, 0, 0)])
    bumper = Panels(shell(fender, Level(level - 1), STEEL))
    bumper.front.paint(rounded(0, 0.6, 0.56, 0.68), SHADOW)
    bumper.front.paint(rounded(0, 0.22, 0.64, 0.78), parts.PLATE, 2)
    return [
        *bumper.meshes(),
        *cab.meshes(),
        shell(deflector, Level(level - 1), WHITE),
        block((4.16, 1.09, 1.8), (4.26, 1.25, 2.26), PLASTIC),
        swept([(4.1, 0.92, 2.4), (4.21, 1.17, 2.38), (4.21, 1.17, 2.2)], 0.02, 3, PLASTIC),
    ]


def _cargo(level: Level) -> list[Mesh]:
    rear, front, half, low, high = -4.58, 2.42, 1.24, 1.12, 3.6
    walls = block((rear, 0, low), (front, half, high), SECOND_PAINT)
    box = Panels(walls[np.flatnonzero(walls.normals[:, 1] > -0.5)])
    box.side.paint([(-3.6, 1.75), (1.2, 1.75), (1.5, 2.1), (-3.3, 2.1)], LIVERY)
    box.rear.paint(rounded(0, half, 1.85, 2.2), LIVERY)
    box.rear.line([(0.01, low), (0.01, high)], 0.03, SHADOW, 2)
    if level == Level.FAR:
        return box.meshes()
    _paint_lettering(box.side, (-2.9, 0.9), (2.35, 2.95), 8, LIVERY, 1)
    for canvas, (start, end) in ((box.side, (rear, front)), (box.rear, (-1, half))):
        canvas.paint(rounded(start, end, low, low + 0.14), STEEL, 2)
        canvas.paint(rounded(start, end, high - 0.12, high), STEEL, 2)
        for edge in (start + 0.04, end - 0.04):
            canvas.line([(edge, low), (edge, high)], 0.09, STEEL, 2)
    box.front.paint(rounded(0, half, high - 0.12, high), STEEL)
    box.front.line([(half - 0.04, low), (half - 0.04, high)], 0.09, STEEL)
    _paint_lettering(box.rear, (0.06, 1.0), (2.5, 2.9), 3, LIVERY, 1)
    for y in (0.1, 0.5, 0.9):
        box.rear.paint(rounded(y, y + 0.24, low + 0.03, low + 0.11), parts.REFLECTOR, 3)
    for y in (0.22, 0.7):
        box.rear.line([(y, low + 0.05), (y, high - 0.05)], 0.04, STEEL, 3)
        box.rear.paint(rounded(y, y + 0.26, 1.5, 1.55), PLASTIC, 2)
    for z in np.linspace(1.5, 3.25, 4):
        box.rear.paint(rounded(0.94, 1.2, z, z + 0.07), PLASTIC, 3)
    box.rear.paint(rounded(1.05, 1.18, 3.52, 3.58), parts.TAIL_LAMP, 3)
    return box.meshes()


def _chassis(level: Level) -> list[Mesh]:
    bar = Panels(block((-4.56, 0, 0.78), (-4.45, 1.18, 1.0), STEEL))
    for y, lamp in ((0.6, parts.TAIL_LAMP), (0.79, parts.BRAKE_LAMP), (0.98, parts.INDICATOR)):
        bar.rear.paint(rounded(y, y + 0.17, 0.82, 0.96), lamp)
    bar.rear.paint(rounded(0, 0.22, 0.82, 0.96), parts.PLATE)
    found = [*bar.meshes(), block((-4.4, 0, 0.5), (4.0, 0.5, 1.12), SHADOW)]
    if level == Level.FAR:
        return found
    guard = Panels(block((-4.58, 0, 0.44), (-4.48, 1.12, 0.57), ALLOY))
    guard.rear.paint(rounded(0.5, 1.08, 0.45, 0.56), parts.REFLECTOR)
    guard.rear.paint(rounded(0.6, 0.98, 0.47, 0.54), _WARNING, 2)
    tank = [(x, 0.82, 0.72) for x in (0.89, 0.9, 2.2, 2.21)]
    found += [
        *guard.meshes(),
        block((-4.5, 0.38, 0.5), (-4.42, 0.48, 0.8), SHADOW),
        block((-3.5, 0.58, 0.62), (-3.47, 1.18, 1.12), PLASTIC),
        swept(tank, (0, 0.3, 0.3, 0), level.pick(0, 6, 10), ALLOY),
        block((-0.6, 0.5, 0.55), (0.3, 1.1, 1.05), PLASTIC),
    ]
    return found + [block((-1.05, 1.16, z), (0.8, 1.19, z + 0.08), ALLOY) for z in (0.5, 0.8)]


def cart(level: Level) -> Shape:
    axles, radius, half = (0.45, -0.45), 0.15, 0.34
    rows = [(0.0, 0.03, 0.02, 0.02), (0.7, 0, 0, 0), (1.0, 0.07, 0.04, 0.03)]
    deck = [(-0.75, 0.52), (-0.1, 0.52), (0.0, 0.24), (0.22, 0.24), (0.3, 0.62), (0.75, 0.5)]
    floor, stations = [(0.0, 0.1)], [x for x, _ in deck]
    hull = Hull(0.75, -0.75, half, (0.12, 0.08), floor, deck, rows, 0.02, axles, radius, stations)
    body = Panels(shell(hull, level))
    body.front.paint(rounded(0.12, 0.23, 0.33, 0.42), parts.HEAD_LAMP)
    for end in (body.front, body.rear):
        end.paint(rounded(0.25, 0.31, 0.33, 0.41), parts.INDICATOR)
        end.paint(rounded(0, half, 0, 0.2), PLASTIC)
    body.rear.paint(rounded(0.16, 0.24, 0.33, 0.41), parts.BRAKE_LAMP)
    body.rear.paint(rounded(0.08, 0.15, 0.33, 0.41), parts.TAIL_LAMP)
    sides = level.pick(4, 6, 10)
    left = [
        *body.meshes(),
        swept([(0.5, 0.28, 0.55), (0.38, 0.28, 1.26)], 0.018, 3, PLASTIC),
        swept([(-0.66, 0.28, 0.5), (-0.6, 0.28, 1.26)], 0.018, 3, PLASTIC),
    ]
    whole = [
        parts.both_sides(left),
        blob((-0.1, 0, 1.265), (0.62, 0.35, 0.035), sides, WHITE, 0.7),
        blob((-0.3, 0, 0.57), (0.22, 0.3, 0.05), sides, _SEAT, 0.6),
        blob((-0.54, 0, 0.78), (0.05, 0.3, 0.15), sides, _SEAT, 0.6),
        swept(
            [(0.35, 0, 0.55), (0.15, 0, 0.8), (0.14, 0, 0.81)], (0.02, 0.02, 0.13), sides, PLASTIC
        ),
    ]
    wheel, half_track = parts.road_wheel(radius, 0.11, 5, level), half + level.pick(0.035, 0, 0)
    return parts.on_wheels(whole, [(x, wheel) for x in axles], half_track, Label.CART, level)
