"""A saved classifier: a saved network, and a few fields of its own. See docs/formats.md."""

from dataclasses import dataclass
from typing import Literal

from permbn.data.encoding import label
from permbn.errors import InputError, require_number
from permbn.networks.files.saved import SavedNetwork, from_version_1
from permbn.numerics.bins import bin_names
from permbn.reading.new_rows import Reading
from permbn.writing.stored import Record, StoredFormat

#: How a file that permbn wrote begins.
BEGINNING = rb'\s*\{\s*"format":\s*"permbn-model"'


@dataclass(frozen=True)
class SavedModel:
    """``classes`` are the first node's levels, as ``predict`` gives them."""

    objective: Literal["ml", "cll", "mm"]
    temperature: float
    classes: tuple[str | bool | int | float, ...]
    named: bool
    reading: Reading
    network: SavedNetwork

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
        "network": from_version_1({"nodes": nodes, "chosen": []}),
    }


MODEL_FILE = StoredFormat("permbn-model", 3, SavedModel, _migrate)
