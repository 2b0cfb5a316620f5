"""The options that `run` and `record` share, and the settings that they give."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from awsim_py.settings.root import Settings


class Storage(str, Enum):
    MCAP = "mcap"
    SQLITE3 = "sqlite3"


class Processes(str, Enum):
    ONE = "one"
    MANY = "many"


# Numbers are taken as text, so that a wrong one gets the same message here as in a file.
Map = Annotated[
    Path | None,
    Option("--map", help="An Autoware map folder or .osm file. Default: the built-in town."),
]
Config = Annotated[Path | None, Option(help="Settings as YAML. Options win over it.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="One setting by dotted key. Repeatable."),
]
Kit = Annotated[str | None, Option(metavar="NAME|PATH", help="The sensor kit. Default: awsim.")]
Without = Annotated[
    list[str] | None,
    Option(metavar="KINDS", help="Sensor kinds to leave out, such as camera,lidar."),
]
Start = Annotated[str | None, Option(metavar="X,Y,YAW_DEG|LANELET", help="Where the ego starts.")]
Npcs = Annotated[str | None, Option(metavar="N", help="How many vehicles drive at random.")]
Pedestrians = Annotated[
    str | None, Option(metavar="N", help="How many pedestrians walk at random.")
]
Seed = Annotated[str | None, Option(metavar="N", help="Chooses the traffic and the noise.")]
Duration = Annotated[str | None, Option(metavar="S", help="Simulated seconds.")]
NoNoise = Annotated[bool, Option("--no-noise", help="Exact sensor readings.")]
BagStorage = Annotated[Storage, Option("--storage", help="The bag's file format.")]

_KEYS = {
    "map_path": "map",
    "kit": "kit",
    "start": "ego.start",
    "npcs": "traffic.npcs",
    "pedestrians": "traffic.pedestrians",
    "seed": "seed",
    "duration": "duration",
    "time_scale": "clock.time_scale",
}


def settings_from(options: dict[str, Any]) -> "Settings":
    """`options` holds a command's parameters by name."""
    from awsim_py.settings.load import load_settings, parse_assignment

    given = dict(map(parse_assignment, options["assignments"] or ()))
    given |= {key: options[name] for name, key in _KEYS.items() if options.get(name) is not None}
    if options["no_noise"]:
        given["noise"] = False
    if options.get("autoware"):
        given["autoware"] = True
    kinds = ",".join(options["without"] or ()).replace(",", " ").lower().split()
    return load_settings(options["config"], given, kinds)
