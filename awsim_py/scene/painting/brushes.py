"""Noise, strokes, lettering and rectangles, which all the textures are drawn with."""

from collections.abc import Iterable, Sequence

import numpy as np
import scipy
from PIL import Image, ImageDraw, ImageFont

from awsim_py.core.arrays import Floats

Shape = tuple[int, int]
Tint = float | Sequence[float] | Floats
Rectangle = tuple[float, float, float, float]
"""Left, right, bottom and top."""

# Each stroke is a run of x and y digits, on a grid of 0 to 8 from the top left.
_GLYPHS = {
    "止": "4048 4373 1318 0888",
    "ま": "1272 1474 404738171636567788",
    "れ": "2028 02320626526162677887",
    "ホ": "0282 404838 2407 6487",
    "テ": "1171 0383 43463818",
    "ル": "21251708 51587785",
    "カ": "0272766858 40342618",
    "フ": "1171745628",
    "ェ": "2464 4447 1777",
    "ラ": "1171 0383755728",
    "ー": "0484",
    "メ": "70644618 2377",
    "ン": "1132 18577582",
    "ク": "302204 2272655728",
    "ス": "1171544618 5588",
    "リ": "2125 61655738",
    "S": "816020010324648587682807",
    "T": "0080 4048",
    "O": "206081876828070120",
    "P": "08006081836404",
}


def glyph(character: str) -> list[Floats]:
    """(n, 2) strokes within the unit square, from its top left."""
    return [np.array([*map(int, run)]).reshape(-1, 2) / 8 for run in _GLYPHS[character].split()]


def noise(rng: np.random.Generator, shape: Shape, smoothness: float, widest: int = 128) -> Floats:
    """It repeats. Unit variance, with an amplitude of frequency to the power of -smoothness."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    spectrum = scipy.fft.rfft2(rng.standard_normal(shape, np.float32))
    spectrum *= np.maximum(frequency, 1 / widest) ** -smoothness * (frequency > 0)
    field = scipy.fft.irfft2(spectrum)
    return np.asarray(field / field.std())


def strokes(shape: Shape, lines: Iterable[Floats], width: float) -> Floats:
    """How much of each texel (n, 2) lines of x and y cover."""
    image = Image.new("L", (2 * shape[1], 2 * shape[0]))
    pen = ImageDraw.Draw(image)
    for line in lines:
        pen.line((2 * line).ravel().tolist(), 255, round(2 * width), "curve")
    return np.asarray(image.reduce(2), np.float32) / 255


def lettering(shape: Shape, text: str) -> Floats:
    """How much of each texel a line of text covers, when it is stretched to fill them."""
    if not text.isascii():
        size = np.array([shape[1] / len(text), shape[0]])
        lines = [
            (0.8 * stroke + (place + 0.1, 0.1)) * size
            for place, character in enumerate(text)
            for stroke in glyph(character)
        ]
        return strokes(shape, lines, 0.14 * size.min())
    image = Image.new("L", (64 * len(text) + 16, 96))
    ImageDraw.Draw(image).text((8, 8), text, 255, ImageFont.load_default(64), stroke_width=2)
    fitted = image.crop(image.getbbox()).resize(shape[::-1], Image.Resampling.BILINEAR)
    return np.asarray(fitted, np.float32) / 255


def unlit(tint: Floats) -> Floats:
    """An image from (height, width) greys or (height, width, 3) colours."""
    image = np.zeros((*tint.shape[:2], 4), np.float32)
    image[..., :3] = tint.reshape(*tint.shape[:2], -1)
    return image


class Panel:
    """A part of an image, which is drawn on in metres from its bottom left."""

    def __init__(self, image: Floats, width_m: float, height_m: float) -> None:
        self._image, self._height_m = image, height_m
        self._across, self._down = image.shape[1] / width_m, image.shape[0] / height_m

    @classmethod
    def grid(cls, image: Floats, cells: Shape, width_m: float, height_m: float) -> list["Panel"]:
        """Row by row."""
        rows = np.split(image, cells[0])
        return [cls(cell, width_m, height_m) for row in rows for cell in np.split(row, cells[1], 1)]

    def __getitem__(self, place: Rectangle) -> Floats:
        """At least one texel, if it starts within the panel."""
        left, right = (max(round(x * self._across), 0) for x in place[:2])
        bottom, top = (max(round((self._height_m - y) * self._down), 0) for y in place[2:])
        return self._image[top : max(bottom, top + 1), left : max(right, left + 1)]

    def fill(self, place: Rectangle, tint: Tint, glow: float = 0.0) -> None:
        part = self[place]
        part[..., :3], part[..., 3] = tint, glow

    def shade(self, place: Rectangle, top: float, bottom: float | None = None) -> None:
        """Multiply it by a factor, which may change from its top to its bottom."""
        part = self[place]
        part[..., :3] *= np.linspace(top, bottom or top, len(part))[:, None, None]

    def write(self, place: Rectangle, text: str, tint: Tint) -> None:
        part = self[place][..., :3]
        part += lettering((len(part), part.shape[1]), text)[..., None] * (np.array(tint) - part)


def grown(place: Rectangle, by: float) -> Rectangle:
    left, right, bottom, top = place
    return left - by, right + by, bottom - by, top + by
