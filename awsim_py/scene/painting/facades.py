"""Walls with their windows. A building's own colour tints them."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.scene.painting.brushes import Panel, Rectangle, Tint, grown, noise, unlit
from awsim_py.scene.painting.paving import courses
from awsim_py.scene.texture_names import BAYS, Texture

BAY_M, STOREY_M = 3.0, 3.1
BRICK_RED = (0.62, 0.4, 0.33)

_SHAPE = (512, 512)
_ROOM, _SKY = np.array([0.13, 0.14, 0.15]), np.array([0.6, 0.71, 0.82])


class _Windows(NamedTuple):
    place: Rectangle
    frame: Tint
    panes: int
    has_transom: bool
    mirrors: float
    """How much of the sky they show, at most."""
    lit_share: float


_WINDOWS = {
    Texture.HOUSE: _Windows((0.95, 2.05, 0.95, 2.35), 0.97, 2, False, 0.45, 0.35),
    Texture.FLATS: _Windows((0.45, 2.55, 0.2, 2.4), 0.62, 2, False, 0.35, 0.4),
    Texture.OFFICES: _Windows((0.16, 2.84, 0.85, 2.6), 0.62, 3, False, 0.85, 0.3),
    Texture.CURTAIN_WALL: _Windows((0.0, 3.0, 0.7, 3.1), 0.42, 2, False, 0.95, 0.22),
    Texture.BRICK: _Windows((0.9, 2.1, 0.8, 2.55), 0.92, 2, True, 0.45, 0.35),
    Texture.STUCCO: _Windows((0.9, 2.1, 0.75, 2.5), 0.98, 2, True, 0.5, 0.35),
    Texture.TILED: _Windows((0.6, 2.4, 1.0, 2.3), 0.7, 2, False, 0.55, 0.35),
    Texture.SIDING: _Windows((1.0, 2.0, 0.9, 2.35), 1.0, 1, True, 0.45, 0.35),
}


def facades(rng: np.random.Generator) -> dict[Texture, Floats]:
    runs = noise(rng, (32, _SHAPE[1]), 0.9).repeat(16, axis=0)
    runs = np.mean([np.roll(runs, shift, axis=0) for shift in range(0, 32, 2)], axis=0)
    plaster = 0.9 + 0.012 * noise(rng, _SHAPE, 0.2) + 0.016 * (noise(rng, _SHAPE, 1.3) + runs)
    bricks = courses(rng, _SHAPE, (4, 8), 0.09, 0)[..., None] * BRICK_RED
    bricks[::4] = 0.5 * bricks[::4] + (0.33, 0.31, 0.28)
    walls = {
        Texture.BRICK: bricks * plaster[..., None] / 0.9,
        Texture.TILED: plaster * courses(rng, _SHAPE, (4, 8), 0.03, 0.07),
        Texture.SIDING: plaster * (1.04 - 0.24 * (np.arange(_SHAPE[0])[:, None] % 8 == 0)),
        Texture.OFFICES: plaster * courses(rng, _SHAPE, (32, 64), 0.02, 0.14),
    }
    images = {name: unlit(walls.get(name, plaster)) for name in _WINDOWS}
    for name, image in images.items():
        for bay in Panel.grid(image, (BAYS, BAYS), BAY_M, STOREY_M):
            _surround(bay, name, rng)
            _window(bay, _WINDOWS[name], rng)
            _in_front(bay, name, rng)
    return images


def _window(bay: Panel, style: _Windows, rng: np.random.Generator) -> None:
    bay.fill(style.place, style.frame)
    left, right, bottom, top = glass = grown(style.place, -0.06)
    glow = (rng.random() < style.lit_share) * rng.uniform(0.5, 0.95)
    bay.fill(glass, _ROOM * rng.uniform(0.6, 1.6), 0.8 * glow)
    cloth = np.multiply((0.66, 0.64, 0.58), rng.uniform(0.6, 1.1))
    drawn, dressing = rng.uniform(0.15, 0.45), rng.random()
    if dressing < 0.3:
        bay.fill((left, right, top - 2 * drawn * (top - bottom), top), cloth, glow)
    elif dressing < 0.7 and style.mirrors < 0.6:
        for start in (left, right - drawn * (right - left)):
            curtain = (start, start + drawn * (right - left), bottom, top)
            bay.fill(curtain, cloth, glow)
            bay[curtain][:, ::3] *= 0.8
    pane = bay[glass][..., :3]
    sky = style.mirrors * rng.uniform(0.55, 1) * np.linspace(1, 0.45, len(pane))[:, None, None]
    pane += sky * (_SKY - pane)
    for x in np.linspace(left, right, style.panes + 1)[1:-1]:
        bay.fill((x - 0.03, x + 0.03, bottom, top), style.frame)
    if style.has_transom:
        bay.fill((left, right, top - 0.55, top - 0.49), style.frame)
    # The shadows of the reveal set it back in the wall.
    left, right, bottom, top = style.place
    bay.shade((left, right, top - 0.2, top), 0.4, 0.9)
    bay.shade((left, left + 0.05, bottom, top), 0.6)


def _surround(bay: Panel, name: Texture, rng: np.random.Generator) -> None:
    left, right, bottom, top = place = _WINDOWS[name].place

    def ledge(left: float, right: float, z: float, thickness: float, tint: Tint) -> None:
        bay.fill((left, right, z, z + thickness), tint)
        bay.shade((left, right, z - 0.1, z), 0.55, 0.95)

    if name == Texture.CURTAIN_WALL:
        bay.fill((0.03, 2.97, 0.03, bottom), _SKY * rng.uniform(0.5, 0.58))
        return
    if name == Texture.FLATS:
        bay.shade((0.12, 2.88, 0.2, 2.95), 0.55, 0.9)
        return
    bay.shade((left, right, bottom - 0.7, bottom), rng.uniform(0.86, 0.98), 1)
    if name in (Texture.STUCCO, Texture.SIDING):
        bay.shade(grown(place, 0.17), 0.8)
        bay.fill(grown(place, 0.14), 1.0)
    if name == Texture.STUCCO:
        ledge(left - 0.28, right + 0.28, top + 0.24, 0.1, 1.0)
        ledge(0, BAY_M, 0.12, 0.12, 0.98)
    if name == Texture.BRICK:
        bay.fill((left - 0.12, right + 0.12, top, top + 0.22), (0.76, 0.72, 0.64))
    if name == Texture.HOUSE:
        for start in (left - 0.52, right + 0.02):
            bay.fill(shutter := (start, start + 0.5, bottom, top), (0.36, 0.38, 0.34))
            bay[grown(shutter, -0.06)][::3] *= 0.65
    ledge(left - 0.1, right + 0.1, bottom - 0.08, 0.08, 0.85)


def _in_front(bay: Panel, name: Texture, rng: np.random.Generator) -> None:
    if name == Texture.FLATS:
        bay[0.12, 2.88, 0.2, 1.2][:, ::4] = (0.8, 0.8, 0.8, 0)
        bay.fill((0.12, 2.88, 1.17, 1.24), 0.85)
        bay.fill((0.12, 2.88, 0.2, 0.6), 0.92)
    if name == Texture.TILED and rng.random() < 0.35:  # An air conditioner.
        bay.shade((1.6, 2.45, 0.12, 0.7), 0.55)
        bay.fill((1.6, 2.4, 0.25, 0.8), 0.95)
        bay.fill((1.68, 2.1, 0.32, 0.73), 0.5)
