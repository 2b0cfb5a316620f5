"""The left half of a vehicle's body: outlines in plan, one above the other, under a domed lid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models.lofting import Canvas, Finish, Level, grid_normals, skin
from awsim_py.scene.models.parts import PAINT, SHADOW

_CORNERS = (
    [(0, 0), (0.18, 0.8), (1, 1)],
    [(0, 0), (0.1, 0.58), (0.38, 0.9), (1, 1)],
    [(0, 0), (0.03, 0.32), (0.11, 0.6), (0.24, 0.79), (0.42, 0.905), (0.68, 0.972), (1, 1)],
)
"""By Level, from the middle of an end to the side: shares of the rounding, and of the width."""


class Hull(NamedTuple):
    front: float
    rear: float
    half: float
    """Of its width."""
    rounding: tuple[float, float]
    """How far from the front, and from the rear, it has its full width."""
    floor: Sequence[tuple[float, float]]
    """x and z of its lower edge, from the rear."""
    deck: Sequence[tuple[float, float]]
    """The same of its upper edge."""
    rows: Sequence[tuple[float, float, float, float]]
    """A share of the way from floor to deck, and the inset of the front, side and rear there."""
    crown: float = 0.0
    """Of the lid, above the deck."""
    axles: Sequence[float] = ()
    wheel_radius: float = 0.0
    stations: Sequence[float] = ()
    """More x at which it has a column."""


def height_at(line: Sequence[tuple[float, float]], x: Floats | float) -> Floats:
    return np.asarray(np.interp(x, *np.transpose(line)))


def lid(edge: Floats, crown: float, shares: Sequence[float]) -> Floats:
    """(shares, columns, 3) rows from a (columns, 3) edge in towards the middle line."""
    rows = np.array([edge * (1, share, 1) for share in shares])
    rows[..., 2] += crown * (edge[:, 1] ** 2 - rows[..., 1] ** 2) / edge[:, 1].max() ** 2
    return rows


def arch_radius(wheel_radius: float) -> float:
    return 1.17 * wheel_radius


def shell(hull: Hull, level: Level, finish: Finish = PAINT) -> Mesh:
    """With wheel arches, and a dark underside."""
    corner, (nose, tail) = np.array(_CORNERS[level]), hull.rounding
    radius = arch_radius(hull.wheel_radius)
    round_arch = radius * np.cos(np.linspace(0, np.pi, level.pick(0, 5, 9)))
    sides = np.array([*hull.stations, *(axle + x for axle in hull.axles for x in round_arch)])
    sides = np.sort(sides[(sides < hull.front - nose - 0.01) & (sides > hull.rear + tail + 0.01)])
    x = np.r_[hull.front - nose * corner[:, 0], sides[::-1], hull.rear + tail * corner[::-1, 0]]
    breadth = np.r_[corner[:, 1], np.ones(len(sides)), corner[::-1, 1]]

    share, front, side, rear = np.transpose(hull.rows)[..., None]
    floor, deck = height_at(hull.floor, x), height_at(hull.deck, x)
    in_nose, in_tail = 1 - (hull.front - x) / nose, 1 - (x - hull.rear) / tail
    walls = np.dstack(
        [
            x - front * in_nose.clip(0) + rear * in_tail.clip(0),
            breadth * (hull.half - side),
            floor + share * (deck - floor),
        ]
    )
    shares = level.pick([0.0], [0.0], [0.6, 0.0]) if hull.crown else [0.0]
    grid = np.concatenate([walls, lid(walls[-1], hull.crown, shares)])
    normals = grid_normals(grid)
    for axle in hull.axles if level > Level.FAR else ():
        for column in np.flatnonzero(np.abs(x - axle) < radius - 1e-6):
            top = hull.wheel_radius + np.sqrt(radius**2 - (x[column] - axle) ** 2)
            _raise(grid[: len(walls), column], normals[: len(walls), column], top)
    under = np.array([grid[0] * (1, 0, 1), grid[0]])
    return Mesh.joined(
        [skin(grid, normals, [finish], np.array(0)), skin(under, 0 * under, [SHADOW], np.array(0))]
    )


def _raise(points: Floats, normals: Floats, lowest: float) -> None:
    """Slide a column's points up it, so that an arch is cut and the panel keeps its curve."""
    heights = points[:, 2].copy()
    for table in (points, normals):
        table[heights < lowest] = [np.interp(lowest, heights, values) for values in table.T]


class Panels:
    """A shell to paint on: its ends in y and z, and its side in x and z."""

    def __init__(self, mesh: Mesh) -> None:
        middle = (mesh.triangles[..., 0].min() + mesh.triangles[..., 0].max()) / 2
        x, self._mesh = mesh.triangles[..., 0].mean(axis=1), mesh
        outer = mesh.faces["material"] != SHADOW.material
        self.front = Canvas(mesh[np.flatnonzero(outer & (x > middle))], 0, 1)
        self.rear = Canvas(mesh[np.flatnonzero(outer & (x < middle))], 0, -1)
        self.side = Canvas(mesh[np.flatnonzero(outer)], 1, 1)

    def meshes(self) -> list[Mesh]:
        """The decals come first, which spares the renderer what they cover."""
        sides = (self.front, self.rear, self.side)
        return [*(decal for side in sides for decal in side.decals[::-1]), self._mesh]
