"""A classifier for a user's table: the network, how the columns were read for it, and its file.

The file is JSON with names and numbers only, so loading one runs no code.
"""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from permbn.classifiers.estimator import OBJECTIVES, BNClassifier
from permbn.classifiers.network import ClassifierNetwork
from permbn.classifiers.table.examples import Cuts, Examples, Reading, bin_names, discretise
from permbn.errors import InputError
from permbn.writing.files import write_text

FOLDS = 5
#: Past this many rows, one fold is a large enough sample and the others are not fitted.
MAX_CROSS_VALIDATED_ROWS = 5_000
FORMAT = "permbn-model"
VERSION = 1


@dataclass(frozen=True, eq=False)
class TableModel:
    network: ClassifierNetwork
    cuts: Cuts
    objective: str
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def fit(cls, examples: Examples, classifier: BNClassifier) -> "TableModel":
        examples = examples.without_empty_features()
        cuts = examples.learn_cuts()
        fitted = clone(classifier).fit(discretise(examples.features, cuts), examples.labels)
        return cls(fitted.network_, cuts, classifier.objective)

    @property
    def target(self) -> str:
        return self.network.names[0]

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of each feature."""
        return dict(zip(self.network.names[1:], self.network.levels[1:], strict=True))

    @property
    def columns(self) -> dict[str, tuple[str, ...] | None]:
        """The labels that each column held in training, or ``None`` where it held numbers."""
        nodes = zip(self.network.names, self.network.levels, strict=True)
        return {name: None if name in self.cuts else levels for name, levels in nodes}

    def evidence(self, features: pd.DataFrame) -> pd.DataFrame:
        """Each feature's level; NaN for absent features, missing cells and unseen labels."""
        discrete = discretise(features.reindex(columns=list(self.levels)), self.cuts)
        # The reader of new rows reports unseen labels, so the estimator need not warn of them.
        for name, levels in self.levels.items():
            discrete[name] = discrete[name].cat.set_categories(levels)
        return discrete

    def probabilities(self, features: pd.DataFrame) -> pd.DataFrame:
        """One column per class. What `evidence` lacks is summed out."""
        classifier = BNClassifier.from_network(self.network)
        posterior = classifier.predict_proba(self.evidence(features))
        return pd.DataFrame(posterior, features.index, classifier.classes_)


@dataclass(frozen=True)
class HeldOut:
    """How many of the ``rows`` held out a model got right, and the commonest class did.

    ``expected_hits`` is how many the model's own probabilities promised.
    """

    folds: int
    rows: int
    hits: int
    baseline_hits: int
    expected_hits: float


def hold_out(examples: Examples, classifier: BNClassifier, seed: int) -> HeldOut:
    """Score all of the learning, cut points and structure included, on rows that it never saw."""
    fold_of = np.floor(examples.positions(seed) * FOLDS)
    folds = FOLDS if len(examples) <= MAX_CROSS_VALIDATED_ROWS else 1
    rows = hits = baseline_hits = 0
    expected_hits = 0.0
    for fold in range(folds):
        kept, held = examples.split(fold_of == fold)
        if len(held) == 0 or kept.features.isna().all(axis=None):
            continue
        probabilities = TableModel.fit(kept, classifier).probabilities(held.features)
        rows += len(held)
        hits += int((probabilities.idxmax(axis=1) == held.labels).sum())
        expected_hits += probabilities.max(axis=1).sum()
        baseline_hits += int((held.labels == kept.labels.mode()[0]).sum())
    return HeldOut(folds, rows, hits, baseline_hits, expected_hits)


def save_model(model: TableModel, path: Path) -> None:
    network, names = model.network, model.network.names
    nodes = [
        {
            "name": name,
            "levels": network.levels[node],
            "cuts": model.cuts.get(name),
            "parents": [names[parent] for parent in network.parents[node]],
            "table": network.tables[node].tolist(),
        }
        for node, name in enumerate(names)
    ]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "objective": model.objective,
        "reading": asdict(model.reading),
        "nodes": nodes,
    }
    write_text(json.dumps(document) + "\n", path)


def load_model(path: Path) -> TableModel:
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a model from `permbn fit`, or it is cut short or damaged.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has model format version {version}, and this permbn reads up to version "
            f"{VERSION}. Upgrade permbn, or fit the model again."
        )
    try:
        _require(version == VERSION, "it has no valid format version")
        return _model(document["nodes"], document["objective"], document["reading"])
    except KeyError as error:
        raise InputError(f"The model {path} is damaged: {error} is absent.") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"The model {path} is damaged: {str(error).rstrip('.')}.") from None


def _model(nodes: list[dict[str, Any]], objective: str, reading: dict[str, Any]) -> TableModel:
    _require(objective in OBJECTIVES, f"{objective!r} is no objective")
    names = _texts([node["name"] for node in nodes], "the nodes' names")
    _require(len(names) > 1, "it has no feature")
    position = {name: index for index, name in enumerate(names)}
    network = ClassifierNetwork(
        names,
        tuple(_texts(node["levels"], f"the levels of {node['name']!r}") for node in nodes),
        tuple(tuple(position[parent] for parent in node["parents"]) for node in nodes),
        tuple(np.array(node["table"], float) for node in nodes),
    )
    cuts = {node["name"]: _cuts(node) for node in nodes[1:] if node["cuts"] is not None}
    return TableModel(network, cuts, objective, _reading(reading))


def _cuts(node: dict[str, Any]) -> list[float]:
    cuts = [float(cut) for cut in node["cuts"]]
    _require(
        all(map(math.isfinite, cuts))
        and cuts == sorted(set(cuts))
        and set(bin_names(cuts)) == set(node["levels"]),
        f"the cut points of {node['name']!r} do not match its levels",
    )
    return cuts


def _reading(entries: dict[str, Any]) -> Reading:
    case, width = entries["case"], entries["unnamed_columns"]
    _require(case in (None, "keep", "merge"), f"{case!r} is no rule for letter case")
    _require(isinstance(width, int | None), f"{width!r} is no number of columns")
    missing = _texts(entries["missing"], "the markers of missing cells")
    categorical = _texts(entries["categorical"], "the categorical columns")
    return Reading(missing=missing, case=case, categorical=categorical, unnamed_columns=width)


def _texts(values: Any, what: str) -> tuple[str, ...]:
    are_text = isinstance(values, list) and all(isinstance(value, str) for value in values)
    _require(are_text and len(set(values)) == len(values), f"{what} are not distinct texts")
    return tuple(values)


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
