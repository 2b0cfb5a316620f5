"""Lets a sensor that looks back see at once what a request has changed."""

import dataclasses

import numpy as np

from awsim_py.core.arrays import joined_records
from awsim_py.core.snapshot import ACTOR, Past, Snapshot


def amended(past: Past, now: Snapshot) -> Past:
    """As if the weather, and the actors that are new, moved or gone, had been so throughout.

    `now` is the last of `past` as a request has left it.
    """
    *earlier, before = past
    if not earlier:
        return [now]
    old, new = ({row["id"]: row.tobytes() for row in one.actors} for one in (before, now))
    changed = [number for number in old | new if old.get(number) != new.get(number)]
    rows = now.actors[np.isin(now.actors["id"], changed)]

    def amend(then: Snapshot) -> Snapshot:
        kept = then.actors[~np.isin(then.actors["id"], changed)]
        weather = then.weather if now.weather == before.weather else now.weather
        actors = joined_records((kept, rows), ACTOR)
        return dataclasses.replace(then, actors=actors, weather=weather)

    return [*map(amend, earlier), now]
