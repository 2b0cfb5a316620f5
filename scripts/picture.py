"""Saves a recording's last camera frame: picture.py BAG OUT.jpg."""

import sys
from collections import deque
from pathlib import Path

from PIL import Image
from rosbags.highlevel import AnyReader

bag, out = sys.argv[1:]
with AnyReader([Path(bag)]) as reader:
    cameras = [link for link in reader.connections if link.msgtype == "sensor_msgs/msg/Image"]
    link, _, data = deque(reader.messages(cameras), maxlen=1)[0]
    image = reader.deserialize(data, link.msgtype)
rgb = image.data.reshape(image.height, image.width, 3)[:, :, ::-1].copy()
Image.fromarray(rgb).save(out, quality=88)
