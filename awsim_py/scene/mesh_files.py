"""The user's meshes, with their colours and textures."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from awsim_py.arrays import Floats, Ints
from awsim_py.errors import InputError
from awsim_py.geometry import rotation_from_rpy
from awsim_py.scene.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.settings import FURTHEST_M, MeshFile, PlacedMesh
from awsim_py.scene.textures import Texture
from awsim_py.schema import read_bytes

MOST_TRIANGLES = 5_000_000
"""In all meshes together."""
MOST_MESH_BYTES = 512 * 10**6
_LARGEST_TEXTURE = 1024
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
        try:
            mesh = Mesh.joined([self._part(part, label) for part in _load(settings, self._room)])
        except InputError:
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
        is_y_up = settings.up == "y" or (
            not settings.up and settings.file.suffix.lower()[:3] == ".gl"
        )
        turn = rotation_from_rpy(is_y_up * math.pi / 2, 0, math.radians(settings.yaw_deg))
        return Mesh(mesh.triangles @ turn.T, mesh.faces)

    def _part(self, part: Any, label: Label) -> Mesh:
        visual, material = part.visual, _MATERIALS.get(label, Material.WALL)
        colour = np.array([200, 200, 200])
        texture = int(Texture.PLAIN)
        uv = np.zeros((len(part.faces), 3, 2))
        if visual.kind == "texture":
            paint = visual.material
            image = getattr(paint, "baseColorTexture", None) or getattr(paint, "image", None)
            factor = getattr(paint, "baseColorFactor", None)
            if image is not None and visual.uv is not None:
                colour, texture = np.full(3, 255), len(Texture) + len(self.images)
                uv = np.nan_to_num(visual.uv[part.faces] * (1, -1) + (0, 1))
                self.images.append(_texels(image))
            elif not hasattr(paint, "baseColorFactor"):
                colour = paint.main_color[:3]
            if factor is not None:
                colour = 255 * (np.array(factor[:3]) / 255) ** (1 / 2.2)  # glTF's are linear
        elif visual.kind:
            colour = visual.face_colors[:, :3]
        return Mesh.of(np.array(part.triangles), material, label, colour).textured(texture, uv)


def _load(settings: MeshFile, room: int) -> list[Any]:
    """`room` is the number of triangles that it may have."""
    import trimesh  # noqa: PLC0415 - slow, and most runs read no mesh

    path = settings.file
    if path.suffix.lower() not in (".gltf", ".glb", ".obj", ".ply"):
        raise InputError(f"{path}: is no mesh that we read. Give glTF, GLB, OBJ or PLY.")
    read_bytes(path, MOST_MESH_BYTES)
    scene = trimesh.load_scene(path, process=False)
    # Counted before instances are copied, since a small glTF file can repeat a part without end.
    count = sum(
        len(getattr(scene.geometry.get(name), "faces", ())) * len(nodes)
        for name, nodes in scene.graph.geometry_nodes.items()
    )
    if not count:
        raise InputError(f"{path}: has 0 triangles. Export it with its faces.")
    if count > room:
        raise InputError(
            f"{path}: its {count:,} triangles take the meshes beyond the limit of "
            f"{MOST_TRIANGLES:,} in all. Simplify it."
        )
    parts = scene.dump()
    return [part for part in parts if isinstance(part, trimesh.Trimesh) and len(part.faces)]


def _texels(image: Any) -> Ints:
    """(height, width, 4), with sides that are powers of two and nothing that glows."""
    size = [min(2 ** math.ceil(math.log2(side)), _LARGEST_TEXTURE) for side in image.size]
    return np.pad(np.array(image.convert("RGB").resize(size)), ((0, 0), (0, 0), (0, 1)))
