"""`--check`: what a sweep would refuse, found without running it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from awsim_py.core.errors import InputError
from awsim_py.scenario.formats.errors import Refusals
from awsim_py.sim.scenario_runs import check_scenario
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.running import script_of
from awsim_py.sweeps.variants import Variant, covering


class Checked(NamedTuple):
    path: Path
    variants: int
    refusals: list[str]
    notes: list[str]
    """On what is read and has no effect."""


def check(variants: Sequence[Variant], setup: Setup) -> Iterator[Checked]:
    """Each file, with each value of each of its parameters, but not in every combination."""
    counts = Counter(variant.source.path for variant in variants)
    for source, own in groupby(covering(variants), lambda variant: variant.source):
        refusals, notes = list[str](), list[str]()
        for variant in own:
            try:
                check_scenario(settings := setup.settings(variant))
                if script := script_of(settings):
                    notes += script.notes
            except InputError as error:
                refusals += error.reasons if isinstance(error, Refusals) else [str(error)]
        yield Checked(
            source.path, counts[source.path], [*dict.fromkeys(refusals)], [*dict.fromkeys(notes)]
        )
