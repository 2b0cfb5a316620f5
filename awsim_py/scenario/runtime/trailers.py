"""Trailers, which go wherever the entity that tows them does."""

import math
from typing import TYPE_CHECKING

from awsim_py.core.errors import InputError
from awsim_py.scenario.runtime.entities import Entity
from awsim_py.scenario.runtime.moving import join_lane, set_pose

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player


def hitch(player: "Player", tractor: Entity, trailer: str) -> None:
    """It lets go of the one that it has. `trailer` may be empty."""
    if tractor.trailer:
        old = player.entities[tractor.trailer]
        old.is_towed = False
        join_lane(player, old)
    tractor.trailer, towed = "", trailer
    while towed and towed != tractor.name:
        towed = player.entities[towed].trailer
    if towed or (trailer and player.entities[trailer].is_towed):
        raise InputError(f"'{trailer}' is towed already, or tows '{tractor.name}'.")
    if trailer:
        tractor.trailer, player.entities[trailer].is_towed = trailer, True


def line_up(player: "Player", tractor: Entity) -> None:
    """Put all that it tows straight behind it."""
    while tractor.trailer:
        trailer = player.entities[tractor.trailer]
        tow(tractor, trailer, is_lined_up=True)
        trailer.placements += 1
        tractor = trailer


def tow(tractor: Entity, trailer: Entity, is_lined_up: bool = False) -> None:
    """The trailer's axle heads for the hitch, and so cuts corners."""
    hitch, arm = tractor.body.hitch, trailer.body.coupler
    x, y = (
        tractor.x + hitch * math.cos(tractor.heading),
        tractor.y + hitch * math.sin(tractor.heading),
    )
    heading = (
        tractor.heading if is_lined_up or not arm else math.atan2(y - trailer.y, x - trailer.x)
    )
    x, y = x - arm * math.cos(heading), y - arm * math.sin(heading)
    z = tractor.z + (arm - hitch) * math.sin(tractor.pitch)
    set_pose(trailer, x, y, z, heading, tractor.pitch, tractor.roll)
    trailer.is_present, trailer.speed = tractor.is_present, tractor.speed
