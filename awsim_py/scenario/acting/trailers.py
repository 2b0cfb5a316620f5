"""Trailers, which go wherever the entity that tows them does."""

import math
from typing import TYPE_CHECKING

from awsim_py.core.errors import InputError
from awsim_py.scenario.acting.entities import Entity
from awsim_py.scenario.acting.moving import join_lane, set_pose

if TYPE_CHECKING:
    from awsim_py.scenario.acting.stage import Stage


def hitch(stage: "Stage", tractor: Entity, trailer: str) -> None:
    """It lets go of the one that it has. `trailer` may be empty."""
    if tractor.trailer:
        old = stage.entities[tractor.trailer]
        old.is_towed = False
        join_lane(stage, old)
    tractor.trailer, towed = "", trailer
    while towed and towed != tractor.name:
        towed = stage.entities[towed].trailer
    if towed or (trailer and stage.entities[trailer].is_towed):
        raise InputError(f"'{trailer}' is towed already, or tows '{tractor.name}'.")
    if trailer:
        tractor.trailer, stage.entities[trailer].is_towed = trailer, True


def line_up(stage: "Stage", tractor: Entity) -> None:
    """Put all that it tows straight behind it."""
    while tractor.trailer:
        trailer = stage.entities[tractor.trailer]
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
