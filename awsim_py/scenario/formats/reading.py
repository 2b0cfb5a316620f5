"""Reads OpenSCENARIO XML or TIER IV's YAML into a `Script`."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from awsim_py.scenario.formats.documents import read_document
from awsim_py.scenario.formats.errors import Refusals


class Script(NamedTuple):
    files: list[Path]
    map: Path | None
    notes: list[str]


def read_script(path: Path, parameters: Mapping[str, str], packages: Mapping[str, Path]) -> Script:
    raise Refusals([f"{read_document(path).where}: it is not supported."])


def check_constraints(path: Path, parameters: Mapping[str, str]) -> None:
    read_document(path)
