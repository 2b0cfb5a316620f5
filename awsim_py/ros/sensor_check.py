"""Tells the author of a sensor what is wrong with it."""

import logging
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import Any

import numpy as np

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.schema import dump_yaml, parse_yaml, validate
from awsim_py.core.snapshot import Past
from awsim_py.ros import bootstrap
from awsim_py.sensors.base import Sensor, SensorSettings
from awsim_py.sensors.kinds import SENSOR_KINDS
from awsim_py.settings.load import load_settings
from awsim_py.settings.root import Settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

_NAME = "checked"
_READINGS = 3

logger = logging.getLogger(__name__)


def check_sensor(
    settings: SensorSettings | type[SensorSettings], options: Mapping[str, Any] | None = None
) -> None:
    """Try a sensor on a short drive, and raise an InputError with a line for each fault.

    `options` are other settings of that drive by dotted key, such as `map` or `frames`.
    """
    model = settings if isinstance(settings, type) else type(settings)
    if not issubclass(model, SensorSettings):
        raise InputError(f"{model.__name__} should be a subclass of SensorSettings.")
    if isinstance(settings, type):
        settings = validate(model, {}, f"{model.__name__} should have a default for each setting")
    run = load_settings(options=options).model_copy(update={"sensors": {_NAME: settings}})
    faults = [*_entry_point_faults(settings), *_yaml_faults(settings), *_drive_faults(run)]
    if faults:
        raise InputError("\n".join(f"{model.__name__}: {fault}" for fault in faults))


def _entry_point_faults(settings: SensorSettings) -> Iterator[str]:
    kind, model = settings.kind, type(settings)
    remedy = (
        f'Put {kind} = "{model.__module__}:{model.__name__}" in the group {SENSOR_KINDS.group}, '
        "and install the package again."
    )
    try:
        if kind not in SENSOR_KINDS:
            yield f"its kind is '{kind}', but no entry point has that name. {remedy}"
        elif (other := SENSOR_KINDS[kind]) is not model:
            yield f"the kind '{kind}' belongs to {other.__module__}. Choose another."
    except SetupError as error:
        yield str(error)


def _yaml_faults(settings: SensorSettings) -> Iterator[str]:
    """That is how they reach a node in another process, and a replay."""
    try:
        text = dump_yaml(settings.model_dump(mode="json", warnings=False))
        if validate(type(settings), parse_yaml(text, _NAME)) != settings:
            yield "its settings change when they are written as YAML and read back."
    except ValueError as error:
        yield f"its settings cannot be written as YAML and read back: {error}"


def _drive_faults(run: Settings) -> Iterator[str]:
    world = load_world(run)

    def build(**changes: Any) -> Sensor[Any, Any]:
        return run.model_copy(update={"noise": True} | changes).build_sensor(_NAME, world)

    sensor: object = build()
    if not isinstance(sensor, Sensor):
        yield "its build() should return a Sensor."
        return
    simulation = Simulation(run, world)
    drive = [simulation.step() for _ in range(sensor.span_ticks + _READINGS)]
    pasts: list[Past] = [drive[start : start + sensor.span_ticks + 1] for start in range(_READINGS)]
    yield from _repetition_faults(build, pasts, run.seed)
    yield from _message_faults(sensor, pasts)


def _repetition_faults(
    build: Callable[..., Sensor[Any, Any]], pasts: list[Past], seed: int
) -> Iterator[str]:
    def last(sensor: Sensor[Any, Any], pasts: list[Past]) -> dict[str, Any]:
        return [sensor.arrays(sensor.read(past)) for past in pasts][-1]

    alone = last(build(), pasts[-1:])
    if not _equal(alone, last(build(), pasts[-1:])):
        yield "its reading does not repeat with the same seed. Draw noise from site.random()."
        return
    if not _equal(alone, last(build(), pasts)):
        yield (
            "its reading depends on earlier ones, which a live run skips while nobody listens. "
            "Keep no state in read(), and set span_ticks to look back."
        )
    if not _equal(*(last(build(noise=False, seed=seed + more), pasts[-1:]) for more in (0, 1))):
        yield "its reading is still random with noise: false. Add noise only if site.noise."


def _equal(first: Any, second: Any) -> bool:
    try:
        np.testing.assert_equal(_plain(first), _plain(second))
    except AssertionError:
        return False
    return True


def _plain(value: Any) -> Any:
    """Objects as their fields, since == is ambiguous for one that holds arrays."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return (
        _plain(vars(value)) if hasattr(value, "__dict__") and not isinstance(value, Enum) else value
    )


def _message_faults(sensor: Sensor[Any, Any], pasts: list[Past]) -> Iterator[str]:
    try:
        bootstrap.prepare()
    except SetupError as error:
        logger.warning("Its messages were not checked: %s", error)
        return
    from awsim_py.ros.messages.sensors import sensor_stream  # noqa: PLC0415
    from awsim_py.ros.pipeline import warm_up  # noqa: PLC0415

    try:
        # A run warms a sensor up in just this way, on one snapshot.
        warm_up([sensor_stream(sensor)], pasts[-1][-1])
    except SetupError as error:
        yield str(error).rpartition(f"'{sensor.settings.kind}': ")[2]
