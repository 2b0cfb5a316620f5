"""Bicycles and motorcycles, each with its rider, who puts a foot down at a stop."""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import rotation_from_rpy
from awsim_py.core.labels import Label
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models import anatomy, parts
from awsim_py.scene.models.anatomy import HIP, NECK, SHOULDER, Outfit
from awsim_py.scene.models.lofting import (
    Finish,
    Level,
    blob,
    block,
    coated,
    labelled,
    mirrored,
    moved,
    swept,
)
from awsim_py.scene.models.parts import ALLOY, CHROME, PAINT, PLASTIC, STEEL, TYRE, Part, Shape

_PEDAL_FRAMES, _CRANK_M, _PEDALLED_M = 8, 0.165, 4.2
"""The last is how far one turn of the pedals takes it."""
_LOCK_RAD = 0.3
_BRACKET = (-0.1, 0, 0.28)


class _Seat(NamedTuple):
    hip: tuple[float, float, float]
    """The left joint."""
    lean_rad: float
    grip: tuple[float, float, float]


def _upper_body(seat: _Seat, outfit: Outfit, level: Level) -> list[Mesh]:
    turn, pivot = rotation_from_rpy(0, seat.lean_rad, 0), HIP * (1, 0, 1)
    shift = np.array(seat.hip) * (1, 0, 1) - turn @ pivot
    shoulder, wrist = turn @ SHOULDER + shift, np.array(seat.grip) - (0.07, 0, -0.03)
    elbow = anatomy.joint(shoulder, wrist, 0.265, (-0.5, 0.35, -1))
    arm = anatomy.arm(shoulder, elbow, wrist, outfit.has_sleeves, level)
    return [
        moved(anatomy.head(outfit.hair, level), turn @ NECK + shift - NECK - (0, 0, 0.015)),
        moved(anatomy.torso(outfit, level), shift, turn),
        arm,
        mirrored(arm),
    ]


def _wheel(x: float, radius: float, mesh: Mesh, label: Label) -> Part:
    return Part(labelled([moved(mesh, (x, 0, radius))], label), (x, 0, radius), _LOCK_RAD * (x > 0))


def _tyre(radius: float, width: float, depth: float, level: Level) -> Mesh:
    half, inner = width / 2, radius - depth
    section = [(inner, 0.0), (radius - 0.45 * depth, -half), (radius, 0.0)]
    if level == Level.NEAR:
        section[2:] = [(radius, -0.4 * half), (radius, 0.4 * half)]
    section += [(radius - 0.45 * depth, half), (inner, 0.0)]
    return parts.turned(
        section[1:-1] if level == Level.FAR else section, level.pick(8, 12, 20), TYRE
    )


def _arc(x: float, z: float, radius: float, start_deg: float, end_deg: float, count: int) -> Floats:
    """(count, 3) about an axle, by angles up from straight ahead."""
    angles = np.radians(np.linspace(start_deg, end_deg, count))
    return np.column_stack([x + radius * np.cos(angles), 0 * angles, z + radius * np.sin(angles)])


def bicycles(level: Level) -> list[Shape]:
    return [_bicycle(is_roadster, level) for is_roadster in (False, True)]


def _bicycle(is_roadster: bool, level: Level) -> Shape:
    """A roadster has a basket and an upright rider. The other has panniers."""
    radius, axle = 0.345, 0.53
    if is_roadster:
        seat = _Seat((-0.29, 0.085, 0.97), 0.25, (0.24, 0.26, 1.07))
        outfit = Outfit(hair="bob", is_slight=True)
    else:
        seat = _Seat((-0.29, 0.085, 0.99), 0.55, (0.39, 0.26, 1.02))
        outfit = Outfit("shorts", "cycle helmet", has_sleeves=False, bag="backpack")
    wheel = [_tyre(radius, 0.055, 0.05, level)]
    if level > Level.FAR:
        rim, count = radius - 0.048, level.pick(0, 8, 18)
        wheel += [
            parts.turned([(rim, 0), (rim - 0.022, 0)], level.pick(0, 12, 20), ALLOY),
            coated(parts.spokes(count, (0, 0.02), (rim, 0), level.pick(0, 0.009, 0.005)), ALLOY),
        ]
    frame = labelled(_bicycle_frame(seat, radius, axle, is_roadster, level), Label.BICYCLE)
    body = Part(Mesh.joined([labelled(_upper_body(seat, outfit, level), Label.CYCLIST), frame]))
    wheels = [_wheel(x, radius, Mesh.joined(wheel), Label.BICYCLE) for x in (axle, -axle)]

    def pedalling(angle: float) -> Mesh:
        pedal = np.add(_BRACKET, (_CRANK_M * math.cos(angle), 0.12, -_CRANK_M * math.sin(angle)))
        ankle = pedal + np.array([-0.08, 0, 0.1])
        leg = anatomy.leg(np.array(seat.hip), ankle, 0.25, outfit.legwear, level)
        crank = swept([np.add(_BRACKET, (0, 0.06, 0)), pedal - (0, 0.04, 0)], 0.014, 3, ALLOY)
        cranks = [crank] * (level > Level.FAR)
        return Mesh.joined([labelled([leg], Label.CYCLIST), labelled(cranks, Label.BICYCLE)])

    legs = [pedalling(math.tau * frame / _PEDAL_FRAMES) for frame in range(_PEDAL_FRAMES)]
    down = anatomy.leg(
        np.array(seat.hip), np.array([-0.25, 0.24, 0.175]), 0.7, outfit.legwear, level
    )
    pairs = [(labelled([down], Label.CYCLIST), legs[-1])]
    pairs += [(leg, legs[frame - _PEDAL_FRAMES // 2]) for frame, leg in enumerate(legs)]
    poses = [[body, Part(Mesh.joined([left, mirrored(right)])), *wheels] for left, right in pairs]
    return Shape(poses, cycle_m=_PEDALLED_M)


def _bicycle_frame(
    seat: _Seat, radius: float, axle: float, is_roadster: bool, level: Level
) -> list[Mesh]:
    sides, (x, y, z) = level.pick(3, 3, 6), seat.grip
    cluster, crown, top = (-0.25, 0, 0.76), (0.41, 0, 0.72), (0.36, 0, 0.88)
    found = [
        swept([_BRACKET, cluster], 0.022, sides, PAINT),
        swept([_BRACKET, crown], 0.027, sides, PAINT),
        swept([(-0.17, 0, 0.5) if is_roadster else cluster, top], 0.022, sides, PAINT),
        swept([(axle, 0, radius), crown, (0.33, 0, z)][level > Level.FAR :], 0.022, sides, PAINT),
        swept(
            [(x, -y - 0.04, z), (0.34, -0.1, z), (0.34, 0.1, z), (x, y + 0.04, z)],
            0.016,
            3,
            PLASTIC,
        ),
    ]
    if level == Level.FAR:
        return [*found, block((-0.8, -0.03, 0.62), (-0.78, 0.03, 0.7), parts.TAIL_LAMP)]
    hub = (-axle, 0.06, radius)
    left = [
        swept([cluster, hub], 0.013, sides, PAINT),
        swept([_BRACKET, hub], 0.014, sides, PAINT),
        swept([(0.41, 0.045, 0.73), (axle, 0.055, radius)], 0.017, sides, PAINT),
        swept([(-0.7, 0.07, 0.74), hub], 0.008, 3, STEEL),
    ]
    if is_roadster:
        basket = [(0.56, 0, height) for height in (0.76, 0.765, 0.98)]
        found.append(swept(basket, [(0, 0), (0.11, 0.14), (0.14, 0.18)], 2 * sides, STEEL))
    else:
        left.append(blob((-0.6, 0.14, 0.58), (0.15, 0.065, 0.16), sides + 2, PLASTIC, 0.5))
    for centre, span in ((axle, (50, 185)), (-axle, (40, 178))) if is_roadster else ():
        guard = _arc(centre, radius, radius + 0.015, *span, level.pick(0, 5, 8))
        found.append(swept(guard, [(0.006, 0.036)] * len(guard), 4, ALLOY))
    return [
        *found,
        parts.both_sides(left),
        swept([cluster, (-0.29, 0, 0.88)], 0.015, sides, ALLOY),
        blob((-0.29, 0, 0.885), (0.14, 0.08, 0.03), sides + 1, PLASTIC),
        block((-0.78, -0.07, 0.73), (-0.36, 0.07, 0.75), STEEL),
        block((-0.8, -0.04, 0.68), (-0.78, 0.04, 0.73), parts.TAIL_LAMP),
        blob((0.72 if is_roadster else 0.43, 0, 0.84), (0.03, 0.035, 0.035), 4, parts.HEAD_LAMP),
        moved(parts.disc(0.095, -0.05, 2 * sides, STEEL), _BRACKET),
    ]


def motorcycles(level: Level) -> list[Shape]:
    """A road bike, a tourer and a scooter."""
    case = blob((-0.66, 0.27, 0.64), (0.24, 0.11, 0.16), level.pick(4, 6, 8), PLASTIC, 0.5)
    return [
        _motorcycle(_roadbike(level), False, level),
        _motorcycle([*_roadbike(level), case, mirrored(case)], False, level),
        _motorcycle(_scooter(level), True, level),
    ]


def _motorcycle(machine: list[Mesh], is_scooter: bool, level: Level) -> Shape:
    radius, axle = (0.27, 0.74) if is_scooter else (0.315, 0.725)
    if is_scooter:
        seat, foot = _Seat((-0.26, 0.1, 0.8), 0.14, (0.27, 0.31, 1.0)), (0.12, 0.19, 0.37)
    else:
        seat, foot = _Seat((-0.27, 0.1, 0.84), 0.5, (0.37, 0.33, 0.99)), (-0.2, 0.25, 0.4)
    machine = [*machine, *_controls(seat, radius, axle, level)]
    rider = labelled(_upper_body(seat, Outfit(hair="helmet"), level), Label.MOTORCYCLIST)
    body = Part(Mesh.joined([rider, labelled(machine, Label.MOTORCYCLE)]))
    wheels = []
    for x, width in ((axle, 0.15), (-axle, 0.22)):
        wheel, rim, sides = [_tyre(radius, width, 0.1, level)], radius - 0.095, level.pick(0, 8, 14)
        if level > Level.FAR:
            wheel += [
                coated(parts.spokes(5, (0, 0), (rim, 0), 0.035), STEEL),
                parts.turned([(rim, 0.02), (rim - 0.02, 0.02)], sides, ALLOY),
                *(parts.disc(0.55 * rim, y, sides, ALLOY) for y in (-0.05, 0.05)),
            ]
        wheels.append(_wheel(x, radius, Mesh.joined(wheel), Label.MOTORCYCLE))
    riding, down = (
        anatomy.leg(np.array(seat.hip), np.array(ankle), pitch, "trousers", level)
        for ankle, pitch in ((foot, 0.2), ((-0.12, 0.32, 0.09), 0.1))
    )
    legs = [labelled([left, mirrored(riding)], Label.MOTORCYCLIST) for left in (down, riding)]
    return Shape([[body, Part(pair), *wheels] for pair in legs])


def _lofted(level: Level, finish: Finish, *stations: tuple[float, ...]) -> Mesh:
    """Along the middle line. Each station is x, z, half its depth and half its width."""
    table = np.array(stations)
    return swept(np.insert(table[:, :2], 1, 0, axis=1), table[:, 2:], level.pick(4, 6, 10), finish)


def _roadbike(level: Level) -> list[Mesh]:
    sides = level.pick(4, 6, 10)
    tank = (-0.12, 0.76, 0.04, 0.09), (0.14, 0.81, 0.14, 0.19), (0.42, 0.82, 0.08, 0.12)
    tail = (-0.98, 0.87, 0.045, 0.1), (-0.62, 0.77, 0.1, 0.2), (-0.1, 0.64, 0.09, 0.14)
    fairing = (0.28, 0.68, 0.2, 0.25), (0.55, 0.82, 0.18, 0.23), (0.76, 0.84, 0.08, 0.12)
    found = [_lofted(level, PAINT, *stations) for stations in (tank, tail, fairing)]
    found.append(blob((0.06, 0, 0.43), (0.33, 0.2, 0.24), sides, PLASTIC, 0.5))
    if level == Level.FAR:
        return found
    silencer = [(-0.25, 0.17, 0.24), (-0.45, 0.2, 0.33), (-0.88, 0.22, 0.5), (-0.885, 0.22, 0.502)]
    left = [
        swept(silencer, (0.03, 0.06, 0.065, 0), sides - 2, CHROME),
        swept([(-0.15, 0.12, 0.4), (-0.725, 0.12, 0.315)], (0.045, 0.03), 4, STEEL),
        swept([(0.36, 0.14, 0.78), (-0.02, 0.19, 0.64), (-0.2, 0.16, 0.42)], 0.035, 4, ALLOY),
        blob((0.03, 0.19, 0.37), (0.11, 0.035, 0.1), sides - 2, ALLOY),
    ]
    seat = (-0.8, 0.89, 0.0, 0.0), (-0.62, 0.85, 0.04, 0.12), (-0.3, 0.75, 0.04, 0.15)
    return [
        *found,
        parts.both_sides(left),
        _lofted(level, PLASTIC, *seat, (-0.08, 0.78, 0.03, 0.09)),
    ]


def _scooter(level: Level) -> list[Mesh]:
    sides = level.pick(4, 6, 10)
    tail = (-0.98, 0.7, 0.05, 0.1), (-0.6, 0.58, 0.16, 0.22), (-0.1, 0.48, 0.22, 0.17)
    shield = (0.52, 0.58, 0.13, 0.17), (0.56, 0.72, 0.19, 0.25), (0.55, 0.87, 0.16, 0.21)
    found = [
        _lofted(level, PAINT, *tail, (-0.06, 0.48, 0, 0)),
        _lofted(level, PAINT, *shield, (0.43, 1.03, 0.05, 0.13)),
        _lofted(level, PLASTIC, (0.32, 0.22, 0.06, 0.22), (0.42, 0.8, 0.08, 0.27)),
        block((-0.55, -0.21, 0.19), (0.4, 0.21, 0.29), PLASTIC),
        blob((-0.82, 0, 1.0), (0.2, 0.22, 0.135), sides, PLASTIC, 0.5),
    ]
    if level == Level.FAR:
        return found
    silencer = [(-0.4, -0.19, 0.27), (-0.92, -0.2, 0.38), (-0.925, -0.2, 0.381)]
    return [
        *found,
        blob((-0.42, 0, 0.72), (0.37, 0.17, 0.06), sides, PLASTIC, 0.3),
        swept(silencer, (0.05, 0.065, 0), sides - 2, CHROME),
        block((-0.8, 0.1, 0.2), (-0.3, 0.2, 0.38), STEEL),
        block((-1.025, -0.12, 0.98), (-1.0, 0.12, 1.02), parts.REFLECTOR),
    ]


def _controls(seat: _Seat, radius: float, axle: float, level: Level) -> list[Mesh]:
    """The fork, handlebar, mirrors, mudguards and lamps."""
    (x, y, z), sides = seat.grip, level.pick(3, 4, 8)
    tail = 0.7 if radius < 0.3 else 0.86
    found = [
        blob((0.73, 0, 0.82), (0.06, 0.11, 0.07), max(sides, 4), parts.HEAD_LAMP),
        block((-1.0, -0.08, tail), (-0.95, 0.08, tail + 0.05), parts.BRAKE_LAMP),
        block((-1.0, -0.08, tail - 0.04), (-0.95, 0.08, tail), parts.TAIL_LAMP),
    ]
    left = [
        swept([(axle, 0.1, radius), (0.45, 0.1, 0.95)], 0.028, sides, ALLOY),
        swept([(x + 0.06, 0, z - 0.02), (x, y + 0.06, z)], 0.02, sides, PLASTIC),
    ]
    if level > Level.FAR:
        guard = _arc(axle, radius, radius + 0.02, 35, 150, level.pick(0, 4, 7))
        screen = [(0.64, 0.93, 0.03, 0.17), (0.54, 1.08, 0.02, 0.16), (0.48, 1.17, 0.01, 0.1)]
        found += [
            swept(guard, [(0.018, 0.08)] * len(guard), sides, PLASTIC),
            blob((0.78, 0, 0.82), (0.025, 0.065, 0.045), 6, parts.DAY_LAMP),
            _lofted(level, parts.GLASS, *screen),
            swept([(-0.9, 0, tail - 0.05), (-1.03, 0, 0.46)], [(0.015, 0.07)] * 2, 4, PLASTIC),
            block((-1.05, -0.1, 0.5), (-1.04, 0.1, 0.63), parts.PLATE),
        ]
        left += [
            swept([(x + 0.05, y - 0.1, z), (x + 0.08, y, z + 0.17)], 0.009, 3, PLASTIC),
            blob((x + 0.08, 0.33, z + 0.2), (0.02, 0.07, 0.045), sides, PLASTIC, 0.3),
            blob((0.66, 0.22, 0.8), (0.03, 0.04, 0.025), 4, parts.INDICATOR),
            blob((-0.96, 0.16, tail - 0.08), (0.025, 0.04, 0.025), 4, parts.INDICATOR),
        ]
    return [*found, parts.both_sides(left)]
