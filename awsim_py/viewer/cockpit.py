"""The cockpit's server. A thread of its own draws the latest snapshot, and skips the others."""

import contextlib
import io
import ipaddress
import logging
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, get_args

import numpy as np
import viser

from awsim_py.core.errors import InputError
from awsim_py.core.snapshot import Snapshot
from awsim_py.scenario.requests import Press
from awsim_py.sim.gauges import Gauges
from awsim_py.sim.simulation import Simulation
from awsim_py.vehicle.keys import Key
from awsim_py.viewer.dashboard import dashboard, rates
from awsim_py.viewer.panel import Panel
from awsim_py.viewer.previews import Previews
from awsim_py.viewer.view import View, Viewpoint

_FRAME_S = 1 / 15
_FRAMES_A_PREVIEW = 3
_BUSIEST = 0.2
"""The most of its time that the thread works. On a busy machine it draws less often."""
_PINNED_S = 1.0
"""The driving keys turn viser's camera too, so after one it is held in place this long."""

logger = logging.getLogger(__name__)


class _Server(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a tunnel to the internet for any browser that asks."""


@contextlib.contextmanager
def cockpit(simulation: Simulation, gauges: Gauges) -> Iterator[str]:
    """Gives its address."""
    host, done = simulation.settings.viewer.host, threading.Event()
    check_host(host)
    with contextlib.redirect_stdout(io.StringIO()):
        server = _Server(host, simulation.settings.viewer.port, "awsim_py", verbose=False)
    try:
        with ThreadPoolExecutor(1, "cockpit") as thread:
            drawing = thread.submit(_Cockpit(server, simulation, gauges).draw, done)
            drawing.add_done_callback(_report_fault)
            try:
                yield f"http://{f'[{host}]' if ':' in host else host}:{server.get_port()}"
            finally:
                done.set()
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()


def _report_fault(drawing: Future[None]) -> None:
    if fault := drawing.exception():
        logger.error("The cockpit has stopped, and the simulation goes on without it: %r", fault)


def check_host(host: str) -> None:
    try:
        family, *_, address = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as trial:
            trial.bind(address)
    except (OSError, UnicodeError) as error:
        raise InputError(f"viewer.host: this machine cannot listen on '{host}': {error}.") from None
    if not ipaddress.ip_address(address[0]).is_loopback:
        logger.warning(
            "The cockpit listens on %s, beyond loopback. It has no password, so whoever can reach "
            "it can steer the simulation.",
            host,
        )


class _Cockpit:
    def __init__(self, server: viser.ViserServer, simulation: Simulation, gauges: Gauges) -> None:
        self._server, self._simulation, self._gauges, gui = server, simulation, gauges, server.gui
        gui.configure_theme(
            control_layout="fixed", show_logo=False, show_share_button=False, dark_mode=True
        )
        self._view = View(server.scene, simulation.world, simulation.vehicle)
        self._previews = Previews(simulation.settings, simulation.world)
        picture = self._previews.picture(simulation.snapshot)
        self._picture = None if picture is None else gui.add_image(picture, format="jpeg")
        self._dashboard = gui.add_html("")
        self._viewpoint = gui.add_dropdown("View", get_args(Viewpoint))
        self._panel, self._pinned_until = Panel(gui, simulation), 0.0
        self._previewed: Snapshot | None = None
        server.initial_camera.position, server.initial_camera.look_at = self._view.eye("Follow")
        server.initial_camera.near, server.initial_camera.far = 0.5, 3000.0
        self._viewpoint.on_update(lambda _: self._aim_cameras())
        server.scene.on_click()(self._on_click)
        for key in get_args(Key):
            self._add_key(key)
        self._show(simulation.snapshot, with_previews=True)

    def draw(self, done: threading.Event) -> None:
        frame, work_s = 0, 0.0
        while not done.wait(max(_FRAME_S - work_s, work_s / _BUSIEST - work_s)):
            frame, started = frame + 1, time.monotonic()
            if self._server.get_clients():
                self._show(self._simulation.snapshot, frame % _FRAMES_A_PREVIEW == 0)
            # A mean, since frames with previews take longer than the others.
            work_s += (time.monotonic() - started - work_s) / 4

    def _show(self, snapshot: Snapshot, with_previews: bool) -> None:
        if self._view.world is not self._simulation.world:
            self._view.enter(self._simulation.world)
        with self._server.atomic():
            self._view.show(snapshot, self._viewpoint.value)
        if time.monotonic() < self._pinned_until:
            self._aim_cameras()
        if not with_previews:
            return
        speeds = self._gauges.read(time.monotonic())
        self._dashboard.content = dashboard(snapshot, speeds)
        self._panel.rates.content = rates(speeds)
        self._panel.refresh()
        if snapshot is not self._previewed:
            self._previewed, cloud = snapshot, self._previews.cloud(snapshot)
            detections = self._previews.detections(snapshot)
            with self._server.atomic():
                self._view.show_cloud(*cloud)
                self._view.show_detections(*detections)
            if self._picture and (picture := self._previews.picture(snapshot)) is not None:
                self._picture.image = picture

    def _aim_cameras(self) -> None:
        if self._viewpoint.value != "Free":
            for client in self._server.get_clients().values():
                with client.atomic():
                    client.camera.position, client.camera.look_at = self._view.eye(
                        self._viewpoint.value
                    )

    def _add_key(self, key: Key) -> None:
        async def press(_event: Any) -> None:
            self._simulation.requests.put(Press(key=key), "A key")
            self._pinned_until = time.monotonic() + _PINNED_S

        hotkey: Any = {"space": key}.get(key, f"arrow{key}" if len(key) > 1 else key.upper())
        self._server.gui.add_command(f"Driving key: {key}", hotkey=hotkey).on_trigger(press)

    def _on_click(self, event: viser.SceneClickEvent) -> None:
        if self._panel.wants_clicks:
            eye, way = self._view.in_map(np.array(event.ray_origin), np.array(event.ray_direction))
            (distance,) = self._view.world.cast_rays(eye, way).distances
            if distance < np.inf:
                self._panel.click(eye + distance * way / np.linalg.norm(way), event.client)
