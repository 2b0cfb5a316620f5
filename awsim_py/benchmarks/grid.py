"""A square grid of signalised streets."""

import itertools

from awsim_py.maps.drawing.streets import Control, Point, Street


def signalised_grid(
    side: int, block_m: float, **street: int
) -> tuple[list[Street], dict[Point, Control]]:
    """What `StreetPlan.draw` takes, for `side` junctions each way. `street` has fields of each."""
    places = {
        (x, y): (x * block_m, y * block_m) for x, y in itertools.product(range(side), repeat=2)
    }
    streets = [
        Street(start, places[cell], **street)
        for (x, y), start in places.items()
        for cell in ((x + 1, y), (x, y + 1))
        if cell in places
    ]
    return streets, dict.fromkeys(places.values(), "signals")
