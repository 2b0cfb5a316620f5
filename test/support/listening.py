"""A ROS node that subscribes as a user's would."""

import time
from collections import defaultdict
from contextlib import contextmanager

import rclpy
from harness import DEADLINE_S, wait_until
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy

ANY_PUBLISHER = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


@contextmanager
def listening(domain):
    context = rclpy.Context()
    rclpy.init(args=[], context=context, domain_id=domain)
    listener = Listener(context)
    yield listener
    listener.node.destroy_node()
    rclpy.shutdown(context=context)


class Listener:
    def __init__(self, context):
        self.node = rclpy.create_node("listener", context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self.heard, self._clients, self._publishers = defaultdict(list), {}, {}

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
        """Returns how long it really took."""
        start = time.monotonic()
        self.until(lambda: time.monotonic() > start + seconds, "a pause")
        return time.monotonic() - start

    def send(self, topic, message, qos):
        """It returns once a subscriber has it."""
        if topic in self._publishers and self._publishers[topic].msg_type is not type(message):
            self.node.destroy_publisher(self._publishers.pop(topic))
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
            self.until(self._publishers[topic].get_subscription_count, topic)
        self._publishers[topic].publish(message)
        assert self._publishers[topic].wait_for_all_acked(Duration(seconds=DEADLINE_S))

    def is_silent(self, topic):
        heard = len(self.heard[topic])
        self.pause(1)
        return len(self.heard[topic]) == heard

    def call(self, service, request):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(service[1], service[0])
        client = self._clients[service]
        self.until(client.service_is_ready, service[0])
        future = client.call_async(request)
        self.until(future.done, service[0])
        return future.result()
