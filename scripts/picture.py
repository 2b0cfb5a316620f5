"""Renders the pictures in docs/ again, all but the cockpit's screenshot: picture.py [FOLDER]."""

import io
import json
import subprocess
import sys
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from rosbags.highlevel import AnyReader

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.labels import Label

CAMERA, SCAN = "/sensing/camera/traffic_light", "/sensing/lidar/top/pointcloud_labelled"
BOXES = "/awsim/labels/camera/objects"
DRIVE = [
    *("--duration=3", "--start=81466,50101.75,0", "--npcs=120", "--pedestrians=100", "--seed=2"),
    "--set=sensors.camera={output_hz: 1, samples: 4, horizontal_fov_deg: 70}",
    "--set=sensors.camera.outputs=[rgb, depth, semantic]",
    "--set=sensors.lidar_top={output_hz: 1, model: VelodyneVLS128, distortion: false}",
    f"--set=sensors.lidar_top.labelled_topic={SCAN}",
]
MOST_BYTES = 120_000

COLOURS = {
    Label.SKY: "#a8cbe8", Label.ROAD: "#7a6f8f", Label.MARKING: "white", Label.PAVEMENT: "#c9a6c4",
    Label.TERRAIN: "#9bc27a", Label.BUILDING: "#b39574", Label.VEGETATION: "#3f8f4a",
    Label.POLE: "silver", Label.SIGN: "yellow", Label.TRAFFIC_LIGHT: "orange",
    Label.CAR: "#2a9dff", Label.TRUCK: "cyan", Label.BUS: "gold", Label.PEDESTRIAN: "#ff4060",
    Label.BICYCLE: "lime", Label.MOTORCYCLE: "magenta", Label.CYCLIST: "coral",
    Label.MOTORCYCLIST: "coral",
}  # fmt: skip
PALETTE = np.array([ImageColor.getrgb(COLOURS.get(label, "grey")) for label in Label], np.uint8)


def last_messages(*topics: str) -> list[Any]:
    """Of a drive that is recorded as a user would."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "awsim_py", "record", f"--out={folder}/drive", *DRIVE]
        subprocess.run(command, check=True)
        with AnyReader([Path(folder) / "drive"]) as reader:
            lasts = [deque(reader.messages(reader.topics[t].connections), 1)[0] for t in topics]
            return [reader.deserialize(data, link.msgtype) for link, _, data in lasts]


def pixels(image: Any, dtype: str) -> Any:
    return image.data.view(dtype).reshape(image.height, image.width, -1).squeeze()


def with_boxes(frame: Image.Image, objects: list[dict[str, Any]]) -> Image.Image:
    frame = frame.copy()
    draw = ImageDraw.Draw(frame)
    for seen in (each for each in objects if each["pixels"] >= 100):
        box, colour = seen["visible_box"], tuple(PALETTE[Label[seen["class"].upper()]])
        draw.rectangle(box, outline=colour, width=3)
        if box[2] - box[0] > 70:
            name = f"{seen['kind']} {seen['id']}"
            draw.text((box[0], box[3] + 4), name, "white", font_size=28)
    return frame


def classes_and_depth(classes: Ints, depth: Floats) -> Image.Image:
    """Side by side. Depth is white at 3 m and black from 200 m, on a logarithmic scale."""
    grey = np.interp(np.log(depth), np.log([3, 200]), [255, 0]).astype(np.uint8)
    return Image.fromarray(np.hstack([PALETTE[classes], np.dstack([grey] * 3)]))


def from_above(cloud: Any, size: tuple[int, int] = (1920, 1080), per_m: int = 18) -> Image.Image:
    """The default kit's LiDAR has its y axis to the rear, so the ego drives to the right."""
    offsets = {field.name: field.offset for field in cloud.fields}
    rows = cloud.data.reshape(-1, cloud.point_step)
    xyz, classes = rows[:, :12].copy().view("<f4"), rows[:, offsets["class_id"]]
    places = np.array(size) / 2 - xyz[:, [1, 0]] * per_m
    picture = Image.new("RGB", size, "#101218")
    draw = ImageDraw.Draw(picture)
    for point in np.argsort(xyz[:, 2]):
        x, y = places[point]
        draw.rectangle((x, y, x + 1, y + 1), tuple(PALETTE[classes[point]]))
    return picture


def save(picture: Image.Image, file: Path, width: int) -> None:
    """At the best quality that keeps it within MOST_BYTES."""
    picture = picture.resize((width, width * picture.height // picture.width), Image.LANCZOS)
    for quality in range(90, 20, -5):
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=quality, optimize=True)
        if jpeg.tell() <= MOST_BYTES:
            break
    file.write_bytes(jpeg.getvalue())


def main(folder: Path) -> None:
    images = (f"{CAMERA}/{output}" for output in ("image_raw", "semantic", "depth"))
    bgr, classes, depth, boxes, cloud = last_messages(*images, BOXES, SCAN)
    frame = Image.fromarray(pixels(bgr, "u1")[..., ::-1])
    save(frame, folder / "town.jpg", 1280)
    save(with_boxes(frame, json.loads(boxes.data)["objects"]), folder / "boxes.jpg", 1200)
    pair = classes_and_depth(pixels(classes, "u1"), pixels(depth, "<f4"))
    save(pair, folder / "semantic_depth.jpg", 1600)
    save(from_above(cloud), folder / "scan.jpg", 1100)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs")
