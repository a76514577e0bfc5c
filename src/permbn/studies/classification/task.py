"""The tasks that learn network classifiers, and linear models on their table cells' indicators."""

import hashlib
import json
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from permbn.classifiers import inputs
from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.examples import Examples
from permbn.classifiers.network import indicators
from permbn.classifiers.structure.trees import STRUCTURES
from permbn.data.discretise import mdl_cut_points
from permbn.data.schema import Column, Kind
from permbn.errors import InputError
from permbn.numerics.arrays import Floats
from permbn.studies.classification.measures import Row, Scorer, measure, uncalibrated

VALIDATION_SHARE = 0.2
MAX_ITERATIONS = 1_000
#: The values of C, from the strongest penalty up, times the rows. Half a decade apart.
PATH = np.logspace(0, 6, 13)
#: The path is left once this many values in a row have done worse than the best.
PATIENCE = 2
BASELINES: dict[str, Callable[[int], Any]] = {
    "logistic": lambda _: LogisticRegression(warm_start=True, max_iter=MAX_ITERATIONS),
    "svm": lambda seed: LinearSVC(dual=True, tol=0.01, max_iter=MAX_ITERATIONS, random_state=seed),
}


@dataclass(frozen=True)
class Problem:
    """Training and test rows, not yet discretised. Equal checksums make equal problems."""

    checksum: str
    train: Examples = field(compare=False)
    test: Examples = field(compare=False)

    @classmethod
    def of(cls, train: Examples, test: Examples) -> "Problem":
        digest = hashlib.sha256()
        for part in (train, test):
            table = pd.concat([part.labels, part.features], axis=1)
            digest.update(json.dumps([len(table), *table.dtypes.astype(str).items()]).encode())
            digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
        return cls(digest.hexdigest(), train, test)

    @classmethod
    def held_out(cls, examples: Examples, share: float, seed: int) -> "Problem":
        """Test on a share of each class."""
        train, test = examples.split(examples.positions(seed) < share)
        if len(test) == 0:
            raise InputError(f"{len(examples)} rows are too few to hold {share:.0%} of them out.")
        return cls.of(train, test)

    def validation(self, seed: int) -> "Problem":
        """A problem within the training rows, on which choices can be made."""
        return Problem.held_out(self.train, VALIDATION_SHARE, seed)


@lru_cache(maxsize=2)
def discretised(problem: Problem) -> tuple[Examples, Examples]:
    """The training and test rows, both cut where the training rows say, as Categoricals."""
    train = problem.train.without_empty_features()
    classes, _ = pd.factorize(train.labels, sort=True)
    kept, held = train.features.copy(), problem.test.features[train.features.columns].copy()
    for name in train.numeric:
        cuts = mdl_cut_points(kept[name].to_numpy(float), classes)
        column = Column(name, Kind.NUMBERS).cut(cuts.tolist())
        for part in (kept, held):
            part[name] = pd.Categorical.from_codes(column.codes(part[name]), column.levels)
    for name in kept:  # A level that only the test rows have is a gap.
        kept[name] = kept[name].cat.remove_unused_categories()
        held[name] = held[name].astype("category").cat.set_categories(kept[name].cat.categories)
    return Examples(kept, train.labels), Examples(held, problem.test.labels)


def learn_structure(problem: Problem, name: str) -> Row:
    """The edges that every objective, training and baseline then shares."""
    train, _ = discretised(problem)
    _compile(name, "ml")
    start = time.process_time()
    model = _fitted(train, structure=name, objective="ml", training="manual")
    return {"edges": [list(edge) for edge in model.edges_], "seconds": time.process_time() - start}


def fit_network(
    problem: Problem,
    structure: Row,
    settings: Mapping[str, Any],
    shares: Sequence[float],
    seed: int,
    calibrate: bool = False,
) -> list[Row]:
    """Learn the parameters of a structure, and measure the result."""
    train, test = discretised(problem)
    model = BNClassifier(
        structure=structure["edges"], calibrate=calibrate, random_state=seed, **settings
    )
    _compile("nb", settings["objective"])
    start = time.process_time()
    # The monitored rows only add a column to the curve.
    model.fit(train.features, train.labels, monitor=(test.features, test.labels))
    seconds = time.process_time() - start
    used = dict(model.settings_ if model.training == "auto" else settings)
    # The gradient can vanish before the steps asked for are done.
    if (steps := len(model.training_curve_) - 1) < used.get("iterations", 0):
        used["steps taken"] = steps
    if calibrate:
        used["temperature"] = model.temperature_
    rows = measure(
        Scorer(list(model.classes_), model.predict_log_proba),
        train,
        test,
        shares,
        seed,
        entries=model.network_.entries,
        fallback=model.fallback_ is not None,
        settings=", ".join(
            f"{key}={value:.3g}" for key, value in used.items() if not isinstance(value, str)
        ),
        structure_seconds=structure["seconds"],
        seconds=seconds,
    )
    if calibrate:
        model.temperature_ = 1.0
        model.fallback_ = model.fallback_ and replace(model.fallback_, temperatures=())
        rows += uncalibrated(Scorer(list(model.classes_), model.predict_log_proba), test)
    curve = model.training_curve_.rename(columns={"monitor_accuracy": "accuracy"})
    return [*rows, *curve.assign(kind="curve").to_dict("records")]


def validate_structure(validation: Problem, name: str, objectives: Sequence[str], seed: int) -> Row:
    """A structure, and how each objective fares with it on rows that its search never saw."""
    structure = learn_structure(validation, name)
    train, held = discretised(validation)
    candidates = []
    for objective in objectives:
        model = _fitted(train, structure=structure["edges"], objective=objective, random_state=seed)
        hits = Scorer(list(model.classes_), model.predict_log_proba).hits(held)
        candidates.append({"candidate_method": objective, "rows": len(held), "hits": hits})
    return structure | {"candidates": candidates}


def fit_best(
    problem: Problem, shares: Sequence[float], seed: int, calibrate: bool = False, **structures: Row
) -> list[Row]:
    """Refit the winner of `validate_structure` on all training rows, and measure it alone."""
    candidates = [
        {"kind": "candidate", "candidate_structure": name, "chosen": False, **candidate}
        for name in sorted(structures, key=STRUCTURES.index)
        for candidate in structures[name]["candidates"]
    ]
    # A tie goes to the fewest edges, then to the first: an order that no config changes.
    edges = {name: len(structure["edges"]) for name, structure in structures.items()}
    best = min(candidates, key=lambda each: (-each["hits"], edges[each["candidate_structure"]]))
    best["chosen"] = True
    structure = structures[best["candidate_structure"]]
    settings = {"objective": best["candidate_method"]}
    calibrate = calibrate and best["candidate_method"] == "mm"
    return [*fit_network(problem, structure, settings, shares, seed, calibrate), *candidates]


@cache
def _compile(structure: str, objective: str) -> None:
    """Fit a toy, so that compiling the kernels is not timed as part of the first real fit."""
    values = np.random.default_rng(0).integers(2, size=(40, 4))
    model = BNClassifier(structure=structure, objective=objective, training="manual", iterations=1)
    model.fit(values[:, 1:], values[:, 0]).predict(values[:, 1:])


def _fitted(train: Examples, **parameters: Any) -> Any:
    # No caller reads the probabilities.
    return BNClassifier(calibrate=False, **parameters).fit(train.features, train.labels)


def fit_baseline(
    problem: Problem, structure: Row, method: str, shares: Sequence[float], seed: int
) -> list[Row]:
    """Choose C on validation rows, refit on all training rows, and measure the result."""
    train, test = discretised(problem)
    network = _fitted(
        train, structure=structure["edges"], objective="ml", training="manual"
    ).network_
    commonest = inputs.encode(network.schema, train.features.mode()[:1])

    def design(features: pd.DataFrame) -> Any:
        # A linear model cannot sum a feature out.
        codes = inputs.encode(network.schema, features)
        return indicators(network.dag, np.where(codes < 0, commonest, codes))

    start = time.process_time()
    held_out = train.positions(seed) < VALIDATION_SHARE
    model = tuned(
        BASELINES[method](seed), design(train.features), train.labels.to_numpy(), held_out
    )
    seconds = time.process_time() - start
    is_logistic = isinstance(model, LogisticRegression)

    def scores(features: pd.DataFrame) -> Floats:
        values = model.decision_function(design(features))
        if values.ndim == 1:
            values = np.column_stack([-values, values]) / 2
        return np.asarray(log_softmax(values, axis=1) if is_logistic else values)

    stopped = ", not converged" if np.max(model.n_iter_) >= MAX_ITERATIONS else ""
    return measure(
        Scorer(list(model.classes_), scores, gives_log_probabilities=is_logistic),
        train,
        test,
        shares,
        seed,
        entries=model.coef_.size + model.intercept_.size,
        settings=f"C={model.C:.3g}{stopped}",
        structure_seconds=structure["seconds"],
        seconds=seconds,
    )


def tuned(model: Any, X: Any, y: Any, held_out: Any) -> Any:
    """The model fitted on all rows, with the C that was most accurate on those held out."""
    kept, held = (X[~held_out], y[~held_out]), (X[held_out], y[held_out])
    best, best_accuracy, worse = model, -1.0, 0
    with warnings.catch_warnings():
        # The rows say if the final fit stopped early.
        warnings.simplefilter("ignore", ConvergenceWarning)
        for c in PATH / len(y):
            accuracy = model.set_params(C=c).fit(*kept).score(*held)
            worse = worse + 1 if accuracy < best_accuracy else 0
            if accuracy > best_accuracy:
                # The copy keeps its coefficients, from which a warm start goes on.
                best, best_accuracy = deepcopy(model), accuracy
            if worse == PATIENCE:
                break
        return best.fit(X, y)
