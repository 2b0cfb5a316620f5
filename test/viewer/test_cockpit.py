"""The cockpit in a real browser. What the simulator does is heard on its topics."""

import json
import math
import re
import shlex
import signal
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import yaml
from autoware_perception_msgs.msg import TrackedObjects
from autoware_vehicle_msgs.msg import ControlModeReport, GearReport, SteeringReport, VelocityReport
from browsing import browse, pixels
from harness import (
    CLOUD,
    OBJECTS,
    ODOMETRY,
    SMALL_CAMERA,
    awsim_py,
    read_bag,
    stamp_ns,
    wait_until,
    xyz,
)
from nav_msgs.msg import Odometry
from networks import crossroads
from playwright.sync_api import expect
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

STATUS = "/vehicle/status"
TOPICS = {
    "clock": ("/clock", Clock),
    "objects": (OBJECTS, TrackedObjects),
    "odometry": (ODOMETRY, Odometry),
    "mode": (f"{STATUS}/control_mode", ControlModeReport),
    "gear": (f"{STATUS}/gear_status", GearReport),
    "steering": (f"{STATUS}/steering_status", SteeringReport),
    "velocity": (f"{STATUS}/velocity_status", VelocityReport),
}
LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
EMPTY = ("--npcs=0", "--pedestrians=0", "--set=world={trees: false, buildings: false}")
MARKUP = "<img src=x onerror=alert(1)>"
GAMEPAD = """() => {
  const buttons = Array.from({length: 16}, () => ({value: 0}));
  window.pad = {mapping: "standard", axes: [0], buttons};
  navigator.getGamepads = () => [null, pad];
  dispatchEvent(new Event("gamepadconnected"));
}"""
KEEP_NOTICES = """() => {
  const notices = document.getElementById("notices");
  window.noticed = "";
  new MutationObserver(() => (noticed += notices.innerText)).observe(notices, {childList: true});
}"""


class Seat:
    """A user at the page, who also listens to the simulator."""

    def __init__(self, page, listener, log):
        self.page, self.listener, self.log = page, listener, log
        page.evaluate(KEEP_NOTICES)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def sees(self, element, text):
        expect(self.page.locator(f"#{element}")).to_contain_text(text)

    def was_told(self, pattern):
        """A notice goes after a few seconds, which a busy machine can miss."""
        wait_until(lambda: re.search(pattern, self.page.evaluate("noticed")), pattern)

    def hears(self, name, condition=lambda _: True):
        """The first message from now on that meets the condition."""
        topic, kind = TOPICS[name]
        if topic not in self.listener.heard:
            self.listener.listen(topic, kind, LATEST)
        heard = self.listener.heard[topic]
        self.listener.hear(topic, 2)
        self.listener.until(lambda: condition(heard[-1]), name)
        return heard[-1]

    def look_from_above(self):
        self.press("Bird's eye")
        self.page.locator("#view[data-viewpoint=birds_eye]").wait_for()

    def click_at(self, east, north):
        """m from the ego's middle, in a view with 52° from top to bottom from 112 m above."""
        view = self.page.locator("#view").bounding_box()
        scale = view["height"] / (2 * 112 * math.tan(math.radians(26)))
        self.page.mouse.click(view["width"] / 2 + east * scale, view["height"] / 2 - north * scale)

    def select_at(self, east, north):
        """It may take a moment until the picture shows the actor."""

        def is_selected():
            self.click_at(east, north)
            self.page.wait_for_timeout(200)
            return self.page.locator("#selection").is_visible()

        self.press("Select")
        wait_until(is_selected, "the selection")


@pytest.fixture
def seated(processes, listener, tmp_path):
    @contextmanager
    def start(*arguments, ends_itself=False):
        simulator = processes.start("awsim_py", *arguments, "--viewer", cwd=tmp_path)

        def log():
            return processes.output(simulator)

        def address():
            assert simulator.poll() is None, log()
            return re.search(r"http://(\S+):(\d+)\n", log())

        found = wait_until(address, "its address")
        sockets = psutil.Process(simulator.pid).net_connections("tcp")
        assert [one.laddr for one in sockets if one.status == "LISTEN"] == [
            ("127.0.0.1", int(found[2]))
        ]
        with browse(found[0].strip(), 1280, 720) as page:
            page.locator("#view[data-viewpoint]").wait_for()
            yield Seat(page, listener, log)
        assert "error:" not in processes.finish(simulator, None if ends_itself else signal.SIGINT)

    return start


def places(message):
    return [xyz(one.kinematics.pose_with_covariance.pose.position)[:2] for one in message.objects]


def test_a_person_drives_by_keys_and_by_a_gamepad(seated):
    options = ["--map=terrain", "--set=ego.driver=commands", "--without=camera", "--without=lidar"]
    options += [
        "--kit=awsim",
        "--set=terrain={size_m: 400, hills: false, samples: 2, obstacles: 0}",
    ]
    with seated("run", *options) as seat:
        page, keys = seat.page, seat.page.keyboard

        def moves(condition):
            seat.hears("velocity", lambda report: condition(report.longitudinal_velocity))

        def steers(condition):
            seat.hears("steering", lambda report: condition(report.steering_tire_angle))

        seat.sees("who", "ROS commands drive")
        for name in ("velocity", "mode", "steering"):  # The ego must not run away meanwhile.
            seat.hears(name)
        page.get_by_label("Seed").fill("7")
        keys.down("ArrowUp")
        moves(lambda speed: speed > 2)
        keys.up("ArrowUp")
        seat.hears("mode", lambda report: report.mode == ControlModeReport.MANUAL)
        seat.sees("who", "You drive")
        expect(page.get_by_label("Seed")).to_have_value("7")
        expect(page.locator("#speed")).not_to_have_text("0")
        expect(page.locator("#gears [aria-pressed=true]")).to_have_text("D")

        keys.down("ArrowDown")
        keys.down("ArrowLeft")
        steers(lambda angle: angle > 0.69)
        moves(lambda speed: speed == 0)
        seat.sees("angle", "40° left")
        keys.up("ArrowLeft")
        steers(lambda angle: abs(angle) < 0.01)
        keys.up("ArrowDown")

        # A window that loses the focus lets go of its keys.
        keys.down("ArrowRight")
        steers(lambda angle: angle < -0.1)
        page.evaluate("dispatchEvent(new Event('blur'))")
        steers(lambda angle: abs(angle) < 0.01)
        keys.up("ArrowRight")

        # D steers, and does not shift, while it is part of WASD.
        keys.press("r")
        keys.down("d")
        keys.down("w")
        moves(lambda speed: speed < -0.5)
        steers(lambda angle: angle < -0.1)
        keys.up("w")
        keys.up("d")
        keys.press("Space")
        keys.press("3")
        expect(page.locator("[data-lamp=hazard]")).to_have_class("lit")
        expect(page.locator("#speed")).to_have_text("0")
        seat.hears("gear", lambda report: report.report == GearReport.REVERSE)
        keys.press("d")
        seat.hears("gear", lambda report: report.report == GearReport.DRIVE)

        page.evaluate(GAMEPAD)
        page.evaluate("pad.axes[0] = 0.56")  # Half of the way beyond the dead zone.
        steers(lambda angle: angle == pytest.approx(-0.35, abs=0.005))
        page.evaluate("pad.buttons[7].value = 1")
        moves(lambda speed: speed > 1)

        # A page that goes lets go of the wheel, and the next one has the same view.
        seat.look_from_above()
        page.reload()
        steers(lambda angle: abs(angle) < 0.01)
        page.locator("#view[data-viewpoint=birds_eye]").wait_for()
        keys.press("c")
        seat.hears("mode", lambda report: report.mode == ControlModeReport.AUTONOMOUS)

        seat.press("Free")
        page.locator("#view[data-viewpoint=free]").wait_for()
        page.get_by_label("Paused").check()
        seat.sees("hint", "paused")
        look = page.evaluate("sessionStorage.look")
        keys.press("ArrowLeft")
        seat.sees("who", "You drive")
        assert page.evaluate("sessionStorage.look") == look


def test_a_scene_is_staged_saved_and_played_again(seated, tmp_path):
    options = ["--map", crossroads(True), "--start=-80,1.75,0", "--set=ego.driver=commands"]
    middle = -80 + 1.345
    with seated("run", *options, *EMPTY, "--kit=none") as seat:
        page = seat.page
        seat.press("Place")
        page.mouse.click(400, 5)
        seat.was_told(r"Placing the car was refused: that is the sky\. Click on the ground\.")
        seat.look_from_above()
        seat.click_at(0, 40)
        seat.was_told(r"refused: that place is 4\d m from any lane\. Choose a")
        seat.click_at(20, -3.5)
        (place,) = places(seat.hears("objects", lambda message: message.objects))
        assert place == pytest.approx((middle + 20, -1.75), abs=0.4)

        seat.select_at(20, -3.5)
        seat.sees("selected", re.compile(r"Id1.*Classcar.*Speed0\.0 km/h"))
        seat.press("Move")
        seat.click_at(-15, -3.5)
        seat.hears("objects", lambda message: abs(places(message)[0][0] - middle + 15) < 0.4)
        seat.press("Remove")
        seat.hears("objects", lambda message: not message.objects)

        seat.press("Place")
        page.get_by_label("Kind").select_option("bus")
        seat.click_at(-20, -3.5)
        seat.press("Set goal")
        seat.click_at(15, 0)
        seat.sees("goal", "The goal is 16 m away.")

        def shows_the_route():
            red, green, blue = pixels(page)[350:370, 520:570].transpose(2, 0, 1)
            return ((blue > 200) & (blue > 1.8 * red) & (green > red)).sum() > 20

        wait_until(shows_the_route, "the route")
        seat.press("Save scenario")
        seat.sees("command", "awsim_py scenario")
        _, _, saved, _ = shlex.split(page.locator("#command").inner_text())

        seat.press("Autopilot")
        seat.sees("goal", "The goal is reached.")
        there = seat.hears("odometry").pose.pose.position.x
        assert there == pytest.approx(middle + 15, abs=1.5)
        seat.press("Drive on")
        seat.hears("odometry", lambda message: message.pose.pose.position.x > there + 2)

        page.get_by_label("Paused").check()
        vehicles = page.get_by_label("Vehicles")
        vehicles.fill("-3")
        vehicles.press("Enter")
        seat.was_told("Vehicles takes a whole number from 0 to")
        expect(vehicles).to_have_value("0")
        page.evaluate("""() => {
          const send = WebSocket.prototype.send;
          window.sent = [];
          WebSocket.prototype.send = function (text) { sent.push(text); send.call(this, text); };
        }""")
        vehicles.clear()
        vehicles.press_sequentially("12", delay=250)
        vehicles.press("Enter")
        page.get_by_label("Paused").uncheck()
        seat.hears("objects", lambda message: len(message.objects) > 2)
        sent = map(json.loads, page.evaluate("sent"))
        assert [one["values"] for one in sent if one["name"] == "npcs"] == [{"npcs": 12}]
        vehicles.fill("0")
        seat.press("Reset")
        seat.hears("objects", lambda message: not message.objects)

    assert Path(saved).parent == tmp_path
    played = awsim_py("scenario", saved, "--trace", tmp_path / "trace.csv")
    assert played.returncode == 0, played.stderr
    *_, ego, bus = (line.split(",") for line in (tmp_path / "trace.csv").read_text().splitlines())
    assert float(ego[2]) == pytest.approx(middle + 15 - 3, abs=0.5)
    assert list(map(float, bus[2:4])) == pytest.approx((middle - 20, -1.75), abs=0.4)
    assert abs(float(bus[5])) == pytest.approx(math.pi, abs=0.01)


def test_a_scenario_waits_shows_its_events_and_verdict_and_runs_again(seated, tmp_path):
    scenario = {
        "name": MARKUP,
        "start": {"x": -80, "y": 1.75},
        "actors": {MARKUP: {"kind": "van", "at": {"x": -70, "y": 1.75, "yaw_deg": 180}}},
        "events": [
            {"when": {"time_s": 0.5}, "do": [{"change_speed": {"actor": MARKUP, "speed": 4}}]}
        ],
    }
    settings = {"map": str(crossroads(True)), "scenario": scenario, "kit": "none"}
    settings |= {"world": {"trees": False, "buildings": False}, "ego": {"wait_s": 100}}
    settings |= {"traffic": {"npcs": 0, "pedestrians": 0}, "duration": 3}
    scenario["expect"] = {"no_collision": False}
    (tmp_path / "rammed.yaml").write_text(yaml.safe_dump(settings))
    with seated("scenario", "rammed.yaml", ends_itself=True) as seat:
        page = seat.page
        expect(page.locator("#scenario-name")).to_have_text(MARKUP)
        seat.look_from_above()
        seat.select_at(8.6, 0)
        seat.sees("selected", MARKUP)
        assert stamp_ns(seat.hears("clock")) == 0
        seat.press("Step")
        seat.hears("clock", lambda message: stamp_ns(message) == 10**7)
        expect(page.locator("#start")).to_be_hidden()
        seat.press("Reset")
        seat.press("Start")

        seat.sees("events", "0.50 sevent 0")
        seat.was_told(re.escape(f"the ego collided with the van '{MARKUP}'"))
        seat.sees("scenario-status", "Passed")
        seat.sees("metrics", re.compile(r"collisions1.*impact_speed4"))
        seat.sees("clock", "3.01 s")  # The step counts too, as a reset keeps the time.
        assert not page.locator("img").count()

        seat.press("Run again")
        seat.sees("clock", "6.01 s")
        seat.sees("scenario-status", "Passed")
        assert seat.log().count("event 0 fires") == 2
        shown = page.locator("#metrics td").all_inner_texts()
        seat.press("Finish")
        expect(page.locator("#offline")).to_be_visible()
    printed = dict(re.findall(r"^  (\w+) +(\S+)$", seat.log(), re.MULTILINE))
    assert printed == {
        name: value.replace("none", "inf")
        for name, value in zip(shown[::2], shown[1::2], strict=True)
    }


def test_a_recording_is_made_from_the_page_which_previews_each_sensor(seated, tmp_path):
    options = ["--map", crossroads(True), "--start=-80,1.75,0", "--set=ego.driver=commands"]
    with seated("run", *options, *EMPTY, *SMALL_CAMERA) as seat:
        page = seat.page
        seat.sees("sensors", "lidar_topidle")
        expect(page.locator("#sensor-picture")).to_be_visible()
        page.get_by_label("Preview").select_option("gnss")
        seat.sees("sensor-reading", re.compile(r"position-79\.\d+ 1\.\d+"))
        page.locator("#sensors").get_by_label("gnss").uncheck()
        seat.sees("sensor-reading", "is off")

        def brightness():
            return pixels(page)[80:180, 100:500].mean()

        assert brightness() > 120
        page.get_by_label("Hour").fill("0")
        wait_until(lambda: brightness() < 60, "the night")

        seat.press("Record")
        seat.sees("recording", f"Recording to {tmp_path}")
        begun_ns = stamp_ns(seat.hears("clock"))
        seat.hears("clock", lambda message: stamp_ns(message) > begun_ns + 6 * 10**8)
        seat.press("Stop recording")
        seat.sees("recording", "Recorded to")
        folder = Path(page.locator("#folder").inner_text())
        topics = read_bag(folder)
        seat.hears("clock", lambda message: stamp_ns(message) > max(topics["/clock"]))

    assert 10**7 < min(topics["/clock"]) <= begun_ns + 10**7
    assert len(topics["/tf_static"]) == 1
    assert len(topics[CLOUD]) >= 5
    assert not any("gnss" in topic for topic in topics)
    counts = json.loads((folder / "summary.json").read_text())["messages"].values()
    assert all(one["expected"] in (None, one["count"]) for one in counts)
