"""`make soak`: long drives on every map, judged by `judge.py`. The tests run short ones."""

import argparse
import logging
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from judge import FRAME_S, Judge
from networks import SHARED_MAPS, map_named

from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation


def soak(map_name, seed, minutes, step=0.05):
    """One vehicle per 100 m of lane, a pedestrian per 200 m, and the autopilot."""
    world = load_world(load_settings(options={"map": map_named(map_name)}))
    lane_m = sum(lane.strip.length for lane in world.network.lanes)
    counts = {
        "traffic.npcs": max(round(lane_m / 100), 1),
        "traffic.pedestrians": round(lane_m / 200),
    }
    settings = load_settings(
        options={
            "seed": seed,
            "clock.fixed_timestep": step,
            "sensors.pose.output_hz": 1,
            "sensors.imu.output_hz": 1,
            "sensors.vehicle_status.output_hz": 1,
        }
        | counts
    )
    simulation = Simulation(settings, world)
    judge = Judge(world.network, simulation.vehicle)
    for _ in range(round(minutes * 60 / FRAME_S)):
        judge.watch(simulation.snapshot)
        for _ in range(round(FRAME_S / step)):
            simulation.step()
    return judge, counts["traffic.npcs"]


def report(minutes, job):
    logging.disable()
    started = time.monotonic()
    judge, vehicles = soak(*job, minutes)
    faults = judge.verdict()
    pace = judge.metres / (vehicles + 1) / (minutes * 60) * 3.6
    line = (
        f"{Path(job[0]).name:<26} seed {job[1]}  {vehicles:>3} vehicles  "
        f"{judge.metres / 1000:>6.0f} km  {pace:>4.1f} km/h  "
        f"hard braking {len(judge.faults['hard braking']):<3} "
        f"{'FAILED' if faults else 'ok'}  ({time.monotonic() - started:.0f} s)"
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
        "maps", nargs="*", default=["town", *SHARED_MAPS], help="names, paths or random-N"
    )
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    jobs = [(name, seed) for name in arguments.maps for seed in arguments.seeds]
    with ProcessPoolExecutor() as pool:
        passed = list(pool.map(partial(report, arguments.minutes), jobs))
    print(f"{sum(passed)} of {len(passed)} drives had no fault.")
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
