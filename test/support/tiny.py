"""Settings for the smallest drive that can be recorded: a parked car on 60 m of bare road."""

import json
import shutil

from harness import awsim_py
from networks import roads

from awsim_py.core.schema import merged

PARKED = {
    "map": "road.osm",
    "kit": "none",
    "duration": 0.2,
    "noise": False,
    "traffic": {"npcs": 0, "pedestrians": 0},
    "ego": {"driver": "commands", "start": [10, 0, 0]},
    "world": {"buildings": False, "trees": False, "furniture": False},
}


def road_in(folder):
    return shutil.copy(roads([(0, 0), (60, 0)]), folder / "road.osm")


def parked(folder, **changes):
    """The path of such a settings file."""
    road_in(folder)
    (folder / "parked.yaml").write_text(json.dumps(merged(PARKED, changes)))
    return folder / "parked.yaml"


def done(*arguments):
    """The messages of a command that must succeed."""
    result = awsim_py(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stderr
