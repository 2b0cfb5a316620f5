import dataclasses

import numpy as np
import pytest
from rigs import block, on_plain, sensor

ROOM = block((-9, -9, -1), (9, 9, 30))


def sweeps(count, **settings):
    given = {"frame_id": "mast", "model": "LivoxMid360NonRepeating", "ego_body": "absent"}
    simulation = on_plain(world__meshes__room=ROOM, sensors__lidar_top=given | settings)
    lidar, start = sensor(simulation, "lidar_top"), simulation.snapshot
    return [lidar.read([dataclasses.replace(start, tick=10 * n)]).points for n in range(count)]


def covered(points):
    """The share of the view's cells of 1° by 1° that have a point."""
    angles = np.degrees([points["azimuth"], points["elevation"]])
    return (np.histogram2d(*angles, (360, 59), ((-180, 180), (-7, 52)))[0] > 0).mean()


def test_its_sweeps_never_repeat_and_fill_the_view():
    scans = sweeps(10)
    assert {len(points) for points in scans} == {20_000}
    assert np.degrees(np.ptp(scans[0]["elevation"])) == pytest.approx(59, abs=0.01)
    directions = np.concatenate(scans)[["azimuth", "elevation"]]
    assert len(np.unique(directions)) == 200_000
    assert covered(scans[0]) < 0.75
    assert covered(np.concatenate(scans)) > 0.99
    # Each sweep carries on from where the last one ended.
    step = np.degrees(scans[1]["azimuth"][0] - scans[0]["azimuth"][-1]) % 360
    assert step == pytest.approx(360 * 18.382 / 5000, abs=0.01)
    above_floor = scans[7][scans[7]["z"] > -1]
    assert np.abs([above_floor["x"], above_floor["y"]]).max(axis=0) == pytest.approx(9, abs=0.01)


def test_a_blockage_stays_where_it_is_as_the_pattern_turns():
    for points in sweeps(3, blockages={"left": {"azimuths_deg": [0, 180]}}):
        assert points["y"].max() < 1e-3
        assert len(points) == pytest.approx(10_000, abs=600)
