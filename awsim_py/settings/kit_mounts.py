"""The frames in a kit folder's `*_calibration.yaml` files."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import RootModel

from awsim_py.core.errors import InputError
from awsim_py.core.schema import Foreign, read_bytes, read_yaml_mapping, validate
from awsim_py.settings.root import BASE_LINK, MOST_FRAMES

_MAIN_FILES = ("sensors_calibration.yaml", "sensor_kit_calibration.yaml")


class _Entry(Foreign):
    x: float
    y: float
    z: float
    roll: float
    pitch: float
    yaw: float
    type: Any = None


class _Entries(RootModel[dict[str, dict[str, _Entry]]]):
    """By parent, then by child."""


class Mount(NamedTuple):
    frame: dict[str, Any]
    """As an entry of `frames`."""
    file: Path
    device: str
    """What the file says is there, if it does."""


def read_mounts(folder: Path, files: list[Path], notes: list[str]) -> dict[str, Mount]:
    """By frame. Autoware's two main files win over the others, which kits often leave stale.

    `notes` gains a sentence for each file or frame that is left out.
    """
    mounts: dict[str, Mount] = {}
    for path in filter(None, (find_one(folder, files, name) for name in _MAIN_FILES)):
        for child, mount in _read(path):
            if mounts.setdefault(child, mount) is not mount:
                raise InputError(f"{path}: {child} has two parents. Keep one.")
        _check_count(folder, len(mounts))
    waiting: list[tuple[str, Mount]] = []
    for path in files:
        name = path.name.lower()
        if name.endswith(("_calibration.yaml", "_calibration.yml")) and name not in _MAIN_FILES:
            if _holds_mounts(path):
                waiting += _read(path)
                _check_count(folder, len(mounts.keys() | dict(waiting).keys()))
            else:
                notes.append(f"{path.name} holds no mounts, and is not read.")
    while ready := [pair for pair in waiting if pair[1].frame["parent"] in (BASE_LINK, *mounts)]:
        for child, mount in ready:
            waiting.remove((child, mount))
            if (kept := mounts.setdefault(child, mount)).frame != mount.frame:
                notes.append(f"{child} is taken from {kept.file}, and differs in {mount.file}.")
    notes += [
        f"{child} of {mount.file.name} is left out: {mount.frame['parent']} is not on {BASE_LINK}."
        for child, mount in waiting
    ]
    if all(mount.frame["parent"] != BASE_LINK for mount in mounts.values()):
        raise InputError(
            f"{folder}: nothing in it is mounted on base_link. "
            f"It needs {' and '.join(_MAIN_FILES)}."
        )
    return mounts


def find_one(folder: Path, files: list[Path], name: str) -> Path | None:
    found = [path for path in files if path.name.lower() == name]
    if len(found) > 1:
        raise InputError(f"{folder}: holds both {found[0]} and {found[1]}. Give one kit's folder.")
    return found[0] if found else None


def _check_count(folder: Path, count: int) -> None:
    if count > MOST_FRAMES:
        raise InputError(
            f"{folder}: has {count:,} frames, beyond the limit of {MOST_FRAMES}. "
            "Remove those that are not needed."
        )


def _holds_mounts(path: Path) -> bool:
    """Cameras' and IMUs' own calibrations have such names too, and need not be valid YAML."""
    try:
        parents = read_yaml_mapping(path).values()
    except InputError:
        if b"yaw" in read_bytes(path).lower():
            raise
        return False
    return any(
        isinstance(entry, dict)
        and len({str(key).lower() for key in entry} & {*_Entry.model_fields}) > 3
        for children in parents
        if isinstance(children, dict)
        for name, entry in children.items()
        if name != "ros__parameters"
    )


def _read(path: Path) -> list[tuple[str, Mount]]:
    entries = validate(_Entries, read_yaml_mapping(path), str(path)).root
    if not entries:
        raise InputError(f"{path}: is empty. Put the frames in it, or remove it.")
    return [
        (child, Mount(_frame(parent, entry), path, str(entry.type or "")))
        for parent, children in entries.items()
        for child, entry in children.items()
    ]


def _frame(parent: str, entry: _Entry) -> dict[str, Any]:
    angles = {"roll_rad": entry.roll, "pitch_rad": entry.pitch, "yaw_rad": entry.yaw}
    return {"parent": parent, "x": entry.x, "y": entry.y, "z": entry.z} | angles
