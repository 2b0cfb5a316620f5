"""All our models at all levels of detail, packed into arrays that are kept between runs."""

from collections.abc import Iterator

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats
from awsim_py.core.cache import Arrays, cached_arrays, source_digest
from awsim_py.core.labels import Label
from awsim_py.scene.mesh import FACE, Mesh
from awsim_py.scene.models import people, two_wheelers
from awsim_py.scene.models.buses import bus
from awsim_py.scene.models.car_designs import DESIGNS
from awsim_py.scene.models.cars import car
from awsim_py.scene.models.carts import cart
from awsim_py.scene.models.lofting import Level
from awsim_py.scene.models.parts import Part, Shape
from awsim_py.scene.models.props import prop
from awsim_py.scene.models.trucks import pickup, trucks

PIECE = np.dtype(
    [
        ("first", "i4"),  # its triangles, which other pieces may have too
        ("count", "i4"),
        ("hub", "f8", 3),  # of a wheel, in the unit box; zero for a body
        ("size", "f8", 3),  # m: the box in which that wheel is round
        ("lock", "f8"),  # rad: how far it steers
    ],
    align=True,
)
VARIANT = np.dtype(
    [
        ("kind", "i4"),  # ActorKind, or EGO
        ("is_child", "?"),
        ("first", "i4"),  # its pose at rest. Pose p at a Level is model p · len(Level) + level.
        ("frames", "i4"),  # the poses of its cycle, which follow that one
        ("cycle", "f8"),  # how far one cycle takes it, in its own heights
    ],
    align=True,
)
EGO = -1

_SINGLE = {"bus": bus, "cart": cart, "pickup": pickup}
_SEVERAL = {
    "truck": trucks,
    "bicycle": two_wheelers.bicycles,
    "motorcycle": two_wheelers.motorcycles,
}


def load_models() -> Arrays:
    """`triangles` and `faces`; `pieces`, and the `piece_counts` of models; and `variants`."""
    digest = source_digest(__name__)
    return cached_arrays("models", digest, _build, faces=FACE, pieces=PIECE, variants=VARIANT)


def _shapes(level: Level) -> Iterator[tuple[int, bool, Shape]]:
    """Each with its kind, and whether it is a child."""
    yield EGO, False, car(DESIGNS["ego"], Label.EGO, level)
    for kind, row in ACTOR_CLASSES.items():
        if row.model in DESIGNS:
            yield kind, False, car(DESIGNS[row.model], row.label, level)
        elif row.model in _SINGLE:
            yield kind, False, _SINGLE[row.model](level)
        elif row.model in _SEVERAL:
            for shape in _SEVERAL[row.model](level):
                yield kind, False, shape
        elif kind != ActorKind.PEDESTRIAN:
            yield kind, False, Shape([[Part(prop(row.model))]], (1, 1, 1))
    for is_child, outfits in ((False, people.ADULTS), (True, people.CHILDREN)):
        for shape in people.pedestrians(outfits, level, is_child):
            yield ActorKind.PEDESTRIAN, is_child, shape


def _build() -> Arrays:
    meshes: list[Mesh] = []
    firsts: dict[int, int] = {}
    pieces, piece_counts, variants, total = [], list[int](), [], 0
    # All are built first, so that no mesh takes the `id` of one that has gone.
    for levels in list(zip(*map(_shapes, Level), strict=True)):
        (kind, is_child, nearest), shapes = levels[-1], [shape for _, _, shape in levels]
        boxes = list(map(_box, shapes))
        cycle, first = nearest.cycle_m / boxes[-1][1][2], len(piece_counts) // len(Level)
        variants.append((kind, is_child, first, len(nearest.poses) - 1, cycle))
        for pose in range(len(nearest.poses)):
            for shape, (base, size) in zip(shapes, boxes, strict=True):
                piece_counts.append(len(shape.poses[pose]))
                for mesh, hub, lock in shape.poses[pose]:
                    if id(mesh) not in firsts:
                        firsts[id(mesh)], total = total, total + len(mesh)
                        meshes.append(Mesh((mesh.triangles - base) / size, mesh.faces))
                    unit_hub = (hub - base) / size * any(hub)
                    pieces.append((firsts[id(mesh)], len(mesh), unit_hub, size, lock))
    whole = Mesh.joined(meshes).about(np.zeros(3))
    return {
        "triangles": whole.triangles,
        "faces": whole.faces,
        "pieces": np.array(pieces, PIECE),
        "piece_counts": np.array(piece_counts),
        "variants": np.array(variants, VARIANT),
    }


def _box(shape: Shape) -> tuple[Floats, Floats]:
    """The middle of its underside, and its size."""
    if shape.size:
        return np.zeros(3), np.array(shape.size, float)
    corners = np.concatenate([part.mesh.triangles for pose in shape.poses for part in pose])
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    return np.array([*(low + high)[:2] / 2, low[2]]), high - low
