"""Each traffic signal's head as it was built, found again among the scenery's triangles."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.geometry import Pose
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Aspect, bulb_aspect
from awsim_py.maps.network import RoadNetwork, SignalHead, TrafficLight
from awsim_py.scene.mesh import LAMPS_PER_LIGHT, NIGHT_LAMP, NO_LAMP, Mesh
from awsim_py.scene.shapes import UP

_HOUSING_M = 0.8
"""No part of a housing is further from its nearest lens."""
_NEARNESS = np.array([1, 1, 0.1])
"""Heights count for little, since a head that the map leaves on the road is lifted."""
_COLOURS = {Aspect.RED: "red", Aspect.AMBER: "amber"}


@dataclass(frozen=True, eq=False)
class Lamp:
    number: int
    """As the scenery's faces have it."""
    colour: str
    arrow: str
    """Which way it points, such as `left`, `up` or `up_right`. Empty for a round one."""
    extent: Floats
    """(2, 2) m: the lowest and highest y and z of its lens, in the head's frame."""


@dataclass(frozen=True, eq=False)
class BuiltHead:
    id: int
    """Of its way in the map."""
    light: int
    """The id of the regulatory element whose aspect it shows."""
    is_for_vehicles: bool
    pose: Pose
    """In the map. It faces along x, with its lenses at x 0."""
    extent: Floats
    """(2, 3) m: the lowest and highest corner of its housing, in its own frame."""
    lamps: tuple[Lamp, ...]


def find_heads(scenery: Mesh, network: RoadNetwork) -> list[BuiltHead]:
    """A head that several regulatory elements share is listed once, with the first of them."""
    mesh = scenery[np.flatnonzero(scenery.faces["label"] == Label.TRAFFIC_LIGHT)]
    mesh = Mesh(mesh.triangles + network.origin, mesh.faces)
    centres, numbers = mesh.triangles.mean(axis=1), mesh.faces["lamp"]
    lenses = np.flatnonzero((numbers != NO_LAMP) & (numbers % LAMPS_PER_LIGHT != NIGHT_LAMP))
    if not lenses.size:
        return []
    distances, nearest = cKDTree(centres[lenses]).query(centres)
    ways = np.zeros(len(mesh), int)
    owners = defaultdict[int, list[tuple[TrafficLight, SignalHead, Ints]]](list)
    for index, light in enumerate(network.traffic_lights):
        own = lenses[numbers[lenses] // LAMPS_PER_LIGHT == index]
        if own.size:
            places = np.array([_middle(head) for head in light.heads])
            chosen = cKDTree(places * _NEARNESS).query(centres[own] * _NEARNESS)[1]
            for number in np.unique(chosen):
                head, rows = light.heads[number], own[chosen == number]
                ways[rows] = head.base.id
                owners[head.base.id].append((light, head, rows))
    ways, is_near = ways[lenses[nearest]], distances < _HOUSING_M
    return [
        _built(light, head, mesh[rows], mesh[np.flatnonzero(is_near & (ways == way))])
        for way, ((light, head, rows), *_) in owners.items()
    ]


def _middle(head: SignalHead) -> Floats:
    points = [bulb.position for bulb in head.bulbs] or list(head.base.points)
    return np.asarray(np.mean(points, axis=0))


def _built(light: TrafficLight, head: SignalHead, lenses: Mesh, whole: Mesh) -> BuiltHead:
    middle, front = lenses.triangles.mean(axis=(0, 1)), lenses.normals[0]
    # Visors reach forwards, but all that is parallel to the lenses lies behind them.
    plates = whole.triangles[np.abs(whole.normals @ front) > 0.99]
    front = front * (-1 if ((plates - middle) @ front).mean() > 0 else 1)
    axes = np.column_stack([front, np.cross(UP, front), UP])
    arrows = {
        bulb_aspect(bulb.colour, bulb.arrow): bulb.arrow.replace("straight", "up")
        for bulb in head.bulbs
    }
    lamps = []
    for number in np.unique(lenses.faces["lamp"]).tolist():
        aspect = Aspect(1 << number % LAMPS_PER_LIGHT)
        extent = _extent((lenses.triangles[lenses.faces["lamp"] == number] - middle) @ axes)
        colour = _COLOURS.get(aspect, "green")
        lamps.append(Lamp(number, colour, arrows.get(aspect, ""), extent[:, 1:]))
    return BuiltHead(
        head.base.id,
        light.id,
        bool(light.lanes) or any(lamp.colour == "amber" for lamp in lamps),
        Pose(middle, axes),
        _extent((whole.triangles - middle) @ axes),
        tuple(lamps),
    )


def _extent(triangles: Floats) -> Floats:
    return np.array([triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))])
