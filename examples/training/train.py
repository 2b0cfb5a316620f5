"""Train a small car detector on a COCO export, and score it on `val` before and after.

It is a CenterNet: a heat map of the boxes' centres, and each box's sides as distances from there.
It needs torch, pycocotools and Pillow, and nothing of awsim_py. docs/training.md shows its use.
"""

import argparse
import contextlib
import io
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEIGHT, STRIDE = 256, 96, 4
BATCH, MOST_BOXES = 16, 20
LEAST_AREA = 50
"""Pixels, in a picture of the model's size. Smaller objects are not scored."""


class Split:
    def __init__(self, folder: Path, name: str, category: str) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self.coco = COCO(folder / f"annotations/instances_{name}.json")
        (self.category,) = self.coco.getCatIds(catNms=[category])
        self.images = self.coco.loadImgs(self.coco.getImgIds())
        files = (Image.open(folder / image["file_name"]) for image in self.images)
        pixels = np.stack([np.asarray(file.resize((WIDTH, HEIGHT))) for file in files])
        self.pictures = torch.from_numpy(pixels).permute(0, 3, 1, 2)
        self.scales = torch.tensor(
            [[image["width"] / WIDTH, image["height"] / HEIGHT] * 2 for image in self.images]
        )

    def targets(self, index: int) -> Tensor:
        """(5, rows, columns): the heat, and the distances in cells to a box's four sides."""
        rows, columns = torch.meshgrid(
            torch.arange(HEIGHT // STRIDE) + 0.5, torch.arange(WIDTH // STRIDE) + 0.5, indexing="ij"
        )
        target = torch.zeros(5, *rows.shape)
        for row in self.coco.loadAnns(self.coco.getAnnIds(self.images[index]["id"], self.category)):
            x, y, width, height = torch.tensor(row["bbox"]) / self.scales[index] / STRIDE
            across = (columns - (x + width / 2).floor() - 0.5) / (0.3 + width / 8)
            down = (rows - (y + height / 2).floor() - 0.5) / (0.3 + height / 8)
            heat = torch.exp(-(across**2 + down**2) / 2)
            own = torch.stack([heat, columns - x, rows - y, x + width - columns, y + height - rows])
            target = torch.where(heat > target[0], own, target)
        return target


def layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Detector(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(layer(3, 16, 2), layer(16, 24, 2))
        self.coarse = nn.Sequential(
            *(layer(24, 48, 2), layer(48, 48), layer(48, 48, dilation=2)),
            *(layer(48, 24, dilation=4), nn.Upsample(scale_factor=2)),
        )
        self.head = nn.Sequential(layer(24, 24), nn.Conv2d(24, 5, 1))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The heat from 0 to 1, and the distances, laid out as `Split.targets` has them."""
        fine = self.fine(pictures / 128 - 1)
        output = self.head(fine + self.coarse(fine))
        return (output[:, :1] - 3).sigmoid().clamp(1e-4, 1 - 1e-4), output[:, 1:].exp()


def loss_of(heat: Tensor, sides: Tensor, targets: Tensor) -> Tensor:
    """CenterNet's focal loss, and the distances' relative error near the centres."""
    wanted, wanted_sides = targets[:, :1], targets[:, 1:]
    hits = -((1 - heat) ** 2) * heat.log()
    false_alarms = -((1 - wanted) ** 4) * heat**2 * (1 - heat).log()
    focal = torch.where(wanted == 1, hits, false_alarms).sum() / (wanted == 1).sum().clamp(1)
    errors = (sides - wanted_sides).abs() / wanted_sides.sum(1, keepdim=True).clamp(1)
    weights = wanted * (wanted > 0.3)
    return focal + 4 * (errors * weights).sum() / weights.sum().clamp(1)


def train(model: Detector, split: Split, steps: int) -> None:
    targets = torch.stack([split.targets(index) for index in range(len(split.images))])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    model.train()
    for step in range(steps):
        chosen = torch.randint(len(targets), (BATCH,))
        pictures = split.pictures[chosen] * (0.7 + 0.6 * torch.rand(BATCH, 3, 1, 1))
        wanted = targets[chosen]
        if step % 2:  # In a mirror, left and right change places.
            pictures, wanted = pictures.flip(3), wanted.flip(3)[:, [0, 3, 2, 1, 4]]
        heat, sides = model(pictures)
        optimiser.zero_grad()
        loss_of(heat, sides, wanted).backward()
        optimiser.step()
        schedule.step()


def score(model: Detector, split: Split) -> float:
    """COCO's average precision, at an overlap of a half."""
    model.eval()
    found = []
    for image, picture, scale in zip(split.images, split.pictures, split.scales, strict=True):
        with torch.no_grad():
            heat, sides = model(picture[None])
        peaks = heat * (heat == functional.max_pool2d(heat, 3, 1, 1))
        scores, cells = peaks.flatten().topk(MOST_BOXES)
        left, top, right, bottom = sides.flatten(2)[0][:, cells]
        x, y = cells % heat.shape[3] + 0.5, cells // heat.shape[3] + 0.5
        boxes = torch.stack([x - left, y - top, left + right, top + bottom], 1) * STRIDE * scale
        for box, certainty in zip(boxes.tolist(), scores.tolist(), strict=True):
            found.append([image["id"], *box, certainty, split.category])
    with contextlib.redirect_stdout(io.StringIO()):
        judge = COCOeval(split.coco, split.coco.loadRes(np.array(found)), "bbox")
        judge.params.catIds, judge.params.iouThrs = [split.category], np.array([0.5])
        judge.params.areaRng = [[LEAST_AREA * split.scales[0, :2].prod().item(), np.inf]]
        judge.evaluate()
        judge.accumulate()
    return float(judge.eval["precision"][0, :, 0, 0, -1].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="A COCO export with the splits train and val.")
    parser.add_argument("--category", default="car")
    parser.add_argument("--steps", type=int, default=600)
    options = parser.parse_args()
    try:
        training, val = (
            Split(options.dataset, name, options.category) for name in ("train", "val")
        )
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. Export with --format coco and a val split.")
    torch.manual_seed(0)
    model = Detector()
    if (before := score(model, val)) < 0:
        parser.error(f"val has no {options.category} to score. Record more, or more traffic.")
    print(f"{len(training.images)} pictures in train, and {len(val.images)} in val.")
    print(f"AP50 before training: {before:.3f}", flush=True)
    train(model, training, options.steps)
    print(f"AP50 after training: {score(model, val):.3f}")


if __name__ == "__main__":
    main()
