"""Renders the pictures in docs/ again, all but the cockpit's screenshot: picture.py [FOLDER]."""

import io
import json
import subprocess
import sys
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
FILM_HZ, FILM_S = 10, 5
FILM = [
    *("--duration=28", "--seed=3"),
    f"--set=sensors.camera={{output_hz: {FILM_HZ}, width: 1280, height: 720}}",
    "--set=sensors.camera.outputs=[rgb]",
    f"--set=sensors.lidar_top={{output_hz: {FILM_HZ}, model: VelodyneVLP32C}}",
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


def messages(topics: list[str], *options: str) -> list[list[Any]]:
    """Each topic's, of a drive that is recorded as a user would."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "awsim_py", "record", f"--out={folder}/drive", *DRIVE]
        subprocess.run([*command, *options], check=True)
        with AnyReader([Path(folder) / "drive"]) as reader:
            streams = (reader.messages(reader.topics[topic].connections) for topic in topics)
            return [
                [reader.deserialize(data, link.msgtype) for link, _, data in stream]
                for stream in streams
            ]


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


def animate(file: Path, height: int = 360) -> None:
    """The camera, with the scan from above beside it."""
    frames = []
    pictures, scans = messages([f"{CAMERA}/image_raw", SCAN], *FILM)
    for bgr, cloud in list(zip(pictures, scans, strict=False))[-FILM_S * FILM_HZ :]:
        view = Image.fromarray(pixels(bgr, "u1")[..., ::-1])
        scan = from_above(cloud, (view.height, view.height), per_m=11).rotate(90)
        both = Image.fromarray(np.hstack([view, scan]))
        frames.append(both.resize((both.width * height // both.height, height), Image.LANCZOS))
    first, *rest = frames
    first.save(file, save_all=True, append_images=rest, duration=1000 // FILM_HZ, quality=45)


def main(folder: Path) -> None:
    animate(folder / "drive.webp")
    images = (f"{CAMERA}/{output}" for output in ("image_raw", "semantic", "depth"))
    bgr, classes, depth, boxes, cloud = (each[-1] for each in messages([*images, BOXES, SCAN]))
    frame = Image.fromarray(pixels(bgr, "u1")[..., ::-1])
    save(with_boxes(frame, json.loads(boxes.data)["objects"]), folder / "boxes.jpg", 1200)
    pair = classes_and_depth(pixels(classes, "u1"), pixels(depth, "<f4"))
    save(pair, folder / "semantic_depth.jpg", 1600)
    save(from_above(cloud), folder / "scan.jpg", 1100)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs")
