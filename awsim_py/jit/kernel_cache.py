"""Where numba keeps our compiled kernels.

Its own cache notices a change to a kernel's file only, not to the kernels and record layouts that
it uses from its neighbours. It also compiles afresh for each installed copy, and fails on a damaged
file. This one goes by the content of a module and its imports, and never fails.
"""

import functools
import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from awsim_py.core.cache import cache_directory, source_digest

logger = logging.getLogger(__name__)


def kernel_folder(module: str) -> Path:
    name = f"{module.rpartition('.')[2]}-{source_digest(module)[:16]}"
    return cache_directory() / "kernels" / name


def load_kernel(folder: Path, read: Callable[[], Any]) -> Any:
    """What `read` finds in the folder, or None if the kernel has to be compiled."""
    try:
        compiled = read()
    except Exception as error:  # A damaged pickle can raise anything.
        logger.debug("%s is damaged: %r", folder, error)
        compiled = None
        shutil.rmtree(folder, ignore_errors=True)
    if compiled is None:
        _announce()
    return compiled


def save_kernel(folder: Path, write: Callable[[], None]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Two processes could otherwise give one file's name to different signatures.
        with FileLock(folder / "lock"):
            write()
    except Exception as error:
        logger.debug("%s was not cached: %r", folder, error)


@functools.cache
def _announce() -> None:
    logger.info("Compiling kernels. This happens once, and can take a few minutes.")
