"""Runs a storyboard: the state machine of OpenSCENARIO's stories, acts, groups and events."""

from bisect import bisect_right, insort
from typing import NamedTuple

from awsim_py.core.state import Stateful
from awsim_py.scenario.storyboard.elements import (
    Activation,
    Condition,
    Element,
    EntityTest,
    InPhase,
    Phase,
    Player,
    Storyboard,
    Trigger,
)
from awsim_py.scenario.storyboard.triggers import Memory


class Firing(NamedTuple):
    time_s: float
    name: str
    """The event's."""


class StoryboardEngine(Stateful):
    """A step looks only at the elements that wait for a trigger, in the order of the file."""

    STATE = (
        "phases", "firings", "causes", "_runs", "_watched", "_running_actions", "_memories",
        "_marks", "_transitions", "_recent", "_triggering",
    )  # fmt: skip

    def __init__(self, storyboard: Storyboard) -> None:
        self.storyboard, self._elements = storyboard, storyboard.elements
        self.phases = [Phase.STANDBY] * len(self._elements)
        self.firings: list[Firing] = []
        self.causes: dict[int, list[str]] = {}
        """By element, the names of the conditions that last started or stopped it."""
        self._runs = [0] * len(self._elements)
        self._watched = [0]
        """In order, those that stand by under a running parent, or run with a stop trigger."""
        self._running_actions: list[int] = []
        self._memories = [Memory() for _ in storyboard.conditions]
        self._marks: dict[tuple[int, str], int] = {}
        """For an element and a phase, the count of `_transitions` when it last entered it."""
        self._transitions = 0
        self._recent = 0, 0
        """That count at the start of the last step, and of this one."""
        self._triggering: dict[int, tuple[str, ...]] = {}

    @property
    def is_complete(self) -> bool:
        """The storyboard's stop trigger has fired."""
        return self.phases[0] is Phase.COMPLETE

    def has_run(self, element: int) -> bool:
        return self._runs[element] > 0

    def step(self, player: Player) -> None:
        """End the actions that are done, and then fire the triggers that hold."""
        self._recent = self._recent[1], self._transitions
        for number in [number for number in self._running_actions if not player.is_busy(number)]:
            self._end(self._elements[number], player)
        watched, number = self._watched, -1
        while (at := bisect_right(watched, number)) < len(watched):
            element = self._elements[number := watched[at]]
            if self.phases[number] is Phase.RUNNING:
                if self._fires(element, element.stop, player):
                    self.stop(number, player)
                    self._pass_up(element, player)
            elif element.start is None or self._fires(element, element.start, player):
                self._start(element, player)
        # Last, so that it cannot hide a verdict of the same step.
        root = self._elements[0]
        if self.phases[0] is Phase.RUNNING and self._fires(root, root.stop, player):
            self.stop(0, player)

    def stop(self, number: int, player: Player) -> None:
        """Make an element complete, with all that is under it."""
        if self.phases[number] is Phase.COMPLETE:
            return
        for child in self._elements[number].children:
            self.stop(child, player)
        if number in self._running_actions:
            player.cancel(number)
        self._leave(number, Phase.STOP, Phase.COMPLETE)

    def interrupt(self, action: int, player: Player) -> None:
        """Another action has taken over what this one did."""
        if action in self._running_actions and not player.is_busy(action):
            self.stop(action, player)
            self._pass_up(self._elements[action], player)

    def _start(self, element: Element, player: Player) -> None:
        number = element.number
        if element.priority != "parallel" and not self._has_its_way(element, player):
            self._mark(number, Phase.SKIP)
            return
        self._leave(number, Phase.START, Phase.RUNNING)
        self._runs[number] += 1
        self._forget(element.start or ())
        if element.stop and number:
            self._forget(element.stop)
            insort(self._watched, number)
        for child in element.children:
            self._runs[child], self.phases[child] = 0, Phase.STANDBY
            self._forget(self._elements[child].start or ())
        if element.kind == "event":
            self.firings.append(Firing(player.time_s, element.name))
            for child in element.children:
                self._start(self._elements[child], player)
        elif element.action:
            self._act(element, player)
        else:
            for child in element.children:
                insort(self._watched, child)
            if number and not element.children:
                self._end(element, player)

    def _has_its_way(self, event: Element, player: Player) -> bool:
        """Against the running events of its maneuver."""
        siblings = self._elements[event.parent or 0].children
        running = [other for other in siblings if self.phases[other] is Phase.RUNNING]
        if event.priority == "skip":
            return not running
        for other in running:
            self.stop(other, player)
        return True

    def _act(self, element: Element, player: Player) -> None:
        assert element.action
        lineage = self.storyboard.lineage(element.number)
        act = next((above.number for above in lineage if above.kind == "act"), 0)
        element.action.start(player, Activation(element.number, self._triggering.get(act, ())))
        if player.is_busy(element.number):
            self._running_actions.append(element.number)
        else:
            self._end(element, player)

    def _end(self, element: Element, player: Player) -> None:
        goes_again = self._runs[element.number] < element.most_runs
        self._leave(element.number, Phase.END, Phase.STANDBY if goes_again else Phase.COMPLETE)
        if goes_again:
            insort(self._watched, element.number)
        else:
            self._pass_up(element, player)

    def _pass_up(self, element: Element, player: Player) -> None:
        """A parent ends with its last child. The storyboard ends only by its stop trigger."""
        if element.parent and self.phases[element.parent] is Phase.RUNNING:
            parent = self._elements[element.parent]
            if all(self.phases[child] is Phase.COMPLETE for child in parent.children):
                self._end(parent, player)

    def _leave(self, number: int, transition: Phase, state: Phase) -> None:
        for listed in (self._watched, self._running_actions):
            if number in listed:
                listed.remove(number)
        self.phases[number] = state
        self._mark(number, transition)
        self._mark(number, state)

    def _mark(self, number: int, phase: Phase) -> None:
        self._transitions += 1
        self._marks[number, phase.value] = self._transitions

    def _forget(self, trigger: Trigger) -> None:
        for group in trigger:
            for condition in group:
                self._memories[condition.number] = Memory(
                    seen=self._memories[condition.number].seen
                )

    def _fires(self, element: Element, trigger: Trigger, player: Player) -> bool:
        """Every condition is looked at, since edges and delays need all of its values."""
        fired = None
        for group in trigger:
            holds = True
            for condition in group:
                test, memory = condition.test, self._memories[condition.number]
                if isinstance(test, InPhase):
                    value = self._is_in(test, memory)
                else:
                    value = test.holds(player)
                if condition.delay_s or condition.edge != "none":
                    value = memory.filtered(condition, value, player.time_s)
                holds = holds and value
            if holds and fired is None:
                fired = group
        if fired is not None:
            self._note_cause(element, fired, player)
        return fired is not None

    def _is_in(self, test: InPhase, memory: Memory) -> bool:
        seen, memory.seen = max(memory.seen, self._recent[0]), self._transitions
        if self.phases[test.element] is test.phase:
            return True
        return self._marks.get((test.element, test.phase.value), 0) > seen

    def _note_cause(self, element: Element, group: tuple[Condition, ...], player: Player) -> None:
        self.causes[element.number] = [condition.name for condition in group if condition.name]
        if element.kind == "act":
            tests = [one.test for one in group if isinstance(one.test, EntityTest)]
            names = (name for test in tests for name in test.satisfied_by(player))
            self._triggering[element.number] = tuple(dict.fromkeys(names))
