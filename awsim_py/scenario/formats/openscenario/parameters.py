"""Parameters with their constraints, variables, and the catalog entries that take parameters."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import get_args

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.scenario.formats.documents import Node, language_of, read_document
from awsim_py.scenario.formats.errors import ConstraintError
from awsim_py.scenario.formats.openscenario.elements import Element, Reading
from awsim_py.scenario.formats.openscenario.scopes import TYPES, Parameter, as_text, as_type
from awsim_py.scenario.runtime.values import Rule, Value, compared

RULES: tuple[Rule, ...] = get_args(Rule)
_CATALOG_SUFFIXES = (".xosc", ".xml", ".yaml", ".yml")
_MOST_NESTING = 40


def declare(
    owner: Element, given: Mapping[str, Value] | None = None, are_raw: bool = False
) -> None:
    """Its ParameterDeclarations, into its scope. `given` values win over theirs.

    If those `are_raw`, each may be an expression, as if it were written in the file.
    """
    given, declared = dict(given or {}), owner.scope.parameters
    lists = owner.all("ParameterDeclarations")
    elements = [one for listed in lists for one in listed.all("ParameterDeclaration")]
    for element in elements:
        name, kind = name_in(element, "name"), element.choice("parameterType", TYPES)
        element.has("value")
        try:
            if are_raw and name in given:
                given[name] = element.resolved(str(given[name]))
            value = as_type(given[name], kind) if name in given else element.typed("value", kind)
        except InputError as error:
            raise element.fault(f"{name}: {error}") if name in given else error from None
        earlier = declared.get(name)
        is_ambiguous = bool(earlier and (earlier.value != value or owner.reading.script.is_tier4))
        declared[name] = _kept(owner.reading, kind, value)._replace(is_ambiguous=is_ambiguous)
    for name in given.keys() - declared.keys():
        declared[name] = _kept(owner.reading, "string", given[name])
    for element in elements:
        _check_constraints(element, declared[name_in(element, "name")].value)


def declare_variables(root: Element) -> None:
    """A monitor is a variable too."""
    for listed in root.all("VariableDeclarations", "MonitorDeclarations"):
        for element in listed.all("VariableDeclaration", "MonitorDeclaration"):
            is_monitor = element.tag == "MonitorDeclaration"
            kind = "boolean" if is_monitor else element.choice("variableType", TYPES)
            variable = _kept(root.reading, kind, element.typed("value", kind))
            root.reading.variables[name_in(element, "name")] = variable


def name_in(element: Element, attribute: str) -> str:
    """A parameter's own name. Version 1.0 lets it start with a $."""
    if not element.has(attribute):
        raise element.fault(f"it needs the attribute {attribute}.")
    return element.node.attributes[attribute].removeprefix("$")


def list_catalog_folders(root: Element) -> None:
    """One that is not there is a fault only if an entry is missed."""
    for locations in root.all("CatalogLocations"):
        for location in locations.all(*(node.tag for node in locations.node.children)):
            for directory in location.all("Directory"):
                try:
                    root.reading.catalog_folders.append(directory.path("path"))
                except InputError as error:
                    root.reading.catalog_folders.append(error)


def inline_or_entry(owner: Element, *tags: str) -> Element:
    """Its child with one of these tags, or the catalog's entry that stands for that."""
    return entered(owner.child(*tags, "CatalogReference"), *tags)


def entered(element: Element, *tags: str) -> Element:
    """With its own scope and parameters. A CatalogReference gives its entry, of one of `tags`."""
    given: dict[str, Value] = {}
    if element.tag == "CatalogReference":
        for listed in element.all("ParameterAssignments"):
            for one in listed.all("ParameterAssignment"):
                given[name_in(one, "parameterRef")] = one.value("value")
        node = _entry(element)
        if node.tag not in tags:
            raise element.fault(f"its entry is a {node.tag}, where {' or '.join(tags)} is needed.")
        _check_assigned(element, node, given)
        element = Element(node, element.scope, element.reading)
        element.reading.roots.append(element)
    scope, depth = element.scope, 0
    while scope.parent:
        scope, depth = scope.parent, depth + 1
    if depth > _MOST_NESTING:
        raise element.fault("it is within itself. Check the catalog's references.")
    element.scope = element.scope.inner(element.node.attributes.get("name", ""))
    element.ignore("name")
    declare(element, given)
    return element


def _check_assigned(reference: Element, entry: Node, names: Iterable[str]) -> None:
    """A misspelt name would leave the entry with its default. Some use one without declaring it."""
    listed = entry.find("ParameterDeclarations", "ParameterDeclaration")
    declared = [node.attributes.get("name", "").removeprefix("$") for node in listed]
    for name in names:
        if name in declared or _uses(entry, name):
            continue
        if declared:
            raise reference.fault(f"its entry has no parameter '{name}'. {hint(name, declared)}")
        reference.note(f"its entry takes no parameters, so {name} has no effect.")


def _uses(node: Node, name: str) -> bool:
    reference = rf"\$(\(var )?{re.escape(name)}\b"
    texts = node.text, *node.attributes.values()
    return any(re.search(reference, text) for text in texts) or any(
        _uses(child, name) for child in node.children
    )


def _kept(reading: Reading, kind: str, value: Value) -> Parameter:
    reading.script.values.append(value)
    return Parameter(kind, value, len(reading.script.values) - 1)


def _check_constraints(element: Element, value: Value) -> None:
    """All the constraints of any one group must hold."""
    kind = "string" if isinstance(value, str | bool) else "double"
    groups = [
        [
            (one.choice("rule", RULES), one.typed("value", kind))
            for one in group.all("ValueConstraint")
        ]
        for group in element.all("ConstraintGroup")
    ]
    if groups and not any(all(compared(_plain(value), *one) for one in group) for group in groups):
        allowed = ", or ".join(
            " and ".join(f"{rule} {as_text(bound)}" for rule, bound in group) for group in groups
        )
        name = name_in(element, "name")
        raise ConstraintError(
            f"{element.node.where}: {name} is {as_text(value)}. It must be {allowed}."
        )


def _plain(value: Value) -> Value:
    return as_text(value) if isinstance(value, bool) else value


def _entry(reference: Element) -> Node:
    reading, catalog, name = (
        reference.reading,
        reference.text("catalogName"),
        reference.text("entryName"),
    )
    if reading.catalogs is None:
        reading.catalogs = _catalogs(reading)
    entries = reading.catalogs.get(catalog, {})
    if name in entries:
        return entries[name]
    if entries:
        raise reference.fault(f"{catalog} has no entry '{name}'. {hint(name, list(entries))}")
    causes = [
        f"The folder {folder} does not exist." if isinstance(folder, Path) else str(folder)
        for folder in reading.catalog_folders
        if not (isinstance(folder, Path) and folder.is_dir())
    ]
    advice = " ".join(causes) or "Add its folder to CatalogLocations."
    raise reference.fault(f"no catalog is called '{catalog}'. {advice}")


def _catalogs(reading: Reading) -> dict[str, dict[str, Node]]:
    """By their names, and by those of their files. A file that cannot be read may be the cause."""
    catalogs: dict[str, dict[str, Node]] = {}
    folders = [one for one in reading.catalog_folders if isinstance(one, Path) and one.is_dir()]
    for path in (
        path for folder in dict.fromkeys(folders) for path in sorted(folder.glob("[!.]*"))
    ):
        if path.suffix.lower() not in _CATALOG_SUFFIXES or not path.is_file():
            continue
        try:
            found = [] if language_of(path) == "native" else [*read_document(path).find("Catalog")]
        except InputError as error:
            reading.catalog_folders.append(error)
            continue
        for catalog in found:
            reading.script.files.append(path)
            entries = {node.attributes.get("name", ""): node for node in catalog.children}
            for name in (catalog.attributes.get("name", ""), path.stem):
                catalogs[name] = entries | catalogs.get(name, {})
    return catalogs
