"""The frames that are judged: those of the default camera, on drives through busy traffic."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from awsim_py.benchmarks.grid import signalised_grid
from awsim_py.benchmarks.perception.scoring import Truth
from awsim_py.benchmarks.perception.truth import truths_in
from awsim_py.core.arrays import Ints
from awsim_py.core.snapshot import Snapshot
from awsim_py.maps.drawing.streets import StreetPlan
from awsim_py.maps.projector import Projector
from awsim_py.sensors.camera import Camera
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

LIGHTS = {"day": (10.5, 24), "dusk": (17.9, 6), "night": (22.0, 6)}
"""The hour, and how many frames of each map."""
_MOMENTS, _APART_S = 150, 6.0
"""In that time the ego passes the people whom it saw, so that no group is judged many times."""
_LANE_M_A_VEHICLE, _MOST_VEHICLES = 70, 400
_MIX = {
    "car": 12, "hatchback": 10, "suv": 10, "estate": 6, "coupe": 3, "kei": 4, "taxi": 5, "van": 6,
    "pickup": 2, "truck": 10, "bus": 10, "motorcycle": 12,
}  # fmt: skip
"""With more of the rare kinds than usual, so that each class has enough cases."""


class Shot(NamedTuple):
    light: str
    rgb: Ints
    """(height, width, 3) uint8."""
    truths: list[Truth]


def shots(map_path: Path | None) -> Iterator[Shot]:
    simulation = _busy(map_path)
    settings, world = simulation.settings, simulation.world
    camera = settings.build_sensor("camera", world)
    blind = settings.sensors["camera"].model_copy(update={"outputs": ("semantic", "instance")})
    labeller = blind.build(camera.site)
    assert isinstance(camera, Camera)
    assert isinstance(labeller, Camera)
    moments: list[tuple[Snapshot, list[Truth]]] = []
    for _ in range(_MOMENTS):
        for _ in range(settings.clock.ticks(_APART_S)):
            now = simulation.step()
        # Pictures from a queue would be much alike.
        if not moments or now.ego.velocity[0] > 1:
            moments.append((now, truths_in(labeller, labeller.read([now]))))
    chosen = _most_telling(moments)
    for light, (hour, count) in LIGHTS.items():
        for now, truths in chosen[:count]:
            lit = dataclasses.replace(now, weather=now.weather._replace(hour=hour))
            yield Shot(light, camera.read([lit])["rgb"][..., ::-1].copy(), truths)


def usual_maps(folder: Path) -> list[Path | None]:
    """The built-in town, and grids of streets in Berlin and Chicago that are written there."""
    files: list[Path | None] = [None]
    for name, (grid, block_m, lanes) in {
        "berlin": ("33UUU", 110, 1),
        "chicago": ("16TDM", 150, 2),
    }.items():
        streets, controls = signalised_grid(3, block_m, lanes=lanes)
        projector = Projector(projector_type="MGRS", mgrs_grid=grid)
        plan = StreetPlan(projector, keep_left=False, offset=(40_000.0, 25_000.0))
        files.append(file := folder / name / "lanelet2_map.osm")
        file.parent.mkdir()
        file.write_bytes(plan.draw(streets, controls))
        file.with_name("map_projector_info.yaml").write_text(
            projector.model_dump_json(exclude_none=True)
        )
    return files


def _busy(map_path: Path | None) -> Simulation:
    world = load_world(load_settings(options={"map": map_path}))
    lane_m = sum(lane.strip.length for lane in world.network.lanes)
    npcs = min(round(lane_m / _LANE_M_A_VEHICLE), _MOST_VEHICLES)
    traffic = {"npcs": npcs, "pedestrians": npcs, "cyclists": npcs // 4, "mix": _MIX}
    return Simulation(load_settings(options={"map": map_path, "traffic": traffic}), world)


def _most_telling(
    moments: Sequence[tuple[Snapshot, list[Truth]]],
) -> list[tuple[Snapshot, list[Truth]]]:
    """Each next one has the most of the classes that are rarest so far. It sees no detection."""
    waiting, chosen, seen = list(moments), [], Counter[str]()

    def worth(number: int) -> float:
        return sum(1 / (1 + seen[truth.name]) ** 2 for truth in waiting[number][1] if truth.counts)

    while waiting:
        chosen.append(waiting.pop(max(range(len(waiting)), key=worth)))
        seen.update(truth.name for truth in chosen[-1][1] if truth.counts)
    return chosen
