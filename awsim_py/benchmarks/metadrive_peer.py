"""MetaDrive's side of the `gym` benchmark. It runs as a script, in an environment of its own.

For each number on its input it takes that many steps, and prints a `Round` as JSON.
"""

import json
import logging
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple

ACTION = (0.0, 0.15)
"""Straight on, and gently faster. Both sides take it."""


class Round(NamedTuple):
    steps: int
    step_cpu_s: float
    resets: int
    reset_cpu_s: float
    vehicles: int
    """That drive at its end, without the ego."""


def run_round(env: Any, steps: int, count_vehicles: Callable[[], int]) -> Round:
    """It times both sides."""
    resets, reset_cpu_s, started = 0, 0.0, time.process_time()
    for _ in range(steps):
        if any(env.step(ACTION)[2:4]):
            ended = time.process_time()
            env.reset()
            resets, reset_cpu_s = resets + 1, reset_cpu_s + time.process_time() - ended
    step_cpu_s = time.process_time() - started - reset_cpu_s
    return Round(steps, step_cpu_s, resets, reset_cpu_s, count_vehicles())


def main() -> None:
    if not find_spec("metadrive"):
        sys.exit(1)  # Whoever started it says how to install it.
    from metadrive.engine.base_engine import BaseEngine  # noqa: PLC0415
    from metadrive.envs.metadrive_env import MetaDriveEnv  # noqa: PLC0415
    from metadrive.version import VERSION  # noqa: PLC0415

    # It would download its models and textures, which only rendering needs.
    BaseEngine.try_pull_asset = staticmethod(lambda: None)
    # Its usual traffic stands still until the ego is near. This has 20 vehicles that all drive.
    traffic = {"traffic_mode": "respawn", "traffic_density": 1.0}
    road = {"type": "block_sequence", "config": "SXS", "lane_num": 2}
    env = MetaDriveEnv({"map_config": road, "log_level": logging.ERROR, **traffic})
    env.reset()
    print(json.dumps(f"MetaDrive {VERSION}"), flush=True)
    for line in sys.stdin:
        done = run_round(env, int(line), env.engine.traffic_manager.get_vehicle_num)
        print(json.dumps(done), flush=True)


if __name__ == "__main__":
    main()
