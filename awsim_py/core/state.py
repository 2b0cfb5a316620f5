"""How a subsystem hands out its state and takes it back. Reset is built on it."""

from copy import deepcopy
from typing import Any, ClassVar

State = dict[str, Any]
"""Arrays and plain values by name. It shares nothing with the subsystem that gave it."""


class Stateful:
    STATE: ClassVar[tuple[str, ...]] = ()
    """The attributes that change in a run, or follow from its seed. One that is itself `Stateful`
    is restored in place, and any other is replaced by a copy."""

    def state(self) -> State:
        held = {name: getattr(self, name) for name in self.STATE}
        return {
            name: value.state() if isinstance(value, Stateful) else deepcopy(value)
            for name, value in held.items()
        }

    def restore(self, state: State) -> None:
        """`state` may be that of another run on the same map, and can be restored again."""
        for name in self.STATE:
            if isinstance(held := getattr(self, name), Stateful):
                held.restore(state[name])
            else:
                setattr(self, name, deepcopy(state[name]))
