"""A live run: the nodes of this process, wired to the simulation's snapshots."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from typing import Literal, TypeVar

from rclpy.node import Node

from awsim_py.core.waiting import interruptible
from awsim_py.ros.catalogue import CLOCK, all_topics, sensor_streams
from awsim_py.ros.nodes.clock import ClockNode
from awsim_py.ros.nodes.environment import EnvironmentNode
from awsim_py.ros.nodes.joystick import Joystick
from awsim_py.ros.nodes.sensor import SensorNode
from awsim_py.ros.nodes.udp import check_addresses
from awsim_py.ros.nodes.vehicle_input import VehicleInputNode
from awsim_py.ros.pipeline import Outlet, Pipeline, Sink, warm_up
from awsim_py.ros.remote.children import LaunchedSensors, SensorProcesses
from awsim_py.ros.session import ros_context, spinning
from awsim_py.ros.streams import Stream
from awsim_py.scenario.trip import Trip
from awsim_py.settings.root import Settings
from awsim_py.sim.gauges import Gauges
from awsim_py.sim.simulation import Simulation
from awsim_py.vehicle.command import Command

OpenBag = Callable[[Simulation, list[Stream]], AbstractContextManager[Sink]]
Processes = Literal["one", "many", "external"]
"""Where the sensors' nodes run: here, in children, or in processes that others start."""
AnyNode = TypeVar("AnyNode", bound=Node)

_CHECK_TICKS = 20
_SHOW_S = 0.5
_SERVICE_THREADS = 4
"""A step holds one until it is done, and must leave others for a pause or a cancellation."""

logger = logging.getLogger(__name__)


class LiveRun(ExitStack):
    """Call `build`, then `run`, in a `with` block. Leaving it closes everything."""

    def build(
        self,
        settings: Settings,
        ros_arguments: Sequence[str],
        processes: Processes,
        open_bag: OpenBag | None,
        network: bool = False,
    ) -> None:
        """`network` lets LiDARs send their packets beyond loopback."""
        self.enter_context(ros_context(ros_arguments))
        sensors = {name: self._own(SensorNode(name)) for name in settings.enabled_sensors}
        for name, node in sensors.items():
            settings = node.configure(settings, name)
            if processes != "one" or not settings.sensors[name].enabled:
                node.destroy_node()
        check_addresses(settings, network)
        self.settings, self._clock = settings, self._own(ClockNode(settings.clock))
        self._environment = self._own(EnvironmentNode())
        self.simulation = simulation = self._environment.load(settings)
        self._input = self._own(VehicleInputNode(simulation, self._clock.repeat_time))
        if settings.joy.device:
            Joystick(settings.joy, simulation).listen(self._input)
        self._standard = self._standard_services()

        streams = sensor_streams(simulation.settings, simulation.world)
        outlets = [*self._clock.outlets, *self._environment.outlets]
        self._topics = all_topics([*(outlet.stream for outlet in outlets), *streams])
        self._nodes, self._shown_at = [self._clock, self._input], 0.0
        self._trip: Trip | None = None
        self._remote = self._remote_sensors(processes, ["--network"] * network + [*ros_arguments])
        if self._remote:
            # The bag gets its own copies of the sensors: they give the same readings, whereas
            # best-effort topics could lose some.
            outlets += map(Outlet, streams)
        else:
            self._nodes += [sensors[stream.name] for stream in streams]
            outlets += [sensors[stream.name].outlet(stream, settings) for stream in streams]
        self._streams = [outlet.stream for outlet in outlets]
        used = [one.stream for one in outlets if open_bag or one.publishers or one.send]
        interruptible(lambda: warm_up(used, simulation.snapshot))
        bag = open_bag(simulation, self._streams) if open_bag else None
        self._pipeline = self.enter_context(closing(Pipeline(simulation.source, outlets, bag)))

    def operate(self, trip: Trip) -> None:
        """Have Autoware make this trip. The run then ends with it."""
        from awsim_py.ros.nodes.operator import OperatorNode  # noqa: PLC0415 - it needs Autoware

        self._trip = trip
        self._nodes.append(self._own(OperatorNode(self.simulation, trip)))
        self.simulation.source.watch(trip.watch)

    def record(self, open_bag: OpenBag | None) -> None:
        """End the recording, if there is one, and begin this one. Call it between ticks."""
        self._pipeline.record(open_bag(self.simulation, self._streams) if open_bag else None)

    def gauges(self) -> Gauges:
        return Gauges(
            self.simulation, lambda: self._pipeline.readings | self._clock.followers.readings()
        )

    def run(
        self, stop: threading.Event, goes_again: Callable[[threading.Event], bool] | None = None
    ) -> bool:
        """Returns whether `stop` cut it short.

        At its end, `goes_again` may reset it for more. Its duration then counts from each reset.
        """
        self._stop, simulation, duration = stop, self.simulation, self.settings.duration
        self._last_tick: float = math.inf
        if goes_again and duration:
            self._last_tick, duration = self.settings.clock.ticks(duration), None
        if simulation.pace.time_source:
            self._clock.give_way()
            self._topics.remove(CLOCK)
        self._environment.watch_graph(self._topics)
        with (
            spinning(self._nodes, stop),
            spinning([self._environment], stop),
            spinning(self._standard, stop, _SERVICE_THREADS),
            closing(simulation.requests),
        ):
            # Time stands at zero until every sensor has answered the first snapshot.
            while self._remote and not self._remote.are_ready() and not stop.wait(0.1):
                self._environment.share(simulation.snapshot)
                self.idle()
            simulation.start_at(self._clock.choose_start(stop))
            self._environment.report(self.gauges())
            while True:
                self._clock.run(self, simulation.pace, duration, stop)
                if (was_stopped := stop.is_set()) or not (goes_again and goes_again(stop)):
                    return was_stopped

    def between_ticks(self) -> bool:
        self.simulation.carry_out_requests()
        if self.simulation.pace.paused and time.monotonic() > self._shown_at + _SHOW_S:
            self._environment.show_standstill(latched_too=not self._shown_at)
            self._shown_at = time.monotonic()
        is_over = self.simulation.is_over or self.simulation.snapshot.tick >= self._last_tick
        return not (is_over or (self._trip and self._trip.is_over))

    def fixed_update(self, instead: Command | None = None) -> int:
        command = self._input.take(self.simulation.snapshot.time_ns, self._stop)
        if self.simulation.advance(instead or command).tick % _CHECK_TICKS == 0:
            self.idle()
        return self.simulation.snapshot.time_ns

    def idle(self) -> None:
        self._environment.build_scene()
        if self._remote:
            self._remote.check()

    def _own(self, node: AnyNode) -> AnyNode:
        self.callback(node.destroy_node)
        return node

    def _end(self) -> None:
        self._stop.set()

    def _standard_services(self) -> list[Node]:
        """Empty if their package is absent or of an unknown version, which must not stop a run."""
        try:
            from awsim_py.ros.nodes.simulation_interfaces import node  # noqa: PLC0415

            made = node.SimulationInterfacesNode(self.simulation, self._end)
        except (ImportError, AttributeError) as error:
            logger.warning(
                "The services of simulation_interfaces are off. They need its version 1 or 2: %s",
                error,
            )
            return []
        return [self._own(made)]

    def _remote_sensors(
        self, processes: Processes, arguments: Sequence[str]
    ) -> SensorProcesses | LaunchedSensors | None:
        followers = self._clock.followers
        if processes == "many":
            children = SensorProcesses(self.settings, arguments, followers)
            return self.enter_context(closing(children))
        return LaunchedSensors(self.settings, followers) if processes == "external" else None
