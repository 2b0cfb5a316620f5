"""Combines the layers of settings: options win over the file, and the file over the kit."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.schema import (
    Frozen,
    as_listed,
    flattened,
    hint,
    merged,
    nested,
    parse_yaml,
    read_bytes,
    read_yaml_mapping,
    respelt,
    validate,
)
from awsim_py.scenario.formats.documents import language_of
from awsim_py.scene.weather import spelt_out
from awsim_py.sensors.kinds import SENSOR_KINDS
from awsim_py.settings.awsim_json import read_awsim_json
from awsim_py.settings.released import with_its_world
from awsim_py.settings.root import TERRAIN, Settings
from awsim_py.settings.vehicle_info import read_vehicle_info

_KITS = {path.stem: path for path in Path(__file__).with_name("kits").glob("*.yaml")}
PATH_KEYS = ("map", "kit", "calibration", "file", "pointcloud", "vehicle_info", "junit")
_SECTIONS = [
    name
    for name, field in Settings.model_fields.items()
    if field.default_factory or isinstance(field.default, Frozen)
]
_BUILT_IN = {"kit": tuple(_KITS), "map": (TERRAIN,)}


def load_settings(
    config: Path | None = None,
    options: Mapping[str, Any] | None = None,
    without: Collection[str] = (),
) -> Settings:
    """`options` has dotted keys. `without` names sensor kinds to leave out."""
    from_file = anchored(_read_config(config), config.parent) if config else {}
    spelt = (respelt_layer(nested(*option)) for option in (options or {}).items())
    given = merged(*(anchored(option, Path()) for option in spelt))
    own = merged(from_file, given)
    kit = str(own.get("kit", "awsim"))
    folder = None
    if kit not in _KITS and Path(kit).is_dir():
        from awsim_py.settings import user_kit  # noqa: PLC0415 - it loads the LiDAR's kernels

        folder = user_kit.read_user_kit(Path(kit))
    kit_values = _without_replaced(folder.layer if folder else _read_kit(kit), own, bool(folder))
    layers: list[tuple[dict[str, Any], str]] = [
        ({name: {} for name in _SECTIONS}, ""),
        (kit_values, str(_KITS.get(kit, kit))),
        (_scenario_layer(own), ""),
        (_vehicle_layer(merged(kit_values, from_file, given)), ""),
        (from_file, str(config)),
        (given, ""),
    ]
    values = merged(*(layer for layer, _ in layers))
    _switch_off(values, without)
    try:
        settings = validate(Settings, values)
    except InputError as error:
        key = str(error).partition(": ")[0]
        source = next((name for layer, name in reversed(layers) if _sets(layer, key)), "")
        raise InputError(f"{source}: {error}" if source else str(error)) from None
    if folder:
        user_kit.describe_kit(folder, settings, own.get("sensors") or {})
    return settings


def parse_assignment(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, with the value as YAML."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {text}: it should be KEY=VALUE, such as clock.gate=awsim.")
    return key.strip(), parse_yaml(value, f"--set {key}")


def anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in a file are relative to that file."""
    result = dict(values)
    for key, value in values.items():
        if key == "parameters" and "file" in values:
            continue  # Those of a scenario's file, whose names are its own.
        if key == "packages" and isinstance(value, dict):
            folders = (folder / os.path.expanduser(str(path)) for path in value.values())
            result[key] = {
                name: str(path.absolute()) for name, path in zip(value, folders, strict=True)
            }
        elif isinstance(value, dict):
            result[key] = anchored(value, folder)
        elif (
            str(key).rpartition(".")[2] in PATH_KEYS
            and isinstance(value, str | Path)
            and str(value) not in _BUILT_IN.get(key, ())
        ):
            path = (folder / os.path.expanduser(value)).absolute()
            # In other letter case, a built-in name gives way to the user's file of that name.
            name = as_listed(str(value), _BUILT_IN.get(key, ()))
            result[key] = name if name != str(value) and not path.exists() else str(path)
        elif key == "weather":
            with suppress(ValueError):  # validation names the fault
                result[key] = spelt_out(value)
    return result


def respelt_layer(values: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """With keys and choices in the settings' own letter case."""
    layer = dict(respelt(Settings, values, where))
    sensors = layer.get("sensors")
    for name, sensor in sensors.items() if isinstance(sensors, dict) else ():
        if isinstance(sensor, dict):
            layer["sensors"][name] = _respelt_sensor(sensor, f"{where}sensors.{name}.")
    return layer


def _respelt_sensor(sensor: dict[str, Any], where: str) -> dict[str, Any]:
    """Its kind may be in another layer. Kinds are loaded only if a key has capitals to mend."""
    kinds = list(SENSOR_KINDS)
    if (named := as_listed(sensor.get("kind"), kinds)) in kinds:
        sensor, kinds = sensor | {"kind": named}, [named]
    if any(key != key.lower() for key, _ in flattened(sensor)):
        for kind in kinds:
            with suppress(SetupError):  # Validation names a broken plugin, if it is used.
                sensor = respelt(SENSOR_KINDS[kind], sensor, where)
    return sensor


def _read_config(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".json":
        return read_awsim_json(path)
    is_xml = path.suffix.lower() in (".xosc", ".xml")
    may_be_tier4 = not is_xml and path.is_file() and b"OpenSCENARIO" in read_bytes(path)
    if is_xml or (may_be_tier4 and language_of(path) == "tier4"):
        return {"scenario": {"file": path.name}}
    return with_its_world(_read_layer(path))


def _scenario_layer(own: dict[str, Any]) -> dict[str, Any]:
    if not (isinstance(own.get("scenario"), dict) and own["scenario"].get("file")):
        return {}
    from awsim_py.settings.scenario_layer import scenario_layer  # noqa: PLC0415 - few runs need it

    return scenario_layer(own)


def _read_layer(path: Path) -> dict[str, Any]:
    return respelt_layer(read_yaml_mapping(path), f"{path}: ")


def _vehicle_layer(values: dict[str, Any]) -> dict[str, Any]:
    path = values["ego"].get("vehicle_info") if isinstance(values.get("ego"), dict) else None
    return {"ego": {"vehicle": read_vehicle_info(Path(path))}} if isinstance(path, str) else {}


def _read_kit(kit: str) -> dict[str, Any]:
    path = _KITS.get(kit, Path(kit))
    if not path.is_file():
        raise InputError(
            f"kit: {kit} is no built-in kit, file or folder. {hint(path.name, sorted(_KITS))}"
        )
    values = anchored(_read_layer(path), path.parent)
    if "extends" not in values:
        return values
    if (base := as_listed(str(values.pop("extends")), _KITS)) not in _KITS:
        raise InputError(
            f"{path}: extends: '{base}' is no built-in kit. {hint(base, sorted(_KITS))}"
        )
    return merged(_read_kit(base), values)


def _without_replaced(
    kit: dict[str, Any], given: dict[str, Any], is_inferred: bool
) -> dict[str, Any]:
    """A sensor of the kit that is given another kind keeps only its frame.

    A model that was only inferred gives way to a calibration, which tells the device itself.
    """
    own, others = kit.get("sensors"), given.get("sensors")
    if isinstance(own, dict) and isinstance(others, dict):
        for name, sensor in own.items():
            if not (isinstance(sensor, dict) and isinstance(other := others.get(name), dict)):
                continue
            if other.get("kind") not in (None, sensor.get("kind")):
                own[name] = {key: value for key, value in sensor.items() if key == "frame_id"}
            elif is_inferred and other.get("calibration"):
                sensor.pop("model", None)
    return kit


def _switch_off(values: dict[str, Any], kinds: Collection[str]) -> None:
    sensors = values["sensors"] if isinstance(values["sensors"], dict) else {}
    present = {
        name: str(sensor["kind"])
        for name, sensor in sensors.items()
        if isinstance(sensor, dict) and "kind" in sensor
    }
    # A recording may name a kind whose plugin this machine lacks.
    known = sorted({*SENSOR_KINDS, *present.values()})
    for word in known if "all" in kinds else kinds:
        if (kind := as_listed(word, known)) not in known:
            raise InputError(f"--without: '{kind}' is no sensor kind. {hint(kind, known)}")
        for name in present:
            if present[name].lower() == kind.lower():
                sensors[name] = sensors[name] | {"enabled": False}


def _sets(layer: Any, dotted_key: str) -> bool:
    for part in dotted_key.split("."):
        if not isinstance(layer, Mapping):
            break
        layer = {str(key): value for key, value in layer.items()}
        if part not in layer:
            return False
        layer = layer[part]
    return True
