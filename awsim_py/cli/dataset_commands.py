"""The arguments of `export`, `recover` and `batch`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(rich_markup_mode=None)


@app.command()
def export(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE...", help="Folders of recordings or of batches.")
    ],
    layout: Annotated[
        str,
        Option("--format", metavar="NAME", help="nuscenes, kitti, t4, coco, pcap, or a plugin's."),
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="A new folder, or an interrupted export's to go on.")
    ],
    split: Annotated[
        str | None,
        Option(metavar="SHARES", help="How to share out the episodes, such as train=80,val=20."),
    ] = None,
    split_seed: Annotated[int, Option(metavar="N", help="Another gives other splits.")] = 0,
    hold_out: Annotated[
        list[str] | None,
        Option(metavar="[SPLIT=]MAP", help="Make val, or SPLIT, of this map alone. Repeatable."),
    ] = None,
    keep_splits: Annotated[
        Path | None, Option(metavar="DIR", help="An earlier dataset, whose episodes keep theirs.")
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, help="Episodes at once. Default: one a core.")
    ] = None,
) -> None:
    """Turn recordings into one labelled dataset."""
    from awsim_py.cli.datasets import export_dataset, splitter_of

    splitter = splitter_of(split, split_seed, hold_out or (), keep_splits)
    export_dataset(sources, layout, out, splitter, workers)


@app.command()
def recover(bag: Annotated[Path, Argument(help="The folder of a recording.")]) -> None:
    """Make a whole bag of a recording that was killed, or ran out of disk."""
    from awsim_py.cli.datasets import recover_bag

    recover_bag(bag)


@app.command()
def batch(
    plan: Annotated[Path, Argument(help="A YAML file: see docs/batches.md.")],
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
