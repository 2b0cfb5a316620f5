"""The usual tick, on which the ego is the only body and nears nothing."""

from awsim_py.core.arrays import Records
from awsim_py.jit.decorators import kernel
from awsim_py.physics.broad_phase import Bodies, survey
from awsim_py.physics.engine import EGO
from awsim_py.physics.probes import Solids


@kernel
def coast(
    scenery: Solids, bodies: Bodies, vehicles: Records, ego_labels: int, dt: float, slices: int
) -> int:
    """Move the ego on by slices of `dt` until one needs MuJoCo. Returns how many did not."""
    ego = bodies.states[EGO]
    for number in range(slices):
        if survey(scenery, bodies, vehicles, ego_labels, dt, number * dt)[0]:
            return number
        for axis in range(3):
            ego["position"][axis] += ego["velocity"][axis] * dt
    return slices
