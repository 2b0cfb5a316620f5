"""What a recording holds, gathered as it is made. Its memory does not grow with the drive."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from awsim_py.core.actors import ACTOR_CLASSES
from awsim_py.core.schema import parse_yaml
from awsim_py.core.snapshot import Snapshot
from awsim_py.datasets.folders import credits_in, write_file
from awsim_py.datasets.frames import Reading, parts_by_topic
from awsim_py.datasets.recording.bag import FORMAT_VERSION
from awsim_py.datasets.recording.page import summary_page
from awsim_py.sim.simulation import Simulation

SUMMARY_FILE = "summary.json"

_WATCH_NS = 100_000_000
_SHOWN = {"camera": ("labels", "rgb"), "lidar": ("labels", "cloud", "tags")}

Item = TypeVar("Item")


class _Spread(Generic[Item]):
    """Keeps evenly spaced ones of all that it is offered: from half of `most` up to `most`."""

    def __init__(self, most: int) -> None:
        self.items: list[Item] = []
        self._most, self._stride, self._offered = most, 1, 0

    def offer(self, item: Item) -> None:
        if self._offered % self._stride == 0:
            self.items.append(item)
            if len(self.items) > self._most:
                self.items, self._stride = self.items[::2], 2 * self._stride
        self._offered += 1


class Summary:
    """`take` gets every message, and `watch` every snapshot if there are any."""

    def __init__(self, settings_yaml: str, earlier_collisions: int = 0) -> None:
        """`earlier_collisions` is how many the run had before the recording began."""
        self._earlier_collisions = earlier_collisions
        self._settings = settings = parse_yaml(settings_yaml, "settings")
        parts = parts_by_topic(settings)
        kinds = {name: sensor["kind"] for name, sensor in settings["sensors"].items()}
        firsts = {kinds[name]: name for name, _ in reversed(parts.values())}
        self._shown = {
            topic: (name, part, len(_SHOWN[kinds[name]]))
            for topic, (name, part) in parts.items()
            if firsts[kinds[name]] == name and part in _SHOWN[kinds[name]]
        }
        self._readings = {name: Reading(name) for name in firsts.values()}
        self._frames = {name: _Spread[Reading](4) for name in firsts.values()}
        self._route, self._metres = _Spread[list[float]](2000), 0.0
        self._counts, self._classes, self._newest_id = Counter[str](), Counter[str](), 0
        self._times_ns, self._watched_ns = tuple[int, ...](), -math.inf

    def take(self, topic: str, time_ns: int, data: bytes) -> None:
        self._counts[topic] += 1
        self._times_ns = (self._times_ns[0] if self._times_ns else time_ns), time_ns
        if topic in self._shown:
            name, part, needed = self._shown[topic]
            self._readings[name].parts[part] = data
            if len(self._readings[name].parts) == needed:
                self._frames[name].offer(self._readings[name])
                self._readings[name] = Reading(name)

    def watch(self, snapshot: Snapshot) -> None:
        if snapshot.time_ns >= self._watched_ns + _WATCH_NS:
            self._watched_ns, place = snapshot.time_ns, snapshot.ego.pose.position.tolist()
            self._metres += abs(snapshot.ego.velocity[0]) * _WATCH_NS / 1e9
            self._route.offer([round(value, 2) for value in place])
            # Ids only ever go up.
            ids, known = snapshot.actors["id"], self._newest_id
            if (newest := ids.max(initial=known)) > known:
                kinds, self._newest_id = snapshot.actors["kind"][ids > known], newest
                self._classes.update(ACTOR_CLASSES[kind].label.name.lower() for kind in kinds)

    def save(
        self,
        folder: Path,
        simulation: Simulation | None = None,
        expected: Mapping[str, int | None] | None = None,
    ) -> None:
        """Without a simulation, as for a recovered bag, only what its messages tell is there."""
        settings, step_s = self._settings, self._settings["clock"]["fixed_timestep"]
        seconds = (self._times_ns[1] - self._times_ns[0]) / 1e9 + step_s if self._times_ns else 0.0
        is_short = seconds < (settings["duration"] or 0) - step_s
        values: dict[str, Any] = {
            "format": FORMAT_VERSION,
            "map": settings["map"] or "the built-in town",
            "kit": simulation.settings.kit if simulation else settings["kit"],
            "seed": settings["seed"],
            "duration_s": round(seconds, 6),
            "stopped_early": simulation is None or (is_short and not simulation.is_over),
            "recovered": simulation is None,
            "messages": {
                topic: {"count": self._counts[topic], "expected": (expected or {}).get(topic)}
                for topic in sorted(expected or self._counts)
            },
        }
        if simulation:
            values |= {
                "distance_m": round(self._metres, 1),
                "actors_by_class": dict(self._classes.most_common()),
                "collisions": [
                    each._asdict() for each in simulation.collisions[self._earlier_collisions :]
                ],
                "route": self._route.items,
            }
        if credits := credits_in([folder]):
            values["attribution"] = credits[0]
        lanes = [lane.strip.centre for lane in simulation.world.network.lanes] if simulation else []
        frames = [reading for spread in self._frames.values() for reading in spread.items]
        write_file(
            folder / "summary.html", summary_page(folder.resolve().name, values, lanes, frames)
        )
        write_file(folder / SUMMARY_FILE, json.dumps(values, ensure_ascii=True) + "\n")
