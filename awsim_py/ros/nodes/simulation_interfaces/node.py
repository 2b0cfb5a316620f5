"""The `simulation_interfaces` node. Versions 1 and 2 of that package both work."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from simulation_interfaces import msg, srv
from simulation_interfaces.action import SimulateSteps
from simulation_interfaces.msg import Result, SimulatorFeatures

from awsim_py.core.errors import InputError
from awsim_py.ros.nodes.simulation_interfaces.calls import CallError
from awsim_py.ros.nodes.simulation_interfaces.entity_services import SCHEME, EntityServices
from awsim_py.ros.nodes.simulation_interfaces.run_services import RunServices
from awsim_py.ros.streams import Message
from awsim_py.sim.simulation import Simulation

Serve = Callable[[Message, Message], None]
"""Takes a call, and fills in its response but for the `result`."""

_FEATURES = (
    "SPAWNING", "DELETING", "ENTITY_TAGS", "ENTITY_BOUNDS", "ENTITY_BOUNDS_BOX",
    "ENTITY_CATEGORIES", "ENTITY_STATE_GETTING", "ENTITY_STATE_SETTING", "ENTITY_INFO_GETTING",
    "SPAWNABLES", "SIMULATION_RESET", "SIMULATION_RESET_STATE", "SIMULATION_RESET_SPAWNED",
    "SIMULATION_STATE_GETTING", "SIMULATION_STATE_SETTING", "SIMULATION_STATE_PAUSE",
    "STEP_SIMULATION_SINGLE", "STEP_SIMULATION_MULTIPLE", "STEP_SIMULATION_ACTION",
    "SPAWNING_ENTITIES",
)  # fmt: skip


class SimulationInterfacesNode(Node):
    """Its calls wait for the simulation, so it needs an executor with several threads."""

    def __init__(self, simulation: Simulation, end: Callable[[], None]) -> None:
        """`end` ends the run."""
        super().__init__("simulation_interfaces", start_parameter_services=False)
        self._entities = entities = EntityServices(simulation)
        self._run = run = RunServices(simulation, entities.spawned, end)
        services: list[Serve] = [
            self.get_simulator_features,
            run.get_simulation_state,
            run.set_simulation_state,
            run.reset_simulation,
            run.step_simulation,
            entities.get_entities,
            entities.get_entities_states,
            entities.get_entity_state,
            entities.get_entity_info,
            entities.get_entity_bounds,
            entities.get_spawnables,
            entities.spawn_entity,
            entities.set_entity_state,
            entities.delete_entity,
            self.spawn_entities,
        ]
        group = ReentrantCallbackGroup()
        for serve in services:
            # The package's first releases lack the last of them.
            if kind := getattr(srv, serve.__name__.title().replace("_", ""), None):
                answer = partial(_answer, serve)
                self.create_service(kind, serve.__name__, answer, callback_group=group)
        self._action = ActionServer(
            self,
            SimulateSteps,
            "simulate_steps",
            self._simulate_steps,
            callback_group=group,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def destroy_node(self) -> None:
        self._action.destroy()
        super().destroy_node()

    def get_simulator_features(self, _call: Message, response: Message) -> None:
        known = (name for name in _FEATURES if hasattr(SimulatorFeatures, name))
        response.features = SimulatorFeatures(
            features=[getattr(SimulatorFeatures, name) for name in known],
            custom_info=f"awsim_py. It spawns {SCHEME}KIND, as get_spawnables lists them.",
        )

    def spawn_entities(self, call: Message, response: Message) -> None:
        spawn = self._entities.spawn_entity
        response.results = [_answer(spawn, one, msg.SpawnResult()) for one in call.spawn_requests]
        if failed := sum(one.result.result != Result.RESULT_OK for one in response.results):
            raise CallError(response.ENTITIES_SPAWN_FAILED, f"{failed} could not be spawned.")

    def _simulate_steps(self, goal: Any) -> Message:
        def tell(done: int) -> None:
            left = goal.request.steps - done
            goal.publish_feedback(
                SimulateSteps.Feedback(completed_steps=done, remaining_steps=left)
            )

        def step(call: Message, _response: Message) -> None:
            self._run.step(call.steps, tell, lambda: goal.is_cancel_requested)

        response = _answer(step, goal.request, SimulateSteps.Result())
        if response.result.result == Result.RESULT_OK:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return response


def _answer(serve: Serve, call: Message, response: Message) -> Message:
    code, text = Result.RESULT_OK, ""
    try:
        serve(call, response)
    except CallError as error:
        code, text = error.code, str(error)
    except InputError as error:
        code, text = Result.RESULT_OPERATION_FAILED, str(error)
    except AttributeError as error:
        code = Result.RESULT_FEATURE_UNSUPPORTED
        text = f"Only versions 1 and 2 of simulation_interfaces are known here: {error}."
    if hasattr(response, "result"):
        response.result = Result(result=code, error_message=text)
    return response
