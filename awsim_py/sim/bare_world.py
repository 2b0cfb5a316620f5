"""A world of nothing but its roads, for runs in which no sensor looks at it."""

from functools import cached_property

import numpy as np

from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.rays.tree import build_tree
from awsim_py.scene.scenery import Scenery
from awsim_py.scene.world import World


class BareWorld(World):
    """Wheels meet the same triangles of road as they do in the whole scenery."""

    @cached_property
    def scenery(self) -> Scenery:
        mesh = Mesh.of(self.surface.triangles, Material.ASPHALT, Label.ROAD)
        mesh = mesh.about(self.network.origin)
        mesh = mesh[np.flatnonzero(mesh.normals.any(axis=1))]
        tree, order = build_tree(mesh.triangles)
        return Scenery(
            mesh[order], tree, np.empty((0, 3), np.float32), f"{self.network.digest} bare"
        )
