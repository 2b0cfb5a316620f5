"""The run as plain values for the page: what never changes, and what is true now."""

from typing import Any

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, WALKS, ActorKind
from awsim_py.core.snapshot import Lamps, Snapshot
from awsim_py.maps import polyline
from awsim_py.scene.weather import PRESETS, preset_of
from awsim_py.sim.gauges import Rate, Speeds
from awsim_py.sim.simulation import Simulation
from awsim_py.traffic.settings import MOST_VEHICLES
from awsim_py.vehicle.drivers import DRIVERS, MANUAL
from awsim_py.viewer.guidance import Guidance
from awsim_py.viewer.staging import KINDS

_MAP_REACH_M, _MAP_SPACING_M = 160.0, 4.0
_LAMPS = {"left": Lamps.LEFT, "right": Lamps.RIGHT, "hazard": Lamps.HAZARD, "brake": Lamps.BRAKE}


def fixtures(simulation: Simulation) -> dict[str, Any]:
    settings, world, vehicle = simulation.settings, simulation.world, simulation.vehicle
    lanes = (lane.strip.centre for lane in world.network.lanes if not lane.reverse)
    return {
        "map": world.network.name,
        "lanes": [
            polyline.resampled(lane, _MAP_SPACING_M)[:, :2].round(1).tolist() for lane in lanes
        ],
        "fence_m": world.fence_m,
        "most_steering": vehicle.max_steer_angle_rad,
        "drivers": [*dict.fromkeys(["autopilot", MANUAL, *DRIVERS])],
        "sensors": list(settings.enabled_sensors),
        "has_radar": any(sensor.kind == "radar" for sensor in settings.enabled_sensors.values()),
        "kinds": KINDS,
        "weathers": [*PRESETS, "custom"],
        "most_vehicles": None if settings.is_terrain else MOST_VEHICLES,
        "seed": str(simulation.subsystems.seed),
    }


def readouts(simulation: Simulation, speeds: Speeds, guidance: Guidance | None) -> dict[str, Any]:
    now, parts = simulation.snapshot, simulation.subsystems
    ego, scale = now.ego, simulation.pace.time_scale
    return {
        "time_s": now.time_ns / 1e9,
        "real_time_factor": round(speeds.real_time_factor, 2),
        "head_count": now.head_count(),
        "pose": [*ego.pose.position[:2].round(2).tolist(), round(ego.pose.yaw, 3)],
        "speed": float(ego.velocity[0]),
        "steering": float(ego.steering_angle),
        "gear": ego.gear.name[0],
        "lamps": [name for name, lamp in _LAMPS.items() if ego.lamps & lamp],
        "driver": "scenario"
        if parts.playback and parts.playback.carries_ego
        else parts.driving.name,
        "actors": _nearby(now),
        "goal": guidance
        and {
            "place": guidance.goal[:2].tolist(),
            "is_reached": guidance.is_reached,
            "route": guidance.route[:300:2, :2].round(1).tolist(),
        },
        "sensors": {name: (rate.is_on, _rate(rate)) for name, rate in speeds.sensors.items()},
        "fields": {
            "paused": simulation.pace.paused,
            "time_scale": scale if scale == "max" else f"{scale:g}",
            "npcs": 0 if simulation.settings.is_terrain else parts.mode.traffic.npcs,
            "weather": preset_of(now.weather),
            "time_of_day": now.weather.hour,
        },
    }


def selection(simulation: Simulation, number: int | None) -> dict[str, Any] | None:
    """None if there is no actor with this id."""
    parts, actors = simulation.subsystems, simulation.snapshot.actors
    names = parts.ids.named | (parts.playback.numbers if parts.playback else {})
    for row in actors[actors["id"] == number]:
        kind = ActorKind(row["kind"])
        return {
            "id": number,
            "name": next((name for name, one in names.items() if one == number), ""),
            "class": ACTOR_CLASSES[kind].label.name.lower(),
            "kind": kind.name.lower(),
            "speed": float(row["speed"]),
        }
    return None


def _nearby(now: Snapshot) -> list[list[float]]:
    """x, y, yaw, length, width and whether it walks, of each actor that the small map can show."""
    away = np.linalg.norm(now.actors["position"] - now.ego.pose.position, axis=1)
    near = now.actors[away < _MAP_REACH_M]
    columns = near["position"][:, :2], near["rpy"][:, 2], near["size"][:, :2], WALKS[near["kind"]]
    rows: list[list[float]] = np.column_stack(columns).round(2).tolist()
    return rows


def _rate(rate: Rate) -> str:
    if not rate.is_on:
        return "off"
    return f"{rate.hz:.1f} of {rate.wanted_hz:g} Hz" if rate.hz else "idle"
