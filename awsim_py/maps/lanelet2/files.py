"""Which files a map is made of. Names may have any letter case."""

from contextlib import suppress
from pathlib import Path

from awsim_py.core.errors import InputError
from awsim_py.core.schema import read_yaml_mapping
from awsim_py.maps.lanelet2.osm import MOST_MAP_BYTES

MAP_FILE = "lanelet2_map.osm"
"""In a divided map it is a folder of tiles."""
METADATA_FILE = "lanelet2_map_metadata.yaml"
PROJECTOR_FILE = "map_projector_info.yaml"
_HEAD_BYTES = 2**16


def is_opendrive(path: Path) -> bool:
    """By its suffix or, as some tools write `.xml`, by its root element."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return path.suffix.lower() == ".xodr" or b"<OpenDRIVE" in file.read(_HEAD_BYTES)
    return False


def map_folder(path: Path) -> Path:
    """The folder with the projector file and the point cloud, for any path that names a map."""
    if not path.is_dir():
        return path.parent
    around = path.absolute().parent
    is_named_as_tiles = path.absolute().name.lower() in (MAP_FILE, Path(MAP_FILE).stem)
    is_tiles = is_named_as_tiles or _in_any_case(around, METADATA_FILE).exists()
    has_own = any(_in_any_case(path, name).exists() for name in (PROJECTOR_FILE, MAP_FILE))
    return around if is_tiles and not has_own and len(_osm_files_in(path)) else path


def find_projector_file(path: Path) -> Path:
    """It need not exist."""
    return _in_any_case(map_folder(path), PROJECTOR_FILE)


def find_osm_file(path: Path) -> Path:
    """The map's one file or, if it is divided, the folder of its tiles."""
    if not path.exists():
        raise InputError(
            f"{path}: no such map. Give an Autoware map folder, an .osm file or an .xodr file."
        )
    if not path.is_dir():
        return path
    if (usual := _in_any_case(path, MAP_FILE)).exists():
        return usual
    if found := _osm_files_in(path):
        return path if found[1:] else found[0]
    if _osm_files_in(tiles := _in_any_case(path, Path(MAP_FILE).stem)):
        return tiles
    if len(roads := list(path.glob("[!.]*.[xX][oO][dD][rR]"))) == 1 and roads[0].is_file():
        return roads[0]
    others = f"{len(roads)} .xodr files" if roads else "no other .osm file"
    raise InputError(f"{path}: holds no {MAP_FILE}, and {others}. Give the map's own path.")


def osm_files(path: Path) -> list[Path]:
    """The map's one file, or all its tiles."""
    source = find_osm_file(path)
    if not source.is_dir():
        return [source]
    tiles = _osm_files_in(source)
    if not tiles:
        raise InputError(f"{source}: holds no .osm file. Put the map's tiles there.")
    if sum(tile.stat().st_size for tile in tiles if tile.is_file()) > MOST_MAP_BYTES:
        raise InputError(
            f"{source}: its tiles add up to more than the limit of {MOST_MAP_BYTES // 10**6} MB. "
            "Keep those that the drive needs."
        )
    if (metadata := _in_any_case(map_folder(source), METADATA_FILE)).exists():
        listed = {Path(str(key).lower()).name for key in read_yaml_mapping(metadata)}
        missing = listed - {tile.name.lower() for tile in tiles}
        if lost := sorted(name for name in missing if name.endswith(".osm")):
            raise InputError(
                f"{metadata}: lists the tile {lost[0]}, which is not in {source}. "
                "Copy the map again, or take the tile off the list."
            )
    return tiles


def _osm_files_in(folder: Path) -> list[Path]:
    """Without hidden ones, such as those that macOS adds to an archive."""
    return sorted(file for file in folder.glob("[!.]*.[oO][sS][mM]") if not file.is_dir())


def _in_any_case(folder: Path, name: str) -> Path:
    found = (file for file in folder.glob("*") if file.name.lower() == name)
    return folder / name if (folder / name).exists() else min(found, default=folder / name)
