"""Asphalt with its wear, paint, kerbstones and the stones of pavements and walls."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.scene.painting.brushes import Panel, Shape, grown, noise, strokes, unlit
from awsim_py.scene.texture_names import Texture

LANE_WIDTH_M, LANE_LENGTH_M = 3.5, 72.0
"""The texture LANE has two of these side by side."""
ASPHALT_M = 16.0
KERB_M = 8.0


def paving(rng: np.random.Generator) -> dict[Texture, Floats]:
    small = (256, 256)
    fine, patchy = noise(rng, small, 0.2), noise(rng, small, 1.1)
    chipped = np.clip(0.8 * noise(rng, small, 0.55) + 0.6 * patchy.T - 0.9, 0, 1)
    kerb = 0.86 * courses(rng, (32, 512), (32, 64), 0.05, 0.45) + 0.03 * noise(rng, (32, 512), 0.7)
    slabs = 0.86 * courses(rng, (512, 512), (32, 32), 0.03, 0.26)
    grime = 0.018 * noise(rng, (512, 512), 0.2) + 0.028 * noise(rng, (512, 512), 1.3)
    tints = {
        Texture.ASPHALT: _open_asphalt(rng),
        Texture.WORN_PAINT: 0.92 + 0.02 * fine + 0.025 * patchy - 0.42 * chipped,
        Texture.KERB: kerb,
        Texture.SLABS: slabs + grime,
        Texture.SETTS: 0.86 * courses(rng, (512, 512), (8, 16), 0.06, 0.2) + grime.T,
        Texture.CONCRETE: 0.9 + 0.018 * fine + 0.025 * patchy,
        Texture.MASONRY: 0.88 * courses(rng, small, (16, 32), 0.04, 0.25) + 0.035 * patchy,
        Texture.TILES: (0.95 - 0.25 * (np.arange(256)[:, None] % 8 / 8) ** 2)
        * (courses(rng, small, (8, 8), 0.05, 0.1) + 0.04 * patchy),
    }
    return {name: unlit(tint) for name, tint in tints.items()} | {Texture.LANE: _lane(rng)}


def courses(
    rng: np.random.Generator, shape: Shape, stone: Shape, variety: float, joint: float
) -> Floats:
    """Stones of about 1 in a running bond, with joints that are darker by `joint`."""
    row, column = np.indices(shape)
    column = (column + row // stone[0] % 2 * (stone[1] // 2)) % shape[1]
    shades = rng.normal(1, variety, np.floor_divide(shape, stone))
    is_joint = (row % stone[0] == 0) | (column % stone[1] == 0)
    return np.asarray(np.where(is_joint, 1 - joint, shades[row // stone[0], column // stone[1]]))


def _aggregate(rng: np.random.Generator, shape: Shape) -> Floats:
    return 0.82 + 0.04 * noise(rng, shape, 0.15) + 0.03 * noise(rng, shape, 1.25, 256)


def _crack(rng: np.random.Generator, start: Floats, heading: float, texels: float) -> Floats:
    count = int(texels / 4)
    turns = heading + 0.4 * np.sin(rng.normal(0, 0.3, count).cumsum()) + rng.normal(0, 0.5, count)
    return np.asarray(start + 4 * np.column_stack([np.cos(turns), np.sin(turns)]).cumsum(axis=0))


def _open_asphalt(rng: np.random.Generator) -> Floats:
    shape = (512, 512)
    cracks = [
        _crack(rng, rng.uniform(110, 400, 2), rng.uniform(0, 7), rng.uniform(40, 130))
        for _ in range(7)
    ]
    return _aggregate(rng, shape) * (1 - 0.3 * strokes(shape, cracks, 1))


def _lane(rng: np.random.Generator) -> Floats:
    """They run down the image."""
    shape = (2048, 512)
    across = ((np.arange(shape[1]) + 0.5) * 2 / shape[1] % 1 - 0.5) * LANE_WIDTH_M
    strength = 1 + 0.3 * noise(rng, (shape[0], 2), 2, 1024)[:, :1]
    tracks = np.exp(-(((np.abs(across) - 0.8) / 0.3) ** 2))
    streaks = noise(rng, (16, shape[1]), 0.7).astype(np.float32)[:1]
    drips = np.exp(-((across / 0.25) ** 2)) * np.clip(noise(rng, shape, 1.1) - 0.9, 0, 1)
    tint = _aggregate(rng, shape) + 0.03 + strength * (0.008 * streaks - 0.085 * tracks)
    tint -= 0.12 * drips

    def cracks(count: int, heading: float, most: float) -> list[Floats]:
        starts = rng.uniform((10, 0), (shape[1] - 10, shape[0] - most), (count, 2))
        return [_crack(rng, start, heading, rng.uniform(0.3, 1) * most) for start in starts]

    tint *= 1 - 0.42 * strokes(shape, cracks(20, 0, 220) + cracks(20, np.pi / 2, 170), 1)
    tint *= 1 - 0.24 * strokes(shape, cracks(3, 0, 300) + cracks(4, np.pi / 2, 300), 2.5)
    image = unlit(tint)
    for number, lane in enumerate(Panel.grid(image, (1, 2), LANE_WIDTH_M, LANE_LENGTH_M)):
        for start in np.array([2, 26, 48]) + 11 * number:
            left, width, length = rng.uniform((0.1, 0.7, 1.2), (1.5, 1.9, 7))
            patch = (left, left + width, start, start + length)
            lane.shade(grown(patch, 0.035), 0.75)
            lane.shade(patch, rng.choice((0.82, 0.88, 1.1)) / 0.75)
        x, y = ((1.75, 17.0), (1.2, 52.0))[number]
        _manhole(lane[grown((x, x, y, y), 0.42)][..., :3])
    return image


def _manhole(part: Floats) -> None:
    y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in part.shape[:2]), indexing="ij")
    radius = np.hypot(x, y)
    studs = 0.56 + 0.12 * np.sign(np.sin(15 * x) * np.sin(15 * y))
    iron = np.select([radius > 0.84, radius > 0.76, radius > 0.66], [0.92, 0.3, 0.66], studs)
    part[radius < 1] = iron[radius < 1, None] * (1.04, 0.98, 0.9)
