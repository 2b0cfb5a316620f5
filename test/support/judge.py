"""Judges a drive from its snapshots and the map alone. It imports none of the traffic logic."""

from collections import defaultdict

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.actors import ActorKind
from awsim_py.core.snapshot import ACTOR, Aspect, Lamps

EGO_ID = -1
FRAME_S = 0.1
OVERHANG_M = 0.3
"""How far a corner of the wheels' rectangle may be outside the lanelets."""
CORNERS = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2


def ego_row(snapshot, vehicle):
    row = np.zeros(1, ACTOR)
    pose = snapshot.ego.pose
    row["id"], row["speed"], row["lamps"] = EGO_ID, snapshot.ego.velocity[0], snapshot.ego.lamps
    row["position"] = pose.position + pose.rotation[:, 0] * vehicle.centre_offset
    row["rpy"][0, 2], row["size"] = pose.yaw, (vehicle.length, vehicle.width, 1.5)
    return row


def axes(rows):
    """(n, 2 axes, 2): forward and left."""
    cos, sin = np.cos(rows["rpy"][:, 2]), np.sin(rows["rpy"][:, 2])
    return np.stack([np.column_stack([cos, sin]), np.column_stack([-sin, cos])], axis=1)


def corners(rows, scale=(1, 1)):
    return rows["position"][:, None, :2] + (CORNERS * scale * rows["size"][:, None, :2]) @ axes(
        rows
    )


def overlapping(one, other):
    """By separating axes in plan, and by height."""
    directions = np.concatenate([axes(one), axes(other)], axis=1).transpose(0, 2, 1)
    a, b = corners(one) @ directions, corners(other) @ directions
    in_plan = ((a.min(axis=1) < b.max(axis=1)) & (b.min(axis=1) < a.max(axis=1))).all(axis=1)
    rise = other["position"][:, 2] - one["position"][:, 2]
    return in_plan & (rise < one["size"][:, 2]) & (-rise < other["size"][:, 2])


class Judge:
    """Give it a snapshot every FRAME_S, then read `verdict`."""

    def __init__(self, network, vehicle):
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
        self.metres = 0.0
        self._frames, self._aspects, self._first_frame = [], [], 0
        self._trails = defaultdict(list)
        self._braking = {}

    def watch(self, snapshot):
        rows = np.empty(len(snapshot.actors) + 1, ACTOR)
        raw = rows.view(np.uint8).reshape(len(rows), -1)
        raw[:-1] = snapshot.actors.view(np.uint8).reshape(-1, ACTOR.itemsize)
        raw[-1] = ego_row(snapshot, self.vehicle).view(np.uint8)
        self._frames.append(raw)
        self._aspects.append(snapshot.aspects)
        if len(self._frames) > 300:
            self._judge_frames()

    def verdict(self):
        """The faults by kind. Hard braking counts only if it comes once per 10 km or more often."""
        self._judge_frames()
        for actor, trail in self._trails.items():
            driven = np.cumsum([metres for metres, _, _ in trail])
            window = 180 // 10
            slow = np.flatnonzero(driven[window:] - driven[:-window] < 10)
            if slow.size:
                self.faults["stuck"].append((trail[slow[0] + 1][1], actor, trail[slow[0] + 1][2]))
        faults = dict(self.faults)
        if len(faults.get("hard braking", ())) * 10_000 < self.metres:
            faults.pop("hard braking", None)
        return faults

    def _note(self, kind, rows, frames):
        for row, frame in zip(rows, frames, strict=True):
            where = tuple(row["position"].round(1).tolist())
            self.faults[kind].append((round(float(frame) * FRAME_S, 1), int(row["id"]), where))

    def _judge_frames(self):
        rows = np.concatenate(self._frames).view(ACTOR).ravel()
        frames = self._first_frame + np.repeat(
            np.arange(len(self._frames)), list(map(len, self._frames))
        )
        self._check_overlaps(rows, frames)
        driving = rows["kind"] != ActorKind.PEDESTRIAN
        order = np.lexsort((frames[driving], rows["id"][driving]))
        rows, frames = rows[driving][order], frames[driving][order]
        now = frames % 3 == 0
        wheels = corners(rows[now], scale=(0.6, 1))
        off = ~shapely.contains_xy(self.road, wheels[..., 0], wheels[..., 1]).all(axis=1)
        self._note("off the road", rows[now][off], frames[now][off])
        same = rows["id"][1:] == rows["id"][:-1]
        self._check_departures(rows[np.r_[~same, True]], frames[np.r_[~same, True]])
        self._check_motion(rows[:-1][same], rows[1:][same], frames[1:][same])
        self._first_frame += len(self._frames) - 1
        self._frames, self._aspects = self._frames[-1:], self._aspects[-1:]

    def _check_overlaps(self, rows, frames):
        points = np.column_stack([rows["position"][:, :2], frames * 100.0])
        one, other = cKDTree(points, balanced_tree=False).query_pairs(11, output_type="ndarray").T
        radii = np.linalg.norm(rows["size"][:, :2], axis=1) / 2
        near = np.linalg.norm(points[one] - points[other], axis=1) < radii[one] + radii[other]
        one, other = one[near], other[near]
        hit = overlapping(rows[one], rows[other])
        walkers = (rows["kind"][[one, other]] == ActorKind.PEDESTRIAN).sum(axis=0)
        self._note(
            "pedestrian hit", rows[one[hit & (walkers == 1)]], frames[one[hit & (walkers == 1)]]
        )
        self._note("overlap", rows[one[hit & (walkers != 1)]], frames[one[hit & (walkers != 1)]])

    def _check_departures(self, last_seen, frames):
        gone = frames < self._first_frame + len(self._frames) - 1
        for row, frame in zip(last_seen[gone], frames[gone], strict=True):
            reach = row["size"][0] / 2 + 3 + 2 * FRAME_S * row["speed"]
            if not self.exits.dwithin(shapely.Point(row["position"]), reach):
                self._note("vanished", [row], [frame])

    def _check_motion(self, before, after, frames):
        moved = np.linalg.norm(after["position"] - before["position"], axis=1)
        jumped = moved > np.maximum(before["speed"], after["speed"]) * FRAME_S * 1.25 + 0.03
        restarted = jumped & (after["id"] == EGO_ID) & (after["speed"] == 0)
        self._note("jump", after[jumped & ~restarted], frames[jumped & ~restarted])
        moved[jumped] = 0
        self.metres += moved.sum()
        for row in np.flatnonzero(before["speed"] - after["speed"] > 4 * FRAME_S):
            if self._braking.get(after["id"][row]) != frames[row] - 1:
                self._note("hard braking", [after[row]], [frames[row]])
            self._braking[after["id"][row]] = frames[row]
        # Distance per vehicle and 10 s, for the check that nobody is stuck.
        firsts = np.flatnonzero(
            np.diff(after["id"], prepend=-2) | np.diff((frames - 1) // 100, prepend=-1)
        )
        for first, metres in zip(firsts, np.add.reduceat(moved, firsts), strict=True):
            where = tuple(after["position"][first].round(1).tolist())
            self._trails[int(after["id"][first])].append(
                (metres, round(frames[first] * FRAME_S), where)
            )
        self._check_lights(before[~jumped], after[~jumped], frames[~jumped])

    def _check_lights(self, before, after, frames):
        if not self.network.traffic_lights:
            return
        start, end = (corners(rows)[:, :2].mean(axis=1) for rows in (before, after))
        index, aspects = cKDTree(end, balanced_tree=False), np.array(self._aspects)
        for number, light in enumerate(self.network.traffic_lights):
            if light.stop_line is None or not light.lanes:
                continue
            rows = np.array(
                index.query_ball_point(light.stop_line.points.mean(axis=0)[:2], 20), int
            )
            rows = rows[aspects[frames[rows] - self._first_frame - 1, number] & int(Aspect.RED) > 0]
            line = shapely.LineString(light.stop_line.points)
            for row in rows[
                shapely.intersects(shapely.linestrings(np.stack([start[rows], end[rows]], 1)), line)
            ]:
                shown = aspects[frames[row] - self._first_frame - 1, number]
                lamps = after["lamps"][row]
                arrow = (
                    Aspect.LEFT_ARROW
                    if lamps & Lamps.LEFT
                    else Aspect.RIGHT_ARROW
                    if lamps & Lamps.RIGHT
                    else Aspect.UP_ARROW
                )
                if not shown & (arrow | Aspect.FLASHING) and self._is_governed(
                    light, after[row], end[row]
                ):
                    self._note("red light", [after[row]], [frames[row]])

    def _is_governed(self, light, row, front):
        for lane in light.lanes:
            centre = self.network.lanes[lane].strip.centre
            nearest = min(np.linalg.norm(centre[:, :2] - front, axis=1).argmin(), len(centre) - 2)
            dx, dy, _ = centre[nearest + 1] - centre[nearest]
            x, y = front - centre[nearest, :2]
            yaw = np.arctan2(dy, dx)
            if np.cos(yaw - row["rpy"][2]) > 0.7 and abs(y * np.cos(yaw) - x * np.sin(yaw)) < 1.2:
                return True
        return False
