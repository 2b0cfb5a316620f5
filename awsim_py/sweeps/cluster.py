"""Variants on a Ray cluster. Each of its workers is sent the sweep's files once."""

import atexit
import dataclasses
import tempfile
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.datasets.batch.cluster import (
    check_address,
    cluster_cpus,
    join_cluster,
    mirror,
    mirrored,
)
from awsim_py.datasets.scratch import scratch_folder
from awsim_py.settings.load import PATH_KEYS
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.results import Result
from awsim_py.sweeps.running import Job, input_files, run_job
from awsim_py.sweeps.variants import Variant, covering

_mirrors: dict[str, Path] = {}
"""On a worker, the folder with the files of each sweep."""


class RayWorkers:
    def __init__(
        self, address: str, count: int | None, variants: Iterable[Variant], setup: Setup
    ) -> None:
        check_address(address, "scenario")
        files: set[Path] = set()
        for variant in covering(variants):
            files.add(variant.source.scenario)
            with suppress(InputError):  # Its run says what is wrong with it.
                files.update(input_files(variant, setup.settings(variant)))
        self._ray = ray = join_cluster(address, "scenario")
        self._files = ray.put([(path, path.read_bytes()) for path in filter(Path.is_file, files)])
        self._remote = ray.remote(num_cpus=1, max_retries=0, scheduling_strategy="SPREAD")(_work)
        self.at_once = count or 2 * cluster_cpus(ray)

    def submit(self, job: Job) -> Future[Result]:
        # Inside a list, Ray passes the reference on without fetching what it names.
        future: Future[Result] = self._remote.remote(job, [self._files]).future()
        return future

    def close(self) -> None:
        self._ray.shutdown()


def _work(job: Job, files: list[Any]) -> Result:
    """On a worker."""
    root = _mirror(files[0])
    source = job.variant.source
    source = dataclasses.replace(source, scenario=mirrored(source.scenario, root))
    setup = dataclasses.replace(
        job.setup,
        options=_with_mirrored_paths(job.setup.options, root),
        packages={name: mirrored(folder, root) for name, folder in job.setup.packages.items()},
    )
    variant = Variant(source, job.variant.parameters)
    result = run_job(dataclasses.replace(job, variant=variant, setup=setup))
    return dataclasses.replace(
        result,
        reason=result.reason.replace(str(root), ""),
        notes=[note.replace(str(root), "") for note in result.notes],
        files={path.removeprefix(str(root)): digest for path, digest in result.files.items()},
    )


def _mirror(files: Any) -> Path:
    import ray  # noqa: PLC0415 - an optional extra

    if files.hex() not in _mirrors:
        lasting = ExitStack()
        atexit.register(lasting.close)
        root = lasting.enter_context(scratch_folder(Path(tempfile.gettempdir()))).resolve()
        mirror(ray.get(files), root)
        _mirrors[files.hex()] = root
    return _mirrors[files.hex()]


def _with_mirrored_paths(options: dict[str, Any], root: Path) -> dict[str, Any]:
    moved = dict(options)
    for key, value in options.items():
        if isinstance(value, dict):
            moved[key] = _with_mirrored_paths(value, root)
        elif str(key).rpartition(".")[2] in PATH_KEYS and str(value).startswith("/"):
            moved[key] = str(mirrored(value, root))
    return moved
