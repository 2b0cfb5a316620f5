"""The ego: commands go through its actuators and gears to the wheels, and give its state."""

import dataclasses
import math
from typing import TYPE_CHECKING

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Records
from awsim_py.core.geometry import BOX_CORNERS, GRAVITY, Pose, rotation_from_rpy
from awsim_py.core.snapshot import EgoState, Gear, Lamps, Weather
from awsim_py.core.state import Stateful
from awsim_py.jit.decorators import lean_kernel
from awsim_py.jit.vectors import cross, dot
from awsim_py.physics.grip import Grip
from awsim_py.physics.probes import Solids
from awsim_py.physics.rigid import RIGID, Solid, box_inertia
from awsim_py.vehicle.actuator import Actuator
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.dynamics import CAR, INPUT, PATCH, STANDSTILL, advance, feel_ground
from awsim_py.vehicle.edge import Edge
from awsim_py.vehicle.settings import VehicleSettings

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.world import World

HOLD = -1.5
"""m/s²: Autoware's command at a standstill."""
_TURN_ACCELERATION = 4.0
"""rad/s², of a vehicle that turns on the spot."""
_SPEED_GAIN = 2.0
"""1/s, with which a steered vehicle follows a twist."""
_SETTLING_S = 4.0
_VELOCITY, _ACCELERATION, _SPIN, _SPIN_CHANGE, _MAP_VELOCITY, _POSITION, _ROTATION = range(7)
"""Rows of `_motion`. The first four are along `base_link`'s axes, the others along the map's. The
rotation has three."""
_MOTION = (_ROTATION + 3, 3)
_DIRECTIONS = {gear: gear.direction for gear in Gear}


class Ego(Stateful):
    STATE = (
        "status", "rigid", "steering", "pedal", "keeps_to_road", "_patches", "_inputs", "_motion",
        "_gear", "_weather", "_frictions", "_placements", "_edge", "_towards_edge", "grip_scale",
    )  # fmt: skip
    status: EgoState

    def __init__(self, world: "World", vehicle: VehicleSettings, grip: Grip, dt: float) -> None:
        """Call `place` before anything else."""
        self.vehicle, self._grip, self._dt = vehicle, grip, dt
        self.keeps_to_road = False
        """See `dynamics.feel_ground`."""
        self.grip_scale = 1.0
        """It multiplies the friction of every tyre."""
        self._car, self.solid = _build(vehicle)
        self._centre = self._car["centre"][0]
        self.steering = Actuator(
            vehicle.steer_dead_time_s,
            vehicle.steer_time_constant_s,
            vehicle.max_steer_angle_rad,
            vehicle.max_steer_rate_rad_s,
            dt,
        )
        self.pedal = Actuator(
            vehicle.acceleration_dead_time_s,
            vehicle.acceleration_time_constant_s,
            vehicle.max_acceleration,
            math.inf,
            dt,
        )
        self.rigid = np.zeros(1, RIGID)
        self._patches = np.zeros(4, PATCH)
        self._inputs = np.zeros(1, INPUT)
        self._weather, self._frictions, self._placements = Weather(), grip.by_material(Weather()), 0
        self.enter(world)

    def enter(self, world: "World") -> None:
        self._origin, self._scenery = world.network.origin, Solids.of(world.scenery)

    def place(self, position: Floats, yaw: float, command: Command) -> None:
        """Stand it, at rest, on the surface near `position`."""
        self.steering.reset()
        self.pedal.reset()
        self._inputs[0] = self.rigid[0] = 0
        self._inputs["may_hold"] = self._inputs["locked"] = True
        base, turn = position - self._origin, rotation_from_rpy(0, 0, yaw)
        for _ in range(6):
            self._put(base, turn)
            self._feel()
            if np.isfinite(self._patches["point"]).all():
                rear, front = self._patches["point"].reshape(2, 2, 3).mean(axis=1)
                across = np.subtract(*self._patches["point"].reshape(2, 2, 3).mean(axis=0))
                pitch = math.atan2(rear[2] - front[2], math.dist(rear[:2], front[:2]))
                turn = rotation_from_rpy(
                    math.asin(across[2] / np.linalg.norm(across) / math.cos(pitch)), pitch, yaw
                )
                base[2] = rear[2]
        self._put(base, turn)
        for _ in range(round(_SETTLING_S / 0.02)):
            self._feel()
            advance(self._car, self.rigid, self._patches, self._inputs, 0.02)
            if self._inputs["asleep"][0]:
                break
        turn = self.rigid["rotation"][0].copy()
        base[2] = (self.rigid["position"][0] - turn @ self._centre)[2]
        self._put(base, turn)
        self._inputs["asleep"] = self._inputs["held"]
        self._edge = Edge(self._scenery, self._origin, self._car["wheels"][0], self.rigid)
        self._towards_edge = 0.0
        """1 or -1 while it is driven forwards or backwards against the world's edge."""
        self._placements += 1
        self._motion, self._gear = np.zeros(_MOTION), command.gear
        self.observe(command, False)

    def set_motion(
        self,
        pose: Pose,
        speed: float,
        yaw_rate: float = 0.0,
        acceleration: float = 0.0,
        placed: bool = False,
    ) -> None:
        """Give `base_link` exactly this pose in the map, and this motion along its own axes.

        It does not settle on its springs as in `place`, so it can be called on every tick.
        `placed` tells the sensors that it has jumped.
        """
        turn, centre, spin = pose.rotation, self._centre, np.array([0.0, 0.0, yaw_rate])
        velocity = turn @ (speed - yaw_rate * centre[1], yaw_rate * centre[0], 0.0)
        self.rigid[0] = pose.position - self._origin + turn @ centre, turn, velocity, spin
        self._inputs["asleep"] = self._inputs["held"] = self._inputs["by_twist"] = False
        self._placements += placed
        motion = self._next_motion()
        motion[_ACCELERATION], motion[_SPIN_CHANGE] = (acceleration, speed * yaw_rate, 0.0), 0.0
        self.status = dataclasses.replace(
            self.status,
            pose=pose,
            velocity=motion[_VELOCITY],
            acceleration=motion[_ACCELERATION],
            angular_velocity=motion[_SPIN],
            angular_acceleration=motion[_SPIN_CHANGE],
            placements=self._placements,
        )

    @property
    def speed(self) -> float:
        return float(self.status.velocity.item(0))

    @property
    def pitch(self) -> float:
        return -math.asin(self.status.pose.rotation[2, 0])

    @property
    def grade(self) -> float:
        """The sine of the ground's rise under the wheels. The body leans more, on its springs."""
        rear, front = self._patches["point"][:, 2].reshape(2, 2).mean(axis=1).tolist()
        return (front - rear) / self.vehicle.wheel_base if math.isfinite(front - rear) else 0.0

    @property
    def is_held(self) -> bool:
        return bool(self._inputs["held"][0])

    def step(self, command: Command, weather: Weather) -> None:
        """Move `rigid` as if nothing were in the way. Call `observe` after the contacts."""
        if weather != self._weather:
            self._weather, self._frictions = weather, self._grip.by_material(weather)
        given = self._inputs[0]
        if command.twist and self.vehicle.turns_on_the_spot:
            self._follow_twist(*command.twist)
        else:
            self._follow(self._steered(*command.twist) if command.twist else command)
        if self._towards_edge and given["drive"] * self._towards_edge > 0:
            given["drive"], given["may_hold"], given["locked"] = 0.0, True, True
        else:
            self._towards_edge = 0.0
        if given["asleep"] and given["may_hold"]:
            return
        self._feel()
        if not self._edge.holds_back(self.rigid, self._patches):
            advance(self._car, self.rigid, self._patches, self._inputs, self._dt)
        elif given["drive"] * self.speed > 0:
            self._towards_edge = math.copysign(1, self.speed)

    def observe(self, command: Command, collided: bool) -> None:
        motion, pedal = self._next_motion(), self.pedal.value
        lamps = Lamps.HAZARD if command.hazard else command.indicator
        self.status = EgoState(
            pose=Pose(motion[_POSITION], motion[_ROTATION:]),
            velocity=motion[_VELOCITY],
            acceleration=motion[_ACCELERATION],
            angular_velocity=motion[_SPIN],
            angular_acceleration=motion[_SPIN_CHANGE],
            steering_angle=self.steering.value,
            gear=self._gear,
            mode=command.mode,
            lamps=lamps | Lamps.BRAKE if pedal < -0.1 else lamps,
            placements=self._placements,
            pedal=pedal,
            collided=collided,
        )

    def _next_motion(self) -> Floats:
        """A new array on each tick, since snapshots keep the old ones."""
        before, self._motion = self._motion, np.empty(_MOTION)
        _find_motion(self.rigid, self._centre, self._origin, before, self._dt, self._motion)
        return self._motion

    def _follow(self, command: Command) -> None:
        """AWSIM's rules: P stops at once, N only brakes, and brakes never drive backwards."""
        self.steering.step(command.steering_angle)
        self.pedal.step(command.acceleration)
        self._gear, pedal = command.gear, self.pedal.value
        direction = _DIRECTIONS[command.gear]
        # A lag never quite gets back to zero.
        is_driven, is_locked = pedal > 1e-3 and direction != 0, command.gear == Gear.PARK
        is_braked_hard = is_locked or (not is_driven and direction * self.speed < -STANDSTILL)
        given = self._inputs[0]
        given["steering"], given["drive"] = self.steering.value, direction * pedal * is_driven
        given["brake"] = 3 * GRAVITY if is_braked_hard else max(-pedal, 0)
        given["may_hold"], given["locked"], given["by_twist"] = not is_driven, is_locked, False

    def _follow_twist(self, speed: float, rate: float) -> None:
        given = self._inputs[0]
        most = np.array([self.vehicle.max_acceleration, _TURN_ACCELERATION]) * self._dt
        if not given["by_twist"]:
            given["twist"] = self.speed, self.status.angular_velocity[2]
        given["twist"] += np.clip((speed, rate) - given["twist"], -most, most)
        given["may_hold"] = not given["twist"].any()
        given["locked"] = False
        given["by_twist"] = True
        self._gear = Gear.REVERSE if speed < 0 else Gear.DRIVE

    def _steered(self, speed: float, rate: float) -> Command:
        sign = math.copysign(1, speed or self.speed)
        pedal = _SPEED_GAIN * (abs(speed) - sign * self.speed) - sign * GRAVITY * math.sin(
            self.pitch
        )
        return Command(
            steering_angle=math.atan(rate * self.vehicle.wheel_base / speed)
            if speed
            else self.steering.value,
            acceleration=min(max(pedal, -4.0), 5.0) if speed else 2 * HOLD,
            gear=Gear.DRIVE if sign > 0 else Gear.REVERSE,
        )

    def _put(self, base: Floats, turn: Floats) -> None:
        self.rigid[0] = base + turn @ self._centre, turn, 0, 0

    def _feel(self) -> None:
        arguments = self._scenery, self._car, self.rigid, self._frictions
        if not (self.keeps_to_road and feel_ground(*arguments, True, self._patches)):
            feel_ground(*arguments, False, self._patches)
        self._grip.apply_zones(self._patches, self._origin)
        if self.grip_scale != 1:
            self._patches["friction"] *= self.grip_scale


def _build(vehicle: VehicleSettings) -> tuple[Records, Solid]:
    """Its CAR row, and the box with which it collides, which clears a kerb."""
    low, high = vehicle.body
    size, rear_share = high - low, 0.575
    centre = np.array([(1 - rear_share) * vehicle.wheel_base, 0, 0.3 * size[2]])
    mass = vehicle.mass_kg or 2100 * (size[0] * size[1] / 9.27) ** 1.6
    car = np.zeros(1, CAR)
    car["mass"], car["inertia"], car["centre"] = mass, box_inertia(mass, size), centre
    wheels = [
        (x, side * vehicle.wheel_tread / 2, 0) for x in (0, vehicle.wheel_base) for side in (1, -1)
    ]
    car["wheels"], car["wheel_radius"] = wheels - centre, vehicle.wheel_radius
    car["shares"] = np.repeat([rear_share, 1 - rear_share], 2) / 2
    low[2] = min(0.65 * vehicle.wheel_radius, size[2] / 2)
    hull = np.where(BOX_CORNERS > 0, high, low) - centre
    return car, Solid("ego", ActorKind.BOX, size, hull, mass, 0.3, 0.1)


@lean_kernel
def _find_motion(
    rigid: Records, centre: Floats, origin: Floats, before: Floats, dt: float, motion: Floats
) -> None:
    """Fill `motion` with where `base_link` is and how it moves. `before` is the last tick's."""
    state = rigid[0]
    turn, swing = state["rotation"], cross(centre, state["spin"])
    for axis in range(3):
        motion[_MAP_VELOCITY, axis] = state["velocity"][axis] + dot(turn[axis], swing)
        motion[_POSITION, axis] = state["position"][axis] - dot(turn[axis], centre) + origin[axis]
        for column in range(3):
            motion[_ROTATION + axis, column] = turn[axis, column]
    for axis in range(3):
        velocity = dot(turn[:, axis], motion[_MAP_VELOCITY])
        motion[_VELOCITY, axis] = velocity if abs(velocity) > 1e-4 else 0.0
        motion[_ACCELERATION, axis] = (velocity - dot(turn[:, axis], before[_MAP_VELOCITY])) / dt
        motion[_SPIN, axis] = state["spin"][axis]
        motion[_SPIN_CHANGE, axis] = (state["spin"][axis] - before[_SPIN, axis]) / dt
