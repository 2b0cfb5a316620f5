"""The real rviz2 opens our view under Xvfb. The test saves a screenshot in its own folder."""

import os
import re
import shutil
import signal

import numpy as np
import pytest
from harness import CLOUD, IMAGE
from needs import needs
from PIL import ImageGrab
from rosgraph_msgs.msg import Clock

pytestmark = [
    needs("rviz2", "ros2launch"),
    pytest.mark.skipif(not shutil.which("Xvfb"), reason="install xvfb"),
]
TOPICS = (CLOUD, IMAGE, *(f"/awsim/markers/{name}" for name in ("map", "actors", "signals")))


@pytest.fixture
def display(processes, monkeypatch):
    heard, told = os.pipe()
    options = ("-displayfd", told, "-screen", 0, "1400x900x24", "-nolisten", "tcp")
    processes.start(shutil.which("Xvfb"), *options, pass_fds=[told])
    os.close(told)
    with os.fdopen(heard) as pipe:
        monkeypatch.setenv("DISPLAY", f":{pipe.readline().strip()}")


def test_every_display_gets_its_topic_and_reports_no_error(display, ros2, listener, tmp_path):
    (tmp_path / "small.yaml").write_text("sensors: {camera: {width: 320, height: 180}}")
    launch = ros2.start_ros2(
        "launch", "awsim_py", "simulator.launch.py", "rviz:=true", f"config:={tmp_path}/small.yaml"
    )
    listener.listen("/clock", Clock)
    listener.until(lambda: all(map(listener.node.count_subscribers, TOPICS)), "rviz2's displays")
    listener.hear("/clock", 1000)
    picture = ImageGrab.grab().convert("RGB")
    picture.save(tmp_path / "rviz.png")
    # In the list under the camera's picture, a display's name is blue, or dark red on an error.
    red, green, blue = np.moveaxis(np.array(picture, int)[395:700, 44:170], 2, 0)
    assert ((red < 80) & (blue > 150)).any()
    assert not ((red > 120) & (green < 50) & (blue < 50)).any()
    assert not re.search(r"will get nothing|\[(ERROR|WARN)\]", ros2.output(launch))
    ros2.finish(launch, signal.SIGINT)
