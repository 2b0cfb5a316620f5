"""When an episode ends, and what each step earns, unless the user gives other functions."""

from collections.abc import Callable

from awsim_py.gym.course import Situation

Ending = Callable[[Situation], str | None]
Reward = Callable[[Situation, str | None], float]

OFF_ROUTE_M = 5.0
"""It leaves room to pass in the next lane."""
ARRIVAL, FAILURE, RED_LIGHT = 20.0, -50.0, -30.0
PER_M_ASIDE = 0.2


def default_ending(now: Situation) -> str | None:
    """Why the episode is over, or None if it goes on."""
    if now.snapshot.ego.collided:
        return "collision"
    if not now.is_on_road:
        return "off_road"
    if abs(now.offset) > OFF_ROUTE_M:
        return "off_route"
    return "arrived" if now.has_arrived else None


def default_reward(now: Situation, ending: str | None) -> float:
    """A point for each metre along the route's middle within the speed limit."""
    too_fast = max(now.advance - now.speed_limit * now.seconds, 0.0)
    reward = now.advance - 2 * too_fast - PER_M_ASIDE * abs(now.offset * now.advance)
    reward += RED_LIGHT * now.ran_red_light
    return reward + (0.0 if ending is None else ARRIVAL if ending == "arrived" else FAILURE)
