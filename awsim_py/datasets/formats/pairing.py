"""Which scan goes with which picture, where their stamps need not be equal."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from awsim_py.datasets.formats.reading import Moment, Recorded


def stamps_by_sensor(recorded: Recorded) -> dict[str, list[int]]:
    """In ns, rising."""
    stamps = defaultdict(list)
    for moment in recorded.moments(labels_only=True):
        for name, reading in moment.items():
            stamps[name].append(reading.labels["stamp_ns"])
    return stamps


def pair(scans: Sequence[int], pictures: Sequence[int], sweep_ns: int) -> dict[int, int]:
    """A scan's stamp for each picture's stamp that gets one. No scan or picture is used twice.

    A scan is stamped a whole number of ticks before it is published. At a rate such as 7 Hz that
    number is not always the gap between two pictures, so few stamps are shared. Each scan then
    takes the first free picture of its sweep.
    """
    shared = {stamp: stamp for stamp in sorted({*scans} & {*pictures})}
    in_sweep, free = {}, 0
    for scan in scans:
        free = bisect_left(pictures, scan, free)
        if free < len(pictures) and pictures[free] <= scan + sweep_ns:
            in_sweep[pictures[free]], free = scan, free + 1
    # The first sweep starts before any picture. It alone is no reason to give up shared stamps.
    return shared if shared and len(shared) + 1 >= len(in_sweep) else in_sweep


def with_late_pictures(recorded: Recorded) -> Iterator[Moment]:
    """The moments, but pictures that are one tick after a scan, as at 7 Hz, are in its moment."""
    step_ns = round(recorded.settings["clock"]["fixed_timestep"] * 1e9)
    held: Moment = {}
    for moment in recorded.moments():
        waits = recorded.main_lidar in held and not recorded.cameras.keys() <= held.keys()
        if waits and stamp_of(moment) - stamp_of(held) <= step_ns and not held.keys() & moment:
            held |= moment
        else:
            yield from [held] if held else []
            held = moment
    yield from [held] if held else []


def stamp_of(moment: Moment) -> int:
    """In ns, of its first reading."""
    return int(next(iter(moment.values())).labels["stamp_ns"])
