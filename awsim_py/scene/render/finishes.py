"""How shiny each material is, and how bright each kind of lamp."""

import functools

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material

# The share of light that it mirrors head-on and at a grazing angle, and how well water lies on it.
_ANYWHERE = {
    Material.BODYWORK: (0.06, 0.9, 0),
    Material.GLASS: (0.13, 1.0, 0),
    Material.CHROME: (0.7, 0.95, 0),
}
_IN_THE_SCENERY = {
    Material.ASPHALT: (0, 0, 1.0),
    Material.PAINT: (0, 0, 0.8),
    Material.PAVEMENT: (0, 0, 0.7),
}
_ON_ACTORS = {
    Material.BULB: (0.06, 0.8, 0),
    Material.METAL: (0.05, 0.45, 0),
    Material.PLASTIC: (0.025, 0.3, 0),
}
FINISHES = np.array(
    [
        [(_ANYWHERE | own).get(material, (0, 0, 0)) for material in Material]
        for own in (_IN_THE_SCENERY, _ON_ACTORS)
    ],
    np.float32,
)
"""As `Look.finishes`."""

# Against a white wall in daylight: a coloured lamp by day and by night, then what white adds.
_VEHICLE_LAMP = (4, 9), (30, 45)
_FIXED_LAMPS = {Label.TRAFFIC_LIGHT: ((3.5, 7), (0, 0)), Label.POLE: ((2, 2), (80, 220))}
_LIT_SIGN = (1, 0.6), (0, 0)


@functools.lru_cache(maxsize=4)
def lamp_glows(darkness: float) -> Floats:
    """As `Look.glows`."""
    table = [[_FIXED_LAMPS.get(label, _LIT_SIGN) for label in Label], [_VEHICLE_LAMP] * len(Label)]
    return np.asarray(np.array(table) @ (1 - darkness, darkness), np.float32)
