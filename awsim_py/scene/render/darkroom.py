"""What a camera does with the light that it has gathered, as named stages."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Bools, Floats, Ints, Record
from awsim_py.jit.simd import LANES
from awsim_py.jit.streaming import aligned_zeros
from awsim_py.scene.render.developing import (
    CELL,
    MARGIN,
    Negative,
    Prints,
    develop,
    into_cells,
    metered,
)
from awsim_py.scene.render.edges import smooth_edges
from awsim_py.scene.render.glare import spread_glare
from awsim_py.scene.render.lens import Lens
from awsim_py.scene.render.sharpening import sharpen
from awsim_py.scene.render.water import Water

_DAY_KEY, _NIGHT_KEY = 0.24, 0.02
"""The luminance that is left as it is. Night has its own, or it would be made to look like day."""
_ADAPTATION, _GAINS = 0.6, (0.4, 3.0)
"""The share of a scene's stops from the key that is made up for, and the limits of that."""
_GLARES_FROM = 1.5
_SMOOTH_SAMPLES = 4
"""So many leave no jagged edge."""


class Imaging(NamedTuple):
    """A camera's settings of the same names."""

    quality: str
    samples: int
    auto_exposure: bool
    exposure_ev: float
    sharpening: float
    exposure_time_s: float
    readout_time_s: float

    @property
    def is_fast(self) -> bool:
        return self.quality == "fast"


class Darkroom:
    def __init__(self, lens: Lens, imaging: Imaging) -> None:
        self._lens, self._imaging = lens, imaging
        height, width = lens.height, -(-lens.width // LANES) * LANES
        self.radiance, self.water = aligned_zeros((2, height, width), np.int32)
        """As in `Layers`."""
        framed = height + 2 * MARGIN, width + 2 * MARGIN
        self._toned, self._lumas = aligned_zeros(framed, np.int32), aligned_zeros(framed, np.uint8)
        self._glare = np.zeros((3, -(-height // CELL), width // CELL), np.float32)
        self._lines = np.zeros((2, 3, width // CELL + 2), np.float32)

    def gain(self, light: Record) -> float:
        """By which the exposure multiplies the radiance. `light` is a LIGHT."""
        gain: float = 2.0**self._imaging.exposure_ev
        if not self._imaging.auto_exposure:
            return gain
        key = _DAY_KEY * (_NIGHT_KEY / _DAY_KEY) ** float(light["darkness"])
        luminance = max(metered(self.radiance, self._lens.width), 1e-9)
        return gain * float(np.clip((key / luminance) ** _ADAPTATION, *_GAINS))

    def mirrored(self, light: Record, up: Floats, height: float) -> Floats:
        """Cells of what `water` shows. `up` is optical, and `height` is m above the road."""
        sky = (light["horizon"] + light["zenith"]) / 2
        return self._mirror.mirrored(self.radiance, self.water, up, height, sky)

    def develop(
        self, light: Record, gain: float, mirrored: Floats | None, is_refined: Bools, colour: Ints
    ) -> None:
        """Fill `colour`, as `Prints` has it. The tiles that are refined need no smoothing."""
        none = np.empty((3, 0, 0), np.float32)
        negative = Negative(self.radiance, self.water[:0], none, none, gain)
        if mirrored is not None:
            negative = negative._replace(water=self.water, mirrored=mirrored)
        if not self._imaging.is_fast:
            self._glare.fill(0)
            into_cells(self.radiance, _GLARES_FROM / gain, self._glare)
            if self._glare.max():
                spread_glare(self._glare, haze=1 + min(150 * float(light["extinction"]), 3))
                negative = negative._replace(glare=self._glare)
        prints = Prints(colour, self._toned, self._lumas)
        if self._imaging.is_fast or self._imaging.samples >= _SMOOTH_SAMPLES:
            develop(negative, self._lines, prints)
        else:
            develop(negative, self._lines, prints._replace(colour=colour[:0]))
            smooth_edges(prints, self._lens.width, is_refined)
        if self._imaging.sharpening and not self._imaging.is_fast:
            sharpen(colour, self._lens.width, self._imaging.sharpening)

    @cached_property
    def _mirror(self) -> Water:
        return Water(self._lens, (self._glare.shape[1], self._glare.shape[2]))
