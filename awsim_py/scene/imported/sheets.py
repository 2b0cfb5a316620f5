"""The images of a user's mesh as the renderer takes them: repeating, with sides of 2ⁿ texels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from awsim_py.core.arrays import Floats, Ints

_LARGEST = 1024
_SLACK = 0.01
"""Exporters leave UVs this far outside the image without meaning to."""


class Sheets:
    """Those of one file. Parts that use an image in the same way share its sheet."""

    def __init__(self, images: list[Ints]) -> None:
        """It adds to `images`, each (height, width, 4) uint8."""
        self._images = images
        self._numbers: dict[object, int] = {}

    def add(self, image: Any, uv: Floats, wraps: Sequence[str]) -> tuple[int, Floats]:
        """The sheet's index, and (..., 2) `uv` on it. Each wrap is repeat, mirror or clamp."""
        across, down = (_span(uv[..., axis], wrap) for axis, wrap in enumerate(wraps))
        if (key := (id(image), across, down, *wraps)) not in self._numbers:
            self._numbers[key] = len(self._images)
            self._images.append(_texels(image, (across, down), wraps))
        low, high = np.transpose([across, down])
        return self._numbers[key], (uv - low) / (high - low)


def _span(coordinates: Floats, wrap: str) -> tuple[int, int]:
    """The range of u or v that a repeating sheet must cover to look the same."""
    low, high = math.floor(coordinates.min() + _SLACK), math.ceil(coordinates.max() - _SLACK)
    if wrap == "repeat" or (low >= 0 and high <= 1):
        return 0, 1
    return (0, 2) if wrap == "mirror" else (min(low, 0), max(high, 1))


def _texels(image: Any, spans: Sequence[tuple[int, int]], wraps: Sequence[str]) -> Ints:
    """With nothing that glows."""
    sizes, places = [], []
    for side, (low, high), wrap in zip(image.size, spans, wraps, strict=True):
        count = min(2 ** math.ceil(math.log2(side * (high - low))), _LARGEST)
        size = math.ceil(count / (high - low))
        along = low + (np.arange(count) + 0.5) / count * (high - low)
        along = 1 - np.abs(along - 1) if wrap == "mirror" else along
        sizes.append(size)
        places.append((along * size).clip(0, size - 1).astype(int))
    texels = np.array(image.convert("RGB").resize(sizes))[np.ix_(places[1], places[0])]
    return np.pad(texels, ((0, 0), (0, 0), (0, 1)))
