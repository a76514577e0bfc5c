import numpy as np

from permbn.numerics import simd
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, aligned, load, store


@kernel
def apply(values, out):
    for i in range(0, len(values), LANES):
        x = load(values, i)
        store(out, (0, i), simd.log(x))
        store(out, (1, i), simd.exp(simd.log(x) / 20))
        store(out, (2, i), simd.highest(x) / simd.total(x) - simd.minimum(simd.sqrt(x), 1))


@kernel
def rough_logs(counts, out):
    for i in range(len(out)):
        store(out, (i, 0), simd.rough_log(simd.spaced(counts, i, len(out))))


def test_the_rough_log_is_as_close_as_it_says():
    counts = np.int32([*range(100_000), *np.geomspace(1e5, 2**24, 100_000)]).reshape(LANES, -1)
    out = np.empty(counts.T.shape, np.float32)
    rough_logs(counts.ravel(), out)
    assert -89 < out[0, 0] < -88
    np.testing.assert_allclose(out.T.ravel()[1:], np.log(counts.ravel()[1:]), rtol=0, atol=1e-4)


def test_lanes_give_what_numpy_gives():
    values, out = np.geomspace(1e-300, 1e300, 4000), aligned(3, 4000)
    apply(values, out)
    groups = values.reshape(-1, LANES)
    shares = np.repeat(groups.max(axis=1) / groups.sum(axis=1), LANES)
    expected = np.log(values), values**0.05, shares - np.minimum(np.sqrt(values), 1)
    np.testing.assert_allclose(out, expected, rtol=2e-12, atol=0)
    assert out.ctypes.data % 64 == 0
