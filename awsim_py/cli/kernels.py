"""Compiles the kernels ahead of the first run, by using each once.

The sensors are read on the terrain, so that they need not wait for the traffic's kernels.
"""

from typing import Any

from awsim_py.core.snapshot import Weather
from awsim_py.sensors.camera import Camera
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

_WET_NIGHT = Weather(rain_mm_h=1.0, hour=0.0)


def traffic() -> None:
    _simulation({}).step()


def lidar() -> None:
    _read({"kind": "lidar"})


def camera() -> None:
    _read({"kind": "camera", "exposure_ev": 6})  # Bright enough to glare.


def others() -> None:
    """What the default kit does not need on a dry day."""
    _read({"kind": "radar"})
    _read({"kind": "lidar", "packets": "topic", "model": "VelodyneVLS128"})
    _read({"kind": "camera", "pixel_noise": 1}, _WET_NIGHT)


def _read(sensor_settings: dict[str, Any], weather: Weather | None = None) -> None:
    simulation = _simulation({"map": "terrain", "sensors.trial": sensor_settings})
    if weather:
        simulation.subsystems.conditions.weather = weather
    sensor = simulation.settings.build_sensor("trial", simulation.world)
    simulation.source.keep(sensor.span_ticks)
    for _ in range(sensor.span_ticks + 1):
        simulation.step()
    reading = sensor.read(simulation.source.past(sensor.span_ticks))
    if isinstance(sensor, Camera):
        sensor.labels(reading)
    elif sensor_settings["kind"] == "lidar":
        reading.packed("pcl24")
    sensor.arrays(reading)


def _simulation(options: dict[str, Any]) -> Simulation:
    settings = load_settings(options=options)
    return Simulation(settings, load_world(settings))
