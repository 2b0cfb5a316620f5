"""Ray queries from other nodes, which the environment's Open3D scene answers."""

import logging

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.geometry import Pose
from awsim_py.ros.messages.common import MAP, header, point_cloud
from awsim_py.ros.streams import Message
from awsim_py.sim.simulation import Simulation

QUERY, HITS = "/awsim/rays/query", "/awsim/rays/hits"
_DEPTH = 10
_HIT = np.dtype(
    [
        *((name, "<f4") for name in ("x", "y", "z", "distance")),
        ("instance_id", "<u4"),
        ("class_id", "u1"),
    ],
    align=True,
)

logger = logging.getLogger(__name__)


class RayQueries:
    """Each pose of a query is a ray along its x axis. No standard service could carry them."""

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._simulation = simulation
        self._hits = node.create_publisher(PointCloud2, HITS, _DEPTH)
        node.create_subscription(PoseArray, QUERY, self._on_query, _DEPTH)

    def _on_query(self, query: Message) -> None:
        try:
            self._hits.publish(self._answer(query))
        except (InputError, SetupError) as error:
            logger.warning("%s was refused: %s", QUERY, error)

    def _answer(self, query: Message) -> Message:
        now, frame_id = self._simulation.snapshot, query.header.frame_id or MAP
        frame = Pose.identity()
        if frame_id != MAP:
            frame = now.ego.pose @ self._simulation.settings.mount(frame_id, "header.frame_id")
        rays = np.array([_numbers(pose) for pose in query.poses]).reshape(-1, 7)
        if not (len(rays) and np.isfinite(rays).all() and rays[:, 3:].any(axis=1).all()):
            raise InputError("it needs poses, each with a finite position and a quaternion.")
        origins, directions = rays[:, :3], Rotation.from_quat(rays[:, 3:]).apply([1, 0, 0])
        found = self._simulation.world.cast_rays(
            origins @ frame.rotation.T + frame.position, directions @ frame.rotation.T, now.actors
        )
        hits = np.zeros(len(rays), _HIT)
        reached = np.where(np.isfinite(found.distances), found.distances, np.nan)
        hits["x"], hits["y"], hits["z"] = (origins + reached[:, None] * directions).T
        hits["distance"], hits["instance_id"] = found.distances, found.instance_ids
        hits["class_id"] = found.labels
        return point_cloud(hits, header(query.header.stamp, frame_id), is_dense=False)


def _numbers(pose: Message) -> list[float]:
    at, turn = pose.position, pose.orientation
    return [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w]
