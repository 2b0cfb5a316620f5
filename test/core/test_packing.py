import dataclasses
import json
import sys
from collections import deque
from pathlib import Path

import numpy as np
import pytest

from awsim_py import Command, Gear
from awsim_py.core.packing import pack, unpack
from awsim_py.core.snapshot import Lamps, Weather
from awsim_py.scenario.place_settings import Place

OURS = ["awsim_py"]


def through(value):
    return unpack(pack(value, OURS), OURS)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**130, -0.0, 0.1 + 0.2, np.inf, "ü\n", b"\0\xff", Path("a/b"), ["dict"]],
        {(1, 2): {3}, 4: frozenset("a"), "5": slice(1, None), Gear.PARK: deque([1.0], 3)},
        (Command(gear=Gear.DRIVE, indicator=Lamps.LEFT | Lamps.BRAKE), Weather(), Place(lanelet=3)),
        [np.float32(0.1), np.float64(0.1), np.bool_(True), np.zeros((0, 3)), np.array(2)],
    ],
)
def test_values_come_back_with_their_types(value):
    assert repr(through(value)) == repr(value)


@pytest.mark.parametrize("align", [False, True])
def test_records_keep_their_layout(align):
    rows = np.ones((2, 3), np.dtype([("a", "?"), ("b", "f8", (2, 2)), ("c", "u4")], align=align))
    rows["c"] = np.arange(6).reshape(2, 3)
    for array in (rows, rows.T, rows[:, ::2]):
        back = through(array)
        assert np.array_equal(back, array)
        assert (back.dtype, back.dtype.isalignedstruct) == (array.dtype, align)
        assert (np.isfortran(back), back.flags.writeable) == (np.isfortran(array), True)


def test_a_generator_goes_on_where_it_was():
    rng = np.random.default_rng(1)
    rng.integers(9, dtype=np.int32)
    assert through(rng).integers(99, size=9).tolist() == rng.integers(99, size=9).tolist()


@dataclasses.dataclass
class Foreign:
    number: int


@pytest.mark.parametrize("value", [len, object(), np.array([None]), Foreign(1)])
def test_anything_else_is_refused(value):
    with pytest.raises(TypeError, match="not plain data"):
        pack([value], OURS)


@pytest.mark.parametrize(
    "node",
    [
        ["instance", "this:s", ["list"]],
        ["instance", "awsim_py.core.packing:Path", ["list"]],
        ["instance", "awsim_py.core.packing:pack", ["list"]],
        ["instance", "awsim_py.core.source:SnapshotSource", ["list"]],
        ["array", '"O"', [1], "C", 0],
    ],
)
def test_bytes_can_name_no_other_class_and_import_nothing(node):
    text = json.dumps(node).encode()
    with pytest.raises(TypeError):
        unpack(len(text).to_bytes(8, "little") + text + bytes(8), OURS)
    assert "this" not in sys.modules
