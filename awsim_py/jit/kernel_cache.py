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
from numba.core import caching

from awsim_py.core.cache import cache_directory, source_digest

logger = logging.getLogger(__name__)


class _Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        name = f"{Path(file).stem}-{source_digest(function.__module__)[:16]}"
        self._folder = str(cache_directory() / "kernels" / name)

    def get_cache_path(self) -> str:
        return self._folder

    def get_source_stamp(self) -> int:
        return 0


class _Entries(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Entries

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception as error:  # A damaged pickle can raise anything.
            logger.debug("%s is damaged: %r", self.cache_path, error)
            compiled = None
            shutil.rmtree(self.cache_path, ignore_errors=True)
        if compiled is None:
            _announce()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            Path(self.cache_path).mkdir(parents=True, exist_ok=True)
            # Two processes could otherwise give one file's name to different signatures.
            with FileLock(Path(self.cache_path, "lock")):
                super().save_overload(signature, compiled)
        except Exception as error:
            logger.debug("%s was not cached: %r", self.cache_path, error)


@functools.cache
def _announce() -> None:
    logger.info("Compiling kernels. This happens once, and can take a few minutes.")
