"""Climbing an objective with SciPy's optimisers, and keeping the curve."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from scipy import optimize
from threadpoolctl import ThreadpoolController

from permbn.classifiers.training.objectives import Evaluation, Mapper, Objective
from permbn.networks.dag import Floats

# Called with the parameters at the start and after each iteration.
Observer = Callable[[Floats, Evaluation], None]


def conjugate_gradients(
    objective: Objective, start: Floats, iterations: int, observe: Observer | None = None
) -> Floats:
    """The manual's training: Polak-Ribiere steps, fewer only if no step can gain any more."""
    options = {"maxiter": iterations, "gtol": 0.0}
    return _climb(objective, start, start, 0.0, "CG", options, observe)


def penalised(
    objective: Objective,
    start: Floats,
    centre: Floats,
    penalty: float,
    iterations: int,
    observe: Observer | None = None,
) -> Floats:
    """L-BFGS on the objective minus penalty / 2 times the squared distance from ``centre``."""
    options = {"maxiter": iterations, "gtol": 0.0, "ftol": 1e-6, "maxcor": 6}
    return _climb(objective, start, centre, penalty, "L-BFGS-B", options, observe)


def _climb(
    objective: Objective,
    start: Floats,
    centre: Floats,
    penalty: float,
    method: str,
    options: dict[str, Any],
    observe: Observer | None,
) -> Floats:
    latest: list[tuple[Floats, Evaluation]] = []

    def evaluate(beta: Floats) -> Evaluation:
        if not latest or not np.array_equal(beta, latest[0][0]):
            latest[:] = [(beta.copy(), objective(beta))]
        return latest[0][1]

    def loss(beta: Floats) -> tuple[float, Floats]:
        evaluation, shift = evaluate(beta), beta - centre.ravel()
        value = penalty / 2 * float(shift @ shift) - evaluation.value
        return value, penalty * shift - evaluation.gradient.ravel()

    def report(beta: Floats) -> None:
        if observe:
            observe(beta, evaluate(beta))

    report(start.ravel())
    if options["maxiter"] == 0:
        return start
    result = optimize.minimize(
        loss, start.ravel(), jac=True, method=method, options=options, callback=report
    )
    beta: Floats = result.x.reshape(start.shape)
    return beta


@contextmanager
def threads(count: int) -> Iterator[Mapper]:
    """A ``map`` on this many threads. BLAS gets one, since its sums depend on its threads."""
    with _libraries().limit(limits=1), ThreadPoolExecutor(count) as pool:
        yield pool.map if count > 1 else map


@cache
def _libraries() -> Any:
    return ThreadpoolController()
