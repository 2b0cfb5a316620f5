"""glTF and GLB files. trimesh reads them, with DracoPy for compressed ones.

trimesh passes over some of the standard in silence: sparse and normalised accessors, texture
transforms, further UV sets, triangle fans and morph weights. A handler of its extension mechanism
applies those to each primitive. What neither can apply is refused, or gets a warning.
"""

import io
import json
import logging
import math
import struct
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.schema import read_bytes

COLOUR, UV = "_AWSIM_COLOUR", "_AWSIM_UV"
"""Vertex attributes: (n, 3) linear RGB, and (n, 2) from the texture's top left."""

_DRACO, _OURS = "KHR_draco_mesh_compression", "AWSIM_primitive"
_APPLIED = (_DRACO, "KHR_mesh_quantization")
_LOOKS_ONLY = ("KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "KHR_technique")
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
_WRAPS = {33071: "clamp", 33648: "mirror"}
_NO_TRANSFORM = {"rotation": 0.0, "scale": (1.0, 1.0), "offset": (0.0, 0.0)}
_TRIANGLES, _FAN = 4, 6
_BINARY_CHUNK = "the GLB's own buffer"

Json = dict[str, Any]

logger = logging.getLogger(__name__)


def load_gltf(path: Path, most_bytes: int) -> Any:
    """A trimesh scene. Each material's name says how its texture wraps, such as `clamp repeat`."""
    import trimesh  # noqa: PLC0415 - slow, and most runs read no mesh
    from trimesh.exchange.gltf.extensions import register_handler  # noqa: PLC0415

    document, files = _open(path, most_bytes)
    _check_extensions(path, document)
    _check_nodes(path, document)
    _check_accessors(path, document, most_bytes)
    completion = _Completion(document)
    register_handler(_OURS, scope="primitive_preprocess")(completion)
    text = io.BytesIO(json.dumps(_for_trimesh(path, document)).encode())
    scene = trimesh.load_scene(text, file_type="gltf", resolver=files, process=False)
    if completion.errors:
        raise completion.errors[0]
    materials = [getattr(part.visual, "material", None) for part in scene.geometry.values()]
    if any(material and material.name and not material.baseColorTexture for material in materials):
        logger.warning(
            "%s: a texture is missing, or is not PNG, JPEG or WebP. Its surface is plain.", path
        )
    return scene


class _Files(dict[str, bytes]):
    """The buffers and images that a document names, read when they are asked for."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes = folder, most_bytes

    def __missing__(self, uri: str) -> bytes:
        return read_bytes(self._folder / unquote(uri).replace("\\", "/"), self._most_bytes)


def _open(path: Path, most_bytes: int) -> tuple[Json, _Files]:
    content, files = read_bytes(path, most_bytes), _Files(path.parent, most_bytes)
    if not content.startswith(b"glTF"):
        return _parsed(path, content), files
    text_end = 20 + struct.unpack_from("<I", content, 12)[0]
    document, files[_BINARY_CHUNK] = _parsed(path, content[20:text_end]), content[text_end + 8 :]
    for buffer in document.get("buffers", [])[:1]:
        buffer.setdefault("uri", _BINARY_CHUNK)
    return document, files


def _parsed(path: Path, text: bytes) -> Json:
    def number(digits: str) -> float:
        """glTF lets an index or a count be written as 1.0."""
        value = float(digits)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    try:
        return dict(json.loads(text, parse_float=number))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}: is not a readable mesh, as its JSON is damaged: {error}. Export it again."
        ) from None


def _check_extensions(path: Path, document: Json) -> None:
    for name in document.get("extensionsRequired", []):
        if name not in _APPLIED and not name.startswith(_LOOKS_ONLY):
            raise InputError(
                f"{path}: needs the glTF extension {name}, which we do not read. "
                "Export it without that."
            )
    if "EXT_mesh_gpu_instancing" in document.get("extensionsUsed", []):
        logger.warning("%s: EXT_mesh_gpu_instancing is not read, so each part appears once.", path)


def _check_nodes(path: Path, document: Json) -> None:
    children = [child for node in document.get("nodes", []) for child in node.get("children", [])]
    if len(set(children)) < len(children):
        logger.warning("%s: a node has several parents, which glTF forbids. It appears once.", path)


def _check_accessors(path: Path, document: Json, most_bytes: int) -> None:
    """Before anything is allocated for them."""
    total = 0
    for number, accessor in enumerate(document.get("accessors", [])):
        size = np.dtype(_COMPONENTS[accessor["componentType"]]).itemsize * _WIDTHS[accessor["type"]]
        count = accessor["count"]
        claim = f"{path}: accessor {number} claims {count:,} elements"
        if "bufferView" in accessor:
            view = document["bufferViews"][accessor["bufferView"]]
            end = accessor.get("byteOffset", 0) + (count - 1) * view.get("byteStride", size) + size
            if count < 0 or end > view["byteLength"]:
                raise InputError(f"{claim}, but its buffer does not hold them. Export it again.")
        if (total := total + abs(count) * size) > most_bytes:
            raise InputError(
                f"{claim}, which takes the file beyond the limit of {most_bytes // 10**6} MB "
                "when it is unpacked. Simplify it."
            )


def _for_trimesh(path: Path, document: Json) -> Json:
    """Only its surfaces, with our handler last on each primitive."""
    for mesh in document.get("meshes", []):
        mesh["primitives"] = list(filter(_is_surface, mesh["primitives"]))
        for primitive in mesh["primitives"]:
            position = document["accessors"][primitive["attributes"]["POSITION"]]
            draco = primitive.get("extensions", {}).get(_DRACO)
            is_packed = draco and "bufferView" not in position
            if is_packed and not find_spec("DracoPy"):
                raise SetupError(
                    f"{path} is compressed with Draco, which needs the 'draco' extra: "
                    "pip install 'DracoPy>=2'."
                )
            ours = {_OURS: {"weights": mesh.get("weights", [])}}
            primitive["extensions"] = ({_DRACO: draco} if is_packed else {}) | ours
    # trimesh loses whatever hangs from a camera, or from a mesh with nothing in it.
    for node in document.get("nodes", []):
        node.pop("camera", None)
        if "mesh" in node and not document["meshes"][node["mesh"]]["primitives"]:
            del node["mesh"]
    return document | {"materials": _base_textures(document)}


def _is_surface(primitive: Json) -> bool:
    return primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]


def _base_textures(document: Json) -> list[Json]:
    """Its materials, with nothing else."""
    materials: list[Json] = []
    for material in document.get("materials", []):
        materials.append({})
        if texture := _base_colour(material)[1]:
            index = document["textures"][texture["index"]].get("sampler")
            sampler = {} if index is None else document["samplers"][index]
            wraps = (_WRAPS.get(sampler.get(axis, 0), "repeat") for axis in ("wrapS", "wrapT"))
            materials[-1]["name"] = " ".join(wraps)
            materials[-1]["pbrMetallicRoughness"] = {"baseColorTexture": texture}
    return materials


def _base_colour(material: Json) -> tuple[list[float], Json | None]:
    """Its linear RGBA factor, and the reference to its texture."""
    if old := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return old.get("diffuseFactor", [1.0] * 4), old.get("diffuseTexture")
    usual = material.get("pbrMetallicRoughness", {})
    return usual.get("baseColorFactor", [1.0] * 4), usual.get("baseColorTexture")


class _Completion:
    """Gives a primitive plain positions and indices, COLOUR and UV."""

    def __init__(self, document: Json) -> None:
        self._document = document
        self.errors: list[Exception] = []
        """trimesh would only log them, and go on."""

    def __call__(self, context: Json) -> None:
        try:
            self._complete(context)
        except Exception as error:
            self.errors.append(error)

    def _complete(self, context: Json) -> None:
        primitive, arrays = context["primitive"], context["accessors"]
        given = primitive["attributes"]
        positions = self._values(context, given["POSITION"])
        if _DRACO in primitive["extensions"] and not positions.any():
            raise ValueError("its Draco data is damaged")
        for weight, target in zip(
            context["data"]["weights"], primitive.get("targets", []), strict=False
        ):
            if weight and "POSITION" in target:
                positions = positions + weight * self._values(context, target["POSITION"])

        index = primitive.get("material")
        factor, texture = _base_colour({} if index is None else self._document["materials"][index])
        tints = self._values(context, given["COLOR_0"])[:, :3] if "COLOR_0" in given else 1.0
        plain = {"POSITION": positions, COLOUR: np.full(positions.shape, factor[:3]) * tints}
        if texture:
            transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
            name = f"TEXCOORD_{transform.get('texCoord', texture.get('texCoord', 0))}"
            if name in given:
                plain[UV] = _transformed(self._values(context, given[name]), transform)

        corners = np.arange(len(positions))
        if "indices" in primitive:
            corners = self._values(context, primitive["indices"]).ravel().astype(int)
        if primitive.get("mode") == _FAN:
            primitive["mode"] = _TRIANGLES
            corners = np.column_stack(np.broadcast_arrays(corners[0], corners[1:-1], corners[2:]))
        primitive["attributes"] = {name: len(arrays) + place for place, name in enumerate(plain)}
        arrays += [*plain.values(), corners]
        primitive["indices"] = len(arrays) - 1

    def _values(self, context: Json, index: int) -> Floats:
        """(count, width) an accessor's numbers."""
        accessor, stored = self._document["accessors"][index], context["accessors"][index]
        values = np.array(stored, float).reshape(-1, _WIDTHS[accessor["type"]])
        if sparse := accessor.get("sparse"):

            def read(part: Json, kind: Any, count: int) -> Floats:
                view = context["views"][part["bufferView"]]
                return np.frombuffer(view, kind, count, part.get("byteOffset", 0))

            count, kind = sparse["count"], _COMPONENTS[sparse["indices"]["componentType"]]
            changed = read(sparse["values"], stored.dtype, count * values.shape[1])
            values[read(sparse["indices"], kind, count)] = changed.reshape(count, -1)
        if accessor.get("normalized") and stored.dtype.kind in "iu":
            values = np.maximum(values / np.iinfo(stored.dtype).max, -1.0)
        return values


def _transformed(uv: Floats, transform: Json) -> Floats:
    """Scaled, turned and then offset, as KHR_texture_transform has it."""
    angle, scale, offset = (transform.get(key, usual) for key, usual in _NO_TRANSFORM.items())
    if not np.isfinite([angle, *scale, *offset]).all():
        raise ValueError("a texture transform has NaN or infinity in it")
    turn = np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])
    return np.asarray(uv * scale @ turn.T + offset)
