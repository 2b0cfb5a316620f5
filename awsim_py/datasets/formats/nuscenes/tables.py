"""nuScenes' tables, written and read row by row so that none has to fit in memory."""

import hashlib
import json
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from awsim_py.core.geometry import Pose, quaternion

Row = dict[str, Any]


def token(*words: object) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:32]


def placement(pose: Pose) -> Row:
    x, y, z, w = quaternion(pose.rotation)
    return {"translation": pose.position.tolist(), "rotation": [w, x, y, z]}


class Table:
    """A JSON array. A row of a chain waits for the next, whose token it needs."""

    def __init__(self, path: Path) -> None:
        self._file, self._separator = path.open("w"), ""
        self._file.write("[")
        self.ends: dict[Hashable, Row] = {}

    def add(self, row: Row) -> None:
        self._file.write(f"{self._separator}\n{json.dumps(row)}")
        self._separator = ","

    def chain(self, key: Hashable, row: Row) -> None:
        before = self.ends.get(key)
        self.ends[key] = row | {"prev": before["token"] if before else "", "next": ""}
        if before:
            self.add(before | {"next": row["token"]})

    def close(self) -> None:
        with self._file:
            for row in self.ends.values():
                self.add(row)
            self._file.write("\n]\n")


@contextmanager
def open_tables(folder: Path, names: Iterable[str]) -> Iterator[dict[str, Table]]:
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        yield {name: stack.enter_context(closing(Table(folder / f"{name}.json"))) for name in names}


def rows_of(path: Path) -> Iterator[Row]:
    """Of a file that a `Table` wrote, which has a line for each."""
    with path.open() as file:
        yield from (json.loads(line.rstrip(",\n")) for line in file if line.startswith("{"))
