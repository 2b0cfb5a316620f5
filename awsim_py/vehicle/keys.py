"""The keys that drive the ego."""

from typing import Literal

Key = Literal["up", "down", "left", "right", "space", "d", "r", "n", "p", "1", "2", "3", "4", "c"]
