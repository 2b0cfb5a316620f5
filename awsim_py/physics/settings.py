"""Grip, and the loose bodies."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from awsim_py.core.schema import Frozen
from awsim_py.scene.settings import Coordinate, MeshFile

MOST_BODIES = 200

_Side = Annotated[float, Field(ge=0.02, le=30)]
Size = tuple[_Side, _Side, _Side]
_Speed = Annotated[float, Field(ge=-100, le=100)]


class SlipperyZone(Frozen):
    outline: tuple[tuple[Coordinate, Coordinate], ...] = Field(min_length=3)
    """Map x and y of its corners."""
    friction: float = Field(ge=0.01, le=3)


class BodySettings(Frozen):
    shape: Literal["box", "barrel", "cone", "sphere", "mesh"] = "box"
    mesh: MeshFile | None = None
    """For the shape `mesh`. It collides as its convex hull."""
    position: tuple[Coordinate, Coordinate, Coordinate] | tuple[Coordinate, Coordinate]
    """Map x, y and z of the middle of its underside. Without z, it stands on the ground."""
    yaw_deg: float = 0.0
    size: Size | None = None
    """m: length, width and height. Unset: usual for its shape, or the mesh's own."""
    velocity: tuple[_Speed, _Speed, _Speed] = (0.0, 0.0, 0.0)
    """m/s at the start, in the map frame."""
    mass_kg: float | None = Field(default=None, ge=0.01, le=1e5)
    """Unset: 60 kg for each m³ of its box."""
    friction: float = Field(default=0.6, ge=0.01, le=3)
    restitution: float = Field(default=0.1, ge=0, le=1)

    @model_validator(mode="after")
    def _consistent(self) -> "BodySettings":
        if (self.shape == "mesh") != bool(self.mesh):
            raise ValueError("shape: mesh and mesh.file go together")
        equal = {"sphere": 3, "barrel": 2}.get(self.shape, 1)
        if self.size and len(set(self.size[:equal])) > 1:
            raise ValueError(f"the first {equal} numbers of a {self.shape}'s size should be equal")
        return self


class PhysicsSettings(Frozen):
    road_friction: float = Field(default=0.9, ge=0.01, le=3)
    """Between a tyre and dry paving. Rain and snow lower it."""
    slippery_zones: dict[str, SlipperyZone] = Field(default_factory=dict, max_length=1000)
    bodies: dict[str, BodySettings] = Field(default_factory=dict, max_length=MOST_BODIES)
    """Loose rigid bodies, by any name."""

    @property
    def meshes(self) -> list[MeshFile]:
        return list(dict.fromkeys(body.mesh for body in self.bodies.values() if body.mesh))
