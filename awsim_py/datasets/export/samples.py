"""One frame of a dataset as a picture, with the labels that were exported drawn on it."""

from collections.abc import Sequence

from PIL import Image

from awsim_py.datasets.formats.census import Labelled
from awsim_py.datasets.frames import Reading
from awsim_py.datasets.recording.page import draw_reading


def draw_sample(readings: Sequence[Reading], labelled: Labelled) -> Image.Image:
    """The camera that sees the most of them, and beside it the scan from above."""
    cameras = [(each, _seen(each, labelled)) for each in readings if "rgb" in each.parts]
    cameras.sort(key=lambda pair: -sum(entry.get("pixels", 1) ** 0.5 for _, entry in pair[1]))
    scans = [(each, labelled) for each in readings if "cloud" in each.parts]
    views = [draw_reading(reading, shown) for reading, shown in cameras[:1] + scans[:1]]
    sheet = Image.new("RGB", (sum(view.width for view in views), max(v.height for v in views)))
    for number, view in enumerate(views):
        sheet.paste(view, (number * views[0].width, 0))
    return sheet


def _seen(picture: Reading, labelled: Labelled) -> Labelled:
    """An actor may have been labelled from another sensor's reading."""
    actors = {entry["id"]: entry for entry in picture.labels["objects"]}
    own = (
        (name, actors.get(entry["id"], {}) if "kind" in entry else entry)
        for name, entry in labelled
    )
    return [(name, entry) for name, entry in own if entry.get("visible_box")]
