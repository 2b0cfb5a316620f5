"""The example stack drives over DDS, and is judged from the ground truth alone."""

import signal
import sys

import numpy as np
import pytest
import shapely
from autoware_perception_msgs.msg import TrafficLightGroupArray
from geometry_msgs.msg import PoseStamped
from harness import LOCKSTEP, awsim_py, stamp_ns, xyz, xyzw
from networks import ROOT, crossroads, map_named
from scipy.spatial.transform import Rotation

from awsim_py.maps.reader import load_map

TRUTH, SIGNALS = "/awsim/ground_truth/vehicle/pose", "/awsim/ground_truth/traffic_signals"


def closed_loop(processes, listener, folder, metres, *options):
    """The stack's own trace, and the simulator's log."""
    simulator = processes.start(
        "awsim_py", "run", "--set=ego.driver=commands", "--without=camera,imu", *LOCKSTEP, *options
    )
    stack = processes.start(
        sys.executable,
        ROOT / "examples/closed_loop.py",
        folder,
        "--metres",
        metres,
        "--trace",
        folder / "trace.csv",
    )
    while stack.poll() is None:
        heard = len(listener.heard[TRUTH])
        listener.until(
            lambda heard=heard: stack.poll() is not None or len(listener.heard[TRUTH]) > heard,
            "time",
        )
        assert heard < 4000, "it does not arrive"
    processes.finish(stack)
    listener.pause(0.3)
    return np.loadtxt(folder / "trace.csv", delimiter=","), processes.finish(
        simulator, signal.SIGINT
    )


def exported(folder, path):
    chosen = ("--map", path) if path else ()
    assert awsim_py("map", "export", "--out", folder, *chosen).returncode == 0
    return chosen


def red_at_first():
    """Options that start before the town's middle junction, whose light is red for 20 s."""
    (light,) = [
        light.id
        for light in load_map(None).traffic_lights
        if np.allclose(light.heads[0].bulbs[1].position[:2], (81535, 50103.5))
    ]
    steps = [
        {"duration_s": 20, "lights": {light: "red"}},
        {"duration_s": 999, "lights": {light: "green"}},
    ]
    return ["--start=81430,50105.25,0", f"--set=traffic.signals.sequences={[steps]}"]


@pytest.mark.parametrize("name", ["town", "kashiwanoha", "carma_town01"])
def test_it_drives_500_m_on_its_own_localisation(processes, listener, tmp_path, request, name):
    if name != "town":
        request.getfixturevalue("shared")
    start = red_at_first() if name == "town" else []
    chosen = exported(tmp_path / "map", map_named(name))
    listener.listen(TRUTH, PoseStamped, 100)
    listener.listen(SIGNALS, TrafficLightGroupArray, 100)
    trace, log = closed_loop(
        processes, listener, tmp_path / "map", 500, *chosen, *start, "--npcs=0", "--pedestrians=0"
    )
    assert "collided" not in log
    assert "Lockstep" not in log
    truth = {stamp_ns(message): message.pose for message in listener.heard[TRUTH]}
    poses = [truth[round(time * 10) * 10**8] for time in trace[:, 0]]
    places = np.array([xyz(pose.position) for pose in poses])
    errors = np.linalg.norm(trace[:, 1:4] - places, axis=1)
    print(
        f"{name}: localisation error at most {errors.max():.3f} m, median {np.median(errors):.3f} m"
    )
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).sum() > 495
    assert errors.max() < 0.2

    network = load_map(map_named(name))
    turns = Rotation.from_quat([xyzw(pose.orientation) for pose in poses])
    centres = shapely.MultiLineString([lane.strip.centre[:, :2] for lane in network.lanes])
    assert shapely.distance(centres, shapely.points(places[:, :2])).max() < 0.6
    outlines = [
        np.vstack([lane.strip.left.points, lane.strip.right.points[::-1]])[:, :2]
        for lane in network.lanes
    ]
    road = shapely.union_all([shapely.Polygon(outline).buffer(0.05) for outline in outlines])
    for wheel in [(x, y, 0) for x in (0, 2.79) for y in (-0.82, 0.82)]:
        assert (
            shapely.distance(road, shapely.points((places + turns.apply(wheel))[:, :2])).max() < 0.3
        )

    bumper = (places + turns.apply((3.79, 0, 0)))[:, :2]
    moves = shapely.linestrings(np.stack([bumper[:-1], bumper[1:]], axis=1))
    shown = {stamp_ns(message): message.traffic_light_groups for message in listener.heard[SIGNALS]}
    for number, light in enumerate(network.traffic_lights):
        if light.lanes and light.stop_line:
            heading = np.diff(network.lanes[light.lanes[0]].strip.centre[-2:, :2], axis=0)[0]
            for row in np.flatnonzero(
                shapely.intersects(moves, shapely.LineString(light.stop_line.points[:, :2]))
            ):
                colours = [
                    element.color
                    for element in shown[round(trace[row, 0] * 10) * 10**8][number].elements
                ]
                assert 1 not in colours or (bumper[row + 1] - bumper[row]) @ heading < 0
    assert name != "town" or ((trace[:, 6] == 1) & (trace[:, 5] == 0)).sum() > 20


def test_in_lockstep_two_runs_among_traffic_are_identical(processes, listener, tmp_path):
    chosen = exported(tmp_path / "map", crossroads(True, "signals", arm=70.0))
    listener.listen(TRUTH, PoseStamped, 100)
    runs = [
        closed_loop(
            processes,
            listener,
            tmp_path / "map",
            20,
            *chosen,
            "--start=-65,1.75,0",
            "--npcs=4",
            *slower,
        )[0]
        for slower in ((), ("--time-scale=1.5",))
    ]
    assert len(runs[0]) > 50
    assert np.array_equal(*runs)
