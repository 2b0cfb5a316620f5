"""Traffic settings. Whatever is left unset is derived from the map."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from awsim_py.core.actors import VehicleName
from awsim_py.core.schema import Frozen, hint
from awsim_py.core.snapshot import Aspect

MOST_VEHICLES = 20_000
MOST_PEDESTRIANS = 2000
MOST_SCRIPTED_M = 200_000
_DAY_S = 86_400


def parse_aspect(text: str) -> Aspect:
    """`red`, or several words joined by `+`, such as `red+right_arrow` or `amber+flashing`."""
    aspect = Aspect.DARK
    for word in text.upper().replace("YELLOW", "AMBER").split("+"):
        if word.strip() not in Aspect.__members__:
            names = [name.lower() for name in Aspect.__members__]
            raise ValueError(f"it is no signal aspect. {hint(word, names)[:-1]}")
        aspect |= Aspect[word.strip()]
    return aspect


def _checked_aspect(text: str) -> str:
    parse_aspect(text)
    return text


def _lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


AspectText = Annotated[str, AfterValidator(_checked_aspect)]
Vehicle = Annotated[VehicleName, BeforeValidator(_lower_case)]


class SignalStep(Frozen):
    duration_s: float = Field(ge=0.1, le=_DAY_S)
    lights: dict[int, AspectText] = Field(default_factory=dict)
    """By regulatory element id. The junction's other lights show red."""


class SignalSettings(Frozen):
    walk_s: float = Field(default=15.0, ge=0.1, le=_DAY_S)
    """Green for vehicles and pedestrians."""
    walk_flashing_s: float = Field(default=5.0, ge=0, le=_DAY_S)
    walk_end_s: float = Field(default=1.0, ge=0, le=_DAY_S)
    """Vehicles still have green, pedestrians red."""
    amber_s: float = Field(default=5.0, ge=0, le=_DAY_S)
    arrow_s: float = Field(default=8.0, ge=0, le=_DAY_S)
    """A protected turn after the green, where a light has an arrow for it."""
    all_red_s: float = Field(default=3.0, ge=0, le=_DAY_S)
    v2i_range_m: float = Field(default=150.0, ge=0)
    """Lights this near the ego go out on Autoware's V2I topic. 0 switches the topic off."""
    sequences: tuple[Annotated[tuple[SignalStep, ...], Field(min_length=1)], ...] = ()
    """Each repeats, and replaces the derived plan of the junction whose lights it names."""
    forced: dict[int, AspectText] = Field(default_factory=dict)
    """Lights that always show one aspect, by regulatory element id."""


class RouteSpawner(Frozen):
    lanelets: tuple[int, ...] = Field(min_length=1)
    """Each follows the one before. After the last, the vehicle joins the random traffic."""
    kind: Vehicle = "car"
    interval_s: float = Field(default=10.0, gt=0)
    count: int = Field(default=5, ge=1, le=1000)
    """The most of its vehicles that are on the map at once."""


class ScriptedPedestrian(Frozen):
    points: tuple[tuple[float, float], ...] = Field(min_length=2)
    """Map x and y. The pedestrian ignores signals and vehicles, which stop for it."""
    speed: float = Field(default=1.0, gt=0, le=10)
    """m/s."""
    back_and_forth: bool = True
    """Otherwise it stays at the last point."""


class Priority(Frozen):
    lanelet: int
    yields_to: tuple[int, ...] = Field(min_length=1)


class TrafficSettings(Frozen):
    npcs: int | None = Field(default=None, ge=0, le=MOST_VEHICLES)
    """Random vehicles. Unset: one per 150 m of lane, at most 50."""
    pedestrians: int | None = Field(default=None, ge=0, le=MOST_PEDESTRIANS)
    """Random pedestrians. Unset: one per 300 m of lane, at most 30."""
    cyclists: int | None = Field(default=None, ge=0, le=MOST_VEHICLES)
    """Random cyclists, besides the `npcs`. Unset: one for every 8 of those."""
    parked: int | None = Field(default=None, ge=0, le=MOST_VEHICLES)
    """Parked cars, besides the `npcs`. Unset: one for every 3 of those, where there is room."""
    mix: dict[Vehicle, Annotated[float, Field(ge=0, le=1e6)]] | None = None
    """Shares where all fit; less for a kind that fits less. Unset: mostly cars, or carts."""
    driving_side: Literal["left", "right"] | None = None
    lane_changes: bool = True
    """Also whether vehicles pass through the oncoming lane."""
    priorities: tuple[Priority, ...] = ()
    """These overrule the map and the derived rules."""
    signals: SignalSettings = SignalSettings()
    routes: tuple[RouteSpawner, ...] = ()
    scripted_pedestrians: tuple[ScriptedPedestrian, ...] = Field(
        default=(), max_length=MOST_PEDESTRIANS
    )

    @model_validator(mode="after")
    def _within_limits(self) -> "TrafficSettings":
        if (count := sum(route.count for route in self.routes)) > MOST_VEHICLES:
            raise ValueError(
                f"its routes have {count:,} vehicles, beyond the limit of {MOST_VEHICLES:,}. "
                "Lower their counts"
            )
        lines = [pedestrian.points for pedestrian in self.scripted_pedestrians]
        if sum(sum(map(math.dist, line, line[1:])) for line in lines) > MOST_SCRIPTED_M:
            raise ValueError(
                "the lines of its scripted_pedestrians add up to more than the limit of "
                f"{MOST_SCRIPTED_M // 1000} km. Check their points"
            )
        return self
