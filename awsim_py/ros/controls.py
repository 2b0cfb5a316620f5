"""The environment's live parameters and its services, as orders."""

import time
from collections.abc import Callable
from concurrent.futures import Future, TimeoutError
from contextlib import suppress
from functools import partial
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from awsim_py.core.errors import InputError
from awsim_py.core.schema import validate
from awsim_py.ros.streams import Message
from awsim_py.scene.weather import preset_of
from awsim_py.simulation import Simulation
from awsim_py.staging import orders
from awsim_py.staging.orders import Order, refusal

_PARAMETERS: dict[str, tuple[type[Order], str]] = {
    "paused": (orders.Pause, "Time stands still"),
    "time_scale": (orders.SetTimeScale, "Simulated seconds per second, or max"),
    "weather": (orders.SetWeather, "clear, fog, rain or snow"),
    "time_of_day": (orders.SetWeather, "Hours, or HH:MM"),
    "npcs": (orders.SetNpcs, "How many vehicles drive at random"),
    "driver": (orders.SetDriver, "autopilot, manual or commands"),
}
"""Each is the field of that name in its order."""
_STEP_TICKS = "step_ticks"
_PATIENCE_S = 30.0


class Controls:
    """Its services wait for the simulation, so its node needs an executor to itself."""

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node, self._simulation, self._is_mirroring = node, simulation, False
        descriptions = {name: text for name, (_, text) in _PARAMETERS.items()}
        descriptions[_STEP_TICKS] = "How far /awsim/step goes"
        for name, value in (self._state() | {_STEP_TICKS: 1}).items():
            # Any type passes here, so that 2 serves for 2.0. The orders check the values.
            descriptor = ParameterDescriptor(description=descriptions[name], dynamic_typing=True)
            given = node.declare_parameter(name, value, descriptor)
            if given.value != value and (order := _order(given, "ROS parameters of environment")):
                simulation.orders.put(order, f"The parameter {name}")
        node.add_on_set_parameters_callback(self._on_parameters)
        services: dict[str, Callable[..., Message]] = {
            "step": self._step,
            "reset": partial(self._ask, orders.Reset()),
            "remove_actors": partial(self._ask, orders.Remove()),
        }
        if simulation.settings.is_terrain:
            services["regenerate_terrain"] = partial(self._ask, orders.Regenerate())
        for name, serve in services.items():
            node.create_service(Trigger, f"/awsim/{name}", partial(serve, f"/awsim/{name}"))

    def mirror(self) -> None:
        """Bring the parameters up to date with what others have changed."""
        state = self._state() if not self._simulation.orders else {}
        changed = [name for name in state if self._node.get_parameter(name).value != state[name]]
        self._is_mirroring = True
        self._node.set_parameters([Parameter(name, value=state[name]) for name in changed])
        self._is_mirroring = False

    def _state(self) -> dict[str, Any]:
        pace, situation = self._simulation.pace, self._simulation.situation
        state = {
            "paused": pace.paused,
            "time_scale": pace.time_scale,
            "weather": preset_of(situation.weather),
            "time_of_day": situation.weather.hour,
            "driver": situation.driver,
        }
        return state if situation.world.terrain else state | {"npcs": situation.traffic.npcs}

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        if self._is_mirroring:
            return SetParametersResult(successful=True)
        source = f"The parameter {', '.join(parameter.name for parameter in parameters)}"
        try:
            wanted = [order for parameter in parameters if (order := _order(parameter))]
        except InputError as error:
            outcomes = [refusal(source, str(error))]
        else:
            outcomes = [self._simulation.orders.put(order, source) for order in wanted]
        reason = "".join(map(_awaited, outcomes))
        return SetParametersResult(successful=not reason, reason=reason)

    def _ask(self, order: Order, source: str, _request: Message, response: Message) -> Message:
        return self._answer(_awaited(self._simulation.orders.put(order, source)), response)

    def _step(self, source: str, _request: Message, response: Message) -> Message:
        order = orders.Step(ticks=self._node.get_parameter(_STEP_TICKS).value)
        reason = _awaited(self._simulation.orders.put(order, source))
        deadline = time.monotonic() + _PATIENCE_S
        while self._simulation.pace.steps and not self._simulation.orders.is_closed:
            if time.monotonic() > deadline:
                return self._answer("It is still stepping.", response)
            time.sleep(0.002)
        return self._answer(reason, response)

    def _answer(self, reason: str, response: Message) -> Message:
        snapshot = self._simulation.snapshot
        state = (
            f"The time is {snapshot.time_ns / 1e9:.4f} s, and world.seed is {snapshot.world_seed}."
        )
        response.success, response.message = not reason, reason or state
        return response


def _order(parameter: Any, source: str = "") -> Order | None:
    """An InputError if its value is wrong, and None if it asks for nothing."""
    if parameter.value is None and parameter.name in (*_PARAMETERS, _STEP_TICKS):
        raise InputError(f"{parameter.name}: it cannot be deleted.")
    if parameter.name == _STEP_TICKS:
        validate(orders.Step, {"ticks": parameter.value}, source)
    if parameter.name not in _PARAMETERS:
        return None
    return validate(_PARAMETERS[parameter.name][0], {parameter.name: parameter.value}, source)


def _awaited(outcome: Future[str]) -> str:
    with suppress(TimeoutError):
        return outcome.result(_PATIENCE_S)
    return "The simulation is held up. This will be done when it goes on."
