"""Keyed random streams, so that no consumer of randomness shifts another's."""

import hashlib

import numpy as np

from awsim_py.core.arrays import Floats


def random_stream(seed: int, name: str, tick: int = 0) -> np.random.Generator:
    """The stream that belongs to this seed, name and tick, the same in every process."""
    key = hashlib.sha256(f"{seed}/{name}/{tick}".encode()).digest()
    return np.random.default_rng(int.from_bytes(key, "little"))


class Wander:
    """A random process, as a function of the tick alone: x = memory · x + a standard normal.

    With `memory` 1 it is a random walk from zero. Below 1 it is a steady Gauss-Markov process.
    """

    _BLOCK = 256

    def __init__(self, seed: int, name: str, size: int, memory: float = 1.0) -> None:
        self._key, self._size, self._memory = (seed, name), size, memory
        self._fading = memory ** np.arange(1, self._BLOCK + 1)[:, None]
        self._values: Floats
        self._restart()

    def at(self, tick: int) -> Floats:
        """(size,)."""
        block, row = divmod(tick, self._BLOCK)
        if block < self._block:
            self._restart()
        while self._block < block:
            self._block += 1
            steps = random_stream(*self._key, self._block).standard_normal(
                (self._BLOCK, self._size)
            )
            self._values = self._fading * (self._values[-1] + (steps / self._fading).cumsum(axis=0))
        return np.asarray(self._values[row])

    def _restart(self) -> None:
        spread = (1 - self._memory**2) ** -0.5 if self._memory < 1 else 0.0
        self._block = -1
        self._values = spread * random_stream(*self._key, -1).standard_normal((1, self._size))
