"""The arguments of `scenario`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from awsim_py.cli import options

app = typer.Typer(rich_markup_mode=None)


class Ego(str, Enum):
    SCENARIO = "scenario"
    AUTOPILOT = "autopilot"
    COMMANDS = "commands"


@app.command()
def scenario(
    context: typer.Context,
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="OpenSCENARIO XML, its distributions, TIER IV's YAML, our own YAML, or folders.",
        ),
    ],
    *,
    map_path: Annotated[
        Path | None, Option("--map", help="Default: the one that each file names.")
    ] = None,
    params: Annotated[
        list[str] | None,
        Option(
            "--param",
            metavar="NAME=VALUE",
            help="A parameter or a setting. a,b,c and low:high:step make variants. Repeatable.",
        ),
    ] = None,
    packages: Annotated[
        list[str] | None,
        Option("--package", metavar="NAME=DIR", help="Where a ROS package is. Repeatable."),
    ] = None,
    ego: Annotated[
        Ego | None,
        Option(
            case_sensitive=False,
            help="Who drives. Default: the scenario if it has actions for the ego, as OpenSCENARIO "
            "XML does, or else the autopilot.",
        ),
    ] = None,
    autoware: Annotated[
        bool, Option("--autoware", help="Autoware drives, and the scenario waits for it.")
    ] = False,
    duration: Annotated[
        str | None,
        Option(metavar="S", help="A run that has not ended by then fails. Default: 1800."),
    ] = None,
    trace: Annotated[
        Path | None, Option(metavar="CSV", help="Write where every entity was.")
    ] = None,
    junit: Annotated[
        Path | None, Option(metavar="XML", help="Write a test case for each variant.")
    ] = None,
    report: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write results.csv and index.html, or go on with that sweep."),
    ] = None,
    record: Annotated[
        Path | None, Option(metavar="DIR", help="Record a bag, with the kit's sensors.")
    ] = None,
    viewer: Annotated[bool, Option("--viewer", help="Serve the cockpit to a browser.")] = False,
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Variants at once. Default: one a core.")
    ] = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on this Ray cluster, from one of its nodes."),
    ] = None,
    find_boundary: Annotated[
        str | None,
        Option(metavar="NAME", help="Find the value of this parameter where the verdict changes."),
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Run and write nothing, and list what would be refused.")
    ] = False,
    kit: options.Kit = None,
    assignments: options.Set = None,
) -> None:
    """Run scenarios and their variants, and judge them."""
    from awsim_py.cli.sweeps import Request, run_scenarios
    from awsim_py.sweeps.options import Setup

    named = {"map": map_path, "kit": kit, "duration": duration, "autoware": autoware or None}
    setup = Setup.parse(assignments or (), named, packages or (), ego.value if ego else None)
    request = Request(
        files=files,
        params=params or [],
        searched=find_boundary,
        only_checks=check,
        trace=trace,
        junit=junit,
        report=report,
        bag=record,
        has_viewer=viewer,
        workers=workers,
        ray_address=ray,
        ros_arguments=context.obj,
    )
    raise typer.Exit(run_scenarios(request, setup))
