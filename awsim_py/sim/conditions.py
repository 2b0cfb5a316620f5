"""The weather, the time of day, and which sensors are silent."""

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.core.snapshot import Snapshot
from awsim_py.core.state import Stateful
from awsim_py.scenario import requests
from awsim_py.scenario.requests import Request
from awsim_py.settings.root import Settings


class Conditions(Stateful):
    STATE = ("weather", "silent")

    def __init__(self, settings: Settings) -> None:
        # One that is off in the settings may run in a process of its own, so it counts too.
        self._sensors = list(settings.sensors)
        self.weather, self.silent = settings.weather.at(settings.time_of_day), frozenset[str]()

    def handle(self, request: Request, now: Snapshot) -> None:
        match request:
            case requests.SetWeather():
                hour = self.weather.hour if request.time_of_day is None else request.time_of_day
                wanted = request.weather
                self.weather = wanted.at(hour) if wanted else self.weather._replace(hour=hour)
            case requests.SwitchSensor():
                self.check_sensor(request.sensor, "sensor")
                name = {request.sensor}
                self.silent = self.silent - name if request.on else self.silent | name

    def check_sensor(self, name: str, key: str) -> None:
        if name not in self._sensors:
            raise InputError(f"{key}: the kit has no sensor '{name}'. {hint(name, self._sensors)}")
