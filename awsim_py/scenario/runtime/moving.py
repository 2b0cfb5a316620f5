"""Puts entities somewhere, and moves them along their lanes or straight ahead."""

import math
from typing import TYPE_CHECKING

from awsim_py.core.errors import InputError
from awsim_py.scenario.runtime.entities import Entity, Located, Placement
from awsim_py.scenario.runtime.lanes import Frame, Spot
from awsim_py.scenario.runtime.routing import walk

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

_ALONG = math.cos(math.radians(45))
"""One that points further across its lane than this does not follow it."""
_BESIDE_LANE_M = 2.0


def put(player: "Player", entity: Entity, place: Placement) -> None:
    set_pose(entity, *place[:6])
    entity.is_present, entity.slip = True, 0.0
    entity.placements += 1
    entity.spot, entity.is_located = place.spot, place.spot is not None
    join_lane(player, entity, is_told=place.spot is not None)
    if player.has_lanes:
        # Files often say z="0" on any road, and what stood under it would never be hit.
        spot = spot_of(player, entity)
        ground = player.lanes.frame(*spot).z
        if not place.has_height or (entity.z < ground and player.lanes.is_within(spot)):
            entity.z = ground


def set_pose(
    entity: Entity, x: float, y: float, z: float, heading: float, pitch: float, roll: float
) -> None:
    """It leaves its lane."""
    entity.x, entity.y, entity.z = x, y, z
    entity.heading, entity.pitch, entity.roll = heading, pitch, roll
    entity.frame, entity.is_located = None, False


def join_lane(player: "Player", entity: Entity, is_told: bool = False) -> None:
    """From now on it keeps to the lane that it is on, if it points along one.

    If it `is_told` its lane, it may be any distance to the side of it.
    """
    if not player.has_lanes:
        return
    spot = spot_of(player, entity)
    frame = player.lanes.frame(*spot)
    cos = math.cos(entity.heading - frame.heading)
    entity.along = 1 if cos >= 0 else -1
    if abs(cos) >= _ALONG and (is_told or player.lanes.is_within(spot, _BESIDE_LANE_M)):
        entity.frame = frame


def spot_of(player: "Player", thing: Located) -> Spot:
    if isinstance(thing, Placement):
        return thing.spot or player.located(thing)
    if not (thing.is_located and thing.spot):
        thing.spot = player.lanes.locate(thing.x, thing.y, thing.z, thing.heading, thing.spot)
        thing.is_located = True
    return thing.spot


def own_spot(player: "Player", entity: Entity) -> Spot:
    """On the lane that it is over, which during a lane change is not the one that it keeps to."""
    spot = spot_of(player, entity)
    if player.lanes.is_within(spot):
        return spot
    return player.lanes.locate(entity.x, entity.y, entity.z, entity.heading, spot)


def facing(player: "Player", entity: Entity, spot: Spot) -> int:
    """1 if it faces towards greater s at this spot, else -1."""
    return 1 if math.cos(entity.heading - player.lanes.frame(*spot).heading) >= 0 else -1


def keep_to(player: "Player", entity: Entity, spot: Spot) -> None:
    """Follow this lane from now on. `spot` is where the entity is, or else is to be."""
    entity.along = facing(player, entity, spot)
    entity.spot, entity.is_located, entity.frame = spot, True, player.lanes.frame(*spot)


def go_on(player: "Player", entity: Entity, metres: float, aside: float = 0.0) -> bool:
    """Forwards by `metres`, and by `aside` to the left of the way that it faces along its lane.

    Returns whether it has had to go on beside another lane than its own.
    """
    frame, spot = entity.frame, entity.spot
    if frame is None or spot is None:
        _go_straight(player, entity, metres)
        return False
    lanes, along, (key, s, offset) = player.lanes, entity.along, spot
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
        entity.dead_end_s = player.time_s  # An event has this tick to move it on at its speed.
    elif is_blocked:
        entity.speed = 0.0
    elif metres or low < s < high:
        entity.dead_end_s = None
    return has_hopped


def settle(player: "Player", entity: Entity) -> None:
    """Bring one that is off its lane to the height of the road under it."""
    if player.has_lanes and not player.lanes.is_flat:
        frame = player.lanes.frame(*spot_of(player, entity))
        entity.z, entity.pitch = frame.z, frame.pitch * math.cos(entity.heading - frame.heading)


def check_present(entity: Entity) -> Entity:
    if not entity.is_present:
        raise AbsentError(f"'{entity.name}' is not in the world. Teleport or add it first.")
    return entity


class AbsentError(InputError):
    """An action needs an entity that has not been put anywhere yet, or has been deleted."""


def _go_straight(player: "Player", entity: Entity, metres: float) -> None:
    entity.x += metres * math.cos(entity.heading + entity.slip)
    entity.y += metres * math.sin(entity.heading + entity.slip)
    entity.is_located, entity.dead_end_s = False, None
    settle(player, entity)


def _take_frame(entity: Entity, frame: Frame, turn: float) -> None:
    entity.frame = frame
    entity.x, entity.y, entity.z, heading, pitch, roll, _, _ = frame
    if entity.along < 0:
        heading, pitch, roll = heading + math.pi, -pitch, -roll
    entity.heading, entity.pitch, entity.roll = heading + turn, pitch, roll
