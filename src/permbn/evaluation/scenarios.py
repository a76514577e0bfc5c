"""Data in which X and Y are independent given Z, in the ways that mislead tests of numbers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Causes(NamedTuple):
    """Standard normal ``z`` and ``w``, a ``group`` of three, and the noises of X and of Y."""

    z: Array
    w: Array
    group: Array
    a: Array
    b: Array


class Scenario(NamedTuple):
    """``columns`` gives X, Y and the given variables: integers for labels, floats for numbers."""

    title: str
    columns: Callable[[Causes], tuple[Array, ...]]
    ordered: bool = False


def _cut(values: Array, *points: float) -> Array:
    return np.searchsorted(points, values)


def _two_curves(c: Causes) -> tuple[Array, ...]:
    return c.z**2 + np.sin(2 * c.w) + c.a, c.z * c.w + np.tanh(2 * c.w) + c.b, c.z, c.w


def _skewed(c: Causes) -> tuple[Array, ...]:
    z = np.exp(c.z / 2)
    return 2 * z + np.exp(c.a), 2 * z + np.exp(c.b), z


def _variances(c: Causes) -> tuple[Array, ...]:
    spread, mean = np.array([0.4, 1, 2.5])[c.group], c.group + (c.group - 1) * c.z
    return mean + spread * c.a, mean + spread * c.b, c.z, c.group


def _outliers(c: Causes) -> tuple[Array, ...]:
    # One row in a hundred has a code for "unknown" in place of its rounded value.
    x = np.where(c.w > 2.33, 999.0, np.round(c.z + c.a))
    return x, np.where(c.w < -2.33, 999.0, np.round(c.z + c.b)), c.z


def _scales(c: Causes) -> tuple[Array, ...]:
    x, y = (_cut(c.group - 1 + noise, -1.5, -0.5, 0.5, 1.5) for noise in (c.a, c.b))
    return x, y, c.group


SCENARIOS = {
    "linear": Scenario("linear confounder", lambda c: (c.z + c.a, c.z + c.b, c.z)),
    "curved": Scenario("curved confounder", lambda c: (c.z**2 + c.a, 2 * abs(c.z) + c.b, c.z)),
    "two-curves": Scenario("two curved confounders", _two_curves),
    "labels": Scenario(
        "labels driven by a number",
        lambda c: (_cut(1.5 * c.z + c.a, -0.7, 0.7), _cut(1.5 * c.z + c.b, 0), c.z),
    ),
    "label-number": Scenario(
        "a label and a number",
        lambda c: (_cut(c.z + c.w + c.a, -0.7, 0.7), c.z + c.w**2 + c.b, c.z, c.w),
    ),
    "skewed": Scenario("skewed noise", _skewed),
    "variances": Scenario("variances that differ by group", _variances),
    "outliers": Scenario("ties and outliers", _outliers),
    "scales": Scenario("five-point scales, given a label", _scales, ordered=True),
    "jump": Scenario(
        "a shared jump", lambda c: (3 * (c.z > 0.4) + c.a, 3 * (c.z > 0.4) + c.b, c.z)
    ),
}


def draw_scenario(name: str, n: int, samples: int, correlation: float, seed: int) -> list[Array]:
    """X, Y and the given variables, each as ``[sample, row]``.

    ``correlation`` is that of the two noises, so 0 makes the null true.
    """
    normals = np.random.default_rng(seed).normal(size=(samples, 5, n))
    z, w, third, a, b = normals.swapaxes(0, 1)
    b = correlation * a + np.sqrt(1 - correlation**2) * b
    return list(SCENARIOS[name].columns(Causes(z, w, _cut(third, -0.43, 0.43), a, b)))
