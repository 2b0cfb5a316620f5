"""A picture for the page, with marks that the browser draws over it at the screen's sharpness."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from awsim_py.core.arrays import Bools, Floats, Ints, Records
from awsim_py.core.geometry import BOX_CORNERS, Pose, box_centres, rotation_from_rpy
from awsim_py.scene.mesh import Colour
from awsim_py.scene.render.lens import Lens
from awsim_py.viewer.wire import with_picture

_EDGES = [
    pair
    for pair in itertools.combinations(range(8), 2)
    if (BOX_CORNERS[pair[0]] != BOX_CORNERS[pair[1]]).sum() == 1
]
_NEAREST_M = 0.3
_DOT_RADII = np.array([0.0035, 0.009])
"""The least and the most, in heights of the picture."""


@dataclass
class Sketch:
    """Marks are in its pixels, and colours are RGB."""

    pixels: Ints
    """(height, width, 3) BGR."""
    dots: list[list[float]] = field(default_factory=list)
    """Column, row, radius and colour."""
    lines: list[tuple[Colour, list[list[float]]]] = field(default_factory=list)
    texts: list[tuple[Colour, float, float, str]] = field(default_factory=list)

    def frame(self, box: list[float], text: str, colour: Colour) -> None:
        """`box` is the left, top, right and bottom."""
        left, top, right, bottom = box
        corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
        self.lines.append((colour, corners))
        self.texts.append((colour, (left + right) / 2, top, text))

    def message(self, kind: str, **more: Any) -> bytes:
        marks = {"dots": self.dots, "lines": self.lines, "texts": self.texts}
        return with_picture(kind, marks | more, self.pixels)


@dataclass(frozen=True)
class Pen:
    """Draws things of the map frame into a sketch, as a pinhole camera sees them."""

    sketch: Sketch
    camera: Pose
    """Its optical frame in the map."""
    lens: Lens
    depth: Floats | None = None
    """(height, width) m of what hides points and dots."""

    def points(self, points: Floats, colours: Ints) -> None:
        """(n, 3) with (n, 3) colours. They go into the pixels, as there are too many for marks."""
        places, _, is_seen = self._seen(points)
        columns, rows = places[is_seen].astype(int).T
        for across, down in np.ndindex((1 + self.lens.width // 700,) * 2):
            at = np.maximum(rows - down, 0), np.maximum(columns - across, 0)
            self.sketch.pixels[at] = colours[is_seen, ::-1]

    def dots(self, points: Floats, colours: Ints | Colour, radius_m: float) -> None:
        places, depths, is_seen = self._seen(points)
        radii = np.clip(radius_m * self.lens.fy / depths, *self.lens.height * _DOT_RADII)
        table = np.column_stack([places, radii, np.broadcast_to(colours, points.shape)])
        self.sketch.dots += table[is_seen].round(1).tolist()

    def line(self, points: Floats, colour: Colour) -> None:
        """It is left out if any of its (n, 3) points is behind the camera."""
        places, depths = self._projected(points)
        if (depths > _NEAREST_M).all():
            self.sketch.lines.append((colour, places.round(1).tolist()))

    def text(self, point: Floats, text: str, colour: Colour) -> None:
        places, depths = self._projected(point[None])
        if depths[0] > _NEAREST_M:
            column, row = places[0].round(1).tolist()
            self.sketch.texts.append((colour, column, row, text))

    def box(self, actor: Records, text: str, colour: Colour) -> None:
        """Around a (1,) ACTOR row."""
        (centre,), size = box_centres(actor), actor["size"][0]
        corners = centre + BOX_CORNERS * size @ rotation_from_rpy(*actor["rpy"][0]).T
        for edge in _EDGES:
            self.line(corners[list(edge)], colour)
        self.text(
            corners[self._projected(corners)[0][:, 1].argsort()[:2]].mean(axis=0), text, colour
        )

    def _projected(self, points: Floats) -> tuple[Floats, Floats]:
        """(n, 2) columns and rows from the picture's corner, and (n,) depths."""
        seen, lens = (points - self.camera.position) @ self.camera.rotation, self.lens
        depths = np.maximum(seen[:, 2], _NEAREST_M)
        return seen[:, :2] / depths[:, None] * lens.fy + (lens.cx + 0.5, lens.cy + 0.5), depths

    def _seen(self, points: Floats) -> tuple[Floats, Floats, Bools]:
        places, depths = self._projected(points)
        is_inside = (places >= 0) & (places < (self.lens.width, self.lens.height))
        is_seen = is_inside.all(axis=1) & (depths > _NEAREST_M)
        if self.depth is not None:
            columns, rows = places[is_seen].astype(int).T
            # What lies on a surface must not be hidden by it.
            is_seen[is_seen] = 0.96 * depths[is_seen] - 0.2 < self.depth[rows, columns]
        return places, depths, is_seen
