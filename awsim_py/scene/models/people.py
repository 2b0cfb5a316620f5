"""Pedestrians, standing and through a stride. Those who dress alike share their limbs."""

import math

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models import anatomy
from awsim_py.scene.models.anatomy import ANKLE_M, HIP, SHOULDER, Legwear, Outfit
from awsim_py.scene.models.lofting import Level, labelled, mirrored
from awsim_py.scene.models.parts import Part, Shape

ADULTS = (
    Outfit(has_sleeves=False),
    Outfit(is_open=True, holds_phone=True),
    Outfit("skirt", "long", is_slight=True, bag="shoulder"),
    Outfit(bag="backpack"),
    Outfit(hair="long", has_sleeves=False, is_slight=True, holds_phone=True),
    Outfit("coat", is_open=True),
    Outfit("shorts", "cap", has_sleeves=False),
    Outfit("coat", "bob", is_slight=True, bag="shoulder"),
)
CHILDREN = (
    Outfit("shorts", has_sleeves=False, bag="backpack"),
    Outfit("skirt", "bob", has_sleeves=False, is_slight=True),
)

_SIZE = ACTOR_CLASSES[ActorKind.PEDESTRIAN].size
_STRIDE_M = 1.25
"""Two steps."""
_FRAMES = 12
_GAIT = np.array(
    [
        (0.0, 0.19, 0.092, -0.3),
        (0.1, 0.12, ANKLE_M, 0.0),
        (0.3, -0.08, ANKLE_M, 0.0),
        (0.42, -0.2, 0.1, 0.2),
        (0.5, -0.265, 0.145, 0.55),
        (0.6, -0.28, 0.21, 1.0),
        (0.7, -0.18, 0.215, 0.85),
        (0.8, -0.01, 0.135, 0.35),
        (0.9, 0.15, 0.095, -0.05),
    ]
)
"""From a heel's strike: the share of the stride, the ankle's x and z, and the foot's pitch."""
_AT_REST = np.array([(-0.05, 0.09, ANKLE_M), (0.11, 0.16, ANKLE_M + 0.005)])
"""The ankles, both as left ones. The first bears the weight."""
_ADULT, _CHILD = (1.08, 0.99), (1.36, 0.94)
"""The scale of the head, and of the height of the rest, where both are equally tall."""


def pedestrians(outfits: tuple[Outfit, ...], level: Level, is_child: bool = False) -> list[Shape]:
    head_scale, body_scale = _CHILD if is_child else _ADULT

    def part(*meshes: Mesh) -> Part:
        mesh = labelled(meshes, Label.PEDESTRIAN)
        mesh.triangles[..., 2] *= body_scale
        # The few sides of a far limb are fuller than the limb itself.
        half = np.array(_SIZE) / 2
        return Part(Mesh(mesh.triangles.clip(half * (-1, -1, 0), half * (1, 1, 2)), mesh.faces))

    legs = {
        legwear: [part(*pair) for pair in _legs(legwear, level)]
        for legwear in {outfit.legwear for outfit in outfits}
    }
    arms = {
        kind: [part(*pair) for pair in _arms(*kind, level)]
        for kind in {(outfit.has_sleeves, outfit.holds_phone) for outfit in outfits}
    }
    shapes = []
    for outfit in outfits:
        head = anatomy.head(outfit.hair, level)
        crown = np.array([0, 0, _SIZE[2]])
        grown = (head.triangles - crown) * head_scale + crown
        head = Mesh(grown / (1, 1, body_scale), head.faces)
        body = part(head, anatomy.torso(outfit, level))
        poses = zip(arms[outfit.has_sleeves, outfit.holds_phone], legs[outfit.legwear], strict=True)
        shapes.append(Shape([[body, *limbs] for limbs in poses], _SIZE, _STRIDE_M))
    return shapes


def _paired(standing: list[Mesh], walking: list[Mesh]) -> list[list[Mesh]]:
    """Left limbs, each with a right one that is half a stride behind."""
    pairs = [(left, walking[frame - _FRAMES // 2]) for frame, left in enumerate(walking)]
    return [[left, mirrored(right)] for left, right in [standing, *pairs]]


def _legs(legwear: Legwear, level: Level) -> list[list[Mesh]]:
    shares = np.arange(_FRAMES) / _FRAMES
    x, z, pitch = (np.interp(shares, _GAIT[:, 0], values, period=1) for values in _GAIT.T[1:])
    ankles = np.column_stack([x, np.full(_FRAMES, 0.088), z])
    poses = _paired(
        [anatomy.leg(HIP, ankle, 0, legwear, level) for ankle in _AT_REST],
        [anatomy.leg(HIP, *foot, legwear, level) for foot in zip(ankles, pitch, strict=True)],
    )
    if legwear in ("skirt", "coat"):
        feet = [tuple(_AT_REST), *zip(ankles, np.roll(ankles, _FRAMES // 2, 0), strict=True)]
        for pose, pair in zip(poses, feet, strict=True):
            knees = np.array([anatomy.knee_of(HIP, ankle) for ankle in pair])
            pose.insert(0, anatomy.skirt(knees, legwear, level))
    return poses


def _arms(has_sleeves: bool, holds_phone: bool, level: Level) -> list[list[Mesh]]:
    def swung(forward: float) -> Mesh:
        """From -1 to 1. The elbow bends more as the arm comes forward."""
        upper = 0.3 * forward - 0.08
        elbow = SHOULDER + _hanging(0.29, upper, 0.058)
        wrist = elbow + _hanging(0.245, upper + 0.36 + 0.12 * forward, 0.016)
        return anatomy.arm(SHOULDER, elbow, wrist, has_sleeves, level)

    swings = [-math.cos(math.tau * frame / _FRAMES) for frame in range(_FRAMES)]
    poses = _paired([swung(-0.2), swung(0.3)], list(map(swung, swings)))
    if holds_phone:
        elbow = SHOULDER + _hanging(0.29, -0.1, 0.058)
        wrist = elbow + _hanging(0.22, 1.9, -0.11)
        raised = anatomy.arm(SHOULDER, elbow, wrist, has_sleeves, level)
        right = mirrored(Mesh.joined([raised, anatomy.phone(wrist + 0.4 * (wrist - elbow))]))
        return [[left, right] for left, _ in poses]
    return poses


def _hanging(length: float, forward_rad: float, outward: float) -> Floats:
    return np.array([length * math.sin(forward_rad), outward, -length * math.cos(forward_rad)])
