"""One sheet with the faces of all road signs and the lenses of signals."""

from collections.abc import Sequence

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.scene.painting.brushes import Panel, Tint, strokes, unlit

SIGN_CELLS = (4, 8)
LIMITS_KMH, LIMITS_MPH = (
    (10, 20, 30, 40, 50, 60, 70, 80, 100),
    (5, 10, 15, 20, 25, 30, 35, 45, 55, 65),
)
FACES = (
    "stop", "tomare", "give_way", "yield", "jokou", "crossing", "crossing_ahead",
    "lens", "standing", "walking", "hand", "drinks",
    *(f"{limit} km/h" for limit in LIMITS_KMH), *(f"{limit} mph" for limit in LIMITS_MPH),
)  # fmt: skip


def polygon(sides: int, turn: float = 0.5) -> Floats:
    """(sides, 2) on the unit circle, the first `turn` of a side round from the right."""
    angles = (np.arange(sides) + turn) * 2 * np.pi / sides
    return np.column_stack([np.cos(angles), np.sin(angles)])


DISC, OCTAGON, DIAMOND, SQUARE = polygon(14), polygon(8), polygon(4, 0), polygon(4) * 2**0.5
TRIANGLE = np.array([(-1, 0.87), (0, -0.87), (1, 0.87)])
"""Like the others, an outline within a face, which reaches from -1 to 1 with y upwards."""

_SIZE = 128
_RED, _BLUE, _YELLOW = (0.78, 0.1, 0.12), (0.08, 0.28, 0.66), (0.96, 0.76, 0.1)
_WHITE, _BLACK = 0.95, 0.08
_WALKER = (
    [(0.02, 0.36), (0, -0.1), (0.2, -0.36), (0.28, -0.7)],
    [(0, -0.1), (-0.16, -0.42), (-0.36, -0.66)],
    [(-0.32, -0.02), (-0.22, 0.22), (0.02, 0.34), (0.18, 0.12), (0.36, 0.02)],
)
_STANDER = (
    [(-0.1, -0.72), (-0.08, 0.34), (-0.24, 0.3), (-0.27, -0.14)],
    [(0.1, -0.72), (0.08, 0.34), (0.24, 0.3), (0.27, -0.14)],
)
_HAND = (
    *([(0.8 * x, -0.6), (x, 0.62 - abs(x))] for x in (-0.3, -0.1, 0.1, 0.3)),
    [(0.2, -0.5), (0.56, -0.05)],
)


class _Face:
    def __init__(self, image: Floats) -> None:
        self._colours, self.panel = image[..., :3], Panel(image, 2, 2)
        along = (np.arange(_SIZE) + 0.5) * 2 / _SIZE - 1
        self.x, self.y = np.meshgrid(along, -along)

    def paint(self, cover: Floats | float, tint: Tint) -> None:
        self._colours += np.asarray(cover)[..., None] * (np.array(tint) - self._colours)

    def bands(self, outline: Floats, *layers: tuple[float, Tint]) -> None:
        """Each tint lies that far inside the outline. The first fills the whole face."""
        self.paint(1.0, layers[0][1])
        for inset, tint in layers[1:]:
            inner = shapely.Polygon(outline).buffer(-inset, join_style="mitre")
            self.paint(1.0 * shapely.contains_xy(inner, self.x, self.y), tint)

    def write(self, text: str, half_width: float, bottom: float, top: float, tint: Tint) -> None:
        self.panel.write((1 - half_width, 1 + half_width, 1 + bottom, 1 + top), text, tint)

    def lines(
        self, lines: Sequence[Sequence[tuple[float, float]]], size: float, tint: Tint
    ) -> None:
        texels = [(np.multiply(line, (size, -size)) + 1) * _SIZE / 2 for line in lines]
        self.paint(strokes((_SIZE, _SIZE), texels, 12 * size), tint)

    def person(
        self, limbs: Sequence[Sequence[tuple[float, float]]], size: float, tint: Tint
    ) -> None:
        self.lines(limbs, size, tint)
        self.paint(1.0 * (np.hypot(self.x, self.y - 0.6 * size) < 0.15 * size), tint)


def signs() -> Floats:
    sheet = unlit(np.zeros(np.multiply(SIGN_CELLS, _SIZE)))
    cells = [
        cell for row in np.split(sheet, SIGN_CELLS[0]) for cell in np.split(row, SIGN_CELLS[1], 1)
    ]
    faces = dict(zip(FACES, map(_Face, cells), strict=False))
    _priorities(faces)
    _limits(faces)
    _lenses(faces)
    crossing = faces["crossing"]
    crossing.bands(SQUARE, (0, _WHITE), (0.06, _BLUE))
    crossing.paint(
        1.0 * (2 * np.abs(crossing.x) < 0.85 - crossing.y) * (crossing.y > -0.75), _WHITE
    )
    crossing.person(_WALKER, 0.7, _BLACK)
    faces["crossing_ahead"].bands(DIAMOND, (0, _YELLOW), (0.03, _BLACK), (0.07, _YELLOW))
    faces["crossing_ahead"].person(_WALKER, 0.8, _BLACK)
    _drinks(faces["drinks"])
    return sheet


def _priorities(faces: dict[str, _Face]) -> None:
    faces["stop"].bands(OCTAGON, (0, _WHITE), (0.06, _RED))
    faces["stop"].write("STOP", 0.74, -0.3, 0.3, _WHITE)
    faces["tomare"].bands(TRIANGLE, (0, _WHITE), (0.05, _RED))
    faces["tomare"].write("止まれ", 0.58, 0.26, 0.72, _WHITE)
    faces["tomare"].write("STOP", 0.34, -0.02, 0.18, _WHITE)
    for name in ("give_way", "yield", "jokou"):
        faces[name].bands(TRIANGLE, (0, _WHITE), (0.02, _RED), (0.19, _WHITE))
    faces["yield"].write("YIELD", 0.42, 0.3, 0.56, _RED)
    faces["jokou"].write("SLOW", 0.42, 0.3, 0.56, _BLUE)


def _limits(faces: dict[str, _Face]) -> None:
    for limit in LIMITS_KMH:
        face = faces[f"{limit} km/h"]
        face.bands(polygon(48), (0, _RED), (0.24, _WHITE))
        face.write(str(limit), 0.52 + 0.08 * (limit > 99), -0.38, 0.38, (0.06, 0.1, 0.24))
    for limit in LIMITS_MPH:
        face = faces[f"{limit} mph"]
        face.bands(SQUARE, (0, _WHITE), (0.04, _BLACK), (0.09, _WHITE))
        face.write("SPEED", 0.7, 0.52, 0.78, _BLACK)
        face.write("LIMIT", 0.6, 0.16, 0.42, _BLACK)
        face.write(str(limit), 0.32 * len(str(limit)), -0.76, 0.0, _BLACK)


def _lenses(faces: dict[str, _Face]) -> None:
    """Greys, which a bulb's colour tints."""
    lens = faces["lens"]
    radius = np.hypot(lens.x, lens.y)
    diodes = 0.5 + 0.5 * np.cos(26 * lens.x) * np.cos(26 * lens.y)
    lens.paint(np.clip(1.05 - 0.3 * radius**4 - 0.15 * diodes * radius, 0, 1), 1.0)
    for name in ("standing", "walking", "hand"):
        faces[name].paint(1.0, 0.42)
    faces["standing"].person(_STANDER, 1.1, 1.0)
    faces["walking"].person(_WALKER, 1.1, 1.0)
    faces["hand"].lines(_HAND, 1.15, 1.0)


def _drinks(face: _Face) -> None:
    """The front of a vending machine."""
    face.paint(1.0, 0.9)
    face.panel.fill((0.12, 1.88, 0.95, 1.9), 0.75, 1.0)
    for row, column in np.ndindex(3, 8):
        x, z = 0.2 + 0.205 * column, 1.02 + 0.29 * row
        can = (_RED, _BLUE, _YELLOW, (0.2, 0.5, 0.25), 0.2)[(3 * row + column * column) % 5]
        face.panel.fill((x, x + 0.13, z, z + 0.18), can, 0.5)
    face.panel.fill((0.3, 1.5, 0.15, 0.33), 0.12)
    face.panel.fill((1.45, 1.75, 0.6, 0.85), 0.3)
