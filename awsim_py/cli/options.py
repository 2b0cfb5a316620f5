"""The options that commands share, and the settings that they give."""

import functools
from collections.abc import Callable
from enum import Enum
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

if TYPE_CHECKING:
    from awsim_py.settings.root import Settings


class Storage(str, Enum):
    MCAP = "mcap"
    SQLITE3 = "sqlite3"


class Stack(str, Enum):
    CORE = "core"
    FULL = "full"


class Processes(str, Enum):
    ONE = "one"
    MANY = "many"
    EXTERNAL = "external"


# Numbers are taken as text, so that a wrong one gets the same message here as in a file.
Map = Annotated[
    Path | None,
    Option(
        "--map",
        help="An Autoware map folder, an .osm file (Lanelet2 or plain OpenStreetMap), an .xodr "
        "file (OpenDRIVE), or terrain. Default: the built-in town.",
    ),
]
Config = Annotated[
    Path | None, Option(help="Settings as YAML, or AWSIM's JSON. Options win over it.")
]
Scenario = Annotated[
    Path | None, Option(metavar="FILE", help="Play this scenario, on the map that it names.")
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="One setting by dotted key. Repeatable."),
]
Kit = Annotated[str | None, Option(metavar="NAME|PATH", help="The sensor kit. Default: awsim.")]
Without = Annotated[
    list[str] | None,
    Option(metavar="KINDS", help="Sensor kinds to leave out, such as camera,lidar, or all."),
]
Start = Annotated[str | None, Option(metavar="X,Y,YAW_DEG|LANELET", help="Where the ego starts.")]
Npcs = Annotated[str | None, Option(metavar="N", help="How many vehicles drive at random.")]
Pedestrians = Annotated[
    str | None, Option(metavar="N", help="How many pedestrians walk at random.")
]
Seed = Annotated[str | None, Option(metavar="N", help="Chooses the traffic and the noise.")]
Duration = Annotated[str | None, Option(metavar="S", help="Simulated seconds.")]
NoNoise = Annotated[bool, Option("--no-noise", help="Exact sensor readings.")]
Compress = Annotated[bool, Option("--compress", help="Compress the bag's chunks with zstd.")]
Junit = Annotated[
    Path | None, Option(metavar="FILE", help="Write the scenario's result as JUnit XML.")
]
Autoware = Annotated[
    Stack | None,
    Option(
        "--stack",
        case_sensitive=False,
        help="As --autoware, for this one. Default: whichever is installed.",
    ),
]
BagStorage = Annotated[
    Storage, Option("--storage", case_sensitive=False, help="The bag's file format.")
]

_SHARED = {
    "map_path": Map,
    "config": Config,
    "scenario": Scenario,
    "assignments": Set,
    "kit": Kit,
    "without": Without,
    "start": Start,
    "npcs": Npcs,
    "pedestrians": Pedestrians,
    "seed": Seed,
    "duration": Duration,
    "no_noise": NoNoise,
}

_KEYS = {
    "map_path": "map",
    "kit": "kit",
    "start": "ego.start",
    "npcs": "traffic.npcs",
    "pedestrians": "traffic.pedestrians",
    "seed": "seed",
    "duration": "duration",
    "stack": "stack",
    "goal": "ego.goal",
    "time_scale": "clock.time_scale",
    "junit": "scenario.junit",
}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the shared options, which `settings_from` reads from its context."""

    @functools.wraps(command)
    def without_them(**given: Any) -> None:
        command(**{name: value for name, value in given.items() if name not in _SHARED})

    shared = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=False if kind is NoNoise else None,
            annotation=kind,
        )
        for name, kind in _SHARED.items()
    ]
    without_them.__dict__["__signature__"] = Signature(
        [*signature(command).parameters.values(), *shared]
    )
    without_them.__annotations__ = command.__annotations__ | _SHARED
    return without_them


def settings_from(options: dict[str, Any]) -> "Settings":
    """`options` holds a command's parameters by name."""
    from awsim_py.datasets.recording.replay import replay_options
    from awsim_py.settings.load import load_settings, parse_assignment
    from awsim_py.settings.scenario_files import scenario_settings

    config = options["config"] and Path(options["config"])  # Older typers leave it as text here.
    given = replay_options(config)
    given |= map(parse_assignment, options["assignments"] or ())
    given |= {key: options[name] for name, key in _KEYS.items() if options.get(name) is not None}
    if options.get("no_noise"):
        given["noise"] = False
    if any(options.get(name) for name in ("autoware", "stack", "goal")):
        given["autoware"] = True
    kinds = ",".join(options["without"] or ()).replace(",", " ").lower().split()
    if options.get("scenario"):
        ego: Literal["commands"] | None = "commands" if given.get("autoware") else None
        path = Path(options["scenario"]).absolute()
        return scenario_settings(path, ego=ego, options=given, config=config, without=kinds)
    return load_settings(config, given, kinds)
