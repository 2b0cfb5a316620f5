"""A camera's topics."""

import struct
from collections.abc import Callable
from functools import cache, partial

from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from awsim_py.ros.messages.cdr_template import CdrTemplate
from awsim_py.ros.messages.common import header, label_outputs, with_data
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.camera import Camera, Frame, Output

_IMAGES: dict[Output, tuple[str, str]] = {
    "rgb": ("image_raw", "bgr8"),
    "depth": ("depth", "32FC1"),
    "semantic": ("semantic", "mono8"),
    "instance": ("instance", "32SC1"),
}
"""Each output's topic and encoding."""


def camera_outputs(sensor: Camera) -> Outputs:
    lens, settings = sensor.lens, sensor.settings

    @cache
    def head(output: Output, step: int) -> Callable[[Time], bytes]:
        blank = Image(
            header=header(Time(), settings.frame_id),
            height=lens.height,
            width=lens.width,
            encoding=_IMAGES[output][1],
            step=step,
        )
        template = CdrTemplate(blank)
        pack, data_at = template.packer(), template.leaves[-1].start
        return lambda stamp: pack(stamp)[:data_at] + struct.pack("I", step * lens.height)

    def image(output: Output, frame: Frame, stamp: Time) -> Message:
        """Serialised here, since a message object would copy the pixels three times."""
        pixels = frame[output]
        return b"".join([head(output, pixels[0].nbytes)(stamp), pixels.data])

    def compressed(quality: int, frame: Frame, stamp: Time) -> Message:
        message = CompressedImage(
            header=header(stamp, settings.frame_id), format="bgr8; jpeg compressed bgr8"
        )
        return with_data(message, frame.jpeg(quality))

    def info(_frame: Frame, stamp: Time) -> Message:
        return CameraInfo(
            header=header(stamp, settings.frame_id),
            height=lens.height,
            width=lens.width,
            distortion_model=lens.model,
            d=list(lens.distortion),
            k=sensor.intrinsics.ravel().tolist(),
            r=sensor.rectification.ravel().tolist(),
            p=sensor.projection.ravel().tolist(),
        )

    def topic(name: str, message_type: type) -> Topic:
        return Topic(f"{settings.namespace}/{name}", message_type, reliable=False)

    outputs: Outputs = {
        topic(_IMAGES[output][0], Image): partial(image, output) for output in settings.outputs
    }
    if settings.jpeg_quality and "rgb" in settings.outputs:
        outputs[topic("image_raw/compressed", CompressedImage)] = partial(
            compressed, settings.jpeg_quality
        )
    if settings.labels:
        outputs |= label_outputs(sensor.site.name, sensor.labels)
    return outputs | {topic("camera_info", CameraInfo): info}
