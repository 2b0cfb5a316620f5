"""Which driver has the ego, and the hand-over from one to the next."""

import logging

from awsim_py.core.errors import InputError
from awsim_py.core.schema import validate
from awsim_py.core.snapshot import Gear, Snapshot
from awsim_py.core.state import State, Stateful
from awsim_py.physics.contacts import Contacts
from awsim_py.scenario import requests
from awsim_py.scenario.requests import Request
from awsim_py.settings.root import Settings
from awsim_py.sim.modes.base import Mode
from awsim_py.vehicle.autopilot import halt
from awsim_py.vehicle.command import Command, checked
from awsim_py.vehicle.drivers import DRIVERS, MANUAL, AutopilotDriver, CommandsDriver, Driver, Seat
from awsim_py.vehicle.keyboard import Keyboard
from awsim_py.vehicle.slope import compensated

logger = logging.getLogger(__name__)


class Driving(Stateful):
    STATE = ("_seed", "automatic", "_is_handing_over")

    def __init__(self, settings: Settings, mode: Mode, contacts: Contacts) -> None:
        self._settings, self._mode, self._contacts = settings, mode, contacts
        self._seed, self._dt = settings.seed, settings.clock.step_ns / 1e9
        self.automatic = settings.driver
        """Who drives when nobody does by hand."""
        self._driver = self._new_driver(self.automatic)
        self._keyboard: Keyboard | None = None
        self._is_handing_over = False

    @property
    def name(self) -> str:
        return MANUAL if self._keyboard else self.automatic

    @property
    def takes_commands(self) -> bool:
        return self._driver.takes_commands

    def command(self, now: Snapshot, given: Command) -> Command:
        """For the tick after `now`, from whoever drives."""
        ego = self._mode.ego
        if given.twist and self._mode.world.terrain and self.name == "autopilot":
            self._hand_over("commands")
        if self._keyboard:
            return self._keyboard.drive()
        command = self._driver.command(now, given)
        if type(self._driver) not in (AutopilotDriver, CommandsDriver):
            try:
                command = checked(command)
            except InputError as error:
                raise InputError(f"The driver '{self.automatic}': {error}") from None
        if not self.takes_commands:
            return command
        # Commands start in P, which would stop a car that is handed over moving within a tick.
        self._is_handing_over &= command.gear == Gear.PARK and not command.twist and bool(ego.speed)
        if self._is_handing_over:
            return halt(ego)
        return compensated(command, ego) if self._settings.compensates_slope else command

    def handle(self, request: Request, now: Snapshot) -> None:
        match request:
            case requests.SetDriver():
                self._hand_over(request.driver or self.automatic)
            case requests.Press():
                self._hand_over(self.automatic if request.key == "c" else MANUAL)
                if self._keyboard:
                    self._keyboard.press(request.key)
            case requests.Hold():
                if request.throttle or request.brake or request.steering:
                    self._hand_over(MANUAL)
                if self._keyboard:
                    self._keyboard.hold(request.throttle, request.brake, request.steering)
            case requests.MoveEgo(exact=None):
                self._keyboard = self._keyboard and Keyboard(self._mode.ego, self._dt)

    def state(self) -> State:
        keyboard = self._keyboard and self._keyboard.state()
        return super().state() | {"driver": self._driver.state(), "keyboard": keyboard}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._driver = self._new_driver(self.automatic)
        self._driver.restore(state["driver"])
        self._keyboard = state["keyboard"] and Keyboard(self._mode.ego, self._dt)
        if self._keyboard:
            self._keyboard.restore(state["keyboard"])

    def _hand_over(self, name: str) -> None:
        """To the autopilot even if it has the ego, so that it sets off again from its goal."""
        uses_autopilot = name != MANUAL and DRIVERS[name].uses_autopilot
        if name == self.name and not uses_autopilot:
            return
        driver = None if name == MANUAL else self._new_driver(name)
        self._mode.use_autopilot(uses_autopilot)
        self._is_handing_over = True
        self._keyboard = None if driver else Keyboard(self._mode.ego, self._dt)
        if driver:
            self.automatic, self._driver = name, driver
        logger.info("The driver is now: %s.", name)

    def _new_driver(self, name: str) -> Driver:
        kind, mode = DRIVERS[name], self._mode
        given = self._settings.ego.driver_options if name == self._settings.driver else {}
        options = validate(kind.Options, given, prefix="ego.driver_options.")
        return kind(
            Seat(
                mode.ego.vehicle, mode.world.network, self._dt, self._seed, options, self._autopilot
            )
        )

    def _autopilot(self, now: Snapshot) -> Command:
        tick = now.tick + 1
        command = self._mode.autopilot(tick, self._contacts.actors)
        return halt(self._mode.ego) if tick * self._dt <= self._settings.ego.wait_s else command
