"""The actors' ids, and the names of those that have one."""

from collections.abc import Iterator

from awsim_py.core.arrays import Records
from awsim_py.core.state import Stateful


class ActorIds(Stateful, Iterator[int]):
    """`next` gives an unused id. They start at 1."""

    STATE = ("last", "named")

    def __init__(self) -> None:
        self.last = 0
        self.named: dict[str, int] = {}

    def __next__(self) -> int:
        self.last += 1
        return self.last

    def name_of(self, number: int) -> str | None:
        return next((name for name, held in self.named.items() if held == number), None)

    def renumber(self, by: int) -> None:
        self.last += by
        self.named = {name: number + by for name, number in self.named.items()}


def renumber(rows: Records, by: int) -> None:
    """Raise each row's `id`, unless it is the 0 of an empty row."""
    rows["id"][rows["id"] > 0] += by
