"""A car: a lower body with its lamps and trim, and a glazed cabin on top. Each is a left half."""

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.labels import Label
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models import parts
from awsim_py.scene.models.car_designs import Design
from awsim_py.scene.models.lofting import (
    Canvas,
    Level,
    blob,
    block,
    grid_normals,
    rounded,
    sheet,
    skin,
    swept,
)
from awsim_py.scene.models.parts import CHROME, GLOSS_BLACK, PAINT, PLASTIC, SHADOW, Shape
from awsim_py.scene.models.shells import Hull, Panels, arch_radius, height_at, lid, shell

_ROWS = (
    (0.0, 0.07, 0.05, 0.1),
    (0.14, 0.01, 0.02, 0.025),
    (0.42, 0.0, 0.008, 0.0),
    (0.52, 0.015, 0.0, 0.04),
    (0.78, 0.04, 0.004, 0.05),
    (0.92, 0.09, 0.035, 0.07),
    (1.0, 0.19, 0.08, 0.13),
)
"""From the sill over the bumper and the shoulder to the deck."""
_MIRROR_M = 0.04
"""How far a mirror reaches beyond the doors."""
_SEAM_M = 0.012


def car(design: Design, label: Label, level: Level) -> Shape:
    hull = _hull(design, level)
    body = Panels(shell(hull, level))
    _paint_front(body.front, design, hull.half, level)
    _paint_rear(body.rear, design, hull.half, level)
    _paint_side(body.side, design, hull, level)
    grid, cabin = _cabin(design, hull, level)
    left = [*cabin, *body.meshes(), *_fittings(design, hull, grid, level)]
    wheel = parts.road_wheel(design.wheel_radius, 0.23, design.spokes, level)
    half_track = hull.half + level.pick(0.035, 0, 0)
    axles = [(x, wheel) for x in design.axles]
    return parts.on_wheels([parts.both_sides(left)], axles, half_track, label, level)


def _hull(design: Design, level: Level) -> Hull:
    end, (front, rear) = design.size[0] / 2, design.axles
    (nose, cowl, belt, tail), (foot, *_, rear_foot) = design.deck, design.cabin
    radius, sill = arch_radius(design.wheel_radius), design.sill
    bonnet = min(0.4, (end - foot) / 2)
    deck = [(-end, tail), (max(rear_foot, 0.3 - end), belt), (foot - 0.2, cowl)]
    return Hull(
        end,
        -end,
        design.size[1] / 2 - _MIRROR_M,
        (min(end - front - radius, 0.55), min(end + rear - radius, 0.42)),
        [(-end, sill + 0.1), (rear, sill), (front, sill), (end, sill + 0.02)],
        [*deck, (end - bonnet, nose + 0.5 * (cowl - nose)), (end, nose)],
        [_ROWS[row] for row in level.pick((0, 4, 6), (0, 2, 4, 6), tuple(range(len(_ROWS))))],
        0.055,
        design.axles,
        design.wheel_radius,
        [foot - 0.2] * (level == Level.FAR),
    )


def _cabin(design: Design, hull: Hull, level: Level) -> tuple[Floats, list[Mesh]]:
    """Its grid, whose cells are glass or pillars, and its meshes."""
    foot, top, rear_top, rear_foot = design.cabin
    paint, glass, black, trim = range(4)
    is_near, is_upright = level == Level.NEAR, rear_top - rear_foot < 0.45
    bow = 0.11 if is_upright else 0.18
    # x at the foot and at the top, the share of the width, and the finish up to the next column.
    columns = [
        (foot, top, 0, glass),
        *[(foot - 0.06, top - 0.03, 0.52, glass)] * is_near,
        (foot - 0.2, top - 0.1, 0.91, paint),
        (foot - 0.3, top - 0.18, 1, glass),
    ]
    for x in design.pillars if level > Level.FAR else ():
        columns += [(x + 0.055, x - 0.04, 1, black), (x - 0.055, x - 0.13, 1, glass)]
    columns += [
        (*design.glass_end, 0.99, paint),
        *[(rear_foot + bow + 0.1, min(rear_top + 0.16, design.glass_end[1] - 0.02), 0.96, paint)]
        * is_near,
        (rear_foot + bow, rear_top + 0.07, 0.83, glass),
        *[(rear_foot + 0.3 * bow, rear_top + 0.02, 0.48, glass)] * is_near,
        (rear_foot, rear_top, 0, glass),
    ]
    low_x, high_x, breadth, finishes = np.transpose(columns)
    half, height = hull.half - 0.085, design.size[2]
    height -= 0.11 * ("sign" in design.extras) + 0.02 * ("rails" in design.extras)
    along = (high_x - rear_top) / (top - rear_top)
    sag = np.where(along > 0.6, 0.04 * ((along - 0.6) / 0.4) ** 2, 0)
    sag += np.where(along < 0.6, design.droop * (1 - along / 0.6) ** 2, 0)
    base = np.column_stack([low_x, breadth * half, height_at(hull.deck, low_x) - 0.005])
    eave = np.column_stack([high_x, breadth * (half - design.tumblehome), height - 0.085 - sag])
    edge = eave * (1, 0.91, 1) + (0, 0, 0.05)
    edge[:, 0] += np.interp(along, (0, 1), (0.05 if is_upright else 0.14, -0.13))

    def between(share: float) -> Floats:
        bulge = share * (1 - share)
        return np.asarray((base + share * (eave - base)) * (1, 1 + 0.1 * bulge, 1 + 0.05 * bulge))

    finishes = finishes[:-1].astype(int)
    roof, strip = 0 * finishes, np.where(finishes == paint, paint, trim)
    bands = level.pick(
        [(eave, finishes)],
        [(eave, finishes), (edge, roof)],
        [(between(0.06), strip), (between(0.55), finishes), (eave, finishes), (edge, roof)],
    )
    lids = lid(bands[-1][0], level.pick(0.085, 0.035, 0.035), [0.55, 0][not is_near :])
    grid = np.array([base, *(row for row, _ in bands), *lids])
    chosen = np.array([*(band for _, band in bands), *[roof] * len(lids)])
    moulding = CHROME if "chrome" in design.extras else PLASTIC
    mesh = skin(grid, grid_normals(grid), [PAINT, parts.GLASS, GLOSS_BLACK, moulding], chosen)
    if level == Level.FAR:
        return grid, [mesh]
    panels = Panels(mesh)
    for screen, column in ((panels.front, 0), (panels.rear, -1)):
        _paint_interior(screen, half - design.tumblehome, base[column, 2], eave[column, 2], level)
    if level == Level.NEAR:
        _paint_side_windows(panels.side, base, eave, np.flatnonzero(finishes == glass))
    high = eave[-1, 2] - 0.02
    panels.rear.paint(rounded(0, 0.15, high - 0.025, high), parts.BRAKE_LAMP, 3)
    return grid, panels.meshes()


def _paint_interior(screen: Canvas, half: float, low: float, high: float, level: Level) -> None:
    """The window opposite, and the seats against it. Glass itself is opaque."""
    bottom, top = low + 0.36 * (high - low), low + 0.84 * (high - low)
    screen.paint([(0, bottom), (0.8 * half, bottom), (0.7 * half, top), (0, top)], parts.DAYLIGHT)
    rest = rounded(0.36 * half, 0.66 * half, bottom - 0.04, top - 0.05, level.pick(0, 0, 0.03))
    screen.paint(rest, parts.GLASS, 2)


def _paint_side_windows(side: Canvas, base: Floats, eave: Floats, glazed: Ints) -> None:
    """The windows opposite. `glazed` are columns of the cabin's (n, 3) lower and upper edge."""
    for column in glazed[base[glazed, 1] == base[:, 1].max()]:
        low, high = base[column : column + 2, ::2], eave[column : column + 2, ::2]
        edges = [low + share * (high - low) for share in (0.3, 0.85)]
        corners = [one + u * (other - one) for one, other in edges for u in (0.08, 0.72)]
        side.paint(corners, parts.DAYLIGHT)


def _paint_front(front: Canvas, design: Design, half: float, level: Level) -> None:
    low, nose = design.sill + 0.02, design.deck[0]

    def at(*points: tuple[float, float]) -> Floats:
        """From shares of the half-width and of the nose's height."""
        return np.asarray(np.array(points) * (half, nose - low) + (0, low))

    bottom, narrow, wide = {
        "slim": (0.72, 0.4, 0.5),
        "wide": (0.58, 0.38, 0.48),
        "tall": (0.5, 0.42, 0.52),
        "spindle": (0.55, 0.34, 0.5),
    }[design.grille]
    front.paint(at((0, bottom), (narrow, bottom), (wide, 0.9), (0, 0.9)), SHADOW)
    lamp = at((0.52, 0.73), (0.86, 0.72), (0.95, 0.8), (0.92, 0.97), (0.56, 0.91))
    if level == Level.FAR:
        front.paint(at((0.54, 0.72), (0.79, 0.72), (0.79, 0.95), (0.54, 0.92)), parts.HEAD_LAMP)
        front.paint(at((0.81, 0.76), (0.94, 0.76), (0.87, 0.95)), parts.INDICATOR)
        return
    front.paint(lamp, GLOSS_BLACK)
    front.paint(at((0.56, 0.76), (0.84, 0.75), (0.84, 0.93), (0.59, 0.89)), parts.HEAD_LAMP, 2)
    front.paint(at((0.86, 0.77), (0.92, 0.81), (0.9, 0.93), (0.86, 0.92)), parts.INDICATOR, 2)
    mouth = 0.55 if design.grille == "spindle" else 0.36
    front.paint(at((0, 0.1), (0.56, 0.1), (narrow, mouth), (0, mouth)), SHADOW)
    front.paint(at((0.66, 0.15), (0.88, 0.15), (0.88, 0.42), (0.7, 0.33)), PLASTIC)
    _paint_plate(front, low + 0.38 * (nose - low), level)
    if level == Level.NEAR:
        for z in np.arange(0.88, bottom + 0.04, -0.1):
            reach = np.interp(z, (bottom, 0.9), (narrow, wide))
            front.line(at((0, z), (reach - 0.02, z)), 0.012, CHROME, 2)
        middle = low + (0.45 + bottom / 2) * (nose - low)
        front.paint(rounded(-0.05, 0.05, middle - 0.04, middle + 0.04, 0.02), CHROME, 3)
        front.paint(at((0.74, 0.2), (0.83, 0.2), (0.83, 0.29), (0.74, 0.28)), parts.LAMP_GLASS, 2)


def _paint_rear(rear: Canvas, design: Design, half: float, level: Level) -> None:
    low, tail = design.sill + 0.1, design.deck[3]
    inner, height = {"wide": (0.42, 0.14), "corner": (0.6, 0.19), "upright": (0.72, 0.34)}[
        design.tail_lamps
    ]
    top = tail - 0.07

    def lamp(start: float, end: float, upper: float, lower: float) -> Floats:
        """From shares of the cluster, whose lower edge rises towards the middle."""
        return np.array(
            [
                (half * (inner + u * (0.975 - inner)), top - v * height * (0.7 + 0.3 * u))
                for u in (start, end)
                for v in (upper, lower)
            ]
        )

    if level > Level.FAR:
        rear.paint(lamp(0, 1, 0, 1), parts.RED_GLASS)
    rear.paint(lamp(0.04, 0.97, 0.06, 0.4), parts.TAIL_LAMP, 2)
    rear.paint(lamp(0.36, 0.97, 0.44, 0.95), parts.BRAKE_LAMP, 2)
    rear.paint(lamp(0.06, 0.32, 0.56, 0.9), parts.INDICATOR, 2)
    bumper = low + 0.5 * (tail - low)
    plate = bumper - 0.1 if design.tail_lamps == "corner" else bumper + 0.11
    _paint_plate(rear, plate, level)
    if level == Level.FAR:
        return
    valance = low + (0.2 if "cladding" in design.extras else 0.11)
    rear.paint([(0, 0), (half, 0), (0.85 * half, valance), (0, valance)], PLASTIC)
    if level == Level.NEAR:
        edge = (inner + 0.1 * (design.tail_lamps == "wide")) * half - 0.02
        seam = [(0, bumper + 0.01), (edge - 0.05, bumper + 0.01), (edge, top - height)]
        rear.line(seam, _SEAM_M, SHADOW)
        rear.paint(rounded(0, 0.3, plate + 0.065, plate + 0.085), PLASTIC)
        rear.paint(rounded(0, 0.04, top - 0.06, top - 0.01), CHROME)
        rear.paint(
            rounded(0.62 * half, 0.8 * half, valance + 0.02, valance + 0.05), parts.REFLECTOR
        )
        rear.paint(rounded(0.5 * half, 0.62 * half, low + 0.02, low + 0.07), parts.STEEL, 2)


def _paint_plate(end: Canvas, z: float, level: Level) -> None:
    end.paint(rounded(0, 0.21, z - 0.06, z + 0.06), parts.PLATE, 2)
    for y in (0.02, 0.08, 0.14) if level == Level.NEAR else ():
        end.paint(rounded(y, y + 0.035, z - 0.032, z + 0.032), parts.STEEL, 3)


def _paint_side(side: Canvas, design: Design, hull: Hull, level: Level) -> None:
    if level == Level.FAR:
        return
    (front, rear), radius, sill = design.axles, arch_radius(design.wheel_radius), design.sill
    is_clad = "cladding" in design.extras
    side.paint(rounded(rear, front, 0, sill + (0.13 if is_clad else 0.045)), PLASTIC)
    if level < Level.NEAR:
        return
    for axle in design.axles if is_clad else ():
        angles = np.linspace(-0.3, np.pi + 0.3, 10)
        flare = (radius + 0.06) * np.column_stack([np.cos(angles), np.sin(angles)])
        side.paint(flare + np.array([axle, design.wheel_radius]), PLASTIC)
    hinge = min(design.cabin[0] - 0.25, front - radius - 0.06)
    side.line([(hinge, sill + 0.08), (hinge, 2)], _SEAM_M, SHADOW, 2)
    posts = [design.pillars[0], max(design.glass_end[0], rear + 0.15)]
    for x in posts[: 1 + (posts[0] - posts[1] > 0.7)]:
        foot, belt = max(x, rear + radius + 0.08), float(height_at(hull.deck, x))
        side.line([(foot, sill + 0.08), (foot, belt - 0.45), (x, belt - 0.15)], _SEAM_M, SHADOW, 2)
        side.line([(x, belt - 0.15), (x, belt)], _SEAM_M, SHADOW, 2)
        side.paint(rounded(x + 0.1, x + 0.28, belt - 0.17, belt - 0.135), CHROME, 2)


def _fittings(design: Design, hull: Hull, cabin: Floats, level: Level) -> list[Mesh]:
    """What stands off the body."""
    extras, height, half = design.extras, design.size[2], hull.half
    (foot, top, rear_top, _), found = design.cabin, []
    if "sign" in extras:
        found.append(block((-0.3, 0, height - 0.13), (-0.16, 0.2, height), parts.HEAD_LAMP))
    if level == Level.FAR:
        return found
    x, z = foot - 0.42, design.deck[1] + 0.075
    mirror = (x, half + _MIRROR_M - 0.095, z), (0.05, 0.095, 0.06), level.pick(0, 4, 8)
    found.append(blob(*mirror, PAINT if "chrome" in extras else PLASTIC, 0.35))
    for axle in design.axles:
        radius, y = arch_radius(design.wheel_radius), half - 0.27
        corners = [(-1, design.sill), (1, design.sill), (1, 2 * radius), (-1, 2 * radius)]
        roof = design.wheel_radius + radius
        found.append(sheet([(axle + u * radius, y, min(z, roof)) for u, z in corners], SHADOW))
    if "spoiler" in extras:
        y, z = 0.88 * (half - 0.085 - design.tumblehome), height - 0.075 - design.droop
        found.append(blob((rear_top + 0.02, 0, z), (0.15, y, 0.025), mirror[2], PAINT, 0.6))
    if "rails" in extras:
        edge = cabin[level.pick(0, 2, 4)][::-1]
        xs = np.interp((0, 0.08, 0.5, 0.92, 1), (0, 1), (top - 0.45, rear_top + 0.3))
        zs = np.interp(xs, edge[:, 0], edge[:, 2]) + np.array([0, 0.04, 0.04, 0.04, 0])
        path = np.column_stack([xs, np.full(5, edge[:, 1].max() - 0.04), zs])
        found.append(swept(path, 0.016, level.pick(0, 3, 4), PLASTIC))
    return found
