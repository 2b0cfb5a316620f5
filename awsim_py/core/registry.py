"""The sensors, drivers and export formats that are installed, ours and other packages' alike."""

import functools
import inspect
from collections.abc import Iterator, Mapping
from importlib.metadata import EntryPoint, distributions
from itertools import chain
from typing import Any, Generic, TypeVar

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.schema import as_listed, hint

Member = TypeVar("Member")


class Registry(Mapping[str, type[Member]], Generic[Member]):
    """The classes of one entry-point group, by name. Each is imported when first asked for."""

    def __init__(self, group: str, base: Any) -> None:
        """Each must be a subclass of `base`."""
        self.group, self._base = group, base

    def __getitem__(self, name: str) -> type[Member]:
        offers = self._offers[name]
        if len(offers) > 1:
            raise SetupError(
                f"'{name}' is offered for {self.group} by both {' and '.join(sorted(offers))}. "
                "Uninstall one, or rename its entry point."
            )
        (entry,) = offers.values()
        plugin = f"The plugin '{name}' ({entry.value})"
        try:
            member = entry.load()
        except Exception as error:  # Another package's module can raise anything.
            cause = str(error).strip().partition("\n")[0]
            raise SetupError(f"{plugin} does not load: {type(error).__name__}: {cause}") from error
        if not (isinstance(member, type) and issubclass(member, self._base)):
            raise SetupError(
                f"{plugin} should be a subclass of awsim_py.plugin.{self._base.__name__}."
            )
        if inspect.isabstract(member):
            lacking = " and ".join(sorted(vars(member)["__abstractmethods__"]))
            raise SetupError(f"{plugin} should define {lacking}.")
        if fault := self.fault(name, member):
            raise SetupError(f"{plugin} {fault}.")
        return member

    def __contains__(self, name: object) -> bool:
        return name in self._offers

    def __iter__(self) -> Iterator[str]:
        return iter(self._offers)

    def __len__(self) -> int:
        return len(self._offers)

    def fault(self, name: str, member: type[Member]) -> str | None:
        """What else is wrong with a class of this group, as the rest of a sentence."""
        return None

    def find(self, word: Any, key: str) -> type[Member]:
        """By a user's word in any letter case. `key` is the setting or option to blame."""
        if (name := as_listed(word, self)) in list(self):
            return self[name]
        nearest = hint(word, list(self))
        raise InputError(
            f"{key}: '{word}' is unknown. {nearest if nearest.endswith('?') else ''}".rstrip()
            + f" Use one of {', '.join(self)}, or install the plugin that has it."
        )

    @property
    def built_in(self) -> list[str]:
        return [name for name, offers in self._offers.items() if any(map(_is_ours, offers))]

    @functools.cached_property
    def _offers(self) -> dict[str, dict[str, EntryPoint]]:
        """By name in alphabetical order, then by target."""
        # Not `entry_points`, which takes only the first install of each package. That may be an
        # older `colcon build --symlink-install`, whose code is ours of today.
        found = (each.entry_points.select(group=self.group) for each in distributions())
        entries = sorted(chain.from_iterable(found), key=lambda entry: entry.name)
        if not any(_is_ours(entry.value) for entry in entries):
            raise SetupError(
                f"This install of awsim_py is out of date: it lists no {self.group} of its own. "
                "Run `make setup`, and `colcon build` too if it is in a workspace."
            )
        offers: dict[str, dict[str, EntryPoint]] = {}
        for entry in entries:
            offers.setdefault(entry.name, {})[entry.value] = entry
        return offers


def _is_ours(target: str) -> bool:
    return target.startswith("awsim_py.")
