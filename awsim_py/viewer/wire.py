"""The two forms of a message to the page, which `page/link.js` reads."""

import io
import json
import struct
from typing import Any

import numpy as np
from PIL import Image

from awsim_py.core.arrays import Ints

_JPEG_QUALITY = 82


def as_text(kind: str, values: dict[str, Any]) -> str:
    """The simulation's numbers and flags may be NumPy's."""
    return json.dumps({"type": kind} | values, default=np.generic.item)


def with_picture(kind: str, values: dict[str, Any], pixels: Ints) -> bytes:
    """The length of the text, that text, and a JPEG of (height, width, 3) BGR."""
    header, file = as_text(kind, values).encode(), io.BytesIO()
    file.write(struct.pack("<I", len(header)) + header)
    image = Image.frombytes("RGB", pixels.shape[1::-1], pixels.tobytes(), "raw", "BGR")
    image.save(file, "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue()
