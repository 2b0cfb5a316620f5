"""The cockpit's controls. Each gives a request, and shows what the simulation has made of it."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, get_args

import viser

from awsim_py.core.arrays import Floats
from awsim_py.scenario import requests
from awsim_py.scenario.requests import Request
from awsim_py.scene.weather import PRESETS, preset_of
from awsim_py.sim.simulation import Simulation
from awsim_py.traffic.settings import MOST_VEHICLES
from awsim_py.vehicle.drivers import DRIVERS
from awsim_py.vehicle.keyboard import HELP

_SOURCE = "The cockpit's request"
_DRIVERS = {"Autopilot": "autopilot", "Manual": "manual", "External": "commands"}
_DRIVERS |= {name: name for name in DRIVERS if name not in _DRIVERS.values()}
_CUSTOM = "custom"
_NOTHING, _MOVE, _GOAL = "Nothing", "Move the ego", "Set the goal"
_PLACING = {
    "Place a car": "car",
    "Place a bus": "bus",
    "Place a truck": "truck",
    "Place a motorcycle": "motorcycle",
    "Place a cyclist": "bicycle",
    "Place a pedestrian": "pedestrian",
    "Place a box": "box",
    "Place a cone": "cone",
}
_SCALES = ("0.1", "0.25", "0.5", "1", "2", "4", "max")


class Panel:
    def __init__(self, gui: viser.GuiApi, simulation: Simulation) -> None:
        self._gui, self._simulation = gui, simulation
        self._shown: list[tuple[Any, Callable[[], Any]]] = []
        """Each input, and what gives its true value."""
        self._add_run()
        self._add_clicks()
        with gui.add_folder("World"):
            self._add_world()
        with gui.add_folder("Sensors"):
            self.rates = gui.add_html("")
            for name in simulation.settings.enabled_sensors:
                self._bind(
                    gui.add_checkbox(name, True),
                    partial(lambda name: name not in simulation.snapshot.silent, name),
                    partial(lambda name, on: requests.SwitchSensor(sensor=name, on=on), name),
                )

    def refresh(self) -> None:
        """ROS, the keys and scenarios change these too."""
        if not self._simulation.requests:
            for control, true_value in self._shown:
                control.value = true_value()

    def click(self, point: Floats, client: viser.ClientHandle) -> None:
        """At a (3,) map point. What is put there faces along the nearest lane."""
        place, tool = dict(zip("xyz", point.tolist(), strict=True)), self._tool.value
        ask = partial(self._simulation.requests.ask, _SOURCE)
        if tool == _MOVE:
            _report(ask(requests.MoveEgo, to=place), client)
        elif tool == _GOAL:
            _report(ask(requests.SetGoal, goal=place), client)
        elif tool in _PLACING:
            speed = self._speed.value / 3.6 * (_PLACING[tool] not in get_args(requests.Obstacle))
            _report(ask(requests.Spawn, kind=_PLACING[tool], at=place, speed=speed), client)

    @property
    def wants_clicks(self) -> bool:
        return self._tool.value != _NOTHING

    def _add_run(self) -> None:
        gui, simulation, pace = self._gui, self._simulation, self._simulation.pace
        self._bind(
            gui.add_checkbox("Paused", False),
            lambda: pace.paused,
            lambda on: requests.Pause(paused=on),
        )
        self._button("Step", requests.Step)
        self._button(
            "Reset",
            lambda: requests.Reset(
                seed=self._seed.value, npcs=self._npcs.value if self._npcs else None
            ),
        )
        self._scale = gui.add_dropdown("Time scale", _SCALES, initial_value="1")
        self._bind(
            self._scale, self._time_scale, lambda scale: requests.SetTimeScale(time_scale=scale)
        )
        names = {driver: name for name, driver in _DRIVERS.items()}
        self._bind(
            gui.add_dropdown("Driver", list(_DRIVERS), hint=f"Keys: {HELP}"),
            lambda: names[simulation.subsystems.driving.name],
            lambda name: requests.SetDriver.model_validate({"driver": _DRIVERS[name]}),
        )

    def _add_clicks(self) -> None:
        self._tool = self._gui.add_dropdown("A click", [_NOTHING, _MOVE, _GOAL, *_PLACING])
        self._speed = self._gui.add_number("Its km/h", 0, min=0, max=150)
        self._button("Remove what was placed", requests.Remove)

    def _add_world(self) -> None:
        gui, simulation = self._gui, self._simulation
        self._npcs = None
        if not simulation.settings.is_terrain:
            self._npcs = gui.add_number(
                "Vehicles",
                simulation.subsystems.mode.traffic.npcs,
                min=0,
                max=MOST_VEHICLES,
                step=1,
            )
            self._bind(
                self._npcs,
                lambda: simulation.subsystems.mode.traffic.npcs,
                lambda count: requests.SetNpcs(npcs=count),
            )
        self._seed = gui.add_number(
            "Seed", simulation.settings.seed, min=0, step=1, hint="Reset uses it"
        )
        self._bind(
            gui.add_dropdown("Weather", [*PRESETS, _CUSTOM]),
            lambda: preset_of(simulation.snapshot.weather),
            lambda name: requests.SetWeather(
                weather=simulation.settings.weather if name == _CUSTOM else name
            ),
        )
        self._bind(
            gui.add_slider("Hour", 0.0, 24.0, 0.25, 12.0),
            lambda: simulation.snapshot.weather.hour,
            lambda hour: requests.SetWeather(time_of_day=hour),
        )

    def _time_scale(self) -> str:
        scale = self._simulation.pace.time_scale
        text = scale if scale == "max" else f"{scale:g}"
        if text not in self._scale.options:
            self._scale.options = (*_SCALES, text)
        return str(text)

    def _bind(
        self, control: Any, true_value: Callable[[], Any], request: Callable[[Any], Request]
    ) -> None:
        self._shown.append((control, true_value))

        # As coroutines, these run in the order in which they came.
        async def on_update(event: Any) -> None:
            if event.client:
                self._give(partial(request, control.value), event.client)

        control.on_update(on_update)

    def _button(self, label: str, request: Callable[[], Request]) -> None:
        async def on_click(event: Any) -> None:
            self._give(request, event.client)

        self._gui.add_button(label).on_click(on_click)

    def _give(self, request: Callable[[], Request], client: viser.ClientHandle) -> None:
        try:
            _report(self._simulation.requests.put(request(), _SOURCE), client)
        except ValueError:
            _report(requests.refusal(_SOURCE, "that value is out of range."), client)


def _report(outcome: Future[str], client: viser.ClientHandle) -> None:
    def tell(done: Future[str]) -> None:
        if done.result():
            client.add_notification("Refused", done.result(), auto_close_seconds=8, color="red")

    outcome.add_done_callback(tell)
