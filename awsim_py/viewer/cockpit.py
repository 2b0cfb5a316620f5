"""The cockpit of a live run: what all its browsers share."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from awsim_py.core.waiting import interruptible
from awsim_py.datasets.recording.bag import Destination
from awsim_py.ros.live import LiveRun
from awsim_py.scenario import requests
from awsim_py.viewer import dashboard
from awsim_py.viewer.guidance import Guide
from awsim_py.viewer.notices import Notices
from awsim_py.viewer.painter import Painter
from awsim_py.viewer.playback import Playback, has_story
from awsim_py.viewer.saving import Saving
from awsim_py.viewer.server import serving
from awsim_py.viewer.session import attend
from awsim_py.viewer.view import Look, Shot
from awsim_py.viewer.wire import as_text

_REQUESTS: dict[str, tuple[type[requests.Request], str]] = {
    "pause": (requests.Pause, "Pausing"),
    "step": (requests.Step, "The step"),
    "reset": (requests.Reset, "The reset"),
    "time_scale": (requests.SetTimeScale, "The time scale"),
    "driver": (requests.SetDriver, "The change of driver"),
    "press": (requests.Press, "The key"),
    "hold": (requests.Hold, "The key"),
    "npcs": (requests.SetNpcs, "The number of vehicles"),
    "weather": (requests.SetWeather, "The weather"),
    "sensor": (requests.SwitchSensor, "The sensor's switch"),
    "remove": (requests.Remove, "Removing"),
    "regenerate": (requests.Regenerate, "The new terrain"),
}
"""By the page's name for it: a request, and what a refusal calls it."""

logger = logging.getLogger(__name__)


class Cockpit:
    def __init__(
        self, live: LiveRun, bag: Destination | None, can_repeat: bool, thread: Executor
    ) -> None:
        self.simulation = simulation = live.simulation
        self.painter, self.guide = Painter(simulation, thread), Guide(simulation)
        self.notices, self._gauges = Notices(simulation), live.gauges()
        self._saving = Saving(live, bag)
        self.playback: Playback | None = None
        self._errands: dict[str, tuple[Callable[[], None], str]] = {
            "record": (self._saving.start_recording, "Recording"),
            "stop_recording": (self._saving.stop_recording, "Stopping the recording"),
            "save": (self._saving.save_scenario, "Saving the scenario"),
        }
        if has_story(simulation.settings):
            self.playback = Playback(simulation, can_repeat)
            self._errands["run_again"] = self.playback.run_again, "Running again"
            self._errands["finish"] = self.playback.finish, "Finishing"

    def greeting(self) -> str:
        more = {"previews": list(self.painter.previews.choices)}
        return as_text("fixtures", dashboard.fixtures(self.simulation) | more)

    def readouts(self, selected: int | None) -> dict[str, Any]:
        speeds = self._gauges.read(time.monotonic())
        return dashboard.readouts(self.simulation, speeds, self.guide.guidance()) | {
            "selected": dashboard.selection(self.simulation, selected),
            "saving": self._saving.shown(),
            "scenario": self.playback and self.playback.shown(),
        }

    def shot(self, look: Look, pixels: int) -> Shot:
        simulation = self.simulation
        return Shot(simulation.world, simulation.vehicle, simulation.snapshot, look, pixels)

    def order(self, name: str, values: dict[str, Any]) -> Future[str]:
        """As `RequestQueue.put`, for what a control of the page asks."""
        if name in self._errands:
            return self.run_errand(*self._errands[name])
        if values.get("weather") == "custom":
            values = values | {"weather": self.simulation.settings.weather}
        kind, deed = _REQUESTS[name]
        return self.simulation.requests.ask(deed, kind, **values)

    def run_errand(self, work: Callable[[], None], deed: str) -> Future[str]:
        return self.simulation.requests.put(requests.Errand(work=work), deed)


@contextmanager
def open_cockpit(live: LiveRun, bag: Destination | None, can_repeat: bool) -> Iterator[Cockpit]:
    """`bag` is one that the run records from its start. Autoware's trip cannot be repeated."""
    where = live.settings.viewer
    with ThreadPoolExecutor(1, "painter") as thread:
        cockpit = Cockpit(live, bag, can_repeat, thread)
        # The renderer loads now, and not beside a running clock.
        interruptible(cockpit.shot(Look(), Look().pixels).draw)
        with serving(where.host, where.port, partial(attend, cockpit)) as address:
            logger.info("The cockpit is at %s", address)
            if cockpit.playback:
                logger.info("The scenario waits until you press Start there.")
            yield cockpit
