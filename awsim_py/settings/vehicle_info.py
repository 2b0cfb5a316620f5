"""The ego's size from Autoware's description of a vehicle."""

from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.core.schema import in_lower_case, read_yaml_mapping, refuse_misspelling, validate
from awsim_py.vehicle.settings import VehicleSettings


def read_vehicle_info(path: Path) -> dict[str, Any]:
    """The keys of `ego.vehicle` that Autoware's `vehicle_info.param.yaml` has."""
    values = read_yaml_mapping(path)
    while len(values) == 1 and isinstance(inner := next(iter(values.values())), dict):
        values = inner
    ours = {name: name for name in VehicleSettings.model_fields}
    ours["max_steer_angle"] = ours.pop("max_steer_angle_rad")
    values = in_lower_case(values.items(), f"{path}: ")
    refuse_misspelling(values, ours, f"{path}: ")
    if "wheel_base" not in values:
        raise InputError(f"{path}: has no wheel_base under ros__parameters. Add it.")
    known = {ours[key]: value for key, value in values.items() if key in ours}
    validate(VehicleSettings, known, str(path))
    return known
