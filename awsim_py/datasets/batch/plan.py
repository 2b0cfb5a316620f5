"""A batch's plan, and the episodes that it stands for."""

import itertools
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from awsim_py.core.errors import InputError
from awsim_py.core.schema import Frozen, merged, nested, read_yaml_mapping, respelt, validate
from awsim_py.datasets.batch.axes import (
    MOST_EPISODES,
    WHOLE,
    Axis,
    OneOf,
    Range,
    choices_of,
    count_of,
    drawn,
)
from awsim_py.datasets.batch.mounts import with_offsets
from awsim_py.datasets.batch.naming import Namer
from awsim_py.settings.load import anchored, load_settings, respelt_layer
from awsim_py.settings.root import Settings

_KEYS = {
    "maps": "map",
    "kits": "kit",
    "weather": "weather",
    "time_of_day": "time_of_day",
    "npcs": "traffic.npcs",
    "pedestrians": "traffic.pedestrians",
    "seeds": "seed",
    "starts": "ego.start",
    "routes": "ego.destination",
    "world_seeds": "world.seed",
    "regions": "world.region",
    "mixes": "traffic.mix",
}
"""The setting that each axis gives."""
_AXES = (*_KEYS, "mounts", "scenarios")
"""Draws are keyed by the choices in this order, so a new axis goes last."""


class Plan(Frozen):
    duration: float = Field(gt=0)
    maps: Axis | None = None
    kits: Axis | None = None
    weather: Axis | None = None
    time_of_day: Axis | None = None
    npcs: Axis | None = None
    pedestrians: Axis | None = None
    seeds: Axis | None = None
    starts: Axis | None = None
    routes: Axis | None = None
    world_seeds: Axis | None = None
    regions: Axis | None = None
    mixes: Axis | None = None
    mounts: Axis | None = None
    scenarios: Axis | None = None
    skip_standstill: bool = False
    settings: dict[str, Any] = Field(default_factory=dict)
    compress: bool = False

    @field_validator(*_AXES, mode="before")
    @classmethod
    def _list_or_draw(cls, value: Any, info: Any) -> Any:
        if isinstance(value, dict) and "one_of" in value:
            return validate(OneOf, value, prefix=f"{info.field_name}.")
        if isinstance(value, dict) and info.field_name in (*WHOLE, "time_of_day"):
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
    given = {name: axis for name in _AXES if (axis := getattr(plan, name))}
    if (count := math.prod(count_of(name, axis) for name, axis in given.items())) > MOST_EPISODES:
        raise InputError(
            f"{path}: has {count:,} episodes, beyond the limit of {MOST_EPISODES:,}. Split it."
        )
    axes = {name: choices_of(name, axis) for name, axis in given.items()}
    episodes, namer = {}, Namer()
    for choices in itertools.product(*axes.values()):
        chosen = dict(zip(axes, choices, strict=True))
        try:
            values = {name: drawn(name, choice, _key(chosen)) for name, choice in chosen.items()}
            settings = _settings(plan, values, path.parent)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        name, inputs = namer.name(settings), namer.inputs(settings)
        episodes[name] = Episode(name, values, settings.to_yaml(), plan.compress, inputs)
    return list(episodes.values())


def _key(chosen: dict[str, Any]) -> str:
    """For an episode's draws. Letter case counts only where it did in version 0.1.0."""
    return repr(
        tuple(
            choice if name in _AXES[: _AXES.index("starts")] else repr(choice).lower()
            for name, choice in chosen.items()
        )
    )


def _settings(plan: Plan, values: dict[str, Any], folder: Path) -> Settings:
    """An episode's `values` win over the plan's settings, and those over a scenario's file."""
    own = {
        _KEYS[name]: None if name == "maps" and _is_town(value, folder) else value
        for name, value in values.items()
        if name in _KEYS
    }
    if plan.skip_standstill:
        own["skip_standstill"] = True
    layers = (respelt_layer(nested(*pair)) for pair in (plan.settings | own).items())
    options = merged(*(anchored(layer, folder) for layer in layers))
    scenario = values.get("scenarios")
    config = None if scenario is None else folder / Path(str(scenario)).expanduser()
    settings = load_settings(config, options | {"duration": plan.duration})
    if settings.map and not settings.is_terrain and not settings.map.exists():
        raise InputError(f"maps: {settings.map} does not exist. Give a map's folder or file.")
    offsets = values.get("mounts")
    return settings if offsets is None else with_offsets(settings, offsets)


def _is_town(name: Any, folder: Path) -> bool:
    """In other letter case, it may be a map of the user's."""
    return name == "town" or (str(name).lower() == "town" and not (folder / name).exists())
