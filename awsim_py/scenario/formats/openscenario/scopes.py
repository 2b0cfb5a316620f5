"""Names: of parameters, and of the storyboard's elements. They may be qualified with `::`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.scenario.runtime.values import Value
from awsim_py.scenario.storyboard.elements import Element

TYPES = (
    "string",
    "double",
    "int",
    "integer",
    "unsignedInt",
    "unsignedShort",
    "boolean",
    "dateTime",
)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Parameter(NamedTuple):
    type: str
    value: Value
    slot: int
    """In `Script.values`."""
    is_ambiguous: bool = False
    """It is declared twice."""


@dataclass(eq=False)
class Scope:
    name: str = ""
    parent: "Scope | None" = None
    element: Element | None = None
    """The part of the storyboard that it is the scope of."""
    parameters: dict[str, Parameter] = field(default_factory=dict)
    children: "list[Scope]" = field(default_factory=list)

    def inner(self, name: str, element: Element | None = None) -> "Scope":
        self.children.append(Scope(name, self, element))
        return self.children[-1]

    def parameter(self, reference: str) -> Parameter:
        """The nearest around here or, for a qualified name, within the scope that it names."""
        path, _, name = reference.rpartition("::")
        if "::" in reference:
            levels = self._named(path, lambda _: True)[:1] if path else self._outwards()[-1:]
            scopes = [one for scope in levels for level in scope._levels() for one in level]
        else:
            scopes = self._outwards()
        found = next((one.parameters[name] for one in scopes if name in one.parameters), None)
        if found is None:
            names = [known for scope in scopes for known in scope.parameters]
            advice = hint(name, names) if names else "Declare it first."
            raise InputError(f"no parameter is called '{reference}'. {advice}")
        if found.is_ambiguous:
            raise InputError(f"the parameter '{name}' is declared twice. Keep one.")
        return found

    def storyboard_element(self, reference: str, kind: str | None) -> Element:
        def fits(scope: Scope) -> bool:
            return bool(scope.element and kind in (None, scope.element.kind))

        found = self._named(reference, fits)
        if len(found) != 1 or not found[0].element:
            many = "several of them are called" if found else f"no {kind or 'element'} is called"
            raise InputError(f"{many} '{reference}'. Check the name, or qualify it with ::.")
        return found[0].element

    def _named(self, reference: str, fits: "Callable[[Scope], bool]") -> "list[Scope]":
        """Those that are nearest: within this scope, or else within each one further out."""
        outwards = self._outwards()
        *path, name = reference.removeprefix("::").split("::")
        for start in outwards[-1:] if reference.startswith("::") else outwards:
            scopes = [start]
            for part in path:
                scopes = [one for scope in scopes for one in scope._within(part, lambda _: True)]
            if found := [one for scope in scopes for one in scope._within(name, fits)]:
                return found
        return []

    def _within(self, name: str, fits: "Callable[[Scope], bool]") -> "list[Scope]":
        for level in list(self._levels())[1:]:
            if found := [scope for scope in level if scope.name == name and fits(scope)]:
                return found
        return []

    def _levels(self) -> "Iterator[list[Scope]]":
        level = [self]
        while level:
            yield level
            level = [child for scope in level for child in scope.children]

    def _outwards(self) -> "list[Scope]":
        return [self, *(self.parent._outwards() if self.parent else ())]


def as_text(value: Value) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_number(value: Value) -> float:
    try:
        number = float(value.lower().replace(".inf", "inf") if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        number = math.nan
    if math.isnan(number) or isinstance(value, bool) or "_" in str(value):
        comma = " Write its decimals after a point." * ("," in str(value))
        raise InputError(f"'{as_text(value)}' is no number.{comma}")
    return number


def as_type(value: Value, kind: str) -> Value:
    if kind in ("string", "dateTime"):
        return as_text(value)
    if kind == "boolean":
        if (word := as_text(value).strip().lower()) not in _TRUTHS:
            raise InputError(f"'{word}' is neither true nor false.")
        return _TRUTHS[word]
    number = as_number(value)
    if kind == "double":
        return number
    if not number.is_integer() or (kind.startswith("unsigned") and number < 0):
        raise InputError(f"'{as_text(value)}' is no {kind}.")
    return int(number)
