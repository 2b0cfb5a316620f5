"""Why a scenario file is not run."""

from collections.abc import Iterable
from typing import Any

from awsim_py.core.errors import InputError


class ConstraintError(InputError):
    """A parameter's value is outside its constraints. A sweep leaves such a variant out."""


class Refusals(InputError):  # noqa: N818 - it is a list of them
    """All that a file asks for and cannot have, each with its element and line."""

    def __init__(self, reasons: Iterable[str]) -> None:
        self.reasons = list(dict.fromkeys(reasons))
        super().__init__("\n".join(self.reasons))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.reasons,)
