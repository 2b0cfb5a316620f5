"""The settings of `--map terrain`."""

from pydantic import Field, field_validator, model_validator

from awsim_py.core.schema import Frozen


class TerrainSettings(Frozen):
    size_m: float = Field(default=200.0, ge=30, le=5000)
    """Each side of the square, whose middle is the map's origin."""
    hills: bool = True
    height_m: float = Field(default=20.0, ge=0, le=500)
    """The noise, which lies between 0 and 1, is multiplied by this."""
    samples: int = Field(default=256, ge=2, le=1024)
    """Along each side."""
    octaves: int = Field(default=4, ge=1, le=10)
    persistence: float = Field(default=0.5, gt=0, le=1)
    obstacles: tuple[int, int] = (10, 50)
    """The least and most static ones, or their number."""
    static_obstacles: bool = True
    dynamic_obstacles: bool = True
    dynamic_share: float = Field(default=0.5, ge=0, le=1)
    """Loose ones for each static one."""
    top_speed: float = Field(default=3.0, ge=0, le=30)
    """m/s of a loose one at the start."""
    margin_m: float = Field(default=5.0, ge=0)
    """From any obstacle to the edge."""
    friction: float = Field(default=0.6, ge=0.01, le=3)
    """Of unpaved ground on any map, and of the loose obstacles."""
    restitution: float = Field(default=0.1, ge=0, le=1)

    @field_validator("obstacles", mode="before")
    @classmethod
    def _number_or_range(cls, value: object) -> object:
        return value if isinstance(value, list | tuple) else (value, value)

    @model_validator(mode="after")
    def _has_room(self) -> "TerrainSettings":
        if not 0 <= self.obstacles[0] <= self.obstacles[1] <= 200:
            raise ValueError("obstacles should be from 0 to 200, the lower number first")
        if self.size_m / 2 - self.margin_m < 10:
            raise ValueError("margin_m leaves no room for obstacles, so lower it or raise size_m")
        return self
