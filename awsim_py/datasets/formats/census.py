"""The labels that an export wrote, counted for the dataset's page."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from awsim_py.datasets.frames import Reading

BAND_M, BANDS = 10, 9
"""Distances are counted in bands of this width. The last has no end."""

Labelled = Sequence[tuple[str, dict[str, Any]]]
"""Objects of a reading's labels, each with the name of its class in the format."""


class Census:
    def __init__(self) -> None:
        self.classes, self.bands = Counter[str](), [0] * BANDS
        self.sample: tuple[Sequence[Reading], Labelled] = (), ()
        """The frame that has the most to show."""
        self._most = -1.0

    def add(self, readings: Sequence[Reading], labelled: Labelled) -> None:
        """One frame. An object's distance is from the first reading's ego to its `centre`."""
        self.classes.update(name for name, _ in labelled)
        centres = np.reshape(
            [entry["centre"] for _, entry in labelled if "centre" in entry], (-1, 3)
        )
        distances = np.linalg.norm((centres - readings[0].ego.position)[:, :2], axis=1)
        for band in np.minimum(distances // BAND_M, BANDS - 1).astype(int):
            self.bands[band] += 1
        if (interest := float((1 / (distances + BAND_M)).sum())) > self._most:
            self.sample, self._most = (readings, labelled), interest
