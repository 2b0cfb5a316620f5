"""The user's files that a run reads, from its settings as plain values."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from awsim_py.core.errors import InputError
from awsim_py.maps.lanelet2.files import METADATA_FILE, find_projector_file, map_folder, osm_files
from awsim_py.scenario.formats.reading import read_script
from awsim_py.scene.settings import POINT_CLOUD_FILE
from awsim_py.settings.load import PATH_KEYS

_RESOLVED = ("kit", "vehicle_info")
"""They are read to load the settings, which then hold all that they supplied."""
_IN_A_KIT = (".yaml", ".yml", ".xacro", ".urdf", ".xml", ".py")
_BESIDE_A_MESH = (".mtl", ".bin", ".png", ".jpg", ".jpeg", ".bmp", ".tga", ".webp")


def path_settings(values: Any) -> Iterator[tuple[dict[str, Any], str]]:
    """Each section of the settings that names a file, and the key that does."""
    for key, value in values.items() if isinstance(values, dict) else ():
        if key in PATH_KEYS and isinstance(value, str) and Path(value).is_absolute():
            yield values, key
        yield from path_settings(value)


def sources(values: dict[str, Any]) -> list[tuple[str, Path]]:
    """The key and path of each thing whose content decides the data, beyond the settings."""
    found = [
        (key, Path(section[key]))
        for section, key in path_settings(values)
        if key not in (*_RESOLVED, "junit") and section.get("enabled", True)
    ]
    world, place = values["world"], dict(found).get("map")
    if place and world["source"] == "pointcloud" and not world["pointcloud"]:
        found.append(("pointcloud", map_folder(place) / POINT_CLOUD_FILE))
    if (scenario := values.get("scenario")) and scenario.get("file"):
        found += [("catalog", file) for file in _read_by_scenario(scenario)]
    return found


def _read_by_scenario(scenario: dict[str, Any]) -> list[Path]:
    """An OpenSCENARIO file and its catalogs."""
    packages = {name: Path(folder) for name, folder in scenario["packages"].items()}
    with suppress(InputError):  # The episode says what is wrong with it.
        return read_script(Path(scenario["file"]), scenario["parameters"], packages).files
    return []


def kit_files(values: dict[str, Any]) -> set[Path]:
    return {
        file
        for section, key in path_settings(values)
        if key in _RESOLVED
        for file in files_of(key, Path(section[key]))
    }


def files_of(key: str, path: Path) -> list[Path]:
    """The files behind one setting's path."""
    found = [path]
    if key == "map":
        with suppress(InputError):  # The episode says what is wrong with it.
            found += [*osm_files(path), find_projector_file(path), map_folder(path) / METADATA_FILE]
    elif key == "pointcloud":
        found += path.glob("*.[pP][cC][dD]")
    elif key == "kit":
        found += [file for file in path.rglob("*") if file.suffix.lower() in _IN_A_KIT]
    elif key == "file" and path.suffix.lower() in (".obj", ".gltf") and path.is_file():
        found += _named_by_mesh(path)
    return sorted({file for file in found if file.is_file()})


def _named_by_mesh(path: Path) -> list[Path]:
    """Its materials, buffers and images, in its folder or up to two below."""
    near = [
        file
        for pattern in ("*", "*/*", "*/*/*")
        for file in path.parent.glob(pattern)
        if file.suffix.lower() in _BESIDE_A_MESH and file.is_file()
    ]

    def named_in(text: bytes) -> list[Path]:
        names = {file.name for file in near}
        used = {name for name in names if name.encode() in text or quote(name).encode() in text}
        return [file for file in near if file.name in used]

    direct = named_in(path.read_bytes())
    materials = [file.read_bytes() for file in direct if file.suffix.lower() == ".mtl"]
    return direct + named_in(b"".join(materials))
