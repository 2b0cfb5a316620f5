"""The arguments of `map info` and `map export`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from awsim_py.cli import options

app = typer.Typer(help="Work with maps.", no_args_is_help=True, rich_markup_mode=None)


class _Side(Enum):
    LEFT = "left"
    RIGHT = "right"


@app.command()
def info(
    path: Annotated[
        Path | None,
        Argument(
            help="An Autoware map folder, an .osm file (Lanelet2 or plain OpenStreetMap) or an "
            ".xodr file (OpenDRIVE). Default: the built-in town."
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    picture: Annotated[
        Path | None,
        Option(metavar="FILE.png", help="Draw the lanes, directions, signals and ids."),
    ] = None,
    driving_side: Annotated[
        _Side | None, Option(help="As the setting traffic.driving_side. Default: the map's own.")
    ] = None,
) -> None:
    """Report what was read from a map, what was ignored and what was repaired."""
    from awsim_py.cli.map_info import print_map_info

    print_map_info(path, as_json, picture, driving_side.value if driving_side else None)


@app.command("export")
@options.with_settings
def export_map(
    context: typer.Context,
    *,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new folder. Default: one in the cache, which is printed."),
    ] = None,
    tiles: Annotated[
        bool, Option("--tiles", help="The point cloud as 20 m tiles with metadata.")
    ] = False,
) -> None:
    """Write the map folder that Autoware needs for the simulated world."""
    from awsim_py.cli.map_export import export_map_folder

    export_map_folder(options.settings_from(context.params), out, tiles)
