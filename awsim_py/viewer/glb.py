"""Our meshes as glTF, which a browser can draw."""

import numpy as np
import trimesh

from awsim_py.core.arrays import Floats, Ints

_GAMMA = 2.2


def glb_of(triangles: Floats, colours: Ints) -> bytes:
    """(n, 3, 3) m and (n, 3) RGB. Both sides show, and with no normals they are shaded flat."""
    linear = (255 * (colours / 255) ** _GAMMA).round().astype(np.uint8)
    material = trimesh.visual.material.PBRMaterial(
        metallicFactor=0.0, roughnessFactor=1.0, doubleSided=True
    )
    mesh = trimesh.Trimesh(
        triangles.reshape(-1, 3),
        np.arange(3 * len(triangles)).reshape(-1, 3),
        visual=trimesh.visual.TextureVisuals(material=material),
        process=False,
    )
    mesh.visual.vertex_attributes["color"] = np.pad(
        linear, ((0, 0), (0, 1)), constant_values=255
    ).repeat(3, 0)
    return bytes(trimesh.exchange.gltf.export_glb(mesh.scene(), include_normals=False))
