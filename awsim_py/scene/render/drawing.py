"""The kernel that draws a picture."""

from awsim_py.jit.decorators import lean_kernel
from awsim_py.jit.streaming import end_streams
from awsim_py.scene.render import raster
from awsim_py.scene.render.contact import occlude
from awsim_py.scene.render.layers import Layers, put_tile
from awsim_py.scene.render.lookups import Scene
from awsim_py.scene.render.refining import sample_shift
from awsim_py.scene.render.shading import shade_tile
from awsim_py.scene.render.silhouettes import Shown
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Tile, open_facet
from awsim_py.scene.render.view import View


@lean_kernel
def draw_facet(
    tile: Tile,
    geometry: raster.Geometry,
    shown: Shown,
    footprints: View,
    shift: tuple[float, float],
    samples: tuple[int, int],
    scene: Scene,
    layers: Layers,
) -> None:
    """One facet's pixels, a tile at a time. `shift` moves each ray within its pixel.

    `samples` is a range of those of `refining`. The first is at the ray itself.
    """
    facet, view = shown
    lens = facet.pinhole
    raster.outline_pieces(tile, view)
    raster.outline_pieces(tile, footprints)
    for top in range(0, lens.height, HEIGHT):
        is_wanted = False
        for row in range(top, min(top + HEIGHT, lens.height)):
            is_wanted |= layers.shares[row] > 0
        for left in range(0, lens.width, WIDTH):
            if not (is_wanted and facet.tiles[top // HEIGHT, left // WIDTH]):
                continue
            for sample in range(samples[0], samples[1]):
                across, down = sample_shift(lens, left, top, sample)
                open_facet(tile, facet, left, top, (shift[0] + across, shift[1] + down))
                raster.draw_scenery(tile, geometry, view)
                raster.draw_pieces(tile, geometry.models, view, 0, len(view.pieces))
                if len(layers.radiance):
                    occlude(tile, footprints)
                    shade_tile(tile, scene, left, top, layers)
                put_tile(tile, scene.axis, left, top, sample, layers)
            layers.triangles[top // HEIGHT, left // WIDTH] += tile.frames[0]["drawn"]
    end_streams()
