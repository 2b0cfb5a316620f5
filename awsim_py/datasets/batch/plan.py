"""A batch's plan, and the episodes that it stands for."""

import itertools
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator, model_validator

from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.core.schema import Frozen, merged, nested, read_yaml_mapping, respelt, validate
from awsim_py.datasets.batch.naming import Namer
from awsim_py.settings.load import anchored, load_settings, respelt_layer

MOST_EPISODES = 100_000
_KEYS = {
    "maps": "map",
    "kits": "kit",
    "weather": "weather",
    "time_of_day": "time_of_day",
    "npcs": "traffic.npcs",
    "pedestrians": "traffic.pedestrians",
    "seeds": "seed",
}
_WHOLE = ("npcs", "pedestrians", "seeds")


class Range(Frozen):
    low: float = Field(ge=-1e15, le=1e15)
    high: float = Field(ge=-1e15, le=1e15)
    samples: int | None = Field(default=None, ge=1, le=MOST_EPISODES)
    """Values to draw, which multiply the episodes. Unset: each episode draws its own."""

    @model_validator(mode="after")
    def _in_order(self) -> "Range":
        if self.low > self.high:
            raise ValueError("low should not be above high")
        return self


Axis = Range | tuple[Any, ...] | None


class Plan(Frozen):
    duration: float = Field(gt=0)
    maps: tuple[Any, ...] | None = Field(default=None, min_length=1)
    kits: tuple[Any, ...] | None = Field(default=None, min_length=1)
    weather: tuple[Any, ...] | None = Field(default=None, min_length=1)
    time_of_day: Axis = None
    npcs: Axis = None
    pedestrians: Axis = None
    seeds: Axis = None
    settings: dict[str, Any] = Field(default_factory=dict)
    compress: bool = False

    @field_validator(*_KEYS, mode="before")
    @classmethod
    def _list_or_range(cls, value: Any, info: Any) -> Any:
        if isinstance(value, dict) and info.field_name in (*_WHOLE, "time_of_day"):
            return validate(Range, value, prefix=f"{info.field_name}.")
        if value == []:
            raise ValueError("it is empty, so there would be no episode")
        return value if isinstance(value, list) or value is None else [value]


@dataclass(frozen=True)
class Episode:
    name: str
    values: dict[str, Any]
    settings_yaml: str
    compress: bool
    inputs: dict[str, str] = field(default_factory=dict)
    """The digest of each input file, by its path."""


def read_plan(path: Path) -> list[Episode]:
    plan = validate(Plan, respelt(Plan, read_yaml_mapping(path), f"{path}: "), str(path))
    given = {name: axis for name in _KEYS if (axis := getattr(plan, name))}
    if (count := math.prod(_count(name, axis) for name, axis in given.items())) > MOST_EPISODES:
        raise InputError(
            f"{path}: has {count:,} episodes, beyond the limit of {MOST_EPISODES:,}. Split it."
        )
    axes = {name: _choices(name, axis) for name, axis in given.items()}
    episodes, namer = {}, Namer()
    for choices in itertools.product(*axes.values()):
        values = {
            name: _drawn(name, choice, repr(choices)) if isinstance(choice, Range) else choice
            for name, choice in zip(axes, choices, strict=True)
        }
        own = {
            _KEYS[name]: None if name == "maps" and _is_town(value, path.parent) else value
            for name, value in values.items()
        }
        try:
            layers = (respelt_layer(nested(*pair)) for pair in (plan.settings | own).items())
            options = merged(*(anchored(layer, path.parent) for layer in layers))
            settings = load_settings(options=options | {"duration": plan.duration})
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if settings.map and not settings.is_terrain and not settings.map.exists():
            raise InputError(
                f"{path}: maps: {settings.map} does not exist. Give a map's folder or file."
            )
        name, inputs = namer.name(settings), namer.inputs(settings)
        episodes[name] = Episode(name, values, settings.to_yaml(), plan.compress, inputs)
    return list(episodes.values())


def _is_town(name: Any, folder: Path) -> bool:
    """In other letter case, it may be a map of the user's."""
    return name == "town" or (str(name).lower() == "town" and not (folder / name).exists())


def _count(name: str, axis: Range | tuple[Any, ...]) -> int:
    if not isinstance(axis, Range):
        return len(axis)
    return axis.samples or (int(axis.high) - int(axis.low) + 1 if name == "seeds" else 1)


def _choices(name: str, axis: Range | tuple[Any, ...]) -> list[Any]:
    if not isinstance(axis, Range):
        return list(axis)
    if axis.samples:
        return [_drawn(name, axis, str(number)) for number in range(axis.samples)]
    # A range of seeds is each of them.
    return list(range(int(axis.low), int(axis.high) + 1)) if name == "seeds" else [axis]


def _drawn(name: str, axis: Range, key: str) -> float:
    rng = random_stream(0, f"plan/{name}/{key}")
    if name in _WHOLE:
        return int(rng.integers(int(axis.low), int(axis.high), endpoint=True))
    return round(rng.uniform(axis.low, axis.high), 2)
