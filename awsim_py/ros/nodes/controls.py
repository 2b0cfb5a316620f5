"""The environment's live parameters and its services, as requests."""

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
from awsim_py.scenario import requests
from awsim_py.scenario.requests import Request, refusal
from awsim_py.scene.weather import preset_of
from awsim_py.sim.simulation import Simulation

_PARAMETERS: dict[str, tuple[type[Request], str]] = {
    "paused": (requests.Pause, "Time stands still"),
    "time_scale": (requests.SetTimeScale, "Simulated seconds per second, or max"),
    "weather": (requests.SetWeather, "clear, fog, rain or snow"),
    "time_of_day": (requests.SetWeather, "Hours, or HH:MM"),
    "npcs": (requests.SetNpcs, "How many vehicles drive at random"),
    "driver": (requests.SetDriver, "autopilot, manual, commands or a plugin's name"),
}
"""Each is the field of that name in its request."""
_STEP_TICKS = "step_ticks"
_PATIENCE_S = 30.0


class Controls:
    """Its services wait for the simulation, so its node needs an executor to itself."""

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node, self._simulation, self._is_mirroring = node, simulation, False
        descriptions = {name: text for name, (_, text) in _PARAMETERS.items()}
        descriptions[_STEP_TICKS] = "How far /awsim/step goes"
        for name, value in (self._state() | {_STEP_TICKS: 1}).items():
            # Any type passes here, so that 2 serves for 2.0. The requests check the values.
            descriptor = ParameterDescriptor(description=descriptions[name], dynamic_typing=True)
            given = node.declare_parameter(name, value, descriptor)
            if given.value != value and (
                request := _request(given, "ROS parameters of environment")
            ):
                simulation.requests.put(request, f"The parameter {name}")
        node.add_on_set_parameters_callback(self._on_parameters)
        services: dict[str, Callable[..., Message]] = {
            "step": self._step,
            "reset": partial(self._ask, requests.Reset()),
            "remove_actors": partial(self._ask, requests.Remove()),
        }
        if simulation.settings.is_terrain:
            services["regenerate_terrain"] = partial(self._ask, requests.Regenerate())
        for name, serve in services.items():
            node.create_service(Trigger, f"/awsim/{name}", partial(serve, f"/awsim/{name}"))

    def mirror(self) -> None:
        """Bring the parameters up to date with what others have changed."""
        state = self._state() if not self._simulation.requests else {}
        changed = [name for name in state if self._node.get_parameter(name).value != state[name]]
        self._is_mirroring = True
        self._node.set_parameters([Parameter(name, value=state[name]) for name in changed])
        self._is_mirroring = False

    def _state(self) -> dict[str, Any]:
        pace, parts = self._simulation.pace, self._simulation.subsystems
        state = {
            "paused": pace.paused,
            "time_scale": pace.time_scale,
            "weather": preset_of(parts.conditions.weather),
            "time_of_day": parts.conditions.weather.hour,
            "driver": parts.driving.name,
        }
        return state if parts.mode.world.terrain else state | {"npcs": parts.mode.traffic.npcs}

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        if self._is_mirroring:
            return SetParametersResult(successful=True)
        source = f"The parameter {', '.join(parameter.name for parameter in parameters)}"
        try:
            wanted = [request for parameter in parameters if (request := _request(parameter))]
        except InputError as error:
            outcomes = [refusal(source, str(error))]
        else:
            outcomes = [self._simulation.requests.put(request, source) for request in wanted]
        reason = "".join(map(_awaited, outcomes))
        return SetParametersResult(successful=not reason, reason=reason)

    def _ask(self, request: Request, source: str, _call: Message, response: Message) -> Message:
        return self._answer(_awaited(self._simulation.requests.put(request, source)), response)

    def _step(self, source: str, _call: Message, response: Message) -> Message:
        request = requests.Step(ticks=self._node.get_parameter(_STEP_TICKS).value)
        reason = _awaited(self._simulation.requests.put(request, source))
        deadline = time.monotonic() + _PATIENCE_S
        while self._simulation.pace.steps and not self._simulation.requests.is_closed:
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


def _request(parameter: Any, source: str = "") -> Request | None:
    """An InputError if its value is wrong, and None if it asks for nothing."""
    if parameter.value is None and parameter.name in (*_PARAMETERS, _STEP_TICKS):
        raise InputError(f"{parameter.name}: it cannot be deleted.")
    if parameter.name == _STEP_TICKS:
        validate(requests.Step, {"ticks": parameter.value}, source)
    if parameter.name not in _PARAMETERS:
        return None
    return validate(_PARAMETERS[parameter.name][0], {parameter.name: parameter.value}, source)


def _awaited(outcome: Future[str]) -> str:
    with suppress(TimeoutError):
        return outcome.result(_PATIENCE_S)
    return "The simulation is held up. This will be done when it goes on."
