"""Finds the value of one parameter at which a scenario's verdict changes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

from awsim_py.core.errors import InputError
from awsim_py.sweeps.values import as_number, as_text
from awsim_py.sweeps.variants import Variant

_PARTS = 1000
"""The search ends within this part of the range, or within the range's step if that is finer."""
_PROBES = 16
"""Where both ends have one verdict, the range is tried in this many parts for another."""


@dataclass
class Search:
    """Along the parameter `name`, with the others as `base` has them."""

    base: Variant
    name: str
    values: list[Decimal]
    """Those that were given, in rising order."""
    verdicts: dict[Decimal, str] = field(default_factory=dict)

    @property
    def changes(self) -> list[tuple[Decimal, Decimal]]:
        """Neighbours among the values tried, of which one passed and the other failed."""
        return [
            (low, high)
            for low, high in pairwise(sorted(self.verdicts))
            if {self.verdicts[low], self.verdicts[high]} == {"pass", "fail"}
        ]

    def next_variants(self) -> list[Variant]:
        """None once the search is over. Their verdicts go to `note`."""
        values = self.values
        if not self.verdicts:
            wanted = [values[0], values[-1]]
        elif self.changes:
            wanted = [self._between(*change) for change in self.changes]
        else:
            wanted = [values[(len(values) - 1) * part // _PROBES] for part in range(_PROBES)]
            if len(values) == 2 and "error" not in self.verdicts.values():
                wanted = [self._part(Decimal(part) / _PROBES) for part in range(_PROBES)]
        return [
            self.base.with_value(self.name, as_text(value))
            for value in dict.fromkeys(wanted)
            if value not in self.verdicts
        ]

    def note(self, variant: Variant, verdict: str) -> None:
        self.verdicts[Decimal(variant.parameters[self.name])] = verdict

    def findings(self) -> list[str]:
        others = self.base.without(self.name).label
        if not self.changes:
            found = " or ".join(sorted(set(self.verdicts.values())))
            return [
                f"{others}: no boundary. The verdict is {found} at all {len(self.verdicts)} values "
                f"of {self.name} tried, from {as_text(self.values[0])} to "
                f"{as_text(self.values[-1])}."
            ]
        return [
            f"{others}: the boundary is at {self.name}={as_text((low + high) / 2)} "
            f"({self.verdicts[low]} at {as_text(low)}, {self.verdicts[high]} at {as_text(high)})."
            for low, high in self.changes
        ]

    def _between(self, low: Decimal, high: Decimal) -> Decimal:
        """Their middle, which is one of them once they are a resolution apart."""
        middle = self._rounded((low + high) / 2)
        return middle if low < middle < high else low

    def _part(self, share: Decimal) -> Decimal:
        first, last = self.values[0], self.values[-1]
        return min(max(self._rounded(first + share * (last - first)), first), last)

    def _rounded(self, value: Decimal) -> Decimal:
        values = self.values
        finest = min((values[-1] - values[0]) / _PARTS, values[1] - values[0])
        digits = 0 if self.name in self.base.source.whole_numbers else -finest.adjusted()
        return round(value, digits)


def plan_searches(variants: Iterable[Variant], name: str) -> list[Search]:
    """One for each combination of the other parameters."""
    groups: dict[str, tuple[Variant, set[Decimal]]] = {}
    for variant in variants:
        if variant.source.refusal:
            continue
        text = variant.parameters.get(name)
        if text is None or (value := as_number(text)) is None:
            cause = "is given no range" if text is None else f"is '{text}', which is no number,"
            raise InputError(
                f"--find-boundary {name}: it {cause} in {variant.source.path}. Add "
                f"--param {name}=LOW:HIGH."
            )
        groups.setdefault(variant.without(name).label, (variant, set()))[1].add(value)
    if groups and all(len(values) < 2 for _, values in groups.values()):
        raise InputError(f"--find-boundary {name}: it needs a range. Add --param {name}=LOW:HIGH.")
    return [Search(base, name, sorted(values)) for base, values in groups.values()]
