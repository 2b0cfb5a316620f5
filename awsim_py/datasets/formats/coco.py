"""COCO's instances format: every picture, with a box and a mask for each thing in it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from awsim_py import __version__
from awsim_py.datasets.folders import credits_in
from awsim_py.datasets.formats.exporter import ExportedEpisode, Exporter, link_tree
from awsim_py.datasets.formats.objects_2d import (
    ACTOR_NAMES,
    JPEG_QUALITY,
    LIGHT_NAMES,
    Object2d,
    counted,
    light_state,
    objects_in,
    report_age,
)
from awsim_py.datasets.formats.omissions import report_sensors
from awsim_py.datasets.formats.reading import Recorded
from awsim_py.datasets.frames import Reading

Row = dict[str, Any]

_NAMES = (*ACTOR_NAMES, *LIGHT_NAMES.values())
"""A category's id is its place here, from 1. Models are trained on those, so they never change."""
_SUPERCATEGORIES = dict.fromkeys(LIGHT_NAMES.values(), "signal") | {
    "pedestrian": "person",
    "obstacle": "obstacle",
}
_PICTURES, _ROWS_FILE = "images", "pictures.jsonl"
"""An episode's folder has its pictures, and a line for each with its annotations."""


class CocoExporter(Exporter):
    unit = "pictures"
    stands_alone = False

    def check(self, recorded: Recorded) -> None:
        if not recorded.cameras:
            raise recorded.lacks(
                "labelled camera", "a kit that has one, without `--without camera` or labels: false"
            )

    def export(self, recorded: Recorded, folder: Path) -> int:
        (folder / _PICTURES).mkdir()
        count, met = 0, set[str]()
        with (folder / _ROWS_FILE).open("w") as file:
            for picture in recorded.pictures():
                if picture.sensor not in met:
                    met.add(picture.sensor)
                    report_age(picture)
                objects, image = objects_in(picture), _write_picture(picture, folder / _PICTURES)
                print(json.dumps([image, list(map(_annotation, objects))]), file=file)
                recorded.census.add([picture], [counted(each.name, each) for each in objects])
                count += 1
        report_sensors(recorded, dict.fromkeys(recorded.cameras, ("rgb", "instance")))
        return count

    def finish(self, episodes: Sequence[ExportedEpisode], folder: Path) -> None:
        splits = defaultdict[str, list[ExportedEpisode]](list)
        for episode in episodes:
            splits[episode.split].append(episode)
            link_tree(episode.folder / _PICTURES, folder / _place(episode))
        (folder / "annotations").mkdir()
        for split, members in splits.items():
            _write_instances(members, folder / "annotations" / f"instances_{split}.json")


def _write_picture(picture: Reading, folder: Path) -> Row:
    image, stamp_ns = picture.picture(), picture.labels["stamp_ns"]
    name = f"{picture.sensor}_{stamp_ns // 1000:012}.jpg"
    image.save(folder / name, quality=JPEG_QUALITY)
    size = {"width": image.width, "height": image.height}
    return {"file_name": name, **size, "camera": picture.sensor, "stamp_ns": stamp_ns}


def _annotation(shown: Object2d) -> Row:
    entry, (left, top, right, bottom) = shown.entry, shown.corners
    if shown.is_light:
        attributes = {"state": light_state(entry), "way_id": entry["id"]}
        attributes |= {key: entry[key] for key in ("colours", "arrows", "flashing", "readable")}
    else:
        attributes = {"track_id": entry["id"]} | {key: entry[key] for key in ("kind", "truncation")}
    return {
        "category_id": _NAMES.index(shown.name) + 1,
        "bbox": [left, top, right - left, bottom - top],
        "area": entry["pixels"],
        "iscrowd": 0,
        "attributes": attributes | {"visible_fraction": entry["visible_fraction"]},
    } | ({"segmentation": shown.mask} if shown.mask else {})


def _place(episode: ExportedEpisode) -> str:
    return f"{_PICTURES}/{episode.split}/{episode.name}"


def _write_instances(episodes: Sequence[ExportedEpisode], path: Path) -> None:
    """Row by row, so that no split has to fit in memory."""
    categories = (
        {"name": name, "supercategory": _SUPERCATEGORIES.get(name, "vehicle")} for name in _NAMES
    )
    tables: dict[str, Iterable[Row]] = {
        "categories": categories,
        "images": (image for image, _ in _pictures(episodes)),
        "annotations": (
            {"image_id": number} | row
            for number, (_, rows) in enumerate(_pictures(episodes), 1)
            for row in rows
        ),
    }
    info = {"description": "Simulated by awsim_py", "version": __version__}
    if credits := credits_in(episode.source for episode in episodes):
        info["contributor"] = " ".join(credits)
    with path.open("w") as file:
        file.write(f'{{"info": {json.dumps(info)}, "licenses": []')
        for name, rows in tables.items():
            file.write(f',\n"{name}": [')
            # Ids start at 1, since pycocotools takes 0 for no match.
            for number, row in enumerate(rows, 1):
                file.write(f"{',' * (number > 1)}\n{json.dumps({'id': number} | row)}")
            file.write("\n]")
        file.write("}\n")


def _pictures(episodes: Sequence[ExportedEpisode]) -> Iterator[tuple[Row, list[Row]]]:
    """Each picture's row, and those of its annotations."""
    for episode in episodes:
        with (episode.folder / _ROWS_FILE).open() as file:
            for image, rows in map(json.loads, file):
                name = f"{_place(episode)}/{image['file_name']}"
                yield image | {"file_name": name, "episode": episode.name}, rows
