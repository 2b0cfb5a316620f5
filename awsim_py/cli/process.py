"""The life of a program: its log, its signals and its exit status."""

import ctypes
import gc
import logging
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from awsim_py.cli.console import messages
from awsim_py.cli.extras import import_failure
from awsim_py.core.errors import InputError, SetupError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_USUAL_OBJECTS, _STARTING_OBJECTS = 50_000, 1_000_000
"""New ones, from one collection of garbage to the next. Imports make millions, and no garbage."""


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        messages.print(level + record.getMessage())


def split_ros_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    at = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    return arguments[:at], arguments[at:]


@contextmanager
def command_line(log_level: int = logging.INFO) -> Iterator[None]:
    """Wraps a whole program: 2 for bad input, 1 for other failures, and no traceback for either."""
    logger = logging.getLogger("awsim_py")
    logger.addHandler(_LogHandler())
    logger.setLevel(log_level)
    _keep_freed_memory()
    gc.set_threshold(_USUAL_OBJECTS, 20, 100)
    interruption = _Interruption()
    try:
        yield
    except BaseException as error:
        # A library that is interrupted may raise an error of its own, and typer exits.
        if interruption.has_come:
            traceback.clear_frames(error.__traceback__)  # They may hold a half-made node.
            interruption.end()
        if isinstance(error, ImportError) and not (error.name or "").startswith("awsim_py"):
            error = SetupError(import_failure(error))
        if not isinstance(error, InputError | SetupError | OSError):
            raise
        messages.print(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


class _Interruption:
    """The first Ctrl-C or SIGTERM raises KeyboardInterrupt. More would spoil the tidying up."""

    def __init__(self) -> None:
        self.has_come = False
        sys.unraisablehook = self._on_lost_error
        for number in _STOP_SIGNALS:
            signal.signal(number, self._on_signal)

    def end(self) -> NoReturn:
        messages.print("Stopped before it was done.")
        sys.stdout.flush()
        gc.collect()  # Fast DDS removes its shared memory when its last handle goes.
        os._exit(1)  # An ordinary exit can crash under work that was left running.

    def _on_signal(self, *_: object) -> None:
        if not self.has_come:
            self.has_come = True
            raise KeyboardInterrupt

    def _on_lost_error(self, lost: Any) -> None:
        """Python drops an exception that is raised in a finaliser, so it is raised again."""
        if lost.exc_type is KeyboardInterrupt:
            self.has_come = False
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
        else:
            sys.__unraisablehook__(lost)


def _keep_freed_memory() -> None:
    """glibc would hand every camera frame back to the kernel. Faulting it in again halves speed."""
    trim_threshold, top_pad, mmap_threshold = -1, -2, -3
    for option, mebibytes in ((trim_threshold, 256), (top_pad, 64), (mmap_threshold, 32)):
        ctypes.CDLL(None).mallopt(option, mebibytes << 20)


def put_off_collections() -> None:
    """Until `stop_on_signals`. A start keeps nearly all that it makes."""
    gc.set_threshold(_STARTING_OBJECTS)


def stop_on_signals() -> threading.Event:
    """From now on Ctrl-C and SIGTERM set the event, so that loops can end in good order."""
    stop = threading.Event()
    gc.freeze()  # All is ready, and going over it again would hold up a tick.
    gc.set_threshold(_USUAL_OBJECTS)
    for number in _STOP_SIGNALS:
        # On a thread: the handler may have interrupted a wait that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop
