"""OpenSCENARIO's `ParameterValueDistribution` files, which vary the parameters of a scenario."""

import math
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.sweeps.values import Axis, as_number, as_text, check_count, stepped

Element = Any
"""Of lxml."""

_DIGITS = 9
"""Of a drawn number. Fewer than a float has, so that every machine draws the same."""


class Distribution:
    def __init__(self, path: Path, element: Element) -> None:
        """`element` is the file's `ParameterValueDistribution`."""
        self._path, self._element = path, element
        named = self._text(self._one(element, "ScenarioFile"), "filepath")
        self.scenario = (path.resolve().parent / named.replace("\\", "/")).resolve()
        if not self.scenario.is_file():
            raise self._refusal(element, f"its ScenarioFile {self.scenario} is no file")

    def axes(self, whole_numbers: Collection[str] = ()) -> list[Axis]:
        """What is drawn for the parameters named in `whole_numbers` is rounded."""
        kind = self._one(self._element, "Deterministic", "Stochastic")
        if kind.tag == "Stochastic":
            return [self._drawn_runs(kind, whole_numbers)]
        single, multi = (f"Deterministic{n}ParameterDistribution" for n in ("Single", "Multi"))
        axes, seen = [], set[str]()
        for child in self._children(kind, single, multi) if len(kind.findall("*")) else ():
            axes.append(self._single(child) if child.tag == single else self._multi(child))
            names = {name for assignment in axes[-1] for name in assignment}
            if twice := sorted(names & seen):
                raise self._refusal(child, f"'{twice[0]}' has a distribution already")
            seen |= names
        return axes

    def _single(self, element: Element) -> Axis:
        name = self._name(element, "parameterName")
        (kind, *_) = self._children(element, "DistributionSet", "DistributionRange")
        if kind.tag == "DistributionSet":
            return [{name: self._text(each, "value")} for each in self._children(kind, "Element")]
        low, high = self._range(self._one(kind, "Range"))
        values = stepped(low, high, self._number(kind, "stepWidth"), self._where(kind))
        return [{name: value} for value in values]

    def _multi(self, element: Element) -> Axis:
        return [
            {
                self._name(assignment, "parameterRef"): self._text(assignment, "value")
                for assignment in self._children(values, "ParameterAssignment")
            }
            for values in self._children(
                self._one(element, "ValueSetDistribution"), "ParameterValueSet"
            )
        ]

    def _drawn_runs(self, element: Element, whole_numbers: Collection[str]) -> Axis:
        """Each parameter has its own stream, so more runs or parameters leave the rest alone."""
        count = self._number(element, "numberOfTestRuns")
        if count < 1 or count != int(count):
            raise self._refusal(element, "numberOfTestRuns should be a whole number from 1")
        check_count(int(count), self._where(element))
        seed = self._number(element, "randomSeed") if "randomSeed" in element.attrib else Decimal()
        runs: Axis = [{} for _ in range(int(count))]
        for child in self._children(element, "StochasticDistribution"):
            if (name := self._name(child, "parameterName")) in runs[0]:
                raise self._refusal(child, f"'{name}' has a distribution already")
            shares = random_stream(0, f"{as_text(seed)}/{name}").random(len(runs))
            values = self._drawn(child, shares, name in whole_numbers)
            for run, value in zip(runs, values, strict=True):
                run[name] = value
        return runs

    def _drawn(self, element: Element, shares: Floats, is_whole: bool) -> list[str]:
        """The values below which these (n,) shares of the distribution lie."""
        laws = [f"{law}Distribution" for law in ("Uniform", "Normal", "LogNormal", "Poisson")]
        (kind, *_) = self._children(element, "ProbabilityDistributionSet", "Histogram", *laws)
        if kind.tag == "ProbabilityDistributionSet":
            choices = self._children(kind, "Element")
            chosen = np.searchsorted(self._weight_edges(choices), shares, "right") - 1
            return [self._text(choices[number], "value") for number in chosen]
        if kind.tag == "Histogram":
            bins = self._children(kind, "Bin")
            limits = np.array([self._range(self._one(each, "Range")) for each in bins], float)
            numbers = np.interp(shares, self._weight_edges(bins).repeat(2)[1:-1], limits.ravel())
        elif kind.tag == "UniformDistribution":
            low, high = map(float, self._range(self._one(kind, "Range")))
            numbers = low + shares * (high - low)
        else:
            numbers = self._within_range(kind, shares)
        layout = ".0f" if is_whole else f".{_DIGITS}g"
        return [as_text(Decimal(format(number, layout))) for number in numbers.tolist()]

    def _within_range(self, kind: Element, shares: Floats) -> Floats:
        """A `Range` cuts the distribution's tails off, and heaps nothing up at its limits."""
        from scipy import stats  # noqa: PLC0415 - it takes half a second

        mean, is_poisson = float(self._number(kind, "expectedValue")), "Poisson" in kind.tag
        variance = mean if is_poisson else float(self._number(kind, "variance"))
        if variance < 0 or (mean <= 0 and kind.tag != "NormalDistribution"):
            raise self._refusal(kind, "its expectedValue or variance is too low")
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
        if (limits := kind.find("Range")) is not None:
            low, high = map(float, self._range(limits))
            first, last = law.cdf([math.ceil(low) - 1 if is_poisson else low, high])
        numbers = np.asarray(law.ppf(first + shares * (last - first)))
        if last - first < 1e-12 or not np.isfinite(numbers).all():
            raise self._refusal(kind, "hardly any of it lies within its Range")
        return numbers

    def _weight_edges(self, elements: list[Element]) -> Floats:
        """(n + 1,) from 0 to 1."""
        weights = np.array([self._number(each, "weight") for each in elements], float)
        if weights.min() < 0 or not weights.any():
            raise self._refusal(elements[0].getparent(), "its weights should be above 0")
        totals = np.r_[0.0, weights.cumsum()]
        return np.asarray(totals / totals[-1])

    def _range(self, element: Element) -> tuple[Decimal, Decimal]:
        low, high = self._number(element, "lowerLimit"), self._number(element, "upperLimit")
        if low > high:
            raise self._refusal(element, "its lowerLimit is above its upperLimit")
        return low, high

    def _children(self, element: Element, *tags: str) -> list[Element]:
        """At least one, and none of another kind."""
        children: list[Element] = element.findall("*")
        for child in children:
            if child.tag not in tags:
                raise InputError(
                    f"{self._where(child)}: is not supported here. Use {' or '.join(tags)}."
                )
        if not children:
            raise self._refusal(element, f"it has no {' or '.join(tags)}")
        return children

    def _one(self, element: Element, *tags: str) -> Element:
        found = [child for child in element if child.tag in tags]
        if len(found) != 1:
            raise self._refusal(element, f"it needs one {' or '.join(tags)}")
        return found[0]

    def _text(self, element: Element, attribute: str) -> str:
        if attribute not in element.attrib:
            raise self._refusal(element, f"it has no {attribute}")
        return str(element.get(attribute))

    def _name(self, element: Element, attribute: str) -> str:
        return self._text(element, attribute).removeprefix("$")

    def _number(self, element: Element, attribute: str) -> Decimal:
        text = self._text(element, attribute)
        if (number := as_number(text)) is None:
            raise self._refusal(element, f"its {attribute} '{text}' is not a number such as 1.5")
        return number

    def _where(self, element: Element) -> str:
        return f"{self._path}, line {element.sourceline}: {element.tag}"

    def _refusal(self, element: Element, cause: str) -> InputError:
        return InputError(f"{self._where(element)}: {cause}. Correct it.")
