"""One controller per junction, which steps through its plan."""

import numpy as np

from awsim_py.core.arrays import Bools, Ints
from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.core.snapshot import Aspect
from awsim_py.core.state import Stateful
from awsim_py.maps.network import RoadNetwork
from awsim_py.traffic.groundwork import Groundwork
from awsim_py.traffic.settings import SignalSettings, SignalStep, parse_aspect
from awsim_py.traffic.signals.phases import Junction, Step


class Signals(Stateful):
    STATE = ("aspects", "changes_at", "_due", "_step", "_forced")

    def __init__(
        self, network: RoadNetwork, groundwork: Groundwork, settings: SignalSettings, seed: int
    ) -> None:
        self._network = network
        self._index_of = {light.id: index for index, light in enumerate(network.traffic_lights)}
        signals, self.junctions = groundwork.signals, list(groundwork.junctions)
        self.aspects = np.zeros(len(signals), np.uint8)
        """(signals,) Aspect: the network's lights, then the implied ones of crosswalks."""
        self.changes_at = np.full(len(signals), np.inf)
        """(signals,) s: when each one's step ends."""
        self._walk_signal = np.zeros(len(network.crosswalks), int)
        for index, signal in enumerate(signals):
            if not signal.for_vehicles:
                self._walk_signal[signal.crosswalks] = index

        # Derived plans start at a random point, so that a town's lights do not change as one.
        cycles = np.array(
            [sum(seconds for seconds, _ in junction.steps) for junction in self.junctions]
        )
        self._due = -random_stream(seed, "signals").uniform(0, 1, len(cycles)) * cycles
        self._step = np.full(len(cycles), -1)
        self._sequenced: set[int] = set()
        for sequence in settings.sequences:
            self._use_sequence(sequence)
        self._forced: dict[int, Aspect] = {}
        for light_id, text in settings.forced.items():
            self.force(light_id, parse_aspect(text), "traffic.signals.forced")
        self.advance(0.0)

    @property
    def mapped_aspects(self) -> Ints:
        return self.aspects[: len(self._index_of)].copy()

    def may_walk(self) -> Bools:
        """(crosswalks,) whether a pedestrian may set out: on a steady green, or with no signal."""
        return np.asarray(self.aspects[self._walk_signal] | int(Aspect.GREEN) == int(Aspect.GREEN))

    def force(self, light_id: int, aspect: Aspect, key: str) -> None:
        index = self.index(light_id, key)
        self._forced[index] = self.aspects[index] = aspect
        self.changes_at[index] = np.inf

    def release(self, light_id: int, key: str) -> None:
        """It follows its junction's plan again, from the step that the junction is in."""
        index = self.index(light_id, key)
        self._forced.pop(index, None)
        for number, junction in enumerate(self.junctions):
            if index in junction.signals:
                self.aspects[index] = junction.steps[self._step[number]][1].get(index, Aspect.RED)
                self.changes_at[index] = self._due[number]

    def advance(self, time_s: float) -> None:
        while (due := (self._due <= time_s + 1e-9).nonzero()[0]).size:
            for number in due.tolist():
                junction = self.junctions[number]
                self._step[number] = step = (self._step.item(number) + 1) % len(junction.steps)
                seconds, shown = junction.steps[step]
                self._due[number] = ends_s = self._due.item(number) + seconds
                for index in junction.signals:
                    if index not in self._forced:
                        self.aspects[index] = int(shown.get(index, Aspect.RED))
                        self.changes_at[index] = ends_s

    def _use_sequence(self, sequence: tuple[SignalStep, ...]) -> None:
        steps: list[Step] = [
            (
                step.duration_s,
                {
                    self.index(key, "traffic.signals.sequences"): parse_aspect(text)
                    for key, text in step.lights.items()
                },
            )
            for step in sequence
        ]
        named = {index for _, shown in steps for index in shown}
        if not named:
            raise InputError("traffic.signals.sequences: one names no light. Give its steps some.")
        for number, junction in enumerate(self.junctions):
            if named.intersection(junction.signals):
                if number in self._sequenced:
                    raise InputError(
                        "traffic.signals.sequences: two name lights of the same junction. "
                        "Put all of a junction's lights into one."
                    )
                self._sequenced.add(number)
                # Crosswalks without a light of their own are left to wait for a gap.
                mapped = [index for index in junction.signals if index < len(self._index_of)]
                self.junctions[number], self._due[number] = Junction(mapped, steps), 0.0

    def index(self, light_id: int, key: str) -> int:
        """`key` is what to blame if the map has no such light."""
        if light_id not in self._index_of:
            known = ", ".join(map(str, list(self._index_of)[:8])) or "none"
            raise InputError(
                f"{key}: {self._network.name} has no traffic light {light_id}. "
                f"Use a traffic_light regulatory element's id (the first are: {known})."
            )
        return self._index_of[light_id]
