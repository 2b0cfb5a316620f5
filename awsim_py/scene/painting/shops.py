"""What a street shows at eye level: shop windows, their signs and awnings, and doors."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.scene.painting.brushes import Panel, grown, noise, unlit
from awsim_py.scene.texture_names import Texture

SHOP_CELLS, DOOR_CELLS, FASCIA_CELLS = (2, 4), (1, 4), (16, 1)
"""Rows and columns."""
SHOP_M = (5.0, 2.9)
LATIN_NAMES = (
    "BAKERY", "CAFE ROMA", "MARKET", "PHARMACY", "BOOKS", "PIZZERIA", "OPTICS", "FLOWERS", "HOTEL",
    "CITY BANK", "BISTRO",
)  # fmt: skip
_NAMES = (*LATIN_NAMES, "ホテル", "カフェ", "ラーメン", "クスリ", "テラス")
BOARDS = (
    (0.6, 0.12, 0.12),
    (0.92, 0.9, 0.84),
    (0.1, 0.32, 0.22),
    (0.12, 0.2, 0.42),
    (0.14, 0.14, 0.15),
    (0.88, 0.7, 0.2),
    (0.36, 0.22, 0.16),
)
_FRAMES = (0.16, 0.7, (0.3, 0.2, 0.14), 0.88, (0.14, 0.24, 0.2), 0.25, 0.6, 0.45)


def shops(rng: np.random.Generator) -> dict[Texture, Floats]:
    fronts, doors, fascias = (
        unlit(np.zeros(shape)) for shape in ((512, 1024), (128, 256), (512, 256))
    )
    *open_shops, shut = Panel.grid(fronts, SHOP_CELLS, *SHOP_M)
    for number, front in enumerate(open_shops):
        _shop(front, number, rng)
    shut.fill((0, 5, 0, 2.9), 0.4)
    shut.fill(shutter := (0.12, 4.88, 0, 2.7), (0.7, 0.7, 0.68))
    shut[shutter][::8] *= 0.65
    fronts[..., :3] += 0.012 * noise(rng, (512, 1024), 1.4)[..., None]
    for number, door in enumerate(Panel.grid(doors, DOOR_CELLS, 1.3, 2.5)):
        _door(door, np.array(BOARDS[(6, 2, 4, 0)[number]]))
    for number, board in enumerate(Panel.grid(fascias, FASCIA_CELLS, 5.0, 0.7)):
        colour, name = BOARDS[number % len(BOARDS)], _NAMES[number]
        board.fill((0, 5, 0, 0.7), colour)
        half = len(name) * (0.22 if name.isascii() else 0.36)
        board.write((2.5 - half, 2.5 + half, 0.13, 0.57), name, 0.15 if sum(colour) > 1.5 else 0.96)
    stripes = np.tile(np.repeat([1.0, 0.72], 8), (16, 1))
    return {
        Texture.SHOPS: fronts,
        Texture.DOORS: doors,
        Texture.FASCIAS: fascias,
        Texture.STRIPES: unlit(stripes),
    }


def _shop(front: Panel, number: int, rng: np.random.Generator) -> None:
    frame, glass = _FRAMES[number], (0.1, 4.9, 0.08, 2.8)
    front.fill((0, 5, 0, 2.9), frame)
    front.fill(glass, np.multiply((0.24, 0.21, 0.18), rng.uniform(0.6, 1.4)), 0.6)
    front.shade(glass, 0.6, 1.2)
    for x in np.arange(0.5, 4.6, 0.9):
        front.fill((x, x + 0.35, 2.5, 2.54), (0.9, 0.86, 0.72), 1.0)
    interior = _INTERIORS[number]
    interior(front, rng)
    pane = front[glass][..., :3]
    skyline = np.repeat(rng.uniform(0.1, 0.5, 9), 32)[: pane.shape[1]]
    shows_sky = np.linspace(0, 1, len(pane))[:, None] < skyline
    # By day the street is far brighter than the shop, so its mirror image veils what is inside.
    pane += (0.3 + 0.16 * shows_sky[..., None]) * ((0.48, 0.54, 0.6) - pane)
    door = (0.1, 1.95, 3.8)[number % 3]
    for left, right in ((0.1, door), (door + 1.1, 4.9)):
        if right - left > 1:
            front.fill((left, right, 0, 0.42), frame)
            front.fill(((left + right) / 2, (left + right) / 2 + 0.05, 0, 2.8), frame)
        if right - left > 2 and interior is _shelves:
            front.fill(poster := (left + 0.2, left + 1.2, 1.5, 2.05), 0.82, 0.3)
            front.write(grown(poster, -0.12), "SALE", BOARDS[0])
    for x in (door, door + 1.03):
        front.fill((x, x + 0.08, 0, 2.8), frame)
    front.fill((0.1, 4.9, 2.2, 2.26), frame)
    front.fill((door + 0.88, door + 0.92, 0.9, 1.35), 0.85)
    front.shade((0, 5, 2.6, 2.9), 0.55, 1)


def _shelves(front: Panel, rng: np.random.Generator) -> None:
    """Like goods stand together, in rows."""
    for z in (0.55, 1.0, 1.45):
        front.fill((0.1, 4.9, z - 0.04, z), 0.42, 0.35)
        for left in np.arange(0.2, 4.2, 0.95):
            goods = rng.uniform(0.25, 0.5) + rng.uniform(-0.08, 0.12, 3) * (1.3, 0.8, 0.8)
            width, height, glow = rng.uniform((0.09, 0.12, 0.4), (0.2, 0.28, 1))
            for x in np.arange(left, left + 0.8 - width, width + 0.03):
                front.fill((x, x + width, z, z + height), goods, glow)


def _tables(front: Panel, rng: np.random.Generator) -> None:
    front.fill((0.1, 4.9, 1.1, 2.2), np.multiply((0.4, 0.32, 0.24), rng.uniform(0.8, 1.2)), 0.75)
    for x in np.arange(0.45, 4.2, 1.5):
        front.fill((x, x + 0.9, 0.72, 0.78), (0.6, 0.52, 0.4), 0.6)
        front.fill((x + 0.42, x + 0.48, 0.1, 0.72), 0.1, 0.2)
        front.fill((x + 0.44, x + 0.46, 1.9, 2.8), 0.1, 0.2)
        front.fill((x + 0.33, x + 0.57, 1.8, 1.92), (0.9, 0.8, 0.56), 1.0)


def _frosted_band(front: Panel, rng: np.random.Generator) -> None:
    front.fill((0.1, 4.9, 0.85, 1.5), rng.uniform(0.58, 0.72), 0.7)
    front.fill((0.1, 4.9, 1.54, 1.6), BOARDS[rng.integers(len(BOARDS))], 0.4)


def _blinds(front: Panel, rng: np.random.Generator) -> None:
    front.fill(slats := (0.1, 4.9, rng.uniform(1.2, 1.7), 2.8), (0.62, 0.6, 0.54), 0.55)
    front[slats][::4] *= 0.75


_INTERIORS = (_shelves, _tables, _frosted_band, _tables, _blinds, _shelves, _frosted_band)


def _door(door: Panel, colour: Floats) -> None:
    door.fill((0, 1.3, 0, 2.5), 0.86)
    door.fill((0.12, 1.18, 0.1, 2.4), colour)
    door.fill((0.18, 1.12, 2.1, 2.34), (0.2, 0.25, 0.3), 0.8)
    for x in (0.24, 0.7):
        door.shade((x, x + 0.36, 0.3, 0.95), 0.7, 0.9)
        door.fill((x, x + 0.36, 1.15, 1.92), (0.22, 0.27, 0.32), 0.5)
    door.fill((1.06, 1.12, 1.0, 1.12), 0.85)
    door.shade((0.12, 1.18, 2.25, 2.4), 0.5, 1)
