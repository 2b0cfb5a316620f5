"""Runs a command on a two-node Ray cluster. A batch loses the node on which an episode records."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import psutil
from harness import DEADLINE_S, wait_until
from ray.cluster_utils import Cluster

SET_INTERFACE_FLAGS, UP = 0x8914, 1


def recording_on(node):
    """The worker whose episode has begun to write its bag."""
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    for process in raylet.children(recursive=True):
        try:
            folders = [word[6:] for word in process.cmdline() if word.startswith("--out=")]
        except psutil.NoSuchProcess:
            continue
        if folders and Path(folders[0], "UNFINISHED").exists():
            return process.parent()
    return None


if __name__ == "__main__":
    fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112 - or other tests starve the workers
    options = {"num_cpus": 1, "object_store_memory": 200 * 2**20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=options | {"include_dashboard": False})
    try:
        second = cluster.add_node(**options)
        batch = subprocess.Popen([*sys.argv[1:], "--ray", cluster.address])
        if sys.argv[2] != "batch":
            sys.exit(batch.wait(2 * DEADLINE_S))
        worker = wait_until(lambda: batch.poll() is not None or recording_on(second), "an episode")
        if batch.poll() is None:
            worker.kill()
            cluster.remove_node(second, allow_graceful=False)
        sys.exit(batch.wait(2 * DEADLINE_S))
    finally:
        cluster.shutdown()
