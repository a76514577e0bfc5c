"""The tasks that learn Bayesian network classifiers."""

import time
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.table.examples import Examples
from permbn.studies.classification.measures import Row, Scorer, measure
from permbn.studies.classification.problem import STRUCTURES, Problem, discretised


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
) -> list[Row]:
    """Learn the parameters of a structure, and measure the result."""
    train, test = discretised(problem)
    model = BNClassifier(structure=structure["edges"], random_state=seed, **settings)
    _compile("nb", settings["objective"])
    start = time.process_time()
    # The monitored rows only add a column to the curve.
    model.fit(train.features, train.labels, monitor=(test.features, test.labels))
    seconds = time.process_time() - start
    used = dict(model.settings_ if model.training == "auto" else settings)
    # The gradient can vanish before the steps asked for are done.
    if (steps := len(model.training_curve_) - 1) < used.get("iterations", 0):
        used["steps taken"] = steps
    rows = measure(
        Scorer(list(model.classes_), model.predict_log_proba),
        train,
        test,
        shares,
        seed,
        entries=model.network_.entries,
        settings=", ".join(
            f"{key}={value:.3g}" for key, value in used.items() if not isinstance(value, str)
        ),
        structure_seconds=structure["seconds"],
        seconds=seconds,
    )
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


def fit_best(problem: Problem, shares: Sequence[float], seed: int, **structures: Row) -> list[Row]:
    """Refit the winner of `validate_structure` on all training rows, and measure it alone."""
    candidates = [
        {"kind": "candidate", "candidate_structure": name, "chosen": False, **candidate}
        for name in sorted(structures, key=STRUCTURES.index)
        for candidate in structures[name]["candidates"]
    ]
    # A tie goes to the fewest edges, then to the first: an order that no config changes.
    best = min(
        candidates,
        key=lambda each: (
            -each["hits"],
            len(structures[each["candidate_structure"]]["edges"]),
        ),
    )
    best["chosen"] = True
    structure, settings = (
        structures[best["candidate_structure"]],
        {"objective": best["candidate_method"]},
    )
    return [*fit_network(problem, structure, settings, shares, seed), *candidates]


@cache
def _compile(structure: str, objective: str) -> None:
    """Fit a toy, so that compiling the kernels is not timed as part of the first real fit."""
    values = np.random.default_rng(0).integers(2, size=(40, 4))
    model = BNClassifier(structure=structure, objective=objective, training="manual", iterations=1)
    model.fit(values[:, 1:], values[:, 0]).predict(values[:, 1:])


def _fitted(train: Examples, **parameters: Any) -> Any:
    return BNClassifier(**parameters).fit(train.features, train.labels)
