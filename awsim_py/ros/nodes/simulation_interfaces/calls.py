"""How a call reaches the simulation, and how it fails."""

from simulation_interfaces.msg import Result

from awsim_py.scenario.requests import Request
from awsim_py.sim.simulation import Simulation

_PLACE_KEYS = ("at", "to", "pose")


class CallError(Exception):
    """Its text and its code become the call's `Result`."""

    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code


def carry_out(simulation: Simulation, request: Request, bad_pose: int | None = None) -> None:
    """It waits until that is done. `bad_pose` is the code for a place that is refused."""
    if reason := simulation.requests.put(request, "A call of simulation_interfaces").result():
        key, _, cause = reason.partition(": ")
        if bad_pose and key in _PLACE_KEYS:
            raise CallError(bad_pose, f"The pose: {cause}")
        raise CallError(Result.RESULT_OPERATION_FAILED, reason)
