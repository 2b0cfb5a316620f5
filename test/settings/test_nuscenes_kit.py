import numpy as np
import pytest
from harness import simulate
from rigs import sensor
from scipy.spatial.transform import Rotation
from signalled import signalled

from awsim_py.settings.load import load_settings


@pytest.mark.parametrize(
    ("name", "heading_deg"),
    {"front": 0, "front_left": 55, "back_left": 110, "back": 180, "back_right": -110}.items(),
)
def test_its_cameras_look_the_ways_that_the_paper_gives(name, heading_deg):
    settings = load_settings(options={"kit": "nuscenes"})
    camera = settings.sensors[f"camera_{name}"]
    axes, heading = settings.mount(camera.frame_id).rotation, np.radians(heading_deg)
    assert axes[:, 2] == pytest.approx([np.cos(heading), np.sin(heading), 0], abs=0.03)
    assert axes[:, 1] == pytest.approx([0, 0, -1], abs=0.03)
    assert (camera.width, camera.height, camera.output_hz) == (1600, 900, 12)


@pytest.mark.slow
def test_it_has_the_calibration_of_the_datasets_tables():
    bare = {f"world__{part}": False for part in ("buildings", "trees", "furniture")}
    simulation = simulate(signalled().path, kit="nuscenes", **bare)
    camera = sensor(simulation, "camera_back")
    wanted = [[809.22099, 0, 829.2196], [0, 809.22099, 481.77842], [0, 0, 1]]
    assert camera.intrinsics == pytest.approx(np.array(wanted), abs=1e-3)
    turn = Rotation.from_quat([-0.4974025, -0.494185, 0.5045496, 0.5037873])
    assert camera.site.mount.rotation == pytest.approx(turn.as_matrix(), abs=1e-5)
    # Its LiDAR has x to the right and y ahead.
    mount = sensor(simulation, "lidar_top").site.mount
    assert mount.rotation[:, 1] == pytest.approx([1, 0, 0], abs=0.03)
    assert mount.position == pytest.approx([0.943713, 0, 1.84023])
