"""Grass, leaves, needles, bark and far woods."""

import itertools

import numpy as np
from PIL import Image, ImageDraw

from awsim_py.core.arrays import Floats
from awsim_py.scene.painting.brushes import noise, unlit
from awsim_py.scene.texture_names import Texture

_SIZE = 256
_LEAF = np.array([-1, -0.3 + 0.55j, 0.4 + 0.45j, 1.1, 0.4 - 0.45j, -0.3 - 0.55j])


def plants(rng: np.random.Generator) -> dict[Texture, Floats]:
    small, large = (_SIZE, _SIZE), (512, 512)
    fine, patchy, broad = (noise(rng, large, smooth)[..., None] for smooth in (0.2, 1.0, 1.6))
    dry = np.clip(broad + 0.5 * patchy - 0.6, 0, 1.5)
    is_field = np.clip(3 * noise(rng, large, 2.2) - 1.5, 0, 1)[..., None]
    canopy = (0.6 + 0.1 * noise(rng, large, 1.2, 8))[..., None] + broad * (0.05, 0.035, 0.02)
    tints = {
        Texture.GRASS: (0.7 + 0.075 * fine + 0.04 * patchy) * (0.95, 0.96, 1)
        + dry * (0.13, 0.03, 0.07),
        Texture.LEAVES: _foliage(rng, 4200, (4.6, 4.6)),
        Texture.NEEDLES: _foliage(rng, 5200, (9, 1.8)),
        Texture.BARK: 0.78 + 0.13 * noise(rng, (32, _SIZE), 0.6) + 0.04 * noise(rng, small, 1)[:32],
        Texture.WOODS: canopy + is_field * ((0.98, 0.9, 0.74) + 0.02 * patchy - canopy),
    }
    return {name: unlit(tint) for name, tint in tints.items()}


def _foliage(rng: np.random.Generator, count: int, leaf: tuple[float, float]) -> Floats:
    """Leaves of a half-length and half-width in texels. The deeper ones are the darker."""
    image = Image.new("L", (_SIZE, _SIZE), 70)
    pen, clumps = ImageDraw.Draw(image), noise(rng, (_SIZE, _SIZE), 1.8, 48)
    places = rng.integers(_SIZE, size=(count, 2))
    shades = np.linspace(115, 240, count) + 26 * clumps[places[:, 1], places[:, 0]]
    turns = np.exp(2j * np.pi * rng.random((count, 1))) * rng.uniform(0.7, 1.2, (count, 1))
    outlines = (_LEAF.real * leaf[0] + 1j * _LEAF.imag * leaf[1]) * turns
    for place, outline, shade in zip(places.tolist(), outlines, shades.clip(0, 255), strict=True):
        wrapped = (
            [at] + [at + _SIZE] * (at < 12) + [at - _SIZE] * (at > _SIZE - 12) for at in place
        )
        for x, y in itertools.product(*wrapped):
            pen.polygon((outline + complex(x, y)).view(float).tolist(), int(shade))
    light = np.asarray(image, np.float32)[..., None] / 255
    return np.asarray(light ** np.array([1.15, 1.0, 0.95]))
