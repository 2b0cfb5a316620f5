"""Generated textures: (height, width, 4) uint8, which repeat. Alpha marks what glows at night."""

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.randomness import random_stream
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import MATERIALS_OWN, Mesh
from awsim_py.scene.texture_names import Texture

BAYS = 8
"""A facade has this many windows across, and as many storeys."""

_SIZE = 512


_OWN = {
    Material.ASPHALT: (Texture.ASPHALT, 12.0),
    Material.PAINT: (Texture.CONCRETE, 3.0),
    Material.PAVEMENT: (Texture.SLABS, 9.6),
    Material.GROUND: (Texture.GRASS, 24.0),
    Material.FOLIAGE: (Texture.LEAVES, 9.0),
    Material.WALL: (Texture.CONCRETE, 12.0),
    Material.CONCRETE: (Texture.CONCRETE, 12.0),
    Material.ROOF: (Texture.TILES, 9.6),
}
"""Each material's texture, and the metres after which it repeats."""

# The window's left, right, top and bottom within a bay; its panes; the share that is lit.
_WINDOWS = {
    Texture.SHOPS: (0.08, 0.92, 0.26, 0.9, 2, 0.6),
    Texture.HOUSE: (0.3, 0.7, 0.28, 0.68, 2, 0.35),
    Texture.FLATS: (0.18, 0.82, 0.24, 0.72, 3, 0.35),
    Texture.OFFICES: (0.03, 0.97, 0.28, 0.72, 2, 0.25),
    Texture.CURTAIN_WALL: (0.02, 0.98, 0.04, 0.86, 2, 0.2),
}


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
    fine, patchy, broad = (_noise(rng, roughness) for roughness in (0.2, 1.0, 1.6))
    row, column = np.indices((_SIZE, _SIZE))
    slabs = rng.normal(0, 0.025, (16, 16))[row // 32, column // 32]
    joints = (row % 32 == 0) | (column % 32 == 0)
    cracks = (np.abs(broad.T + 0.25 * patchy) < 0.012) & (broad > 0.3)
    tints = {
        Texture.PLAIN: np.ones((1, 1)),
        Texture.ASPHALT: 0.84 + 0.04 * fine + 0.028 * patchy + 0.018 * broad - 0.2 * cracks,
        Texture.SLABS: 0.88 + 0.02 * fine + 0.015 * patchy + slabs - 0.2 * joints,
        Texture.GRASS: (0.78 + 0.06 * fine + 0.045 * patchy)[..., None]
        + broad[..., None] * (0.05, 0.015, 0.02),
        Texture.LEAVES: (0.72 + 0.15 * _noise(rng, 0.6))[..., None]
        + broad[..., None] * (0.05, 0, 0),
        Texture.CONCRETE: 0.9 + 0.018 * fine + 0.025 * patchy,
        Texture.TILES: 0.92
        + 0.04 * patchy
        - 0.22 * (row % 16 / 16) ** 2
        - 0.08 * (column % 16 == 0),
        Texture.CLOUDS: 0.5 + 0.16 * _noise(rng, 1.5),
    }
    wall = 0.93 + 0.012 * fine + 0.018 * patchy
    images = [_image(tint, 0.0) for tint in tints.values()]
    return images + [_facade(texture, wall, rng) for texture in _WINDOWS]


def _noise(rng: np.random.Generator, smoothness: float) -> Floats:
    """Unit variance, with an amplitude of frequency to the power of -smoothness."""
    frequency = np.hypot(np.fft.fftfreq(_SIZE)[:, None], np.fft.rfftfreq(_SIZE))
    spectrum = np.fft.rfft2(rng.standard_normal((_SIZE, _SIZE)))
    spectrum *= np.maximum(frequency, 4 / _SIZE) ** -smoothness * (frequency > 0)
    noise = np.fft.irfft2(spectrum)
    return np.asarray(noise / noise.std())


def _facade(texture: Texture, wall: Floats, rng: np.random.Generator) -> Ints:
    left, right, top, bottom, panes, lit_share = _WINDOWS[texture]
    (storey, bay), (down, across) = np.divmod((np.indices(wall.shape) + 0.5) * BAYS / _SIZE, 1)

    def per_window(*shape: int) -> Floats:
        return np.asarray(rng.random((BAYS, BAYS, *shape))[storey.astype(int), bay.astype(int)])

    inset = np.min([across - left, right - across, down - top, bottom - down], axis=0)
    mullion = np.abs(((across - left) / (right - left) * panes + 0.5) % 1 - 0.5) < 0.02 * panes
    is_glass = (inset > 0.018) & ~mullion
    is_blind = down < top + (bottom - top) * (2 * per_window() - 1.2)
    shine = 0.62 + 0.35 * per_window() + 0.3 * (bottom - down)
    glass = np.where(is_blind[..., None], (0.66, 0.66, 0.62), shine[..., None] * (0.27, 0.36, 0.47))
    sill = (across > left - 0.03) & (across < right + 0.03) & (np.abs(down - bottom - 0.03) < 0.02)
    tint = np.where(inset > 0, 0.62, wall - 0.22 * sill - 0.1 * (down > 0.975))[
        ..., None
    ] * np.ones(3)
    if texture == Texture.SHOPS:
        is_fascia = (down > 0.06) & (down < 0.22) & (np.abs(across - 0.5) < 0.44)
        tint[is_fascia] = (0.25 + 0.7 * per_window(3) ** 2)[is_fascia]
    glow = is_glass * (per_window() < lit_share) * (0.45 + 0.55 * per_window())
    return _image(np.where(is_glass[..., None], glass, tint), glow)


def _image(tint: Floats, glow: Floats | float) -> Ints:
    image = np.empty((*tint.shape[:2], 4))
    image[..., :3], image[..., 3] = tint.reshape(*tint.shape[:2], -1), glow
    return np.asarray((image.clip(0, 1) * 255).round(), np.uint8)
