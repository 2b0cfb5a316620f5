"""Keyed random streams, so that no consumer of randomness shifts another's."""

import hashlib

import numpy as np


def random_stream(seed: int, name: str, tick: int = 0) -> np.random.Generator:
    """The stream that belongs to this seed, name and tick, the same in every process."""
    key = hashlib.sha256(f"{seed}/{name}/{tick}".encode()).digest()
    return np.random.default_rng(int.from_bytes(key, "little"))
