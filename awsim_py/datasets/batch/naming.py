"""An episode's name. It follows from its settings and input files, so it says what is done."""

import json
import re
from pathlib import Path

from awsim_py.core.cache import digest_of
from awsim_py.core.errors import InputError
from awsim_py.datasets.inputs import files_of, sources
from awsim_py.settings.root import Settings


class Namer:
    """It reads each file once, however many episodes use it."""

    def __init__(self) -> None:
        self._digests: dict[tuple[str, Path], dict[str, str]] = {}

    def inputs(self, settings: Settings) -> dict[str, str]:
        """The digest of each input file, by its path."""
        found: dict[str, str] = {}
        for source in sources(settings.to_values()):
            if source not in self._digests:
                self._digests[source] = {str(file): _digest(file) for file in files_of(*source)}
            found |= self._digests[source]
        return found

    def name(self, settings: Settings) -> str:
        """Defaults are left out, so that a version with more settings gives the same name."""
        given = settings.model_dump(mode="json", warnings=False, exclude_defaults=True)
        kinds = [(name, sensor.kind) for name, sensor in settings.sensors.items()]
        digest = digest_of(json.dumps([given, kinds, self.inputs(settings)], sort_keys=True))
        place = settings.map or Path("town")
        stem = (place.parent if place.stem == "lanelet2_map" else place).stem
        word = re.sub(r"\W+", "_", stem, flags=re.ASCII)
        return f"{word[:40]}-{digest[:12]}"


def check_unchanged(inputs: dict[str, str]) -> None:
    """Or an episode would get the name of what it was not made from."""
    for path, digest in inputs.items():
        if _digest(Path(path)) != digest:
            raise InputError(f"{path}: has changed since the batch began.")


def _digest(path: Path) -> str:
    try:
        return digest_of(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
