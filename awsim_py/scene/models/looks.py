"""An actor's colours and dress, which follow from its id and its kind."""

from collections.abc import Mapping

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Ints, Records

LOOKS = 101
"""Ids that differ by a multiple of this look the same. It is prime, so any stride deals all."""
CHILD_M = 1.45
"""A pedestrian who is shorter is a child."""
RUNNING_LAMP = 6
"""The lamp number of whatever is lit by day too, unless its vehicle is parked."""

_Palette = Mapping[tuple[int, int, int], int]
"""Colours, and how common each is."""

_CARS: _Palette = {
    (236, 236, 234): 17, (226, 224, 214): 6, (176, 180, 186): 13, (112, 116, 122): 10,
    (70, 73, 79): 9, (26, 27, 31): 16, (30, 46, 92): 6, (40, 84, 160): 4, (124, 154, 184): 2,
    (168, 26, 30): 6, (98, 22, 32): 3, (38, 72, 56): 2, (172, 156, 130): 3, (88, 64, 48): 1,
    (204, 96, 32): 1, (222, 184, 48): 1,
}  # fmt: skip
_TAXIS: _Palette = {(236, 190, 44): 1}
_CABS: _Palette = {
    (234, 234, 230): 20, (180, 32, 34): 3, (34, 84, 164): 3, (36, 122, 78): 2, (228, 180, 40): 1,
}  # fmt: skip
_BUSES: _Palette = {
    (186, 30, 32): 3, (36, 92, 176): 3, (40, 136, 84): 2, (232, 186, 40): 2, (226, 120, 30): 1,
    (70, 160, 190): 1,
}  # fmt: skip
_CYCLES: _Palette = {
    (30, 31, 35): 3, (180, 28, 30): 3, (34, 80, 168): 2, (230, 230, 228): 1, (120, 124, 130): 2,
    (60, 140, 70): 1, (224, 120, 30): 1,
}  # fmt: skip
_BOXES: _Palette = {(240, 240, 236): 7, (208, 212, 216): 2, (230, 218, 184): 1}
_LIVERIES: _Palette = {(176, 30, 34): 3, (30, 70, 150): 3, (30, 116, 70): 2, (228, 130, 24): 1}
_STRIPES: _Palette = {(232, 232, 228): 4, (228, 216, 176): 1, (186, 190, 194): 1}
_TOPS: _Palette = {
    (50, 51, 57): 4, (240, 240, 236): 5, (56, 74, 124): 3, (122, 124, 130): 3, (132, 164, 200): 2,
    (170, 40, 44): 2, (186, 164, 128): 3, (78, 92, 62): 2, (50, 100, 168): 2, (214, 150, 160): 1,
    (214, 176, 64): 1, (104, 40, 52): 1, (110, 76, 52): 1,
}  # fmt: skip
_LEATHERS: _Palette = {(32, 33, 37): 6, (62, 64, 70): 2, (40, 50, 80): 2, (130, 34, 36): 1}
_TROUSERS: _Palette = {
    (46, 47, 53): 5, (57, 73, 115): 5, (90, 120, 165): 5, (102, 104, 111): 2, (172, 152, 120): 2,
    (78, 62, 50): 1,
}  # fmt: skip
_SKINS: _Palette = {
    (228, 184, 158): 3, (212, 164, 132): 4, (186, 136, 102): 2, (140, 96, 68): 1, (98, 66, 50): 1,
}  # fmt: skip
_HAIRS: _Palette = {
    (28, 24, 24): 5, (58, 40, 30): 4, (104, 72, 44): 2, (176, 144, 92): 1, (116, 106, 96): 1,
}  # fmt: skip


def dealt(weights: list[int], stride: int) -> Ints:
    """(LOOKS,) numbers of `weights`, each as often as its weight says, and well mixed."""
    draws = (np.arange(LOOKS) * stride % LOOKS + 0.5) / LOOKS
    return np.searchsorted(np.cumsum(weights) / sum(weights), draws)


def _paints(kind: ActorKind) -> Ints:
    bodywork, cloth = {
        ActorKind.TAXI: (_TAXIS, _TOPS),
        ActorKind.BUS: (_BUSES, _STRIPES),
        ActorKind.TRUCK: (_CABS, _BOXES),
        ActorKind.BARREL: (_CYCLES, _TOPS),
        ActorKind.SPHERE: (_CYCLES, _TOPS),
        ActorKind.BICYCLE: (_CYCLES, _TOPS),
        ActorKind.MOTORCYCLE: (_CYCLES, _LEATHERS),
    }.get(kind, (_CARS, _TOPS))
    third = _LIVERIES if kind == ActorKind.TRUCK else _TROUSERS
    strides = zip((bodywork, cloth, third, _SKINS, _HAIRS), (39, 44, 30, 57, 18), strict=True)
    colours = [np.array(list(each))[dealt(list(each.values()), step)] for each, step in strides]
    return np.stack(colours, axis=1).astype(np.uint8)


_PAINTS = np.array([_paints(kind) for kind in ActorKind])


def paints_of(actors: Records) -> Ints:
    """(n, PAINTED, 3) RGB for ACTOR rows."""
    return np.asarray(_PAINTS[actors["kind"], actors["id"] % LOOKS])
