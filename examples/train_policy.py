"""Learns to drive in the built-in town by the cross-entropy method, and is scored on another map.

    python examples/train_policy.py MAP

It needs only NumPy and Gymnasium, and about two minutes of one core.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from awsim_py.gym import FIELDS

Policy = Callable[[Any], Any]

STEERING_INPUTS, PEDAL_INPUTS = 4, 5
POPULATION, ELITE, EPISODES, TRAINING_STEPS = 20, 5, 2, 200


def act(weights: Any, state: Any) -> Any:
    """Each of the two actions is linear in a few inputs, which are scaled to about ±1."""
    part = {name: state[place] for name, place in FIELDS.items()}
    ahead = part["route"].reshape(-1, 2)
    bearings = np.arctan2(ahead[:, 1], ahead[:, 0])
    speed, is_red = part["speed"][0], part["order"][0]
    room = min(part["gap"][0], part["to_stop_line"][0] if is_red else 1.0)
    steering = [*bearings[[1, 2, 3]], 0.5 * part["yaw_rate"][0]]
    pedal = [0.5, 4 * speed, abs(bearings[4]), max(1 - 2 * room, 0), max(2 - 12 * room, 0)]
    return weights[:STEERING_INPUTS] @ steering, weights[STEERING_INPUTS:] @ pedal


def drive(env: gymnasium.Env[Any, Any], policy: Policy, seed: int) -> tuple[float, float, str]:
    """One episode's return, the metres that it got along its route, and how it ended."""
    (state, info), total, is_over = env.reset(seed=seed), 0.0, False
    while not is_over:
        state, reward, terminated, truncated, info = env.step(policy(state))
        total, is_over = total + float(reward), terminated or truncated
    return total, info["progress_m"], info["ending"] or "out of time"


def train(generations: int, rng: np.random.Generator) -> Any:
    env = gymnasium.make("awsim_py/Drive-v0", npcs=30, max_episode_steps=TRAINING_STEPS)
    mean = np.zeros(STEERING_INPUTS + PEDAL_INPUTS)
    spread = np.ones_like(mean)
    for generation in range(1, generations + 1):
        # All of a generation meet the same episodes, so that luck does not choose among them.
        seeds = rng.integers(2**31, size=EPISODES).tolist()
        tried = rng.normal(mean, spread, (POPULATION, len(mean)))
        returns = [
            np.mean([drive(env, partial(act, weights), seed)[0] for seed in seeds])
            for weights in tried
        ]
        best = tried[np.argsort(returns)[-ELITE:]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.3 / generation
        print(f"Generation {generation}: a mean return of {np.mean(returns):.0f}", flush=True)
    return mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("map", nargs="?", help="to score on; by default the town, with new seeds")
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--episodes", type=int, default=20, help="that each policy is scored on")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    rng = np.random.default_rng(arguments.seed)
    env = gymnasium.make("awsim_py/Drive-v0", map=arguments.map, npcs=20)
    policies: dict[str, Policy] = {
        "Learnt": partial(act, train(arguments.generations, rng)),
        "Random": lambda _: rng.uniform(-1, 1, 2),
    }
    for name, policy in policies.items():
        episodes = [drive(env, policy, seed) for seed in range(arguments.episodes)]
        returns, metres, endings = zip(*episodes, strict=True)
        print(
            f"{name}: a return of {np.mean(returns):.0f} ± {np.std(returns):.0f}, after "
            f"{np.mean(metres):.0f} m. Endings: {dict(Counter(endings).most_common())}"
        )


if __name__ == "__main__":
    main()
