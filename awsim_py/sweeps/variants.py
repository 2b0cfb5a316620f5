"""Expands files and `--param` into variants, each of which is one run."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.scenario.formats.errors import ConstraintError
from awsim_py.scenario.formats.reading import check_constraints
from awsim_py.settings.root import Settings
from awsim_py.sweeps.sources import Source, read_sources
from awsim_py.sweeps.values import Assignment, Axis, Param, check_count


@dataclass(frozen=True)
class Variant:
    source: Source
    parameters: Assignment = field(default_factory=dict)
    """A name that the file does not declare is a setting's dotted key."""

    @property
    def declared(self) -> Assignment:
        return {key: value for key, value in self.parameters.items() if key in self.source.declared}

    @property
    def words(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.parameters.items()]

    @property
    def label(self) -> str:
        return " ".join([str(self.source.path), *self.words])

    def with_value(self, name: str, value: str) -> "Variant":
        return Variant(self.source, self.parameters | {name: value})

    def without(self, name: str) -> "Variant":
        return Variant(self.source, _without(self.parameters, name))


@dataclass(frozen=True)
class Expansion:
    variants: list[Variant]
    notes: list[str]
    """On the combinations that were left out."""


def expand(paths: Iterable[Path], params: Sequence[Param]) -> Expansion:
    """In the order of the files, and with the last axis of each changing fastest."""
    sources = list(read_sources(paths))
    for param in params:
        _check_known(param.name, [source for source, _ in sources])
    planned = [_planned(source, axes, params) for source, axes in sources]
    check_count(sum(math.prod(map(len, axes)) for _, axes in planned), "This sweep")
    variants, notes = [], []
    for source, axes in planned:
        combined = [
            Variant(source, {name: value for part in parts for name, value in part.items()})
            for parts in itertools.product(*axes)
        ]
        kept = _within_constraints(combined, params)
        variants += kept
        if len(kept) < len(combined):
            notes.append(
                f"{source.path}: {len(combined) - len(kept):,} of {len(combined):,} combinations "
                "break the scenario's constraints, and are left out."
            )
    return Expansion(variants, notes)


def covering(variants: Iterable[Variant]) -> Iterator[Variant]:
    """A few, among which each file has each value of each of its parameters."""
    seen = set[tuple[Path, str]]()
    for variant in variants:
        if new := {(variant.source.path, word) for word in ("", *variant.words)} - seen:
            seen |= new
            yield variant


def _is_setting(name: str) -> bool:
    return name.partition(".")[0] in Settings.model_fields


def _check_known(name: str, sources: list[Source]) -> None:
    declared = list(dict.fromkeys(each for source in sources for each in source.declared))
    if name in declared or _is_setting(name) or all(source.refusal for source in sources):
        return
    remedy = hint(name, declared) if declared else "Give a setting's dotted key, such as seed."
    raise InputError(f"--param {name}: no scenario here has such a parameter. {remedy}")


def _planned(
    source: Source, axes: list[Axis], params: Sequence[Param]
) -> tuple[Source, list[Axis]]:
    """A `--param` takes the place of what the file gives that parameter."""
    for param in params:
        if param.name in source.declared or (_is_setting(param.name) and not source.refusal):
            axes = [*(_axis_without(axis, param.name) for axis in axes), param.axis]
    try:
        check_count(math.prod(map(len, axes)), str(source.path))
    except InputError as error:
        return Source.refused(source.path, str(error)), []
    return source, axes


def _axis_without(axis: Axis, name: str) -> Axis:
    if not any(name in assignment for assignment in axis):
        return axis
    rests = (_without(assignment, name) for assignment in axis)
    return list({tuple(rest.items()): rest for rest in rests}.values())


def _without(assignment: Assignment, name: str) -> Assignment:
    return {key: value for key, value in assignment.items() if key != name}


def _within_constraints(variants: list[Variant], params: Sequence[Param]) -> list[Variant]:
    """Nothing that was asked for vanishes: one stays, to be refused, for a typed value that is
    never allowed, and for a file none of whose combinations is."""
    allowed = list(map(_is_allowed, variants)) if len(variants) > 1 else [True]
    typed = {f"{param.name}={value}" for param in params for value in param.values}
    for variant in itertools.compress(variants, allowed):
        typed.difference_update(variant.words)
    kept = []
    for variant, is_allowed in zip(variants, allowed, strict=True):
        if is_allowed or typed.intersection(variant.words):
            typed.difference_update(variant.words)
            kept.append(variant)
    return kept or variants[:1]


def _is_allowed(variant: Variant) -> bool:
    try:
        if variant.declared:
            check_constraints(variant.source.scenario, variant.declared)
    except InputError as error:  # Its run reports any other fault.
        return not isinstance(error, ConstraintError)
    return True
