"""Compiled hot loops: numba's decorators, the kernel cache and SIMD vectors."""
