"""Questions to the scenery's tree: how high is the ground here, and what is a body about to hit?"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Record, Records
from awsim_py.core.labels import Label
from awsim_py.jit.decorators import kernel, subroutine
from awsim_py.jit.vectors import Triple, cross, dot, minus, plus, times
from awsim_py.scene.rays.tree import DEEPEST

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.scenery import Scenery

PAVED = 1 << int(Label.ROAD) | 1 << int(Label.MARKING)
ANY_LABEL = -1
"""Label masks have a bit for each Label."""
PLANES = 4

PLANE = np.dtype([("normal", "f8", 3), ("offset", "f8"), ("gap", "f8"), ("triangle", "i8")])
"""A body must stay where normal · point ≥ offset. `triangle` is -1 in a spare row."""

_TOUCH_M = 0.02


class Solids(NamedTuple):
    tree: Records
    triangles: Floats
    faces: Records
    stack: Ints

    @classmethod
    def of(cls, scenery: "Scenery") -> "Solids":
        mesh = scenery.mesh
        return cls(scenery.tree, mesh.triangles, mesh.faces, np.zeros(DEEPEST, np.int32))


class Convex(NamedTuple):
    """A convex body that is about to move, in metres."""

    centre: Floats
    axes: Floats
    """(3, 3) its own axes as columns."""
    hull: Floats
    """(n, 3) its corners from `centre`, along `axes`."""
    radius: float
    """By which its hull is grown."""
    travel: Floats
    """(3,) its coming move, along the map's axes."""


class _Parting(NamedTuple):
    """A plane between a triangle and a body, as in PLANE but measured from the body's centre."""

    normal: Triple
    offset: float
    gap: float


@subroutine
def _next_leaf(
    solids: Solids, waiting: int, low: Triple | Floats, high: Triple | Floats
) -> tuple[int, int, int]:
    """Walk on to a leaf that meets a box: its first and last triangle, and the stack's height."""
    while waiting:
        waiting -= 1
        node, meets = solids.tree[solids.stack[waiting]], True
        for axis in range(3):
            meets &= node["low"][axis] <= high[axis] and node["high"][axis] >= low[axis]
        if meets and not node["child"]:
            return node["first"], node["first"] + node["count"], waiting
        if meets:
            solids.stack[waiting], solids.stack[waiting + 1] = node["child"], node["child"] + 1
            waiting += 2
    return 0, 0, 0


@kernel
def ground_under(
    solids: Solids, x: float, y: float, top: float, bottom: float, labels: int
) -> tuple[float, int]:
    """The highest surface between two heights and its triangle, or -inf and -1."""
    height, found = -np.inf, -1
    solids.stack[0], waiting = 0, 1
    while waiting:
        first, last, waiting = _next_leaf(solids, waiting, (x, y, bottom), (x, y, top))
        for number in range(first, last):
            corners, here = solids.triangles[number], (x, y, 0.0)
            a, b, c = minus(corners[0], here), minus(corners[1], here), minus(corners[2], here)
            u, v, w = cross(b, c)[2], cross(c, a)[2], cross(a, b)[2]
            is_over = (min(u, v, w) >= 0 or max(u, v, w) <= 0) and abs(u + v + w) > 1e-9
            if is_over and labels >> solids.faces[number]["label"] & 1:
                z = (u * a[2] + v * b[2] + w * c[2]) / (u + v + w)
                if max(height, bottom) < z <= top:
                    height, found = z, number
    return height, found


@kernel
def find_planes(solids: Solids, body: Convex, labels: int, planes: Records) -> bool:
    """Fill PLANE rows with those that part a body from the scenery that it nears.

    Returns whether there is any.
    """
    centre, axes, hull, radius, travel = body
    points = np.empty_like(hull)
    low, high = np.full(3, np.inf), np.full(3, -np.inf)
    for row in range(len(hull)):
        for axis in range(3):
            points[row, axis] = dot(axes[axis], hull[row])
            margin = radius + 2 * _TOUCH_M + abs(travel[axis])
            low[axis] = min(low[axis], centre[axis] + points[row, axis] - margin)
            high[axis] = max(high[axis], centre[axis] + points[row, axis] + margin)
    for plane in planes:
        plane["triangle"], plane["gap"] = -1, np.inf
    solids.stack[0], waiting = 0, 1
    while waiting:
        first, last, waiting = _next_leaf(solids, waiting, low, high)
        for number in range(first, last):
            if labels >> solids.faces[number]["label"] & 1:
                at = solids.triangles[number]
                corners = minus(at[0], centre), minus(at[1], centre), minus(at[2], centre)
                normal, offset, gap = _parting(corners, points, axes, radius, travel)
                if gap < _TOUCH_M:
                    _keep(planes, normal, offset + dot(normal, centre), gap, number)
    return bool(planes[0]["triangle"] >= 0)


@subroutine
def _parting(
    corners: tuple[Triple, Triple, Triple],
    points: Floats,
    axes: Floats,
    radius: float,
    travel: Floats,
) -> _Parting:
    """The separating axis with the widest gap after `travel`."""
    a, b, c = corners
    face = best = _along(cross(minus(b, a), minus(c, a)), corners, points, radius, travel)
    for one, other in ((a, b), (b, c), (c, a)):
        edge = minus(other, one)
        nearest = plus(one, times(edge, min(max(-dot(one, edge) / dot(edge, edge), 0.0), 1.0)))
        for number in range(7):
            if best.gap >= _TOUCH_M:
                return best
            own = axes[0, number % 3], axes[1, number % 3], axes[2, number % 3]
            axis = nearest if number == 6 else own if number < 3 else cross(edge, own)
            tried = _along(axis, corners, points, radius, travel)
            best = tried if tried.gap > best.gap else best
    # A body that lies on a triangle's plane must slide on to it, not stop at its edge.
    is_level = face.gap - dot(face.normal, travel) > -2 * _TOUCH_M
    return face if best.gap < _TOUCH_M and (is_level or face.gap > best.gap - _TOUCH_M) else best


@subroutine
def _along(
    axis: Triple,
    corners: tuple[Triple, Triple, Triple],
    points: Floats,
    radius: float,
    travel: Floats,
) -> _Parting:
    length = math.sqrt(dot(axis, axis))
    if length < 1e-9:
        return _Parting(axis, 0.0, -np.inf)
    a, b, c = dot(axis, corners[0]), dot(axis, corners[1]), dot(axis, corners[2])
    scale = (1 if min(a, b, c) + max(a, b, c) < 0 else -1) / length
    normal, offset, nearest = times(axis, scale), max(a * scale, b * scale, c * scale), np.inf
    for point in points:
        nearest = min(nearest, dot(normal, point))
    return _Parting(normal, offset, nearest - radius - offset + min(dot(normal, travel), 0.0))


@subroutine
def _keep(planes: Records, normal: Triple, offset: float, gap: float, triangle: int) -> None:
    """In place of a like one or of the furthest, if it is nearer."""
    worst: Record = planes[0]
    for plane in planes:
        if plane["triangle"] >= 0 and dot(plane["normal"], normal) > 0.995:
            worst = plane
            break
        if plane["gap"] > worst["gap"]:
            worst = plane
    if gap < worst["gap"]:
        worst["normal"][0], worst["normal"][1], worst["normal"][2] = normal
        worst["offset"], worst["gap"], worst["triangle"] = offset, gap, triangle
