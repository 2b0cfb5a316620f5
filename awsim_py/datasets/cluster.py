"""Episodes on a Ray cluster: their input files go to the worker, and their bags come back."""

import dataclasses
import logging
import os
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from awsim_py.datasets.bag import SETTINGS_FILE
from awsim_py.datasets.episode import EpisodeError, WorkerLostError, run_episode
from awsim_py.datasets.plan import Episode
from awsim_py.errors import SetupError
from awsim_py.maps.reader import find_osm_file, find_projector_file
from awsim_py.scene.settings import POINT_CLOUD_FILE
from awsim_py.schema import dump_yaml, parse_yaml
from awsim_py.settings.load import PATH_KEYS

_PIECE_BYTES = 16 * 2**20
_BESIDE_A_MESH = (".mtl", ".bin", ".png", ".jpg", ".jpeg")


class Cluster:
    def __init__(self, address: str) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray  # noqa: PLC0415 - an optional extra
        except ImportError:
            raise SetupError("--ray needs the 'ray' extra: pip install 'ray>=2.30'.") from None
        self._ray: Any = ray
        try:
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise SetupError(f"--ray {address}: no cluster answers there: {error}") from None
        options = {
            "num_cpus": 1,
            "max_retries": 0,
            "scheduling_strategy": "SPREAD",
            "_generator_backpressure_num_objects": 4,
        }
        self._remote = self._ray.remote(**options)(_work)
        self._shipped: dict[Path, Any] = {}
        self._shipping = threading.Lock()

    @property
    def cpus(self) -> int:
        return max(int(self._ray.cluster_resources().get("CPU", 1)), 1)

    def run_episode(self, episode: Episode, scratch: Path) -> Path:
        """As `episode.run_episode`."""
        with self._shipping:
            files = sorted(_inputs(parse_yaml(episode.settings_yaml, "settings")))
            for path in set(files) - self._shipped.keys():
                self._shipped[path] = self._ray.put(path.read_bytes())
        folder = scratch / episode.name
        folder.mkdir()
        try:
            for piece in self._remote.remote(
                episode, files, *(self._shipped[path] for path in files)
            ):
                name, data = self._ray.get(piece)
                with (folder / Path(name).name).open("ab") as file:
                    file.write(data)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, Exception) and not isinstance(cause, WorkerLostError):
                raise EpisodeError(str(cause)) from None
            raise WorkerLostError(f"its worker was lost ({type(error).__name__})") from None
        return folder


def _paths(values: Any) -> Iterator[tuple[dict[str, Any], str]]:
    """Each section of the settings that names a file, and the key that does."""
    for key, value in values.items() if isinstance(values, dict) else ():
        if key in PATH_KEYS and isinstance(value, str) and Path(value).is_absolute():
            yield values, key
        yield from _paths(value)


def _inputs(settings: dict[str, Any]) -> set[Path]:
    paths = []
    for section, key in _paths(settings):
        path = Path(section[key])
        if key == "map":
            path = find_osm_file(path)
            paths.append(find_projector_file(path))
            paths += [path.with_name(POINT_CLOUD_FILE)] * (
                settings["world"]["source"] == "pointcloud"
            )
        elif key == "file" and path.suffix.lower() in (".obj", ".gltf"):
            near = [*path.parent.glob("*"), *path.parent.glob("*/*")]
            paths += [other for other in near if other.suffix.lower() in _BESIDE_A_MESH]
        paths.append(path)
    found = {file for path in paths for file in [path, *path.rglob("*.yaml"), *path.rglob("*.pcd")]}
    return {file for file in found if file.is_file()}


def _work(episode: Episode, files: list[Path], *contents: bytes) -> Iterator[tuple[str, bytes]]:
    """On a worker. It yields the bag's files in pieces."""
    with tempfile.TemporaryDirectory(prefix="awsim_py-") as scratch:
        inputs = f"{scratch}/inputs"
        for path, content in zip(files, contents, strict=True):
            copy = Path(os.path.normpath(f"{inputs}{os.path.normpath(path)}"))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        settings = parse_yaml(episode.settings_yaml, "settings")
        for section, key in _paths(settings):
            section[key] = f"{inputs}{os.path.normpath(section[key])}"
        folder = run_episode(
            dataclasses.replace(episode, settings_yaml=dump_yaml(settings)), Path(scratch)
        )
        for path in folder.iterdir():
            if path.name in (SETTINGS_FILE, "summary.json", "summary.html"):
                path.write_bytes(path.read_bytes().replace(inputs.encode(), b""))
            with path.open("rb") as file:
                while piece := file.read(_PIECE_BYTES):
                    yield path.name, piece
