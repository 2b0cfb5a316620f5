"""The settings that run a scenario's file, in any of the three languages."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal

from awsim_py.core.errors import InputError
from awsim_py.scenario.formats.documents import language_of
from awsim_py.settings.load import load_settings
from awsim_py.settings.root import Settings

EgoChoice = Literal["scenario", "autopilot", "commands"]


def scenario_settings(
    path: Path,
    parameters: Mapping[str, str] | None = None,
    packages: Mapping[str, Path] | None = None,
    ego: EgoChoice | None = None,
    options: Mapping[str, Any] | None = None,
    config: Path | None = None,
    without: Collection[str] = (),
) -> Settings:
    """`options` has dotted keys, and wins over the file. For our own YAML `parameters` has too."""
    options = dict(options or {})
    if ego in ("autopilot", "commands"):
        options.setdefault("ego.driver", ego)
    if language_of(path) != "native":
        section = {"file": path, "parameters": dict(parameters or {})}
        section["packages"] = {name: str(folder) for name, folder in (packages or {}).items()}
        if ego:
            options["scenario.moves_ego"] = ego == "scenario"
        return load_settings(config, {"scenario": section} | options, without)
    if ego == "scenario":
        raise InputError(f"{path}: our own language never moves the ego. Use --ego autopilot.")
    if config:
        raise InputError(f"{path}: is a file of settings itself. Leave out --config.")
    settings = load_settings(path, dict(parameters or {}) | options, without)
    if settings.scenario is None:
        raise InputError(f"{path}: has no scenario section. Give a scenario's file.")
    return settings
