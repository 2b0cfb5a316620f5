"""The off-road world of `--map terrain`: hills of gradient noise, with obstacles on them."""

from functools import cached_property

import numpy as np
import scipy  # Its parts load on first use, and a road map needs no ndimage.

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.core.randomness import random_stream
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models.props import prop
from awsim_py.scene.shapes import UP, ribbon
from awsim_py.scene.terrain_settings import TerrainSettings

SHAPES = (ActorKind.BOX, ActorKind.BARREL, ActorKind.SPHERE)
_CLEAR_START_M = 7.0
_FENCE_HEIGHT_M = 1.2


class Terrain:
    def __init__(self, settings: TerrainSettings, seed: int) -> None:
        self.settings, self.seed, self.half_m = settings, seed, settings.size_m / 2
        self._spacing = settings.size_m / (settings.samples - 1)

    def height(self, plan: Floats) -> Floats:
        """(...,) m at (..., 2) map points."""
        cells = np.moveaxis((plan + self.half_m) / self._spacing, -1, 0)
        heights = scipy.ndimage.map_coordinates(
            self._heights, cells.reshape(2, -1), order=1, mode="nearest"
        )
        return np.asarray(heights.reshape(plan.shape[:-1]))

    def steepness(self, plan: Floats) -> Floats:
        """(...,) rise over run, across 2 m."""
        x, y = (self.height(plan + step) - self.height(plan - step) for step in np.eye(2))
        return np.asarray(np.hypot(x, y) / 2)

    @cached_property
    def start(self) -> Floats:
        """(2,) the flattest place near the middle."""
        plan = np.stack(np.meshgrid(*[np.linspace(-0.2, 0.2, 21) * self.half_m] * 2), -1).reshape(
            -1, 2
        )
        return np.asarray(plan[(self.steepness(plan) + 1e-4 * np.hypot(*plan.T)).argmin()])

    @cached_property
    def obstacles(self) -> tuple[Floats, Floats]:
        """(n, 3) x, y and radius of the static ones, then of the loose ones. No two overlap."""
        settings, rng = self.settings, random_stream(self.seed, "terrain/obstacles")
        count = int(rng.integers(*settings.obstacles, endpoint=True))
        radii = np.r_[
            rng.uniform(0.7, 2.5, count),
            rng.uniform(0.35, 0.9, int(count * settings.dynamic_share)),
        ]
        discs = np.full((1 + len(radii), 3), np.nan)
        discs[0] = *self.start, _CLEAR_START_M
        for row, radius in enumerate(radii, 1):
            tries = rng.uniform(-1, 1, (50, 2)) * (self.half_m - settings.margin_m - radius)
            gaps = np.linalg.norm(tries[:, None] - discs[:, :2], axis=2) - discs[:, 2] - radius
            if (free := tries[np.nanmin(gaps, axis=1) > 0.2]).size:
                discs[row] = *free[0], radius
        static, loose = discs[1 : 1 + count], discs[1 + count :]
        return (
            static[np.isfinite(static[:, 0]) & settings.static_obstacles],
            loose[np.isfinite(loose[:, 0]) & settings.dynamic_obstacles],
        )

    def mesh(self) -> Mesh:
        along = np.linspace(-self.half_m, self.half_m, self.settings.samples)
        grid = np.dstack([*np.meshgrid(along, along, indexing="ij"), self._heights])
        cells = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
        parts = [Mesh.of(cells.reshape(-1, 4, 3), Material.GROUND, Label.TERRAIN)]
        for edge in (grid[0], grid[-1], grid[:, 0], grid[:, -1]):
            parts.append(
                Mesh.of(ribbon(edge, edge + _FENCE_HEIGHT_M * UP), Material.CONCRETE, Label.BARRIER)
            )
        rng = random_stream(self.seed, "terrain/shapes")
        for x, y, radius in self.obstacles[0]:
            kind = SHAPES[rng.integers(len(SHAPES))]
            width = radius * (2**0.5 if kind == ActorKind.BOX else 2)
            # It is sunk in, so that it has no gap under it on a slope.
            floors = self.height(
                np.array([x, y]) + radius * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
            )
            foot = floors.min() - (0.35 * width if kind == ActorKind.SPHERE else 0.2)
            height = width if kind == ActorKind.SPHERE else floors.max() - foot + rng.uniform(1, 4)
            shape = Mesh.of(
                prop(ACTOR_CLASSES[kind].model).triangles,
                Material.CONCRETE,
                Label.OBSTACLE,
                rng.uniform(120, 210) * np.array([1, 0.95, 0.88]),
            )
            parts.append(
                shape.copies(
                    np.array([[x, y, foot]]),
                    rng.uniform(0, np.pi, 1),
                    np.array([[width, width, height]]),
                )
            )
        return Mesh.joined(parts)

    @cached_property
    def _heights(self) -> Floats:
        """(samples, samples) m, by x and then y."""
        settings = self.settings
        weights = settings.persistence ** np.arange(settings.octaves)
        noise = sum(
            weight
            * _gradient_noise(
                settings.samples,
                2 ** (octave + 1),
                random_stream(self.seed, "terrain/noise", octave),
            )
            for octave, weight in enumerate(weights)
        )
        return np.asarray(
            (0.5 + noise / weights.sum() / 2**0.5) * settings.height_m * settings.hills
        )


def _gradient_noise(samples: int, cells: int, rng: np.random.Generator) -> Floats:
    """Perlin's, within ±1/√2, on a square of `cells` by `cells`."""
    angles = rng.uniform(0, 2 * np.pi, (cells + 2, cells + 2))
    whole, part = np.divmod(np.linspace(0, cells, samples) + rng.random(), 1)
    whole, fade = whole.astype(int), part**3 * (part * (6 * part - 15) + 10)
    noise = np.zeros((samples, samples))
    for i, j in np.ndindex(2, 2):
        angle = angles[whole[:, None] + i, whole + j]
        slope = np.cos(angle) * (part[:, None] - i) + np.sin(angle) * (part - j)
        noise += slope * np.outer(fade if i else 1 - fade, fade if j else 1 - fade)
    return noise
