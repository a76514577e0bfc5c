"""Trainers, which turn a structure and encoded rows into tables, and the tuning that picks one.

A trainer is a method of `Fit` with its settings. Tuning chooses them on a validation part.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from scipy import optimize
from threadpoolctl import ThreadpoolController

from permbn.classifiers.folds import Rng
from permbn.classifiers.network import CLASS, log_joint
from permbn.classifiers.training.objectives import (
    Evaluation,
    Layout,
    Mapper,
    Objective,
    ObjectiveFunction,
)
from permbn.networks.dag import Dag, Tables
from permbn.networks.frequencies import count_families, estimate
from permbn.numerics.arrays import Codes, Floats

# With fewer validation rows than this a choice would be noise, and the defaults stand.
MIN_VALIDATION_ROWS = 20
SMOOTHINGS = (1.0, 0.3, 0.1, 0.03, 0.01)
# The rest were set on validation parts of the training rows of USPS and MNIST.
START_SMOOTHING = 0.3
STEPS = 50
# Per table and per `penalty_unit` of the objective, so that they mean the same in any network.
PENALTIES = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003)

Trainer = partial[Tables]
# Called with the parameters at the start and after each iteration.
Observer = Callable[[Floats, Evaluation], None]
_libraries = cache(ThreadpoolController)


@dataclass
class Fit:
    """One run of training: what it works on, and the curve that it leaves."""

    dag: Dag
    codes: Codes
    mapper: Mapper
    monitor: Codes | None = None
    curve: list[dict[str, float]] = field(default_factory=list)

    def accuracy(self, tables: Tables, codes: Codes) -> float:
        """The share of rows whose class is the most probable one."""
        return float(np.mean(log_joint(self.dag, tables, codes).argmax(axis=1) == codes[CLASS]))

    def record(self, value: float, accuracy: float, tables: Tables) -> None:
        point = {"iteration": len(self.curve), "objective": value, "training_accuracy": accuracy}
        if self.monitor is not None:
            point["monitor_accuracy"] = self.accuracy(tables, self.monitor)
        self.curve.append(point)

    def count(self, smoothing: float | None) -> Tables:
        """ML tables. The curve is one point, whose objective is the log likelihood per row."""
        tables = estimate(count_families(self.dag, self.codes), smoothing)
        scores, classes = log_joint(self.dag, tables, self.codes), self.codes[CLASS]
        value = scores[np.arange(len(classes)), classes].mean()
        self.record(value, np.mean(scores.argmax(axis=1) == classes), tables)
        return tables

    def climb(
        self, objective: Objective, smoothing: float | None, steps: int = STEPS, penalty: float = 0
    ) -> Tables:
        """`climb` from the ML tables, which a penalty tempers and then pulls toward."""
        start, layout = estimate(count_families(self.dag, self.codes), smoothing), Layout(self.dag)

        def observe(beta: Floats, evaluation: Evaluation) -> None:
            tables = start if self.monitor is None else layout.unpack(beta, start)
            self.record(evaluation.value / self.codes.shape[1], evaluation.accuracy, tables)

        function = ObjectiveFunction(layout, self.codes, objective, self.mapper)
        centre = layout.pack(start) * (objective.tempering if penalty else 1)
        pull = (centre, penalty) if penalty else None
        return layout.unpack(climb(function, centre, steps, observe, pull), start)


def tuned(
    fit: Fit, objective: Objective | None, smoothing: float | None, share: float, rng: Rng
) -> tuple[Trainer, float | None]:
    """The trainer that validates best on this share of each class, and its accuracy there.

    Without an ``objective`` it counts, with the largest pseudo-count among the best. With one, the
    penalty is weakened until validation gets worse.
    """
    held = np.zeros(fit.codes.shape[1], bool)
    for level in np.unique(fit.codes[CLASS]):
        rows = rng.permutation(np.flatnonzero(fit.codes[CLASS] == level))
        held[rows[: int(share * len(rows))]] = True
    training, validation = (fit.codes.compress(own, axis=1) for own in (~held, held))
    counts, enough = count_families(fit.dag, training), held.sum() >= MIN_VALIDATION_ROWS
    if objective is None:
        options = SMOOTHINGS if smoothing is None else (smoothing,)
        scores = [fit.accuracy(estimate(counts, own), validation) for own in options if enough]
        best = options[np.argmax(scores) if enough else 0]
        return partial(Fit.count, smoothing=best), max(scores, default=None)
    layout, smoothing = Layout(fit.dag), smoothing or START_SMOOTHING
    unit = len(layout.nodes) * objective.penalty_unit
    trainer = partial(Fit.climb, objective=objective, smoothing=smoothing)
    if not enough:
        return partial(trainer, penalty=unit * PENALTIES[1]), None
    train, validate = (
        ObjectiveFunction(layout, own, objective, fit.mapper) for own in (training, validation)
    )
    beta = centre = layout.pack(start := estimate(counts, smoothing)) * objective.tempering
    best, best_beta = 0.0, beta
    best_merit: tuple[float, ...] = (-np.inf,)
    for penalty in PENALTIES:
        beta = climb(train, beta, STEPS, pull=(centre, unit * penalty))
        if (merit := objective.merit(validate(beta))) <= best_merit:
            break
        best, best_beta, best_merit = unit * penalty, beta, merit
    return partial(trainer, penalty=best), fit.accuracy(layout.unpack(best_beta, start), validation)


def climb(
    function: ObjectiveFunction,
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
            latest[:] = [(beta.copy(), function(beta))]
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
    return np.reshape(result.x, start.shape)


@contextmanager
def threads(count: int) -> Iterator[Mapper]:
    """A ``map`` on this many threads. BLAS gets one, since its sums depend on its threads."""
    with _libraries().limit(limits=1), ThreadPoolExecutor(count) as pool:
        yield pool.map if count > 1 else map
