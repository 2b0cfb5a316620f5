"""The map's traffic lights, on their poles and mast arms. No pole stands on a road."""

from dataclasses import replace

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.lanelet2.regulations import DEFAULT_HEAD_HEIGHT_M
from awsim_py.maps.network import Bulb, SignalHead
from awsim_py.scene.city.mounting import Mounting
from awsim_py.scene.city.parts import placed, rod, unit
from awsim_py.scene.city.region import Region
from awsim_py.scene.city.signal_heads import signal_head
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import UP

_PITCH_M = 0.35
_POLES = {
    Region.JAPAN: (176, 176, 172),
    Region.EUROPE: (128, 132, 134),
    Region.NORTH_AMERICA: (150, 153, 156),
}


def signals(mounting: Mounting, region: Region) -> Mesh:
    parts = []
    for index, light in enumerate(mounting.network.traffic_lights):
        for head in light.heads:
            front = mounting.facing(head.base.points, light.lanes)
            axes = np.array([front, np.cross(UP, front), UP])
            bulbs = head.bulbs or _usual_bulbs(head, axes[1], region, bool(light.lanes))
            positions = np.array([bulb.position for bulb in bulbs])
            positions[:, 2] += mounting.lift(positions[positions[:, 2].argmin()])
            # The housing is fitted round the bulbs, since maps often draw its own way only roughly.
            middle = positions.mean(axis=0)
            local = [
                replace(bulb, position=axes @ (position - middle))
                for bulb, position in zip(bulbs, positions, strict=True)
            ]
            is_overhead = mounting.is_over_road(middle)
            for_vehicles = bool(light.lanes) or any(bulb.colour == "yellow" for bulb in bulbs)
            model = signal_head(local, index, region, for_vehicles, is_overhead)
            low, high = model.triangles[..., 2].min(), model.triangles[..., 2].max()
            parts.append(placed(model, middle, front))
            parts += _support(mounting, middle - 0.1 * front, (low, high), region)
    return Mesh.joined(parts)


def _support(
    mounting: Mounting, centre: Floats, extent: tuple[float, float], region: Region
) -> list[Mesh]:
    """A post under the head, or an arm above it, so that neither hides it from any side."""
    if (foot := mounting.foot(centre)) is None:
        return []
    colour, (bottom, top) = _POLES[region], centre + np.outer(extent, UP)
    if not mounting.is_over_road(centre):
        collar = [bottom - 0.14 * UP, bottom - 0.1 * UP, bottom + 0.03 * UP]
        return [
            rod([foot, collar[0]], (0.07, 0.055), colour, 8),
            rod(collar, (0.055, 0.08, 0.08), colour, 8),
        ]
    hanger = top + 0.16 * UP
    mast = np.append(foot[:2], hanger[2])
    reach, tip = hanger - mast, hanger + 0.3 * unit(hanger - mast)
    parts = [rod([top - 0.2 * UP, hanger], 0.035, colour)]
    if region is Region.EUROPE:  # The pole bends over into its arm.
        bend = min(1.2, 0.7 * float(np.linalg.norm(reach)))
        angles = np.linspace(0, np.pi / 2, 5)[:, None]
        curve = mast + bend * ((1 - np.cos(angles)) * unit(reach) + (np.sin(angles) - 1) * UP)
        return [*parts, rod([foot, *curve, tip], np.linspace(0.11, 0.05, 7), colour, 8)]
    parts.append(rod([foot, mast + 1.1 * UP, mast + 1.15 * UP], (0.14, 0.09, 0.0), colour, 8))
    if region is Region.JAPAN:  # A stay holds its thin arm.
        stay = rod([mast + UP, mast + 0.75 * reach], 0.018, colour, 4)
        return [*parts, stay, rod([mast, tip], 0.045, colour)]
    return [*parts, rod([mast - 0.25 * UP, mast + 0.5 * reach, tip], (0.1, 0.075, 0.05), colour, 8)]


def _usual_bulbs(
    head: SignalHead, rightward: Floats, region: Region, for_vehicles: bool
) -> tuple[Bulb, ...]:
    """A head whose width and height the map gives keeps that shape. Any other is the region's."""
    colours = ("green", "yellow", "red") if for_vehicles else ("green", "red")
    width, base = polyline.stations(head.base.points)[-1], head.base.points.mean(axis=0)
    if head.height == DEFAULT_HEAD_HEIGHT_M and width < 0.9:
        is_wide, pitch = region is Region.JAPAN and for_vehicles, _PITCH_M
        middle = base + pitch / 2 * (1 if is_wide else len(colours)) * UP
    else:
        is_wide, middle = width > head.height, base + head.height / 2 * UP
        pitch = float(np.clip(max(width, head.height) / len(colours), 0.22, 0.45))
    # Red is at the top, or else at the right in Japan and at the left elsewhere.
    step = pitch * ((rightward if region is Region.JAPAN else -rightward) if is_wide else UP)
    places = middle + np.outer(np.arange(len(colours)) - (len(colours) - 1) / 2, step)
    return tuple(Bulb(place, colour, "") for place, colour in zip(places, colours, strict=True))
