"""Settings of what controls a live run from outside."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from awsim_py.core.schema import Frozen, TopicName
from awsim_py.vehicle.keys import Key

Index = Annotated[int, Field(ge=0, le=255)]
TypedKey = Annotated[Key, BeforeValidator(lambda key: str(key).lower())]
"""YAML reads the keys 1 to 4 as numbers."""


class ScenarioSimulatorSettings(Frozen):
    port: int = Field(default=5555, ge=0, le=65_535)
    """Where `run --scenario-simulator` listens. With 0 it takes a free one, and prints it."""


class JoySettings(Frozen):
    device: Literal["g29", "xbox", "xbox_bluetooth"] | None = None
    """The [wheel or pad](control.md#wheels-and-pads). Unset: none is listened to."""
    topic: TopicName = "/joy"
    """Of sensor_msgs/Joy."""
    steering_axis: Index | None = None
    """This and the next four are the device's own unless they are set."""
    throttle_axis: Index | None = None
    brake_axis: Index | None = None
    pedal_at_rest: Literal[-1, 1] | None = None
    """What a pedal's axis reads when it is released."""
    buttons: dict[Index, TypedKey] | None = None
    """The key that each button stands for."""
