"""The life of rclpy in one process."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import rclpy
from rclpy.executors import MultiThreadedExecutor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from awsim_py.core.errors import InputError
from awsim_py.ros.setup.shared_memory import clear_abandoned

_IDLE_S = 1.0
"""Each wake of an executor costs about 2 ms."""


@contextmanager
def ros_context(ros_arguments: Sequence[str]) -> Iterator[None]:
    clear_abandoned()
    try:
        # rclpy's own handlers would shut the context down under a running loop.
        rclpy.init(
            args=["awsim_py", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO
        )
    except RuntimeError as error:
        cause = str(error).partition(", at ")[0]
        raise InputError(
            f"--ros-args: {cause}. Check the arguments and any parameter file."
        ) from None
    try:
        yield
    finally:
        rclpy.shutdown()


@contextmanager
def spinning(nodes: Sequence[Node], stop: threading.Event, threads: int = 1) -> Iterator[None]:
    """Run the nodes' callbacks on threads. If one raises, `stop` is set and it is raised here."""
    executor = MultiThreadedExecutor(threads) if threads > 1 else SingleThreadedExecutor()
    done = threading.Event()
    for node in nodes:
        executor.add_node(node)

    def spin() -> None:
        try:
            while not done.is_set():
                executor.spin_once(timeout_sec=_IDLE_S)
        finally:
            stop.set()

    with ThreadPoolExecutor(1, "callbacks") as thread:
        spun = thread.submit(spin)
        try:
            yield
        finally:
            done.set()
            executor.wake()
            spun.result()
            executor.shutdown()
