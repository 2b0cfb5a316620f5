"""The files that OSM data comes in, and what tells an extract from a Lanelet2 map."""

import bz2
import gzip
import lzma
import re
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.core.schema import read_bytes
from awsim_py.maps.lanelet2.osm import MOST_MAP_BYTES

MOST_PBF_BYTES = 8 * 10**6
"""As XML it is about fifteen times as large."""

_OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_HIGHWAY = re.compile(rb"""\bk\s*=\s*["']highway["']""")
_LANELET = re.compile(rb"""\bv\s*=\s*["']\s*lanelet\s*["']""", re.IGNORECASE)


def read_xml(path: Path) -> bytes:
    suffix = path.suffix.lower()
    if suffix == ".pbf":
        return _from_pbf(path)
    if suffix not in _OPENERS:
        return read_bytes(path, MOST_MAP_BYTES)
    try:
        with _OPENERS[suffix](path) as file:
            xml = bytes(file.read(MOST_MAP_BYTES + 1))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot be unpacked: {error}. Download it again.") from None
    if len(xml) > MOST_MAP_BYTES:
        raise _too_large(path)
    return xml


def looks_like_extract(xml: bytes) -> bool:
    return b"highway" in xml and bool(_HIGHWAY.search(xml)) and not _LANELET.search(xml)


def _from_pbf(path: Path) -> bytes:
    import osmium  # noqa: PLC0415

    packed = osmium.io.FileBuffer(read_bytes(path, MOST_PBF_BYTES), "pbf")
    with tempfile.TemporaryDirectory() as scratch:
        xml = Path(scratch, "extract.osm")
        try:
            with osmium.SimpleWriter(osmium.io.File(str(xml), "osm,add_metadata=false")) as writer:
                osmium.apply(osmium.io.Reader(packed), writer)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"{path}: cannot be unpacked: {error}. Download it again.") from None
        if xml.stat().st_size > MOST_MAP_BYTES:
            raise _too_large(path)
        return xml.read_bytes()


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path}: unpacks to more than the limit of {MOST_MAP_BYTES // 10**6} MB. "
        "Take a smaller extract."
    )
