"""Episodes on a Ray cluster: their input files go to the worker, and their bags come back."""

import dataclasses
import logging
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.schema import dump_yaml, parse_yaml
from awsim_py.datasets.batch.episode import EpisodeError, WorkerLostError, run_episode
from awsim_py.datasets.batch.plan import Episode
from awsim_py.datasets.inputs import kit_files, path_settings
from awsim_py.datasets.recording.bag import SETTINGS_FILE
from awsim_py.datasets.scratch import scratch_folder

_PIECE_BYTES = 16 * 2**20
_FROM_A_NODE = (
    "Run {command} on a node of the cluster, with the head's HOST:PORT or `auto`. "
    "`ray start --address HOST:PORT --num-cpus 0` makes this machine one that takes no work."
)


def check_address(address: str, command: str = "batch") -> None:
    """Ray Client has no streaming tasks, by which bags come back."""
    if "://" in address:
        remedy = _FROM_A_NODE.format(command=command)
        raise InputError(f"--ray {address}: addresses such as ray:// are not supported. {remedy}")


def join_cluster(address: str, command: str = "batch") -> Any:
    """The module `ray`, connected."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray  # noqa: PLC0415 - an optional extra
    except ImportError:
        raise SetupError("--ray needs the 'ray' extra: pip install 'ray>=2.30'.") from None
    try:
        ray.init(
            address=address,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
    except (ConnectionError, ValueError, RuntimeError) as error:
        remedy = _FROM_A_NODE.format(command=command)
        raise SetupError(
            f"--ray {address}: no cluster can be joined there ({error}). {remedy}"
        ) from None
    return ray


def cluster_cpus(ray: Any) -> int:
    return max(int(ray.cluster_resources().get("CPU", 1)), 1)


def mirrored(path: Path | str, root: Path) -> Path:
    """Where a worker keeps its copy of an absolute path. Relative references between them hold."""
    return Path(os.path.normpath(f"{root}{os.path.normpath(path)}"))


def mirror(contents: Iterable[tuple[Path, bytes]], root: Path) -> None:
    for path, content in contents:
        copy = mirrored(path, root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)


class Cluster:
    def __init__(self, address: str) -> None:
        self._ray = join_cluster(address)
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
        return cluster_cpus(self._ray)

    def run_episode(self, episode: Episode, scratch: Path) -> Path:
        """As `episode.run_episode`."""
        with self._shipping:
            settings = parse_yaml(episode.settings_yaml, "settings")
            files = sorted({*map(Path, episode.inputs), *kit_files(settings)})
            for path in set(files) - self._shipped.keys():
                self._shipped[path] = self._ray.put(path.read_bytes())
        folder = scratch / episode.name
        folder.mkdir()
        try:
            for piece in self._remote.remote(
                episode, files, *(self._shipped[path] for path in files)
            ):
                name, data = self._ray.get(piece)
                path = Path(f"{folder}{os.path.normpath(f'/{name}')}")  # never outside it
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as file:
                    file.write(data)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, Exception) and not isinstance(cause, WorkerLostError):
                raise EpisodeError(str(cause)) from None
            raise WorkerLostError(f"its worker was lost ({type(error).__name__})") from None
        return folder


def _work(episode: Episode, files: list[Path], *contents: bytes) -> Iterator[tuple[str, bytes]]:
    """On a worker. It yields the bag's files in pieces."""
    with scratch_folder(Path(tempfile.gettempdir())) as scratch:
        inputs = scratch / "inputs"
        mirror(zip(files, contents, strict=True), inputs)
        settings = parse_yaml(episode.settings_yaml, "settings")
        for section, key in path_settings(settings):
            section[key] = str(mirrored(section[key], inputs))
        folder = run_episode(
            dataclasses.replace(episode, settings_yaml=dump_yaml(settings)), scratch
        )
        for path in filter(Path.is_file, folder.rglob("*")):
            if path.name in (SETTINGS_FILE, "summary.json", "summary.html"):
                path.write_bytes(path.read_bytes().replace(bytes(inputs), b""))
            with path.open("rb") as file:
                while piece := file.read(_PIECE_BYTES):
                    yield str(path.relative_to(folder)), piece
