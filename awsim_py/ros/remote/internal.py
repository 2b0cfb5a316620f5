"""The topics by which a sensor in a process of its own follows the environment."""

import json
import struct
from dataclasses import asdict, dataclass

from std_msgs.msg import String, UInt8MultiArray

from awsim_py.core.snapshot import Snapshot
from awsim_py.ros.streams import Topic
from awsim_py.settings.root import SETTINGS_TOPIC

SETTINGS = Topic(SETTINGS_TOPIC, String, latched=True)
SNAPSHOT = Topic("/awsim/internal/snapshot", UInt8MultiArray, depth=2000)
PROGRESS = Topic("/awsim/internal/progress", String, depth=100)

HEARTBEAT_S = 0.25
_BEFORE_DATA = struct.Struct("=12xI")
"""CDR's header, the empty layout, and the number of bytes."""


def snapshot_of(serialised: bytes) -> Snapshot:
    """From a message of SNAPSHOT that was taken raw. rclpy would convert it byte by byte."""
    (length,) = _BEFORE_DATA.unpack_from(serialised)
    return Snapshot.from_bytes(serialised[_BEFORE_DATA.size :][:length])


@dataclass(frozen=True)
class Progress:
    """A sensor's report."""

    name: str
    """The node's, in full."""
    sensor: str
    """Its name in the settings."""
    process: int
    readings: int
    """How many it has published."""
    done_ns: int
    clock_ns: int
    """The latest `/clock` that it has seen."""
    slack_ns: int
    """How far the clock may run ahead of `done_ns`."""
    leaving: bool = False

    def to_message(self) -> String:
        return String(data=json.dumps(asdict(self)))

    @classmethod
    def from_message(cls, message: String) -> "Progress":
        return cls(**json.loads(message.data))
