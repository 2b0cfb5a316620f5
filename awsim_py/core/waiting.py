"""Long work that Ctrl-C can cut short."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def interruptible(work: Callable[[], Result]) -> Result:
    """Python handles no signal during a call into a compiler, so the work gets its own thread.

    After an interruption it is left running, so the process should end.
    """
    outcome = Future[Result]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="preparing", daemon=True).start()
    return outcome.result()
