"""How TIER IV's entities drive by themselves: at the speed limit, and behind whatever is ahead."""

import math
from typing import TYPE_CHECKING

from awsim_py.core.snapshot import Aspect
from awsim_py.scenario.runtime.distances import to_box
from awsim_py.scenario.runtime.dynamics import clamp
from awsim_py.scenario.runtime.entities import Behaviour, Entity
from awsim_py.scenario.runtime.lanes import Frame
from awsim_py.scenario.runtime.moving import spot_of
from awsim_py.scenario.runtime.routing import walk

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

_WALKING = 1.111
"""m/s."""
_LOOK_EVERY_S, _STEP_M = 0.1, 1.0
_GAP_M, _AT_LINE_M = 3.0, 1.0
_GENTLE_BRAKING = 2.0


def cruising_speed(player: "Player", entity: Entity) -> float:
    """The last that was asked for, or else the usual one."""
    speed = entity.wanted_speed
    if speed is None and entity.body.type == "pedestrian":
        speed = _WALKING
    elif speed is None:
        speed = player.has_lanes and player.lanes.speed_limit(*spot_of(player, entity)[:2])
    most = entity.behaviour.limits.speed if entity.behaviour else math.inf
    return clamp(speed or 0.0, -most, most)


def cruise(player: "Player", entity: Entity, behaviour: Behaviour) -> None:
    """Set its speed for the end of this tick."""
    wanted, dt, limits = cruising_speed(player, entity), player.dt, behaviour.limits
    if wanted > 0 and entity.frame and not behaviour.is_blind and entity.body.type == "vehicle":
        braking = min(limits.deceleration, _GENTLE_BRAKING) or _GENTLE_BRAKING
        if (player.tick - 1) % max(round(_LOOK_EVERY_S / dt), 1) == 0:
            _look_ahead(player, entity, behaviour, max(wanted, entity.speed) ** 2 / (2 * braking))
        room = behaviour.clear_until - entity.travelled
        wanted = min(wanted, math.sqrt(max(behaviour.leader_speed**2 + 2 * braking * room, 0.0)))
    entity.speed += clamp(
        wanted - entity.speed, -limits.deceleration * dt, limits.acceleration * dt
    )


def _look_ahead(player: "Player", entity: Entity, behaviour: Behaviour, braking_m: float) -> None:
    front, half_width = entity.box.x + entity.box.length / 2, entity.box.width / 2
    reach = min(front + _GAP_M + braking_m + 2 * _STEP_M, 200.0)
    others = [
        other
        for other in player.entities.values()
        if other is not entity and other.is_present and to_box(other, entity.x, entity.y) < reach
    ]
    lines = player.signals.stop_lines(Aspect.RED | Aspect.AMBER)
    behaviour.clear_until, behaviour.leader_speed = math.inf, 0.0
    spot, along, route = spot_of(player, entity), entity.along, list(entity.route)
    metres, before = 0.0, player.lanes.frame(*spot)
    while metres < reach and (others or lines):
        spot, sign, is_blocked, _ = walk(player.lanes, spot, along * _STEP_M, route)
        along, metres, frame = along * sign, metres + _STEP_M, player.lanes.frame(*spot)
        if is_blocked:
            return
        if metres > front and any(_crosses(before, frame, line) for line in lines):
            behaviour.clear_until = entity.travelled + metres - _STEP_M - front - _AT_LINE_M
            return
        for other in others if metres >= front else ():
            if (apart := to_box(other, frame.x, frame.y)) < half_width:
                speed = other.speed * math.cos(other.heading - frame.heading) * along
                behaviour.clear_until = entity.travelled + metres + apart - front - _GAP_M
                behaviour.leader_speed = max(speed, 0.0)
                return
        before = frame


def _crosses(start: Frame, end: Frame, line: tuple[complex, complex, complex]) -> bool:
    """`line` is a stop line's two ends, and the direction of the traffic that it stops."""
    first, last, ahead = line
    before, after = ((complex(one.x, one.y) - first) / (last - first) for one in (start, end))
    is_its_way = (complex(end.x - start.x, end.y - start.y) / ahead).real > 0
    return before.imag * after.imag <= 0 and 0 <= after.real <= 1 and is_its_way
