"""Puts vehicles on the road: random traffic, route spawners, and the autopilot's row."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.errors import InputError
from awsim_py.core.state import Stateful
from awsim_py.traffic.network.graph import CYCLING, NONE, LaneGraph
from awsim_py.traffic.network.kinds import KINDS, Kind
from awsim_py.traffic.network.roads import Roads, Survey
from awsim_py.traffic.network.sides import motorways
from awsim_py.traffic.settings import RouteSpawner
from awsim_py.traffic.vehicles.driving import try_to_enter
from awsim_py.traffic.vehicles.fleet import Fleet, move_to, shadow_of, start_route
from awsim_py.traffic.vehicles.turns import Turns

EGO_ROW = 0
OUT_OF_SIGHT_M = 60.0
"""New vehicles appear at least this far from the ego, where the map is large enough."""
_NEAREST_M = 12.0
VEHICLES, CYCLISTS = "vehicles", "cyclists"
_TRIES_AT_START = 200
_MOSTLY_STREETS = 2 / 3
"""Of the lanes' length. With less, the streets get no more than their share of the vehicles."""
_CYCLING_SPEEDS = (12.5 / 3.6, 22 / 3.6)


@dataclass
class Pool:
    """Random traffic whose number is kept up."""

    kinds: list[ActorKind] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    rows: Ints = field(default_factory=lambda: np.zeros(0, int))


def scripted_lanes(survey: Survey, spawner: RouteSpawner) -> list[int]:
    """The spawner's lanelets as lanes, with any bridged gaps between them."""
    graph = survey.graph
    paths = [[lane] for lane in graph.lanes_of_lanelet(spawner.lanelets[0], "traffic.routes")]
    for before, lanelet in itertools.pairwise(spawner.lanelets):
        wanted = graph.lanes_of_lanelet(lanelet, "traffic.routes")
        paths = [
            [*path, *way] for path in paths for way in ways_on(graph, path[-1]) if way[-1] in wanted
        ]
        if not paths:
            raise InputError(
                f"traffic.routes: lanelet {lanelet} does not follow {before}. List every lanelet "
                "of the route, in driving order."
            )
    fit = survey.fit(KINDS[ActorKind[spawner.kind.upper()]].tier)
    open_seams = set(graph.edges[fit.edges][["source", "target"]].tolist())
    for lane, after in itertools.zip_longest(paths[0], paths[0][1:]):
        if lane in fit.reasons or (after is not None and (lane, after) not in open_seams):
            raise InputError(
                f"traffic.routes: a {spawner.kind} cannot use lanelet {graph.sources[lane].id} "
                f"({fit.reasons.get(lane, 'curvature')}). Choose a smaller kind or another route."
            )
    return paths[0]


def ways_on(graph: LaneGraph, lane: int) -> list[list[int]]:
    """To each mapped lane that follows: itself, after the gap that is bridged if there is one."""
    mapped = len(graph.network.lanes)
    return [
        [after] if after < mapped else [after, *graph.successors[after]]
        for after in graph.successors[lane]
    ]


class Spawner(Stateful):
    """Row EGO_ROW is the autopilot's. Each route has its own rows, and the rest are random."""

    STATE = ("_rng", "_turns", "_time_s", "pools", "_routes", "_next_departure")

    def __init__(
        self,
        survey: Survey,
        roads: Roads,
        motions: Records,
        ids: Iterator[int],
        rng: np.random.Generator,
    ) -> None:
        self._graph, self._ids, self._rng = survey.graph, ids, rng
        self._turns, self._time_s = Turns(survey.graph, survey.tracks), 0.0
        self._is_street = ~motorways(self._graph)
        self.use(roads, motions)
        self._is_entrance = np.array([not before for before in self._graph.predecessors])
        self.pools = {VEHICLES: Pool(), CYCLISTS: Pool()}
        self._routes: list[tuple[RouteSpawner, int, slice]] = []
        self._next_departure: list[float] = []

    def use(self, roads: Roads, motions: Records) -> None:
        self._roads, self._motions, lengths = roads, motions, roads.lanes["length"]
        self._odds = roads.lanes["usable"].copy()
        self._odds[:, CYCLING] *= roads.lanes["liking"][:, CYCLING]
        self._cumulative = (self._odds * lengths[:, None]).cumsum(axis=0).T.copy()
        usable = self._odds * lengths[:, None]
        self._street_shares = usable[self._is_street].sum(axis=0) / usable.sum(axis=0).clip(1e-9)

    def add_route(self, spawner: RouteSpawner, script: int, rows: slice) -> None:
        self._routes.append((spawner, script, rows))
        self._next_departure.append(0.0)

    def fill(
        self,
        fleet: Fleet,
        name: str,
        mix: dict[ActorKind, float],
        rows: Ints,
        ego_position: Floats | None = None,
    ) -> None:
        """Spread a pool's traffic over the map, in as many of these free rows as it holds."""
        pool = self.pools[name]
        pool.kinds, pool.shares = list(mix), list(mix.values())
        distances, held = np.linspace(OUT_OF_SIGHT_M, _NEAREST_M, _TRIES_AT_START), 0
        while (
            mix
            and held < len(rows)
            and any(
                self._try_anywhere(fleet, pool, int(rows[held]), ego_position, far)
                for far in distances
            )
        ):
            held += 1
        pool.rows = np.r_[pool.rows, rows[:held]]

    def thin_out(self, fleet: Fleet, name: str, count: int, ego_position: Floats) -> None:
        """Keep the `count` of a pool that are nearest to the ego."""
        pool = self.pools[name]
        motions = self._motions[pool.rows]
        away = np.linalg.norm(motions["end"][:, :3] - ego_position, axis=1)
        rows = pool.rows[np.lexsort((away, motions["id"] == 0))]
        pool.rows, self._motions["id"][rows[count:]] = np.sort(rows[:count]), 0
        for row in rows[count:].tolist():
            fleet.vehicles["alive"][[row, shadow_of(fleet, row)]] = False

    def refill(
        self, fleet: Fleet, time_s: float, ego_position: Floats, has_vacancies: bool
    ) -> None:
        """Replace those that left, at the roads into the map if there is room there."""
        self._time_s = time_s
        if not has_vacancies:
            return
        for number, (spawner, script, rows) in enumerate(self._routes):
            free = np.flatnonzero(self._motions["id"][rows] == 0)
            if time_s + 1e-9 >= self._next_departure[number] and free.size:
                kind = ActorKind[spawner.kind.upper()]
                if self._try(
                    fleet, rows.start + int(free[0]), kind, int(fleet.scripts[script]), 0.0, script
                ):
                    self._next_departure[number] = time_s + spawner.interval_s
        for pool in self.pools.values():
            for row in pool.rows[self._motions["id"][pool.rows] == 0].tolist():
                distances = np.linspace(OUT_OF_SIGHT_M, _NEAREST_M, 40)
                _ = self._try_entrance(fleet, pool, row, ego_position) or any(
                    self._try_anywhere(fleet, pool, row, ego_position, far) for far in distances
                )

    def place(
        self,
        fleet: Fleet,
        row: int,
        kind: Kind,
        lane: int,
        station: float,
        script: int = NONE,
        in_zones: bool = True,
        is_there: bool = False,
        is_cycling: bool = False,
    ) -> bool:
        """Try to stand a vehicle with its centre at a station. `script` indexes its lanes."""
        fleet.vehicles[row] = np.zeros((), fleet.vehicles.dtype)
        vehicle = fleet.vehicles[row]
        vehicle["size"], vehicle["tier"], vehicle["power"] = kind
        vehicle["guided"], vehicle["spawner"] = row == EGO_ROW, script
        vehicle["script"] = NONE if script == NONE else script + 1
        haste = 1.0 if row == EGO_ROW else self._rng.uniform(0.96, 1.0)
        # A cart follows the wiggles of a lane that a longer vehicle smooths out.
        vehicle["haste"] = haste * (0.8 if kind.size[0] < 1.6 else 1.0)
        vehicle["cycling"], vehicle["choices"] = is_cycling, CYCLING if is_cycling else kind.tier
        vehicle["pace"] = self._rng.uniform(*_CYCLING_SPEEDS) if is_cycling else np.inf
        vehicle["goal"] = np.inf
        vehicle["random"] = self._rng.integers(2**63)
        move_to(vehicle, station)
        start_route(self._roads, fleet, row, lane, 0.0)
        return try_to_enter(self._roads, fleet, row, self._motions[row], in_zones, is_there)

    def _try(
        self, fleet: Fleet, row: int, kind: ActorKind, lane: int, rear: float, script: int = NONE
    ) -> bool:
        build = KINDS[kind].varied(self._rng) if script == NONE else KINDS[kind]
        size, rear = build.size, max(rear, self._roads.lanes["ragged"][lane, 0])
        in_zones = script != NONE or bool(self._graph.twins[lane] != NONE)
        if self._turns.must_wait(lane, self._time_s):
            return False
        station, is_cycling = rear + 0.1 + size[0] / 2, kind == ActorKind.BICYCLE
        if not self.place(
            fleet, row, build, lane, station, script, in_zones, is_cycling=is_cycling
        ):
            self._turns.refused(fleet, lane, self._time_s)
            return False
        self._turns.entered(lane)
        motion = self._motions[row]
        motion["id"], motion["kind"], motion["size"] = next(self._ids), kind, size
        return True

    def _random_kind(self, pool: Pool) -> tuple[ActorKind, int]:
        """And its column of odds."""
        kind = pool.kinds[int(np.searchsorted(np.cumsum(pool.shares)[:-1], self._rng.random()))]
        return kind, CYCLING if kind == ActorKind.BICYCLE else KINDS[kind].tier

    def _try_entrance(self, fleet: Fleet, pool: Pool, row: int, ego_position: Floats) -> bool:
        kind, column = self._random_kind(pool)
        entrances = np.flatnonzero(self._is_entrance * self._odds[:, column])
        # A map with few ways in and many ways out would otherwise drain into its entrances.
        if not entrances.size or self._rng.random() < 0.5:
            return False
        lane = int(self._rng.choice(entrances))
        return (
            self._is_far(lane, 0.0, ego_position, OUT_OF_SIGHT_M)
            and not self._is_crowded(fleet, pool, lane, column)
            and self._try(fleet, row, kind, lane, 0.0)
        )

    def _try_anywhere(
        self, fleet: Fleet, pool: Pool, row: int, ego_position: Floats | None, distance: float
    ) -> bool:
        kind, column = self._random_kind(pool)
        cumulative = self._cumulative[column]
        if not cumulative[-1]:
            return False
        along = self._rng.uniform(0, cumulative[-1])
        lane = int(np.searchsorted(cumulative, along))
        rear = self._graph.lengths[lane] - (cumulative[lane] - along) / self._odds[lane, column]
        is_far = ego_position is None or self._is_far(lane, rear, ego_position, distance)
        is_open = is_far and not self._is_crowded(fleet, pool, lane, column)
        return is_open and self._try(fleet, row, kind, lane, rear)

    def _is_crowded(self, fleet: Fleet, pool: Pool, lane: int, column: int) -> bool:
        """Vehicles leave a motorway so much sooner that the streets' queues would collect all."""
        share = self._street_shares[column]
        if share > _MOSTLY_STREETS or not self._is_street[lane]:
            return False
        rows = pool.rows[self._motions["id"][pool.rows] != 0]
        return bool(self._is_street[fleet.routes["lane"][rows, 0]].sum() > share * len(pool.rows))

    def _is_far(self, lane: int, station: float, position: Floats, distance: float) -> bool:
        point = self._graph.points[self._graph.sample_at(np.array(lane), np.array(station))]
        return bool(np.linalg.norm(point - position) > distance)
