"""Reads the Storyboard: its Init, and its stories down to their actions."""

from collections.abc import Callable
from functools import partial

from awsim_py.scenario.formats.openscenario.conditions import read_trigger
from awsim_py.scenario.formats.openscenario.elements import Element
from awsim_py.scenario.formats.openscenario.entities import entities_in
from awsim_py.scenario.formats.openscenario.global_actions import read_global
from awsim_py.scenario.formats.openscenario.parameters import declare, entered
from awsim_py.scenario.formats.openscenario.private_actions import read_private
from awsim_py.scenario.formats.openscenario.tier4 import read_command
from awsim_py.scenario.runtime.private import ActorsAction, Teleport
from awsim_py.scenario.runtime.script import Cited
from awsim_py.scenario.storyboard import elements
from awsim_py.scenario.storyboard.elements import Kind, Priority, Trigger

Actors = Callable[[], tuple[tuple[str, ...], bool]]
"""Their names, and whether the triggering entities join them. Only a private action needs them."""

_PRIORITIES: dict[str, Priority] = {
    "override": "override", "overwrite": "override", "skip": "skip", "parallel": "parallel",
}  # fmt: skip


def read_storyboard(element: Element) -> None:
    root = element.reading.script.storyboard.root
    element.scope = element.scope.inner("Storyboard", root)
    with element.guarded():
        for listed in element.child("Init").all("Actions"):
            _init(listed)
        for story in element.all("Story"):
            with story.guarded():
                _story(story, root)
        root.stop = _trigger(element, "StopTrigger") or ()


def _init(element: Element) -> None:
    """Teleports come first, as the other actions may need the entity to be somewhere."""
    found = []
    for child in element.all("GlobalAction", "UserDefinedAction", "Private"):
        child.ignore("entityRef")
        for one in child.all("PrivateAction") if child.tag == "Private" else [child]:
            with one.guarded():
                found.append(_action(one, partial(_named_by, child)))
    element.reading.script.init += sorted(found, key=lambda one: not _is_teleport(one))


def _named_by(private: Element) -> tuple[tuple[str, ...], bool]:
    return entities_in(private), False


def _is_teleport(cited: Cited) -> bool:
    return isinstance(cited.action, ActorsAction) and isinstance(
        cited.action.private_action, Teleport
    )


def _part(element: Element, parent: elements.Element, kind: Kind) -> elements.Element:
    """Add it to the storyboard, and give it its scope."""
    part = element.reading.script.storyboard.add(parent, kind, element.label())
    element.scope = element.scope.inner(part.name, part)
    return part


def _story(element: Element, root: elements.Element) -> None:
    story = _part(element, root, "story")
    declare(element)
    for child in element.all("Act"):
        with child.guarded():
            act = _part(child, story, "act")
            for group in child.all("ManeuverGroup"):
                _group(group, act)
            act.start = _trigger(child, "StartTrigger")
            act.stop = _trigger(child, "StopTrigger") or ()


def _group(element: Element, act: elements.Element) -> None:
    group = _part(element, act, "maneuverGroup")
    group.most_runs = _runs(element)
    if listed := element.optional("Actors"):
        listed.ignore("selectTriggeringEntities", "EntityRef")

    def actors() -> tuple[tuple[str, ...], bool]:
        named = [one for one in listed.all("EntityRef") if one.text("entityRef")] if listed else []
        adds_triggering = bool(listed and listed.flag("selectTriggeringEntities", False))
        if not (named or adds_triggering):
            raise element.fault("it has a PrivateAction, so it needs Actors.")
        return tuple(name for one in named for name in entities_in(one)), adds_triggering

    for child in element.all("Maneuver", "CatalogReference"):
        with child.guarded():
            found = entered(child, "Maneuver")
            name = found.scope.name = found.text("name", "")
            found.scope.element = maneuver = found.reading.script.storyboard.add(
                group, "maneuver", name
            )
            for event in found.all("Event"):
                with event.guarded():
                    _event(event, maneuver, actors)


def _event(element: Element, maneuver: elements.Element, actors: Actors) -> None:
    event = _part(element, maneuver, "event")
    event.priority = _PRIORITIES[element.choice("priority", list(_PRIORITIES), "parallel")]
    event.most_runs = _runs(element)
    if not element.all("Action"):
        raise element.fault("it needs an Action.")
    for child in element.all("Action"):
        with child.guarded():
            part = _part(child, event, "action")
            part.action = _action(
                child.child("PrivateAction", "GlobalAction", "UserDefinedAction"), actors
            )
    event.start = _trigger(element, "StartTrigger")


def _action(element: Element, actors: Actors) -> Cited:
    node = element.node
    while node.children and node.children[0].tag.endswith("Action"):
        node = node.children[0]
    if element.tag == "GlobalAction":
        return Cited(read_global(element), node.where)
    if element.tag == "UserDefinedAction":
        return Cited(read_command(element.child("CustomCommandAction")), node.where)
    names, adds_triggering = actors()
    return Cited(ActorsAction(read_private(element, names), names, adds_triggering), node.where)


def _runs(element: Element) -> int:
    if (count := element.integer("maximumExecutionCount", 1)) < 1:
        raise element.fault("maximumExecutionCount: it should be at least 1.")
    return count


def _trigger(owner: Element, tag: str) -> Trigger | None:
    """None starts at once. So does an empty one, but in TIER IV's dialect that never does."""
    if (element := owner.optional(tag)) is None:
        return None
    trigger = read_trigger(element)
    return trigger if trigger or owner.reading.script.is_tier4 else None
