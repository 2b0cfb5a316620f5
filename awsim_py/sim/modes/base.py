"""What a road map and the terrain have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from awsim_py.core.arrays import Ints, Records
from awsim_py.core.geometry import rotation_from_rpy
from awsim_py.physics.grip import Grip
from awsim_py.physics.probes import ANY_LABEL
from awsim_py.physics.settings import BodySettings
from awsim_py.scenario.places import Locator
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.traffic.network.start import Start
from awsim_py.traffic.vehicles.obstacles import Obstacle
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.ego import Ego
from awsim_py.vehicle.settings import VehicleSettings


def new_ego(settings: Settings, world: World, vehicle: VehicleSettings) -> Ego:
    grip = Grip(settings.physics, settings.terrain.friction)
    return Ego(world, vehicle, grip, settings.clock.step_ns / 1e9)


class Mode(ABC):
    ego: Ego
    locator: Locator
    bodies: dict[str, BodySettings]
    """The loose ones that are there from the start."""
    ego_labels = ANY_LABEL
    """The mask of the scenery that the ego's body meets."""

    @abstractmethod
    def use_autopilot(self, is_on: bool) -> None: ...

    @abstractmethod
    def autopilot(self, tick: int, bodies: Records) -> Command:
        """Call it once for each tick while it is on."""

    @abstractmethod
    def move_ego(self, to: Start) -> None: ...

    @abstractmethod
    def head_for(self, goal: Start) -> None:
        """The autopilot drives there and stays, once it is on."""

    @abstractmethod
    def others(
        self, tick: int, obstacles: Callable[[], list[Obstacle]] | None
    ) -> tuple[Records, Ints]:
        """The traffic's ACTOR rows and the lights' aspects.

        Call it with `obstacles` once for each tick from 0, and without to see that tick again.
        """

    def ego_box(self, at: Start | None = None) -> Obstacle:
        """Where it is, or where it would be."""
        pose, vehicle = self.ego.state.pose, self.ego.vehicle
        position, yaw = (at.position, at.yaw) if at else (pose.position, pose.yaw)
        ahead = rotation_from_rpy(0, 0, yaw)[:, 0] if at else pose.rotation[:, 0]
        centre = position + ahead * vehicle.centre_offset
        return Obstacle(centre, yaw, vehicle.length, vehicle.width, self.ego.speed, is_ego=True)
