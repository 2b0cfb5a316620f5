"""Box trucks on three axles, and a light pickup, built as their left halves."""

import numpy as np

from awsim_py.core.labels import Label
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models import parts
from awsim_py.scene.models.lofting import (
    Level,
    block,
    moved,
    rounded,
    swept,
)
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


def trucks(level: Level) -> list[Shape]:
    """One with doors, and one with a roller shutter."""
    axles, radius = (3.3, -1.7, -2.85), 0.5
    front, twin = (parts.road_wheel(radius, width, 0, level) for width in (0.3, 0.58))
    axled = list(zip(axles, (front, twin, twin), strict=True))
    rest = [*_cab(axles[0], radius, level), *_deflector(level), *_chassis(level)]
    bodies = (parts.both_sides([*_cargo(has_doors, level), *rest]) for has_doors in (True, False))
    return [parts.on_wheels([body], axled, 1.17, Label.TRUCK, level) for body in bodies]


def pickup(level: Level) -> Shape:
    """The truck's cab before a drop-side bed. Its box shrinks it to two thirds of these sizes."""
    axles, radius, rear = (3.3, -0.7), 0.5, -2.3
    wheel = parts.road_wheel(radius, 0.32, 0, level)
    left = [
        *_cab(axles[0], radius, level),
        *_bed(rear, level),
        *(moved(mesh, (rear + 4.58, 0, 0)) for mesh in _lamp_bar()),
        block((rear + 0.15, 0, 0.62), (4.0, 0.5, 1.12), SHADOW),
    ]
    if level > Level.FAR:
        left += [
            block((0.6, 0.5, 0.55), (1.9, 1.05, 1.05), PLASTIC),
            block((-1.38, 0.7, 0.4), (-1.34, 1.16, 1.12), PLASTIC),
        ]
    axled = [(x, wheel) for x in axles]
    return parts.on_wheels([parts.both_sides(left)], axled, 1.14, Label.TRUCK, level)


def _bed(rear: float, level: Level) -> list[Mesh]:
    front, half, low, high, wall = 2.6, 1.18, 1.1, 1.72, 0.07
    side = Panels(block((rear, half - wall, low), (front, half, high), PAINT))
    gate = Panels(block((rear, 0, low), (rear + wall, half, high), PAINT))
    found = [
        block((rear + wall, 0, low), (front, half - wall, low + 0.1), STEEL),
        block((front - wall, 0, low), (front, half - wall, high + 0.15), PAINT),
    ]
    if level > Level.FAR:
        for z in (low + 0.05, (low + high) / 2, high - 0.1):
            side.side.line([(rear, z), (front, z)], 0.045, SHADOW)
            gate.rear.line([(0, z), (half, z)], 0.045, SHADOW)
        for x in np.linspace(rear + 0.1, front - 0.1, 4):
            side.side.line([(x, low), (x, high)], 0.09, STEEL, 2)
        guard = [(front, 0, 2.58), (front, 0.95, 2.58), (front, 1.05, high)]
        found += [
            swept(guard, 0.05, 4, STEEL),
            swept([(front, 0.35, high), (front, 0.35, 2.58)], 0.035, 4, STEEL),
        ]
        found.append(block((2.66, 0, 1.95), (2.7, 0.75, 2.35), GLASS))
    return [*found, *side.meshes(), *gate.meshes()]


def _deflector(level: Level) -> list[Mesh]:
    if level == Level.FAR:
        return []
    walls, ramp = [(0, 0, 0, 0), (1, 0.1, 0.1, 0)], [(2.75, 3.05), (3.8, 2.66)]
    hull = Hull(3.8, 2.75, 0.76, (0.3, 0.05), [(0, 2.58)], ramp, walls, 0.04)
    return [shell(hull, Level(level - 1), WHITE)]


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
    fender = Hull(
        4.6, 4.0, 1.12, (0.25, 0.02), [(0, 0.52)], [(0, 0.84)], [(0, 0, 0, 0), (1, 0, 0, 0)]
    )
    bumper = Panels(shell(fender, Level(level - 1), STEEL))
    bumper.front.paint(rounded(0, 0.6, 0.56, 0.68), SHADOW)
    bumper.front.paint(rounded(0, 0.22, 0.64, 0.78), parts.PLATE, 2)
    return [
        *bumper.meshes(),
        *cab.meshes(),
        block((4.16, 1.09, 1.8), (4.26, 1.25, 2.26), PLASTIC),
        swept([(4.1, 0.92, 2.4), (4.21, 1.17, 2.38), (4.21, 1.17, 2.2)], 0.02, 3, PLASTIC),
    ]


def _cargo(has_doors: bool, level: Level) -> list[Mesh]:
    rear, front, half, low, high, frame = -4.58, 2.55, 1.24, 1.12, 3.6, 0.12
    walls = block((rear, 0, low), (front, half, high), SECOND_PAINT)
    box = Panels(walls[np.flatnonzero(walls.normals[:, 1] > -0.5)])
    box.side.paint([(-3.6, 1.75), (1.2, 1.75), (1.5, 2.1), (-3.3, 2.1)], LIVERY)
    if has_doors:
        box.rear.paint(rounded(0.3, 0.95, 2.4, 3.0, level.pick(0, 0.15, 0.15)), LIVERY)
    else:
        box.front.paint(rounded(0, 0.8, 3.1, 3.4), LIVERY)
    if level == Level.FAR:
        return box.meshes()
    parts.paint_lettering(box.side, (-2.9, 0.9), (2.35, 2.95), 8, LIVERY, 1)
    for canvas, (start, end) in ((box.side, (rear, front)), (box.rear, (-1, half))):
        canvas.paint(rounded(start, end, low, low + frame), STEEL, 2)
        canvas.paint(rounded(start, end, high - frame, high), PLASTIC, 2)
        for edge in (start + frame / 2, end - frame / 2):
            canvas.line([(edge, low), (edge, high)], frame, PLASTIC, 3)
    if has_doors:
        box.rear.line([(0.01, low), (0.01, high)], 0.02, SHADOW)
        for y in (0.22, 0.7):
            box.rear.line([(y, low + 0.05), (y, high - 0.05)], 0.03, ALLOY, 3)
            box.rear.paint(rounded(y, y + 0.26, 1.5, 1.55), PLASTIC, 2)
        for z in np.linspace(1.5, 3.25, 4):
            box.rear.paint(rounded(0.98, 1.2, z, z + 0.06), STEEL, 4)
    else:
        for z in np.linspace(1.55, 3.25, 6):
            box.rear.line([(0, z), (half, z)], 0.025, STEEL)
    return box.meshes()


def _lamp_bar() -> list[Mesh]:
    bar = Panels(block((-4.56, 0, 0.78), (-4.45, 1.18, 1.0), PLASTIC))
    for y, lamp in ((0.6, parts.TAIL_LAMP), (0.79, parts.BRAKE_LAMP), (0.98, parts.INDICATOR)):
        bar.rear.paint(rounded(y, y + 0.17, 0.82, 0.96), lamp)
    bar.rear.paint(rounded(0, 0.22, 0.82, 0.96), parts.PLATE)
    return bar.meshes()


def _chassis(level: Level) -> list[Mesh]:
    found = [*_lamp_bar(), block((-4.4, 0, 0.68), (4.0, 0.45, 1.12), SHADOW)]
    if level == Level.FAR:
        return found
    tank = [(x, 0.82, 0.72) for x in (0.89, 0.9, 2.2, 2.21)]
    found += [
        block((-4.58, 0, 0.48), (-4.5, 1.05, 0.56), STEEL),
        block((-4.5, 0.38, 0.5), (-4.42, 0.48, 0.8), SHADOW),
        block((-3.5, 0.58, 0.62), (-3.47, 1.18, 1.12), PLASTIC),
        swept(tank, (0, 0.3, 0.3, 0), level.pick(0, 6, 10), ALLOY),
        block((-0.6, 0.5, 0.55), (0.3, 1.1, 1.05), PLASTIC),
    ]
    return found + [block((-1.05, 1.16, z), (0.8, 1.19, z + 0.08), ALLOY) for z in (0.5, 0.8)]
