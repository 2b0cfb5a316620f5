"""A mesh for each kind of actor, in a unit box: x and y within ±0.5, z from 0 to 1."""

import functools

import numpy as np

from awsim_py.arrays import Floats
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh, box, hexahedron
from awsim_py.snapshot import ActorKind, Lamps

_AMBER, _RED = (255, 170, 20), (255, 30, 25)

# The top of the body, then the cabin's rear and front at the waist, and the same at the roof.
_PROFILES = {
    ActorKind.CAR: (0.58, -0.36, 0.24, -0.22, 0.08),
    ActorKind.HATCHBACK: (0.56, -0.49, 0.26, -0.40, 0.08),
    ActorKind.TAXI: (0.56, -0.34, 0.24, -0.24, 0.10),
    ActorKind.VAN: (0.55, -0.50, 0.34, -0.48, 0.20),
    ActorKind.TRUCK: (0.45, 0.30, 0.50, 0.30, 0.48),
    ActorKind.BUS: (0.45, -0.50, 0.50, -0.50, 0.49),
    ActorKind.CART: (0.50, -0.45, 0.35, -0.42, 0.28),
}


@functools.cache
def model(kind: ActorKind) -> Mesh:
    """Lamp numbers are bits of Lamps. Bodywork and cloth take each actor's own colour."""
    mesh = _pedestrian() if kind == ActorKind.PEDESTRIAN else _vehicle(kind)
    return mesh.about(np.zeros(3))


def _vehicle(kind: ActorKind) -> Mesh:
    waist, rear, front, roof_rear, roof_front = _PROFILES[kind]
    is_large = kind in (ActorKind.TRUCK, ActorKind.BUS)
    wheel_length, wheel_height = (0.09, 0.28) if is_large else (0.14, 0.38)
    roof = 0.76 if is_large else 0.96
    cabin = np.concatenate(
        [_level(rear, front, 0.49, waist), _level(roof_rear, roof_front, 0.44, roof)]
    )
    lid = np.concatenate([_level(roof_rear, roof_front, 0.44, z) for z in (roof, 1.0)])
    body = [box((0, 0, 0.14), (0.996, 1, waist - 0.14)), hexahedron(lid)]
    if kind == ActorKind.TRUCK:
        body.append(box((-0.11, 0, waist), (0.776, 1, 1 - waist)))
    wheels = [
        box((x, y, 0), (wheel_length, 0.14, wheel_height))
        for x in (-0.3, 0.3)
        for y in (-0.42, 0.42)
    ]
    parts = [
        Mesh.of(np.concatenate(body), Material.BODYWORK),
        Mesh.of(hexahedron(cabin)[:4], Material.GLASS),
        Mesh.of(np.concatenate(wheels), Material.RUBBER),
    ]
    for side, indicator in ((1, Lamps.LEFT), (-1, Lamps.RIGHT)):
        lamps = [(-0.5, 0.28, Lamps.BRAKE), (-0.5, 0.43, indicator), (0.5, 0.43, indicator)]
        for x, y, lamp in lamps:
            face = box((x, side * y, waist - 0.14), (0, 0.13, 0.08))[1:2]
            colour = _RED if lamp == Lamps.BRAKE else _AMBER
            parts.append(Mesh.of(face, Material.BULB, colour, lamp.bit_length() - 1))
    return Mesh.joined(parts)


def _level(rear: float, front: float, half_width: float, z: float) -> Floats:
    corners = ((rear, -1), (front, -1), (front, 1), (rear, 1))
    return np.array([(x, side * half_width, z) for x, side in corners])


def _pedestrian() -> Mesh:
    legs = [box((side * 0.2, side * 0.2, 0), (0.4, 0.32, 0.5)) for side in (-1, 1)]
    return Mesh.joined(
        [
            Mesh.of(np.concatenate(legs), Material.RUBBER, (44, 50, 70)),
            Mesh.of(box((0, 0, 0.48), (0.6, 1, 0.37)), Material.CLOTH),
            Mesh.of(box((0, 0, 0.86), (0.44, 0.38, 0.14)), Material.RUBBER, (206, 164, 134)),
        ]
    )
