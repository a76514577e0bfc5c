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
from permbn.classifiers.table.examples import Examples, Reading
from permbn.data.bins import bin_names
from permbn.errors import InputError, require_number
from permbn.writing.files import write_text

FORMAT = "permbn-model"
#: Version 2 adds the temperature. A model without one is still written as version 1.
VERSION = 2


@dataclass(frozen=True, eq=False)
class TableModel:
    network: ClassifierNetwork
    objective: str
    temperature: float = 1.0
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def fit(cls, examples: Examples, classifier: BNClassifier) -> "TableModel":
        examples = examples.without_empty_features()
        fitted = clone(classifier).set_params(numeric=examples.numeric)
        fitted.fit(examples.features, examples.labels)
        return cls(fitted.network_, fitted.objective, fitted.temperature_)

    @property
    def target(self) -> str:
        return self.network.names[0]

    @property
    def columns(self) -> dict[str, tuple[str, ...] | None]:
        """The labels that each column held in training, or ``None`` where it held numbers."""
        nodes = zip(self.network.names, self.network.levels, strict=True)
        return {name: None if name in self.network.cuts else levels for name, levels in nodes}

    def evidence(self, features: pd.DataFrame) -> pd.DataFrame:
        """The model's features, with NaN for absent ones, missing cells and unseen labels."""
        known = features.reindex(columns=self.network.names[1:])
        # The reader of new rows reports unseen labels, so the estimator need not warn of them.
        for name, levels in self.columns.items():
            if levels and name != self.target:
                known[name] = known[name].astype("category").cat.set_categories(levels)
        return known

    def log_probabilities(self, features: pd.DataFrame) -> pd.DataFrame:
        """One column per class. What `evidence` lacks is summed out."""
        classifier = BNClassifier.from_network(self.network, self.temperature)
        posterior = classifier.predict_log_proba(self.evidence(features))
        return pd.DataFrame(posterior, features.index, classifier.classes_)

    def probabilities(self, features: pd.DataFrame) -> pd.DataFrame:
        return np.exp(self.log_probabilities(features))


def save_model(model: TableModel, path: Path) -> None:
    network, names = model.network, model.network.names
    nodes = [
        {
            "name": name,
            "levels": network.levels[node],
            "cuts": network.cuts.get(name),
            "parents": [names[parent] for parent in network.parents[node]],
            "table": network.tables[node].tolist(),
        }
        for node, name in enumerate(names)
    ]
    # A reader of version 1 would overlook a temperature, and print other probabilities.
    tempered = {"version": VERSION, "temperature": model.temperature}
    document = {
        "format": FORMAT,
        **({"version": 1} if model.temperature == 1 else tempered),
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
        _require(version in (1, VERSION), "it has no valid format version")
        temperature = 1.0 if version == 1 else document["temperature"]
        require_number("its temperature", temperature)
        objective = document["objective"]
        _require(objective in OBJECTIVES, f"{objective!r} is no objective")
        network, reading = _network(document["nodes"]), _reading(document["reading"])
        return TableModel(network, objective, float(temperature), reading)
    except KeyError as error:
        raise InputError(f"The model {path} is damaged: {error} is absent.") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"The model {path} is damaged: {str(error).rstrip('.')}.") from None


def _network(nodes: list[dict[str, Any]]) -> ClassifierNetwork:
    names = _texts([node["name"] for node in nodes], "the nodes' names")
    _require(len(names) > 1, "it has no feature")
    position = {name: index for index, name in enumerate(names)}
    return ClassifierNetwork(
        names,
        tuple(_texts(node["levels"], f"the levels of {node['name']!r}") for node in nodes),
        tuple(tuple(position[parent] for parent in node["parents"]) for node in nodes),
        tuple(np.array(node["table"], float) for node in nodes),
        cuts={node["name"]: _cuts(node) for node in nodes[1:] if node["cuts"] is not None},
    )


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
