"""The sensors, drivers and export formats that are installed, ours and other packages' alike."""

import functools
from collections.abc import Iterator, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

from awsim_py.core.errors import SetupError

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
        try:
            member = entry.load()
        except Exception as error:  # Another package's module can raise anything.
            raise SetupError(
                f"The plugin '{name}' ({entry.value}) does not load: "
                f"{type(error).__name__}: {error}"
            ) from error
        if not (isinstance(member, type) and issubclass(member, self._base)):
            raise SetupError(
                f"The plugin '{name}' ({entry.value}) should be a subclass of "
                f"awsim_py.plugin.{self._base.__name__}."
            )
        return member

    def __contains__(self, name: object) -> bool:
        return name in self._offers

    def __iter__(self) -> Iterator[str]:
        return iter(self._offers)

    def __len__(self) -> int:
        return len(self._offers)

    @functools.cached_property
    def _offers(self) -> dict[str, dict[str, EntryPoint]]:
        """By name, then by target."""
        offers: dict[str, dict[str, EntryPoint]] = {}
        for entry in entry_points(group=self.group):
            offers.setdefault(entry.name, {})[entry.value] = entry
        return offers
