"""Sends a LiDAR's packets over UDP in a live run, evenly over a turn as the device does."""

import logging
import queue
import socket
import threading
import time
from typing import TYPE_CHECKING

from awsim_py.core.arrays import Ints
from awsim_py.core.errors import InputError
from awsim_py.sensors.address import Address
from awsim_py.settings.root import Settings

if TYPE_CHECKING:
    from awsim_py.sensors.lidar.layouts import Scan

_SHORTEST_SLEEP_S = 0.001
_LONGEST_TURN_S = 1.0
_HURRY = 0.8
"""The share of its time that a turn takes if it had to wait, so that a delay does not last."""

logger = logging.getLogger(__name__)


def udp_addresses(settings: Settings) -> dict[str, Address]:
    """By the names of the sensors that send."""
    lidars = {
        name: dict(one) for name, one in settings.enabled_sensors.items() if one.kind == "lidar"
    }
    return {
        name: Address.of(lidar["packets_address"])
        for name, lidar in lidars.items()
        if lidar["packets"] == "udp"
    }


def check_addresses(settings: Settings, network: bool) -> None:
    """`network` is the option. Nothing is sent, and no name is looked up."""
    senders: dict[Address, str] = {}
    for name, address in udp_addresses(settings).items():
        key = f"sensors.{name}.packets_address"
        if not (network or address.is_loopback):
            raise InputError(
                f"{key}: {address.host} is beyond loopback. Add --network to allow it."
            )
        if senders.setdefault(address, name) != name:
            raise InputError(f"{key}: {senders[address]} sends there too. Give each its own port.")


class PacketSender:
    """No packet is dropped: `send` waits while a whole turn is still to go."""

    def __init__(self, settings: Settings, name: str) -> None:
        self._name, (host, port) = name, udp_addresses(settings)[name]
        try:
            self._address = socket.gethostbyname(host), port
        except (OSError, UnicodeError):
            raise InputError(
                f"sensors.{name}.packets_address: there is no host '{host}'. Give its IPv4 address."
            ) from None
        scale = settings.clock.time_scale
        turn_s = settings.gate(name).period_s / (1 if scale == "max" else scale)
        self._turn_s, self._has_failed = min(turn_s, _LONGEST_TURN_S), False
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, True)
        self._turns: queue.Queue[Ints | None] = queue.Queue(1)
        self._thread = threading.Thread(target=self._run, name=f"{name} packets", daemon=True)
        self._thread.start()

    def send(self, scan: "Scan") -> None:
        assert scan.packets
        self._turns.put(scan.packets.data)

    def close(self) -> None:
        """It first sends what it has."""
        if self._thread.is_alive():
            self._turns.put(None)
            self._thread.join()
        self._socket.close()

    def _run(self) -> None:
        while True:
            is_late = not self._turns.empty()
            if (packets := self._turns.get()) is None:
                return
            try:
                self._send_turn(packets, self._turn_s * (_HURRY if is_late else 1))
            except OSError as error:
                if not self._has_failed:
                    logger.error("%s cannot send to %s:%d: %s.", self._name, *self._address, error)
                self._has_failed = True

    def _send_turn(self, packets: Ints, seconds: float) -> None:
        start, gap_s = time.monotonic(), seconds / len(packets)
        for number, packet in enumerate(packets):
            if (early_s := start + number * gap_s - time.monotonic()) > 0:
                time.sleep(max(early_s, _SHORTEST_SLEEP_S))
            self._socket.sendto(packet.data, self._address)
