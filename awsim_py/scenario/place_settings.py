"""A place as users give it. `Locator` finds where on the ground it is."""

from pydantic import Field, model_validator

from awsim_py.core.schema import Frozen


class Place(Frozen):
    lanelet: int | None = None
    """Give this, or `x` and `y`."""
    offset_m: float = 0.0
    """Along the lanelet from its start or, if negative, back from its end."""
    left_m: float = Field(default=0.0, ge=-30, le=30)
    """From the lanelet's centre line."""
    x: float | None = Field(default=None, ge=-1e8, le=1e8)
    y: float | None = Field(default=None, ge=-1e8, le=1e8)
    z: float | None = Field(default=None, ge=-1e5, le=1e5)
    """It only chooses between roads that pass over one another. Unset: the lowest."""
    yaw_deg: float | None = None
    """In the map with `x` and `y`, or against the lanelet's direction. Unset: along the lane."""

    @model_validator(mode="after")
    def _one_form(self) -> "Place":
        by_lanelet = self.lanelet is not None and (self.x, self.y, self.z) == (None, None, None)
        by_pose = None not in (self.x, self.y) and not (self.offset_m or self.left_m)
        if not (by_lanelet or (by_pose and self.lanelet is None)):
            raise ValueError("give a lanelet with offset_m and left_m, or else x and y")
        return self
