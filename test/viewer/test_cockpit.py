import re
import signal

import psutil
import pytest
from autoware_perception_msgs.msg import TrackedObjects
from autoware_vehicle_msgs.msg import ControlModeReport
from browsing import browse, choose, pixels
from harness import OBJECTS, stamp_ns, wait_until, xyz
from networks import crossroads
from rosgraph_msgs.msg import Clock

from awsim_py.core.errors import InputError
from awsim_py.viewer.cockpit import check_host

MODE = "/vehicle/status/control_mode"
WIDTH, HEIGHT = 700, 1000


def test_the_cockpit_shows_the_world_and_steers_it(processes, listener):
    options = [
        "--map",
        crossroads(True, "signals"),
        "--start=-50,1.75,0",
        "--npcs",
        0,
        "--pedestrians",
        0,
    ]
    options += [
        "--set",
        "ego.driver=commands",
        "--set",
        "world.trees=false",
        "--set",
        "world.buildings=false",
    ]
    simulator = processes.start("awsim_py", "run", "--viewer", *options)
    for topic, kind in (("/clock", Clock), (OBJECTS, TrackedObjects), (MODE, ControlModeReport)):
        listener.listen(topic, kind)
    address = wait_until(
        lambda: re.search(r"http://\S+", processes.output(simulator)), "its address"
    )[0]
    servers = [
        one.laddr
        for one in psutil.Process(simulator.pid).net_connections("tcp")
        if one.status == "LISTEN"
    ]
    assert [f"http://{ip}:{port}" for ip, port in servers] == [address]
    assert servers[0].ip == "127.0.0.1"

    def still_time_ns():
        listener.until(lambda: len(set(map(stamp_ns, listener.hear("/clock", 10)))) == 1, "a pause")
        return stamp_ns(listener.heard["/clock"][-1])

    with browse(address, WIDTH, HEIGHT) as page:
        page.get_by_label("Paused").click()
        paused_ns = still_time_ns()
        page.get_by_text(f"{paused_ns / 1e9:.2f} s", exact=True).wait_for()
        canvas = page.locator("canvas").first.bounding_box()

        def shows_the_ego_on_a_road():
            view = pixels(page)[HEIGHT // 4 :, : int(canvas["width"])]
            red, green, blue = view.transpose(2, 0, 1)
            orange = (red > 150) & (red > 1.3 * green) & (green > 2 * blue)
            asphalt = (abs(view - (112, 113, 118)) < 25).all(axis=2)
            return orange.mean() > 0.005 and asphalt.mean() > 0.2

        wait_until(shows_the_ego_on_a_road, "the scene")
        page.get_by_role("button", name="Step", exact=True).click()
        listener.until(lambda: stamp_ns(listener.heard["/clock"][-1]) > paused_ns, "the step")
        assert still_time_ns() == paused_ns + 10**7

        # The follow view looks at the road 7 m ahead of base_link, a little beyond the bonnet.
        choose(page, "A click", "Place a car")
        page.mouse.click(canvas["width"] / 2, canvas["height"] / 2)
        page.get_by_text("1, 0", exact=True).wait_for()
        page.mouse.click(canvas["width"] / 2, canvas["height"] / 2)
        page.get_by_text("car 1 is there").wait_for()
        page.get_by_label("Paused").click()
        (car,) = listener.hear(OBJECTS, 2)[-1].objects
        place = xyz(car.kinematics.pose_with_covariance.pose.position)
        assert place == pytest.approx((-43, 1.75, 0.74), abs=0.4)

        page.get_by_label("Paused").blur()  # Keys do not drive while an input has the focus.
        page.keyboard.press("ArrowDown")
        listener.until(lambda: listener.heard[MODE][-1].mode == ControlModeReport.MANUAL, "the key")
        page.get_by_text("manual", exact=True).wait_for()
        page.get_by_role("button", name="Reset", exact=True).click()
        listener.until(lambda: not listener.heard[OBJECTS][-1].objects, "the reset")
    closed_ns = stamp_ns(listener.hear(OBJECTS, 1)[0])
    listener.until(lambda: stamp_ns(listener.heard[OBJECTS][-1]) > closed_ns + 10**9, "time")
    assert "error" not in processes.finish(simulator, signal.SIGINT)


def test_a_host_beyond_loopback_gets_a_warning_and_a_wrong_one_an_error(caplog):
    check_host("localhost")
    assert not caplog.text
    check_host("0.0.0.0")
    assert "beyond loopback" in caplog.text
    with pytest.raises(InputError, match="cannot listen"):
        check_host("192.0.2.1")
