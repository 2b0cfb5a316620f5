"""T4 has a dataset for each episode, and lists that say which split each is in."""

import json
from collections.abc import Sequence
from pathlib import Path

from awsim_py import __version__
from awsim_py.core.schema import dump_yaml
from awsim_py.datasets.formats.exporter import ExportedEpisode, Exporter, link_tree
from awsim_py.datasets.formats.nuscenes.tables import open_tables
from awsim_py.datasets.formats.reading import Recorded
from awsim_py.datasets.formats.t4.attachments import attach_bag, attach_map
from awsim_py.datasets.formats.t4.scene import TABLES, Scene

_VERSION = "0"
_SPLITS = ("train", "val", "test")
_LISTS = {"splits_3d.yaml": "/", "splits_2d.yaml": "   "}
"""What stands between a dataset's name and its version. AWML's tools differ in that."""


class T4Exporter(Exporter):
    unit = "samples"
    stands_alone = False

    def check(self, recorded: Recorded) -> None:
        recorded.check_lidars()

    def export(self, recorded: Recorded, folder: Path) -> int:
        with open_tables(folder / "annotation", TABLES) as tables:
            scene = Scene(recorded, folder, tables)
            if not (count := scene.write()):
                return 0
            if attach_map(recorded, folder / "map"):
                scene.link_lights_to_map()
        attach_bag(recorded, folder / "input_bag")
        status = {"awsim_py": {"version": __version__, "settings": recorded.settings}}
        (folder / "status.json").write_text(json.dumps(status, indent=1) + "\n")
        return count

    def finish(self, episodes: Sequence[ExportedEpisode], folder: Path) -> None:
        splits: dict[str, list[str]] = {split: [] for split in _SPLITS}
        for episode in episodes:
            link_tree(episode.folder, folder / episode.name / _VERSION)
            splits.setdefault(episode.split, []).append(episode.name)
        for file, separator in _LISTS.items():
            lists = {
                split: [name + separator + _VERSION for name in names]
                for split, names in splits.items()
            }
            (folder / file).write_text(dump_yaml({"version": 1} | lists), "utf-8")
