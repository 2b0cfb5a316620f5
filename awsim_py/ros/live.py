"""A live run: the nodes of this process, wired together."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing

from awsim_py.core.snapshot import Snapshot
from awsim_py.core.waiting import interruptible
from awsim_py.ros.catalogue import all_topics, sensor_streams
from awsim_py.ros.nodes.clock import ClockNode
from awsim_py.ros.nodes.environment import EnvironmentNode
from awsim_py.ros.nodes.sensor import SensorNode
from awsim_py.ros.nodes.vehicle_input import VehicleInputNode
from awsim_py.ros.pipeline import Outlet, Pipeline, Sink, warm_up
from awsim_py.ros.remote.children import SensorProcesses
from awsim_py.ros.session import ros_context, spinning
from awsim_py.ros.streams import Stream
from awsim_py.scenario.trip import Trip
from awsim_py.settings.root import Settings
from awsim_py.sim.gauges import Gauges
from awsim_py.sim.simulation import Simulation, load_world

OpenBag = Callable[[Simulation, list[Stream]], AbstractContextManager[Sink]]

_CHECK_TICKS = 20
_SHOW_S = 0.5


class LiveRun(ExitStack):
    """Call `build`, then `run`, in a `with` block. Leaving it closes everything."""

    def build(
        self,
        settings: Settings,
        ros_arguments: Sequence[str],
        many_processes: bool,
        open_bag: OpenBag | None,
    ) -> None:
        self.enter_context(ros_context(ros_arguments))
        sensors = {name: SensorNode(name) for name in settings.enabled_sensors}
        for name, node in sensors.items():
            self.callback(node.destroy_node)
            settings = node.configure(settings, name)
            if many_processes or not settings.sensors[name].enabled:
                node.destroy_node()
        self.settings, self._clock = settings, ClockNode(settings.clock)
        self.callback(self._clock.destroy_node)
        self.simulation = simulation = interruptible(
            lambda: Simulation(settings, load_world(settings))
        )
        self._environment = EnvironmentNode(simulation)
        self.callback(self._environment.destroy_node)
        self._input = VehicleInputNode(simulation, self._clock.repeat_time)
        self.callback(self._input.destroy_node)

        # Beside sensors in other processes, the bag gets its own copies: they give the same
        # readings, whereas best-effort topics could lose some.
        streams = sensor_streams(simulation.settings, simulation.world)
        outlets = [*self._clock.outlets, *self._environment.outlets]
        topics = all_topics([*(outlet.stream for outlet in outlets), *streams])
        self._nodes = [self._clock, self._input]
        self._children, self._shown_at = None, 0.0
        self._trip: Trip | None = None
        if many_processes:
            self._children = self.enter_context(
                closing(SensorProcesses(settings, ros_arguments, self._clock.followers))
            )
            outlets += map(Outlet, streams if open_bag else [])
        else:
            self._nodes += [sensors[stream.name] for stream in streams]
            outlets += [sensors[stream.name].outlet(stream) for stream in streams]
        interruptible(lambda: warm_up([outlet.stream for outlet in outlets], simulation.snapshot))
        bag = open_bag(simulation, [outlet.stream for outlet in outlets]) if open_bag else None
        self._pipeline = self.enter_context(closing(Pipeline(outlets, bag)))
        self._environment.watch_graph(topics)

    def operate(self, trip: Trip) -> None:
        """Have Autoware make this trip. The run then ends with it."""
        from awsim_py.ros.nodes.operator import OperatorNode  # noqa: PLC0415 - it needs Autoware

        self._trip, operator = trip, OperatorNode(self.simulation, trip)
        self.callback(operator.destroy_node)
        self._nodes.append(operator)

    def gauges(self) -> Gauges:
        return Gauges(
            self.simulation, lambda: self._pipeline.readings | self._clock.followers.readings()
        )

    def run(self, on_tick: Callable[[Snapshot], None], stop: threading.Event) -> bool:
        """Returns whether `stop` ended it."""
        self._on_tick, self._stop, simulation = on_tick, stop, self.simulation
        with (
            spinning(self._nodes, stop),
            spinning([self._environment], stop),
            closing(simulation.requests),
        ):
            # Time stands at zero until every sensor has answered the first snapshot.
            while self._children and not self._children.are_ready() and not stop.wait(0.1):
                self._environment.share_snapshot()
                self.idle()
            simulation.start_at(self._clock.choose_start(stop))
            self._environment.report(self.gauges())
            self._give_out(simulation.snapshot)
            self._clock.run(self, simulation.pace, self.settings.duration, stop)
            return stop.is_set()

    def between_ticks(self) -> bool:
        if self.simulation.requests:
            self.simulation.carry_out_requests()
            if self.simulation.snapshot.tick == 0:
                self._give_out(self.simulation.snapshot)
        if self.simulation.pace.paused and time.monotonic() > self._shown_at + _SHOW_S:
            self._environment.show_standstill(latched_too=not self._shown_at)
            self._shown_at = time.monotonic()
        return not (self.simulation.is_over or (self._trip and self._trip.is_over))

    def fixed_update(self) -> None:
        command = self._input.take(self.simulation.snapshot.time_ns, self._stop)
        snapshot = self.simulation.advance(command)
        self._give_out(snapshot)
        self._on_tick(snapshot)
        if self._trip:
            self._trip.watch(snapshot)
        if snapshot.tick % _CHECK_TICKS == 0:
            self.idle()

    def idle(self) -> None:
        if self._children:
            self._children.check()

    def _give_out(self, snapshot: Snapshot) -> None:
        self._environment.share_snapshot()
        self._pipeline.feed(snapshot)
