"""A campus cart with a canopy."""

from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.models import parts
from awsim_py.scene.models.lofting import Finish, Level, blob, rounded, swept
from awsim_py.scene.models.parts import (
    PLASTIC,
    WHITE,
    Shape,
)
from awsim_py.scene.models.shells import Hull, Panels, shell

_SEAT = Finish(Material.WOOD, (150, 132, 104))


def cart(level: Level) -> Shape:
    axles, radius, half = (0.45, -0.45), 0.15, 0.34
    rows = [(0.0, 0.03, 0.02, 0.02), (0.7, 0, 0, 0), (1.0, 0.07, 0.04, 0.03)]
    deck = [(-0.75, 0.52), (-0.1, 0.52), (0.0, 0.24), (0.22, 0.24), (0.3, 0.62), (0.75, 0.5)]
    floor, stations = [(0.0, 0.1)], [x for x, _ in deck]
    hull = Hull(0.75, -0.75, half, (0.12, 0.08), floor, deck, rows, 0.02, axles, radius, stations)
    body = Panels(shell(hull, level))
    body.front.paint(rounded(0.12, 0.23, 0.33, 0.42), parts.HEAD_LAMP)
    for end in (body.front, body.rear):
        end.paint(rounded(0.25, 0.31, 0.33, 0.41), parts.INDICATOR)
        end.paint(rounded(0, half, 0, 0.2), PLASTIC)
    body.rear.paint(rounded(0.16, 0.24, 0.33, 0.41), parts.BRAKE_LAMP)
    body.rear.paint(rounded(0.08, 0.15, 0.33, 0.41), parts.TAIL_LAMP)
    sides = level.pick(4, 6, 10)
    left = [
        *body.meshes(),
        swept([(0.5, 0.28, 0.55), (0.38, 0.28, 1.26)], 0.018, 3, PLASTIC),
        swept([(-0.66, 0.28, 0.5), (-0.6, 0.28, 1.26)], 0.018, 3, PLASTIC),
    ]
    whole = [
        parts.both_sides(left),
        blob((-0.1, 0, 1.265), (0.62, 0.35, 0.035), sides, WHITE, 0.7),
        blob((-0.3, 0, 0.57), (0.22, 0.3, 0.05), sides, _SEAT, 0.6),
        blob((-0.54, 0, 0.78), (0.05, 0.3, 0.15), sides, _SEAT, 0.6),
        swept(
            [(0.35, 0, 0.55), (0.15, 0, 0.8), (0.14, 0, 0.81)], (0.02, 0.02, 0.13), sides, PLASTIC
        ),
    ]
    wheel, half_track = parts.road_wheel(radius, 0.11, 5, level), half + level.pick(0.035, 0, 0)
    return parts.on_wheels(whole, [(x, wheel) for x in axles], half_track, Label.CART, level)
