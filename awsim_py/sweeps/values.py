"""The values that a parameter takes. They stay text, as the scenario's file says what they mean."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from awsim_py.core.errors import InputError

MOST_VARIANTS = 500_000
"""Of one command, before constraints rule any out."""

Assignment = dict[str, str]
"""Values by the names of their parameters."""
Axis = list[Assignment]
"""Alternatives. A variant takes one from each of its axes."""

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
_END_TOLERANCE = Decimal("1e-6")
"""In steps, so that 0 to 2 in steps of 0.66666667 has four values."""


def as_number(text: str) -> Decimal | None:
    """A decimal, so that three steps of 0.1 make 0.3."""
    return Decimal(text) if _NUMBER.fullmatch(text.strip()) else None


def as_text(number: Decimal) -> str:
    """With no exponent, and whole numbers with no point, which an integer parameter refuses."""
    return f"{number.normalize() + 0:f}"


def check_count(count: int, where: str) -> None:
    if count > MOST_VARIANTS:
        amount = f"{count:,}" if count < 10**15 else f"{Decimal(count):.1e}"
        raise InputError(
            f"{where}: makes {amount} variants, beyond the limit of {MOST_VARIANTS:,}. Use larger "
            "steps, or fix some parameters with --param NAME=VALUE."
        )


def stepped(low: Decimal, high: Decimal, step: Decimal, where: str) -> list[str]:
    """From `low` up to and including `high`."""
    if low == high:
        return [as_text(low)]
    if not step or (high - low) / step < 0:
        raise InputError(f"{where}: steps of {step} never lead from {low} to {high}. Correct them.")
    count = int((high - low) / step + _END_TOLERANCE) + 1
    check_count(count, where)
    least, most = sorted((low, high))
    return [as_text(min(max(low + number * step, least), most)) for number in range(count)]


@dataclass(frozen=True)
class Param:
    """One `--param`."""

    name: str
    values: list[str]

    @classmethod
    def parse(cls, text: str, searched: str | None = None) -> "Param":
        """`NAME=a,b,c` or `NAME=low:high:step`. The `searched` name needs no step."""
        name, equals, given = (part.strip() for part in text.partition("="))
        where, name = f"--param {text}", name.removeprefix("$")
        if not (name and equals and given):
            raise InputError(f"{where}: it should be NAME=VALUE, NAME=a,b,c or NAME=low:high:step.")
        parts = [as_number(part) for part in given.split(":")]
        limits = [part for part in parts if part is not None]
        if len(parts) == 1 or len(limits) < len(parts):
            return cls(name, _listed(given, where))
        if len(limits) == 3:
            return cls(name, stepped(limits[0], limits[1], limits[2], where))
        if len(limits) == 2 and name == searched:
            return cls(name, list(map(as_text, limits)))
        raise InputError(
            f"{where}: a range is low:high:step. If it is one value, put it in double quotes, as "
            f"in '{name}=\"{given}\"'."
        )

    @property
    def axis(self) -> Axis:
        return [{self.name: value} for value in self.values]


def parse_params(texts: Iterable[str], searched: str | None = None) -> list[Param]:
    params: dict[str, Param] = {}
    for text in texts:
        param = Param.parse(text, searched)
        if params.setdefault(param.name, param) is not param:
            raise InputError(
                f"--param {param.name}: is given twice. List its values as {param.name}=a,b,c."
            )
    return list(params.values())


def as_param(name: str, value: str) -> str:
    """What `Param.parse` reads back as this one value."""
    if not value or re.search(r'[,:"\r\n]', value) or value != value.strip():
        value = '"{}"'.format(value.replace('"', '""'))
    return f"{name}={value}"


def _listed(given: str, where: str) -> list[str]:
    """As a line of CSV, so that a value with a comma goes in double quotes."""
    try:
        rows = list(csv.reader(io.StringIO(given, newline=""), skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"{where}: its double quotes do not pair up. Correct them.") from None
    values = [value for row in rows for value in row]
    if '"' not in given:
        values = [value.strip() for value in values]
        if "" in values:
            raise InputError(f"{where}: one of its values is empty. Remove the spare comma.")
    return list(dict.fromkeys(values))
