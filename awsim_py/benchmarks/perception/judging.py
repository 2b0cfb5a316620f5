"""Runs the detector over the frames, and draws what it made of them."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from awsim_py.benchmarks.perception.detector import Detector
from awsim_py.benchmarks.perception.frames import Shot, shots, usual_maps
from awsim_py.benchmarks.perception.scoring import Mark, Tally, match

_THUMBNAIL, _ACROSS = (640, 360), 6
_COLOURS = {"found": "lime", "missed": "red", "false": "yellow"}

Tallies = dict[str, dict[str, Tally]]
"""By light, then by class."""


def measure(maps: Sequence[Path]) -> tuple[Tallies, int, Image.Image]:
    """With the number of frames, and a contact sheet of them all."""
    detector, thumbnails = Detector(), []
    tallies: Tallies = defaultdict(lambda: defaultdict(Tally))
    with tempfile.TemporaryDirectory() as folder:
        for map_path in maps or usual_maps(Path(folder)):
            for shot in shots(map_path):
                marks = match(shot.truths, detector.detect(shot.rgb))
                for mark in marks:
                    tallies[shot.light][mark.name].add(mark.outcome)
                thumbnails.append(thumbnail(shot, marks))
    return tallies, len(thumbnails), contact_sheet(thumbnails)


def thumbnail(shot: Shot, marks: Sequence[Mark]) -> Image.Image:
    picture = Image.fromarray(shot.rgb).resize(_THUMBNAIL, Image.Resampling.LANCZOS)
    pen, scale = ImageDraw.Draw(picture), _THUMBNAIL[0] / shot.rgb.shape[1]
    for name, box, outcome in marks:
        pen.rectangle([side * scale for side in box], outline=_COLOURS[outcome])
        pen.text((box[0] * scale, box[1] * scale - 11), name, _COLOURS[outcome])
    return picture


def contact_sheet(thumbnails: Sequence[Image.Image]) -> Image.Image:
    width, height = _THUMBNAIL
    sheet = Image.new("RGB", (_ACROSS * width, -(-len(thumbnails) // _ACROSS) * height))
    for number, picture in enumerate(thumbnails):
        sheet.paste(picture, (number % _ACROSS * width, number // _ACROSS * height))
    return sheet
