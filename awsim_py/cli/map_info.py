"""`map info`: what was read from a map, what was repaired, and which vehicles it suits."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from awsim_py.cli.console import results
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.reader import load_map
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network.kinds import ENVELOPES
from awsim_py.traffic.network.roads import Survey

_EXAMPLES = 6


def map_report(network: RoadNetwork) -> dict[str, Any]:
    lanes, survey = network.lanes, Survey(network, RoadSurface(network))
    left_out: dict[str, dict[str, list[int]]] = {}
    for tier in ENVELOPES:
        by_reason = left_out[tier.name.lower()] = defaultdict(list)
        for lane, reason in sorted(survey.fit(tier).reasons.items()):
            if lane < len(lanes):
                by_reason[reason].append(lanes[lane].id)
    return {
        "map": network.name,
        "projector": network.projector.projector_type,
        "projector_info": network.projector.model_dump(exclude_none=True),
        "directed_lanes": len(lanes),
        "successor_edges": sum(len(lane.successors) for lane in lanes),
        "lane_change_edges": sum(lane.may_change_left + lane.may_change_right for lane in lanes),
        "dead_ends": sum(not lane.successors for lane in lanes),
        "lane_length_m": round(sum(lane.strip.length for lane in lanes), 1),
        "traffic_lights": len(network.traffic_lights),
        "stop_lines": len(network.stop_lines),
        "stop_signs": len(network.stop_signs),
        "rights_of_way": len(network.rights_of_way),
        "crosswalks": len(network.crosswalks),
        "walkways": len(network.walkways),
        "areas": len(network.areas),
        "driving_side": "left" if survey.keeps_left else "right",
        "lanes_left_out": left_out,
        "warnings": list(network.warnings),
    }


def print_map_info(path: Path | None, as_json: bool) -> None:
    network = load_map(path)
    report = map_report(network)
    if as_json:
        results.print(json.dumps(report, indent=2))
        return
    for key, value in (report | {"projector": network.projector.describe()}).items():
        if not isinstance(value, dict | list):
            results.print(f"{key.replace('_', ' '):<20}{value}")
    for size, by_reason in report["lanes_left_out"].items():
        for reason, ids in by_reason.items():
            examples = ", ".join(map(str, ids[:_EXAMPLES])) + (
                ", ..." if len(ids) > _EXAMPLES else ""
            )
            results.print(f"left out for {size} size ({reason}), {len(ids)} in all: {examples}")
    for warning in network.warnings:
        results.print(f"warning: {warning}")
