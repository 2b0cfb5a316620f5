import os

import pytest

from awsim_py.core.cores import share_cores_among, threads_for_a_sensor


@pytest.mark.parametrize(
    ("cores", "processes", "worthwhile", "threads"),
    [(2, 1, 9, 1), (16, 1, 9, 8), (16, 1, 3, 3), (16, 1, 0, 1), (16, 4, 9, 2), (16, 32, 9, 1)],
)
def test_a_sensor_takes_half_of_its_processs_cores(
    monkeypatch, cores, processes, worthwhile, threads
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
    monkeypatch.setattr(os, "environ", {})
    share_cores_among(processes)
    assert threads_for_a_sensor(worthwhile) == threads
