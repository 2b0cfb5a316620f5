"""What the static world is made of."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, model_validator

from awsim_py.core.actors import VehicleName
from awsim_py.core.errors import InputError
from awsim_py.core.schema import Frozen
from awsim_py.maps.lanelet2.files import map_folder

POINT_CLOUD_FILE = "pointcloud_map.pcd"
FURTHEST_M = 1e7

StaticClass = Literal[
    "road",
    "marking",
    "pavement",
    "terrain",
    "building",
    "vegetation",
    "pole",
    "sign",
    "traffic_light",
    "barrier",
    "bridge",
    "structure",
    "obstacle",
]
ModelKind = Literal[VehicleName, "pedestrian"]
Coordinate = Annotated[float, Field(ge=-FURTHEST_M, le=FURTHEST_M)]


class MeshFile(Frozen):
    file: Path
    """glTF, GLB, OBJ or PLY, in metres."""
    up: Literal["y", "z"] | None = None
    """The file's upward axis. Unset: `y` for glTF and GLB, as their standard has it, else `z`."""
    yaw_deg: float = 0.0


class PlacedMesh(MeshFile):
    position: tuple[Coordinate, Coordinate, Coordinate] | tuple[Coordinate, Coordinate] = (
        0.0,
        0.0,
        0.0,
    )
    """Map x, y and z of the file's origin. Without z, it stands at the nearest road's height."""
    scale: float = Field(default=1.0, gt=0, le=1e4)
    label: StaticClass = "structure"


class WorldSettings(Frozen):
    seed: int = Field(default=0, ge=0)
    """Chooses the city. It is apart from `seed`, so one world serves every traffic seed."""
    version: Literal[1, 2] = 2
    """1 is the static geometry of release 0.1.0, which the maps that it exported match."""
    region: Literal["auto", "japan", "europe", "north_america"] = "auto"
    """Whose signals, signs, markings and houses. `auto` goes by the map's place and lanes."""
    source: Literal["generated", "pointcloud", "meshes"] = "generated"
    """What lines the map's roads: our city, the map's point cloud, or `meshes` alone."""
    buildings: bool = True
    trees: bool = True
    furniture: bool = True
    """Street lamps, cabinets and signs that the map does not have."""
    roads: bool = True
    """False leaves out our road surface and its paint, for `meshes` that have their own."""
    pointcloud: Path | None = None
    """A PCD file or a folder of tiles. Unset: `pointcloud_map.pcd` beside the map."""
    meshes: dict[str, PlacedMesh] = Field(default_factory=dict, max_length=1000)
    """The user's own props or city, by any name."""
    models: dict[ModelKind, MeshFile] = Field(default_factory=dict)
    """Meshes for kinds of actor, stretched to each one's size. Turn them to face +x."""

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> "WorldSettings":
        if not self.meshes and (self.source == "meshes" or not self.roads):
            raise InputError("world.meshes: it is empty, so the world would be. Add a mesh.")
        if self.pointcloud and self.source != "pointcloud":
            raise InputError(
                "world.pointcloud: it would go unused. Set world.source to pointcloud."
            )
        return self

    def beside(self, map_path: Path | None) -> "WorldSettings":
        """With the map's own point cloud, if one is wanted and none is named."""
        if self.source != "pointcloud" or self.pointcloud:
            return self
        if map_path is None:
            raise InputError(
                "world.source: the built-in town has no point cloud. Set world.pointcloud."
            )
        return self.model_copy(update={"pointcloud": map_folder(map_path) / POINT_CLOUD_FILE})
