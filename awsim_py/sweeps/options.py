"""The options that all variants of a sweep share, and the settings that they make for one."""

import json
import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.core.schema import parse_yaml, read_yaml_mapping
from awsim_py.settings.load import anchored, parse_assignment
from awsim_py.settings.root import Settings
from awsim_py.settings.scenario_files import EgoChoice, scenario_settings
from awsim_py.sweeps.values import as_param
from awsim_py.sweeps.variants import Variant

_FLAGS = ("map", "kit", "duration")
"""Settings that have an option of their own."""


@dataclass(frozen=True)
class Setup:
    """Its paths are absolute, so that it means the same in any process."""

    options: dict[str, Any] = field(default_factory=dict)
    """Settings by dotted key."""
    packages: dict[str, Path] = field(default_factory=dict)
    ego: EgoChoice | None = None
    has_sensors: bool = False

    @classmethod
    def parse(
        cls,
        assignments: Iterable[str],
        named: dict[str, Any],
        packages: Iterable[str],
        ego: EgoChoice | None,
    ) -> "Setup":
        """`named` has the settings that have options of their own, and None for those not given."""
        options = dict(map(parse_assignment, assignments))
        options |= {key: value for key, value in named.items() if value is not None}
        if options.get("autoware") and ego not in (None, "commands"):
            raise InputError(f"--ego {ego}: with --autoware, Autoware drives. Leave one out.")
        ego = "commands" if options.get("autoware") else ego
        return cls(anchored(options, Path()), dict(map(_package, packages)), ego)

    @property
    def has_stack(self) -> bool:
        return self.ego == "commands"

    def settings(self, variant: Variant) -> Settings:
        source, options = variant.source, dict(self.options)
        if source.refusal:
            raise InputError(source.refusal)
        # Our own language may name a sensor of the kit.
        if not (self.has_sensors or source.is_native or any("sensors" in key for key in options)):
            options.setdefault("kit", "none")
        for key, text in variant.parameters.items():
            if key not in source.declared:
                options |= _as_option(key, parse_yaml(text, f"--param {key}"), options, variant)
        return scenario_settings(
            source.scenario, variant.declared, self.packages, self.ego, options
        )

    def command(self, variant: Variant) -> str:
        """The shell command that runs this variant alone."""
        source = variant.source
        words = ["awsim_py", "scenario", str(source.scenario)]
        for name, value in variant.parameters.items():
            words += ["--param", as_param(name, value)]
        for name, folder in self.packages.items():
            words += ["--package", f"{name}={folder}"]
        words += ["--ego", self.ego] if self.ego else []
        for key, value in self.options.items():
            if key in _FLAGS and value is not None:
                words += [f"--{key}", str(value)]
            elif (key, value) == ("autoware", True):
                words.append("--autoware")
            else:
                text = json.dumps(value, default=str, ensure_ascii=False)
                words += ["--set", f"{key}={text}"]
        return shlex.join(words)


def _package(text: str) -> tuple[str, Path]:
    name, equals, folder = text.partition("=")
    if not (name.strip() and equals and folder):
        raise InputError(f"--package {text}: it should be NAME=DIR.")
    if not (path := Path(os.path.expanduser(folder)).resolve()).is_dir():
        raise InputError(f"--package {text}: {path} is no folder. Check the path.")
    return name.strip(), path


def _as_option(key: str, value: Any, options: dict[str, Any], variant: Variant) -> dict[str, Any]:
    """Layers of settings replace a list whole, so a key that leads into one gives all of it."""
    parts = key.split(".")
    if not (variant.source.is_native and any(map(str.isdecimal, parts))):
        return {key: value}
    path = variant.source.scenario
    node: Any = anchored(read_yaml_mapping(path), path.parent)
    while parts and isinstance(node, dict):
        node = node.get(parts.pop(0))
    if not (parts and isinstance(node, list)):
        return {key: value}
    list_key = key.rsplit(".", len(parts))[0]
    return {list_key: _replaced(options.get(list_key, node), parts, value, key)}


def _replaced(node: Any, parts: list[str], value: Any, key: str) -> Any:
    if not parts:
        return value
    first, *rest = parts
    if not isinstance(node, list):
        section = node if isinstance(node, dict) else {}
        return section | {first: _replaced(section.get(first), rest, value, key)}
    if not first.isdecimal() or (at := int(first)) >= len(node):
        raise InputError(f"--param {key}: that list's items are numbered 0 to {len(node) - 1}.")
    return [*node[:at], _replaced(node[at], rest, value, key), *node[at + 1 :]]
