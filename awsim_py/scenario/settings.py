"""A scenario's settings: who is there, what happens when, and what counts as passing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from awsim_py.core.schema import Frozen, hint
from awsim_py.scenario.place_settings import Place
from awsim_py.scenario.requests import (
    ActorSettings,
    ChangeLane,
    ChangeSpeed,
    CrossRoad,
    Name,
    SetSignal,
    SetWeather,
)

EGO = "ego"
LONGEST_S = 1800.0
"""Simulated seconds, for a run that must end and is given no duration."""


class NearEgo(Frozen):
    actor: Name
    within_m: float = Field(gt=0)
    """From its centre to the ego's."""


class Reaches(Frozen):
    actor: Name = EGO
    place: Place
    within_m: float = Field(default=2.0, gt=0)


class Trigger(Frozen):
    time_s: float | None = Field(default=None, ge=0)
    """Since the scenario's start."""
    near_ego: NearEgo | None = None
    reaches: Reaches | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> "Trigger":
        if self.time_s is None and not (self.near_ego or self.reaches):
            raise ValueError("give it time_s, near_ego or reaches")
        return self


class FailSensor(Frozen):
    sensor: str
    """It publishes nothing."""
    duration_s: float | None = Field(default=None, gt=0)
    """Unset: to the end."""


class Action(Frozen):
    change_speed: ChangeSpeed | None = None
    change_lane: ChangeLane | None = None
    cross_road: CrossRoad | None = None
    set_signal: SetSignal | None = None
    set_weather: SetWeather | None = None
    fail_sensor: FailSensor | None = None
    delay_s: float = Field(default=0.0, ge=0)
    """After the trigger."""

    @property
    def deeds(self) -> list[Frozen]:
        return [value for _, value in self if isinstance(value, Frozen)]

    @model_validator(mode="after")
    def _not_empty(self) -> "Action":
        if not self.deeds:
            raise ValueError(f"give it one of {', '.join(list(type(self).model_fields)[:-1])}")
        return self


class Event(Frozen):
    when: Trigger
    """It fires once, when all that is given here holds."""
    do: tuple[Action, ...] = Field(min_length=1)


class Expectations(Frozen):
    goal_within_s: float | None = Field(default=None, gt=0, le=1e6)
    """Unset: by the end of the run."""
    goal_radius_m: float = Field(default=3.0, gt=0)
    no_collision: bool = True
    no_red_light: bool = True


def parameter_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class ScenarioSettings(Frozen):
    name: Name = "scenario"
    file: Path | None = None
    """OpenSCENARIO XML or TIER IV's YAML. It supplies the map, the entities and the events."""
    parameters: dict[str, str] = Field(default_factory=dict)
    """Values for that file's parameters and modifiers."""
    packages: dict[str, Path] = Field(default_factory=dict)
    """The folders of the ROS packages that it names. Others are found in the ament index."""
    moves_ego: bool = False
    """The file's own actions move the ego, in place of `ego.driver`."""
    start: Place | None = None
    """Of the ego's `base_link`, unless `ego.start` is set."""
    goal: Place | None = None
    """The autopilot drives there, and the run ends when the ego is there."""
    begins: Literal["at_once", "when_ego_moves"] = "at_once"
    """Until then its actors stand and its time does not count, so a stack can start up."""
    actors: dict[Name, ActorSettings] = Field(default_factory=dict, max_length=200)
    events: tuple[Event, ...] = Field(default=(), max_length=5000)
    expect: Expectations = Expectations()
    junit: Path | None = None
    """Where to write the result as JUnit XML."""

    @field_validator("parameters", mode="before")
    @classmethod
    def _as_text(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        return {name: parameter_text(value) for name, value in values.items()}

    @model_validator(mode="after")
    def _consistent(self) -> "ScenarioSettings":
        if self.file and (self.start or self.goal or self.actors or self.events):
            raise ValueError("a file has its own start, goal, actors and events. Remove these")
        if not self.file and (self.parameters or self.moves_ego):
            raise ValueError("parameters and moves_ego are for a file. Name one, or remove them")
        if EGO in self.actors:
            raise ValueError(f"actors: '{EGO}' is the ego's name. Choose another")
        if self.expect.goal_within_s and not self.goal:
            raise ValueError("expect.goal_within_s needs a goal")
        for number, event in enumerate(self.events):
            parts = [event.when.near_ego, event.when.reaches]
            for part in [*parts, *(deed for action in event.do for deed in action.deeds)]:
                known = [*self.actors, *[EGO] * (isinstance(part, Reaches) or not self.actors)]
                name = getattr(part, "actor", None)
                if name and name not in self.actors and (name, type(part)) != (EGO, Reaches):
                    raise ValueError(
                        f"events.{number}: '{name}' is not among the actors. "
                        f"{hint(name, known)[:-1]}"
                    )
        return self
