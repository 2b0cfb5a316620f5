"""What a kit's launch and xacro files say is at each frame.

They are read as plain XML. Expanding them would need every package that they include.
"""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from awsim_py.core.errors import InputError
from awsim_py.core.schema import read_bytes

_XACRO_WORDS = ("macro", "include", "property", "arg", "if", "unless", "insert_block")
_LOOKUP = re.compile(r"""\[\s*['"]([^'"]+)['"]\s*\]\s*\[\s*['"]x['"]\s*\]""")
"""As in `calibration['parent']['child']['x']`."""


class Claim(NamedTuple):
    device: str
    """In the kit's own words: a macro, a launch file or a model."""
    file: Path
    is_binding: bool
    """A driver must suit its device, whereas a macro is often borrowed from another."""


def read_claims(
    files: list[Path], frames: Collection[str], notes: list[str]
) -> dict[str, list[Claim]]:
    """For every frame. `notes` gains a sentence for each file that cannot be read."""
    claims: dict[str, list[Claim]] = {frame: [] for frame in frames}
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    for path in files:
        is_launch = path.name.lower().endswith((".launch.xml", ".launch"))
        if not (is_launch or path.suffix.lower() == ".xacro") or not path.is_file():
            continue
        try:
            root = etree.fromstring(read_bytes(path), parser)
        except (etree.XMLSyntaxError, InputError) as error:
            notes.append(f"{path.name} is not read, so it names no models: {error}")
            continue
        for name, device in _drivers(root) if is_launch else _macros(root):
            # A device's macro mounts `NAME_base_link` or `NAME_link`, and its driver uses `NAME`.
            for frame in claims.keys() & {name, f"{name}_link", f"{name}_base_link"}:
                claims[frame].append(Claim(device, path, is_launch))
    return claims


def _drivers(root: Any) -> Iterator[tuple[str, str]]:
    for include in root.iter("include"):
        given = {arg.get("name"): arg.get("value", "") for arg in include.iter("arg")}
        if frame := given.get("sensor_frame") or given.get("frame_id"):
            model = given.get("sensor_model") or given.get("model") or "$"
            launched = include.get("file", "").rpartition("/")[2].partition(".")[0]
            yield frame, launched if "$" in model else model


def _macros(root: Any) -> Iterator[tuple[str, str]]:
    for call in root.iter(etree.Element):
        if call.prefix == "xacro" and (macro := etree.QName(call).localname) not in _XACRO_WORDS:
            values = [value for part in call.iter(etree.Element) for value in part.values()]
            looked_up = _LOOKUP.search(" ".join(values))
            yield looked_up[1] if looked_up else call.get("name", ""), macro
