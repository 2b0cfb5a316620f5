"""`map info`: what was read from a map, ignored and repaired, and which vehicles it suits."""

import json
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from awsim_py.cli.console import results
from awsim_py.core.errors import InputError
from awsim_py.datasets.folders import write_file
from awsim_py.maps.lanelet2.osm import Side
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.picture import is_map_picture, map_picture
from awsim_py.maps.reader import load_map
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network.kinds import ENVELOPES
from awsim_py.traffic.network.roads import Survey

_EXAMPLES = 6

logger = logging.getLogger(__name__)


def map_report(network: RoadNetwork, side: Side | None = None) -> dict[str, Any]:
    lanes, survey = network.lanes, Survey(network, RoadSurface(network), side)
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
        "buildings": sum(area.kind == "building" for area in network.areas),
        "driving_side": "left" if survey.keeps_left else "right",
        "lanes_left_out": left_out,
        "attribution": network.attribution,
        "ignored": list(network.ignored),
        "warnings": list(network.warnings),
    }


def print_map_info(
    path: Path | None, as_json: bool, picture: Path | None = None, side: Side | None = None
) -> None:
    if picture:
        _check_picture_path(picture)
    network = load_map(path, side)
    report = map_report(network, side)
    if picture:
        _save(picture, map_picture(network))
    if as_json:
        results.print(json.dumps(report, indent=2))
        return
    for key, value in (report | {"projector": network.projector.describe()}).items():
        if not isinstance(value, dict | list) and value != "":
            results.print(f"{key.replace('_', ' '):<20}{value}")
    for size, by_reason in report["lanes_left_out"].items():
        for reason, ids in by_reason.items():
            examples = ", ".join(map(str, ids[:_EXAMPLES])) + (
                ", ..." if len(ids) > _EXAMPLES else ""
            )
            results.print(f"left out for {size} size ({reason}), {len(ids)} in all: {examples}")
    for sentence in network.ignored:
        results.print(f"ignored: {sentence}")
    for warning in network.warnings:
        results.print(f"warning: {warning}")


def _check_picture_path(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise InputError(f"--picture: {path} does not end in .png. Name a PNG file.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_map_picture(path))):
        raise InputError(
            f"--picture: {path} exists, and is not an earlier picture of a map. Name a new file."
        )


def _save(path: Path, png: bytes) -> None:
    try:
        write_file(path, png)
    except OSError as error:
        raise InputError(
            f"--picture: {path} cannot be written: {error.strerror}. Name another file."
        ) from None
    logger.info("Drew the map in %s.", path)
