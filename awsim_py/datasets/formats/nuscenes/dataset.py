"""Scenes joined into one nuScenes dataset."""

import json
import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.datasets.formats.conditions import conditions_of
from awsim_py.datasets.formats.exporter import ExportedEpisode, Exporter, link_file, link_tree
from awsim_py.datasets.formats.nuscenes.can_bus import read_motion, write_can_bus
from awsim_py.datasets.formats.nuscenes.classes import ATTRIBUTES, CATEGORIES, VISIBILITIES
from awsim_py.datasets.formats.nuscenes.locations import (
    LOCATIONS,
    Site,
    write_locations,
    write_seen_mask,
)
from awsim_py.datasets.formats.nuscenes.scene import SCENE_TABLES, Scene
from awsim_py.datasets.formats.nuscenes.scene_names import check_splits, custom_name, scene_names
from awsim_py.datasets.formats.nuscenes.tables import Row, Table, open_tables, rows_of, token
from awsim_py.datasets.formats.reading import Recorded

_TABLES = (*SCENE_TABLES, "attribute", "category", "log", "map", "scene", "visibility")
_ABOUT, _PAVED, _MOTION = "scene.json", "paved.npy", "motion.npy"
_IN_THE_MAP = ("ego_pose", "sample_annotation")
_HOUR_US = 3600 * 10**6


@dataclass
class _Member:
    """A scene that `_write_scene` wrote, and its place in the dataset."""

    folder: Path
    about: Row
    site: Site
    name: str = "scene-0001"
    split: str = ""
    delay_us: int = 0

    @property
    def origin(self) -> Floats:
        """(3,) in the map. The devkit draws maps at a height of 0, so the drive goes there."""
        return np.append(self.site.origin, self.about["low"][2])


class NuScenesExporter(Exporter):
    unit = "samples"

    def check(self, recorded: Recorded) -> None:
        recorded.check_lidars()

    def check_splits(self, splits: Sequence[str]) -> None:
        check_splits(splits)

    def export(self, recorded: Recorded, folder: Path) -> int:
        if not (count := _write_scene(recorded, folder / "scene", is_alone=True)):
            raise recorded.lacks(
                "scan and pictures with one stamp", "a longer --duration, and equal output_hz"
            )
        member = _member(folder / "scene", {})
        mask_file = f"maps/{token(member.about['token'], 'log')}.png"
        write_seen_mask(member.site, folder / mask_file)
        _write_version(folder, "v1.0-mini", [member], {member.site.location: mask_file})
        shutil.rmtree(member.folder)
        return count

    def export_episode(self, recorded: Recorded, folder: Path) -> int:
        np.save(folder / _MOTION, read_motion(recorded))
        # The devkit scores no box that is without a point, and nuScenes labels no such object.
        return _write_scene(recorded, folder, is_alone=False)

    def finish(self, episodes: Sequence[ExportedEpisode], folder: Path) -> None:
        sites, start_us = dict[str | None, Site](), _HOUR_US
        members = [_member(episode.folder, sites) for episode in episodes]
        write_locations(list(sites.values()), folder)
        versions: dict[str, list[_Member]] = {}
        names = scene_names([episode.split for episode in episodes])
        for episode, member, name in zip(episodes, members, names, strict=True):
            # Loaders sort samples by time, and would shuffle scenes that all start at 0.
            first_us, last_us = member.about["span_us"]
            member.name, member.split = name, episode.split
            member.delay_us = start_us - first_us // 10**6 * 10**6
            start_us = math.ceil((last_us + member.delay_us) / _HOUR_US + 0.5) * _HOUR_US
            _write_can_bus(member, folder)
            version = "v1.0-test" if episode.split == "test" else "v1.0-trainval"
            versions.setdefault(version, []).append(member)
        for version, own in versions.items():
            _write_version(folder, version, own, LOCATIONS)
            lists: dict[str, list[str]] = {}
            for member in own:
                lists.setdefault(custom_name(member.split), []).append(member.name)
            (folder / version / "splits.json").write_text(json.dumps(lists, indent=1))


def _write_scene(recorded: Recorded, folder: Path, is_alone: bool) -> int:
    with open_tables(folder / "tables", SCENE_TABLES) as tables:
        scene = Scene(recorded.rectified(), folder, tables, is_alone)
        scene.write()
        stamps = [row["timestamp"] for row in tables["sample_data"].ends.values()]
    if scene.samples:
        np.save(folder / _PAVED, np.array(sorted(scene.paved), int).reshape(-1, 2))
        conditions = conditions_of(recorded.settings)
        about = {
            "token": scene.token,
            "logfile": recorded.name,
            "description": ", ".join(conditions.values()),
            "map": recorded.settings["map"],
            "ends": [scene.samples[0], scene.samples[-1]],
            "samples": len(scene.samples),
            "span_us": [next(rows_of(folder / "tables/ego_pose.json"))["timestamp"], max(stamps)],
            "low": np.min(scene.route, axis=0).tolist(),
            "high": np.max(scene.route, axis=0).tolist(),
        }
        (folder / _ABOUT).write_text(json.dumps(about))
    return len(scene.samples)


def _member(folder: Path, sites: dict[str | None, Site]) -> _Member:
    """It joins the site of its map."""
    about = json.loads((folder / _ABOUT).read_bytes())
    site = sites.setdefault(about["map"], Site(about["map"]))
    site.corners += [about["low"][:2], about["high"][:2]]
    site.paved_files.append(folder / _PAVED)
    return _Member(folder, about, site)


def _write_can_bus(member: _Member, folder: Path) -> None:
    """Another recorder's bag may lack the true pose."""
    if len(motion := np.load(member.folder / _MOTION)) > 1:
        motion["pos"] -= member.origin
        motion["utime"] += member.delay_us
        first_us = next(rows_of(member.folder / "tables/sample.json"))["timestamp"]
        write_can_bus(motion, folder / "can_bus", member.name, first_us + member.delay_us)


def _write_version(
    folder: Path, version: str, members: Sequence[_Member], masks: Mapping[str, str]
) -> None:
    """`masks` has the file of each location."""
    logs, sensors = {location: list[str]() for location in masks}, dict[str, Row]()
    with open_tables(folder / version, _TABLES) as tables:
        _add_vocabulary(tables)
        for member in members:
            logs[member.site.location].append(_add_scene(member, tables))
            _add_rows(member, tables)
            sensors |= {row["token"]: row for row in rows_of(member.folder / "tables/sensor.json")}
            for part in ("samples", "sweeps"):
                link_tree(member.folder / part, folder / part)
            for row in rows_of(member.folder / "tables/lidarseg.json"):
                name = f"lidarseg/{version}/{Path(row['filename']).name}"
                link_file(member.folder / row["filename"], folder / name)
                tables["lidarseg"].add(row | {"filename": name})
        for row in sensors.values():
            tables["sensor"].add(row)
        for location, name in masks.items():
            row = {"token": Path(name).stem, "category": "semantic_prior", "filename": name}
            tables["map"].add(row | {"log_tokens": logs[location]})


def _add_vocabulary(tables: Mapping[str, Table]) -> None:
    for index, name in enumerate(CATEGORIES):
        row = {"token": token(name), "name": name, "description": "", "index": index}
        tables["category"].add(row)
    for name in ATTRIBUTES:
        tables["attribute"].add({"token": token(name), "name": name, "description": ""})
    for number, level in enumerate(VISIBILITIES, 1):
        tables["visibility"].add({"token": str(number), "level": level, "description": ""})


def _add_scene(member: _Member, tables: Mapping[str, Table]) -> str:
    """It returns the token of the scene's log."""
    about, log = member.about, token(member.about["token"], "log")
    tables["log"].add(
        {
            "token": log,
            "logfile": about["logfile"],
            "vehicle": "awsim_py",
            "date_captured": "",
            "location": member.site.location,
            "map_origin": member.origin.tolist(),
            "time_origin": -member.delay_us,
        }
    )
    tables["scene"].add(
        {
            "token": about["token"],
            "log_token": log,
            "nbr_samples": about["samples"],
            "first_sample_token": about["ends"][0],
            "last_sample_token": about["ends"][1],
            "name": member.name,
            "description": about["description"],
        }
    )
    return log


def _add_rows(member: _Member, tables: Mapping[str, Table]) -> None:
    origin = member.origin
    for name in sorted({*SCENE_TABLES} - {"sensor", "lidarseg"}):
        for row in rows_of(member.folder / f"tables/{name}.json"):
            if name in _IN_THE_MAP:
                row["translation"] = (row["translation"] - origin).tolist()
            if "timestamp" in row:
                row["timestamp"] += member.delay_us
            tables[name].add(row)
