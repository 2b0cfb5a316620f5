"""A ROS camera calibration file, as `camera_calibration` writes it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from awsim_py.errors import InputError
from awsim_py.scene.render.lens import Lens
from awsim_py.schema import Foreign, read_yaml_mapping, validate

LARGEST_SIDE = 8192


class _Matrix(Foreign):
    data: list[float]


class CameraInfo(Foreign):
    image_width: Annotated[int, Field(ge=1, le=LARGEST_SIDE)]
    image_height: Annotated[int, Field(ge=1, le=LARGEST_SIDE)]
    camera_matrix: _Matrix
    distortion_model: Literal["plumb_bob"] = "plumb_bob"
    distortion_coefficients: _Matrix = _Matrix(data=[0.0] * 5)
    rectification_matrix: _Matrix | None = None
    projection_matrix: _Matrix | None = None

    @property
    def lens(self) -> Lens:
        fx, _, cx, _, fy, cy, *_ = self.camera_matrix.data
        k1, k2, p1, p2, k3 = [*self.distortion_coefficients.data, 0.0][:5]
        return Lens(self.image_width, self.image_height, fx, fy, cx, cy, (k1, k2, p1, p2, k3))


def read_camera_info(path: Path) -> CameraInfo:
    info = validate(CameraInfo, read_yaml_mapping(path), str(path))
    for name, sizes in [
        ("camera_matrix", (9,)),
        ("distortion_coefficients", (5, 4)),
        ("rectification_matrix", (9,)),
        ("projection_matrix", (12,)),
    ]:
        if (matrix := getattr(info, name)) and len(matrix.data) not in sizes:
            raise InputError(
                f"{path}: {name} has {len(matrix.data)} numbers. It should have {sizes[0]}."
            )
    if min(info.lens.fx, info.lens.fy) <= 0 or info.camera_matrix.data[1]:
        raise InputError(f"{path}: camera_matrix should have positive focal lengths and no skew.")
    return info
