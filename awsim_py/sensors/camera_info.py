"""A camera's calibration, as ROS, OpenCV or Kalibr writes it."""

import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.schema import Foreign, hint, in_lower_case, parse_yaml, read_bytes, validate
from awsim_py.scene.render.lens import COEFFICIENTS, Lens, Model

LARGEST_SIDE = 8192

_OTHER_NAMES = {
    "image_width": "width",
    "image_height": "height",
    "resolution": "image_?size",
    "camera_matrix": "k|mtx|camera_?mat(rix)?|intrinsic_?matrix",
    "distortion_model": "dist_?model",
    "distortion_coefficients": "d|dist(ortion)?(_?coef(f?s?|ficients))?",
    "rectification_matrix": "r",
    "projection_matrix": "p",
}
"""OpenCV leaves the names to each program, and a printed CameraInfo message has its own."""
_MODELS: dict[str, Model] = {model: model for model in COEFFICIENTS} | {
    "radtan": "plumb_bob",
    "none": "plumb_bob",
    "equi": "equidistant",
    "fisheye": "equidistant",
    "kannala_brandt": "equidistant",
}
_NOT_YAML = re.compile(rb"%YAML:1\.\d|!!opencv-matrix|(?<=\n)---\s*\Z")
"""OpenCV's own directive and tag, and the line that `ros2 topic echo` ends a message with."""


class Calibration(NamedTuple):
    lens: Lens
    rectification: list[list[float]]
    """(3, 3) R."""
    projection: list[list[float]]
    """(3, 4) P."""
    notes: list[str]
    """What the file left open, and how it was taken."""


def _numbers(matrix: Any) -> Any:
    """Of a mapping with `data`, a list of rows or a flat list."""
    if isinstance(matrix, dict):
        matrix = in_lower_case(matrix.items(), "").get("data", matrix)
    if isinstance(matrix, list) and all(isinstance(row, list) for row in matrix):
        return [number for row in matrix for number in row]
    return matrix


_Matrix = Annotated[list[float], BeforeValidator(_numbers)]
_Side = Annotated[int, Field(ge=1, le=LARGEST_SIDE)]


class _File(Foreign):
    image_width: _Side | None = None
    image_height: _Side | None = None
    resolution: Annotated[tuple[_Side, _Side], BeforeValidator(_numbers)] | None = None
    camera_matrix: _Matrix | None = None
    intrinsics: _Matrix | None = None
    """Kalibr's fx, fy, cx and cy."""
    camera_model: str = "pinhole"
    distortion_model: str | None = None
    fisheye_model: bool | None = None
    """As OpenCV's calibration tutorial writes it."""
    distortion_coefficients: _Matrix | None = None
    rectification_matrix: _Matrix | None = None
    projection_matrix: _Matrix | None = None


def read_camera_info(path: Path, camera: str | None = None) -> Calibration:
    """`camera` chooses among those of a Kalibr camchain."""
    text = _NOT_YAML.sub(lambda found: b"#" * found[0].startswith(b"%"), read_bytes(path))
    values = parse_yaml(text, str(path))
    if not isinstance(values, dict):
        raise InputError(
            f"{path}: is no camera calibration. Give ROS's, OpenCV's or Kalibr's YAML."
        )
    notes: list[str] = []
    try:
        values = _with_usual_names(_one_camera(in_lower_case(values.items(), ""), camera, notes))
        file = validate(_File, values)
        unread = [key for key in values if "dist" in key and key not in _File.model_fields]
        if unread and file.distortion_coefficients is None:
            raise InputError(f"{unread[0]}: unknown key. Give a list as distortion_coefficients.")
        lens = _lens(file, notes)
        rectification = _shaped(file.rectification_matrix, "rectification_matrix", np.eye(3))
        projection = _shaped(
            file.projection_matrix, "projection_matrix", lens.matrix @ np.eye(3, 4)
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Calibration(lens, rectification.tolist(), projection.tolist(), notes)


def _one_camera(values: dict[str, Any], camera: str | None, notes: list[str]) -> dict[str, Any]:
    chain = [
        key for key in values if re.fullmatch(r"cam\d+", key) and isinstance(values[key], dict)
    ]
    if camera and camera.lower() not in chain:
        remedy = hint(camera, chain) if chain else "It is no camchain, so unset calibration_camera."
        raise InputError(f"has no camera '{camera}'. {remedy}")
    if not chain:
        return values
    name = (camera or min(chain)).lower()
    if len(chain) > 1 and not camera:
        notes.append(f"it has {', '.join(chain)}. {name} is used; calibration_camera chooses.")
    return in_lower_case(values[name].items(), f"{name}.")


def _with_usual_names(values: dict[str, Any]) -> dict[str, Any]:
    for name, others in _OTHER_NAMES.items():
        found = [key for key in values if re.fullmatch(others, key)]
        if name in values and name != "distortion_coefficients":
            continue  # The other is something else, such as a board's width.
        if any(_numbers(values[key]) != _numbers(values[found[0]]) for key in found):
            raise InputError(f"{' and '.join(found)} say different things. Keep one.")
        if found:
            rest = {key: value for key, value in values.items() if key not in found}
            values = rest | {name: values[found[0]]}
    return values


def _lens(file: _File, notes: list[str]) -> Lens:
    if file.camera_model.lower() != "pinhole" and file.intrinsics:
        raise InputError(
            f"camera_model: '{file.camera_model}' has no form in CameraInfo. Calibrate as "
            "pinhole-radtan or pinhole-equi."
        )
    width, height = file.resolution or (None, None)
    width, height = file.image_width or width, file.image_height or height
    if not (width and height):
        raise InputError("the picture's size is missing. Add image_width and image_height.")
    if file.camera_matrix:
        matrix = _shaped(file.camera_matrix, "camera_matrix", np.eye(3))
        fx, skew, cx, _, fy, cy = matrix[:2].ravel().tolist()
        if matrix[1, 0] or matrix[2].tolist() != [0, 0, 1]:
            raise InputError("camera_matrix should be [fx, skew, cx, 0, fy, cy, 0, 0, 1].")
    elif file.intrinsics:
        (fx, fy, cx, cy), skew = _shaped(file.intrinsics, "intrinsics", np.zeros(4)).tolist(), 0.0
    else:
        raise InputError("camera_matrix: this key is missing. Add it, or Kalibr's intrinsics.")
    if min(fx, fy) <= 0:
        raise InputError("the focal lengths should be positive.")
    return Lens(width, height, fx, fy, cx, cy, *_distortion(file, notes), skew)


def _distortion(file: _File, notes: list[str]) -> tuple[tuple[float, ...], Model]:
    given = file.distortion_coefficients or []
    # Some releases of ROS's calibrator write the model as camera_model.
    stated = file.distortion_model or _MODELS.get(file.camera_model.lower())
    name = (stated or ("fisheye" if file.fisheye_model else "plumb_bob")).lower()
    if name not in _MODELS:
        raise InputError(
            f"distortion_model: '{name}' is not supported. {hint(name, [*COEFFICIENTS])}"
        )
    model, used = _MODELS[name], len(np.trim_zeros(given, "b"))
    if len(given) == 4 and used and not stated and file.fisheye_model is None:
        notes.append(
            "its four coefficients are taken as plumb_bob's. For a fisheye, add "
            "'distortion_model: equidistant'."
        )
    # OpenCV tells these two models apart only by the number of coefficients.
    if model == "plumb_bob" and used > COEFFICIENTS[model]:
        model = "rational_polynomial"
    count = COEFFICIENTS[model]
    if len(given) not in (0, 4, 5, 8, 12, 14):
        raise InputError(
            f"distortion_coefficients has {len(given)} numbers. {name} has "
            f"{COEFFICIENTS[_MODELS[name]]}."
        )
    if used > count:
        raise InputError(
            f"distortion_coefficients: {model} has {count}, and the rest should be 0. Calibrate "
            "without thin-prism and tilt terms."
        )
    return (*given, *[0.0] * count)[:count], model


def _shaped(numbers: list[float] | None, key: str, default: Floats) -> Floats:
    """A driver leaves a matrix that it does not know at zero."""
    if numbers and len(numbers) != default.size:
        raise InputError(f"{key} has {len(numbers)} numbers. It should have {default.size}.")
    return np.reshape(numbers, default.shape) if numbers and any(numbers) else default
