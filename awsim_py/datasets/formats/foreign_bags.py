"""A bag that `ros2 bag record` or `convert` wrote. Its times are not ours, and it may have gaps."""

import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import Reader

from awsim_py.core.errors import InputError
from awsim_py.core.schema import parse_yaml, read_yaml_mapping
from awsim_py.datasets.frames import Reading
from awsim_py.datasets.recording.bag import SETTINGS_FILE
from awsim_py.settings.root import SETTINGS_TOPIC

DISORDER_NS = 10**9
"""How far apart the parts of one reading may arrive."""
_STAMP = struct.Struct("<4xiI")
"""A serialised message that begins with a header."""


def settings_of(folder: Path, reader: Reader) -> dict[str, Any]:
    if (folder / SETTINGS_FILE).is_file():
        return read_yaml_mapping(folder / SETTINGS_FILE)
    if links := [link for link in reader.connections if link.topic == SETTINGS_TOPIC]:
        for _, _, data in reader.messages(links):
            text = Reading("", {"settings": bytes(data)}).message("settings").data
            return dict(parse_yaml(text, f"{folder}: {SETTINGS_TOPIC}"))
    raise InputError(
        f"{folder}: has neither {SETTINGS_FILE} nor the topic {SETTINGS_TOPIC}, which describe the "
        f"sensors. Record with `ros2 bag record -a`, or copy the original's {SETTINGS_FILE} here."
    )


def readings_by_stamp(
    folder: Path, reader: Reader, wanted: Mapping[str, tuple[str, str]], broken: Counter[str]
) -> Iterator[tuple[int, Reading]]:
    """Each whole reading with its stamp in ns. `broken` counts each sensor's others.

    `wanted` has the sensor and part of each topic.
    """
    links = [link for link in reader.connections if link.topic in wanted and link.msgcount]
    if missing := sorted(wanted.keys() - {link.topic for link in links}):
        raise InputError(
            f"{folder}: has no message on {', '.join(missing)}. Record with `ros2 bag record -a`, "
            "or with `awsim_py run --record`, which loses nothing."
        )
    part_counts = Counter(name for name, _ in wanted.values())
    waiting: dict[tuple[int, str], Reading] = {}
    for link, _, serialised in reader.messages(links):
        (name, part), data = wanted[link.topic], bytes(serialised)
        if part == "labels":
            stamp_ns = Reading(name, {part: data}).labels["stamp_ns"]
        else:
            seconds, nanoseconds = _STAMP.unpack_from(data)
            stamp_ns = seconds * 10**9 + nanoseconds
        reading = waiting.setdefault((stamp_ns, name), Reading(name))
        reading.parts[part] = data
        if len(reading.parts) == part_counts[name]:
            yield stamp_ns, waiting.pop((stamp_ns, name))
        for key in [key for key in waiting if key[0] < stamp_ns - DISORDER_NS]:
            broken[waiting.pop(key).sensor] += 1
    broken.update(name for _, name in waiting)
