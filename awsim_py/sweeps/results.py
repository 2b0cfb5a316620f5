"""What comes of a variant."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from awsim_py.sweeps.variants import Variant

Verdict = Literal["pass", "fail", "error"]


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    reason: str = ""
    metrics: dict[str, float] = field(default_factory=dict)
    """By the names in `METRICS`. Those that do not apply are left out."""
    is_refused: bool = False
    """The error lies in the user's input."""
    notes: list[str] = field(default_factory=list)
    """On what its file says that has no effect."""
    replay: str = ""
    roads: str = ""
    """Both as `report.replay` packs them."""
    trace_csv: str = ""
    files: dict[str, str] = field(default_factory=dict)
    """The digest of each file that it read or wrote, by its path."""
    is_repeatable: bool = True
    """Those files decide it, whereas a stack or a plugin's driver may have changed."""


class Row(NamedTuple):
    variant: Variant
    result: Result


def tally(rows: Sequence[Row]) -> str:
    """As a sentence."""
    counts = Counter(row.result.verdict for row in rows)
    errors = f", {counts['error']:,} could not be run" if counts["error"] else ""
    return (
        f"{len(rows):,} variant{'s' * (len(rows) != 1)}: {counts['pass']:,} passed, "
        f"{counts['fail']:,} failed{errors}."
    )
