"""A model as a JSON file. It holds names and numbers only, so loading one runs no code."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from permbn.classifiers.estimator import OBJECTIVES
from permbn.classifiers.network import ClassifierNetwork
from permbn.classifiers.table.examples import Reading, bin_names
from permbn.classifiers.table.model import TableModel
from permbn.errors import InputError
from permbn.writing.files import write_text

FORMAT = "permbn-model"
VERSION = 1


def save_model(model: TableModel, path: Path) -> None:
    network = model.network
    nodes = [
        {
            "name": name,
            "levels": levels,
            "cuts": model.cuts.get(name),
            "parents": [network.names[parent] for parent in parents],
            "table": table.tolist(),
        }
        for name, levels, parents, table in zip(
            network.names, network.levels, network.parents, network.tables, strict=True
        )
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
