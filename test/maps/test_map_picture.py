"""`map info --picture`."""

import io

import numpy as np
import pytest
from harness import awsim_py
from networks import crossroads, roads
from PIL import Image

from awsim_py import InputError
from awsim_py.cli.map_info import print_map_info
from awsim_py.maps.picture import map_picture
from awsim_py.maps.reader import load_map

LANE, DEAD_END, LIGHT = (0xC3, 0xC7, 0xCC), (0xF0, 0x8A, 0), (0xD8, 0x1E, 0x1E)


def where(path, colour):
    """(n, 2) columns and rows, above the legend."""
    pixels = np.array(Image.open(io.BytesIO(map_picture(load_map(path)))))[:-56]
    return np.argwhere((pixels == colour).all(axis=2))[:, ::-1]


def test_north_is_up_and_the_lane_is_to_scale():
    path = roads([(0, 0), (0, 200)])
    lane, end = where(path, LANE), where(path, DEAD_END)
    assert np.ptp(lane, axis=0) == pytest.approx(8 * np.array([3.5, 200]), abs=4)
    assert end[:, 1].mean() == pytest.approx(lane[:, 1].min(), abs=3)


def test_lights_are_drawn_only_where_there_are_any():
    assert len(where(crossroads(True, "signals", arm=50), LIGHT))
    assert not len(where(crossroads(True, "none", arm=50), LIGHT))


def test_only_an_earlier_picture_of_a_map_is_replaced(tmp_path):
    path, picture = roads([(0, 0), (50, 0)]), tmp_path / "map.png"
    for _ in range(2):
        print_map_info(path, True, picture)
    Image.new("RGB", (3, 3)).save(picture)
    with pytest.raises(InputError, match="not an earlier picture"):
        print_map_info(path, True, picture)
    assert Image.open(picture).size == (3, 3)


@pytest.mark.slow
def test_the_command_draws_and_refuses_other_formats(tmp_path):
    path = roads([(0, 0), (50, 0)])
    assert awsim_py("map", "info", path, "--picture", tmp_path / "new/map.png").returncode == 0
    assert Image.open(tmp_path / "new/map.png").format == "PNG"
    refused = awsim_py("map", "info", path, "--picture", tmp_path / "map.jpg")
    assert (refused.returncode, "does not end in .png" in refused.stderr) == (2, True)
