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


def test_lanes_give_what_numpy_gives():
    values, out = np.geomspace(1e-300, 1e300, 4000), aligned(3, 4000)
    apply(values, out)
    groups = values.reshape(-1, LANES)
    shares = np.repeat(groups.max(axis=1) / groups.sum(axis=1), LANES)
    expected = np.log(values), values**0.05, shares - np.minimum(np.sqrt(values), 1)
    np.testing.assert_allclose(out, expected, rtol=2e-12, atol=0)
    assert out.ctypes.data % 64 == 0
