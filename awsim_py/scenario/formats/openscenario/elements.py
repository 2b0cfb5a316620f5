"""An element that is being read. It keeps count, so that whatever is left unread is refused."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.scenario.formats.documents import Node
from awsim_py.scenario.formats.errors import ConstraintError
from awsim_py.scenario.formats.openscenario.expressions import evaluate
from awsim_py.scenario.formats.openscenario.scopes import (
    Parameter,
    Scope,
    as_number,
    as_text,
    as_type,
)
from awsim_py.scenario.runtime.script import Script
from awsim_py.scenario.runtime.values import Value

Read = TypeVar("Read")
Word = TypeVar("Word", bound=str)

MOST_ELEMENTS = 1_000_000
"""With those of catalog entries, each time that they are used."""
_LARGEST = 1e9
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)")
_PACKAGE = re.compile(r"(find-pkg-share|find-pkg-prefix|ros2 pkg prefix(?: --share)?) (\S+)")


class Fault(InputError):  # noqa: N818 - the others of its family end in Error
    """It names its element and line already."""


@dataclass
class Reading:
    """What is known so far, as one file is read."""

    script: Script
    packages: Mapping[str, Path]
    minor_version: int = 0
    refusals: list[str] = field(default_factory=list)
    roots: "list[Element]" = field(default_factory=list)
    """The file's, and each catalog entry that is used."""
    later: "list[tuple[Element, Callable[[], None]]]" = field(default_factory=list)
    """What needs names that may come further down."""
    catalog_folders: list[Path | InputError] = field(default_factory=list)
    catalogs: dict[str, dict[str, Node]] | None = None
    variables: dict[str, Parameter] = field(default_factory=dict)
    members: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The entities that each name of an entity or a selection stands for."""
    controlled: set[str] = field(default_factory=set)
    """The entities that have a controller."""
    mentioned: set[str] = field(default_factory=set)
    """The entities and selections that an action, a position or a condition names."""
    count: int = 0


class Element:
    def __init__(self, node: Node, scope: Scope, reading: Reading) -> None:
        self.node, self.tag, self.scope, self.reading = node, node.tag, scope, reading
        self._asked: set[str] = set()
        self._opened: dict[int, Element] = {}
        self._is_ignored = False
        reading.count += 1
        if reading.count > MOST_ELEMENTS:
            raise self.fault(f"the file expands beyond the limit of {MOST_ELEMENTS:,} elements.")

    def fault(self, why: str) -> Fault:
        return Fault(f"{self.node.where}: {why}")

    def note(self, what: str) -> None:
        """It is read, and has no effect."""
        self.reading.script.notes.append(f"{self.node.where}: {what}")

    def ignore(self, *names: str) -> None:
        """These attributes and children or, with no names, all of it."""
        self._is_ignored |= not names
        self._asked.update(names)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """A fault within it becomes a refusal, and the rest of the file is still read."""
        try:
            yield
        except ConstraintError:
            raise
        except InputError as error:
            fault = error if isinstance(error, Fault) else self.fault(str(error))
            self.reading.refusals.append(str(fault))
            self.ignore()

    def has(self, name: str) -> bool:
        self._asked.add(name)
        return name in self.node.attributes

    def value(self, name: str) -> Value:
        if not self.has(name):
            raise self.fault(f"it needs the attribute {name}.")
        with self._blaming(name):
            return self.resolved(self.node.attributes[name])

    def text(self, name: str, default: str | None = None) -> str:
        return as_text(self.value(name)) if default is None or self.has(name) else default

    def label(self, name: str = "name") -> str:
        """A name. As in esmini, it may be joined from text and parameters: `${$car + brakes}`."""
        with suppress(Fault):
            return self.text(name, "")
        written = self.node.attributes[name]
        with suppress(InputError):
            parts = written.removeprefix("${").removesuffix("}").split("+")
            return "".join(as_text(self.resolved(part.strip())) for part in parts)
        return written

    def number(self, name: str, default: float | None = None, least: float = -_LARGEST) -> float:
        if default is not None and not self.has(name):
            return default
        number = self.limit(name, least=least)
        if abs(number) > _LARGEST:
            raise self.fault(f"{name}: {number:g} is beyond the limit of {_LARGEST:g}.")
        return number

    def limit(self, name: str, default: float | None = None, least: float = 0.0) -> float:
        """A number that may be infinite."""
        if default is not None and not self.has(name):
            return default
        value = self.value(name)
        with self._blaming(name):
            number = as_number(value)
        if number < least:
            raise self.fault(f"{name}: {number:g} is less than {least:g}.")
        return number

    def maybe(self, name: str) -> float | None:
        return self.number(name) if self.has(name) else None

    def typed(self, name: str, kind: str) -> Value:
        value = self.value(name)
        with self._blaming(name):
            return as_type(value, kind)

    def integer(self, name: str, default: int | None = None) -> int:
        return int(self.typed(name, "int")) if default is None or self.has(name) else default

    def flag(self, name: str, default: bool | None = None) -> bool:
        return bool(self.typed(name, "boolean")) if default is None or self.has(name) else default

    def choice(self, name: str, words: Sequence[Word], default: Word | None = None) -> Word:
        given = self.text(name, default).strip()
        for word in words:
            if word == given:
                return word
        raise self.fault(f"{name}: '{given}' is not supported. {hint(given, list(words))}")

    def all(self, *tags: str) -> "list[Element]":
        """Its children with any of these tags, in the file's order."""
        for at, node in enumerate(self.node.children):
            if node.tag in tags and at not in self._opened:
                self._opened[at] = Element(node, self.scope, self.reading)
        return [one for _, one in sorted(self._opened.items()) if one.tag in tags]

    def optional(self, *tags: str) -> "Element | None":
        found = self.all(*tags)
        if len(found) > 1:
            raise found[1].fault(f"{self.tag} may have only one of {', '.join(tags)}.")
        return found[0] if found else None

    def child(self, *tags: str) -> "Element":
        if found := self.optional(*tags):
            return found
        for at, node in enumerate(self.node.children):
            if at not in self._opened and len(tags) > 1:
                raise Fault(f"{node.where}: it is not supported within {self.tag}.")
        raise self.fault(f"it needs {' or '.join(tags)} within it.")

    def one_of(self, readers: Mapping[str, Callable[..., Read]], *more: Any) -> Read:
        """What the reader for its child's tag makes of that child."""
        child = self.child(*readers)
        return readers[child.tag](child, *more)

    def unread(self) -> Iterator[str]:
        if self._is_ignored:
            return
        for name in self.node.attributes.keys() - self._asked:
            yield f"{self.node.where}: its attribute {name} is not supported."
        for at, node in enumerate(self.node.children):
            if at in self._opened:
                yield from self._opened[at].unread()
            elif node.tag not in self._asked:
                yield f"{node.where}: it is not supported within {self.tag}."

    def resolved(self, text: str) -> Value:
        """With ROS 2's substitutions made, and a parameter or an expression worked out."""
        if "$" not in text:
            return text
        for _ in range(text.count("$(")):
            text = _SUBSTITUTION.sub(lambda match: self._substitute(match[1]), text, count=1)
        bare = text.strip()
        if bare.startswith("${") and bare.endswith("}"):
            return evaluate(bare[2:-1], lambda name: self.scope.parameter(name).value)
        return self.scope.parameter(bare[1:]).value if re.fullmatch(r"\$[\w:-]+", bare) else text

    def path(self, name: str) -> Path:
        """From the folder of the file that it is in."""
        folder = self.node.path.parent.resolve()
        return Path(os.path.normpath(folder / self.text(name).replace("\\", "/")))

    def _substitute(self, text: str) -> str:
        words = text.split()
        if words == ["dirname"]:
            return str(self.node.path.absolute().parent)
        if len(words) == 2 and words[0] == "var":
            return as_text(self.scope.parameter(words[1]).value)
        if match := _PACKAGE.fullmatch(" ".join(words)):
            share = _package_share(match[2], self.reading.packages)
            is_prefix = not match[1].endswith("share") and share.parent.name == "share"
            return str(share.parents[1] if is_prefix else share)
        raise InputError(f"$({text}) is no substitution that is supported, and nothing is run.")

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.fault(f"{name}: {error}") from None


def _package_share(name: str, packages: Mapping[str, Path]) -> Path:
    if name in packages:
        return Path(packages[name]).absolute()
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if Path(prefix, "share/ament_index/resource_index/packages", name).is_file():
            return Path(prefix, "share", name)
    raise InputError(f"the ROS package {name} is not found. Give --package {name}=FOLDER.")
