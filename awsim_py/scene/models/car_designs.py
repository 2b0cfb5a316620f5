"""The proportions of each car, in metres about the middle of its underside, with x forward."""

from typing import Literal, NamedTuple


class Design(NamedTuple):
    size: tuple[float, float, float]
    axles: tuple[float, float]
    wheel_radius: float
    spokes: int
    sill: float
    deck: tuple[float, float, float, float]
    """The height of the nose, of the windows' lower edge in front and behind, and of the tail."""
    cabin: tuple[float, float, float, float]
    """x of the windscreen's foot and top, then of the rear screen's top and foot."""
    pillars: tuple[float, ...]
    """x of the foot of each between the side windows."""
    glass_end: tuple[float, float]
    """x of the side windows' end, at their foot and top."""
    tumblehome: float = 0.2
    """How far each side leans in, from the windows' foot to the roof."""
    droop: float = 0.06
    """Of the roof's rear edge."""
    grille: Literal["slim", "wide", "tall", "spindle"] = "wide"
    tail_lamps: Literal["wide", "corner", "upright"] = "wide"
    extras: tuple[Literal["cladding", "rails", "spoiler", "sign", "chrome"], ...] = ()


DESIGNS = {
    "saloon": Design(
        (4.5, 1.82, 1.48), (1.38, -1.3), 0.325, 10, 0.19, (0.74, 0.95, 1.05, 1.02),
        (1.13, 0.3, -0.98, -1.72), (-0.22,), (-1.3, -0.82), extras=("chrome",),
    ),
    "hatchback": Design(
        (4.02, 1.78, 1.54), (1.22, -1.32), 0.31, 5, 0.18, (0.76, 0.97, 1.07, 1.05),
        (1.13, 0.33, -1.48, -1.87), (-0.2,), (-1.25, -1.08), grille="slim", tail_lamps="corner",
        extras=("spoiler",),
    ),
    "taxi": Design(
        (4.64, 1.8, 1.56), (1.45, -1.27), 0.315, 7, 0.2, (0.77, 0.92, 0.98, 0.96),
        (1.05, 0.4, -0.98, -1.58), (-0.17,), (-1.2, -0.85), 0.18, 0.03, tail_lamps="corner",
        extras=("sign", "chrome"),
    ),
    "van": Design(
        (4.7, 1.94, 1.82), (1.46, -1.42), 0.335, 6, 0.2, (0.88, 1.08, 1.14, 1.13),
        (1.62, 0.78, -2.0, -2.2), (0.15, -1.05), (-1.85, -1.72), 0.16, 0.02, "tall", "upright",
        ("spoiler",),
    ),
    "suv": Design(
        (4.6, 1.88, 1.7), (1.38, -1.33), 0.365, 5, 0.27, (0.94, 1.1, 1.2, 1.17),
        (1.08, 0.38, -1.75, -2.15), (-0.2, -1.15), (-1.72, -1.48), 0.18, 0.04, "tall",
        extras=("cladding", "rails", "spoiler"),
    ),
    "estate": Design(
        (4.68, 1.82, 1.5), (1.46, -1.3), 0.325, 7, 0.18, (0.73, 0.94, 1.02, 1.0),
        (1.15, 0.36, -1.75, -2.19), (-0.16, -1.15), (-1.85, -1.55), droop=0.04,
        extras=("rails", "spoiler", "chrome"),
    ),
    "coupe": Design(
        (4.4, 1.82, 1.33), (1.33, -1.27), 0.33, 5, 0.15, (0.66, 0.89, 0.98, 0.97),
        (0.85, 0.03, -0.85, -1.82), (-0.58,), (-1.2, -0.72), 0.23, 0.06, "slim",
    ),
    "kei": Design(
        (3.4, 1.48, 1.62), (1.18, -1.2), 0.275, 6, 0.17, (0.82, 0.96, 1.0, 1.0),
        (1.2, 0.7, -1.42, -1.56), (-0.02, -0.92), (-1.25, -1.17), 0.1, 0.015, "slim", "upright",
    ),
    "ego": Design(
        (4.89, 1.896, 1.65), (1.445, -1.345), 0.383, 10, 0.25, (0.88, 1.08, 1.2, 1.17),
        (1.22, 0.35, -1.55, -2.27), (-0.2, -1.15), (-1.7, -1.3), 0.21, 0.08, "spindle",
        extras=("cladding", "spoiler", "chrome"),
    ),
}  # fmt: skip
