"""A sensor's readings as observations, which must be finite and always have the same shape."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from awsim_py.core.errors import InputError

MOST_POINTS = {"lidar": 32_768, "radar": 512}
"""By the kind of a sensor whose readings vary in length."""
_NO_RETURN, _LARGEST = 1e4, 1e9
_FOR_DRIVERS = ("packets", "packet_times_ns")
"""They have no row for each point, and would be padded to hundreds of times their size."""


class Readings:
    def __init__(self, name: str, first: Mapping[str, Any], points: int | None) -> None:
        """`first` is any reading. With `points`, each array is padded or thinned to that length."""
        self._name, self._points = name, points
        self._boxes = {key: _box(array) for key, array in self._arrays(first).items()}
        if not self._boxes:
            raise InputError(f"observation: the sensor '{name}' reads no numbers. Choose another.")
        self.space = spaces.Dict(dict(self._boxes))

    def observation(self, reading: Mapping[str, Any]) -> dict[str, Any]:
        arrays, observed = self._arrays(reading), {}
        for key, box in self._boxes.items():
            array = arrays[key] if key in arrays else np.zeros(box.shape)
            if array.shape != box.shape:
                raise InputError(
                    f"observation: {key} of the sensor '{self._name}' varies in length. Give that "
                    "sensor a number in `points`."
                )
            if array.dtype.kind == "f":
                array = np.nan_to_num(array, posinf=_NO_RETURN, neginf=-_NO_RETURN)
                array = array.clip(-_LARGEST, _LARGEST)
            observed[key] = np.array(array, box.dtype, order="C")
        return observed

    def _arrays(self, reading: Mapping[str, Any]) -> dict[str, Any]:
        arrays = {
            key: np.asarray(value) for key, value in reading.items() if key not in _FOR_DRIVERS
        }
        arrays = {key: array for key, array in arrays.items() if array.dtype.kind in "biuf"}
        if self._points:
            count = max((len(array) for array in arrays.values() if array.ndim), default=0)
            arrays = {key: _fitted(array, self._points) for key, array in arrays.items()}
            arrays["count"] = np.array(min(count, self._points), np.int32)
        return {key: np.atleast_1d(array) for key, array in arrays.items()}


def _fitted(array: Any, length: int) -> Any:
    if not array.ndim:
        return array
    if len(array) > length:
        # At a fixed stride, a LiDAR would keep only some of its channels.
        return array[np.sort(np.random.default_rng(0).choice(len(array), length, replace=False))]
    return np.pad(array, [(0, length - len(array))] + [(0, 0)] * (array.ndim - 1))


def _box(array: Any) -> spaces.Box:
    if array.dtype.kind == "f":
        return spaces.Box(-_LARGEST, _LARGEST, array.shape, array.dtype.type)
    if array.dtype.kind == "b":
        return spaces.Box(0, 1, array.shape, np.uint8)
    limits = np.iinfo(array.dtype)
    return spaces.Box(limits.min, limits.max, array.shape, array.dtype.type)
