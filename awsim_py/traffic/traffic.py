"""All road users but the ego. They decide ten times a second, and move smoothly every tick."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from awsim_py.core.actors import ActorKind, Tier
from awsim_py.core.arrays import Floats, Records
from awsim_py.core.clock import ClockSettings
from awsim_py.core.ids import renumber
from awsim_py.core.randomness import random_stream
from awsim_py.core.snapshot import ACTOR
from awsim_py.core.state import State, Stateful
from awsim_py.traffic.counts import Counts
from awsim_py.traffic.groundwork import Sizes, groundwork_for
from awsim_py.traffic.kerbside import Kerbside, Surroundings
from awsim_py.traffic.network.footpaths import Footpaths
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.kinds import KINDS, Envelope, Kind
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.pedestrians.crowd import Pedestrians
from awsim_py.traffic.settings import TrafficSettings
from awsim_py.traffic.signals.controllers import Signals
from awsim_py.traffic.vehicles import congestion, driving, gridlock, guide
from awsim_py.traffic.vehicles.fleet import enlarged, new_fleet, shadow_of
from awsim_py.traffic.vehicles.navigation import Navigation
from awsim_py.traffic.vehicles.obstacles import Obstacle
from awsim_py.traffic.vehicles.spawning import CYCLISTS, EGO_ROW, VEHICLES, Spawner, scripted_lanes

DECISION_INTERVAL_S = 0.1
_EGO_POWER = 1.5
_NOBODY = np.zeros(0, ACTOR)
_NOBODY.flags.writeable = False


class Traffic(Stateful):
    """`ego` is the size of the autopilot's vehicle, or None if someone else drives."""

    STATE = (
        "signals", "_counts", "_mix", "_ego", "_fleet", "_motions", "_order", "_scripted_rows",
        "_spawner", "_congestion", "_pedestrians", "_goal_odometer", "_kerbside", "_in_the_way",
    )  # fmt: skip

    def __init__(
        self,
        survey: Survey,
        settings: TrafficSettings,
        clock: ClockSettings,
        seed: int,
        ego: Envelope | None,
        ids: Iterator[int],
        surroundings: Surroundings = Surroundings(),  # noqa: B008 - a tuple cannot change
    ) -> None:
        self._step_s, self._ticks = clock.step_ns / 1e9, clock.ticks(DECISION_INTERVAL_S)
        self._interval_s, self._ego = self._ticks * self._step_s, ego
        counts = self._counts = Counts.of(survey, settings, settings.npcs)
        # Parked cars must be clear of the vehicles that may be asked for later.
        self._mix = survey.mix(settings) if counts.vehicles or counts.parked else {}
        self._kerbside = Kerbside(
            survey.surface, settings, surroundings, ids, random_stream(seed, "parked cars")
        )
        self._in_the_way: tuple[Sequence[Obstacle], float] = [], 0.0
        """The obstacles at the last decision, and its time."""
        self._survey, self._settings = survey, settings
        self.navigation: Navigation | None = None
        self._goal_odometer = math.inf
        self._has_walkers, self._first_sizes = counts.pedestrians > 0, self._sizes_now()
        self._lay_out(self._first_sizes, self._has_walkers)
        roads = self._roads
        self.signals = Signals(survey.graph.network, self._groundwork, settings.signals, seed)
        self._congestion_ticks = self._ticks * round(congestion.INTERVAL_S / self._interval_s)

        rows = first_scripted = 1 + counts.vehicles + counts.cyclists
        self._motions = np.zeros(
            rows + sum(route.count for route in settings.routes), driving.MOTION
        )
        self._order = np.arange(len(self._motions))
        self._spawner = Spawner(survey, roads, self._motions, ids, random_stream(seed, "vehicles"))
        scripts: list[int] = []
        for route in settings.routes:
            self._spawner.add_route(route, len(scripts), slice(rows, rows + route.count))
            scripts += [*scripted_lanes(survey, route), NONE]
            rows += route.count
        self._scripted_rows = np.arange(first_scripted, rows)
        self._fleet = new_fleet(
            roads, rows, np.array(scripts, int), self.signals.aspects, self.signals.changes_at
        )
        self._pedestrians = Pedestrians(
            self.layout.footpaths,
            survey.surface,
            counts.pedestrians,
            settings.scripted_pedestrians,
            ids,
            random_stream(seed, "pedestrians"),
        )

    @property
    def npcs(self) -> int:
        """How many random vehicles have been asked for."""
        return self._counts.vehicles

    def set_npcs(self, count: int, ego_position: Floats, placed: Sequence[Floats]) -> None:
        """New ones appear away from the ego, and the furthest go. The others drive on.

        `placed` has the positions of actors that the last decision may not have seen.
        """
        counts = self._counts = Counts.of(self._survey, self._settings, count)
        if count and not self._mix:
            self._mix = self._survey.mix(self._settings)
        sizes = self._sizes_now()
        if sizes.tiers - self._sizes.tiers or sizes.has_cyclists > self._sizes.has_cyclists:
            self._lay_out_again()
        self._spawner.thin_out(self._fleet, VEHICLES, count, ego_position)
        self._spawner.thin_out(self._fleet, CYCLISTS, counts.cyclists, ego_position)
        rows = 1 + count + counts.cyclists + len(self._scripted_rows)
        if (more := rows - len(self._motions)) > 0:
            motions = np.zeros(len(self._motions) + more, driving.MOTION)
            motions[:-more], self._order = self._motions, np.arange(len(motions))
            self._motions, self._fleet = motions, enlarged(self._fleet, len(motions))
            self._spawner.use(self._roads, motions)
        self._fill(ego_position, [ego_position, *placed])

    def remove(self, number: int) -> None:
        """Whoever has this id. A vehicle that drives is replaced, as if it had left the map."""
        for row in np.flatnonzero(self._motions["id"] == number).tolist():
            self._motions["id"][row] = 0
            self._fleet.vehicles["alive"][[row, shadow_of(self._fleet, row)]] = False
        self._kerbside.remove(number)
        self._pedestrians.remove(number, self._fleet.crossings)

    def admit_ego(self, ego: Envelope) -> None:
        """Make ready for an autopilot that was not driving at the start."""
        if self._ego is None:
            self._ego = ego
            self._lay_out_again()

    def navigate(self, navigation: Navigation | None) -> None:
        """Steer the autopilot's choices towards a goal or, with None, let it roam."""
        self.navigation, (weights, liking) = navigation, self._roaming
        if navigation:
            weights, liking = navigation.weights(weights), navigation.preferences()
        self._congestion.set_odds(Tier.EGO, weights)
        self._roads.lanes["liking"][:, Tier.EGO] = liking
        if self._fleet.vehicles["alive"][EGO_ROW]:
            driving.reroute(self._roads, self._fleet, EGO_ROW)
        self._find_goal()

    def to_goal(self) -> float:
        """m from the autopilot's centre to its goal, or inf while that is not on its route."""
        if self._goal_odometer == math.inf:
            return math.inf
        return self._goal_odometer - float(self._fleet.vehicles["odometer"][EGO_ROW])

    def hasten_ego(self, speed: float) -> None:
        """Let the autopilot go this fast until it next leaves the traffic, whatever the limit."""
        lane = self._fleet.routes["lane"][EGO_ROW, 0]
        limit = self._survey.graph.sources[lane].speed_limit
        self._fleet.vehicles["haste"][EGO_ROW] = max(speed / limit, 1.0)

    def remove_ego(self) -> None:
        self._fleet.vehicles["alive"][[EGO_ROW, shadow_of(self._fleet, EGO_ROW)]] = False

    def place_ego(self, lane: int, station: float, is_there: bool = False) -> bool:
        """Enter the autopilot's vehicle with its centre at a station, if there is room."""
        assert self._ego is not None
        vehicles = self._fleet.vehicles
        before = vehicles[EGO_ROW].copy(), self._fleet.routes[EGO_ROW].copy()
        if self._spawner.place(
            self._fleet,
            EGO_ROW,
            Kind(self._ego[:3], Tier.EGO, _EGO_POWER),
            lane,
            station,
            is_there=is_there,
        ):
            vehicles["alive"][shadow_of(self._fleet, EGO_ROW)] = False
            self._find_goal()
            return True
        vehicles[EGO_ROW], self._fleet.routes[EGO_ROW] = before
        return False

    def populate(self, obstacles: Sequence[Obstacle]) -> None:
        """Spread the random traffic over the map, clear of the ego and the obstacles."""
        self._in_the_way = obstacles, 0.0
        self._fill(None)

    def is_deciding(self, tick: int) -> bool:
        return tick % self._ticks == 0

    def step_signals(self, tick: int) -> None:
        """Lights change only when the traffic decides, so that it sees every change at once."""
        if self.is_deciding(tick):
            self.signals.advance(tick * self._step_s)

    def decide(self, tick: int, ego_position: Floats, obstacles: Sequence[Obstacle]) -> None:
        """Call it after `step_signals` on each tick for which `is_deciding`, from tick 0."""
        time_s = tick * self._step_s
        self._lay(obstacles, time_s)
        fleet = self._fleet
        if tick % self._congestion_ticks == 0:
            self._congestion.update(fleet)
            gridlock.break_circles(
                self._roads, fleet, self._motions, ego_position, congestion.INTERVAL_S
            )
            self._order = np.argsort(fleet.routes["lane"][: len(self._motions), 0], kind="stable")
        count = driving.decide(
            self._roads, fleet, self._motions, self._order, time_s, self._interval_s
        )
        self._find_goal()
        self._spawner.refill(
            fleet, time_s, ego_position, has_vacancies=1 + count < len(self._motions)
        )
        if len(self._pedestrians.motions):
            self._bar_crossings()
            self._pedestrians.decide(
                fleet.crossings, self.signals.may_walk(), obstacles, time_s, self._interval_s
            )

    def actors(self, tick: int) -> Records:
        """ACTOR rows at a tick, after that tick's decision if it has one."""
        groups = (self._motions, self._kerbside.parked.motions, self._pedestrians.motions)
        if (rows := sum(map(len, groups))) == 1:  # The autopilot's, which is no actor.
            return _NOBODY
        actors, elapsed_s = np.empty(rows, ACTOR), tick % self._ticks * self._step_s
        return actors[: driving.write_actors(groups, elapsed_s, self._interval_s, actors)]

    def advise(self, point: Floats, lead: float, speed: float) -> guide.Advice:
        """See `guide.advise`."""
        return guide.advise(self._roads, self._fleet, self._motions, point, lead, speed)

    def renumber(self, by: int) -> None:
        for motions in (self._motions, self._kerbside.parked.motions, self._pedestrians.motions):
            renumber(motions, by)

    def state(self) -> State:
        return super().state() | {
            "sizes": (self._first_sizes, self._sizes),
            "odds": self._roads.edges["weight"].copy(),
            "liking": self._roads.lanes["liking"].copy(),
            "goal": self.navigation and self.navigation.goal,
        }

    def restore(self, state: State) -> None:
        first, latest = state["sizes"]
        if first != self._first_sizes:  # The footpaths were found for those.
            self._lay_out(first, self._has_walkers)
            self._first_sizes, self._pedestrians.paths = first, self.layout.footpaths
        if latest != self._sizes:
            self._lay_out(latest, self.layout.footpaths)
        super().restore(state)
        self._roads.edges["weight"], self._roads.lanes["liking"] = state["odds"], state["liking"]
        self.navigation = state["goal"] and Navigation(self._survey, state["goal"])
        # These arrays are shared, and have just been replaced.
        self._spawner.use(self._roads, self._motions)
        self._fleet = self._fleet._replace(
            aspects=self.signals.aspects, changes_at=self.signals.changes_at
        )
        self._lay(*self._in_the_way)

    def _fill(self, ego_position: Floats | None, taken: Sequence[Floats] = ()) -> None:
        """Bring each kind up to its count. Cars are parked first, so that none drives into them."""
        counts, pools, (obstacles, time_s) = self._counts, self._spawner.pools, self._in_the_way
        others = [
            *taken,
            *(box.position for box in obstacles),
            *self._pedestrians.scripted_points(),
        ]
        others += [*self._motions["end"][self._fleet.vehicles["alive"][: len(self._motions)], :3]]
        centre = np.zeros(3) if ego_position is None else ego_position
        self._kerbside.park(counts.parked, np.reshape(others, (-1, 3)), self._fleet.scripts, centre)
        self._lay(obstacles, time_s)
        for name, mix, count in (
            (VEHICLES, self._mix, counts.vehicles),
            (CYCLISTS, {ActorKind.BICYCLE: 1.0}, counts.cyclists),
        ):
            held = np.concatenate([self._scripted_rows, *(pool.rows for pool in pools.values())])
            free = np.setdiff1d(np.arange(1, len(self._motions)), held)
            rows = free[: count - len(pools[name].rows)]
            self._spawner.fill(self._fleet, name, mix, rows, ego_position)
        vehicles, cyclists = (len(pool.rows) for pool in pools.values())
        parked = len(self._kerbside.parked.motions)
        counts.warn_of_shortfall(self._settings, (vehicles, cyclists, parked))

    def _sizes_now(self) -> Sizes:
        kinds = [*self._mix, *(ActorKind[route.kind.upper()] for route in self._settings.routes)]
        kinds += [ActorKind.BICYCLE] * bool(self._counts.cyclists)
        tiers = frozenset(KINDS[kind].tier for kind in kinds)
        return Sizes(tiers, self._ego, ActorKind.BICYCLE in kinds)

    def _lay_out(self, sizes: Sizes, walkers: bool | Footpaths) -> None:
        self._sizes = sizes
        self._groundwork = groundwork_for(self._survey, self._settings, sizes, walkers)
        self.layout = self._groundwork.new_layout()
        roads = self._roads = self.layout.roads
        self._kerbside.use(self._groundwork, self.layout, sizes.has_cyclists)
        self._congestion = congestion.Congestion(roads)
        self._roaming = (
            roads.edges["weight"][:, Tier.EGO].copy(),
            roads.lanes["liking"][:, Tier.EGO].copy(),
        )

    def _lay_out_again(self) -> None:
        """For vehicles of a new size. Routes and claims are by lane and odometer, so they hold."""
        self._lay_out(self._sizes_now(), self.layout.footpaths)
        self._fleet.vehicles["clear_until"] = -np.inf
        self._spawner.use(self._roads, self._motions)
        self._lay(*self._in_the_way)
        self.navigate(self.navigation)

    def _find_goal(self) -> None:
        self._goal_odometer = math.inf
        if self.navigation:
            vehicle, goal = self._fleet.vehicles[EGO_ROW], self.navigation.goal
            route = self._fleet.routes[EGO_ROW, : vehicle["steps"]]
            readings = route["start"][route["lane"] == goal.lane] + goal.station
            self._goal_odometer = readings[readings > vehicle["rear"] - 2].min(initial=math.inf)
        self._fleet.vehicles["goal"][EGO_ROW] = self._goal_odometer

    def _lay(self, obstacles: Sequence[Obstacle], time_s: float) -> None:
        self._in_the_way = obstacles, time_s
        everything = [*obstacles, *self._pedestrians.obstacles(time_s)]
        self._fleet = self._kerbside.lay(self._fleet, everything, time_s)

    def _bar_crossings(self) -> None:
        """Pedestrians do not step out in front of an ego that makes no claims."""
        blockages = self._fleet.blockages
        for row in (blockages["is_ego"] & ~blockages["aside"]).nonzero()[0].tolist():
            blockage = blockages[row]
            first, last = self._roads.lanes["crossings"][blockage["lane"]].tolist()
            if first == last:
                continue
            zones = self._roads.crossings[first:last]
            touched = (zones["start"] < blockage["end"]) & (zones["end"] > blockage["start"])
            self._fleet.crossings["claimed"][zones["crossing"][touched]] = True
