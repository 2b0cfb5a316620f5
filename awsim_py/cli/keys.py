"""The driving keys, from the terminal in which the simulator runs."""

import os
import re
import select
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import get_args

from awsim_py.cli.console import messages
from awsim_py.scenario.requests import Press, RequestQueue
from awsim_py.vehicle.keyboard import HELP
from awsim_py.vehicle.keys import Key

_NAMES = {b"A": "up", b"B": "down", b"C": "right", b"D": "left", b" ": "space"}
_PRESS = re.compile(rb"\x1b[\[O][0-9;]*(.)|(.)", re.DOTALL)
"""An escape sequence's last byte, or a plain one."""
_LOOK_S = 0.1


@contextmanager
def terminal_keys(requests: RequestQueue) -> Iterator[None]:
    """It does nothing without a terminal, and reads only while this is its foreground job."""
    if not (sys.stdin and sys.stdin.isatty()):
        yield
        return
    done = threading.Event()
    reader = threading.Thread(target=_read, args=(sys.stdin.fileno(), requests, done), name="keys")
    reader.start()
    try:
        yield
    finally:
        done.set()
        reader.join()


def _read(terminal: int, requests: RequestQueue, done: threading.Event) -> None:
    usual = None
    with suppress(OSError, termios.error):  # The terminal is not ours, or it has gone.
        try:
            while not done.is_set():
                if not _is_ours(terminal):
                    done.wait(_LOOK_S)
                elif termios.tcgetattr(terminal)[tty.LFLAG] & termios.ICANON:
                    # At the start, and after Ctrl-Z, when the shell has put its own mode back.
                    usual = termios.tcgetattr(terminal)
                    tty.setcbreak(terminal)
                    messages.print(f"Keys: {HELP}.")
                elif select.select([terminal], [], [], _LOOK_S)[0]:
                    if not (typed := os.read(terminal, 4096)):
                        return
                    for key in _keys(typed):
                        requests.ask("A key", Press, key=key)
        finally:
            if usual and _is_ours(terminal):
                termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)


def _is_ours(terminal: int) -> bool:
    return os.tcgetpgrp(terminal) == os.getpgrp()


def _keys(typed: bytes) -> Iterator[str]:
    for escaped, plain in _PRESS.findall(typed):
        key = _NAMES.get(escaped or plain.lower(), plain.lower().decode("latin-1"))
        if key in get_args(Key):
            yield key
