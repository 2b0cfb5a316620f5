"""Draws for all browsers on one thread, which rests enough to leave the run its real time."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.cores import usable_cores
from awsim_py.scene.signal_bars import DOT_M, SignalBars
from awsim_py.sim.simulation import Simulation
from awsim_py.viewer.guidance import Guidance
from awsim_py.viewer.previews import Previews, Returns
from awsim_py.viewer.resting import Rests, Times
from awsim_py.viewer.sketch import Pen
from awsim_py.viewer.view import Shot

Result = TypeVar("Result")

PREVIEW_S = 0.2

_ROUTE, _SELECTED = (70, 170, 255), (255, 255, 255)
_GOAL_RING = np.array([(np.cos(at), np.sin(at), 0) for at in np.linspace(0, 2 * np.pi, 25)]) * 1.5
_GOAL_POLE = np.array([(0.0, 0.0, 0.0), (0.0, 0.0, 4.0)])
_BARS_SIGHT_M = 150.0


class Painter:
    def __init__(self, simulation: Simulation, thread: Executor) -> None:
        self._thread, self._bars = thread, SignalBars(simulation.world.network)
        self.previews = Previews(simulation.settings, simulation.world)
        self._turn, self._rests_until = asyncio.Lock(), 0.0
        self._rests = Rests(usable_cores(), thread.submit(_times).result())
        self._returns: dict[Callable[..., list[Returns]], tuple[float, list[Returns]]] = {}

    async def in_turn(self, work: Callable[[], Result]) -> Result:
        """Do it on the thread, once that has rested."""
        async with self._turn:
            await asyncio.sleep(self._rests_until - time.monotonic())
            return await self.at_once(partial(self._timed, work))

    async def at_once(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def view(self, shot: Shot, guidance: Guidance | None, is_still: bool) -> bytes:
        """The message with the picture and all that is marked in it."""
        pen, look, snapshot = shot.draw(), shot.look, shot.snapshot
        if look.shows_points:
            for cloud in self._recent(self.previews.clouds, shot, is_still):
                pen.points(cloud.points, cloud.colours)
        if look.shows_detections:
            for radar in self._recent(self.previews.detections, shot, is_still):
                pen.dots(radar.points, radar.colours, 0.15)
        if look.viewpoint != "driver":
            is_near = np.linalg.norm(self._bars.dots - shot.target, axis=1) < _BARS_SIGHT_M
            colours = self._bars.dot_colours(snapshot.aspects)
            pen.dots(self._bars.dots[is_near], colours[is_near], DOT_M / 4)
        if guidance:
            _draw_guidance(pen, guidance, shot.scale)
        if len(actor := snapshot.actors[snapshot.actors["id"] == look.selected]):
            pen.box(actor, f"{ActorKind(actor['kind'][0]).name.lower()} {look.selected}", _SELECTED)
        aim = {"target": shot.target.tolist(), "heading": shot.heading, "scale": shot.scale}
        return pen.sketch.message("view", viewpoint=look.viewpoint, **aim)

    def _timed(self, work: Callable[[], Result]) -> Result:
        began = _times()
        result, ended = work(), _times()
        self._rests_until = ended.wall + self._rests.after(began, ended)
        return result

    def _recent(
        self, read: Callable[..., list[Returns]], shot: Shot, is_still: bool
    ) -> list[Returns]:
        """They are read less often than the view is drawn."""
        read_at, returns = self._returns.get(read, (-math.inf, []))
        if is_still or time.monotonic() > read_at + PREVIEW_S:
            returns = read(shot.snapshot)
            self._returns[read] = time.monotonic(), returns
        return returns


def _times() -> Times:
    """Call it on the drawing thread."""
    return Times(time.monotonic(), time.thread_time(), time.process_time())


def _draw_guidance(pen: Pen, guidance: Guidance, scale: float) -> None:
    pen.dots(guidance.route + np.array([0, 0, 0.1]), _ROUTE, 0.14)
    pen.line(guidance.goal + _GOAL_RING * scale, _ROUTE)
    pen.line(guidance.goal + _GOAL_POLE * scale, _ROUTE)
    pen.text(guidance.goal + _GOAL_POLE[1] * scale, "Goal", _ROUTE)
