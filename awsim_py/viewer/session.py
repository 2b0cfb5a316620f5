"""One browser: the orders that it gives, and the readouts and pictures that it is sent."""

import asyncio
import json
import logging
import time
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from awsim_py.core.snapshot import Snapshot
from awsim_py.viewer.painter import PREVIEW_S
from awsim_py.viewer.staging import Click, request_for
from awsim_py.viewer.view import MOST_PIXELS, Look, Shot
from awsim_py.viewer.wire import as_text

if TYPE_CHECKING:
    from awsim_py.viewer.cockpit import Cockpit

_READOUT_S, _FRAME_S = 0.1, 1 / 30
_STILL_S = 0.3
"""A view that has not changed for this long is drawn once more, with every pixel."""

logger = logging.getLogger(__name__)


async def attend(cockpit: "Cockpit", connection: ServerConnection) -> None:
    """Whatever goes wrong with one browser ends its connection, and nothing else."""
    session = _Session(cockpit, connection)
    tasks = [asyncio.create_task(job()) for job in (session.obey, session.report, session.show)]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for fault in [task.exception() for task in done]:
            if fault and not isinstance(fault, ConnectionClosed):
                logger.error("The cockpit has dropped a browser, and the run goes on: %r", fault)
    finally:
        for task in tasks:
            task.cancel()
        session.let_go()


class _Session:
    def __init__(self, cockpit: "Cockpit", connection: ServerConnection) -> None:
        self._cockpit, self._connection, self._painter = cockpit, connection, cockpit.painter
        self._look, self._wants_picture = Look(), asyncio.Event()
        self._shot: Shot | None = None
        self._previewed: tuple[str, Snapshot | None] = "", None
        self._is_holding, self._carried_out = False, 0

    async def obey(self) -> None:
        async for text in self._connection:
            message = json.loads(text)
            name, values = message["name"], message["values"]
            if name == "look":
                self._look = Look.model_validate(values)
            elif name == "next":
                self._wants_picture.set()
            elif name == "click":
                await self._click(Click.model_validate(values))
            else:
                self._is_holding = any(values.values()) if name == "hold" else self._is_holding
                outcome = self._cockpit.order(name, values)
                outcome.add_done_callback(partial(self._note_done, int(message["number"])))

    def let_go(self) -> None:
        """A browser that has gone holds no key down."""
        if self._is_holding:
            self._cockpit.order("hold", {})

    async def report(self) -> None:
        notices, last = self._cockpit.notices, ""
        told = max((notice.number for notice in notices.after(0)), default=0)
        await self._connection.send(self._cockpit.greeting())
        while True:
            # Read first, so that the readouts show at least what these orders did.
            state: dict[str, Any] = {"carried_out": self._carried_out}
            state["notices"] = news = notices.after(told)
            told = news[-1].number if news else told
            text = as_text("state", state | self._cockpit.readouts(self._look.selected))
            if text != last:
                await self._connection.send(last := text)
            await asyncio.sleep(_READOUT_S)

    async def show(self) -> None:
        """A picture goes out only when the last has been shown, so a hidden tab costs nothing."""
        changed_at = previewed_at = 0.0
        while await self._wants_picture.wait():
            started, shot = time.monotonic(), self._shot
            if started > previewed_at + PREVIEW_S:
                previewed_at = started
                await self._send_preview()
            snapshot = self._cockpit.simulation.snapshot
            if not shot or shot.snapshot is not snapshot or shot.look != self._look:
                await self._send_view(is_still=False)
                changed_at = time.monotonic()
            elif changed_at and started > changed_at + _STILL_S:
                await self._send_view(is_still=True)
                changed_at = 0.0
            await asyncio.sleep(started + _FRAME_S - time.monotonic())

    async def _send_view(self, is_still: bool) -> None:
        def draw() -> tuple[Shot, bytes]:
            shot = self._cockpit.shot(self._look, MOST_PIXELS if is_still else self._look.pixels)
            return shot, self._painter.view(shot, guidance, is_still)

        guidance = self._cockpit.guide.guidance()
        self._wants_picture.clear()
        self._shot, message = await self._painter.in_turn(draw)
        await self._connection.send(message)

    async def _send_preview(self) -> None:
        previews, (last_choice, last_snapshot) = self._painter.previews, self._previewed
        choice, snapshot = self._look.preview, self._cockpit.simulation.snapshot
        if choice in previews.choices and (choice != last_choice or snapshot is not last_snapshot):
            message = await self._painter.in_turn(partial(previews.message, choice, snapshot))
            await self._connection.send(message)
        self._previewed = choice, snapshot

    async def _click(self, click: Click) -> None:
        if not self._shot:
            return
        hit = await self._painter.at_once(partial(self._shot.pick, click.across, click.down))
        if click.tool == "select":
            await self._connection.send(as_text("picked", {"id": hit.actor or None}))
            return
        simulation = self._cockpit.simulation
        self._cockpit.run_errand(
            lambda: simulation.handle(request_for(click, hit, simulation)), click.deed
        )

    def _note_done(self, number: int, _: Future[str]) -> None:
        self._carried_out = max(number, self._carried_out)
