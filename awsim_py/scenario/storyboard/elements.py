"""A storyboard as it is written. It never changes: the `StoryboardEngine` holds the state of a run.

Conditions and actions are those of the language that it was read from. The storyboard knows only
that the first hold or not, and that the second start, and may go on for a while.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, NamedTuple, Protocol

Kind = Literal["storyboard", "story", "act", "maneuverGroup", "maneuver", "event", "action"]
Priority = Literal["override", "skip", "parallel"]
Edge = Literal["none", "rising", "falling", "risingOrFalling", "sticky"]


class Phase(Enum):
    """An element's states, and the transitions between them, by the standard's names."""

    STANDBY = "standbyState"
    RUNNING = "runningState"
    COMPLETE = "completeState"
    START = "startTransition"
    END = "endTransition"
    STOP = "stopTransition"
    SKIP = "skipTransition"


class Player(Protocol):
    """What the conditions look at and the actions change."""

    time_s: float

    def is_busy(self, action: int) -> bool:
        """Whether what the action with this number has started still goes on."""

    def cancel(self, action: int) -> None: ...


class Test(ABC):
    @abstractmethod
    def holds(self, player: Any) -> bool: ...


class Action(ABC):
    @abstractmethod
    def start(self, player: Any, activation: "Activation") -> None: ...


class Activation(NamedTuple):
    """Which action starts, and why."""

    action: int
    triggering: tuple[str, ...] = ()
    """The entities that fired its act's start trigger."""


class EntityTest(Test):
    """One that is about some entities."""

    @abstractmethod
    def satisfied_by(self, player: Any) -> list[str]: ...


@dataclass
class InPhase:
    """An element is in this state, or has passed through it or this transition just now."""

    phase: Phase
    element: int = -1
    """Set once the whole storyboard has been read, as it may come later."""


@dataclass(frozen=True)
class Condition:
    number: int
    name: str
    test: Test | InPhase
    edge: Edge
    delay_s: float


Trigger = tuple[tuple[Condition, ...], ...]
"""It fires when all the conditions of any group hold."""


@dataclass
class Element:
    number: int
    """Parents come before their children."""
    kind: Kind
    name: str
    parent: int | None
    children: list[int] = field(default_factory=list)
    start: Trigger | None = None
    """None: it starts as soon as its parent runs."""
    stop: Trigger = ()
    most_runs: int = 1
    priority: Priority = "parallel"
    action: Action | None = None


class Storyboard:
    def __init__(self) -> None:
        self.root = Element(0, "storyboard", "Storyboard", None)
        self.elements, self.conditions = [self.root], list[Condition]()

    def add(self, parent: Element, kind: Kind, name: str) -> Element:
        element = Element(len(self.elements), kind, name, parent.number)
        self.elements.append(element)
        parent.children.append(element.number)
        return element

    def condition(
        self, test: Test | InPhase, name: str = "", edge: Edge = "none", delay_s: float = 0.0
    ) -> Condition:
        self.conditions.append(Condition(len(self.conditions), name, test, edge, delay_s))
        return self.conditions[-1]

    def lineage(self, number: int) -> list[Element]:
        """The element, and its ancestors up to the root."""
        element = self.elements[number]
        return [element, *([] if element.parent is None else self.lineage(element.parent))]
