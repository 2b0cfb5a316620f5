"""3D vector algebra for kernels, on triples of numbers or of SIMD vectors."""

from typing import Any

from awsim_py.jit.decorators import inlined

Triple = tuple[Any, Any, Any]


@inlined
def plus(a: Any, b: Any) -> Triple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def minus(a: Any, b: Any) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def times(a: Any, factor: Any) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Any, b: Any) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def edge_normal(a: Any, b: Any) -> Triple:
    """Twice a x b. It changes sign exactly when they swap, so no ray slips between triangles."""
    return cross(plus(a, b), minus(b, a))
