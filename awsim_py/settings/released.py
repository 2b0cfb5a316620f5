"""Settings that release 0.1.0 wrote out, which mean its world although they do not say so."""

from typing import Any

_SECTIONS = {"map", "kit", "seed", "clock", "world", "terrain", "frames", "sensors"}
_WORLD = {"seed", "source", "buildings", "trees", "furniture", "roads", "pointcloud", "models"}


def with_its_world(values: dict[str, Any]) -> dict[str, Any]:
    """A recording lists every key, so it can be told from a user's file wherever it is copied."""
    world = values.get("world")
    if values.keys() >= _SECTIONS and isinstance(world, dict) and world.keys() >= _WORLD:
        return values | {"world": {"version": 1} | world}
    return values
