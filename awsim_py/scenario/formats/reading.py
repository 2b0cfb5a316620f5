"""Reads OpenSCENARIO XML or TIER IV's YAML into a `Script`, or says all that it refuses."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.scenario.formats.documents import (
    Node,
    declarations,
    language_of,
    modified,
    version_of,
)
from awsim_py.scenario.formats.errors import Refusals
from awsim_py.scenario.formats.openscenario.elements import Element, Fault, Reading
from awsim_py.scenario.formats.openscenario.entities import read_entities
from awsim_py.scenario.formats.openscenario.global_actions import read_controllers
from awsim_py.scenario.formats.openscenario.parameters import (
    declare,
    declare_variables,
    list_catalog_folders,
)
from awsim_py.scenario.formats.openscenario.scopes import Scope
from awsim_py.scenario.formats.openscenario.storyboard import read_storyboard
from awsim_py.scenario.runtime.journeys import AssignRoute, FollowTrajectory
from awsim_py.scenario.runtime.private import ActorsAction, Hitch, Teleport
from awsim_py.scenario.runtime.script import Cited, Script

__all__ = ["Script", "check_constraints", "read_script"]

_latest: list[tuple[Any, Any, Script]] = []
"""What was asked for, the versions of its files, and the script. One variant reads it often."""


def read_script(path: Path, parameters: Mapping[str, str], packages: Mapping[str, Path]) -> Script:
    """`parameters` has values for its parameters and modifiers, and `packages` ROS's folders."""
    query = path, dict(parameters), dict(packages)
    for asked, versions, script in _latest:
        if asked == query and versions == list(map(version_of, script.files)):
            return script
    script = _read(path, parameters, packages)
    if not script.map_fault:
        _latest[:] = [(query, list(map(version_of, script.files)), script)]
    return script


def check_constraints(path: Path, parameters: Mapping[str, str]) -> None:
    """Raises a ConstraintError if the file's own parameters do not allow these values."""
    _declared(path, parameters, {}, language_of(path) == "tier4")


def _declared(
    path: Path, parameters: Mapping[str, str], packages: Mapping[str, Path], is_tier4: bool
) -> Element:
    """The root, with its parameters."""
    declared, modifiers = declarations(path)
    for name in parameters.keys() - declared.keys() - modifiers.keys():
        known = [*declared, *modifiers]
        advice = hint(name, known) if known else "It declares none."
        raise InputError(f"{path}: has no parameter or modifier '{name}'. {advice}")
    root = Element(modified(path, parameters), Scope(), Reading(Script(is_tier4, [path]), packages))
    declare(
        root, {name: value for name, value in parameters.items() if name not in modifiers}, True
    )
    return root


def _read(path: Path, parameters: Mapping[str, str], packages: Mapping[str, Path]) -> Script:
    is_tier4 = language_of(path) == "tier4" or _marks_its_ego(modified(path, parameters))
    try:
        root = _declared(path, parameters, packages, is_tier4)
        _read_parts(root)
    except Fault as fault:
        raise Refusals([str(fault)]) from None
    reading = root.reading
    for element, resolve in reading.later:
        with element.guarded():
            resolve()
    if reasons := reading.refusals + [
        why for one in (root, *reading.roots) for why in one.unread()
    ]:
        raise Refusals(reasons)
    reading.script.notes[:] = dict.fromkeys(reading.script.notes)
    return reading.script


def _read_parts(root: Element) -> None:
    if not list(root.node.find("Storyboard")):
        raise root.fault("it has no Storyboard, so it is no scenario. Give one that has.")
    header = root.child("FileHeader")
    header.ignore()
    if not root.reading.script.is_tier4:  # Theirs often say 0.0.
        root.reading.minor_version = minor = header.integer("revMinor")
        if (major := header.integer("revMajor")) != 1 or not 0 <= minor <= 3:
            raise header.fault(f"version {major}.{minor} is not supported. 1.0 to 1.3 are.")
    declare_variables(root)
    list_catalog_folders(root)
    if network := root.optional("RoadNetwork"):
        _read_road_network(network)
    read_entities(root)
    read_storyboard(root.child("Storyboard"))
    _check_entities(root)


def _check_entities(root: Element) -> None:
    """One that takes part and is never put anywhere would be missing without a word."""
    reading, script = root.reading, root.reading.script
    cited = [*script.init, *(element.action for element in script.storyboard.elements)]
    actions = [one.action for one in cited if isinstance(one, Cited)]
    directed = [
        (name, one.private_action)
        for one in actions
        if isinstance(one, ActorsAction)
        for name in one.actors
    ]
    placed = {
        name
        for name, private_action in directed
        if isinstance(private_action, Teleport | FollowTrajectory | AssignRoute)
    }
    placed |= {
        private_action.trailer
        for _, private_action in directed
        if isinstance(private_action, Hitch)
    }
    placed |= {body.trailer for body in script.bodies.values()}
    for element in root.child("Entities").all("ScenarioObject"):
        if (name := element.label()) in placed or reading.refusals:
            continue
        if name in reading.controlled - {script.ego}:
            why = "it is left to a controller, which is not supported."
            reading.refusals.append(str(element.fault(why)))
        elif not script.is_tier4 and name in (script.ego, *dict(directed), *reading.mentioned):
            why = f"no action puts '{name}' anywhere. Give it a TeleportAction."
            reading.refusals.append(str(element.fault(why)))
        else:
            element.note(f"no action puts '{name}' anywhere, so it takes no part.")


def _read_road_network(element: Element) -> None:
    script, logic = element.reading.script, element.optional("LogicFile")
    element.ignore("SceneGraphFile", "UsedArea")
    try:
        if logic and logic.text("filepath", ""):
            script.map = logic.path("filepath")
            if not (script.map.is_file() or script.map.is_dir()):
                raise logic.fault(f"there is no map at {script.map}. Correct it, or give --map.")
    except Fault as fault:
        script.map_fault = str(fault)
    read_controllers(element)


def _marks_its_ego(root: Node) -> bool:
    """XML that was converted from TIER IV's YAML is in their dialect too."""
    tags = "Entities", "ScenarioObject", "ObjectController", "Controller", "Properties", "Property"
    return any(node.attributes.get("name") == "isEgo" for node in root.find(*tags))
