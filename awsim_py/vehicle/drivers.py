"""Who gives the ego its commands. Other packages add drivers through `awsim_py.drivers`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import AfterValidator

from awsim_py.core.registry import Registry
from awsim_py.core.schema import Frozen, as_listed, hint
from awsim_py.core.snapshot import Snapshot
from awsim_py.core.state import Stateful
from awsim_py.vehicle.command import Command

if TYPE_CHECKING:
    from awsim_py.maps.network import RoadNetwork
    from awsim_py.vehicle.settings import VehicleSettings

MANUAL = "manual"
"""Not a driver of the registry: the keys take over from one, and hand back to it."""


@dataclass(frozen=True)
class Seat:
    """What a driver is given when it takes over."""

    vehicle: "VehicleSettings"
    network: "RoadNetwork"
    step_s: float
    seed: int
    options: Any
    """`ego.driver_options`, as an instance of the driver's `Options`."""
    autopilot: Callable[[Snapshot], Command]
    """What the autopilot would do. It needs `uses_autopilot`, and one call on every tick."""


class Driver(Stateful, ABC):
    """A new one is made at each reset. Name what it remembers in `STATE`."""

    Options: ClassVar[type[Frozen]] = Frozen
    uses_autopilot: ClassVar[bool] = False
    """The ego then has a place in the traffic, which claims junctions for it."""
    takes_commands: ClassVar[bool] = False
    """Commands from ROS or from `Simulator.step` reach it. Otherwise they are refused."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    @abstractmethod
    def command(self, snapshot: Snapshot, given: Command) -> Command:
        """For the tick after `snapshot`. `given` is the latest command from outside."""


class AutopilotDriver(Driver):
    uses_autopilot = True

    def command(self, snapshot: Snapshot, given: Command) -> Command:
        return self.seat.autopilot(snapshot)


class CommandsDriver(Driver):
    takes_commands = True

    def command(self, snapshot: Snapshot, given: Command) -> Command:
        return given


DRIVERS = Registry[Driver]("awsim_py.drivers", Driver)


def _listed(others: tuple[str, ...], name: str) -> str:
    names = [*DRIVERS, *others]
    if (listed := str(as_listed(name, names))) not in names:
        raise ValueError(f"there is no driver '{name}'. {hint(name, names).removesuffix('.')}")
    return listed


DriverName = Annotated[str, AfterValidator(partial(_listed, ()))]
DriverOrManual = Annotated[str, AfterValidator(partial(_listed, (MANUAL,)))]
