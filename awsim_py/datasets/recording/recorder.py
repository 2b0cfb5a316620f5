"""A drive into a bag with its summary: beside a live run, or without DDS as fast as can be."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from awsim_py.core.cores import usable_cores
from awsim_py.core.snapshot import Snapshot
from awsim_py.datasets.folders import ATTRIBUTION_FILE, write_file
from awsim_py.datasets.recording.bag import Channel, Destination, open_bag
from awsim_py.datasets.recording.replay import replayable
from awsim_py.datasets.recording.summary import Summary
from awsim_py.datasets.recording.workers import read_in_workers
from awsim_py.ros.catalogue import all_topics, every_stream
from awsim_py.ros.messages.definitions import definition
from awsim_py.ros.pipeline import Outlet, Pipeline, Sink, warm_up
from awsim_py.ros.streams import Stream, Topic
from awsim_py.sim.simulation import Simulation

_FRAME_KINDS = ("lidar", "camera", "radar")
_FORKED_KINDS = ("lidar", "radar")
"""A camera hardly holds Python's lock, and a plugin's sensor may remember its earlier readings."""
_MOST_WORKERS = 6
"""The tick cannot keep more of them busy with a usual kit."""


class Recorder:
    """It watches the simulation for the summary. A pipeline gives its sink the messages."""

    def __init__(
        self, destination: Destination, simulation: Simulation, streams: Sequence[Stream]
    ) -> None:
        self._destination, self._simulation, self._streams = destination, simulation, streams
        self._topics, self._fired = all_topics(streams), [0] * len(streams)
        self._settings_yaml, self._calibrations = replayable(simulation.settings)
        self._summary = Summary(self._settings_yaml, len(simulation.collisions))

    @contextmanager
    def open(self) -> Iterator[Sink]:
        types = get_typestore(Stores.EMPTY)
        channels = [_channel(types, topic) for topic in self._topics]
        with open_bag(self._destination, channels, self._settings_yaml) as write:
            for name, content in self._calibrations.items():
                write_file(self._destination.folder / name, content)
            # Now and not with the summary, so that a recording that is killed has it too.
            if credit := self._simulation.world.network.attribution:
                write_file(self._destination.folder / ATTRIBUTION_FILE, credit + "\n")

            def sink(topic: Topic, time_ns: int, data: bytes) -> None:
                write(topic.name, time_ns, data)
                self._summary.take(topic.name, time_ns, data)

            self._simulation.source.watch(self._count)
            try:
                yield sink
            finally:
                self._simulation.source.unwatch(self._count)
        expected = {
            topic.name: None if topic.is_event else max(fired, int(topic.latched))
            for stream, fired in zip(self._streams, self._fired, strict=True)
            for topic in stream.outputs
        }
        self._summary.save(self._destination.folder, self._simulation, expected)

    def _count(self, snapshot: Snapshot) -> None:
        if snapshot.tick:
            self._summary.watch(snapshot)
        for number, stream in enumerate(self._streams):
            self._fired[number] += stream.is_due(snapshot)


class Recording:
    def __init__(self, simulation: Simulation, workers: int | None = None) -> None:
        """`workers` processes read the LiDARs and radars. With None, the cores decide how many."""
        self._simulation, self._streams = simulation, _recorded_streams(simulation)
        cores = usable_cores()
        self._workers = min(cores, _MOST_WORKERS) * (cores > 1) if workers is None else workers
        all_topics(self._streams)
        warm_up(self._streams, simulation.snapshot)

    def write(self, destination: Destination, ticks: int, stop: threading.Event) -> None:
        simulation = self._simulation
        recorder = Recorder(destination, simulation, self._streams)
        sensors = simulation.settings.sensors
        forked = [name for name, sensor in sensors.items() if sensor.kind in _FORKED_KINDS]
        with (
            read_in_workers(self._streams, forked, self._workers) as streams,
            closing(Pipeline(simulation.source, map(Outlet, streams), recorder.open())),
        ):
            while simulation.snapshot.tick < ticks and not (stop.is_set() or simulation.is_over):
                simulation.step()


def _recorded_streams(simulation: Simulation) -> list[Stream]:
    settings = simulation.settings
    skipping = {
        name
        for name, sensor in settings.sensors.items()
        if settings.skip_standstill and sensor.kind in _FRAME_KINDS
    }
    return [
        replace(stream, skips_standstill=stream.name in skipping)
        for stream in every_stream(simulation)
    ]


def _channel(types: Typestore, topic: Topic) -> Channel:
    _register(types, topic.type_name)
    text = types.generate_msgdef(topic.type_name, ros_version=2)[0]
    digest = types.hash_rihs01(topic.type_name)
    return Channel(
        topic.name, topic.type_name, text, digest, topic.depth, topic.reliable, topic.latched
    )


def _register(types: Typestore, type_name: str) -> None:
    if type_name not in types.fielddefs:
        found = get_types_from_msg(definition(type_name), type_name)
        for _, field in found[type_name][1]:
            element = field[1][0] if field[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field
            if element[0] == Nodetype.NAME:
                _register(types, str(element[1]))
        types.register(found)
