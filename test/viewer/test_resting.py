import pytest

from awsim_py.viewer.resting import Rests, Times


@pytest.mark.parametrize(
    ("cores", "run_cores", "waiting", "share"),
    [
        (2, 0.3, 0, 0.9),
        (2, 1.1, 0, 0.4),
        (8, 1.1, 0, 0.9),
        (2, 1.9, 0, 0.2),
        (8, 1.1, 0.5, 0.45),
    ],
)
def test_the_drawing_takes_what_the_run_and_other_programs_leave(cores, run_cores, waiting, share):
    wall = own = 0.0
    rests = Rests(cores, Times(0, 0, 0))
    for _ in range(500):
        began = Times(wall, own, own + run_cores * wall)
        wall, own = wall + 0.02, own + 0.02 * (1 - waiting)
        rest_s = rests.after(began, Times(wall, own, own + run_cores * wall))
        wall += rest_s
    assert 0.02 / (0.02 + rest_s) == pytest.approx(share, abs=0.005)
