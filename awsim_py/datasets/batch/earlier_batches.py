"""Batch folders of version 0.1.0, whose episodes need not be recorded again."""

import json
from contextlib import suppress
from pathlib import Path

from awsim_py.datasets.batch.episode import MACHINE_FILE
from awsim_py.datasets.batch.naming import Namer
from awsim_py.datasets.recording.bag import SETTINGS_FILE
from awsim_py.scene.settings import WorldSettings
from awsim_py.settings.load import load_settings
from awsim_py.settings.root import Settings
from awsim_py.vehicle.settings import CART, VehicleSettings


def named_by_settings_alone(folder: Path) -> dict[str, str]:
    """Episodes from before inputs had digests, by today's names, if no input has changed since."""
    found, namer = dict[str, str](), Namer()
    for machine in folder.glob(f"*/{MACHINE_FILE}"):
        with suppress(OSError, ValueError):
            if "inputs" not in json.loads(machine.read_bytes()):
                config = machine.with_name(SETTINGS_FILE)
                settings, began = load_settings(config), config.stat().st_mtime
                if all(Path(path).stat().st_ctime < began for path in namer.inputs(settings)):
                    names = map(namer.name, _as_planned(settings))
                    found |= dict.fromkeys(names, machine.parent.name)
    return found


def _as_planned(recorded: Settings) -> list[Settings]:
    """A recording's settings have a vehicle and a world's version where the plan may give none."""
    worlds = [
        recorded.world,
        recorded.world.model_copy(update={"version": WorldSettings().version}),
    ]
    egos = [recorded.ego]
    if recorded.ego.vehicle in (VehicleSettings(), CART):
        egos.append(recorded.ego.model_copy(update={"vehicle": None}))
    return [
        recorded.model_copy(update={"world": world, "ego": ego}) for world in worlds for ego in egos
    ]
