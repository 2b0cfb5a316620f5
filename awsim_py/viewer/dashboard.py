"""The cockpit's readouts, as HTML."""

from html import escape

from awsim_py.core.snapshot import Lamps, Snapshot
from awsim_py.sim.gauges import Rate, Speeds

_STYLE = "width:100%;padding:0 0.75em 0.5em;font-size:0.8em;font-variant-numeric:tabular-nums"


def dashboard(snapshot: Snapshot, speeds: Speeds) -> str:
    ego = snapshot.ego
    lamps = [
        lamp.name.lower()
        for lamp in (Lamps.LEFT, Lamps.RIGHT, Lamps.HAZARD)
        if ego.lamps & lamp and lamp.name
    ]
    return _table(
        {
            "Time": f"{snapshot.time_ns / 1e9:.2f} s",
            "Speed": f"{ego.velocity[0] * 3.6:.1f} km/h",
            "Steering": f"{ego.steering_angle:+.2f} rad",
            "Gear": " ".join([ego.gear.name[0], *lamps]),
            "Mode": ego.mode.name.lower(),
            "Real-time factor": f"{speeds.real_time_factor:.2f}",
            "Vehicles, pedestrians": ", ".join(map(str, snapshot.head_count()[:2])),
        }
    )


def rates(speeds: Speeds) -> str:
    return _table({name: _rate(rate) for name, rate in speeds.sensors.items()})


def _rate(rate: Rate) -> str:
    if not rate.is_on:
        return "off"
    return f"{rate.hz:.1f} of {rate.wanted_hz:g} Hz" if rate.hz else "idle"


def _table(rows: dict[str, str]) -> str:
    cells = (
        f'<tr><td>{escape(name)}</td><td align="right"><b>{escape(value)}</b></td></tr>'
        for name, value in rows.items()
    )
    return f'<table style="{_STYLE}">{"".join(cells)}</table>'
