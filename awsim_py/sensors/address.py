"""Where a LiDAR's packets go. Every sensor's process imports it, so it is apart from the LiDAR."""

import re
from ipaddress import AddressValueError, IPv4Address
from typing import NamedTuple

PORT = 2368
"""Velodyne's and Hesai's devices both send to it, as they come."""
_LOOPBACK = "127.0.0.1"
USUAL_ADDRESS = f"{_LOOPBACK}:{PORT}"


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def of(cls, text: str) -> "Address":
        match = re.fullmatch(r"([a-z0-9_.-]+):([0-9]{1,5})", text.strip().lower())
        if not match or not 0 < int(match[2]) < 2**16:
            raise ValueError(f"it should be HOST:PORT, such as {USUAL_ADDRESS}")
        return cls(_LOOPBACK if match[1] == "localhost" else match[1], int(match[2]))

    @property
    def is_loopback(self) -> bool:
        """A name is not, since it could stand for any machine."""
        try:
            return IPv4Address(self.host).is_loopback
        except AddressValueError:
            return False
