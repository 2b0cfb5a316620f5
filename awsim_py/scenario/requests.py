"""All that can be asked of a running simulation, and the queue through which it is asked."""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from awsim_py.core.actors import VehicleName
from awsim_py.core.clock import TimeScale
from awsim_py.core.errors import InputError
from awsim_py.core.schema import Frozen, validate
from awsim_py.physics.settings import Size
from awsim_py.scenario.place_settings import Place
from awsim_py.scene.weather import Hour, WeatherSettings
from awsim_py.traffic.settings import MOST_VEHICLES, AspectText
from awsim_py.vehicle.drivers import DriverOrManual
from awsim_py.vehicle.keys import Key

Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=200)]
Speed = Annotated[float, Field(ge=0, le=100)]
SignedSpeed = Annotated[float, Field(ge=-100, le=100)]
Obstacle = Literal["box", "barrel", "cone", "sphere"]

logger = logging.getLogger(__name__)


class Request(Frozen):
    pass


class Pause(Request):
    paused: bool = True


class Step(Request):
    ticks: int = Field(default=1, ge=1, le=1_000_000)


class SetTimeScale(Request):
    time_scale: TimeScale


class Reset(Request):
    """What is given here stays for later resets."""

    seed: int | None = Field(default=None, ge=0)
    npcs: int | None = Field(default=None, ge=0, le=MOST_VEHICLES)


class Regenerate(Request):
    """The terrain of the next seed."""


class SetNpcs(Request):
    npcs: int = Field(ge=0, le=MOST_VEHICLES)


class SetWeather(Request):
    weather: WeatherSettings | None = None
    """Or a preset's name. Unset: as it is."""
    time_of_day: Hour | None = None


class SetSignal(Request):
    light: int
    """A regulatory element's id."""
    aspect: AspectText | None
    """It shows this from then on. With null, it follows its junction's plan again."""


class SwitchSensor(Request):
    sensor: str
    on: bool


class SetDriver(Request):
    driver: DriverOrManual | None = None
    """Unset: whoever drove before manual control."""


class Press(Request):
    key: Key


class Hold(Request):
    """The pedals and the wheel, from keys whose release is known or from a gamepad.

    They stay so until the next one. With nothing held, it takes the car from nobody.
    """

    throttle: float = Field(default=0.0, ge=0, le=1)
    brake: float = Field(default=0.0, ge=0, le=1)
    steering: float = Field(default=0.0, ge=-1, le=1)
    """Positive to the left."""


class Tilt(Frozen):
    """It makes a place exact: its x, y, z and yaw hold, whatever the ground and whoever is there.

    That is for another program that decides where things are.
    """

    roll_rad: float = 0.0
    pitch_rad: float = 0.0


def _check_exact(place: Place, tilt: Tilt | None) -> None:
    if tilt and None in (place.z, place.yaw_deg):
        raise ValueError("an exact place needs x, y, z and yaw_deg")


class _Placement(Request):
    to: Place
    exact: Tilt | None = None
    yaw_rate: float = Field(default=0.0, ge=-20, le=20)
    """rad/s."""

    @model_validator(mode="after")
    def _whole_if_exact(self) -> "_Placement":
        _check_exact(self.to, self.exact)
        return self


class MoveEgo(_Placement):
    """Of `base_link`. An exact move leaves the driver and the actuators alone, and is cheap."""

    speed: SignedSpeed = 0.0
    """m/s forwards."""


class Move(_Placement):
    """Of the centre of an actor's underside, even into another actor. It may come on every tick.

    The actor then keeps its speed and its yaw rate, unless it is a loose body. One of the traffic
    leaves the traffic, and keeps its id.
    """

    actor: int | Name
    """Its id or its name."""
    speed: SignedSpeed | None = None
    """m/s forwards. Unset: as it is."""
    acceleration: float = Field(default=0.0, ge=-100, le=100)
    """m/s² that it is reported to have. Its speed does not change."""
    indicator: Literal["none", "left", "right", "hazard"] = "none"


class SetGoal(Request):
    goal: Place


class ActorSettings(Frozen):
    kind: Literal[VehicleName, "pedestrian", Obstacle] = "car"
    at: Place
    """Of its centre."""
    speed: Speed = 0.0
    """m/s from the start."""
    size: Size | None = None
    """m: length, width and height. Unset: usual for its kind."""
    route: tuple[int, ...] = ()
    """The lanelets that it takes after the one that it is on. After them it goes straight on."""
    path: tuple[tuple[float, float], ...] = Field(default=(), max_length=1000)
    """Map x and y of points to go through instead. It stays at the last."""

    @model_validator(mode="after")
    def _one_way(self) -> "ActorSettings":
        if self.route and self.path:
            raise ValueError("give a route or a path, not both")
        return self


class Spawn(Request, ActorSettings):
    """Afterwards `ActorIds.named` has its id under its name."""

    name: Name | None = None
    """One that has this name already is replaced."""
    goes_straight: bool = False
    """Otherwise a vehicle that stands along a lane follows it."""
    stays: bool = False
    """It keeps its speed and heading without end, as after a `Move`, and never leaves."""
    exact: Tilt | None = None
    """It then stays too, and is no loose body."""

    @model_validator(mode="after")
    def _whole_if_exact(self) -> "Spawn":
        _check_exact(self.at, self.exact)
        if (self.stays or self.exact) and (self.route or self.path):
            raise ValueError("one that stays takes no route or path")
        return self


class Remove(Request):
    """With neither a name nor an id: every actor that a request has placed."""

    name: Name | None = None
    id: int | None = None
    """Of any actor. The traffic replaces a vehicle of its own, out of the ego's sight."""

    @model_validator(mode="after")
    def _one_of_them(self) -> "Remove":
        if self.name is not None and self.id is not None:
            raise ValueError("give a name or an id, not both")
        return self


class ChangeSpeed(Request):
    actor: Name
    speed: Speed
    """m/s."""
    acceleration: float | None = Field(default=None, gt=0, le=50)
    """m/s², up or down. Unset: at once."""


class ChangeLane(Request):
    actor: Name
    side: Literal["left", "right"]
    duration_s: float = Field(default=3.0, ge=0.5, le=30)


class CrossRoad(Request):
    actor: Name
    speed: float = Field(default=1.4, gt=0, le=10)
    """m/s, straight across the nearest road to its far side."""


class Errand(Request):
    """Work that must be done between two ticks, such as beginning a recording."""

    work: Callable[[], None]
    """It refuses by raising an InputError."""


class RequestQueue:
    """Any thread puts requests in. The simulation's own carries them out, between two ticks."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Request, str, Future[str]]] = deque()
        self.is_closed = False
        self.on_refusal: list[Callable[[str, str], None]] = []
        """Called on any thread, with the source and the reason."""

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def put(self, request: Request, source: str) -> Future[str]:
        """The future gives the reason why it was refused, or an empty string once it is done."""
        self._waiting.append((request, source, outcome := Future[str]()))
        if self.is_closed:
            self.close()
        return outcome

    def close(self) -> None:
        """The run has ended, so nobody may be left waiting."""
        self.is_closed = True
        with suppress(IndexError):
            while True:
                self._waiting.popleft()[2].set_result("The run has ended.")

    def ask(self, source: str, kind: type[Request], /, **values: Any) -> Future[str]:
        """As `put`, for values that have not been checked."""
        try:
            return self.put(validate(kind, values), source)
        except InputError as error:
            return refusal(source, self._told(source, str(error)))

    def carry_out(self, handle: Callable[[Request], None]) -> None:
        for _ in range(len(self._waiting)):
            request, source, outcome = self._waiting[0]
            if not outcome.cancelled():
                doer = _run_errand if isinstance(request, Errand) else handle
                outcome.set_result(self._told(source, attempt(doer, request, source)))
            self._waiting.popleft()

    def _told(self, source: str, reason: str) -> str:
        for callback in self.on_refusal if reason else ():
            callback(source, reason)
        return reason


def _run_errand(errand: Request) -> None:
    assert isinstance(errand, Errand)
    errand.work()


def attempt(handle: Callable[[Request], None], request: Request, source: str) -> str:
    """The reason why it was refused, or an empty string."""
    try:
        handle(request)
    except InputError as error:
        return refusal(source, str(error)).result()
    return ""


def refusal(source: str, reason: str) -> Future[str]:
    logger.warning("%s was refused: %s", source, reason)
    outcome = Future[str]()
    outcome.set_result(reason)
    return outcome
