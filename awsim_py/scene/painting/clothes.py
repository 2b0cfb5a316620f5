"""Greys that go once round a body or a limb from its front or back, and repeat each metre along."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.scene.painting.brushes import noise, unlit
from awsim_py.scene.texture_names import Texture

_SHAPE = (256, 128)
_LEFT, _RIGHT = 0.25, 0.75
"""Of the way round. A left limb has its right side against the body."""


def clothes(rng: np.random.Generator) -> dict[Texture, Floats]:
    """Skylight is the same from all sides, so in the shade only these give a person any form."""
    strands = noise(rng, (4, _SHAPE[1]), 0.4)
    return {
        Texture.TORSO: unlit(_creases(rng) * _hidden(_LEFT, 0.07) * _hidden(_RIGHT, 0.07)),
        Texture.LIMB: unlit(_creases(rng) * _hidden(_RIGHT, 0.17)),
        Texture.HAIR: unlit(0.86 + 0.12 * strands),
    }


def _creases(rng: np.random.Generator) -> Floats:
    """Soft folds that slant both ways, each with a light ridge and a dark valley."""
    along, around = np.indices(_SHAPE) / np.array(_SHAPE)[:, None, None]
    grey = 0.95 + 0.012 * noise(rng, _SHAPE, 0.5)
    for slant, count in ((3, 7), (-4, 5), (1, 13)):
        phase = 2 * np.pi * (slant * around + count * along) + 1.4 * noise(rng, _SHAPE, 3, 96)
        depth = noise(rng, _SHAPE, 3, 96).clip(0, 1.3)
        grey += depth * (0.035 * np.sin(phase) - 0.15 * np.cos(phase / 2) ** 8)
    return np.asarray(grey)


def _hidden(middle: float, width: float) -> Floats:
    """The shade where a neighbouring part of the body hides much of the sky."""
    apart = (np.arange(_SHAPE[1]) / _SHAPE[1] - middle + 0.5) % 1 - 0.5
    return np.asarray(1 - 0.4 * np.exp(-((apart / width) ** 2)))
