"""What a click on the view does, and what has been staged as a scenario's settings."""

import math
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats, Record
from awsim_py.core.errors import InputError
from awsim_py.core.labels import Label
from awsim_py.core.schema import Frozen, validate
from awsim_py.scenario import requests
from awsim_py.scenario.place_settings import Place
from awsim_py.scenario.requests import ActorSettings, Request
from awsim_py.scenario.settings import ScenarioSettings
from awsim_py.scene.weather import preset_of
from awsim_py.sim.simulation import Simulation
from awsim_py.viewer.view import Hit

KINDS: tuple[str, ...] = get_args(ActorSettings.model_fields["kind"].annotation)
"""Those that can be placed."""

_GROUND = (Label.ROAD, Label.MARKING, Label.PAVEMENT, Label.TERRAIN, Label.BRIDGE)
_CALLED = {Label.SKY: "the sky", Label.EGO: "the ego", Label.VEGETATION: "a plant"}
_KEPT = {"map", "kit", "world", "terrain", "physics", "traffic"}
_WITH_GOAL_S, _WITHOUT_GOAL_S = 300, 30


class Click(Frozen):
    across: float = Field(ge=0, le=1)
    down: float = Field(ge=0, le=1)
    tool: Literal["select", "place", "move", "ego", "goal"]
    kind: str = "car"
    speed_km_h: float = 0.0
    turn_deg: float = 0.0
    """To the left, from the nearest lane's direction."""
    selected: int = 0

    @property
    def deed(self) -> str:
        deeds = {"move": "Moving the actor", "ego": "Moving the ego", "goal": "Setting the goal"}
        return deeds.get(self.tool, f"Placing the {self.kind}")


def request_for(click: Click, hit: Hit, simulation: Simulation) -> Request:
    """Call it between ticks, for any tool but `select`."""
    _check_ground(hit, simulation)
    place = validate(Place, dict(zip("xyz", hit.point.round(3).tolist(), strict=True)))
    if click.tool == "goal":
        return requests.SetGoal(goal=place)
    if click.turn_deg:
        along = math.degrees(simulation.subsystems.mode.locator.find(place, "at").yaw)
        place = place.model_copy(update={"yaw_deg": along + click.turn_deg})
    if click.tool == "ego":
        return requests.MoveEgo(to=place)
    values: dict[str, Any] = {"kind": click.kind}
    if click.tool == "move":
        actors, name = simulation.snapshot.actors, simulation.subsystems.ids.name_of(click.selected)
        rows = actors[actors["id"] == click.selected]
        if not (name and len(rows)):
            speed = click.speed_km_h / 3.6
            return validate(requests.Move, {"actor": click.selected, "to": place, "speed": speed})
        # Placed afresh, it keeps its id and follows its new lane.
        values = {"name": name} | _shape(rows[0])
    speed = click.speed_km_h / 3.6 * (values["kind"] not in get_args(requests.Obstacle))
    return validate(requests.Spawn, values | {"at": place, "speed": speed})


def _check_ground(hit: Hit, simulation: Simulation) -> None:
    if hit.label in _GROUND:
        return
    # In a world of the user's own meshes or points, the ground is a structure too.
    height = hit.point[2] - simulation.world.standing_height(hit.point[:2])
    if hit.label == Label.STRUCTURE and abs(height) < 0.5:
        return
    name = hit.label.name.lower().replace("_", " ")
    what = _CALLED.get(hit.label, f"{'an' if name[0] in 'aeiou' else 'a'} {name}")
    for kind in simulation.snapshot.actors["kind"][simulation.snapshot.actors["id"] == hit.actor]:
        what = f"{ActorKind(kind).name.lower()} {hit.actor}"
    raise InputError(f"that is {what}. Click on the ground.")


def staged_settings(simulation: Simulation, name: str) -> dict[str, Any]:
    """A scenario that starts as things stand now. Call it between ticks."""
    parts, settings, now = simulation.subsystems, simulation.settings, simulation.snapshot
    rows = {int(row["id"]): row for row in now.actors}
    scenario: dict[str, Any] = {
        "name": name,
        "start": _place(now.ego.pose.position, now.ego.pose.yaw),
        "actors": {key: _actor(rows[one]) for key, one in parts.ids.named.items() if one in rows},
    }
    if (goal := parts.mode.goal) and not goal.is_reached:
        scenario["goal"] = _place(goal.place.position, goal.place.yaw)
    validate(ScenarioSettings, scenario)
    values = settings.model_dump(mode="json", include=_KEPT, exclude_defaults=True, warnings=False)
    if settings.is_terrain:
        values.setdefault("world", {})["seed"] = now.world_seed
    else:
        values.setdefault("traffic", {})["npcs"] = parts.mode.traffic.npcs
    if vehicle := simulation.vehicle.model_dump(mode="json", exclude_defaults=True):
        values["ego"] = {"vehicle": vehicle}
    return values | {
        "seed": parts.seed,
        "weather": _weather(simulation),
        "time_of_day": now.weather.hour,
        "duration": _WITH_GOAL_S if "goal" in scenario else _WITHOUT_GOAL_S,
        "scenario": scenario,
    }


def _weather(simulation: Simulation) -> str | dict[str, float]:
    weather = simulation.snapshot.weather
    if (preset := preset_of(weather)) != "custom":
        return preset
    amounts = weather._asdict().items()
    return {key: value for key, value in amounts if key != "hour" and 0 < value < math.inf}


def _actor(row: Record) -> dict[str, Any]:
    values = _shape(row) | {"at": _place(row["position"], row["rpy"][2])}
    is_loose = values["kind"] in get_args(requests.Obstacle)
    speed = 0.0 if is_loose else round(max(float(row["speed"]), 0.0), 3)
    return values | ({"speed": speed} if speed else {})


def _shape(row: Record) -> dict[str, Any]:
    kind = ActorKind(row["kind"])
    is_usual = np.allclose(row["size"], ACTOR_CLASSES[kind].size)
    return {"kind": kind.name.lower()} | ({} if is_usual else {"size": row["size"].tolist()})


def _place(position: Floats, yaw: float) -> dict[str, float]:
    x, y, z = position.round(2).tolist()
    return {"x": x, "y": y, "z": z, "yaw_deg": round(math.degrees(yaw), 1) + 0.0}
