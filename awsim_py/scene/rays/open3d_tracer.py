"""Open3D's raycasting scene: the tracer for sparse rays, and the reference for the tuned one."""

import functools
from typing import Any

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.errors import SetupError
from awsim_py.jit.simd import LANES
from awsim_py.scene.rays.packets import DIRECTION, FROM_ORIGINS, REACH, Traced


@functools.cache
def open3d() -> Any:
    """Imported late: it takes seconds, and most sensor processes never need it."""
    try:
        import open3d  # noqa: PLC0415
    except (ImportError, OSError) as error:
        raise SetupError(
            f"Open3D does not load: {error}. Install its system libraries: "
            "sudo apt-get install libusb-1.0-0 libegl1 libgl1 libx11-6"
        ) from None
    return open3d


class Open3dTracer:
    def __init__(self, triangles: Floats) -> None:
        """`triangles` is (n, 3, 3) float32."""
        self._tensor = open3d().core.Tensor.from_numpy
        # One thread, so that ties between overlapping triangles fall the same way every run.
        self._scene = open3d().t.geometry.RaycastingScene(nthreads=1)
        vertices = np.ascontiguousarray(triangles.reshape(-1, 3), np.float32)
        corners = np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)
        if len(corners):
            self._scene.add_triangles(self._tensor(vertices), self._tensor(corners))
        self.cast_rays(np.ones((1, 6), np.float32))  # builds the scene now, not in the first scan

    def cast_rays(self, rays: Floats) -> Any:
        """Open3D's own answer for (n, 6) float32 origins and directions."""
        return self._scene.cast_rays(self._tensor(rays), nthreads=1)

    def cast(self, rays: Floats) -> tuple[Floats, Ints]:
        """(n,) distances and triangles, which are inf and 0 on a miss."""
        result = self.cast_rays(rays)
        return result["t_hit"].numpy(), result["primitive_ids"].numpy().view(np.int32).clip(0)

    def trace(self, rays: Floats, starts: Floats = FROM_ORIGINS) -> Traced:
        listed = unpacked(rays)
        if len(starts):
            listed[:, :DIRECTION] += listed[:, DIRECTION:] * starts.reshape(-1, 1)
        distances, found = self.cast(listed)
        distances = distances.reshape(-1, LANES)
        if len(starts):
            distances += starts
        distances[distances >= rays[:, REACH]] = np.inf
        return Traced(distances, found.reshape(-1, LANES))


def unpacked(rays: Floats) -> Floats:
    """Packets as (n, 6) origins and directions."""
    return np.ascontiguousarray(rays[:, :REACH].transpose(0, 2, 1)).reshape(-1, 6)
