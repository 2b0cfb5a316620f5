import numba
import numpy as np

from awsim_py.jit import simd
from awsim_py.jit.decorators import inlined


@inlined
def halved_and_sign(floats):
    return floats / 2, floats < 0


@numba.njit
def exercise(floats, ints, out, whole, octets):
    a, n = simd.load(floats, 3), simd.load(ints, 0)
    half, negative = halved_and_sign(a)
    half += 1
    simd.store(out, 0, simd.where(~negative & (n >= 4), simd.sqrt(a), 2 - half))
    simd.store(out, 16, simd.fused(simd.gather(floats, n), 2, simd.ramp()))
    simd.store(out, 32, simd.lesser(simd.greater(simd.floor(a), -1), simd.to_floats(n)))
    simd.store(whole, 0, (n << 3 | 1) >> 1 & 62)
    simd.store(whole, 16, simd.to_ints(simd.magnitude(a) * 10) + simd.gather(ints, n))
    simd.store(whole, 32, simd.reinterpret(simd.splat(1.0)))
    simd.store(octets, 0, n + 256 + 120)
    simd.store_triples(octets, 16, n * 0x010101 + 0x020100)
    simd.store(whole, 48, simd.load(octets, 0))
    simd.prefetch(floats, 5)
    return simd.largest(a), simd.bits(negative), simd.lane(n, simd.lowest_bit(simd.bits(n == 7)))


def test_vectors_agree_with_numpy():
    rng = np.random.default_rng(0)
    floats, n = rng.normal(0, 3, 20).astype(np.float32), rng.permutation(16).astype(np.int32)
    out = np.zeros((3, 16), np.float32)
    whole = np.zeros((4, 16), np.int32)
    octets = np.zeros(65, "u1")
    a = floats[3:19]
    assert exercise(floats, n, out, whole, octets) == (a.max(), (a < 0) @ 2 ** np.arange(16), 7)
    assert np.allclose(out[0], np.where((a >= 0) & (n >= 4), np.sqrt(np.abs(a)), 1 - a / 2))
    assert np.allclose(out[1], floats[n] * 2 + np.arange(16))
    assert np.array_equal(out[2], np.minimum(np.maximum(np.floor(a), -1), n))
    assert np.array_equal(whole[0], n * 4)
    assert np.array_equal(whole[1], (np.abs(a) * 10).astype(int) + n[n])
    assert np.array_equal(whole[2].view(np.float32), np.ones(16))
    assert np.array_equal(whole[3], n + 120)
    assert octets.tolist() == [*(n + 120), *(n[:, None] + (0, 1, 2)).ravel(), 0]
