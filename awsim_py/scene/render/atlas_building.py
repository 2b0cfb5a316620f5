"""Lays the textures out as the atlas has them, and keeps that on disk."""

from collections.abc import Sequence

import numpy as np

from awsim_py.core.arrays import Ints
from awsim_py.core.cache import cached_arrays, digest_of, source_digest
from awsim_py.scene.render.atlas import SPARE, Atlas
from awsim_py.scene.textures import generate_textures


def load_atlas(seed: int, own: Sequence[Ints]) -> Atlas:
    """The generated textures of a world seed, followed by the user's `own`."""
    digest = digest_of(
        f"{seed} {[image.shape for image in own]}",
        *(image.tobytes() for image in own),
        source_digest(__name__),
    )
    return Atlas(
        **cached_arrays(
            "textures", digest, lambda: _build_atlas([*generate_textures(seed), *own])._asdict()
        )
    )


def _build_atlas(images: Sequence[Ints]) -> Atlas:
    """From (height, width, 4) uint8 images."""
    sheets = [_sheet(image.astype(np.float32)) for image in images]
    texels = [
        np.ascontiguousarray(sheet + 0.5, np.uint8).view(np.int32).ravel() for sheet in sheets
    ]
    firsts = np.cumsum([0, *map(len, texels)])[:-1]
    powers = np.log2([image.shape[1::-1] for image in images])
    return Atlas(np.concatenate(texels), np.column_stack([firsts, powers]).astype(np.int32))


def _sheet(image: Ints) -> Ints:
    levels = _halvings(np.concatenate(_halvings(image)).swapaxes(0, 1))
    sheet = np.concatenate([part for level in levels for part in (level, level[:1])]).swapaxes(0, 1)
    return np.pad(sheet, ((0, 1), (0, 2 * image.shape[1] + SPARE - sheet.shape[1]), (0, 0)))


def _halvings(image: Ints) -> list[Ints]:
    levels = [image]
    while len(levels[-1]) > 1:
        levels.append((levels[-1][::2] + levels[-1][1::2]) / 2)
    return levels
