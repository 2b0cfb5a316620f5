"""A stream turns snapshots into messages. Live nodes and the bag writer use the same ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from awsim_py.core.snapshot import EgoState, Past, Snapshot

Message = Any

_STILL_M_S, _STILL_RAD_S = 0.1, 0.05


@dataclass(frozen=True)
class Topic:
    name: str
    type: type
    depth: int = 1
    reliable: bool = True
    latched: bool = False
    is_event: bool = False
    """It has a message only when something happens."""

    def __hash__(self) -> int:
        """It is looked up for every message, and the usual hash would go over all the fields."""
        return hash(self.name)

    @property
    def type_name(self) -> str:
        return f"{self.type.__module__.partition('.')[0]}/msg/{self.type.__name__}"

    @property
    def qos(self) -> QoSProfile:
        return QoSProfile(
            depth=self.depth,
            reliability=ReliabilityPolicy.RELIABLE
            if self.reliable
            else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL
            if self.latched
            else DurabilityPolicy.VOLATILE,
        )


Outputs = dict[Topic, Callable[[Any, Time], Message]]
"""For each topic, what makes its message from a reading and a stamp. Bytes are a serialised
message, and None is no message."""


def every_tick(_tick: int) -> bool:
    return True


def first_tick(tick: int) -> bool:
    return tick == 1


def _present(past: Past) -> Snapshot:
    return past[-1]


@dataclass(frozen=True)
class Stream:
    name: str
    fires: Callable[[int], bool]
    outputs: Outputs
    read: Callable[[Past], Any] = _present
    threads: int = 0
    span_ticks: int = 0
    """How far back `read` looks."""
    lag_ticks: int = 0
    """How far back its stamp is."""
    skips_standstill: bool = False

    def is_due(self, snapshot: Snapshot) -> bool:
        return (
            bool(snapshot.tick)
            and self.fires(snapshot.tick)
            and self.name not in snapshot.silent
            and not (self.skips_standstill and _stands_still(snapshot.ego))
        )


def _stands_still(ego: EgoState) -> bool:
    """A robot that turns on the spot does not."""
    return bool(abs(ego.velocity[0]) < _STILL_M_S and abs(ego.angular_velocity[2]) < _STILL_RAD_S)
