"""A saved classifier: a saved network, and a few fields of its own. See docs/formats.md."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from permbn.classifiers.gaps import Fallback
from permbn.data.encoding import label
from permbn.errors import InputError, require_known, require_number
from permbn.networks.dag import Dag
from permbn.networks.files.saved import SavedNetwork, from_version_1
from permbn.numerics.bins import bin_names
from permbn.reading.new_rows import Reading
from permbn.writing.stored import Record, StoredFormat

#: How a file that permbn wrote begins.
BEGINNING = rb'\s*\{\s*"format":\s*"permbn-model"'


@dataclass(frozen=True)
class SavedFallback:
    """A `Fallback`, whose counts are flat."""

    counts: tuple[list[int], ...]
    smoothing: float
    telling: tuple[int, ...]
    temperatures: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, fallback: Fallback) -> "SavedFallback":
        counts = tuple(table.astype(int).ravel().tolist() for table in fallback.counts)
        return cls(counts, float(fallback.smoothing), fallback.telling, fallback.temperatures)

    def restored(self, dag: Dag) -> Fallback:
        shapes, shares = [*map(dag.shape, dag.nodes)], [share for share, _ in self.temperatures]
        if [*map(len, self.counts)] != [*map(math.prod, shapes)] or min(map(min, self.counts)) < 0:
            raise InputError("Its fallback needs a count of at least 0 for each cell of a table.")
        if not all(low < high for low, high in pairwise([0, *shares, 1])):
            raise InputError("The shares of its fallback must rise from above 0 to below 1.")
        require_known("telling node of its fallback", self.telling, dag.nodes[1:])
        for number in (self.smoothing, *(value for _, value in self.temperatures)):
            require_number("its fallback's smoothing or temperature", number)
        counts = [np.array(own, float).reshape(shapes[at]) for at, own in enumerate(self.counts)]
        return Fallback(counts, self.smoothing, self.telling, self.temperatures)


@dataclass(frozen=True)
class SavedModel:
    """``classes`` are the first node's levels, as ``predict`` gives them."""

    objective: Literal["ml", "cll", "mm"]
    temperature: float
    classes: tuple[str | bool | int | float, ...]
    named: bool
    reading: Reading
    network: SavedNetwork
    fallback: SavedFallback | None

    def __post_init__(self) -> None:
        require_number("its temperature", self.temperature)
        columns = self.network.schema.columns
        if len(columns) < 2 or tuple(map(label, self.classes)) != columns[0].levels:
            raise InputError("It needs a first node whose levels are its classes, and a feature.")


def _migrate(record: Record, version: int) -> Record:
    """Versions 1 and 2 hold the nodes of a network of version 1. Only 2 has a temperature."""
    nodes = record.pop("nodes")
    for node in nodes:
        if node["cuts"] is not None and set(bin_names(node["cuts"])) != set(node["levels"]):
            raise InputError(f"The cut points of {node['name']!r} do not match its levels.")
    return record | {
        "temperature": 1.0 if version == 1 else record["temperature"],
        "classes": nodes[0]["levels"],
        "named": True,
        "fallback": None,
        "network": from_version_1({"nodes": nodes, "chosen": []}),
    }


MODEL_FILE = StoredFormat("permbn-model", 3, SavedModel, _migrate)
