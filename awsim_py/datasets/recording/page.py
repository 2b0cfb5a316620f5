"""A recording's summary as one HTML page that loads nothing. All text passes through `escape`."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.datasets.formats.census import Labelled
from awsim_py.datasets.frames import Reading, box_corners

_WIDTH, _VIEW_M = 640, 45.0
_GREYS = {
    Label.ROAD: (90, 90, 96),
    Label.MARKING: (255, 255, 255),
    Label.VEGETATION: (70, 150, 70),
    Label.TERRAIN: (60, 90, 50),
}
_COLOURS = np.array(
    [
        _GREYS.get(label, (255, 200, 40) if label >= Label.CAR else (170, 170, 190))
        for label in Label
    ],
    np.uint8,
)
_STYLE = """body{font:15px system-ui,sans-serif;max-width:1320px;margin:2em auto;padding:0 1em}
td,th{padding:.15em .9em .15em 0;text-align:left}figure{display:inline-block;margin:0 .6em .8em 0}
img{max-width:100%}svg{width:100%;max-height:32em;background:#f4f4f0}.short{color:#b00;font-weight:bold}
polyline{fill:none;vector-effect:non-scaling-stroke;stroke:#bbb;stroke-width:2}
.route{stroke:#d33;stroke-width:3}"""


def summary_page(
    name: str, values: dict[str, Any], lanes: Sequence[Floats], frames: Sequence[Reading]
) -> str:
    facts = [
        (key.replace("_", " "), value)
        for key, value in values.items()
        if not isinstance(value, dict | list)
    ]
    counts = [
        (topic, row["count"], "" if row["expected"] is None else row["expected"])
        for topic, row in values["messages"].items()
    ]
    figures = "".join(map(_figure, frames))
    sections = {"": html_table((), facts), "Sample frames": figures or "None."}
    if "route" in values:
        collisions = [(f"{row['time_s']:.2f}", row["what"]) for row in values["collisions"]]
        sections |= {
            "Route": _map(lanes, np.reshape(values["route"], (-1, 3))),
            "Actors": html_table(("Class", "Count"), values["actors_by_class"].items()),
            "Collisions": html_table(("Time (s)", "With"), collisions) if collisions else "None.",
        }
    sections["Messages"] = html_table(("Topic", "Count", "Expected"), counts)
    return html_page(name, sections)


def html_page(name: str, sections: Mapping[str, str]) -> str:
    """`sections` has each one's HTML, by its title."""
    body = "".join(f"<h2>{escape(title)}</h2>{content}\n" for title, content in sections.items())
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f"<title>{escape(name)}</title><style>{_STYLE}</style><h1>{escape(name)}</h1>\n{body}</html>\n"
    )


def html_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(f"<th>{escape(heading)}</th>" for heading in headings)]
    for row in rows:
        cell = '<td class="short">' if len(row) == 3 and row[2] not in ("", row[1]) else "<td>"
        lines.append("".join(f"{cell}{escape(str(value))}</td>" for value in row))
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _map(lanes: Sequence[Floats], route: Floats) -> str:
    if not len(route):
        return "None."
    low, high = route[:, :2].min(axis=0) - 120, route[:, :2].max(axis=0) + 120

    def line(points: Floats, kind: str = "") -> str:
        pairs = " ".join(f"{x - low[0]:.1f},{high[1] - y:.1f}" for x, y, _ in points)
        return f'<polyline{kind} points="{pairs}"/>'

    near = [
        np.vstack([lane[::6], lane[-1]])
        for lane in lanes
        if ((lane[:, :2] > low) & (lane[:, :2] < high)).all(axis=1).any()
    ]
    start = (
        f'<circle cx="{route[0, 0] - low[0]:.1f}" cy="{high[1] - route[0, 1]:.1f}" r="3" '
        'fill="#d33"/>'
    )
    drawing = "".join(map(line, near)) + line(route, ' class="route"') + start
    return '<svg viewBox="0 0 {:.0f} {:.0f}">'.format(*(high - low)) + f"{drawing}</svg>"


def _figure(reading: Reading) -> str:
    labelled = [(f"{entry['class']} {entry['id']}", entry) for entry in reading.labels["objects"]]
    file = io.BytesIO()
    draw_reading(reading, labelled).save(file, "JPEG", quality=85)
    caption = f"{reading.sensor} at {reading.labels['stamp_ns'] / 1e9:.2f} s"
    return html_figure(file.getvalue(), caption)


def html_figure(jpeg: bytes, caption: str) -> str:
    source, caption = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}", escape(caption)
    return (
        f'<figure><img alt="{caption}" src="{source}"><figcaption>{caption}</figcaption></figure>'
    )


def draw_reading(reading: Reading, labelled: Labelled) -> Image.Image:
    """A picture, or a scan from above, with these objects' boxes."""
    return (_camera if "rgb" in reading.parts else _from_above)(reading, labelled)


def _camera(reading: Reading, labelled: Labelled) -> Image.Image:
    picture = reading.picture()
    scale = _WIDTH / max(picture.size)
    picture = picture.resize(
        (max(round(picture.width * scale), 1), max(round(picture.height * scale), 1))
    )
    pen = ImageDraw.Draw(picture)
    for name, entry in labelled:
        if entry["visible_box"]:
            left, top, right, bottom = np.add(entry["visible_box"], (0, 0, 1, 1)) * scale
            pen.rectangle((left, top, right, bottom), outline="yellow")
            if right - left > 24:
                pen.text((left, top - 11), name, "yellow")
    return picture


def _from_above(reading: Reading, labelled: Labelled) -> Image.Image:
    """With the ego in the middle, facing right."""
    ego, size = reading.ego, np.array([_WIDTH, _WIDTH * 9 // 16])

    def pixels(points: Floats) -> Floats:
        return np.asarray(
            ((points - ego.position) @ ego.rotation)[:, :2] * (1, -1) * _WIDTH / 2 / _VIEW_M
            + size / 2
        )

    image, places = np.zeros((size[1], size[0], 3), np.uint8), pixels(reading.points_at_stamp())
    inside = ((places >= 0) & (places < size)).all(axis=1)
    x, y = places[inside].astype(int).T
    image[y, x] = _COLOURS[reading.table("tags")["class_id"][inside]]
    picture = Image.fromarray(image)
    pen = ImageDraw.Draw(picture)
    for entry in (entry for _, entry in labelled if "rpy" in entry):
        outline = pixels(box_corners(entry)[[0, 2, 6, 4]])
        pen.polygon(outline.ravel().tolist(), outline="#46f" if entry["hidden"] else "red")
    return picture
