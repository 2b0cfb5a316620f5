"""The `operator` node: what a person does in rviz2 to start a drive, through Autoware's API."""

import logging
import math
import time
from collections.abc import Iterator
from typing import Any

from autoware_adapi_v1_msgs.msg import (
    LocalizationInitializationState,
    MrmState,
    OperationModeState,
    RouteState,
)
from autoware_adapi_v1_msgs.srv import ChangeOperationMode, InitializeLocalization, SetRoutePoints
from geometry_msgs.msg import Pose, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time

from awsim_py.core.arrays import Floats
from awsim_py.ros.messages.common import MAP
from awsim_py.ros.streams import Message, Topic
from awsim_py.scenario.trip import Trip
from awsim_py.sim.simulation import Simulation

_LOCALISATION = Topic(
    "/api/localization/initialization_state", LocalizationInitializationState, latched=True
)
_ROUTE = Topic("/api/routing/state", RouteState, latched=True)
_MODE = Topic("/system/operation_mode/state", OperationModeState, latched=True)
_MINIMUM_RISK = Topic("/api/fail_safe/mrm_state", MrmState, latched=True)
_RISK_STATES = {1: "NORMAL", 2: "MRM_OPERATING", 3: "MRM_SUCCEEDED", 4: "MRM_FAILED"}
_RISK_BEHAVIOURS = {1: "NONE", 2: "EMERGENCY_STOP", 3: "COMFORTABLE_STOP", 4: "PULL_OVER"}
"""Numbers, since not every release of the message names them all."""
_ESTIMATE = Topic("/localization/kinematic_state", Odometry, depth=50, reliable=False)
_HINT_VARIANCES = {0: 0.25, 7: 0.25, 14: 0.01, 21: 0.01, 28: 0.01, 35: 0.07}
"""By their places in the covariance. Those of x, y and yaw are rviz2's."""
_LOOK_S, _COMPLAIN_S, _LOST_S = 0.5, 30.0, 120.0
_ROUTING_TRIES = 3

logger = logging.getLogger(__name__)


class OperatorNode(Node):
    def __init__(self, simulation: Simulation, trip: Trip) -> None:
        super().__init__("operator")
        self._simulation, self._trip = simulation, trip
        self._localisation, self._route = 0, 0
        self._has_estimate = False
        self._initialise = self.create_client(
            InitializeLocalization, "/api/localization/initialize"
        )
        self._set_route = self.create_client(SetRoutePoints, "/api/routing/set_route_points")
        self._engage = self.create_client(
            ChangeOperationMode, "/api/operation_mode/change_to_autonomous"
        )
        for topic, callback in (
            (_LOCALISATION, self._on_localisation),
            (_ROUTE, self._on_route),
            (_ESTIMATE, self._on_estimate),
            (_MINIMUM_RISK, self._on_minimum_risk),
        ):
            self.create_subscription(topic.type, topic.name, callback, topic.qos)
        self._status: Message = None
        """Of the latest call's answer."""
        self._steps, self._waiting_since = self._procedure(), time.monotonic()
        self._timer = self.create_timer(
            _LOOK_S, self._go_on, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _procedure(self) -> Iterator[str]:
        """It yields what it waits for. Autoware refuses each request until it is ready for it."""
        states = LocalizationInitializationState
        while self._localisation != states.INITIALIZED or not self._has_estimate:
            if self._localisation == states.UNINITIALIZED:
                yield from self._call(self._initialise, self._hint())
            yield "Autoware to localise"
        self._announce("Autoware is localised.")

        failures = 0
        while self._route not in (RouteState.SET, RouteState.ARRIVED):
            if self._route == RouteState.UNSET:
                yield from self._call(self._set_route, self._goal())
                code = self._status and self._status.code
                failures += code == SetRoutePoints.Response.ERROR_PLANNER_FAILED
                if failures == _ROUTING_TRIES:
                    self._trip.abandon(f"Autoware found no route: {self._status.message}")
                    return
            yield "Autoware to take the route"
        self._announce("Autoware has its route.")
        self._trip.begin()

        if self._simulation.settings.stack == "core" and not self._engage.service_is_ready():
            self._declare_autonomous()
        else:
            while not (self._status and self._status.success):
                yield from self._call(self._engage, ChangeOperationMode.Request())
                yield "Autoware to engage"
        self._announce("Autoware is driving.")
        if self._trip.on_minimum_risk and not self.count_publishers(_MINIMUM_RISK.name):
            logger.warning(
                "Nobody publishes %s, so the scenario takes Autoware's minimum risk state to be "
                "NORMAL.",
                _MINIMUM_RISK.name,
            )
        self._trip.on_engaged()

    def _go_on(self) -> None:
        awaited = next(self._steps, None)
        if awaited is None:
            self._timer.cancel()
        elif time.monotonic() > self._waiting_since + _COMPLAIN_S:
            self._waiting_since = time.monotonic()
            logger.warning(
                "Still waiting for %s. %s",
                awaited,
                f"Its last answer was: {self._status.message}"
                if self._status and self._status.message
                else "`awsim_py doctor --autoware` names the usual causes.",
            )

    def _call(self, client: Any, request: Message) -> Iterator[str]:
        while not client.service_is_ready():
            yield f"the service {client.srv_name}"
        self._status = None
        # An answer is lost if the server has not yet discovered this client.
        answer, deadline = client.call_async(request), time.monotonic() + _LOST_S
        while not answer.done() and time.monotonic() < deadline:
            yield f"an answer from {client.srv_name}"
        self._status = answer.result().status if answer.done() else None

    def _announce(self, progress: str) -> None:
        logger.info(progress)
        self._status, self._waiting_since = None, time.monotonic()

    def _hint(self) -> Message:
        ego, hint = self._simulation.snapshot.ego.pose, PoseWithCovarianceStamped()
        hint.header.frame_id, hint.header.stamp = MAP, self._now()
        hint.pose.pose = _level_pose(ego.position, ego.yaw)
        for place, variance in _HINT_VARIANCES.items():
            hint.pose.covariance[place] = variance
        return InitializeLocalization.Request(pose=[hint])

    def _goal(self) -> Message:
        goal = self._trip.goal
        request = SetRoutePoints.Request(goal=_level_pose(goal.position, goal.yaw))
        request.header.frame_id, request.header.stamp = MAP, self._now()
        return request

    def _declare_autonomous(self) -> None:
        """Core has no service for this unless its command gate runs. Its demo does the same."""
        state = OperationModeState(
            stamp=self._now(),
            mode=OperationModeState.AUTONOMOUS,
            is_autoware_control_enabled=True,
            is_autonomous_mode_available=True,
        )
        self.create_publisher(_MODE.type, _MODE.name, _MODE.qos).publish(state)

    def _now(self) -> Message:
        return Time(nanoseconds=self._simulation.snapshot.time_ns).to_msg()

    def _on_localisation(self, message: Message) -> None:
        self._localisation = message.state

    def _on_route(self, message: Message) -> None:
        self._route = message.state

    def _on_minimum_risk(self, message: Message) -> None:
        if self._trip.on_minimum_risk:
            state = _RISK_STATES.get(message.state, "UNKNOWN")
            self._trip.on_minimum_risk((state, _RISK_BEHAVIOURS.get(message.behavior, "UNKNOWN")))

    def _on_estimate(self, message: Message) -> None:
        position, self._has_estimate = message.pose.pose.position, True
        self._trip.estimate(Time.from_msg(message.header.stamp).nanoseconds, position.x, position.y)


def _level_pose(position: Floats, yaw: float) -> Message:
    pose = Pose()
    pose.position.x, pose.position.y, pose.position.z = position.tolist()
    pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return pose
