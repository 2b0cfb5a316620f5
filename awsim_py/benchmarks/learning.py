"""`awsim_py/Drive-v0` beside MetaDrive: state observations, 20 vehicles and steps of 0.1 s."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from awsim_py.benchmarks import metadrive_peer
from awsim_py.benchmarks.metadrive_peer import Round, run_round
from awsim_py.core.errors import SetupError
from awsim_py.gym import DriveEnv

PEER_VARIABLE = "METADRIVE_PYTHON"
VEHICLES, ROUNDS = 20, 8
OUR_STEPS, PEER_STEPS = 1000, 100
"""In a round, so that each side's takes about as long."""


@dataclass(frozen=True)
class Figure:
    simulator: str
    vehicles: float
    steps_per_cpu_s: float
    """With the resets that its episodes needed."""
    steps_per_cpu_s_without_resets: float
    steps_per_episode: float


def measure() -> tuple[Figure, Figure]:
    """Ours and MetaDrive's. They take turns, so that they meet the same machine."""
    python = os.environ.get(PEER_VARIABLE, sys.executable)
    command = [python, "-I", metadrive_peer.__file__]
    try:
        peer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    except OSError as error:
        raise SetupError(f"{PEER_VARIABLE}: {python} cannot be run: {error.strerror}.") from None
    with peer:
        name = _answer(peer, python)
        env = gymnasium.make("awsim_py/Drive-v0", npcs=VEHICLES)
        env.reset(seed=0)
        ours, theirs = [], []
        for _ in range(1 + ROUNDS):
            ours.append(run_round(env, OUR_STEPS, lambda: _vehicles(env.unwrapped)))
            print(PEER_STEPS, file=peer.stdin, flush=True)
            theirs.append(Round(*_answer(peer, python)))
    # The first round warms the caches.
    return _figure("awsim_py", ours[1:]), _figure(name, theirs[1:])


def _answer(peer: "subprocess.Popen[str]", python: str) -> Any:
    assert peer.stdout
    if not (line := peer.stdout.readline()):
        raise SetupError(
            f"MetaDrive does not run with {python}. Install metadrive-simulator in a virtual "
            f"environment of its own, and set {PEER_VARIABLE} to that one's python."
        )
    return json.loads(line)


def _vehicles(env: object) -> int:
    assert isinstance(env, DriveEnv)
    return env.simulator.snapshot.head_count().vehicles


def _figure(simulator: str, rounds: Sequence[Round]) -> Figure:
    steps, step_cpu_s, resets, reset_cpu_s, vehicles = np.sum(rounds, axis=0).tolist()
    rates = steps / (step_cpu_s + reset_cpu_s), steps / step_cpu_s
    return Figure(simulator, vehicles / len(rounds), *rates, steps / max(resets, 1))
