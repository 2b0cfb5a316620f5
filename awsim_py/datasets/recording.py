"""Records a drive without DDS, as fast as the machine allows."""

import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from awsim_py.datasets.bag import open_bag
from awsim_py.ros.catalogue import all_topics, every_stream
from awsim_py.ros.pipeline import Outlet, Pipeline, warm_up
from awsim_py.simulation import Simulation
from awsim_py.snapshot import Snapshot


class Recording:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        streams = every_stream(simulation)
        self._topics, self._outlets = all_topics(streams), list(map(Outlet, streams))
        warm_up(self._outlets, simulation.snapshot)

    def write(
        self,
        folder: Path,
        storage: str,
        ticks: int,
        on_tick: Callable[[Snapshot], None],
        stop: threading.Event,
    ) -> None:
        simulation = self._simulation
        bag = open_bag(folder, storage, simulation.settings, self._topics)
        with closing(Pipeline(self._outlets, bag)) as pipeline:
            pipeline.feed(simulation.snapshot)
            while simulation.snapshot.tick < ticks and not stop.is_set():
                pipeline.feed(simulation.step())
                on_tick(simulation.snapshot)
