"""From a structure and encoded rows to tables, by either way of training.

Tuned training needs no settings: a validation part of the rows chooses the regularisation.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from scipy import optimize
from threadpoolctl import ThreadpoolController

from permbn.classifiers.inference import log_joint
from permbn.classifiers.network import CLASS
from permbn.classifiers.training.objectives import Evaluation, Layout, Mapper, Margin, Objective
from permbn.networks.dag import Dag, Tables
from permbn.networks.estimation import count_families, estimate
from permbn.numerics.arrays import Codes, Floats

# With fewer validation rows than this a choice would be noise, and the defaults stand.
MIN_VALIDATION_ROWS = 20
SMOOTHINGS = (1.0, 0.3, 0.1, 0.03, 0.01)
# The rest were set on validation parts of the training rows of USPS and MNIST.
START_SMOOTHING = 0.3
ITERATIONS = 50
# Per table, and for MM per squared margin, so that they mean the same in any network.
PENALTIES = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003)
CLL_UNIT = 0.1
# ML posteriors are far too sure of themselves. MM's lambda scales them down, but CLL has none.
CLL_TEMPERING = 0.15

Split = tuple[Codes, Codes]
# Called with the parameters at the start and after each iteration.
Observer = Callable[[Floats, Evaluation], None]


def split_rows(codes: Codes, fraction: float, rng: np.random.RandomState) -> Split | None:
    """The rows to fit and the rows to validate on: that fraction of each class, rounded down."""
    held = np.zeros(codes.shape[1], bool)
    for level in np.unique(codes[CLASS]):
        rows = rng.permutation(np.flatnonzero(codes[CLASS] == level))
        held[rows[: int(fraction * len(rows))]] = True
    if held.sum() < MIN_VALIDATION_ROWS:
        return None
    return codes.compress(~held, axis=1), codes.compress(held, axis=1)


@dataclass
class Fit:
    """One run of training. It keeps the curve, and what it chose on the validation rows."""

    dag: Dag
    codes: Codes
    monitor: Codes | None
    mapper: Mapper
    settings: dict[str, float] = field(default_factory=dict)
    validation_score: float | None = None
    curve: list[dict[str, float]] = field(default_factory=list)

    def likelihood(self, smoothing: float | None) -> Tables:
        """ML tables. The curve is one point, whose objective is the log likelihood per row."""
        tables = estimate(count_families(self.dag, self.codes), smoothing)
        scores, classes = log_joint(self.dag, tables, self.codes), self.codes[CLASS]
        value = scores[np.arange(len(classes)), classes].mean()
        self._record(value, np.mean(scores.argmax(axis=1) == classes), tables)
        return tables

    def tune_likelihood(self, smoothing: float | None, split: Split | None) -> None:
        """Choose the pseudo-count of the ML tables that validates best, the largest if tied."""
        options, best = SMOOTHINGS if smoothing is None else (smoothing,), 0
        if split is not None:
            counts = count_families(self.dag, split[0])
            scores = [self._accuracy(estimate(counts, each), split[1]) for each in options]
            best, self.validation_score = int(np.argmax(scores)), max(scores)
        self.settings = {"smoothing": options[best]}

    def tune(self, margin: Margin | None, smoothing: float | None, split: Split | None) -> None:
        """Choose how hard CLL or MM tables are pulled toward the smoothed ML ones."""
        smoothing = START_SMOOTHING if smoothing is None else smoothing
        penalty = self._choose_penalty(margin, smoothing, split)
        self.settings = {"smoothing": smoothing, "penalty": penalty}

    def discriminate(
        self,
        margin: Margin | None,
        smoothing: float | None,
        iterations: int,
        penalty: float | None = None,
    ) -> Tables:
        """CLL or MM tables, from the ML ones. Without a penalty this is the manual's training."""
        layout, start = Layout(self.dag), estimate(count_families(self.dag, self.codes), smoothing)

        def observe(beta: Floats, evaluation: Evaluation) -> None:
            tables = start if self.monitor is None else layout.unpack(beta, start)
            self._record(evaluation.value / self.codes.shape[1], evaluation.accuracy, tables)

        objective = Objective(layout, self.codes, margin, self.mapper)
        beta = layout.pack(start) if penalty is None else _centre(layout, start, margin)
        pull = None if penalty is None else (beta, penalty)
        return layout.unpack(climb(objective, beta, iterations, observe, pull), start)

    def _choose_penalty(
        self, margin: Margin | None, smoothing: float, split: Split | None
    ) -> float:
        """Weaken the penalty until validation gets worse.

        MM is judged by accuracy, CLL by its own objective, as it is chosen for its probabilities.
        """
        layout = Layout(self.dag)
        unit = len(layout.nodes) * (margin.lam**2 if margin else CLL_UNIT)
        if split is None:
            return unit * PENALTIES[1]
        training, validation = (Objective(layout, codes, margin, self.mapper) for codes in split)
        start = estimate(count_families(self.dag, split[0]), smoothing)
        beta = centre = _centre(layout, start, margin)
        best, best_merit = (0.0, beta), (-np.inf, -np.inf)
        for penalty in PENALTIES:
            beta = climb(training, beta, ITERATIONS, pull=(centre, unit * penalty))
            held_out = validation(beta)
            merit = (held_out.accuracy if margin else 0.0, held_out.value)
            if merit <= best_merit:
                break
            best, best_merit = (unit * penalty, beta), merit
        self.validation_score = self._accuracy(layout.unpack(best[1], start), split[1])
        return best[0]

    def _accuracy(self, tables: Tables, codes: Codes) -> float:
        """The share of rows whose class is the most probable one."""
        return float(np.mean(log_joint(self.dag, tables, codes).argmax(axis=1) == codes[CLASS]))

    def _record(self, value: float, accuracy: float, tables: Tables) -> None:
        point = {"iteration": len(self.curve), "objective": value, "training_accuracy": accuracy}
        if self.monitor is not None:
            point["monitor_accuracy"] = self._accuracy(tables, self.monitor)
        self.curve.append(point)


def _centre(layout: Layout, tables: Tables, margin: Margin | None) -> Floats:
    """The parameters that the penalty pulls toward, and that training starts from."""
    return layout.pack(tables) * (1.0 if margin else CLL_TEMPERING)


def climb(
    objective: Objective,
    start: Floats,
    iterations: int,
    observe: Observer | None = None,
    pull: tuple[Floats, float] | None = None,
) -> Floats:
    """The manual's training: Polak-Ribiere steps, fewer only if no step can gain any more.

    With a ``pull`` of (centre, penalty), it is L-BFGS on the objective minus penalty / 2 times the
    squared distance from the centre.
    """
    centre, penalty = pull or (start, 0.0)
    method, options = ("L-BFGS-B", {"ftol": 1e-6, "maxcor": 6}) if pull else ("CG", {})
    options |= {"maxiter": iterations, "gtol": 0.0}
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
    if iterations == 0:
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
