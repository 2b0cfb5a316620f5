"""The labels of one reading, as plain values. docs/datasets.md describes each key."""

from typing import TYPE_CHECKING, Any

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, are_parked
from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.geometry import BOX_CORNERS, Pose, box_centres, rotations_from_rpy
from awsim_py.core.snapshot import Past
from awsim_py.sensors.base import Site
from awsim_py.sensors.masks import run_lengths, window

if TYPE_CHECKING:
    from awsim_py.scene.render.lens import Lens

LABELS_NAMESPACE = "/awsim/labels"

Labels = dict[str, Any]

_NEAREST_CORNER_M = 0.3
_NAMES = {kind: (row.label.name.lower(), kind.name.lower()) for kind, row in ACTOR_CLASSES.items()}


def scan_labels(site: Site, knots: Past, instances: Ints) -> Labels:
    """`knots` is the sweep, and `instances` has each point's id."""
    labels, seen = _labels(site, knots), np.sort(instances[instances > 0])
    ids = knots[0].actors["id"]
    counts = np.searchsorted(seen, ids, "right") - np.searchsorted(seen, ids)
    for entry, count in zip(labels["objects"], counts.tolist(), strict=True):
        entry["points"], entry["hidden"] = count, not count
    return labels


def picture_labels(
    site: Site, knots: Past, lens: "Lens", silhouettes: Records, instances: Ints
) -> Labels:
    """`silhouettes` has a row for each actor in view, hidden or not, and `instances` its pixels."""
    labels, by_id = _labels(site, knots), {row["id"]: row for row in silhouettes}
    truncations = _truncations(site.pose(knots[0]), lens, knots[0].actors).round(3).tolist()
    for entry, truncation in zip(labels["objects"], truncations, strict=True):
        row = by_id.get(entry["id"])
        pixels = 0 if row is None else int(row["visible"])
        seen = row["visible_box"].tolist() if row is not None and pixels else None
        entry |= {
            "box": None if row is None else row["box"].tolist(),
            "visible_box": seen,
            "mask": seen and run_lengths(instances[window(seen)] == entry["id"]),
            "pixels": pixels,
            "visible_fraction": 0.0 if row is None else round(pixels / int(row["whole"]), 3),
            "truncation": 1.0 if row is None else truncation,
            "hidden": not pixels,
        }
    return labels


def _labels(site: Site, knots: Past) -> Labels:
    first, actors = knots[0], knots[0].actors
    turns = rotations_from_rpy(actors["rpy"])
    velocities = np.einsum("aij,aj->ai", turns, np.column_stack([actors["speed"], actors["drift"]]))
    centres = actors["position"] + turns[:, :, 2] * actors["size"][:, 2:] / 2
    numbers = (
        table.round(4).tolist()
        for table in (centres, actors["rpy"], actors["size"], velocities, actors["yaw_rate"])
    )
    ids, kinds, parked = actors["id"].tolist(), actors["kind"].tolist(), are_parked(actors).tolist()
    return {
        "stamp_ns": first.time_ns,
        "mount": site.mount.numbers,
        "ego": [[(knot.time_ns - first.time_ns) / 1e9, *knot.ego.pose.numbers] for knot in knots],
        "objects": [
            {
                "id": number,
                "class": _NAMES[kind][0],
                "kind": _NAMES[kind][1],
                "centre": centre,
                "rpy": rpy,
                "size": size,
                "velocity": velocity,
                "yaw_rate": yaw_rate,
                "parked": is_parked,
            }
            for number, kind, centre, rpy, size, velocity, yaw_rate, is_parked in zip(
                ids, kinds, *numbers, parked, strict=True
            )
        ],
    }


def _truncations(camera: Pose, lens: "Lens", actors: Records) -> Floats:
    """(n,) the share of each box's upright outline that lies outside the picture."""
    corners = (
        BOX_CORNERS * actors["size"][:, None] @ rotations_from_rpy(actors["rpy"]).swapaxes(1, 2)
    )
    seen = (corners + (box_centres(actors) - camera.position)[:, None]) @ camera.rotation
    directions = lens.undistorted(seen, _NEAREST_CORNER_M)
    low, high = directions.min(axis=1), directions.max(axis=1)
    inside = (np.minimum(high, lens.limits[1]) - np.maximum(low, lens.limits[0])).clip(0)
    return np.asarray(1 - inside.prod(axis=1) / (high - low).prod(axis=1))
