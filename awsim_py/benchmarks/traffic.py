"""Our traffic beside SUMO's, on signalised grids of the same size. Both decide at 10 Hz."""

import itertools
import logging
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from awsim_py.benchmarks.grid import signalised_grid
from awsim_py.core.clock import ClockSettings
from awsim_py.maps.drawing.streets import StreetPlan
from awsim_py.maps.projector import Projector
from awsim_py.maps.reader import read_network
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.settings import TrafficSettings
from awsim_py.traffic.traffic import DECISION_INTERVAL_S, Traffic

BLOCK_M = 400.0
SPEED_KMH = 50
GRIDS = {1_000: 9, 10_000: 27}
"""Vehicles, and junctions along a side: about one vehicle per 115 m of lane."""
WARM_UP_S, ROUNDS, ROUND_S = 60, 9, 10
"""SUMO's lights all change together, so the rounds add up to its cycle."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Figure:
    simulator: str
    vehicles: int
    """On the road at the end."""
    mean_speed: float
    """m/s, over all vehicles and every second of the rounds."""
    cpu_s: float
    """Per simulated second: the median of the rounds."""


@dataclass(frozen=True)
class _Contender:
    name: str
    run_second: Callable[[], None]
    speeds: Callable[[], list[float]]


def measure() -> list[tuple[Figure, Figure]]:
    """Ours and SUMO's for each grid. All take turns, so that they meet the same machine."""
    ours = []
    for vehicles, side in GRIDS.items():
        logger.info("Building a grid of %d by %d junctions for %d vehicles.", side, side, vehicles)
        ours.append(_ours(vehicles, side))
        _run(ours[-1], WARM_UP_S)
    own_rounds, peers = [], []
    # A process can hold one SUMO at a time.
    for vehicles, side in GRIDS.items():
        with _sumo(vehicles, side) as sumo:
            _run(sumo, WARM_UP_S)
            rounds = [[_run(one, ROUND_S) for one in (sumo, *ours)] for _ in range(ROUNDS)]
            peers.append(_figure(sumo, [results[0] for results in rounds]))
            own_rounds += [results[1:] for results in rounds]
    return list(zip(map(_figure, ours, zip(*own_rounds, strict=True)), peers, strict=True))


def _figure(contender: _Contender, rounds: Sequence[tuple[float, float]]) -> Figure:
    costs, speeds = zip(*rounds, strict=True)
    count = len(contender.speeds())
    return Figure(contender.name, count, float(np.mean(speeds)), float(np.median(costs)))


def _run(contender: _Contender, seconds: int) -> tuple[float, float]:
    """The CPU time per simulated second, and the mean speed."""
    cpu_s, speeds = 0.0, []
    for _ in range(seconds):
        started = time.process_time()
        contender.run_second()
        cpu_s += time.process_time() - started
        speeds.append(np.mean(contender.speeds()))
    return cpu_s / seconds, float(np.mean(speeds))


def _ours(vehicles: int, side: int) -> _Contender:
    streets, controls = signalised_grid(side, BLOCK_M, speed_kmh=SPEED_KMH)
    local = Projector(projector_type="Local")
    network = read_network(
        StreetPlan(local, keep_left=False).draw(streets, controls), "grid", local
    )
    # As on SUMO's side, there are only passenger cars.
    settings = TrafficSettings(npcs=vehicles, pedestrians=0, cyclists=0, parked=0, mix={"car": 1})
    traffic = Traffic(
        Survey(network, RoadSurface(network)),
        settings,
        ClockSettings(),
        seed=0,
        ego=None,
        ids=itertools.count(1),
    )
    traffic.populate([])
    ticks, no_ego = itertools.count(), np.full(3, np.inf)

    def run_second() -> None:
        for tick in itertools.islice(ticks, 100):
            traffic.step_signals(tick)
            if traffic.is_deciding(tick):
                traffic.decide(tick, no_ego, [])
            traffic.actors(tick)

    return _Contender("awsim_py", run_second, lambda: list(traffic.actors(0)["speed"]))


@contextmanager
def _sumo(vehicles: int, side: int) -> Iterator[_Contender]:
    import libsumo  # noqa: PLC0415 - only this benchmark needs it
    import sumo  # noqa: PLC0415

    with tempfile.TemporaryDirectory() as folder:
        network = f"{folder}/grid.net.xml"
        grid = [
            f"--grid.number={side}",
            f"--grid.length={BLOCK_M}",
            f"--default.speed={SPEED_KMH / 3.6}",
        ]
        junctions = ["--default.junctions.type=traffic_light", "--no-turnarounds"]
        generator = str(Path(sumo.SUMO_HOME) / "bin" / "netgenerate")
        subprocess.run(
            [generator, "--grid", *grid, *junctions, "-o", network], check=True, capture_output=True
        )
        quiet = ["--no-warnings", "--no-step-log", "--xml-validation=never"]
        libsumo.start(["sumo", "-n", network, f"--step-length={DECISION_INTERVAL_S}", *quiet])
    try:
        edges = [edge for edge in libsumo.edge.getIDList() if not edge.startswith(":")]
        onward = {
            edge: [libsumo.lane.getEdgeID(link[0]) for link in libsumo.lane.getLinks(f"{edge}_0")]
            for edge in edges
        }
        rng = np.random.default_rng(0)
        for name in map(str, range(vehicles)):
            route = [edges[rng.integers(len(edges))]]
            while len(route) < 12:
                route.append(onward[route[-1]][rng.integers(len(onward[route[-1]]))])
            libsumo.route.add(name, route)
            libsumo.vehicle.add(name, name, departPos="random_free")
        yield _Contender(
            libsumo.getVersion()[1],
            lambda: libsumo.simulationStep(libsumo.simulation.getTime() + 1),
            lambda: list(map(libsumo.vehicle.getSpeed, libsumo.vehicle.getIDList())),
        )
    finally:
        libsumo.close()
