"""Judges a drive from its snapshots and the map alone. It imports none of the traffic logic.

Points and directions in plan are complex numbers.
"""

from collections import defaultdict

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import joined_records
from awsim_py.core.snapshot import ACTOR, Aspect, Lamps

EGO_ID = -1
FRAME_S = 0.1
OVERHANG_M = 0.3
"""How far a corner of the wheels' rectangle may be outside the lanelets."""
LONGEST_WAIT_S, WAIT_M = 180, 10
"""A wait is the time that someone takes over WAIT_M."""
PARKED_ASIDE_M = 0.4
"""A vehicle that stands nearer than this to the middle of a lane is not parked."""
_BATCH_FRAMES = 600
_TWO_WHEELERS = (ActorKind.BICYCLE, ActorKind.MOTORCYCLE)


def ego_rows(egos, vehicle):
    rows = np.zeros(len(egos), ACTOR)
    positions = np.array([ego.pose.position for ego in egos])
    forward = np.array([ego.pose.rotation for ego in egos])[:, :, 0]
    rows["id"], rows["size"] = EGO_ID, (vehicle.length, vehicle.width, 1.5)
    rows["speed"], rows["lamps"] = [ego.velocity[0] for ego in egos], [ego.lamps for ego in egos]
    rows["position"] = positions + forward * vehicle.centre_offset
    rows["rpy"][:, 2] = np.arctan2(forward[:, 1], forward[:, 0])
    return rows


def ego_row(snapshot, vehicle):
    return ego_rows([snapshot.ego], vehicle)


def plan(points):
    return points[..., 0] + 1j * points[..., 1]


def footprints(rows):
    """The centre, heading, half length and half width of each box's shadow. It may lean."""
    (length, width, height), (roll, _, yaw) = rows["size"].T, rows["rpy"].T
    heading, lean = np.exp(1j * yaw), height * np.sin(roll) / 2
    centre = plan(rows["position"]) - 1j * heading * lean
    return centre, heading, length / 2, width * np.abs(np.cos(roll)) / 2 + np.abs(lean)


def overlapping(one, other):
    """By separating axes in plan, and by height."""
    rise = other["position"][:, 2] - one["position"][:, 2]
    hit, boxes = (rise < one["size"][:, 2]) & (-rise < other["size"][:, 2]), (one, other)
    shadows = list(map(footprints, boxes))
    for (centre, heading, *half), (far_centre, far_heading, *far_half) in (shadows, shadows[::-1]):
        apart, turn = (far_centre - centre) / heading, far_heading / heading
        cos, sin = np.abs(turn.real), np.abs(turn.imag)
        hit &= np.abs(apart.real) < half[0] + far_half[0] * cos + far_half[1] * sin
        hit &= np.abs(apart.imag) < half[1] + far_half[0] * sin + far_half[1] * cos
    return hit


def _close_pairs(rows, frames):
    """Two arrays of the rows of one frame whose circles meet, by a sweep along a skewed axis."""
    (length, width, height), roll = rows["size"].T, rows["rpy"][:, 0]
    radii = np.sqrt(length**2 + width**2) / 2 + height * np.abs(roll)
    centres = plan(rows["position"])
    along = (centres * np.exp(0.6j)).real
    along = along + frames * (np.ptp(along) + 2 * radii.max() + 1)
    order = np.argsort(along - radii)
    starts, ends = np.r_[(along - radii)[order], np.inf], (along + radii)[order]
    pairs, first, step = [], np.arange(len(order)), 0
    while first.size:
        step += 1
        first = first[starts[first + step] < ends[first]]
        pairs.append((order[first], order[first + step]))
    one, other = np.concatenate(pairs, axis=1)
    near = np.abs(centres[one] - centres[other]) < radii[one] + radii[other]
    return np.minimum(one, other)[near], np.maximum(one, other)[near]


class Judge:
    """Give it a snapshot every FRAME_S, then read `verdict`. `vehicle` is the ego's, if any.

    A vehicle is parked for as long as it is where it was in the first frame, aside from the middle
    of every lane, and has shown no brake lamp. One that is stuck has its foot on the brake.
    """

    def __init__(self, network, vehicle=None):
        self.network, self.vehicle = network, vehicle
        rings = [
            np.vstack([strip.left.points, strip.right.points[::-1]])[:, :2]
            for strip in network.roadway
        ]
        lanelets = shapely.make_valid(
            [shapely.Polygon([*ring, ring[0], ring[0]]) for ring in rings]
        )
        self.road = shapely.union_all(shapely.buffer(lanelets, OVERHANG_M))
        shapely.prepare(self.road)
        ends = [
            (lane.strip.left.points[-1], lane.strip.right.points[-1])
            for lane in network.lanes
            if not lane.successors
        ]
        self.exits = shapely.MultiLineString(ends)
        self.faults = defaultdict(list)
        self.metres = self.seconds = 0.0
        """Driven by all vehicles together."""
        self.longest_wait_s = 0.0
        self.parked = set()
        self._frames, self._first_frame = [], 0
        self._trails = defaultdict(list)
        self._braking = {}

    def watch(self, snapshot):
        self._frames.append(snapshot)
        if len(self._frames) > _BATCH_FRAMES:
            self._judge_frames()

    def verdict(self):
        """The faults by kind. Hard braking counts only if it comes once per 10 km or more often."""
        self._judge_frames()
        self._check_waits()
        faults = dict(self.faults)
        if len(faults.get("hard braking", ())) * 10_000 < self.metres:
            faults.pop("hard braking", None)
        return faults

    def _note(self, kind, rows, frames):
        for row, frame in zip(rows, frames, strict=True):
            where = tuple(row["position"].round(1).tolist())
            self.faults[kind].append((round(float(frame) * FRAME_S, 1), int(row["id"]), where))

    def _judge_frames(self):
        """The last frame is kept, as the first of the next batch."""
        numbers = self._first_frame + np.arange(len(self._frames))
        groups = [snapshot.actors for snapshot in self._frames]
        frames = np.repeat(numbers, list(map(len, groups)))
        if self.vehicle:
            groups.append(ego_rows([snapshot.ego for snapshot in self._frames], self.vehicle))
            frames = np.r_[frames, numbers]
        rows = joined_records(groups, ACTOR)
        if len(rows):
            self._check_overlaps(rows, frames)
            order = np.argsort(rows["id"], kind="stable")
            self._check_actors(rows.take(order), frames[order])
        self._first_frame, self._frames = numbers[-1], self._frames[-1:]

    def _check_overlaps(self, rows, frames):
        one, other = _close_pairs(rows, frames)
        hit = overlapping(rows.take(one), rows.take(other))
        one, other = one[hit], other[hit]
        walkers = (rows["kind"][[one, other]] == ActorKind.PEDESTRIAN).sum(axis=0)
        for kind, found in (("pedestrian hit", one[walkers == 1]), ("overlap", one[walkers != 1])):
            self._note(kind, rows[np.sort(found)], frames[np.sort(found)])

    def _check_actors(self, rows, frames):
        """`rows` are sorted by id and frame. A *step* leads from a row to the next of its actor."""
        is_last = np.r_[rows["id"][1:] != rows["id"][:-1], True]
        drives = rows["kind"] != ActorKind.PEDESTRIAN
        shifts = np.diff(rows["position"], axis=0, append=0)
        moved = np.sqrt(np.einsum("ij,ij->i", shifts, shifts)) * ~is_last
        self._find_parked(rows, frames, moved)
        is_parked = np.isin(rows["id"], list(self.parked))
        now = np.flatnonzero(drives & ~is_parked & (frames % 3 == 0))
        self._check_wheels(rows.take(now), frames[now])
        self._check_departures(rows[is_last & drives], frames[is_last & drives])

        speeds, next_speeds = rows["speed"], np.roll(rows["speed"], -1)
        jumped = drives & (moved > np.maximum(speeds, next_speeds) * FRAME_S * 1.25 + 0.03)
        restarted = (rows["id"] == EGO_ID) & (next_speeds == 0)
        after = np.flatnonzero(jumped & ~restarted) + 1
        self._note("jump", rows[after], frames[after])
        moved[jumped] = 0
        self.metres += moved[drives].sum()
        self.seconds += (drives & ~is_last & ~is_parked).sum() * FRAME_S
        for row in np.flatnonzero(drives & ~is_last & (speeds - next_speeds > 4 * FRAME_S)) + 1:
            if self._braking.get(rows["id"][row]) != frames[row] - 1:
                self._note("hard braking", [rows[row]], [frames[row]])
            self._braking[rows["id"][row]] = frames[row]
        for last, first in zip(
            np.flatnonzero(is_last), np.flatnonzero(np.roll(is_last, 1)), strict=True
        ):
            trail = frames[first], moved[first:last], rows["position"][last].round(1)
            self._trails[int(rows["id"][first])].append(trail)
        self._check_lights(rows, frames, np.flatnonzero(drives & (moved > 0)))

    def _find_parked(self, rows, frames, moved):
        is_lit = rows["lamps"] & int(Lamps.BRAKE) > 0
        if self._first_frame == 0:
            first = rows[(frames == 0) & ~is_lit & (rows["id"] != EGO_ID)]
            first = first[~np.isin(first["kind"], (ActorKind.PEDESTRIAN, *_TWO_WHEELERS))]
            if len(first):
                middles = np.concatenate([lane.strip.centre for lane in self.network.lanes])
                aside = cKDTree(middles).query(first["position"])[0]
                self.parked = set(first["id"][aside > PARKED_ASIDE_M].tolist())
        if self.parked:
            self.parked -= set(np.unique(rows["id"][is_lit | (moved > 0)]).tolist())

    def _check_wheels(self, rows, frames):
        half_track = rows["size"][:, 1] / 2 * ~np.isin(rows["kind"], _TWO_WHEELERS)
        corner = 0.3 * rows["size"][:, 0] + 1j * half_track
        corners = np.array([corner, corner.conj(), -corner, -corner.conj()])
        wheels = plan(rows["position"]) + corners * np.exp(1j * rows["rpy"][:, 2])
        # Wheels that have not moved are as they were.
        is_new = np.diff(wheels, axis=1, prepend=np.inf).any(axis=0)
        wheels = wheels[:, is_new]
        off = ~shapely.contains_xy(self.road, wheels.real, wheels.imag).all(axis=0)
        off = off[is_new.cumsum() - 1]
        self._note("off the road", rows[off], frames[off])

    def _check_departures(self, last_seen, frames):
        gone = frames < self._first_frame + len(self._frames) - 1
        for row, frame in zip(last_seen[gone], frames[gone], strict=True):
            reach = row["size"][0] / 2 + 3 + 2 * FRAME_S * row["speed"]
            if not self.exits.dwithin(shapely.Point(row["position"]), reach):
                self._note("vanished", [row], [frame])

    def _check_waits(self):
        self.faults.pop("stuck", None)
        for actor, trail in self._trails.items():
            if actor in self.parked:
                continue
            firsts, steps, places = zip(*trail, strict=True)
            covered = np.concatenate([[0], *steps]).cumsum()
            waits = np.searchsorted(covered, covered + WAIT_M) - 1 - np.arange(len(covered))
            wait_s, frame = float(waits.max() * FRAME_S), firsts[0] + waits.argmax()
            self.longest_wait_s = max(self.longest_wait_s, wait_s)
            if wait_s >= LONGEST_WAIT_S:
                where = tuple(places[np.searchsorted(firsts, frame, "right") - 1].tolist())
                self.faults["stuck"].append((round(float(frame) * FRAME_S, 1), actor, where))

    def _check_lights(self, rows, frames, steps):
        if not self.network.traffic_lights:
            return
        fronts = plan(rows["position"]) + np.exp(1j * rows["rpy"][:, 2]) * rows["size"][:, 0] / 2
        steps = steps[np.argsort(fronts.real[steps])]
        starts, aspects = fronts[steps], np.array([now.aspects for now in self._frames])
        xs, stride = starts.real.copy(), np.abs(fronts[steps + 1] - starts).max(initial=0)
        for number, light in enumerate(self.network.traffic_lights):
            if light.stop_line is None or not light.lanes:
                continue
            points = light.stop_line.points
            (west, south, _), (east, north, _) = points.min(0) - stride, points.max(0) + stride
            near = steps[slice(*np.searchsorted(xs, (west, east)))]
            near = np.sort(near[(fronts.imag[near] >= south) & (fronts.imag[near] <= north)])
            near = near[aspects[frames[near] - self._first_frame, number] & int(Aspect.RED) > 0]
            paths = fronts[near[:, None] + (0, 1)]
            paths = shapely.linestrings(np.stack([paths.real, paths.imag], axis=2))
            for step in near[shapely.intersects(paths, shapely.LineString(points))]:
                shown, row = aspects[frames[step] - self._first_frame, number], rows[step + 1]
                arrow = (
                    Aspect.LEFT_ARROW
                    if row["lamps"] & Lamps.LEFT
                    else Aspect.RIGHT_ARROW
                    if row["lamps"] & Lamps.RIGHT
                    else Aspect.UP_ARROW
                )
                if not shown & (arrow | Aspect.FLASHING) and self._is_governed(
                    light, row, fronts[step + 1]
                ):
                    self._note("red light", [row], [frames[step + 1]])

    def _is_governed(self, light, row, front):
        for lane in light.lanes:
            strip = self.network.lanes[lane].strip
            centre = plan(strip.centre)
            nearest = min(np.abs(centre - front).argmin(), len(centre) - 2)
            yaw = np.angle(centre[nearest + 1] - centre[nearest])
            aside = abs(((front - centre[nearest]) * np.exp(-1j * yaw)).imag)
            # A two-wheeler may ride anywhere across its lane.
            within = max(1.2, strip.half_widths[nearest] * (row["kind"] in _TWO_WHEELERS))
            if np.cos(yaw - row["rpy"][2]) > 0.7 and aside < within:
                return True
        return False
