"""The formats that `export` can name: the entry points of the group `awsim_py.exporters`."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from awsim_py.core.registry import Registry

if TYPE_CHECKING:
    from awsim_py.datasets.formats.reading import Recorded


class Exporter(ABC):
    unit: ClassVar[str] = "frames"
    """What `export` counts."""

    def check(self, recorded: "Recorded") -> None:  # noqa: B027 - it is optional
        """Raise `recorded.lacks(...)` to refuse a recording before any folder is made."""

    @abstractmethod
    def export(self, recorded: "Recorded", folder: Path) -> int:
        """Fill the empty `folder`, and return how many of `unit` it holds."""


EXPORTERS = Registry[Exporter]("awsim_py.exporters", Exporter)
