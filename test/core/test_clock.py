import itertools

import pytest

from awsim_py import InputError
from awsim_py.core.clock import ClockSettings, Gate, Pacer


@pytest.mark.slow
@pytest.mark.parametrize("step", [0.01, 0.005, 1 / 60])
@pytest.mark.parametrize("hz", [0.5, 1, 7, 10, 29.97, 30, 60])
def test_exact_gate_keeps_the_rate_and_spaces_readings_evenly(hz, step):
    gate = Gate(hz, ClockSettings(fixed_timestep=step))
    ticks = [tick for tick in range(round(600 / step) + 1) if gate.fires(tick)]
    assert abs(len(ticks) - 600 * hz) <= 1
    gaps = {after - before for before, after in itertools.pairwise(ticks)}
    assert max(gaps) - min(gaps) <= 1


@pytest.mark.parametrize(
    ("step", "hz", "real_hz"),
    [(0.01, 30, 25), (0.01, 7, 100 / 15), (0.01, 100, 100), (1 / 60, 40, 30), (1 / 60, 25, 20)],
)
def test_awsim_gate_is_a_timer_that_resets(step, hz, real_hz):
    gate, timer = Gate(hz, ClockSettings(fixed_timestep=step, gate="awsim")), 0.0
    for tick in range(1, 2000):
        timer += step
        fired = timer >= 1 / hz - 1e-5
        timer = 0.0 if fired else timer
        assert gate.fires(tick) == fired
    assert gate.real_hz == pytest.approx(real_hz)


def test_a_rate_above_the_step_names_a_step_that_works():
    with pytest.raises(InputError, match=r"clock.fixed_timestep to 0.00333333"):
        Gate(300, ClockSettings())
    assert Gate(300, ClockSettings(fixed_timestep=0.00333333)).real_hz == pytest.approx(300)


def test_pacer_follows_the_time_scale():
    assert Pacer(0.01, now=0).delay(0, time_scale=4) == pytest.approx(0.0025)
    assert Pacer(0.01, now=0).delay(0, time_scale="max") == 0


def test_pacer_catches_up_a_third_of_a_second_and_no_more():
    pacer = Pacer(0.01, now=0)
    hurried = sum(pacer.delay(5.0, 1) == 0 for _ in range(100))
    assert hurried == 34
    assert pacer.lost_s == pytest.approx(5 - 0.01 - 1 / 3)
