"""OpenSCENARIO's `ParameterValueDistribution` files, which vary the parameters of a scenario."""

import math
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.scenario.formats.documents import Node
from awsim_py.sweeps.values import Axis, as_number, as_text, check_count, stepped

_DIGITS = 9
"""Of a drawn number. Fewer than a float has, so that every machine draws the same."""


def varied_scenario(element: Node) -> Path:
    """The file whose parameters this `ParameterValueDistribution` varies."""
    named = _text(_one(element, "ScenarioFile"), "filepath")
    scenario = (element.path.resolve().parent / named.replace("\\", "/")).resolve()
    if not scenario.is_file():
        raise _refusal(element, f"its ScenarioFile {scenario} is no file")
    return scenario


def distribution_axes(element: Node, whole_numbers: Collection[str]) -> list[Axis]:
    """What is drawn for the parameters named in `whole_numbers` is rounded."""
    _children(element, "ScenarioFile", "Deterministic", "Stochastic")
    kind = _one(element, "Deterministic", "Stochastic")
    if kind.tag == "Stochastic":
        return [_drawn_runs(kind, whole_numbers)]
    single, multi = (f"Deterministic{n}ParameterDistribution" for n in ("Single", "Multi"))
    axes, seen = [], set[str]()
    for child in _children(kind, single, multi) if kind.children else ():
        axes.append(_single(child) if child.tag == single else _multi(child))
        names = {name for assignment in axes[-1] for name in assignment}
        if twice := sorted(names & seen):
            raise _refusal(child, f"'{twice[0]}' has a distribution already")
        seen |= names
    return axes


def _single(element: Node) -> Axis:
    name = _name(element, "parameterName")
    kind = _only(element, "DistributionSet", "DistributionRange")
    if kind.tag == "DistributionSet":
        return [{name: _text(each, "value")} for each in _children(kind, "Element")]
    low, high = _range(_only(kind, "Range"))
    values = stepped(low, high, _number(kind, "stepWidth"), kind.where)
    return [{name: value} for value in values]


def _multi(element: Node) -> Axis:
    return [
        {
            _name(assignment, "parameterRef"): _text(assignment, "value")
            for assignment in _children(values, "ParameterAssignment")
        }
        for values in _children(_only(element, "ValueSetDistribution"), "ParameterValueSet")
    ]


def _drawn_runs(element: Node, whole_numbers: Collection[str]) -> Axis:
    """Each parameter has its own stream, so more runs or parameters leave the rest alone."""
    count = _number(element, "numberOfTestRuns")
    if count < 1 or count != int(count):
        raise _refusal(element, "numberOfTestRuns should be a whole number from 1")
    check_count(int(count), element.where)
    seed = _number(element, "randomSeed") if "randomSeed" in element.attributes else Decimal()
    runs: Axis = [{} for _ in range(int(count))]
    for child in _children(element, "StochasticDistribution"):
        if (name := _name(child, "parameterName")) in runs[0]:
            raise _refusal(child, f"'{name}' has a distribution already")
        shares = random_stream(0, f"{as_text(seed)}/{name}").random(len(runs))
        values = _drawn(child, shares, name in whole_numbers)
        for run, value in zip(runs, values, strict=True):
            run[name] = value
    return runs


def _drawn(element: Node, shares: Floats, is_whole: bool) -> list[str]:
    """The values below which these (n,) shares of the distribution lie."""
    laws = [f"{law}Distribution" for law in ("Uniform", "Normal", "LogNormal", "Poisson")]
    kind = _only(element, "ProbabilityDistributionSet", "Histogram", *laws)
    if kind.tag == "ProbabilityDistributionSet":
        choices = _children(kind, "Element")
        chosen = np.searchsorted(_weight_edges(kind), shares, "right") - 1
        return [_text(choices[number], "value") for number in chosen]
    if kind.tag == "Histogram":
        bins = _children(kind, "Bin")
        limits = np.array([_range(_only(each, "Range")) for each in bins], float)
        numbers = np.interp(shares, _weight_edges(kind).repeat(2)[1:-1], limits.ravel())
    elif kind.tag == "UniformDistribution":
        low, high = map(float, _range(_only(kind, "Range")))
        numbers = low + shares * (high - low)
    else:
        numbers = _within_range(kind, shares)
    layout = ".0f" if is_whole else f".{_DIGITS}g"
    return [as_text(Decimal(format(number, layout))) for number in numbers.tolist()]


def _within_range(kind: Node, shares: Floats) -> Floats:
    """A `Range` cuts the distribution's tails off, and heaps nothing up at its limits."""
    from scipy import stats  # noqa: PLC0415 - it takes half a second

    mean, is_poisson = float(_number(kind, "expectedValue")), "Poisson" in kind.tag
    variance = mean if is_poisson else float(_number(kind, "variance"))
    if variance < 0 or (mean <= 0 and kind.tag != "NormalDistribution"):
        raise _refusal(kind, "its expectedValue or variance is too low")
    if not variance:
        return np.full(len(shares), mean)
    if is_poisson:
        law = stats.poisson(mean)
    elif kind.tag == "NormalDistribution":
        law = stats.norm(mean, math.sqrt(variance))
    else:
        spread = 1 + variance / mean**2
        law = stats.lognorm(math.sqrt(math.log(spread)), scale=mean / math.sqrt(spread))
    first, last = 0.0, 1.0
    if kind.children:
        low, high = map(float, _range(_only(kind, "Range")))
        first, last = law.cdf([math.ceil(low) - 1 if is_poisson else low, high])
    numbers = np.asarray(law.ppf(first + shares * (last - first)))
    if last - first < 1e-12 or not np.isfinite(numbers).all():
        raise _refusal(kind, "hardly any of it lies within its Range")
    return numbers


def _weight_edges(element: Node) -> Floats:
    """(n + 1,) from 0 to 1."""
    weights = np.array([_number(each, "weight") for each in element.children], float)
    if weights.min() < 0 or not weights.any():
        raise _refusal(element, "its weights should be above 0")
    totals = np.r_[0.0, weights.cumsum()]
    return np.asarray(totals / totals[-1])


def _range(element: Node) -> tuple[Decimal, Decimal]:
    low, high = _number(element, "lowerLimit"), _number(element, "upperLimit")
    if low > high:
        raise _refusal(element, "its lowerLimit is above its upperLimit")
    return low, high


def _children(element: Node, *tags: str) -> list[Node]:
    """At least one, and none of another kind."""
    children = list(element.children)
    for child in children:
        if child.tag not in tags:
            raise InputError(f"{child.where}: is not supported here. Use {' or '.join(tags)}.")
    if not children:
        raise _refusal(element, f"it has no {' or '.join(tags)}")
    return children


def _one(element: Node, *tags: str) -> Node:
    found = [child for child in element.children if child.tag in tags]
    if len(found) != 1:
        raise _refusal(element, f"it needs one {' or '.join(tags)}")
    return found[0]


def _only(element: Node, *tags: str) -> Node:
    _children(element, *tags)
    return _one(element, *tags)


def _text(element: Node, attribute: str) -> str:
    if attribute not in element.attributes:
        raise _refusal(element, f"it has no {attribute}")
    return element.attributes[attribute]


def _name(element: Node, attribute: str) -> str:
    return _text(element, attribute).removeprefix("$")


def _number(element: Node, attribute: str) -> Decimal:
    text = _text(element, attribute)
    if (number := as_number(text)) is None:
        raise _refusal(element, f"its {attribute} '{text}' is not a number such as 1.5")
    return number


def _refusal(element: Node, cause: str) -> InputError:
    return InputError(f"{element.where}: {cause}. Correct it.")
