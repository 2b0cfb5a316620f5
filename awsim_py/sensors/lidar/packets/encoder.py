"""A device's turn as its packets lay it out, and a sweep's points in those packets."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.sensors.lidar.layouts import Packets
from awsim_py.sensors.lidar.packets.devices import RETURN_MODES, Device
from awsim_py.sensors.lidar.packets.formats import Constants
from awsim_py.sensors.lidar.pattern import Pattern

_PLACE = np.dtype([("time", "u4"), ("channel", "u4"), ("byte", "u4"), ("height", "f4")])
"""A ray in firing order: where its unit starts in a turn's bytes, and its laser's height in m."""
_MOST_UNITS = 2**16 - 1
_STEPS_A_DEGREE = 100
_NEARLY = 0.05
"""Of a packet. The makers' rounded times must not cost a turn its last one."""


@dataclass(frozen=True)
class _ListedPattern(Pattern):
    table: dict[str, Floats]

    @cached_property
    def rays(self) -> dict[str, Floats]:
        return self.table


class _Schedule:
    """When and where each laser fires in a turn.

    Within a packet, those are the device's own times. A turn is a whole number of packets, which
    start evenly from azimuth 0. A packet's rays are numbered by column, and then by laser.
    """

    def __init__(self, device: Device, echoes: int, period_ns: int) -> None:
        blocks, units = np.zeros((), device.format.layout)["blocks"]["units"].shape
        lasers = len(device.firing_ns)
        columns = blocks // echoes * units // lasers
        count = int(period_ns / (columns * device.column_ns) + _NEARLY)
        starts_ns = np.arange(count) * period_ns // count // 1000 * 1000
        self.columns = count * columns

        column, self.lasers = np.divmod(np.arange(columns * lasers), lasers)
        self.blocks, self.units = np.divmod(np.arange(columns * lasers), units)
        """(rays of a packet,) each, as is `lasers`. The blocks are those of a single return."""
        stamped_column = (columns - 1) * device.format.stamps_last_column
        delays_ns = (column - stamped_column) * device.column_ns + device.firing_ns[self.lasers]
        self.stamps_ns = starts_ns + math.ceil(-delays_ns.min() / 1000) * 1000
        self.times_ns = (self.stamps_ns[:, None] + delays_ns).round()
        """(packets, rays of a packet), as is `heads_deg`."""

        block_columns, rate = column[::units], 360 / period_ns
        block_heads = (starts_ns[:, None] + block_columns * device.column_ns) * rate
        self.steps = (block_heads * _STEPS_A_DEGREE).round()
        """(packets, blocks) the azimuths that the packets give."""
        since_block_ns = delays_ns - delays_ns[block_columns[self.blocks] * lasers]
        turned = since_block_ns * rate * device.format.turns_while_firing
        self.heads_deg = self.steps[:, self.blocks] / _STEPS_A_DEGREE + turned


class Encoder:
    def __init__(self, device: Device, like: Pattern, returns: str, period_ns: int) -> None:
        """`like` has the range limits, and the beams in the order of the device's lasers."""
        self.device, self.period_ns, beams = device, period_ns, like.beams
        self._echoes = echoes = 1 + (returns == "dual")
        self._schedule = schedule = _Schedule(device, echoes, period_ns)
        self._blank = self._blank_packets(RETURN_MODES[returns])
        order = np.argsort(schedule.times_ns, axis=None, kind="stable")
        packet, ray = np.divmod(order, len(schedule.lasers))
        laser, times_ns = schedule.lasers[ray], schedule.times_ns[packet, ray]
        azimuths = schedule.heads_deg[packet, ray] + beams.azimuths[laser] + device.format.zero_deg
        table = {
            "azimuth": np.radians(azimuths),
            "elevation": np.radians(beams.elevations[laser]),
            "channel": beams.channels[laser],
            "time": times_ns / period_ns,
        }
        reach = min(like.max_range, _MOST_UNITS * device.unit_m)
        self.pattern: Pattern = _ListedPattern(
            beams, schedule.columns, (-180, 180), 1.0, like.min_range, reach, table
        )

        unit_bytes, layout = _unit_bytes(device.format.layout), device.format.layout
        in_packet = unit_bytes[schedule.blocks * echoes, schedule.units]
        self._places = places = np.empty(len(order), _PLACE)
        places["time"], places["channel"] = times_ns, table["channel"]
        places["byte"] = packet * layout.itemsize + in_packet[ray]
        places["height"] = -device.focus_m * np.tan(table["elevation"])
        self.heights = places["height"][self.pattern.packets]
        """(packets of rays, LANES) m."""
        self._to_second_echo = int(unit_bytes[echoes - 1, 0] - unit_bytes[0, 0])

    def finish(self, points: Records, start_ns: int) -> Packets:
        """The packets of the pattern's XYZIRCAEDT points, which gain their lasers' heights."""
        data, times_ns = self._blank.copy(), start_ns + self._schedule.stamps_ns
        _write(points, self._places, self._to_second_echo, 1 / self.device.unit_m, data.ravel())
        before = start_ns // self.period_ns * len(data)
        self.device.format.stamp(data.view(self.device.format.layout)[:, 0], times_ns, before)
        return Packets(data, times_ns)

    def _blank_packets(self, return_mode: int) -> Ints:
        """(packets, bytes), with all but the echoes and the stamps."""
        schedule, steps, echoes = self._schedule, self._schedule.steps, self._echoes
        packets = np.zeros(len(steps), self.device.format.layout)
        azimuths = packets["blocks"]["azimuth"]
        # Blocks that are not in use have the last azimuth too, as drivers cut their scans by it.
        own = np.minimum(np.arange(azimuths.shape[1]) // echoes, steps.shape[1] - 1)
        azimuths[:], packets["return_mode"] = steps[:, own], return_mode
        rpm, lasers = round(60e9 / self.period_ns), schedule.lasers[schedule.units == 0]
        constants = Constants(self.device.product, echoes, rpm, lasers.repeat(echoes))
        self.device.format.label(packets, constants)
        return packets.view(np.uint8).reshape(len(packets), -1)


def _unit_bytes(layout: np.dtype[Any]) -> Ints:
    """(blocks, units) where each starts in a packet."""
    packet = np.zeros(1, layout)
    units = packet["blocks"]["units"][0]
    first = units.ctypes.data - packet.ctypes.data
    return np.asarray(first + np.tensordot(units.strides, np.indices(units.shape), 1))


@lean_kernel
def _write(points: Records, places: Records, to_second: int, per_metre: float, data: Ints) -> None:
    """Of two blocks, the first has the last echo, and the second the other, or the same again."""
    ray, written = 0, -1
    for point in points:
        while (
            places[ray]["time"] != point["time_stamp"] or places[ray]["channel"] != point["channel"]
        ):
            ray += 1
        point["z"] += places[ray]["height"]
        at, units = places[ray]["byte"], int(point["distance"] * per_metre + 0.5)
        _write_unit(data, at, units, point["intensity"])
        if to_second and ray != written:
            _write_unit(data, at + to_second, units, point["intensity"])
        written = ray


@inlined
def _write_unit(data: Ints, at: int, units: int, intensity: int) -> None:
    data[at], data[at + 1], data[at + 2] = units & 255, units >> 8, intensity
