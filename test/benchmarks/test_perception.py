"""The truth and the scoring of `bench perception`. The detector itself is not run here."""

import pytest

from awsim_py.benchmarks.perception.scoring import Detection, Tally, Truth, iou, match

CAR, FAR_CAR = Truth("car", (0, 0, 100, 50), True), Truth("car", (300, 0, 340, 40), False)


def test_iou_is_the_shared_area_over_the_joint_one():
    assert iou((0, 0, 4, 2), (2, 0, 6, 2)) == pytest.approx(1 / 3)
    assert iou((0, 0, 1, 1), (2, 2, 3, 3)) == 0


@pytest.mark.parametrize(
    ("detections", "outcomes"),
    [
        ([("car", (10, 0, 110, 50))], ["found"]),
        ([("car", (40, 0, 140, 50))], ["false", "missed"]),
        ([("truck", CAR.box)], ["false", "missed"]),
        ([("car", CAR.box), ("car", (5, 0, 100, 50))], ["found", "false"]),
        ([("car", FAR_CAR.box), ("car", (500, 0, 540, 31)), ("kite", CAR.box)], ["missed"]),
        ([("car", (300, 0, 315, 36)), ("car", (330, 0, 370, 40))], ["false", "missed"]),
    ],
    ids=[
        "near",
        "too-far-off",
        "other-class",
        "twice",
        "not-counted",
        "within-or-beside-an-uncounted-one",
    ],
)
def test_each_truth_takes_one_detection_of_its_class(detections, outcomes):
    marks = match([CAR, FAR_CAR], [Detection(*each, 0.9) for each in detections])
    assert [mark.outcome for mark in marks] == outcomes


def test_recall_and_precision():
    assert (Tally(3, 1, 2).recall, Tally(3, 1, 2).precision, Tally().recall) == (0.75, 0.6, None)
