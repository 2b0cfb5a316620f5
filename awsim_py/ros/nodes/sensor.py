"""A sensor's node: its settings as ROS parameters, and its publishers."""

from contextlib import suppress
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from awsim_py.core.schema import flattened, merged, nested, validate
from awsim_py.ros.nodes.udp import PacketSender, udp_addresses
from awsim_py.ros.pipeline import Outlet
from awsim_py.ros.streams import Stream
from awsim_py.settings.root import Settings

_ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")


class SensorNode(Node):
    def __init__(self, name: str, follows_clock: bool = False) -> None:
        """In the clock's own process it need not follow `/clock`: it is handed each tick."""
        # Overrides declare themselves with the type they were written in, so 10 passes for 10.0.
        super().__init__(
            name,
            automatically_declare_parameters_from_overrides=True,
            parameter_overrides=[Parameter("use_sim_time", value=True)] * follows_clock,
        )
        self._follows_clock = follows_clock
        self._sender: PacketSender | None = None

    @property
    def given_kind(self) -> str | None:
        return str(self.get_parameter("kind").value).lower() if self.has_parameter("kind") else None

    def configure(self, settings: Settings, name: str) -> Settings:
        """`settings` with this node's parameters laid over those of the sensor `name`."""
        overrides = [
            nested(key, parameter.value)
            for key, parameter in self.get_parameters_by_prefix("").items()
            if not key.startswith(_ROS_PARAMETERS)
        ]
        values = merged(settings.sensors[name].model_dump(), *overrides)
        source = f"ROS parameters of {self.get_fully_qualified_name()}"
        settings = validate(
            Settings, dict(settings) | {"sensors": settings.sensors | {name: values}}, source
        )
        for key, value in flattened(settings.sensors[name].model_dump(mode="json")):
            if value not in (None, []) and not self.has_parameter(key):
                # A plugin may have a setting that no ROS parameter can hold, such as a table.
                with suppress(TypeError):
                    self.declare_parameter(key, value)
        self.add_on_set_parameters_callback(self._refuse_changes)
        return settings

    def outlet(self, stream: Stream, settings: Settings) -> Outlet:
        """Packets that go out over UDP are not published too, as their driver does that."""
        topics = list(stream.outputs)
        if stream.name in udp_addresses(settings):
            self._sender = PacketSender(settings, stream.name)
            topics = [topic for topic in topics if not hasattr(topic.type, "packets")]
        publishers = {
            topic: self.create_publisher(topic.type, topic.name, topic.qos) for topic in topics
        }
        return Outlet(stream, publishers, self._sender.send if self._sender else None)

    def destroy_node(self) -> None:
        if self._sender:
            self._sender.close()
        super().destroy_node()

    def _refuse_changes(self, parameters: list[Any]) -> SetParametersResult:
        if self._follows_clock and any(
            p.name == "use_sim_time" and not p.value for p in parameters
        ):
            return SetParametersResult(successful=False, reason="The sensor is timed by /clock.")
        allowed = all(parameter.name.startswith(_ROS_PARAMETERS) for parameter in parameters)
        return SetParametersResult(
            successful=allowed, reason="" if allowed else "It is read at start only."
        )
