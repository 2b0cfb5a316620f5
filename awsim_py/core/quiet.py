"""Holds back the log of parts that would say the same thing in run after run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def errors_only(*parts: str) -> Iterator[None]:
    """`parts` are our layers or modules, such as `sim.collisions`."""
    loggers = [logging.getLogger(f"awsim_py.{part}") for part in parts]
    levels = [each.level for each in loggers]
    for each in loggers:
        each.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for each, level in zip(loggers, levels, strict=True):
            each.setLevel(level)
