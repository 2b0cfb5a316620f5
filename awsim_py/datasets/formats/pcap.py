"""Each LiDAR's packets as a capture, which the makers' viewers and Wireshark open."""

import shutil
import struct
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Address
from pathlib import Path

from awsim_py.datasets.formats.exporter import Exporter
from awsim_py.datasets.formats.reading import Recorded
from awsim_py.sensors.address import PORT, Address
from awsim_py.sensors.lidar.packets.devices import DEVICES, Device
from awsim_py.sensors.lidar.packets.formats import VELODYNE
from awsim_py.sensors.lidar.presets import USUAL_MODEL
from awsim_py.sensors.lidar.sensor import LidarSettings

_FILE_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65_535, 1)
"""The classic format, version 2.4, with times in µs and Ethernet frames."""
_ETHERNET = bytes.fromhex("ffffffffffff 020000000001 0800")
_ADDRESSES = IPv4Address("192.168.1.201").packed + IPv4Address("255.255.255.255").packed
"""From and to, as both makers' devices come."""
_IP_BYTES, _UDP_BYTES, _UDP = 20, 8, 17


class PcapExporter(Exporter):
    unit = "packets"

    def check(self, recorded: Recorded) -> None:
        if not _lidars(recorded):
            raise recorded.lacks("LiDAR packets", "--set sensors.NAME.packets=topic")

    def export(self, recorded: Recorded, folder: Path) -> int:
        count = 0
        for name, (lidar, topic) in _lidars(recorded).items():
            port = Address.of(lidar.packets_address).port
            count += _write_capture(folder / f"{name}.pcap", _packets(recorded, topic), port)
            if lidar.calibration:
                source = recorded.folder / lidar.calibration
                if source.is_file():
                    shutil.copyfile(source, folder / f"{name}{source.suffix}")
            elif (device := DEVICES[lidar.model or USUAL_MODEL]).format is not VELODYNE:
                (folder / f"{name}.csv").write_text(_angle_file(device))
        return count


def _lidars(recorded: Recorded) -> dict[str, tuple[LidarSettings, str]]:
    """By name, the settings and the topic of each whose packets are in the bag."""
    lidars = {
        name: LidarSettings.model_validate(values)
        for name, values in recorded.settings["sensors"].items()
        if values["kind"] == "lidar"
        and values["enabled"]
        and values.get("packets", "none") != "none"
    }
    return {
        name: (lidar, topic)
        for name, lidar in lidars.items()
        for device in DEVICES.values()
        if (topic := lidar.scan_topic(device.format)) in recorded.topics
        and (lidar.model is None or DEVICES[lidar.model] is device)
    }


def _packets(recorded: Recorded, topic: str) -> Iterator[tuple[int, int, bytes]]:
    """The second, the µs and the content of each."""
    for _, _, scan in recorded.messages(topic):
        for packet in scan.packets:
            content = packet.data[: getattr(packet, "size", None)].tobytes()
            yield packet.stamp.sec, packet.stamp.nanosec // 1000, content


def _write_capture(path: Path, packets: Iterable[tuple[int, int, bytes]], port: int) -> int:
    count = 0
    with path.open("wb") as file:
        file.write(_FILE_HEADER)
        for second, microseconds, content in packets:
            frame = _headers(len(content), port) + content
            file.write(struct.pack("<IIII", second, microseconds, len(frame), len(frame)) + frame)
            count += 1
    return count


def _headers(size: int, port: int) -> bytes:
    """Ethernet's, IPv4's and UDP's, for that many bytes. UDP may go without a checksum."""
    start = struct.pack(">BBHHHBB", 0x45, 0, _IP_BYTES + _UDP_BYTES + size, 0, 0x4000, 255, _UDP)
    checksum = -int.from_bytes(start + _ADDRESSES, "big") % 0xFFFF
    udp = struct.pack(">HHHH", PORT, port, _UDP_BYTES + size, 0)
    return _ETHERNET + start + struct.pack(">H", checksum) + _ADDRESSES + udp


def _angle_file(device: Device) -> str:
    """Hesai's viewer and drivers read the beams from one."""
    angles = enumerate(zip(device.elevations, device.azimuths, strict=True), 1)
    rows = [f"{laser},{elevation:.6f},{azimuth:.6f}\n" for laser, (elevation, azimuth) in angles]
    return "Laser id,Elevation,Azimuth\n" + "".join(rows)
