"""The shapes of trajectories, whose positions may depend on where entities are when they start."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.scenario.runtime.entities import Entity
from awsim_py.scenario.runtime.moving import check_present
from awsim_py.scenario.runtime.paths import Path, clothoid, nurbs, path_through, row_of
from awsim_py.scenario.runtime.positions import Position

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player


class Vertex(NamedTuple):
    position: Position
    time: float | None
    weight: float = 1.0


class Segment(NamedTuple):
    """A clothoid."""

    start: Position | None
    """None: where the one before it ends or, for the first, where the entity is."""
    length: float
    curvatures: tuple[float, float]
    turn: float
    """Added to the heading at its start."""
    time: float | None


@dataclass(frozen=True, eq=False)
class Trajectory(ABC):
    is_closed: bool

    @property
    @abstractmethod
    def is_fixed(self) -> bool: ...

    @abstractmethod
    def path(self, player: "Player", entity: Entity | None) -> Path:
        """For `entity` to follow from now."""


@dataclass(frozen=True, eq=False)
class Polyline(Trajectory):
    vertices: tuple[Vertex, ...]

    @property
    def is_fixed(self) -> bool:
        return all(vertex.position.is_fixed for vertex in self.vertices)

    def path(self, player: "Player", entity: Entity | None) -> Path:
        places = [player.place(vertex.position) for vertex in self.vertices]
        rows = [row_of(place, one.time) for place, one in zip(places, self.vertices, strict=True)]
        if self.is_closed or len(rows) == 1:
            rows.append(row_of(places[0], None))
        return path_through(np.array(rows), any(place.has_height for place in places))


@dataclass(frozen=True, eq=False)
class Nurbs(Polyline):
    """Its vertices are the control points."""

    knots: tuple[float, ...]
    order: int

    def path(self, player: "Player", entity: Entity | None) -> Path:
        places = [player.place(vertex.position) for vertex in self.vertices]
        rows = [row_of(place, one.time) for place, one in zip(places, self.vertices, strict=True)]
        weights = np.array([vertex.weight for vertex in self.vertices])
        table, courses = nurbs(np.array(rows), weights, self.knots, self.order)
        return path_through(table, any(place.has_height for place in places), courses)


@dataclass(frozen=True, eq=False)
class ClothoidSpline(Trajectory):
    segments: tuple[Segment, ...]
    end_time: float | None

    @property
    def is_fixed(self) -> bool:
        starts = [segment.start for segment in self.segments]
        return bool(starts[0]) and all(start.is_fixed for start in starts if start)

    def path(self, player: "Player", entity: Entity | None) -> Path:
        tables, courses, has_heights = list[Floats](), list[Floats](), False
        for segment in self.segments:
            if segment.start:
                place = player.place(segment.start)
                (x, y, z, heading), has_heights = place[:4], has_heights or place.has_height
            elif entity and not tables:
                x, y, z, heading = check_present(entity).x, entity.y, entity.z, entity.heading
            elif not tables:
                raise InputError("the trajectory starts where an entity is. Give it a start.")
            start = x, y, z, heading + segment.turn
            table, own = clothoid(start, segment.length, segment.curvatures, segment.time)
            (x, y, z), heading = table[-1, :3], own[-1]
            tables.append(table)
            courses.append(own)
        tables[-1][-1, -1] = np.nan if self.end_time is None else self.end_time
        return path_through(np.vstack(tables), has_heights, np.concatenate(courses))
