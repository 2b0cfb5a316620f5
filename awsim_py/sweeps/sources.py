"""The files that a sweep is given: which of a folder's are scenarios, and what each one varies."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from awsim_py.core.errors import InputError
from awsim_py.core.schema import MOST_TEXT_BYTES, hint, read_yaml_mapping
from awsim_py.scenario.formats.documents import (
    ROOT,
    declarations,
    language_of,
    read_document,
    read_xml,
)
from awsim_py.sweeps.distributions import distribution_axes, varied_scenario
from awsim_py.sweeps.values import Axis

_SUFFIXES = (".xosc", ".xml", ".yaml", ".yml")
_SIGN_OF_A_SCENARIO = re.compile(rb"OpenSCENARIO|^\W{0,3}scenario\W?:", re.MULTILINE | re.I)
_WHOLE_TYPES = ("int", "integer", "unsignedInt", "unsignedShort")


@dataclass(frozen=True)
class Source:
    path: Path
    """As the user named it."""
    scenario: Path
    """The file that is run, absolute. A distribution names another than itself."""
    is_native: bool = False
    declared: tuple[str, ...] = ()
    """Its parameters and modifiers."""
    whole_numbers: tuple[str, ...] = ()
    """Those of its parameters that take no fractions."""
    refusal: str = ""
    """Why it cannot be run."""

    @classmethod
    def refused(cls, path: Path, reason: str) -> "Source":
        return cls(path, path.absolute(), refusal=reason)


def read_sources(paths: Iterable[Path]) -> Iterator[tuple[Source, list[Axis]]]:
    """Each file once. One that cannot be read comes as refused, so that the others still run."""
    seen = set()
    for given in paths:
        found = _scenarios_in(given) if given.is_dir() else [given]
        if not found:
            reason = f"{given}: holds no scenario. Name a folder with .xosc or .yaml scenarios."
            yield Source.refused(given, reason), []
        for path in found:
            if path.resolve() not in seen:
                seen.add(path.resolve())
                try:
                    yield _read(path)
                except InputError as error:
                    yield Source.refused(path, str(error)), []


def _scenarios_in(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and (path.is_file() or not path.exists())
        and _is_scenario(path)
    ]


def _is_scenario(path: Path) -> bool:
    """Catalogs and other programs' files are not. A broken one that may be is, to be reported."""
    if path.name == "settings.yaml" and path.with_name("metadata.yaml").exists():
        return False  # It is a recording's.
    try:
        if path.suffix.lower() != ".xosc" and not _mentions_a_scenario(path):
            return False
        if path.suffix.lower() == ".xml" and not read_xml(path).tag.endswith(ROOT):
            return False
        if language_of(path) == "native":
            values = read_yaml_mapping(path).items()
            return any(str(key).lower() == "scenario" and isinstance(v, dict) for key, v in values)
        return all(child.tag != "Catalog" for child in read_document(path).children)
    except (InputError, OSError):
        return True


def _mentions_a_scenario(path: Path) -> bool:
    with path.open("rb") as file:
        # Without its zeros, UTF-16 is searched like any other text.
        return bool(_SIGN_OF_A_SCENARIO.search(file.read(MOST_TEXT_BYTES).replace(b"\0", b"")))


def _read(path: Path) -> tuple[Source, list[Axis]]:
    distribution = None
    if language_of(path) != "native":
        distribution = next(read_document(path).find("ParameterValueDistribution"), None)
    scenario = varied_scenario(distribution) if distribution else path.parent.resolve() / path.name
    if language_of(scenario) == "native":
        source, modifiers = Source(path, scenario, is_native=True), dict[str, list[str]]()
    else:
        parameters, modifiers = declarations(scenario)
        source = Source(path, scenario, False, (*parameters, *modifiers), _whole_numbers(scenario))
    axes = distribution_axes(distribution, source.whole_numbers) if distribution else []
    varied = {name for axis in axes for assignment in axis for name in assignment}
    if unknown := sorted(varied - {*source.declared}):
        remedy = hint(unknown[0], [*source.declared]) if source.declared else "Declare it there."
        raise InputError(f"{path}: {scenario.name} has no parameter '{unknown[0]}'. {remedy}")
    for name, values in modifiers.items():
        if name not in varied:
            axes.append([{name: value} for value in values])
    return source, axes


def _whole_numbers(scenario: Path) -> tuple[str, ...]:
    return tuple(
        declaration.attributes.get("name", "").lstrip("$")
        for declaration in read_document(scenario).find(
            "ParameterDeclarations", "ParameterDeclaration"
        )
        if declaration.attributes.get("parameterType") in _WHOLE_TYPES
    )
