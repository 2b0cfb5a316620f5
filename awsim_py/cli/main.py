"""The `awsim_py` command. Each command imports what it needs, so that `--help` is quick."""

import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from awsim_py.cli import dataset_commands, map_commands, options, scenario_command
from awsim_py.cli.console import results
from awsim_py.cli.process import command_line, put_off_collections, split_ros_arguments
from awsim_py.core.errors import InputError

app = typer.Typer(
    help="A ROS 2 driving and sensor simulator for Lanelet2, OpenDRIVE and OpenStreetMap maps.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(scenario_command.app)
app.add_typer(dataset_commands.app)
app.add_typer(map_commands.app, name="map")


@app.command()
@options.with_settings
def run(
    context: typer.Context,
    *,
    autoware: Annotated[bool, Option("--autoware", help="Autoware drives, and owns TF.")] = False,
    stack: options.Autoware = None,
    goal: Annotated[
        str | None,
        Option(metavar="X,Y,YAW_DEG|LANELET|auto", help="Have Autoware drive there, then end."),
    ] = None,
    time_scale: Annotated[
        str | None, Option(metavar="X|max", help="Simulated seconds per second.")
    ] = None,
    processes: Annotated[
        options.Processes,
        Option(
            case_sensitive=False,
            help="many: a process per sensor. external: wait for sensor nodes that others start.",
        ),
    ] = options.Processes.ONE,
    record: Annotated[Path | None, Option(metavar="DIR", help="Record a bag as well.")] = None,
    storage: options.BagStorage = options.Storage.MCAP,
    compress: options.Compress = False,
    network: Annotated[
        bool, Option("--network", help="Let standalone DDS, UDP packets and ZeroMQ leave loopback.")
    ] = False,
    scenario_simulator: Annotated[
        bool,
        Option(
            "--scenario-simulator", help="Serve scenario_simulator_v2, by default on port 5555."
        ),
    ] = False,
    viewer: Annotated[bool, Option(help="Serve the cockpit to a browser.")] = False,
    junit: options.Junit = None,
) -> None:
    """Simulate live on ROS 2 topics. ROS arguments may follow --ros-args."""
    put_off_collections()
    from awsim_py.cli.autoware import with_scenario_goal
    from awsim_py.cli.simulate import run_live
    from awsim_py.datasets.recording.bag import Destination

    bag = Destination(record, storage.value, compress) if record else None
    if scenario_simulator:
        from awsim_py.cli.scenario_simulator import DEFAULTS, serve_scenario_simulator

        assignments = [*DEFAULTS, *(context.params["assignments"] or ())]
        settings = options.settings_from(context.params | {"assignments": assignments})
        serve_scenario_simulator(settings, context.obj, processes, bag, network, viewer)
        return
    settings = options.settings_from(context.params)
    if context.params["scenario"]:
        settings = with_scenario_goal(settings)
    run_live(settings, context.obj, processes.value, bag, network, viewer)


@app.command()
@options.with_settings
def record(
    context: typer.Context,
    *,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the bag.")],
    stack: Annotated[
        options.Stack | None,
        Option(case_sensitive=False, help="For replay into this Autoware: see docs/autoware.md."),
    ] = None,
    storage: options.BagStorage = options.Storage.MCAP,
    compress: options.Compress = False,
    junit: options.Junit = None,
    workers: Annotated[
        int | None,
        Option(
            min=0,
            max=64,
            metavar="N",
            help="Processes that read LiDARs and radars. By default, one for each core, up to 6.",
        ),
    ] = None,
) -> None:
    """Write the same topics into a rosbag2, without DDS, as fast as the machine allows."""
    from awsim_py.cli.simulate import record_drive
    from awsim_py.datasets.recording.bag import Destination

    if context.obj:
        raise InputError(
            "--ros-args: record starts no nodes. Give settings with --set or --config."
        )
    driver = ["ego.driver=autopilot", "ego.wait_s=10"] if stack else []
    given = context.params | {"assignments": [*driver, *(context.params["assignments"] or ())]}
    record_drive(options.settings_from(given), Destination(out, storage.value, compress), workers)


@app.command()
@options.with_settings
def doctor(
    context: typer.Context,
    *,
    autoware: Annotated[bool, Option("--autoware", help="Check as for a run with it.")] = False,
    stack: options.Autoware = None,
    network: Annotated[bool, Option("--network", help="Look beyond loopback.")] = False,
) -> None:
    """Name each fault of this set-up, and its remedy. Other nodes may be running."""
    from awsim_py.cli.doctor import examine

    if not examine(options.settings_from(context.params), network):
        raise typer.Exit(1)


@app.command()
def bench(
    names: Annotated[
        list[str] | None,
        Argument(
            help="lidar, packets, radar, camera, odometry, traffic, scenario, gym, record, "
            "maps, perception, live or memory. Default: all but gym and perception, which takes "
            "well over an hour."
        ),
    ] = None,
    maps: Annotated[
        list[Path] | None,
        Option(
            "--map",
            help="For live and memory, or several for maps and perception. Default: our own.",
        ),
    ] = None,
    file: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Default: bench-TIME.json.")
    ] = None,
) -> None:
    """Measure speed beside peers."""
    from awsim_py.cli.bench import run_benchmarks

    run_benchmarks(names or [], maps or [], file or Path(time.strftime("bench-%Y%m%d-%H%M%S.json")))


@app.command()
@options.with_settings
def sensors(context: typer.Context) -> None:
    """List the sensors that these settings switch on, each with its kind."""
    for name, sensor in options.settings_from(context.params).enabled_sensors.items():
        results.print(name, sensor.kind)


@app.command(hidden=True)
def setup(
    everything: Annotated[
        bool, Option("--everything/--for-run", help="The second is for the default settings.")
    ] = True,
) -> None:
    """Generate the message packages and compile the kernels, so that the first run is quick."""
    from awsim_py.cli.setup_command import fill_cache

    fill_cache(everything)


def main(arguments: list[str]) -> None:
    own, ros_arguments = split_ros_arguments(arguments)
    with command_line():
        app(own, prog_name="awsim_py", obj=ros_arguments)
