"""Runs `awsim_py scenario` in the test's own process, and reads its tables."""

import csv

from awsim_py.cli.main import app

CLOSING = ("--param=EgoSpeed=20", "--param=Seconds=2")
"""In `write_two_cars`, the ego then gains 20 m on the car ahead before the end."""


def scenario(*arguments):
    """Returns the exit status. Bad options raise their InputError."""
    return app(["scenario", "--workers=1", *map(str, arguments)], obj=[], standalone_mode=False)


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return [float(row[name]) for row in rows]
