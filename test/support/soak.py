"""`make soak`: long drives on every map, judged by `judge.py`. The tests run short ones."""

import argparse
import itertools
import logging
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from judge import FRAME_S, Judge
from networks import SHARED_MAPS, map_named, network_of

from awsim_py.core.clock import ClockSettings
from awsim_py.core.snapshot import Snapshot
from awsim_py.maps.surface import RoadSurface
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.settings import TrafficSettings
from awsim_py.traffic.traffic import Traffic


def _counts(network):
    lane_m = sum(lane.strip.length for lane in network.lanes)
    return {"npcs": max(round(lane_m / 100), 1), "pedestrians": round(lane_m / 200)}


def soak(map_name, seed, minutes, step=0.05):
    """One vehicle per 100 m of lane, a pedestrian per 200 m, and the autopilot."""
    world = load_world(load_settings(options={"map": map_named(map_name)}))
    settings = load_settings(
        options={
            "seed": seed,
            "traffic": _counts(world.network),
            "clock.fixed_timestep": step,
            "sensors.pose.output_hz": 1,
            "sensors.imu.output_hz": 1,
            "sensors.vehicle_status.output_hz": 1,
        }
    )
    simulation = Simulation(settings, world)
    judge = Judge(world.network, simulation.vehicle)
    for _ in range(round(minutes * 60 / FRAME_S)):
        judge.watch(simulation.snapshot)
        for _ in range(round(FRAME_S / step)):
            simulation.step()
    return judge, settings.traffic.npcs


def traffic_on(network, seed, **settings):
    """The soak's traffic, with no ego and no scenery. `settings` are those under `traffic`."""
    traffic = Traffic(
        Survey(network, RoadSurface(network)),
        TrafficSettings(**_counts(network) | settings),
        ClockSettings(fixed_timestep=FRAME_S),
        seed,
        ego=None,
        ids=itertools.count(1),
    )
    traffic.populate([])
    return traffic


def frames_of(traffic, seconds):
    nowhere = np.full(3, np.inf)
    for tick in range(round(seconds / FRAME_S)):
        traffic.step_signals(tick)
        traffic.decide(tick, nowhere, [])
        yield Snapshot(tick, 0, None, traffic.actors(tick), traffic.signals.mapped_aspects)


def soak_without_ego(map_name, seed, minutes, **settings):
    """Faster, since much of a drive's time goes on the ego's physics."""
    network = network_of(map_named(map_name))
    traffic, judge = traffic_on(network, seed, **settings), Judge(network)
    for snapshot in frames_of(traffic, minutes * 60):
        judge.watch(snapshot)
    return judge, traffic.npcs


def report(minutes, has_ego, job):
    logging.disable()
    started = time.process_time()
    judge, vehicles = (soak if has_ego else soak_without_ego)(*job, minutes)
    faults = judge.verdict()
    pace = judge.metres / max(judge.seconds, FRAME_S) * 3.6
    line = (
        f"{Path(job[0]).name:<26} seed {job[1]}  {vehicles:>3} vehicles  "
        f"{len(judge.parked):>3} parked  {judge.metres / 1000:>5.0f} km  {pace:>4.1f} km/h  "
        f"longest wait {judge.longest_wait_s:>3.0f} s  "
        f"hard braking {len(judge.faults.get('hard braking', ())):<3} "
        f"{'FAILED' if faults else 'ok'}  ({time.process_time() - started:.0f} s of CPU)"
    )
    details = [
        f"\n    {kind}: {len(found)}, first (s, id, where) {sorted(found)[:3]}"
        for kind, found in faults.items()
    ]
    print(line + "".join(details), flush=True)
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "maps",
        nargs="*",
        default=["town", *SHARED_MAPS],
        help="names, paths, or random-N, tight-N, roundabout-N",
    )
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--no-ego", action="store_true", help="the traffic alone, which is faster")
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    arguments = parser.parse_args()
    jobs = [(name, seed) for name in arguments.maps for seed in arguments.seeds]
    with ProcessPoolExecutor(arguments.processes) as pool:
        passed = list(pool.map(partial(report, arguments.minutes, not arguments.no_ego), jobs))
    print(f"{sum(passed)} of {len(passed)} drives had no fault.")
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
