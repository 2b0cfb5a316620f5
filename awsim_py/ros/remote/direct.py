"""Takes messages that come on every tick, without an executor.

An rclpy executor gathers all of a node's entities anew for each message, which at 100 Hz costs a
fifth of a core in every sensor's process.
"""

from collections.abc import Sequence
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node


class _NotForExecutors(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: Any) -> bool:
        return False


class DirectReader:
    def __init__(self, node: Node, subscriptions: Sequence[Any]) -> None:
        """Make it before an executor spins the node. Executors then leave these to it."""
        self._subscriptions = subscriptions
        for subscription in subscriptions:
            # With Fast DDS, waiting for its QoS events would wake an executor for each message too.
            for entity in (subscription, *subscription.event_handlers):
                entity.callback_group = _NotForExecutors()
        counts = (len(subscriptions), 0, 0, 0, 0, 0)  # Then come guards, timers and the like.
        self._waits = rclpy_implementation.WaitSet(*counts, node.context.handle)

    def spin_once(self, timeout_s: float) -> None:
        """Wait for a message, and call back for all that are there."""
        self._waits.clear_entities()
        for subscription in self._subscriptions:
            self._waits.add_subscription(subscription.handle)
        self._waits.wait(round(timeout_s * 1e9))
        for subscription in self._subscriptions:
            while taken := subscription.handle.take_message(
                subscription.msg_type, subscription.raw
            ):
                subscription.callback(taken[0])

    def close(self) -> None:
        self._waits.destroy_when_not_in_use()
