"""Puts entities somewhere, and moves them along their lanes or straight ahead."""

import math
from typing import TYPE_CHECKING

from awsim_py.core.errors import InputError
from awsim_py.scenario.acting.entities import Entity, Located, Placement
from awsim_py.scenario.acting.lanes import Frame, Spot
from awsim_py.scenario.acting.routing import walk

if TYPE_CHECKING:
    from awsim_py.scenario.acting.stage import Stage

_ALONG = math.cos(math.radians(45))
"""One that points further across its lane than this does not follow it."""
_BESIDE_LANE_M = 2.0


def put(stage: "Stage", entity: Entity, place: Placement) -> None:
    set_pose(entity, *place[:6])
    entity.is_present, entity.slip = True, 0.0
    entity.placements += 1
    entity.spot, entity.is_located = place.spot, place.spot is not None
    join_lane(stage, entity, is_told=place.spot is not None)


def set_pose(
    entity: Entity, x: float, y: float, z: float, heading: float, pitch: float, roll: float
) -> None:
    """It leaves its lane."""
    entity.x, entity.y, entity.z = x, y, z
    entity.heading, entity.pitch, entity.roll = heading, pitch, roll
    entity.frame, entity.is_located = None, False


def join_lane(stage: "Stage", entity: Entity, is_told: bool = False) -> None:
    """From now on it keeps to the lane that it is on, if it points along one.

    If it `is_told` its lane, it may be any distance to the side of it.
    """
    if not stage.has_lanes:
        return
    spot = spot_of(stage, entity)
    frame = stage.lanes.frame(*spot)
    cos = math.cos(entity.heading - frame.heading)
    entity.along = 1 if cos >= 0 else -1
    if abs(cos) >= _ALONG and (is_told or stage.lanes.is_within(spot, _BESIDE_LANE_M)):
        entity.frame = frame


def spot_of(stage: "Stage", thing: Located) -> Spot:
    if isinstance(thing, Placement):
        return thing.spot or stage.located(thing)
    if not (thing.is_located and thing.spot):
        thing.spot = stage.lanes.locate(thing.x, thing.y, thing.z, thing.heading, thing.spot)
        thing.is_located = True
    return thing.spot


def own_spot(stage: "Stage", entity: Entity) -> Spot:
    """On the lane that it is over, which during a lane change is not the one that it keeps to."""
    spot = spot_of(stage, entity)
    if stage.lanes.is_within(spot):
        return spot
    return stage.lanes.locate(entity.x, entity.y, entity.z, entity.heading, spot)


def facing(stage: "Stage", entity: Entity, spot: Spot) -> int:
    """1 if it faces towards greater s at this spot, else -1."""
    return 1 if math.cos(entity.heading - stage.lanes.frame(*spot).heading) >= 0 else -1


def keep_to(stage: "Stage", entity: Entity, spot: Spot) -> None:
    """Follow this lane from now on. `spot` is where the entity is, or else is to be."""
    entity.along = facing(stage, entity, spot)
    entity.spot, entity.is_located, entity.frame = spot, True, stage.lanes.frame(*spot)


def go_on(stage: "Stage", entity: Entity, metres: float, aside: float = 0.0) -> bool:
    """Forwards by `metres`, and by `aside` to the left of the way that it faces along its lane.

    Returns whether it has had to go on beside another lane than its own.
    """
    frame, spot = entity.frame, entity.spot
    if frame is None or spot is None:
        _go_straight(stage, entity, metres)
        return False
    lanes, along, (key, s, offset) = stage.lanes, entity.along, spot
    s, offset = s + along * metres / frame.stretch, offset + along * aside
    low, high = lanes.span(key)
    has_hopped = is_blocked = False
    if not low <= s <= high:
        if len(entity.route) < 2:
            entity.route += entity.lap
        found, sign, is_blocked, has_hopped = walk(lanes, Spot(key, s, offset), 0.0, entity.route)
        (key, s, offset), entity.along = found, along * sign
    new = lanes.frame(key, s, offset)
    # Lanes that widen or shift turn it too.
    sideways = along * (new.t - frame.t) if key is spot.key and not is_blocked else aside
    entity.spot = Spot(key, s, offset)
    _take_frame(entity, new, math.atan(sideways / metres) if metres else 0.0)
    if is_blocked and entity.dead_end_s is None:
        entity.dead_end_s = stage.time_s  # An event has this tick to move it on at its speed.
    elif is_blocked:
        entity.speed = 0.0
    elif metres or low < s < high:
        entity.dead_end_s = None
    return has_hopped


def settle(stage: "Stage", entity: Entity) -> None:
    """Bring one that is off its lane to the height of the road under it."""
    if stage.has_lanes and not stage.lanes.is_flat:
        frame = stage.lanes.frame(*spot_of(stage, entity))
        entity.z, entity.pitch = frame.z, frame.pitch * math.cos(entity.heading - frame.heading)


def check_present(entity: Entity) -> Entity:
    if not entity.is_present:
        raise AbsentError(f"'{entity.name}' is not in the world. Teleport or add it first.")
    return entity


class AbsentError(InputError):
    """An action needs an entity that has not been put anywhere yet, or has been deleted."""


def _go_straight(stage: "Stage", entity: Entity, metres: float) -> None:
    entity.x += metres * math.cos(entity.heading + entity.slip)
    entity.y += metres * math.sin(entity.heading + entity.slip)
    entity.is_located, entity.dead_end_s = False, None
    settle(stage, entity)


def _take_frame(entity: Entity, frame: Frame, turn: float) -> None:
    entity.frame = frame
    entity.x, entity.y, entity.z, heading, pitch, roll, _, _ = frame
    if entity.along < 0:
        heading, pitch, roll = heading + math.pi, -pitch, -roll
    entity.heading, entity.pitch, entity.roll = heading + turn, pitch, roll
