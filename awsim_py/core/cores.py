"""How many cores a process may use."""

import os

_SHARERS = "_AWSIM_PY_SHARERS"
"""It passes the number on to child processes."""


def usable_cores() -> int:
    return max(len(os.sched_getaffinity(0)) // int(os.environ.get(_SHARERS, "1")), 1)


def share_cores_among(processes: int) -> None:
    """From now on this process, and each that it starts, plans with its part of the cores."""
    os.environ[_SHARERS] = str(max(processes, 1))


def threads_for_a_sensor(worthwhile: int) -> int:
    """Half of the cores are left to the other sensors and to the simulation."""
    return max(min(usable_cores() // 2, worthwhile), 1)
