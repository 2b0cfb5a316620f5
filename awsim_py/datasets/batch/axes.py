"""What a plan varies: lists that multiply the episodes, and draws that each episode makes."""

from typing import Any

from pydantic import Field, model_validator

from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.core.schema import Frozen, respelt, validate

MOST_EPISODES = 100_000
WHOLE = ("npcs", "pedestrians", "seeds", "world_seeds")
"""The axes whose values are whole numbers."""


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


class OneOf(Frozen):
    one_of: tuple[Any, ...] = Field(min_length=1)
    """Each episode draws one of these."""


Axis = Range | OneOf | tuple[Any, ...]


def count_of(name: str, axis: Axis) -> int:
    """By how many it multiplies the episodes."""
    if not isinstance(axis, Range):
        return 1 if isinstance(axis, OneOf) else len(axis)
    return axis.samples or (int(axis.high) - int(axis.low) + 1 if name == "seeds" else 1)


def choices_of(name: str, axis: Axis) -> list[Any]:
    """As many as `count_of` says. One that is left to the episode is still to be `drawn`."""
    if not isinstance(axis, Range):
        return [axis] if isinstance(axis, OneOf) else list(axis)
    if axis.samples:
        return [drawn(name, axis, str(number)) for number in range(axis.samples)]
    # A range of seeds is each of them.
    return list(range(int(axis.low), int(axis.high) + 1)) if name == "seeds" else [axis]


def drawn(name: str, choice: Any, key: str) -> Any:
    """A plain value. The same name and key always draw the same."""
    rng = random_stream(0, f"plan/{name}/{key}")
    if isinstance(choice, OneOf):
        choice = choice.one_of[rng.integers(len(choice.one_of))]
    if not isinstance(choice, Range):
        return _with_ranges_drawn(name, choice, key)
    if name in WHOLE:
        return int(rng.integers(int(choice.low), int(choice.high), endpoint=True))
    return round(rng.uniform(choice.low, choice.high), 2)


def _with_ranges_drawn(name: str, value: Any, key: str) -> Any:
    """A number within a mapping, such as one kind's share of a mix, may be a range too."""
    if not isinstance(value, dict):
        return value
    if not {str(word).lower() for word in value} & {"low", "high"}:
        return {
            word: _with_ranges_drawn(f"{name}.{word}", inner, key) for word, inner in value.items()
        }
    span = validate(Range, respelt(Range, value), prefix=f"{name}.")
    if span.samples:
        raise InputError(f"{name}.samples: here each episode draws its own value. Remove it.")
    return round(random_stream(0, f"plan/{name.lower()}/{key}").uniform(span.low, span.high), 4)
