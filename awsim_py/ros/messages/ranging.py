"""The topics of LiDARs and laser scanners."""

import array
from functools import cache, partial

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import LaserScan, PointCloud2
from visualization_msgs.msg import MarkerArray

from awsim_py.core.clock import NANOSECONDS
from awsim_py.ros.messages.columns import CloudWriter, ColumnWriter
from awsim_py.ros.messages.common import header, label_outputs
from awsim_py.ros.messages.fields import element_type, message_type
from awsim_py.ros.messages.markers import ray_markers
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.annotations import LABELS_NAMESPACE, scan_labels
from awsim_py.sensors.laser_scan import LaserScanner, LaserScanReading
from awsim_py.sensors.lidar.layouts import Layout, Scan
from awsim_py.sensors.lidar.packets.formats import Format
from awsim_py.sensors.lidar.sensor import Lidar, LidarSettings


def lidar_outputs(sensor: Lidar) -> Outputs:
    settings = sensor.settings
    writer = cache(partial(CloudWriter, settings.frame_id, may_have_nan=False))

    def cloud(layout: Layout | None, scan: Scan, stamp: Time) -> Message:
        points = scan.packed(layout) if layout else scan.tags
        return writer(points.dtype).write(stamp, points)

    layouts: list[tuple[str | None, Layout]] = [
        (settings.topic, settings.layout),
        (settings.pcl24_topic, "pcl24"),
        (settings.labelled_topic, "labelled"),
    ]
    outputs: Outputs = {
        Topic(name, PointCloud2, depth=5, reliable=False): partial(cloud, layout)
        for name, layout in layouts
        if name
    }
    if sensor.encoder:
        outputs |= _packet_outputs(settings, sensor.encoder.device.format)
    if settings.labels:
        site = sensor.site
        tags = Topic(f"{LABELS_NAMESPACE}/{site.name}/points", PointCloud2, depth=5, reliable=False)
        outputs[tags] = partial(cloud, None)
        outputs |= label_outputs(
            site.name, lambda scan: scan_labels(site, scan.knots, scan.tags["instance_id"])
        )
    return outputs


def _packet_outputs(settings: LidarSettings, format: Format) -> Outputs:
    kind, size = message_type(format.message), format.layout.itemsize
    blank = element_type(kind.get_fields_and_field_types()["packets"])()
    # Hesai's message has room for any model's packet, and says how much of it is used.
    room, sizes = len(blank.data), {"size": size} if hasattr(blank, "size") else {}
    paths = ["stamp.sec", "stamp.nanosec", "data", *sizes]
    writer = ColumnWriter(kind, settings.frame_id, "packets", paths)

    def packets(scan: Scan, stamp: Time) -> Message:
        assert scan.packets
        data, (sec, nanosec) = scan.packets.data, np.divmod(scan.packets.times_ns, NANOSECONDS)
        if room > size:
            data = np.hstack([data, np.zeros((len(data), room - size), np.uint8)])
        columns = {"stamp.sec": sec, "stamp.nanosec": nanosec, "data": data}
        return writer.write(stamp, columns | sizes)

    return {Topic(settings.scan_topic(format), kind, depth=5, reliable=False): packets}


def laser_scan_outputs(sensor: LaserScanner) -> Outputs:
    settings, angles = sensor.settings, sensor.angles.tolist()

    def scan(reading: LaserScanReading, stamp: Time) -> Message:
        message = LaserScan(
            header=header(stamp, settings.frame_id),
            angle_min=angles[0],
            angle_max=angles[-1],
            angle_increment=(angles[-1] - angles[0]) / max(len(angles) - 1, 1),
            scan_time=sensor.site.gate.period_s,
            range_min=settings.min_range_m,
            range_max=settings.max_range_m,
        )
        message.ranges = array.array("f", reading.ranges.tobytes())
        message.intensities = array.array("f", reading.intensities.tobytes())
        return message

    def rays(reading: LaserScanReading, stamp: Time) -> Message:
        lengths = np.clip(reading.ranges, 0, settings.max_range_m)
        return ray_markers(reading.pose, sensor.directions * lengths[:, None], stamp)

    outputs: Outputs = {Topic(settings.topic, LaserScan, depth=5): scan}
    if settings.marker_topic:
        outputs[Topic(settings.marker_topic, MarkerArray)] = rays
    return outputs
