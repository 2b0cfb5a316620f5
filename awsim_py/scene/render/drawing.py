"""The kernel that draws a picture."""

from awsim_py.jit.decorators import lean_kernel
from awsim_py.scene.render import raster
from awsim_py.scene.render.shading import Images, Scene, shade_tile
from awsim_py.scene.render.silhouettes import Shown
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Tile, open_facet


@lean_kernel
def draw_facet(
    tile: Tile,
    geometry: raster.Geometry,
    shown: Shown,
    shift: tuple[float, float],
    scene: Scene,
    images: Images,
) -> None:
    """One facet's pixels, a tile at a time. `shift` moves each ray within its pixel."""
    facet, view = shown
    lens = facet.pinhole
    raster.outline_pieces(tile, view)
    for top in range(0, lens.height, HEIGHT):
        for left in range(0, lens.width, WIDTH):
            if not facet.tiles[top // HEIGHT, left // WIDTH]:
                continue
            open_facet(tile, facet, left, top, shift)
            raster.draw_scenery(tile, geometry, view)
            raster.draw_pieces(tile, geometry.models, view, 0, len(view.pieces))
            shade_tile(tile, scene, left, top, lens.height, images)
