"""Combines the layers of settings: options win over the file, and the file over the kit."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from awsim_py.errors import InputError
from awsim_py.schema import hint, merged, nested, parse_yaml, read_yaml_mapping, validate
from awsim_py.sensors.kinds import SENSOR_KINDS
from awsim_py.settings.root import Settings

_KITS = {path.stem: path for path in Path(__file__).with_name("kits").glob("*.yaml")}


def load_settings(
    config: Path | None = None,
    options: Mapping[str, Any] | None = None,
    without: Iterable[str] = (),
) -> Settings:
    """`options` has dotted keys. `without` names sensor kinds to leave out."""
    from_file = _anchored(read_yaml_mapping(config), config.parent) if config else {}
    given = _anchored(
        merged(*(nested(key, value) for key, value in (options or {}).items())), Path()
    )
    kit = _kit_file(str(merged(from_file, given).get("kit", "awsim")))
    empty_sections: dict[str, Any] = {
        name: {} for name in ("clock", "world", "traffic", "ego", "frames", "sensors")
    }
    layers = [
        (empty_sections, ""),
        (_anchored(read_yaml_mapping(kit), kit.parent), str(kit)),
        (from_file, str(config)),
        (given, ""),
    ]
    values = merged(*(layer for layer, _ in layers))
    _switch_off(values, without)
    try:
        return validate(Settings, values)
    except InputError as error:
        key = str(error).partition(": ")[0]
        source = next((name for layer, name in reversed(layers) if _sets(layer, key)), "")
        raise InputError(f"{source}: {error}" if source else str(error)) from None


def parse_assignment(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, with the value as YAML."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {text}: it should be KEY=VALUE, such as clock.gate=awsim.")
    return key.strip(), parse_yaml(value, f"--set {key}")


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in a file are relative to that file."""
    paths = {
        key: str((folder / os.path.expanduser(values[key])).absolute())
        for key in ("map", "kit")
        if isinstance(values.get(key), str | Path) and (key == "map" or values[key] not in _KITS)
    }
    return values | paths


def _kit_file(kit: str) -> Path:
    if kit not in _KITS and not Path(kit).is_file():
        raise InputError(
            f"kit: {kit} is neither a built-in kit nor a file. "
            f"{hint(Path(kit).name, sorted(_KITS))}"
        )
    return _KITS.get(kit, Path(kit))


def _switch_off(values: dict[str, Any], kinds: Iterable[str]) -> None:
    sensors = values["sensors"] if isinstance(values["sensors"], dict) else {}
    for kind in kinds:
        if kind not in SENSOR_KINDS:
            raise InputError(
                f"--without: '{kind}' is no sensor kind. {hint(kind, list(SENSOR_KINDS))}"
            )
        for name, sensor in sensors.items():
            if isinstance(sensor, dict) and sensor.get("kind") == kind:
                sensors[name] = sensor | {"enabled": False}


def _sets(layer: Any, dotted_key: str) -> bool:
    for part in dotted_key.split("."):
        if not isinstance(layer, Mapping):
            break
        layer = {str(key): value for key, value in layer.items()}
        if part not in layer:
            return False
        layer = layer[part]
    return True
