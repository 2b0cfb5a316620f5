"""Faults in this machine's DDS settings and network. It only reads."""

import os
from collections.abc import Iterator
from pathlib import Path

_LEAST_BUFFER = 4 * 2**20
_CYCLONE_BUFFER = 10 * 2**20
_MULTICAST_FLAG = 0x1000


def uses_cyclone() -> bool:
    return "cyclone" in os.environ.get("RMW_IMPLEMENTATION", "")


def setting_faults(on_wheels: bool) -> Iterator[str]:
    domain = os.environ.get("ROS_DOMAIN_ID", "0") or "0"
    if not domain.isdecimal() or int(domain) > 232:
        yield f"ROS_DOMAIN_ID is '{domain}'. Set it to a number from 0 to 232."
    if on_wheels and "fastrtps" not in (rmw := os.environ.get("RMW_IMPLEMENTATION") or "fastrtps"):
        yield (
            f"RMW_IMPLEMENTATION is {rmw}, but the wheels have only Fast DDS. Unset it, or source "
            "a ROS."
        )
    if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() == "OFF":
        yield "ROS_AUTOMATIC_DISCOVERY_RANGE is OFF, so no other node will be found. Unset it."
    for variable in (
        "FASTDDS_DEFAULT_PROFILES_FILE",
        "FASTRTPS_DEFAULT_PROFILES_FILE",
        "CYCLONEDDS_URI",
    ):
        path = Path(os.environ.get(variable, "").removeprefix("file://"))
        if not path.name or "<" in str(path):
            continue
        if not path.is_file():
            yield f"{variable} names {path}, which does not exist. Correct it, or unset it."
        elif variable != "CYCLONEDDS_URI" and b"segment_size" not in path.read_bytes():
            yield (
                f"{path} gives Fast DDS no large shared-memory segment, so most camera frames "
                f"will be lost. Set segment_size to 64 MB in it, or unset {variable}."
            )


def buffer_faults(sysctl: Path = Path("/proc/sys/net/core")) -> Iterator[str]:
    wanted = _CYCLONE_BUFFER if uses_cyclone() else _LEAST_BUFFER
    if (file := sysctl / "rmem_max").exists() and (size := int(file.read_text())) < wanted:
        yield (
            f"Sockets may buffer only {size // 1024} KiB, so clouds and images will be lost over "
            "UDP, which Cyclone DDS uses. Run: sudo sysctl -w net.core.rmem_max=2147483647"
        )


def multicast_faults(interface: Path = Path("/sys/class/net/lo")) -> Iterator[str]:
    if (file := interface / "flags").exists() and not int(file.read_text(), 16) & _MULTICAST_FLAG:
        yield (
            "Loopback has no multicast, so Cyclone DDS as Autoware sets it up will find nobody. "
            "Run: sudo ip link set lo multicast on"
        )
