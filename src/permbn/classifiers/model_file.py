"""A saved classifier: a saved network, and a few fields of its own. See docs/formats.md."""

from dataclasses import dataclass
from typing import Literal

from permbn.data.cells import number
from permbn.data.encoding import label
from permbn.data.schema import Schema
from permbn.errors import InputError, require_number
from permbn.networks.files.saved import SavedNetwork, from_version_1
from permbn.numerics.bins import bin_names
from permbn.reading.options import ReadOptions
from permbn.writing.stored import Record, StoredFormat

#: How a file that permbn wrote begins.
BEGINNING = rb'\s*\{\s*"format":\s*"permbn-model"'


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a later file must share with the training rows for its cells to mean the same.

    Attributes:
        missing: the cells that meant "missing".
        case: whether labels that differ in letter case were kept apart or merged.
        categorical: the columns whose levels were kept as typed.
        unnamed_columns: the width of the training file if it had no header.
    """

    missing: tuple[str, ...] = ReadOptions.missing
    case: str | None = None
    categorical: tuple[str, ...] = ()
    unnamed_columns: int | None = None

    def __post_init__(self) -> None:
        if self.case not in (None, "keep", "merge"):
            raise InputError(f"{self.case!r} is no rule for letter case.")

    @classmethod
    def keeping(cls, schema: Schema) -> "Reading":
        """The reading that spares these columns' labels: NA stays a label, and 1.10 is not 1.1."""
        labels = {level for column in schema.columns for level in column.levels}
        respelt = {text for text in labels if label(number(text)) not in (text, "nan")}
        return cls(
            missing=tuple(marker for marker in cls.missing if marker not in labels),
            categorical=tuple(name for name in schema if respelt & set(schema[name].levels)),
        )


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
