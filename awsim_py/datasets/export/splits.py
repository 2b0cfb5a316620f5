"""Which split each episode is in."""

import logging
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.core.schema import hint
from awsim_py.datasets.export.sources import Source

_NAME = r"[a-z][a-z0-9_]{0,39}"
_PART = re.compile(rf"({_NAME})\s*=\s*(\d+\.?\d*|\.\d+)\s*%?")

logger = logging.getLogger(__name__)


def read_shares(text: str) -> dict[str, float]:
    """From such as `train=80,val=20`. They add up to 1."""
    weights: dict[str, float] = {}
    for part in text.lower().strip(", ").split(","):
        if not (match := _PART.fullmatch(part.strip())):
            raise InputError(
                f"--split: '{part.strip()}' is not a name and a share. Write it as train=80,val=20."
            )
        if match[1] in weights:
            raise InputError(f"--split: {match[1]} is there twice. Give each split once.")
        weights[match[1]] = float(match[2])
    total = sum(weights.values())
    if not any(math.isclose(total, whole, rel_tol=0.011) for whole in (1, 100)):
        raise InputError(f"--split: the shares add up to {total:g}. Make that 100.")
    return {name: weight / total for name, weight in weights.items() if weight}


@dataclass(frozen=True)
class Splitter:
    shares: Mapping[str, float]
    seed: int = 0
    held_out: Sequence[str] = ()
    """Each is `MAP` or `SPLIT=MAP`. That split, by default `val`, gets those maps and no other."""
    kept: Mapping[str, str] = field(default_factory=dict)
    """The splits of an earlier dataset, by `Source.key`."""

    def assign(self, sources: Sequence[Source]) -> dict[str, str]:
        """By episode. An `InputError` if a split would be empty."""
        held = self._held(sources)
        fixed = {each.name: self.kept[each.key] for each in sources if each.key in self.kept}
        _check_agreement(fixed, held)
        fixed |= held
        shares = {name: share for name, share in self.shares.items() if name not in held.values()}
        free = [source for source in sources if source.name not in fixed]
        if free and not shares:
            raise InputError(
                "--hold-out: it leaves no split for the other maps. Add one to --split."
            )
        # In the order of the alphabet, so that the order in which they were typed does not count.
        shares = {name: shares[name] / sum(shares.values()) for name in sorted(shares)}
        splits = fixed | {source.name: self._drawn(source, shares) for source in free}
        self._fill(splits, shares, free)
        if empty := [name for name in self.shares if name not in splits.values()]:
            raise InputError(
                f"--split: no episode is left for {' and '.join(empty)}, as an episode is never "
                f"divided and there are only {len(sources)}. Give more, or fewer splits."
            )
        return splits

    def _draw(self, source: Source, purpose: str) -> float:
        return random_stream(self.seed, f"split/{purpose}/{source.drive}").random()

    def _drawn(self, source: Source, shares: Mapping[str, float]) -> str:
        left = self._draw(source, "")
        for name, share in shares.items():
            if (left := left - share) < 0:
                return name
        return name

    def _fill(
        self, splits: dict[str, str], shares: Mapping[str, float], free: list[Source]
    ) -> None:
        """A split that chance gave none of the first episodes takes one of them.

        The first are those of the lowest seeds, as many as should give it one. Looking no further
        than that makes the same choice when a plan gains more seeds.
        """
        settled = {splits[name] for name in splits.keys() - {source.name for source in free}}
        seeds = sorted(source.seed for source in free)
        for name in sorted(shares.keys() - settled, key=lambda name: (shares[name], name)):
            enough = max(math.ceil(1 / shares[name] - 1e-9), len(shares))
            first = [source for source in free if source.seed <= seeds[:enough][-1]]
            counts = Counter([*(splits[source.name] for source in first), *settled])
            spare = [source for source in first if counts[splits[source.name]] > 1]
            if spare and not counts[name]:
                splits[min(spare, key=lambda source: self._draw(source, name)).name] = name

    def _held(self, sources: Sequence[Source]) -> dict[str, str]:
        held: dict[str, str] = {}
        for text in self.held_out:
            match = re.fullmatch(rf"({_NAME})=(.+)", text)
            split, place = match.groups() if match else ("val", text)
            if not (found := [source.name for source in sources if _is_on(source, place)]):
                known = sorted({source.conditions["map"] for source in sources})
                raise InputError(f"--hold-out: no episode is on '{place}'. {hint(place, known)}")
            if {held.setdefault(name, split) for name in found} != {split}:
                raise InputError(f"--hold-out: '{place}' is held out for two splits. Choose one.")
        return held


def _check_agreement(kept: Mapping[str, str], held: Mapping[str, str]) -> None:
    """Either option would have to break its promise, and a map would be seen in training."""
    for name, split in kept.items():
        if held.get(name) != split and (name in held or split in held.values()):
            raise InputError(
                f"--keep-splits: {name} was in {split}, where --hold-out does not let it be. "
                "Leave out one of the two options."
            )


def _is_on(source: Source, place: str) -> bool:
    """By the map's name, with or without its ending, or by its path."""
    name, path = source.conditions["map"].casefold(), Path(source.map or "town")
    if place.casefold() in (name, Path(name).stem):
        return True
    folder = path.parent if path.stem == "lanelet2_map" else path
    return Path(place).expanduser().resolve() in (path.resolve(), folder.resolve())
