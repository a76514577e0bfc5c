"""The tasks that fit `BNClassifier`, as ``permbn fit`` does, and measure it.

A model's measurements are one row, whose lists ``TABLE.COLUMN`` make the named tables.
"""

import hashlib
import json
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.examples import Examples
from permbn.classifiers.holdout import judged
from permbn.classifiers.structure.trees import STRUCTURES
from permbn.data.unseen import UnseenWarning
from permbn.errors import InputError
from permbn.numerics.arrays import Floats

VALIDATION_SHARE = 0.2
#: The structure and the method of the configuration chosen on validation rows.
BEST = "best"
COUNTING = {"objective": "ml", "training": "manual"}
Row = dict[str, Any]
CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class Problem:
    """Training and test rows. Equal checksums make equal problems."""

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
        train = train.without_empty_features()
        test = Examples(test.features[train.features.columns], test.labels)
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


@dataclass(frozen=True)
class Scorer:
    """A fitted model: ``scores`` gives a column per class, and the largest wins."""

    classes: Sequence[str]
    scores: Callable[[pd.DataFrame], Floats]
    gives_log_probabilities: bool = True

    def answers(self, examples: Examples) -> tuple[Floats, Any]:
        """The scores, and each row's true column."""
        return self.scores(examples.features), pd.Index(self.classes).get_indexer(examples.labels)

    def hits(self, examples: Examples) -> int:
        scores, truth = self.answers(examples)
        return int((scores.argmax(axis=1) == truth).sum())


def fitted(problem: Problem, **parameters: Any) -> tuple[BNClassifier, float]:
    """The estimator, and its CPU seconds. The test rows only add a column to its curve."""
    train, test, structure = problem.train, problem.test, parameters["structure"]
    _compile(structure if isinstance(structure, str) else "nb", parameters["objective"])
    model, start = BNClassifier(numeric=train.numeric, **parameters), time.process_time()
    model.fit(train.features, train.labels, monitor=(test.features, test.labels))
    return model, time.process_time() - start


def quiet() -> Any:
    """A level that only the test rows have is a gap, which is no news for each model."""
    return warnings.catch_warnings(action="ignore", category=UnseenWarning)


def learn_structure(problem: Problem, name: str) -> Row:
    """The edges that a search finds. They depend on no other setting, so models share them."""
    with quiet():
        model, seconds = fitted(problem, structure=name, **COUNTING)
    return {"edges": [list(edge) for edge in model.edges_], "seconds": seconds}


def is_calibrated(problem: Problem, objective: str) -> bool:
    """Whether a self-tuned model's temperatures matter. CLL has them only for rows with gaps.

    To fit them the estimator repeats its search on parts of the rows, so it cannot be given edges.
    """
    complete = problem.test.features.select_dtypes("number").notna().all().sum()
    return objective == "mm" or (objective == "cll" and complete < problem.test.features.shape[1])


def fit_network(
    problem: Problem,
    structure: str | Row,
    settings: Mapping[str, Any],
    shares: Sequence[float],
    seed: int,
) -> list[Row]:
    """Fit and measure a model. Given the edges of a search, it fits no temperature."""
    shared = {} if isinstance(structure, str) else structure
    given = (
        {"structure": shared["edges"], "calibrate": False} if shared else {"structure": structure}
    )
    with quiet():
        model, seconds = fitted(problem, random_state=seed, **given, **settings)
        row = measure(_scorer(model), problem.train, problem.test, shares, seed)
        used = dict(model.settings_ if model.training == "auto" else settings)
        # The gradient can vanish before the steps asked for are done.
        if (steps := len(model.training_curve_) - 1) < used.get("iterations", 0):
            used["steps taken"] = steps
        if not shared and model.objective == "mm":
            used["temperature"] = model.temperature_
            bare = _scorer(BNClassifier.from_network(model.network_)).answers(problem.test)
            row["uncalibrated_log_loss"] = judged(*bare)["log_loss"]
            row |= listed("uncalibrated", reliability(*bare))
    numbers = (f"{key}={value:.3g}" for key, value in used.items() if not isinstance(value, str))
    row |= {"entries": model.network_.entries, "fallback": model.fallback_ is not None}
    row |= listed("curves", model.training_curve_.rename(columns={"monitor_accuracy": "accuracy"}))
    row |= {"settings": ", ".join(numbers), "structure_seconds": shared.get("seconds")}
    return [row | {"seconds": seconds}]


def validate_structure(validation: Problem, name: str, objectives: Sequence[str], seed: int) -> Row:
    """How each objective fares with a structure, on rows that its search never saw."""
    edges, hits = learn_structure(validation, name)["edges"], {}
    for objective in objectives:
        settings = {"objective": objective, "calibrate": False, "random_state": seed}
        with quiet():
            model, _ = fitted(validation, structure=edges, **settings)
            hits[objective] = _scorer(model).hits(validation.test)
    return {"edges": len(edges), "rows": len(validation.test), "hits": [*hits.items()]}


def fit_best(
    problem: Problem, shares: Sequence[float], seed: int, calibrate: bool, **found: Any
) -> list[Row]:
    """The row of the winner of `validate_structure`, fitted on all training rows.

    ``found`` has each structure's validation, and the grid's rows as ``STRUCTURE OBJECTIVE``.
    """
    table = [
        {"structure": name, "method": objective, "rows": found[name]["rows"], "hits": hits}
        for name in filter(found.get, STRUCTURES)
        for objective, hits in found[name]["hits"]
    ]
    # A tie goes to the fewest edges, then to the first: an order that no config changes.
    best = min(table, key=lambda each: (-each["hits"], found[each["structure"]]["edges"]))
    name, objective = best["structure"], best["method"]
    if not (rows := found.get(f"{name} {objective}")):
        searches = calibrate and is_calibrated(problem, objective)
        structure = name if searches else learn_structure(problem, name)
        rows = fit_network(problem, structure, {"objective": objective}, shares, seed)
    return [rows[0] | listed("validation", [each | {"chosen": each is best} for each in table])]


def _scorer(model: BNClassifier) -> Scorer:
    return Scorer(list(model.classes_), model.predict_log_proba)


@cache
def _compile(structure: str, objective: str) -> None:
    """Fit a toy, so that compiling the kernels is not timed as part of the first real fit."""
    values = np.random.default_rng(0).integers(2, size=(40, 4))
    model = BNClassifier(structure=structure, objective=objective, training="manual", iterations=1)
    model.fit(values[:, 1:], values[:, 0]).predict(values[:, 1:])


def listed(name: str, table: Any) -> Row:
    """A table as cells of a row."""
    return {f"{name}.{column}": values.tolist() for column, values in pd.DataFrame(table).items()}


def measure(
    model: Scorer, train: Examples, test: Examples, shares: Sequence[float], seed: int
) -> Row:
    scores, truth = model.answers(test)
    predicted = scores.argmax(axis=1)
    row = {"training_rows": len(train), "training_hits": model.hits(train)} | judged(scores, truth)
    if model.gives_log_probabilities:
        bins = reliability(scores, truth)
        gaps = (bins["confidence"] * bins["rows"] - bins["hits"]).abs()
        row |= {"calibration_error": float(gaps.sum() / len(test))} | listed("reliability", bins)
    else:
        row["log_loss"] = None
    pairs, counts = np.unique(np.column_stack([truth, predicted]), axis=0, return_counts=True)
    label, said = np.array(model.classes, object)[pairs.T]
    row |= listed("confusion", {"label": label, "predicted": said, "rows": counts})
    # One draw serves every share and model: the same cells go, and more of them as the share grows.
    draws = np.random.default_rng(seed).random(test.features.shape, np.float32)
    hits = [model.hits(Examples(test.features.mask(draws < each), test.labels)) for each in shares]
    row |= listed("missing", {"share": shares, "rows": len(test), "hits": hits})
    return row | listed("mistakes", {"row": np.flatnonzero(predicted != truth)})


def reliability(logs: Floats, truth: Any) -> pd.DataFrame:
    """The predictions in equally wide bins of the winning class's probability."""
    confidence, right = np.exp(logs.max(axis=1)), logs.argmax(axis=1) == truth
    bins = np.minimum((confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    groups = pd.DataFrame({"p": confidence, "right": right}).groupby(bins)
    return groups.agg(confidence=("p", "mean"), rows=("p", "size"), hits=("right", "sum"))
