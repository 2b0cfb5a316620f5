"""`bench`: prints each benchmark beside its peer, and saves the figures as JSON."""

import json
import platform
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from awsim_py import __version__
from awsim_py.benchmarks import camera, lidar, map_reading, odometry, scenario, traffic
from awsim_py.cli.console import prepare_ros, results
from awsim_py.cli.extras import missing
from awsim_py.core.cores import usable_cores
from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.schema import hint
from awsim_py.datasets.folders import make, write_file
from awsim_py.ros.bootstrap import configure_dds

Rows = Iterator[tuple[str, dict[str, Any]]]
"""Each case as a sentence and as figures."""

_PEERS = {
    "traffic": ("libsumo", "sumo"),
    "odometry": ("kiss_icp",),
    "gym": ("gymnasium",),
    "perception": ("torch", "transformers"),
}

_ON_REQUEST = ("gym", "perception")
"""One needs MetaDrive in an environment of its own. The other needs an extra, and a download."""


class _Given(NamedTuple):
    maps: Sequence[Path]
    file: Path

    @property
    def map_path(self) -> Path | None:
        """For those that take one map. As with any option, the last one counts."""
        return self.maps[-1] if self.maps else None


def run_benchmarks(names: Sequence[str], maps: Sequence[Path], file: Path) -> None:
    """With no names, all that need nothing more. The file is written after each case."""
    names = [name.lower() for name in names]
    for name in names:
        if name not in _BENCHMARKS:
            raise InputError(f"There is no benchmark '{name}'. {hint(name, list(_BENCHMARKS))}")
    names = [name for name in _BENCHMARKS if name in names or not (names or name in _ON_REQUEST)]
    for peer in (peer for name in names for peer in _PEERS.get(name, ())):
        if not find_spec(peer):
            raise SetupError(f"{missing(peer)} `make bench` installs the peers.")
    if file.exists():
        raise InputError(
            f"{file}: exists already, and is never overwritten. Name another with --json."
        )
    make(file.parent)
    saved: dict[str, Any] = {
        "awsim_py": __version__,
        "python": platform.python_version(),
        "cores": usable_cores(),
    }
    for name in names:
        for text, figures in _BENCHMARKS[name](_Given(maps, file)):
            results.print(text)
            saved.setdefault(name, []).append(figures)
            write_file(file, json.dumps(saved, indent=1) + "\n")
    results.print(f"The figures are in {file}.")


def _traffic(_given: _Given) -> Rows:
    pairs = traffic.measure()
    for ours, peer in pairs:
        lines = [
            f"{figure.simulator:<12} {figure.vehicles:>6} vehicles "
            f"at {figure.mean_speed * 3.6:.0f} km/h: "
            f"{figure.cpu_s * 1000:6.1f} ms of CPU per simulated second, "
            f"{1 / figure.cpu_s:.1f} times real time"
            for figure in (ours, peer)
        ]
        lines.append(f"awsim_py takes {ours.cpu_s / peer.cpu_s:.2f} of SUMO's time.")
        if ours is not pairs[0][0]:
            lines.append(
                f"Ten times the vehicles cost {ours.cpu_s / pairs[0][0].cpu_s:.1f} times as much."
            )
        yield "\n".join(lines), asdict(ours) | {"peer": asdict(peer)}


def _scenario(_given: _Given) -> Rows:
    for ego in ("scenario", "autopilot"):
        figure = scenario.measure(ego)
        text = (
            f"Two cars for {figure.simulated_s:.0f} s with --ego {ego}: a variant takes "
            f"{figure.variant_s * 1000:.0f} ms of CPU with its metrics, "
            f"{figure.simulated_s / figure.variant_s:.0f} times real time."
        )
        yield text, {"ego": ego} | asdict(figure)


def _maps(given: _Given) -> Rows:
    paths: Sequence[Path | None] = given.maps
    for path in paths or [None]:
        figure = map_reading.measure(path)
        text = (
            f"Reading {figure.name}, {figure.lane_km:.1f} km of lanes: {figure.cpu_s:.2f} s of CPU."
        )
        if figure.copies_cpu_s:
            ratio = figure.copies_cpu_s / figure.cpu_s
            text += f" {map_reading.COPIES} copies in one file take {ratio:.1f} times as long."
        yield text, asdict(figure)


def _lidar(_given: _Given) -> Rows:
    for model, tracer in lidar.CASES:
        figure = lidar.measure(model, tracer)
        text = (
            f"{model}, {figure.rays:,} rays, tracer {tracer}: "
            f"a whole scan takes {figure.whole_scan_s * 1000:.1f} ms of CPU, "
            f"{figure.whole_scan_s / figure.open3d_s:.2f} of Open3D's bare cast "
            f"({figure.open3d_s * 1000:.1f} ms). {figure.agreement:.3%} of ranges are within 1 cm."
        )
        if figure.mitsuba_s:
            text += (
                f"\n  Mitsuba's bare cast takes {figure.mitsuba_s * 1000:.1f} ms, "
                f"{figure.mitsuba_s / figure.open3d_s:.2f} of Open3D's."
            )
        yield text, {"model": model, "tracer": tracer} | asdict(figure)


def _packets(_given: _Given) -> Rows:
    _prepare_dds()
    from awsim_py.benchmarks import packets

    for model, cost in packets.measure_costs().items():
        text = (
            f"{model}: a scan and its messages take {cost.plain_s * 1000:.1f} ms of CPU, and "
            f"{cost.with_packets_s / cost.plain_s:.2f} of that with packets."
        )
        yield text, {"model": model} | asdict(cost)
    figure = packets.measure_delivery()
    text = (
        f"Live, a VLS-128 over UDP: {figure.received:,} of {figure.sent:,} packets arrive, at "
        f"{figure.real_time_factor:.3f} times real time, for {figure.cpu_s:.2f} s of CPU in each "
        "simulated second."
    )
    yield text, {"live": True} | asdict(figure)


def _radar(_given: _Given) -> Rows:
    prepare_ros()
    from awsim_py.benchmarks import radar

    for model, figure in radar.measure().items():
        text = (
            f"Radar {model}, {figure.detections} detections: a frame takes "
            f"{figure.reading_s * 1000:.2f} ms of CPU and its messages "
            f"{figure.messages_s * 1000:.2f} ms, together "
            f"{(figure.reading_s + figure.messages_s) / figure.open3d_s:.2f} of Open3D's bare cast "
            f"of a VLP-16's rays ({figure.open3d_s * 1000:.1f} ms)."
        )
        yield text, {"model": model} | asdict(figure)


def _camera(_given: _Given) -> Rows:
    for name, hour in camera.CASES.items():
        for quality, figure in camera.measure(hour).items():
            text = (
                f"1080p with depth and ids, {name}, {quality}: a frame takes "
                f"{figure.frame_s * 1000:.1f} ms of CPU, {figure.frame_s / figure.open3d_s:.3f} of "
                f"Open3D's bare cast ({figure.open3d_s * 1000:.0f} ms)."
            )
            yield text, {"light": name, "quality": quality} | asdict(figure)
    prepare_ros()
    from awsim_py.benchmarks import camera_rig

    for labels in (False, True):
        rig = camera_rig.measure(labels)
        text = (
            f"Six cameras of 1600 by 900 at 10 Hz, fast, {'with' if labels else 'without'} labels: "
            f"{rig.real_time_factor:.2f} times real time, for {rig.cpu_s:.2f} s of CPU in each "
            "simulated second."
        )
        yield text, {"cameras": 6, "labels": labels} | asdict(rig)


def _odometry(_given: _Given) -> Rows:
    for seed in odometry.SEEDS:
        figure = odometry.measure(seed)
        text = (
            f"KISS-ICP, seed {seed}: after {figure.driven_m:.0f} m it is "
            f"{figure.final_error_m:.2f} m off, "
            f"{figure.final_error_m / figure.driven_m:.2%} of the distance. "
            f"Its worst is {figure.worst_error_m:.2f} m."
        )
        yield text, {"seed": seed} | asdict(figure)


def _gym(_given: _Given) -> Rows:
    from awsim_py.benchmarks import learning

    ours, peer = learning.measure()
    lines = [
        f"{figure.simulator:<16} {figure.vehicles:.0f} vehicles: "
        f"{figure.steps_per_cpu_s_without_resets:.0f} steps per CPU-second, and "
        f"{figure.steps_per_cpu_s:.0f} with a reset every {figure.steps_per_episode:.0f} steps"
        for figure in (ours, peer)
    ]
    bare = ours.steps_per_cpu_s_without_resets / peer.steps_per_cpu_s_without_resets
    lines.append(
        f"awsim_py makes {bare:.1f} times MetaDrive's steps, and "
        f"{ours.steps_per_cpu_s / peer.steps_per_cpu_s:.1f} times with the resets."
    )
    yield "\n".join(lines), asdict(ours) | {"peer": asdict(peer)}


def _record(_given: _Given) -> Rows:
    prepare_ros()
    from awsim_py.benchmarks import recording

    figure = recording.measure()
    text = (
        f"record runs at {figure.real_time_factor:.1f} times real time on {figure.cores:.1f} "
        f"cores. Its memory is {figure.first_minute_mb:.0f} MB after 1 simulated minute, and "
        f"{figure.last_minute_mb:.0f} MB after {recording.MINUTES}."
    )
    yield text, asdict(figure)


def _perception(given: _Given) -> Rows:
    from awsim_py.benchmarks.perception import detector, judging, scoring

    if (sheet_file := given.file.with_suffix(".jpg")).exists():
        raise InputError(f"{sheet_file}: exists already. Name another file with --json.")
    tallies, frames, sheet = judging.measure(given.maps)
    sheet.save(sheet_file, quality=85)
    yield f"{detector.MODEL} on {frames} frames, which {sheet_file} shows:", {"frames": frames}
    for light, by_class in tallies.items():
        for name in scoring.CLASSES:
            tally = by_class[name]
            recall, precision = (
                "   -" if share is None else f"{share:4.0%}"
                for share in (tally.recall, tally.precision)
            )
            text = (
                f"  {light:<5} {name:<13} recall {recall} of {tally.found + tally.missed:>3}, "
                f"precision {precision}"
            )
            yield text, {"light": light, "class": name} | asdict(tally)


def _live(given: _Given) -> Rows:
    map_path = given.map_path
    _prepare_dds()
    from awsim_py.benchmarks import live

    live.measure(map_path, [], 1.0)  # It warms the caches.
    for name, (options, seconds) in live.LOADS.items():
        figure = live.measure(map_path, options, seconds)
        text = (
            f"Live, {name}, {figure.topics} topics for {figure.seconds:.0f} s: "
            f"{figure.real_time_factor:.3f} times real time on {figure.cores:.2f} cores. "
            f"{figure.arrived:.2%} of clouds and images arrive, and 99% of /clock's gaps are under "
            f"{figure.clock_gap_ms:.1f} ms. The first scan comes after {figure.first_scan_s:.1f} "
            f"s, and memory peaks at {figure.peak_memory_mb:.0f} MB."
        )
        yield text, {"load": name, "map": map_path and map_path.name} | asdict(figure)


def _memory(given: _Given) -> Rows:
    _prepare_dds()
    from awsim_py.benchmarks import live

    for minute, (now_mb, peak_mb) in enumerate(live.measure_memory(given.map_path), 1):
        if minute == 1 or minute % 10 == 0:
            text = (
                f"Live, after minute {minute}: {now_mb:.0f} MB, and {peak_mb:.0f} MB at the peak."
            )
            yield text, {"minute": minute, "memory_mb": now_mb, "peak_memory_mb": peak_mb}


def _prepare_dds() -> None:
    prepare_ros()
    configure_dds(leave_loopback=False)


_BENCHMARKS: dict[str, Callable[[_Given], Rows]] = {
    "record": _record,  # first, since it measures this process's memory
    "lidar": _lidar,
    "packets": _packets,
    "radar": _radar,
    "camera": _camera,
    "odometry": _odometry,
    "traffic": _traffic,
    "scenario": _scenario,
    "gym": _gym,
    "maps": _maps,
    "perception": _perception,
    "live": _live,
    "memory": _memory,
}
