"""Matches detections to the truth at an IoU of 0.5, by the rules of pedestrian benchmarks.

As in Caltech's and in CityPersons, an object that does not count is a region to ignore: a detection
of its class that lies mostly within it is neither right nor wrong.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""
Outcome = Literal["found", "missed", "false"]

CLASSES = ("car", "person", "bus", "truck", "bicycle", "motorcycle", "traffic light")
"""COCO's names."""
LEAST_IOU, LEAST_HEIGHT_PX, LEAST_VISIBLE = 0.5, 32, 0.7


class Truth(NamedTuple):
    name: str
    box: Box
    counts: bool
    """It is large and visible enough, and no rider."""


class Detection(NamedTuple):
    name: str
    box: Box
    score: float


class Mark(NamedTuple):
    name: str
    box: Box
    outcome: Outcome


@dataclass
class Tally:
    found: int = 0
    missed: int = 0
    false: int = 0

    def add(self, outcome: Outcome) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)

    @property
    def recall(self) -> float | None:
        return self.found / total if (total := self.found + self.missed) else None

    @property
    def precision(self) -> float | None:
        return self.found / total if (total := self.found + self.false) else None


def match(truths: Sequence[Truth], detections: Sequence[Detection]) -> list[Mark]:
    """Each truth takes one detection of its class, the surest first."""
    marks, waiting = [], [truth for truth in truths if truth.counts]
    for name, box, _ in sorted(detections, key=lambda detection: -detection.score):
        overlaps = [(iou(box, truth.box), truth) for truth in waiting if truth.name == name]
        overlap, best = max(overlaps, default=(0.0, None))
        if best and overlap >= LEAST_IOU:
            waiting.remove(best)
            marks.append(Mark(name, best.box, "found"))
        elif name in CLASSES and box[3] - box[1] >= LEAST_HEIGHT_PX:
            uncounted = (each for each in truths if each.name == name and not each.counts)
            if not any(_shared(box, truth.box) >= LEAST_IOU * _area(box) for truth in uncounted):
                marks.append(Mark(name, box, "false"))
    return marks + [Mark(truth.name, truth.box, "missed") for truth in waiting]


def iou(one: Box, other: Box) -> float:
    shared = _shared(one, other)
    return shared / (_area(one) + _area(other) - shared) if shared else 0.0


def _shared(one: Box, other: Box) -> float:
    width = min(one[2], other[2]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[1], other[1])
    return max(width, 0) * max(height, 0)


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
