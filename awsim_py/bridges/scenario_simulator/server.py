"""The ZeroMQ socket that scenario_simulator_v2 calls."""

import logging

import zmq
from google.protobuf.message import DecodeError

from awsim_py.bridges.scenario_simulator.session import Session
from awsim_py.bridges.scenario_simulator.wire import Message, Request, Response
from awsim_py.core.errors import InputError
from awsim_py.sim.pace import Tick
from awsim_py.sim.simulation import Simulation

_LAST_REPLY_MS = 1000

logger = logging.getLogger(__name__)


class Server:
    def __init__(self, port: int, network: bool) -> None:
        """It listens from now on. The port 0 stands for any that is free."""
        self._session: Session | None = None
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.REP)
        try:
            self._socket.bind(f"tcp://{'*' if network else '127.0.0.1'}:{port}")
        except zmq.ZMQError as error:
            self.close()
            raise InputError(
                f"scenario_simulator.port: {port} cannot be used: {error}. Stop what listens "
                "there, such as simple_sensor_simulator, or choose another port."
            ) from None
        self.address: str = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def close(self) -> None:
        self._context.destroy(linger=_LAST_REPLY_MS)

    def serve(self, simulation: Simulation, tick: Tick, wait_s: float) -> None:
        """Answer one request, if it comes within this time."""
        if self._socket.poll(round(wait_s * 1000)):
            response = self._respond(self._socket.recv_multipart(), simulation, tick)
            self._socket.send(response.SerializeToString())

    def _respond(self, parts: list[bytes], simulation: Simulation, tick: Tick) -> Message:
        # Every response is of some kind, even one to a request of none.
        call, response = "initialize", Response()
        try:
            call, given = _decode(parts)
            if call == "initialize":
                self._session = Session(simulation, given)
            elif self._session:
                self._session.answer(call, given, getattr(response, call), tick)
            else:
                raise InputError("An InitializeRequest must come first.")
        except InputError as error:
            logger.warning("A request of scenario_simulator_v2 was refused: %s", error)
            getattr(response, call).result.description = str(error)
        else:
            getattr(response, call).result.success = True
        return response


def _decode(parts: list[bytes]) -> tuple[str, Message]:
    """Which call it is, and its content."""
    try:
        request = Request.FromString(parts[0])
    except DecodeError:
        request = Request()
    if len(parts) > 1 or not (call := request.WhichOneof("call")):
        raise InputError("It is no SimulationRequest, or one of a kind that is not known here.")
    return call, getattr(request, call)
