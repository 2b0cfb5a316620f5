"""The 3D view. To follow the ego it moves the world, so the user can still orbit and zoom."""

from typing import Literal

import numpy as np
import viser

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.geometry import Pose, quaternion, quaternions, rotation_from_rpy
from awsim_py.core.snapshot import Snapshot
from awsim_py.scene.figures import pose_figures
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import LAMPS_PER_LIGHT, NIGHT_LAMP, NO_LAMP, Colour
from awsim_py.scene.render.stage import lit_lamps
from awsim_py.scene.signal_bars import SignalBars
from awsim_py.scene.world import World
from awsim_py.vehicle.settings import VehicleSettings
from awsim_py.viewer.glb import glb_of

Viewpoint = Literal["Follow", "Bird's eye", "Free"]

_SKY, _EGO_PAINT, _UNLIT = (170, 200, 235), (255, 140, 25), (60, 60, 60)
_USUAL_PAINT = (225, 228, 232)
_PAINTS: dict[int, Colour] = {
    ActorKind.CAR: (190, 40, 40),
    ActorKind.HATCHBACK: (60, 110, 210),
    ActorKind.TAXI: (236, 200, 44),
    ActorKind.BUS: (60, 150, 110),
    ActorKind.PEDESTRIAN: (230, 80, 180),
    ActorKind.SUV: (90, 96, 106),
    ActorKind.ESTATE: (130, 170, 200),
    ActorKind.COUPE: (130, 60, 160),
    ActorKind.KEI: (170, 210, 160),
    ActorKind.PICKUP: (150, 130, 100),
    ActorKind.MOTORCYCLE: (40, 200, 220),
    ActorKind.BICYCLE: (90, 220, 70),
}
"""One for each kind, since a model's copies are drawn together."""
_DOPPLER_COLOURS = np.array([(0, 255, 255), (255, 255, 255), (255, 0, 200)], np.uint8)
"""Of what approaches, stands still and recedes."""
_STILL_M_S = 0.5
_SIGHT_M = 600.0
_PAINTED = (Material.BODYWORK, Material.CLOTH)


class View:
    """Its nodes hang from `/world`, in metres about the network's origin."""

    def __init__(self, scene: viser.SceneApi, world: World, vehicle: VehicleSettings) -> None:
        self._scene, self._vehicle = scene, vehicle
        scene.set_background_image(np.full((2, 2, 3), _SKY, np.uint8))
        scene.configure_default_lights(enabled=False, cast_shadow=False)
        scene.configure_environment_map(None)
        scene.add_light_hemisphere(
            "/sky", ground_color=(150, 150, 150), intensity=1.6, position=(0, 0, 1)
        )
        self._root = scene.add_frame("/world", show_axes=False)
        scene.add_light_directional("/world/sun", intensity=1.5, position=(-4e4, -6e4, 9e4))
        self._anchor = Pose.identity()
        """The viewer's own frame, seen from the network's origin."""
        self._models: dict[int, viser.BatchedGlbHandle] = {}
        self._cloud = scene.add_point_cloud(
            "/world/cloud",
            np.zeros((0, 3)),
            np.zeros((0, 3), np.uint8),
            point_size=0.06,
            point_shading="flat",
        )
        self._detections = scene.add_point_cloud(
            "/world/detections",
            np.zeros((0, 3)),
            np.zeros((0, 3), np.uint8),
            point_size=0.4,
            point_shape="diamond",
            precision="float32",
            point_shading="flat",
        )
        self.enter(world)
        # Not in a batch, which a slow browser draws a frame later than it moves the world.
        self._ego, (low, high) = scene.add_frame("/world/ego", show_axes=False), vehicle.body
        scene.add_glb(
            "/world/ego/body",
            self._glb(world.models.ego_in_pictures, _EGO_PAINT),
            scale=tuple((high - low).tolist()),
            position=(low + high) * (0.5, 0.5, 0),
            cast_shadow=False,
            receive_shadow=False,
        )

    def enter(self, world: World) -> None:
        self.world, mesh = world, world.scenery.mesh
        lamps = mesh.faces["lamp"]
        is_bulb = (lamps != NO_LAMP) & (lamps % LAMPS_PER_LIGHT != NIGHT_LAMP)
        colours = np.where(is_bulb[:, None], _UNLIT, mesh.faces["colour"])
        self._scene.add_glb(
            "/world/scenery",
            glb_of(mesh.triangles, colours),
            cast_shadow=False,
            receive_shadow=False,
        )
        self._bulbs = mesh[np.flatnonzero(is_bulb)]
        self._bars = SignalBars(world.network)
        self._lit = b""

    def eye(self, viewpoint: Viewpoint) -> tuple[Floats, Floats]:
        """Where a camera stands and what it looks at, in the viewer's own frame."""
        scale = max(self._vehicle.length, 1.5) / 4.9
        if viewpoint == "Bird's eye":
            return np.array([0, -1, 130 * scale]), np.zeros(3)
        return scale * np.array([-11.0, 0, 6]), scale * np.array([7.0, 0, 0])

    def in_map(self, eye: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """A ray of the viewer's own frame."""
        anchor = self._anchor
        return (
            self.world.network.origin + anchor.position + anchor.rotation @ eye,
            anchor.rotation @ direction,
        )

    def show(self, snapshot: Snapshot, viewpoint: Viewpoint) -> None:
        pose = Pose(
            snapshot.ego.pose.position - self.world.network.origin, snapshot.ego.pose.rotation
        )
        _put(self._ego, pose)
        if viewpoint != "Free":
            turn = rotation_from_rpy(0, 0, pose.yaw if viewpoint == "Follow" else 0)
            self._anchor = Pose(pose.position, turn)
            _put(self._root, self._anchor.inverse)
        self._show_actors(snapshot)
        self._show_signals(snapshot)

    def show_cloud(self, points: Floats, intensities: Ints, sensor: Pose) -> None:
        """(n, 3) in the frame of a sensor that has this pose in the map."""
        warmth = np.minimum(intensities / 80, 1)[:, None]
        self._cloud.points = points
        self._cloud.colors = ((1 - warmth) * (0, 120, 255) + warmth * (255, 230, 0)).astype(
            np.uint8
        )
        _put(self._cloud, Pose(sensor.position - self.world.network.origin, sensor.rotation))

    def show_detections(self, points: Floats, range_rates: Floats) -> None:
        """A radar's (n, 3) points in the map, and their m/s over the ground."""
        ways = np.digitize(range_rates, (-_STILL_M_S, _STILL_M_S))
        self._detections.points = (points - self.world.network.origin).astype(np.float32)
        self._detections.colors = _DOPPLER_COLOURS[ways]

    def _show_actors(self, snapshot: Snapshot) -> None:
        world = self.world
        figures = pose_figures([snapshot], world.models, world.network.origin, _SIGHT_M, None)
        # One pose serves all of a kind, or each would need a batch of its own.
        models = world.models.plain_numbers(figures.actors)
        turns = np.roll(quaternions(figures.actors["rpy"]), 1, axis=1)
        for model in {*models.tolist(), *self._models}:
            rows = models == model
            batch = self._models.get(model) or self._add_model(
                model, figures.actors["kind"][rows][0]
            )
            batch.batched_wxyzs = turns[rows].astype(np.float32)
            batch.batched_positions = figures.positions[0, rows].astype(np.float32)
            batch.batched_scales = figures.actors["size"][rows].astype(np.float32)

    def _glb(self, model: int, paint: Colour) -> bytes:
        mesh = self.world.models.mesh_of(model)
        tints = np.where(np.isin(mesh.faces["material"], _PAINTED)[:, None], paint, 255) / 255
        return glb_of(mesh.triangles, mesh.faces["colour"] * tints)

    def _add_model(self, model: int, kind: int) -> viser.BatchedGlbHandle:
        self._models[model] = batch = self._scene.add_batched_glb(
            f"/world/actors/{model}",
            self._glb(model, _PAINTS.get(kind, _USUAL_PAINT)),
            np.zeros((0, 4), np.float32),
            np.zeros((0, 3), np.float32),
            batched_scales=np.zeros((0, 3), np.float32),
            lod="off",
            cast_shadow=False,
            receive_shadow=False,
        )
        return batch

    def _show_signals(self, snapshot: Snapshot) -> None:
        """The lit bulbs, and a bar across each stop line, which shows from above too."""
        lit = lit_lamps(snapshot, is_dark=False)
        if lit.tobytes() == self._lit or not len(snapshot.aspects):
            return
        self._lit = lit.tobytes()
        bulbs = self._bulbs[np.flatnonzero(lit[self._bulbs.faces["lamp"]])]
        points = np.concatenate(
            [bulbs.triangles.mean(axis=1), self._bars.dots - self.world.network.origin]
        )
        colours = np.concatenate([bulbs.faces["colour"], self._bars.dot_colours(snapshot.aspects)])
        self._scene.add_point_cloud(
            "/world/signals",
            points,
            colours.astype(np.uint8),
            point_size=0.45,
            point_shape="circle",
            precision="float32",
            point_shading="flat",
        )


def _put(node: viser.SceneNodeHandle, pose: Pose) -> None:
    node.position, node.wxyz = pose.position, np.roll(quaternion(pose.rotation), 1)
