"""PCD files as their many writers save them."""

import struct

import numpy as np
import pytest
from networks import network_of, roads

from awsim_py import InputError
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.point_cloud import read_beside_roads, read_cloud

POINTS = np.array([(81234.5, 2, 3), (4, -5, 6.25)])
TEXT = """# .PCD v0.7
VERSION 0.7
FIELDS x y z
SIZE 4 4 4
TYPE F F F
COUNT 1 1 1
WIDTH 2
HEIGHT 1
VIEWPOINT 0 0 0 1 0 0 0
POINTS 2
DATA ascii
81234.5 2 3
4 -5 6.25
"""


def read(tmp_path, content):
    (tmp_path / "a.pcd").write_bytes(content)
    return read_cloud(tmp_path / "a.pcd")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("WIDTH 2", "WIDTH 2####"),
        ("POINTS 2", "POINTS 2########"),
        ("POINTS 2", "POINTS 0000000002   "),
        ("POINTS 2", "POINTS 2\0\0\0"),
        ("POINTS 2\n", ""),
        ("x y z", "X Y Z  # metres"),
        ("FIELDS", "COLUMNS"),
        ("# .PCD v0.7\nVERSION 0.7\n", "\ufeff"),
        ("\n", "\r\n"),
        ("\n", "\n\n"),
        (" ", "\t"),
    ],
)
def test_the_same_text_saved_another_way(tmp_path, old, new):
    assert read(tmp_path, TEXT.replace(old, new).encode()).tolist() == POINTS.tolist()


@pytest.mark.parametrize("size", [4, 8])
@pytest.mark.parametrize("form", ["binary", "binary_compressed"])
def test_floats_and_doubles_among_other_fields(tmp_path, form, size):
    layout = [("ring", "<u2"), *((axis, f"<f{size}") for axis in "xyz"), ("intensity", "<f4")]
    rows = np.array([(7, *point, 9) for point in POINTS], layout)
    body = rows.tobytes()
    if form == "binary_compressed":
        # The fields lie one after another. LZF stores a plain byte after a count of 0.
        plain = b"".join(rows[name].tobytes() for name in rows.dtype.names)
        packed = bytes(byte for value in plain for byte in (0, value))
        body = struct.pack("<II", len(packed), len(plain)) + packed
    header = (
        f"VERSION 0.7\nFIELDS ring x y z intensity\nSIZE 2 {size} {size} {size} 4\nTYPE U F F F F\n"
        f"COUNT 1 1 1 1 1\nWIDTH 2####\nHEIGHT 1\nPOINTS 2####\nDATA {form}\n"
    )
    assert read(tmp_path, header.encode() + body).tolist() == POINTS.tolist()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("81234.5", "81234,5", "'81234,5'.*decimal points"),
        ("4 -5 6.25", "4 -5", "should have 3 numbers"),
        ("4 -5 6.25\n", "", "claims 2 points, but does not hold"),
        ("POINTS 2", "POINTS many", "POINTS should have 1 whole number"),
        ("x y z", "r g b", "lack x, y or z"),
    ],
)
def test_damage_is_named_and_never_read_as_zeros(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"a.pcd: .*{message}"):
        read(tmp_path, TEXT.replace(old, new).encode())


def test_an_empty_tile_is_no_fault(tmp_path):
    (tmp_path / "a.pcd").write_text(TEXT)
    (tmp_path / "b.pcd").write_text(TEXT.replace(" 2\n", " 0\n").partition("81234")[0])
    surface = RoadSurface(network_of(roads([(0, 0), (50, 0)])))
    assert read_beside_roads(tmp_path, surface).tolist() == [[4, -5, 6.25]]
