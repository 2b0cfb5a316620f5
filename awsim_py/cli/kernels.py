"""Compiles the kernels ahead of the first run, by using each once."""

from awsim_py.core.snapshot import Weather
from awsim_py.sensors.camera import Camera
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation


def compile_kernels() -> None:
    settings = load_settings()
    simulation = Simulation(settings, load_world(settings))
    terrain = load_settings(options={"map": "terrain"})
    Simulation(terrain, load_world(terrain)).step()
    for weather in (simulation.snapshot.weather, Weather(rain_mm_h=1.0, hour=0.0)):
        simulation.subsystems.conditions.weather = weather
        past = [simulation.step()]
        settings.build_sensor("lidar_top", simulation.world).read(past).packed("pcl24")
        camera = settings.build_sensor("camera", simulation.world)
        assert isinstance(camera, Camera)
        camera.labels(camera.read(past))
