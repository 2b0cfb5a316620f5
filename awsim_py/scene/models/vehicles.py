"""Vehicle shapes, in metres about the middle of the underside, with x forward."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Lamps
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NIGHT_LAMP, Mesh
from awsim_py.scene.shapes import AHEAD, LEFT, UP, box, fan, ring, tube

_AMBER, _RED, _DIM_RED, _WHITE = (255, 170, 20), (255, 30, 25), (190, 16, 14), (255, 250, 230)
_PROUD_M = 0.004
"""How far a lamp or a window stands out from the panel that carries it."""


class Design(NamedTuple):
    size: tuple[float, float, float]
    label: Label
    waist: float
    """m: the height at which the windows start."""
    cabin: tuple[float, float, float, float]
    """Shares of the length: its rear and front at the waist, then the same at the roof."""
    windows: int
    wheel_radius: float
    axles: tuple[float, ...]
    """Shares of the length, the steered axle first."""


class Wheel(NamedTuple):
    mesh: Mesh
    hub: Floats
    steers: bool


_SHAPES = {
    "saloon": (0.94, (-0.37, 0.24, -0.2, 0.06), 2, 0.33, (0.31, -0.29)),
    "hatchback": (0.96, (-0.48, 0.27, -0.38, 0.07), 3, 0.31, (0.31, -0.32)),
    "taxi": (0.92, (-0.32, 0.22, -0.22, 0.09), 2, 0.32, (0.32, -0.27)),
    "van": (1.08, (-0.49, 0.35, -0.47, 0.2), 3, 0.34, (0.32, -0.3)),
    "truck": (1.7, (0.3, 0.495, 0.3, 0.47), 1, 0.5, (0.37, -0.2, -0.33)),
    "bus": (1.45, (-0.497, 0.497, -0.495, 0.485), 7, 0.48, (0.28, -0.24)),
    "cart": (0.68, (-0.46, 0.36, -0.4, 0.22), 1, 0.15, (0.3, -0.3)),
}
DESIGNS = {
    kind: Design(row.size, row.label, *_SHAPES[row.model])
    for kind, row in ACTOR_CLASSES.items()
    if row.model in _SHAPES
}
EGO_DESIGN = DESIGNS[ActorKind.HATCHBACK]._replace(
    size=(4.89, 1.896, 1.65), label=Label.EGO, waist=1.02, wheel_radius=0.38, axles=(0.3, -0.275)
)


def body(design: Design) -> Mesh:
    """Lamp numbers are bits of Lamps. Bodywork takes each actor's own colour."""
    return Mesh.joined([*_hull(design), *_cabin(design), *_trim(design)])


def wheels(design: Design) -> list[Wheel]:
    (length, width, _), radius, label = design.size, design.wheel_radius, design.label
    found = []
    for number, axle in enumerate(design.axles):
        for side in (1, -1):
            hub = np.array([axle * length, side * (width / 2 - 2 * _PROUD_M), radius])
            inner, outer, rim = (
                ring(hub + side * out * LEFT, size * AHEAD, size * UP, 10)
                for out, size in ((-0.7 * radius, radius), (0, radius), (_PROUD_M, 0.64 * radius))
            )
            spokes = np.stack([np.tile(rim.mean(axis=0), (5, 1)), rim[::2], rim[1::2]], axis=1)
            parts = [
                Mesh.of(tube([inner, outer]), Material.RUBBER, label),
                Mesh.of(np.concatenate([fan(outer), fan(inner)]), Material.RUBBER, label),
                Mesh.of(spokes, Material.METAL, label, (205, 208, 212)),
            ]
            found.append(Wheel(Mesh.joined(parts), hub, number == 0))
    return found


def _half_width(design: Design) -> float:
    return design.size[1] / 2 - 5 * _PROUD_M


def _hull(design: Design) -> list[Mesh]:
    """All below the windows. A bonnet or a boot slopes down to its end."""
    half_length, half, waist = design.size[0] / 2 - 2 * _PROUD_M, _half_width(design), design.waist
    floor, (rear, front) = 0.6 * design.wheel_radius, np.multiply(design.cabin[:2], design.size[0])
    is_boxy = design.label in (Label.TRUCK, Label.BUS)
    nose = 1.0 if is_boxy else 0.78
    stations = [(-half_length, 0.9 + 0.1 * is_boxy, 0.94 + 0.06 * is_boxy)]
    if not is_boxy:
        stations += [
            (max(rear, -0.9 * half_length), 1, 1),
            (front, 1, 1),
            (0.9 * half_length, 1, 0.88),
        ]
    stations.append((half_length, 0.84 + 0.16 * is_boxy, nose))
    sections = []
    for x, breadth, height in stations:
        top, y = waist * height, half * breadth
        edge = [(y * 0.95, floor), (y, 1.3 * floor), (y, 0.86 * top), (y * 0.94, top)]
        outline = [*edge, *((-y, z) for y, z in reversed(edge))]
        sections.append(np.array([(x, y, z) for y, z in outline]))
    ends = np.concatenate([fan(sections[0]), fan(sections[-1])])
    return [Mesh.of(part, Material.BODYWORK, design.label) for part in (tube(sections), ends)]


def _cabin(design: Design) -> list[Mesh]:
    (length, _, height), half, label = design.size, _half_width(design), design.label
    rear, front, roof_rear, roof_front = np.multiply(design.cabin, length)
    is_taxi = design is DESIGNS[ActorKind.TAXI]
    top = 2.85 if label == Label.TRUCK else height - 0.12 * is_taxi
    eaves = top - (0.45 if label == Label.BUS else 0.06)
    lean = 0.92 if label in (Label.TRUCK, Label.BUS) else 0.8
    levels = [
        _rectangle(rear, front, 0.94 * half, design.waist),
        _rectangle(roof_rear, roof_front, lean * half, eaves),
        _rectangle(roof_rear + 0.12, roof_front - 0.12, (lean - 0.1) * half, top),
    ]
    panels = [tube(levels), levels[-1][None]]
    if is_taxi:
        panels.append(box((-0.2, 0, top), (0.16, 0.42, 0.12))[:5])
    panes = [
        _patch(wall, (pane + 0.06) / count, (pane + 0.94) / count)
        for wall, count in zip(tube(levels[:2]), (design.windows, 1) * 2, strict=True)
        for pane in range(count)
    ]
    parts = [
        Mesh.of(np.concatenate(panels), Material.BODYWORK, label),
        Mesh.of(np.array(panes), Material.GLASS, label),
    ]
    if label == Label.TRUCK:
        cargo = box(
            (-0.105 * length, 0, design.waist), (0.788 * length, 2 * half, height - design.waist)
        )
        parts.append(Mesh.of(cargo, Material.METAL, label, (226, 228, 230)))
    return parts


def _rectangle(rear: float, front: float, half: float, z: float) -> Floats:
    return np.array([(rear, -half, z), (front, -half, z), (front, half, z), (rear, half, z)])


def _patch(wall: Floats, start: float, end: float) -> Floats:
    """Part of an outward-facing (4, 3) wall, between two shares of its width."""
    normal = np.cross(wall[1] - wall[0], wall[3] - wall[0])
    shares = np.array([(start, 0.06), (end, 0.06), (end, 0.94), (start, 0.94)])
    along, up = shares[:, :1], shares[:, 1:]
    low, high = wall[0] + along * (wall[1] - wall[0]), wall[3] + along * (wall[2] - wall[3])
    return np.asarray(low + up * (high - low) + _PROUD_M * normal / np.linalg.norm(normal))


def _trim(design: Design) -> list[Mesh]:
    """Lamps, plates, bumpers and wheel arches."""
    (length, width, _), label, radius = design.size, design.label, design.wheel_radius
    waist = min(design.waist, 1.3)

    def plate(
        end: int, y: float, z: float, breadth: float, height: float, layer: int = 1
    ) -> Floats:
        x = end * (length / 2 - (2 - layer) * _PROUD_M)
        return box((x, y * width, z * waist), (0, breadth * width, height * waist))[1:2]

    parts = [Mesh.of(plate(1, 0, 0.54, 0.3, 0.12), Material.RUBBER, label)]
    for end in (1, -1):
        parts.append(Mesh.of(plate(end, 0, 0.3, 0.76, 0.16), Material.RUBBER, label))
        parts.append(Mesh.of(plate(end, 0, 0.38, 0.2, 0.13, 2), Material.SIGN, label, _WHITE))
    for side, indicator in ((1, Lamps.LEFT), (-1, Lamps.RIGHT)):
        for face, colour, lamp in [
            (plate(1, side * 0.25, 0.56, 0.15, 0.13), _WHITE, NIGHT_LAMP),
            (plate(1, side * 0.37, 0.56, 0.07, 0.12), _AMBER, indicator.bit_length() - 1),
            (plate(-1, side * 0.39, 0.66, 0.08, 0.14), _AMBER, indicator.bit_length() - 1),
            (plate(-1, side * 0.29, 0.66, 0.11, 0.14), _RED, Lamps.BRAKE.bit_length() - 1),
            (plate(-1, side * 0.19, 0.68, 0.08, 0.1), _DIM_RED, NIGHT_LAMP),
        ]:
            parts.append(Mesh.of(face, Material.BULB, label, colour, lamp))
        for axle in design.axles:
            hub = (axle * length, side * (_half_width(design) + _PROUD_M), radius)
            arch = ring(hub, 1.18 * radius * AHEAD, 1.18 * radius * UP, 12)
            arch[:, 2] = np.maximum(arch[:, 2], 0.6 * radius)
            parts.append(Mesh.of(fan(arch[np.arange(-1, 7)]), Material.RUBBER, label, (16, 16, 17)))
    return parts
