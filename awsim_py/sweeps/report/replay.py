"""A run, and the roads around it, packed for replay.js.

Each is JSON, deflated, in base64. A series of numbers is in hundredths, as the steps from each to
the next, with null for a gap. Steady motion then takes hardly any room.
"""

import base64
import functools
import json
import math
import zlib
from typing import Any

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps.network import RoadNetwork
from awsim_py.scenario.outcome import Outcome
from awsim_py.sweeps.metrics import HEADING, SPEED, Drive, boxes_of

_MOST_FRAMES, _MOST_ENTITIES = 600, 20
_LONGEST_TTC_S = 20.0
"""Plots leave out longer ones, which would dwarf those that matter."""
_AROUND_M = 130.0
"""Half the widest view. The roads' area is rounded to it too, so that variants share one."""
_DETAIL_M = 0.05


def packed_replay(outcome: Outcome, drive: Drive | None, network: RoadNetwork) -> tuple[str, str]:
    """The run and its roads. Both are empty if nobody was ever there."""
    trace = outcome.trace
    entities = np.flatnonzero(np.isfinite(trace.states[..., 0]).any(axis=0)).tolist()
    if not entities:
        return "", ""
    last = closest = len(trace.times) - 1
    plots = [("Speed", "m/s", trace.states[:, entities[0], SPEED])]
    if drive:
        nearest, gaps = drive.clearances.min(axis=0), drive.clearances.min(axis=1)
        entities.sort(key=lambda entity: (entity != trace.ego, nearest[entity]))
        closest = int(gaps.round(2).argmin()) if np.isfinite(gaps).any() else last
        plots = [
            ("Ego's speed", "m/s", trace.states[:, trace.ego, SPEED]),
            ("Ego's acceleration", "m/s²", drive.acceleration),
            ("Clearance", "m", gaps),
            ("Time to collision", "s", np.where(drive.ttc < _LONGEST_TTC_S, drive.ttc, np.nan)),
        ]
    frames = np.union1d(np.arange(0, last, max(2, math.ceil(last / _MOST_FRAMES))), [closest, last])
    run = {
        "times": _steps(trace.times[frames]),
        "closest": int(np.searchsorted(frames, closest)),
        "entities": [
            {
                "name": trace.names[entity],
                "is_ego": entity == trace.ego,
                "size": trace.boxes[entity, 2:].round(2).tolist(),
                "path": _line(boxes_of(trace, entity).centres[frames]),
                "headings_deg": _steps(np.degrees(trace.states[frames, entity, HEADING]).round(1)),
            }
            for entity in entities[:_MOST_ENTITIES]
        ],
        "plots": [
            {"name": name, "unit": unit, "values": _steps(values[frames])}
            for name, unit, values in plots
        ],
    }
    tiles = trace.states[:, entities[0], :2] / _AROUND_M
    corners = np.r_[np.floor(np.nanmin(tiles, axis=0)) - 1, np.ceil(np.nanmax(tiles, axis=0)) + 1]
    return _packed(run), _packed_roads(network, tuple((corners * _AROUND_M).tolist()))


@functools.lru_cache(maxsize=64)
def _packed_roads(network: RoadNetwork, bounds: tuple[float, ...]) -> str:
    def within(shapes: list[shapely.Geometry]) -> list[list[list[int | None]]]:
        parts = shapely.get_parts(shapely.clip_by_rect(np.array(shapes, object), *bounds))
        return [_line(shapely.get_coordinates(part)) for part in shapely.simplify(parts, _DETAIL_M)]

    strips = [
        strip
        for strip in network.roadway
        if shapely.box(*bounds).intersects(shapely.multipoints(strip.left.points).envelope)
    ]
    rings = [np.r_[strip.left.points, strip.right.points[::-1]][:, :2] for strip in strips]
    areas = [shapely.make_valid(shapely.Polygon(ring)) for ring in rings]
    lines = {line.id: line for strip in strips for line in (strip.left, strip.right)}
    drawn = [line for line in (*lines.values(), *network.stop_lines) if line.type != "virtual"]
    edges = [shapely.LineString(line.points[:, :2]) for line in drawn if len(line.points) > 1]
    return _packed({"areas": within(areas), "edges": within(edges)})


def _line(points: Floats) -> list[list[int | None]]:
    return [_steps(points[:, 0]), _steps(points[:, 1])]


def _steps(values: Floats) -> list[int | None]:
    is_known, steps = np.isfinite(values), np.full(len(values), None)
    steps[is_known] = np.diff((values[is_known] * 100).round().astype(int), prepend=0)
    return list(steps)


def _packed(content: Any) -> str:
    text = json.dumps(content, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()
