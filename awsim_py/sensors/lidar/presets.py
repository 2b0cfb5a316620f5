"""The devices of `presets.yaml`, which explains these keys."""

from pathlib import Path

import numpy as np

from awsim_py.core.schema import Frozen, read_yaml_mapping
from awsim_py.sensors.lidar.nodding import NoddingPattern
from awsim_py.sensors.lidar.pattern import Beams, Pattern

USUAL_MODEL = "VelodyneVLP16"


class _Group(Frozen):
    times: int
    of: tuple[float, ...]


class Preset(Frozen):
    elevations: tuple[float | tuple[float, float, int], ...]
    range_m: tuple[float, float]
    azimuths: tuple[float | _Group, ...] = (0.0,)
    first_channel: int = 0
    columns: int = 1800
    span: tuple[float, float] = (-180.0, 180.0)
    duty: float = 1.0
    firing: int | tuple[int, ...] = 1
    burst: float = 0.0
    nod: tuple[float, float] | None = None
    turns: float = 1.0
    approximate: bool = False

    @property
    def pattern(self) -> Pattern:
        runs = [np.linspace(*run) if isinstance(run, tuple) else [run] for run in self.elevations]
        elevations = np.concatenate(runs)
        numbers = np.arange(len(elevations))
        if isinstance(self.firing, int):
            turns = numbers * self.firing // len(numbers)
        else:
            turns = np.argsort(self.firing)
        groups = [at.of * at.times if isinstance(at, _Group) else [at] for at in self.azimuths]
        beams = Beams(
            elevations,
            np.resize(np.concatenate(groups), len(numbers)),
            numbers + self.first_channel,
            turns / turns.max(initial=1) * self.burst,
        )
        sweep = beams, self.columns, self.span, self.duty, *self.range_m
        return NoddingPattern(*sweep, self.nod, self.turns) if self.nod else Pattern(*sweep)


PRESETS = {
    name: Preset(**values)
    for name, values in read_yaml_mapping(Path(__file__).with_name("presets.yaml")).items()
}
