"""The arguments of `export`, `recover` and `batch`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(rich_markup_mode=None)


@app.command()
def export(
    bag: Annotated[Path, Argument(help="The folder of a recording.")],
    layout: Annotated[
        str, Option("--format", metavar="NAME", help="nuscenes, kitti, or a plugin's.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the dataset.")],
) -> None:
    """Turn a recording into a labelled dataset."""
    from awsim_py.cli.datasets import export_dataset

    export_dataset(bag, layout, out)


@app.command()
def recover(bag: Annotated[Path, Argument(help="The folder of a recording.")]) -> None:
    """Make a whole bag of a recording that was killed, or ran out of disk."""
    from awsim_py.cli.datasets import recover_bag

    recover_bag(bag)


@app.command()
def batch(
    plan: Annotated[Path, Argument(help="A YAML file: see docs/datasets.md.")],
    out: Annotated[
        Path, Option(metavar="DIR", help="A new folder, or an earlier batch's to go on.")
    ],
    workers: Annotated[
        int | None, Option(min=1, help="Episodes at once. Default: one a core.")
    ] = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on this Ray cluster, from one of its nodes."),
    ] = None,
) -> None:
    """Record every episode of a plan."""
    from awsim_py.cli.datasets import run_batch

    run_batch(plan, out, workers, ray)
