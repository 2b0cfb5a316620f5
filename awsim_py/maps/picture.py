"""A map from above, with the lanes' directions, the signals and the ids that scenarios name."""

import io
import math
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.network import Lane, Line, RoadNetwork, Strip, Turn

_SOFTWARE = "awsim_py map info"
_PIXELS_PER_M = 8.0
_LEAST_SIDE, _MOST_SIDE, _MOST_PIXELS = 900, 8000, 16e6
_MARGIN, _FOOTER, _ARROW_SPACING = 60, 56, 110
_PAPER, _INK, _GRID = "#fbfaf6", "#1c1c1c", "#e6e4dc"
_COLOURS = {
    "lane": "#c3c7cc",
    "turn": "#a9c4e4",
    "shoulder": "#dfe0e2",
    "crosswalk": "#f3d46b",
    "walkway": "#cfe3c0",
    "building": "#dcc9b6",
    "traffic light": "#d81e1e",
    "stop sign": "#9b30c9",
    "dead end": "#f08a00",
}


def map_picture(network: RoadNetwork) -> bytes:
    """A PNG with the map's y upwards. An id is left out where it would cover another."""
    sheet = _Sheet(network)
    for area in network.areas:
        if area.kind != "intersection_area":
            fill = _COLOURS["building"] if area.kind == "building" else None
            sheet.pen.polygon(sheet.path(area.outline), fill, "#c9bfb2")
    for strips, kind in ((network.walkways, "walkway"), (network.other_strips, "shoulder")):
        for strip in strips:
            sheet.fill(strip, kind)
    for lanes in _levels(network):
        _draw_lanes(sheet, lanes)
    for strip in network.crosswalks:
        sheet.fill(strip, "crosswalk")
    for line in network.stop_lines:
        sheet.stroke(line.points, _INK, 2)
    _draw_rules(sheet, network)
    for lane in sorted(network.lanes, key=lambda lane: -lane.strip.length):
        sheet.label(str(lane.id), _along(lane.strip, (0.5, 0.35, 0.65, 0.2, 0.8)), _INK)
    for strip in network.crosswalks:
        sheet.label(str(strip.id), _along(strip, (0.5, 0, 1)), "#7a5c00")
    sheet.footer(network.attribution)
    about, file = PngImagePlugin.PngInfo(), io.BytesIO()
    about.add_text("Software", _SOFTWARE)
    if network.attribution:
        about.add_text("Copyright", network.attribution)
    sheet.image.save(file, "PNG", pnginfo=about, compress_level=3)
    return file.getvalue()


def is_map_picture(path: Path) -> bool:
    with suppress(OSError, Image.DecompressionBombError), Image.open(path) as image:
        return bool(image.info.get("Software") == _SOFTWARE)
    return False


class _Sheet:
    """Methods take (n, 3) map points."""

    def __init__(self, network: RoadNetwork) -> None:
        strips = (*network.roadway, *network.crosswalks)
        plan = np.concatenate([line.points[:, :2] for s in strips for line in (s.left, s.right)])
        extent = np.maximum(np.ptp(plan, axis=0), 10)
        wanted = max(_PIXELS_PER_M, _LEAST_SIDE / extent.max())
        self.scale = min(wanted, _MOST_SIDE / extent.max(), math.sqrt(_MOST_PIXELS / extent.prod()))
        size = np.maximum(extent * self.scale + 2 * _MARGIN, (_LEAST_SIDE, 0)).astype(int)
        self._middle, self._size = (plan.min(axis=0) + plan.max(axis=0)) / 2, size
        self.image = Image.new("RGB", (int(size[0]), int(size[1]) + _FOOTER), _PAPER)
        self.pen, self._font = ImageDraw.Draw(self.image), ImageFont.load_default(12)
        self._is_written_on = np.zeros(size[::-1], bool)
        self._grid()

    def pixels(self, points: Floats) -> Floats:
        return np.asarray((points[:, :2] - self._middle) * (1, -1) * self.scale + self._size / 2)

    def path(self, points: Floats) -> list[float]:
        """A line of one point gets it twice, as Pillow needs."""
        return list(self.pixels(points if len(points) > 1 else points[[0, 0]]).ravel().tolist())

    def fill(self, strip: Strip, kind: str) -> None:
        outline = np.vstack([strip.left.points, strip.right.points[::-1]])
        self.pen.polygon(self.path(outline), _COLOURS[kind])

    def stroke(self, points: Floats, colour: str, width: int = 1) -> None:
        self.pen.line(self.path(points), colour, width)

    def dot(self, point: Floats, colour: str, radius: int) -> None:
        [(x, y)] = self.pixels(point[None])
        self.pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour, _PAPER)

    def arrows(self, strip: Strip) -> None:
        count = max(round(strip.length * self.scale / _ARROW_SPACING), 1)
        rows = ((np.arange(count) + 0.75) / count * (len(strip.centre) - 1)).astype(int)
        size = float(np.clip(self.scale, 3, 7))
        turns = np.exp(-1j * polyline.headings(strip.centre)[rows])
        for (x, y), turn in zip(self.pixels(strip.centre[rows]), turns, strict=True):
            corners = complex(x, y) + size * turn * np.array([1, -0.7 + 0.65j, -0.3, -0.7 - 0.65j])
            self.pen.polygon(corners.view(float).tolist(), "#24467a")

    def label(self, text: str, places: Floats, colour: str) -> None:
        """At the first of the places that is free."""
        half = np.array([self._font.getlength(text) / 2 + 2, 7])
        for place in self.pixels(places):
            (left, top), (right, bottom) = np.array([place - half, place + half], int).clip(0)
            if not self._is_written_on[top:bottom, left:right].any():
                self._is_written_on[top:bottom, left:right] = True
                self.pen.text(
                    tuple(place), text, colour, self._font, "mm", stroke_width=1, stroke_fill=_PAPER
                )
                return

    def footer(self, attribution: str) -> None:
        x, top = 12.0, int(self._size[1])
        self.pen.rectangle((0, top, *self.image.size), "white")
        for kind, colour in _COLOURS.items():
            self.pen.rectangle((x, top + 11, x + 12, top + 23), colour)
            self.pen.text((x + 17, top + 10), kind, _INK, self._font)
            x += self._font.getlength(kind) + 34
        self.pen.text((12, top + 33), attribution, _INK, self._font)

    def _grid(self) -> None:
        """Lines of round map coordinates, 100 to 300 pixels apart."""
        decade = 10 ** math.floor(math.log10(100 / self.scale))
        step = next(decade * k for k in (1, 2, 5, 10) if decade * k * self.scale >= 100)
        reach = self._size / 2 / self.scale
        lows, highs = np.ceil((self._middle - reach) / step) * step, self._middle + reach
        for axis, name in enumerate("xy"):
            for value in np.arange(lows[axis], highs[axis], step) + 0.0:
                at = self.pixels(np.full((1, 2), value))[0, axis]
                ends = (
                    [(at, 0), (at, self._size[1])] if axis == 0 else [(0, at), (self._size[0], at)]
                )
                self.pen.line(ends, _GRID)
                self.pen.text(
                    np.add(ends[0], 3).tolist(), f"{name} {value:.0f}", "#888", self._font
                )


def _levels(network: RoadNetwork) -> list[list[Lane]]:
    """From the lowest up, so that a bridge hides what passes under it."""
    levels: dict[int, list[Lane]] = {}
    for lane in network.lanes:
        levels.setdefault(round(lane.strip.centre[:, 2].mean() / 3), []).append(lane)
    return [levels[level] for level in sorted(levels)]


def _draw_lanes(sheet: _Sheet, lanes: list[Lane]) -> None:
    for lane in sorted(lanes, key=lambda lane: lane.turn == Turn.STRAIGHT):
        sheet.fill(lane.strip, "turn" if lane.turn else "lane")
    for lane in lanes:
        sheet.stroke(lane.strip.left.points, _bound_colour(lane.strip.left, lane.may_change_left))
        sheet.stroke(
            lane.strip.right.points, _bound_colour(lane.strip.right, lane.may_change_right)
        )
    for lane in lanes:
        sheet.arrows(lane.strip)
        if not lane.successors:
            ends = np.array([lane.strip.left.points[-1], lane.strip.right.points[-1]])
            sheet.stroke(ends, _COLOURS["dead end"], 3)


def _bound_colour(bound: Line, is_crossable: bool) -> str:
    return "white" if is_crossable else "#98a2ae" if bound.type == "virtual" else "#555a60"


def _draw_rules(sheet: _Sheet, network: RoadNetwork) -> None:
    """A thin line leads from each light or sign to the line where it stops the traffic."""
    rules = [
        (light.id, [head.base for head in light.heads], light.stop_line, "traffic light")
        for light in network.traffic_lights
    ]
    rules += [(s.id, list(s.signs), s.stop_line, "stop sign") for s in network.stop_signs]
    around = np.array([(0, 14, 0), (0, -14, 0), (28, 0, 0), (-28, 0, 0), (0, 28, 0)]) / sheet.scale
    for number, bases, stop_line, kind in rules:
        places, colour = [base.points.mean(axis=0) for base in bases], _COLOURS[kind]
        for place in places:
            sheet.dot(place, colour, 5)
        if stop_line:
            sheet.stroke(stop_line.points, colour, 3)
            places.insert(0, stop_line.points.mean(axis=0))
            for place in places[1:]:
                sheet.stroke(np.array([places[0], place]), colour)
        if places:
            sheet.label(str(number), places[0] + around, colour)


def _along(strip: Strip, shares: tuple[float, ...]) -> Floats:
    return polyline.at_stations(strip.centre, strip.length * np.array(shares))
