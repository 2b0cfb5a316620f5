"""Generated textures: (height, width, 4) uint8, which repeat. Alpha marks what glows at night."""

import numpy as np

from awsim_py.core.arrays import Ints
from awsim_py.core.randomness import random_stream
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import MATERIALS_OWN, Mesh
from awsim_py.scene.painting.brushes import noise, unlit
from awsim_py.scene.painting.clothes import clothes
from awsim_py.scene.painting.facades import facades
from awsim_py.scene.painting.paving import ASPHALT_M, paving
from awsim_py.scene.painting.plants import plants
from awsim_py.scene.painting.shops import shops
from awsim_py.scene.painting.signs import signs
from awsim_py.scene.texture_names import Texture

_OWN = {
    Material.ASPHALT: (Texture.ASPHALT, ASPHALT_M),
    Material.PAINT: (Texture.WORN_PAINT, 5.0),
    Material.PAVEMENT: (Texture.SLABS, 9.6),
    Material.GROUND: (Texture.GRASS, 24.0),
    Material.FOLIAGE: (Texture.LEAVES, 3.5),
    Material.WOOD: (Texture.BARK, 2.5),
    Material.WALL: (Texture.CONCRETE, 8.0),
    Material.CONCRETE: (Texture.CONCRETE, 8.0),
    Material.ROOF: (Texture.TILES, 9.6),
}
"""Each material's texture, and the metres after which it repeats."""


def with_own_textures(mesh: Mesh) -> Mesh:
    """Lay each material's texture on the faces that have no other, from above or from the side."""
    faces = mesh.faces.copy()
    own = [_OWN.get(material, (Texture.PLAIN, 1.0)) for material in Material]
    rows = np.flatnonzero(faces["texture"] == MATERIALS_OWN)
    textures, repeats = np.array(own)[faces["material"][rows]].T
    facing = np.abs(mesh.normals[rows]).argmax(axis=1)
    axes = np.array([(1, 2), (0, 2), (0, 1)])[facing]
    uv = np.take_along_axis(mesh.triangles[rows], axes[:, None], axis=2) / repeats[:, None, None]
    faces["texture"][rows], faces["uv"][rows] = textures, uv - np.floor(uv[:, :1])
    return Mesh(mesh.triangles, faces)


def generate_textures(seed: int) -> list[Ints]:
    """In the order of Texture."""
    rng = random_stream(seed, "textures")
    images = {
        Texture.PLAIN: unlit(np.ones((1, 1))),
        Texture.CLOUDS: unlit(0.5 + 0.16 * noise(rng, (512, 512), 1.5)),
        Texture.SIGNS: signs(),
    }
    for draw in (paving, plants, facades, shops, clothes):
        images |= draw(rng)
    return [(images.pop(name).clip(0, 1) * 255 + 0.5).astype(np.uint8) for name in Texture]
