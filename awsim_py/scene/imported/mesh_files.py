"""The user's meshes, with their colours and textures."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.geometry import rotation_from_rpy
from awsim_py.core.labels import Label
from awsim_py.core.schema import read_bytes
from awsim_py.scene.imported import gltf
from awsim_py.scene.imported.sheets import Sheets
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.settings import FURTHEST_M, MeshFile, PlacedMesh
from awsim_py.scene.texture_names import Texture

MOST_TRIANGLES = 5_000_000
"""In all meshes together."""
MOST_MESH_BYTES = 512 * 10**6
_MATERIALS = {
    Label.ROAD: Material.ASPHALT,
    Label.MARKING: Material.PAINT,
    Label.PAVEMENT: Material.PAVEMENT,
    Label.TERRAIN: Material.GROUND,
    Label.VEGETATION: Material.FOLIAGE,
    Label.SIGN: Material.SIGN,
}


class MeshReader:
    """Collects the images of all that it reads, so that their texture numbers differ."""

    def __init__(self) -> None:
        self.images: list[Ints] = []
        self._room = MOST_TRIANGLES

    def placed(self, settings: PlacedMesh, standing_height: Callable[[Floats], float]) -> Mesh:
        """In the map frame."""
        mesh = self._read(settings, Label[settings.label.upper()])
        position = list(settings.position)
        if len(position) == 2:
            position.append(standing_height(np.array(position)))
        return Mesh(mesh.triangles * settings.scale + position, mesh.faces)

    def model(self, settings: MeshFile, label: Label) -> tuple[Mesh, Floats]:
        """Stretched to fill the unit box, and its (3,) size before that."""
        mesh = self._read(settings, label)
        low, size = mesh.triangles.min(axis=(0, 1)), np.ptp(mesh.triangles, axis=(0, 1))
        if size.min() < 1e-6:
            raise InputError(f"{settings.file}: is flat. An actor's model needs a volume.")
        return Mesh((mesh.triangles - low) / size - (0.5, 0.5, 0), mesh.faces), size

    def _read(self, settings: MeshFile, label: Label) -> Mesh:
        is_gltf = settings.file.suffix.lower() in (".gltf", ".glb")
        try:
            parts, sheets = [], Sheets(self.images)
            for part, poses in _load(settings.file, is_gltf, self._room):
                paint = _gltf_paint(part) if is_gltf else _paint(part)
                own = _painted(part, paint, label, sheets)
                parts += [_moved(own, pose) for pose in poses]
            mesh = Mesh.joined(parts)
        except (InputError, SetupError):
            raise
        except Exception as error:  # trimesh and Pillow raise whatever a damaged file leads to.
            raise InputError(
                f"{settings.file}: is not a readable mesh ({error!r}). Export it again."
            ) from None
        self._room -= len(mesh)
        if not (np.abs(mesh.triangles) <= FURTHEST_M).all():
            raise InputError(
                f"{settings.file}: has corners that are not finite, or beyond the limit of "
                f"{FURTHEST_M / 1000:,.0f} km from its origin. Export it in metres."
            )
        if not mesh.normals.any():
            raise InputError(
                f"{settings.file}: none of its triangles has an area. Export it again."
            )
        is_y_up = settings.up == "y" or (not settings.up and is_gltf)
        turn = rotation_from_rpy(is_y_up * math.pi / 2, 0, math.radians(settings.yaw_deg))
        return Mesh(mesh.triangles @ turn.T, mesh.faces)


class _Paint(NamedTuple):
    colours: Floats
    """(3,) or (faces, 3) RGB, from 0 to 255."""
    image: Any = None
    uv: Floats | None = None
    """(vertices, 2) from the image's top left."""
    wraps: Sequence[str] = ("repeat", "repeat")


def _paint(part: Any) -> _Paint:
    """Of an OBJ or a PLY."""
    visual = part.visual
    if visual.kind != "texture":
        return _Paint(visual.face_colors[:, :3] if visual.kind else np.full(3, 200))
    if visual.material.image is None or visual.uv is None:
        return _Paint(visual.material.main_color[:3])
    return _Paint(np.full(3, 255), visual.material.image, visual.uv * (1, -1) + (0, 1))


def _gltf_paint(part: Any) -> _Paint:
    linear = part.vertex_attributes[gltf.COLOUR][part.faces].mean(axis=1)
    colours = (255 * np.nan_to_num(linear).clip(0, 1) ** (1 / 2.2)).round()
    if (uv := part.vertex_attributes.get(gltf.UV)) is None:
        return _Paint(colours)
    material = part.visual.material
    return _Paint(colours, material.baseColorTexture, uv, material.name.split())


def _painted(part: Any, paint: _Paint, label: Label, sheets: Sheets) -> Mesh:
    material = _MATERIALS.get(label, Material.WALL)
    mesh = Mesh.of(np.array(part.triangles), material, label, paint.colours)
    if paint.image is None or paint.uv is None:
        return mesh.textured(Texture.PLAIN, np.zeros((len(mesh), 3, 2)))
    number, uv = sheets.add(paint.image, np.nan_to_num(paint.uv[part.faces]), paint.wraps)
    return mesh.textured(len(Texture) + number, uv)


def _moved(mesh: Mesh, pose: Floats) -> Mesh:
    with np.errstate(invalid="ignore"):  # Corners that are not finite are refused afterwards.
        return Mesh(mesh.triangles @ pose[:3, :3].T + pose[:3, 3], mesh.faces)


def _load(path: Path, is_gltf: bool, room: int) -> list[tuple[Any, list[Floats]]]:
    """Each part, and the (4, 4) poses of its instances. It may have `room` triangles."""
    import trimesh  # noqa: PLC0415 - slow, and most runs read no mesh

    if is_gltf:
        scene = gltf.load_gltf(path, MOST_MESH_BYTES)
    elif path.suffix.lower() in (".obj", ".ply"):
        read_bytes(path, MOST_MESH_BYTES)
        scene = trimesh.load_scene(path, process=False)
    else:
        raise InputError(f"{path}: is no mesh that we read. Give glTF, GLB, OBJ or PLY.")
    parts = [
        (scene.geometry[name], nodes)
        for name, nodes in scene.graph.geometry_nodes.items()
        if len(getattr(scene.geometry.get(name), "faces", ()))
    ]
    # Counted before instances are copied, since a small glTF file can repeat a part without end.
    count = sum(len(part.faces) * len(nodes) for part, nodes in parts)
    if not count:
        raise InputError(f"{path}: has 0 triangles. Export it with its faces.")
    if count > room:
        raise InputError(
            f"{path}: its {count:,} triangles take the meshes beyond the limit of "
            f"{MOST_TRIANGLES:,} in all. Simplify it."
        )
    return [(part, [scene.graph[node][0] for node in nodes]) for part, nodes in parts]
