"""What a condition remembers: its last value for edges, and its recent ones for a delay."""

from dataclasses import dataclass, field

from awsim_py.scenario.storyboard.elements import Condition

_SLACK_S = 1e-9


@dataclass
class Memory:
    before: bool | None = None
    """None until its first look, which can therefore show no edge."""
    delayed: bool = False
    coming: list[tuple[float, bool]] = field(default_factory=list)
    """Changes that are still within the delay, with the times at which they will count."""
    seen: int = -1
    """How many transitions the storyboard had made at its last look."""

    def filtered(self, condition: Condition, value: bool, time_s: float) -> bool:
        """The condition's value, after its edge and then its delay. Call it on every step."""
        if (edge := condition.edge) == "sticky":
            value = self.before = value or bool(self.before)
        elif edge != "none":
            has_changed, self.before = self.before == (not value), value
            value = has_changed and edge != ("falling" if value else "rising")
        if not condition.delay_s:
            return value
        coming = self.coming
        if value != (coming[-1][1] if coming else self.delayed):
            coming.append((time_s + condition.delay_s - _SLACK_S, value))
        # One change a step, so that an edge is never lost between two steps.
        if coming and coming[0][0] <= time_s:
            self.delayed = coming.pop(0)[1]
        return self.delayed
