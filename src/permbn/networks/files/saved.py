"""A network as JSON, alone or inside a saved classifier. docs/formats.md describes the format."""

from dataclasses import dataclass

import numpy as np

from permbn.data.schema import Schema
from permbn.errors import InputError, require_known
from permbn.networks.joint import Edges, Joint, families, from_tables
from permbn.nodes.kinds import KINDS
from permbn.nodes.number import NumberNode
from permbn.writing.stored import Record, StoredFormat, plain


@dataclass(frozen=True)
class SavedNode:
    kind: str
    parents: tuple[str, ...]
    parameters: dict[str, list[float]]


@dataclass(frozen=True)
class SavedNetwork:
    """``nodes`` has an entry for each column of the schema, in its order."""

    schema: Schema
    nodes: tuple[SavedNode, ...]
    chosen: Edges

    @classmethod
    def of(cls, joint: Joint) -> "SavedNetwork":
        nodes = (
            SavedNode(
                node.kind,
                tuple(joint.names[parent] for parent in parents),
                {key: values.tolist() for key, values in node.parameters().items()},
            )
            for node, parents in zip(joint.nodes, joint.parents, strict=True)
        )
        return cls(joint.schema, tuple(nodes), joint.chosen)

    def joint(self, name: str) -> Joint:
        position = {column: at for at, column in enumerate(self.schema)}
        for node in self.nodes:
            require_known("kind of node", [node.kind], KINDS)
            require_known("parent", node.parents, position)
        parents = tuple(tuple(position[parent] for parent in node.parents) for node in self.nodes)
        for node, column in zip(self.nodes, self.schema.columns, strict=False):
            if (KINDS[node.kind] is NumberNode) == bool(column.levels):
                raise InputError(f"A node of the kind {node.kind!r} does not suit {column.name!r}.")
        nodes = (
            KINDS[node.kind].restore(family, {k: np.array(v) for k, v in node.parameters.items()})
            for node, family in zip(self.nodes, families(self.schema, parents), strict=True)
        )
        return Joint(self.schema, parents, tuple(nodes), name, self.chosen)


def from_version_1(record: Record, _: int = 1) -> Record:
    """Version 1 has only tables, and each node has its own levels and cut points."""
    nodes = record["nodes"]
    names, levels = [node["name"] for node in nodes], [node["levels"] for node in nodes]
    parents = [[*map(names.index, node["parents"])] for node in nodes]
    tables = [
        np.reshape(node["table"], [len(levels[member]) for member in (*parents[at], at)])
        for at, node in enumerate(nodes)
    ]
    cuts = {node["name"]: node["cuts"] for node in nodes if node.get("cuts") is not None}
    saved = SavedNetwork.of(from_tables(names, levels, parents, tables, cuts=cuts))
    return {**plain(saved), "chosen": record["chosen"]}


NETWORK_FILE = StoredFormat("permbn-network", 2, SavedNetwork, from_version_1)
