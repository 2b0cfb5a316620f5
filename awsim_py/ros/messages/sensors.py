"""A sensor as a stream: its topics, and its readings as messages."""

from collections.abc import Mapping
from copy import copy
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import PointCloud2

from awsim_py.core.errors import SetupError
from awsim_py.core.schema import Frozen, TopicName, validate
from awsim_py.ros.messages.columns import CloudWriter, ColumnWriter
from awsim_py.ros.messages.common import header
from awsim_py.ros.messages.fields import fill, message_type
from awsim_py.ros.streams import Message, Outputs, Stream, Topic
from awsim_py.sensors.base import Sensor
from awsim_py.sensors.publication import Converter, Publication


class _Named(Frozen):
    topic: TopicName


def sensor_stream(sensor: Sensor[Any, Any]) -> Stream:
    timing = sensor.threads, sensor.span_ticks, sensor.lag_ticks
    return Stream(sensor.site.name, sensor.fires, _outputs(sensor), sensor.measure, *timing)


def _outputs(sensor: Sensor[Any, Any]) -> Outputs:
    messages = sensor.messages()
    if isinstance(messages, Converter):
        module = import_module(f"{__package__}.{messages.module}")
        return dict(getattr(module, messages.function)(sensor))
    if not isinstance(messages, list | tuple) or not all(
        isinstance(each, Publication) for each in messages
    ):
        raise _blame(sensor, "its messages() should return a list of Publication.")
    outputs: Outputs = {}
    for publication in messages:
        if any(topic.name == publication.topic for topic in outputs):
            raise _blame(sensor, f"it publishes {publication.topic} twice. Rename one.")
        outputs |= _published(sensor, publication)
    return outputs


def _published(sensor: Sensor[Any, Any], publication: Publication[Any]) -> Outputs:
    name = publication.topic
    try:
        validate(_Named, {"topic": name})
        kind = message_type(publication.type)
    except ValueError as error:
        raise _blame(sensor, str(error)) from None
    known, frame_id = kind.get_fields_and_field_types(), sensor.settings.frame_id
    lists = {field for field in known if known[field].startswith("sequence<")}
    writer = cache(partial(ColumnWriter, kind, frame_id))
    cloud_writer = cache(partial(CloudWriter, frame_id))

    def message_of(fields: Any, stamp: Time) -> Message:
        if kind is PointCloud2 and isinstance(fields, np.ndarray):
            return cloud_writer(fields.dtype).write(stamp, fields)
        if isinstance(fields, Mapping) and len(fields) == 1:
            ((field, value),) = fields.items()
            if field in lists and isinstance(value, Mapping) and value:
                return writer(field, tuple(value)).write(stamp, value)
        message = kind()
        if known.get("header") == "std_msgs/Header":
            message.header = header(copy(stamp), frame_id)
        elif known.get("stamp") == "builtin_interfaces/Time":
            message.stamp = copy(stamp)
        return fill(message, fields)

    def convert(reading: Any, stamp: Time) -> Message:
        if (fields := publication.fields(reading)) is None:
            return None
        try:
            return message_of(fields, stamp)
        except ValueError as error:
            raise _blame(sensor, f"{name}: {error}") from None

    qos = publication.depth, publication.reliable
    return {Topic(name, kind, *qos, is_event=publication.is_event): convert}


def _blame(sensor: Sensor[Any, Any], fault: str) -> SetupError:
    return SetupError(f"sensors.{sensor.site.name}: the plugin '{sensor.settings.kind}': {fault}")
