"""The parts of a person who is 1.7 m tall, in metres about the point between the feet."""

from typing import Literal, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import rotation_from_rpy
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models.lofting import (
    Canvas,
    Finish,
    Level,
    blob,
    coated,
    grid_normals,
    moved,
    rings_along,
    rounded,
    skin,
    swept,
)
from awsim_py.scene.models.parts import GLOSS_BLACK, PAINT
from awsim_py.scene.texture_names import Texture

Legwear = Literal["trousers", "shorts", "skirt", "coat"]
Hair = Literal["short", "bob", "long", "cap", "cycle helmet", "helmet"]

_TOP, _SEAT = (Finish(each, texture=Texture.TORSO) for each in (Material.CLOTH, Material.TROUSERS))
_SLEEVE, _TROUSERS = (each._replace(texture=Texture.LIMB) for each in (_TOP, _SEAT))
_SKIN, _HAIR = Finish(Material.SKIN), Finish(Material.HAIR, texture=Texture.HAIR)
_CAP = Finish(Material.TROUSERS)
_SHIRT = Finish(Material.WOOD, (226, 226, 222))
_LEATHER = Finish(Material.WOOD, (74, 48, 34))
_CANVAS = Finish(Material.WOOD, (42, 46, 56))
_DARK = Finish(Material.WOOD, (34, 28, 27))
_LIPS = Finish(Material.WOOD, (140, 82, 74))

HIP, SHOULDER = np.array([0, 0.085, 0.89]), np.array([-0.01, 0.186, 1.365])
"""The left joints."""
NECK = np.array([0, 0, 1.45])
ANKLE_M = 0.075

_HEAD = np.array(
    [
        (1.468, 0.045, 0.0, 0.0),
        (1.482, 0.035, 0.052, 0.042),
        (1.525, 0.018, 0.082, 0.064),
        (1.585, 0.008, 0.094, 0.074),
        (1.635, 0.004, 0.092, 0.073),
        (1.672, 0.0, 0.062, 0.05),
        (1.688, 0.0, 0.0, 0.0),
    ]
)
"""Each is z, x of its middle, half its depth and half its width."""


class Outfit(NamedTuple):
    legwear: Legwear = "trousers"
    hair: Hair = "short"
    has_sleeves: bool = True
    is_open: bool = False
    """The top is a jacket, and shows a shirt."""
    is_slight: bool = False
    holds_phone: bool = False
    bag: Literal["backpack", "shoulder"] | None = None


def _upright(levels: Floats, sides: int) -> Floats:
    """Level rings from rows such as those of `_HEAD`."""
    rings = rings_along(np.outer(levels[:, 0], (0, 0, 1)), levels[:, 2:], sides)
    rings[..., 0] += levels[:, 1:2]
    return rings


def _closed(grid: Floats, finish: Finish) -> Mesh:
    return skin(grid, grid_normals(grid, is_closed=True), [finish], np.array(0))


def head(hair: Hair, level: Level) -> Mesh:
    sides = level.pick(4, 6, 12)
    if hair == "helmet":
        shell = blob((0.01, 0, 1.59), (0.14, 0.118, 0.13), level.pick(6, 8, 12), PAINT, 0.12)
        visor = Canvas(shell, 0, 1)
        visor.paint(rounded(-0.105, 0.105, 1.55, 1.64), GLOSS_BLACK)
        return Mesh.joined([*visor.decals, shell])
    rows = level.pick([1, 3, 5], [0, 1, 3, 4, 6], list(range(len(_HEAD))))
    face = _closed(_upright(_HEAD[rows], sides), _SKIN)
    found = [_hair(hair, sides, level), face]
    if hair == "cap":
        found.append(blob((0.115, 0, 1.635), (0.06, 0.07, 0.008), 4, _CAP, 0.3))
    if hair == "cycle helmet":
        found.append(blob((-0.008, 0, 1.655), (0.13, 0.098, 0.075), max(sides, 6), PAINT))
    if level == Level.FAR:
        return Mesh.joined(found)
    found.append(
        swept([(-0.012, 0, 1.42), (0.005, 0, 1.52)], (0.052, 0.046), sides // 2 + 1, _SKIN)
    )
    features = Canvas(face, 0, 1)
    for side in (1, -1):
        features.paint(rounded(side * 0.018, side * 0.046, 1.582, 1.593), _DARK)
        if level == Level.NEAR:
            features.paint(rounded(side * 0.014, side * 0.054, 1.604, 1.611), _HAIR)
            found.append(blob((0, side * 0.075, 1.575), (0.014, 0.008, 0.026), 4, _SKIN))
    features.paint(rounded(-0.022, 0.022, 1.514, 1.524), _LIPS)
    if level == Level.NEAR:
        bridge, tip = (0.098, 0, 1.598), (0.122, 0, 1.55)
        left, right = (0.096, 0.018, 1.543), (0.096, -0.018, 1.543)
        nose = np.array([(bridge, tip, left), (bridge, right, tip), (tip, right, left)])
        found.append(coated(nose, _SKIN))
    return Mesh.joined([*features.decals, *found])


def _hair(hair: Hair, sides: int, level: Level) -> Mesh:
    """A shell from the crown down to a line that is high over the face, and low behind."""
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    side, back = {"bob": (1.5, 1.48), "long": (1.44, 1.33)}.get(hair, (1.6, 1.52))
    lowest = np.interp(np.cos(angles), (-0.7, 0.3, 0.68), (back, side, 1.638))
    shares = np.array(level.pick((0, 0.8, 1), (0, 0.55, 0.88, 1), (0, 0.3, 0.6, 0.82, 0.95, 1)))
    z = lowest + shares[:, None] * (1.7 - lowest)
    hang = 0.8 if back > 1.5 else 1.08
    fullness = np.interp(z, (1.5, 1.585, 1.64, 1.675, 1.692, 1.7), (hang, 1, 0.98, 0.76, 0.45, 0))
    fullness *= np.cos(np.pi / sides) ** -0.6
    x = 0.107 * fullness * np.cos(angles) - 0.25 * (1.52 - z).clip(0)
    grid = np.dstack([x, 0.086 * fullness * np.sin(angles), z])
    return _closed(grid, _CAP if hair == "cap" else _HAIR)


def torso(outfit: Outfit, level: Level) -> Mesh:
    waist, chest = (0.155, 0.172) if outfit.is_slight else (0.186, 0.192)
    hem = 0.86 if outfit.is_open else 0.93
    levels = np.array(
        [
            (hem, 0.0, 0.15, 0.202),
            (1.07, 0.012, 0.8 * waist, waist),
            (1.25, 0.01, 0.156, chest),
            (1.355, -0.012, 0.135, 0.205),
            (1.41, -0.018, 0.098, 0.186),
            (1.468, -0.012, 0.06, 0.062),
        ]
    )
    sides, rows = level.pick(4, 6, 12), level.pick([0, 3, 5], [0, 1, 2, 4, 5], list(range(6)))
    top = _closed(_upright(levels[rows], sides), _TOP)
    found = [top]
    if outfit.bag == "backpack":
        found.append(blob((-0.19, 0, 1.19), (0.09, 0.14, 0.2), max(sides - 2, 4), _CANVAS, 0.4))
    if level == Level.FAR:
        return Mesh.joined(found)
    seat = np.array([(0.79, 0, 0.03, 0.06), (0.85, -0.012, 0.12, 0.174), (0.96, 0, 0.12, 0.168)])
    found.append(_closed(_upright(seat, sides), _SEAT))
    front, back = Canvas(top, 0, 1), Canvas(top, 0, -1)
    if outfit.is_open:
        front.paint([(-0.055, 1.45), (0.055, 1.45), (0.025, 0.95), (-0.025, 0.95)], _SHIRT)
    elif level == Level.NEAR:
        front.paint([(-0.05, 1.46), (0.05, 1.46), (0, 1.385)], _SKIN)
    if outfit.bag == "backpack":
        for side in (1, -1):
            front.line([(side * 0.09, 1.44), (side * 0.125, 1.15)], 0.04, _CANVAS, 2)
    if outfit.bag == "shoulder":
        found.append(blob((-0.13, 0.15, 0.94), (0.075, 0.09, 0.11), sides - 2, _LEATHER, 0.55))
        for canvas in (front, back):
            canvas.line([(-0.1, 1.44), (0.15, 1.0)], 0.028, _LEATHER, 2)
    return Mesh.joined([*front.decals, *back.decals, *found])


def joint(start: Floats, end: Floats, bone: float, towards: tuple[float, float, float]) -> Floats:
    """A knee or an elbow, between two bones of equal length, bent `towards` a direction."""
    span = end - start
    aside = np.array(towards) - span * (span @ towards) / (span @ span)
    reach = np.sqrt(max(bone**2 - span @ span / 4, 0))
    return np.asarray(start + span / 2 + reach * aside / np.linalg.norm(aside))


def knee_of(hip: Floats, ankle: Floats) -> Floats:
    return joint(hip, ankle, 0.409, (1, 0.1, 0.2))


def _limb(joints: list[Floats], stations: Floats, sides: int, finishes: list[Finish]) -> Mesh:
    """Each station is how far it is along the joints, from 0 at the first, and two radii."""
    steps = np.arange(len(joints))
    path = np.column_stack([np.interp(stations[:, 0], steps, x) for x in np.transpose(joints)])
    return swept(path, stations[:, 1:], sides, *finishes)


def leg(hip: Floats, ankle: Floats, toes_down: float, legwear: Legwear, level: Level) -> Mesh:
    """`toes_down` is the foot's pitch, in radians."""
    is_bare = legwear in ("shorts", "skirt")
    hidden = 0.7 if legwear in ("skirt", "coat") else 1  # A full thigh would show through those.
    calf, cuff = (0.062, 0.038) if is_bare else (0.082, 0.066)
    stations = np.array(
        [
            (0, 0.122 * hidden, 0.1 * hidden),
            (0.35, 0.114 * hidden, 0.096 * hidden),
            (0.8, 0.09, 0.08),
            (1, calf, calf - 0.004),
            (1.3, calf + 0.003, calf - 0.003),
            (1.75, cuff + 0.003, cuff),
            (2, cuff, cuff - 0.003),
        ]
    )[level.pick([0, 3, 6], [0, 2, 4, 6], list(range(7)))]
    finishes = [_SKIN if is_bare and along >= 0.8 else _TROUSERS for along in stations[:-1, 0]]
    sides = level.pick(3, 5, 8)
    limb = _limb([hip, knee_of(hip, ankle), ankle], stations, sides, finishes)
    last = np.array(
        [
            (-0.066, -0.04, 0.0, 0.0),
            (-0.055, -0.032, 0.04, 0.034),
            (0.03, -0.028, 0.045, 0.042),
            (0.12, -0.048, 0.025, 0.044),
            (0.172, -0.056, 0.0, 0.0),
        ]
    )[level.pick([1, 4], [0, 1, 3, 4], list(range(5)))]
    path, finish = np.insert(last[:, :2], 1, 0, axis=1), _SHIRT if legwear == "shorts" else _DARK
    shoe = swept(path, last[:, 2:], level.pick(3, 4, 6), finish)
    return Mesh.joined([limb, moved(shoe, ankle, rotation_from_rpy(0, toes_down, 0))])


def skirt(knees: Floats, legwear: Legwear, level: Level) -> Mesh:
    """Or a coat's tails. Its hem takes in both of the (2, 3) knees."""
    back, front = knees[:, 0].min() - 0.1, knees[:, 0].max() + 0.1
    hem = (knees[:, 2].mean() + 0.03, (back + front) / 2, max((front - back) / 2, 0.15), 0.218)
    levels = np.array([hem, (0.86, 0, 0.152, 0.2), (1.0, 0, 0.115, 0.16)])
    grid = _upright(levels[:: level.pick(2, 1, 1)], level.pick(4, 6, 12))
    return _closed(grid, _TOP if legwear == "coat" else _SEAT)


def phone(hand: Floats) -> Mesh:
    return blob(np.add(hand, (0.02, -0.02, 0.04)), (0.03, 0.036, 0.06), 4, _DARK, 0.6)


def arm(shoulder: Floats, elbow: Floats, wrist: Floats, has_sleeves: bool, level: Level) -> Mesh:
    """A left one, with its hand."""
    cloth = 0.016 * has_sleeves
    stations = np.array(
        [
            (0, 0.0, 0.0),
            (0.5, 0.046, 0.04),
            (1.12, 0.064, 0.054),
            (1.55, 0.058, 0.05),
            (2, 0.041 + cloth, 0.035 + cloth),
            (2.35, 0.04 + cloth, 0.034 + cloth),
            (3, 0.025 + cloth, 0.02 + cloth),
            (3.4, 0.042, 0.018),
            (3.8, 0.033, 0.014),
            (4, 0.0, 0.0),
        ]
    )[level.pick([1, 4, 8], [0, 2, 3, 4, 6, 7, 9], list(range(10)))]
    cuff = 3 if has_sleeves else 1.55
    finishes = [_SLEEVE if along < cuff else _SKIN for along in stations[:-1, 0]]
    cap = shoulder + 0.13 * (shoulder - elbow) - (0, 0.035, 0)
    joints = [cap, shoulder, elbow, wrist, wrist + 0.66 * (wrist - elbow)]
    return _limb(joints, stations, level.pick(3, 4, 7), finishes)
