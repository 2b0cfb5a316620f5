"""Sensors on a bare plain, among boxes and actors whose places are known."""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np
import trimesh
from harness import simulate
from networks import roads, saved

from awsim_py.core.actors import ActorKind
from awsim_py.core.geometry import Pose
from awsim_py.core.snapshot import ACTOR

LEVEL_KIT = {f"frames__sensor_kit_base_link__{angle}_rad": 0 for angle in ("roll", "pitch", "yaw")}
BARE = {f"world__{part}": False for part in ("buildings", "trees", "furniture")}
PLAIN = roads([(-300, 0), (300, 0)], width=400)


def on_plain(path=PLAIN, **options):
    """The ego is parked at the origin, facing x. The frame `mast` is 2 m above it."""
    given = {"autoware": True, "ego__start": "0,0,0", "frames__mast": {"z": 2.0}}
    return simulate(path, **given | BARE | LEVEL_KIT | options)


def block(low, high, label="building"):
    """An entry of `world.meshes`."""
    path = Path(tempfile.mkdtemp(dir=saved(b"").parent)) / "block.ply"
    trimesh.creation.box(bounds=[low, high]).export(path)
    return {"file": path, "label": label}


def sensor(simulation, name):
    return simulation.settings.build_sensor(name, simulation.world)


def read(simulation, name, past=None):
    return sensor(simulation, name).read(past or [simulation.snapshot])


def actor(x, y, kind=ActorKind.BUS, size=(10, 2.5, 3.2), yaw=0.0, number=3, **fields):
    row = np.zeros(1, ACTOR)
    row["id"], row["kind"], row["size"], row["position"] = number, kind, size, (x, y, 0)
    row["rpy"][0, 2] = yaw
    for name, value in fields.items():
        row[name] = value
    return row


def among(snapshot, *actors, **changes):
    rows = np.concatenate([np.zeros(0, ACTOR), *actors])
    return dataclasses.replace(snapshot, actors=rows, **changes)


def staged_sweep(simulation, ego_at=None, actors_at=lambda _: ()):
    """A tenth of a second, with a position and a rotation, and actors, as functions of time."""
    start, past = simulation.snapshot, []
    for tick in range(11):
        ego = start.ego
        if ego_at:
            ego = dataclasses.replace(ego, pose=Pose(*map(np.array, ego_at(tick / 100))))
        past.append(among(start, *actors_at(tick / 100), tick=tick, time_ns=tick * 10**7, ego=ego))
    return past


def xyz_of(points):
    return np.column_stack([points[axis] for axis in "xyz"]).astype(float)


def light_of(levels):
    """The inverse of the tone curve in docs/sensors.md, for a pixel's strongest channel."""
    light = np.geomspace(1e-7, 4, 9999)
    curve = 255 * np.sqrt(light * (1.03 * light + 0.33) / (light**2 + 0.45 * light + 0.3))
    return np.interp(levels, curve, light)
