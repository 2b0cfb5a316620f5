"""A ROS node that subscribes as a user's would."""

import time
from collections import defaultdict

import rclpy
from harness import wait_until
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy

ANY_PUBLISHER = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


class Listener:
    def __init__(self, context):
        self.node = rclpy.create_node("listener", context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self.heard = defaultdict(list)

    def listen(self, topic, kind, qos=ANY_PUBLISHER):
        self.node.create_subscription(kind, topic, self.heard[topic].append, qos)

    def until(self, condition, what):
        return wait_until(condition, what, lambda: self._executor.spin_once(timeout_sec=0.02))

    def hear(self, topic, count):
        """Wait for this many more."""
        wanted = len(self.heard[topic]) + count
        self.until(lambda: len(self.heard[topic]) >= wanted, topic)
        return self.heard[topic][-count:]

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, "a pause")

    def is_silent(self, topic):
        heard = len(self.heard[topic])
        self.pause(1)
        return len(self.heard[topic]) == heard

    def call(self, service, request):
        client = self.node.create_client(service[1], service[0])
        self.until(client.service_is_ready, service[0])
        future = client.call_async(request)
        self.until(future.done, service[0])
        return future.result()
