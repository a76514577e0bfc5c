"""A joint distribution: columns, their parents, and a node for each. `Network` adds the methods."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from permbn.data.encoding import label
from permbn.data.schema import Column, Kind, Schema
from permbn.errors import InputError, listed, require_known
from permbn.networks.dag import Dag, Parents
from permbn.networks.elimination import Engine
from permbn.nodes.base import Family, Node
from permbn.nodes.table import TableNode
from permbn.numerics.arrays import Floats
from permbn.numerics.bins import bin_names

Edges = tuple[tuple[str, str], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Joint:
    """See `Network`, which describes these attributes."""

    schema: Schema
    parents: Parents
    nodes: tuple[Node, ...]
    name: str = ""
    chosen: Edges = ()

    def __post_init__(self) -> None:
        if strangers := sorted(set(self.chosen).difference(self.edges)):
            raise InputError(f"The chosen direction {strangers[0]} is not an edge.")

    @classmethod
    def of(cls, joint: "Joint") -> Self:
        """The same distribution, as this class."""
        made = cls.__new__(cls)
        vars(made).update(vars(joint))
        return made

    @cached_property
    def dag(self) -> Dag:
        return dag_of(self.schema, self.parents)

    @property
    def names(self) -> tuple[str, ...]:
        return self.dag.names

    @property
    def edges(self) -> Edges:
        return self.dag.edges

    @cached_property
    def levels(self) -> tuple[tuple[str, ...], ...]:
        return tuple(column.levels for column in self.schema.columns)

    @property
    def cuts(self) -> dict[str, list[float]]:
        return {name: list(own.cuts) for name, own in self.schema.items() if own.cuts is not None}

    @cached_property
    def all_tables(self) -> bool:
        return all(isinstance(node, TableNode) for node in self.nodes)

    @cached_property
    def tables(self) -> tuple[Floats, ...]:
        if not self.all_tables:
            pairs = zip(self.names, self.nodes, strict=True)
            others = [name for name, node in pairs if not isinstance(node, TableNode)]
            raise InputError(
                f"This needs a table for every node, and there is none for {listed(others, 5)}. "
                "Fit the network again with bins=3 (permbn learn --bin-all), which cuts numbers "
                "into groups, and give no node very many parents."
            )
        return tuple(node.table for node in self.nodes if isinstance(node, TableNode))

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.dag, self.tables)


def dag_of(schema: Schema, parents: Parents) -> Dag:
    """The graph of these columns. Unsound columns and parents are refused."""
    if not 0 < len(set(schema)) == len(schema.columns) == len(parents):
        raise InputError("A network needs nodes, each with a name of its own and its parents.")
    for column, given in zip(schema.columns, parents, strict=True):
        name, count = column.name, len(column.levels)
        if column.kind is not Kind.NUMBERS and not 0 < count == len(set(column.levels)):
            raise InputError(f"Node {name!r} must have levels, all different.")
        if column.kind is Kind.NUMBERS and (count or column.cuts is not None):
            raise InputError(
                f"Node {name!r} holds numbers, so it cannot have levels or cut points."
            )
        if column.cuts is not None:
            ascending = all(a < b for a, b in pairwise((-math.inf, *column.cuts, math.inf)))
            if len(column.cuts) != count - 1 or not ascending:
                raise InputError(f"Node {name!r} must have {count - 1} cut points, ascending.")
        if len({parent for parent in given if parent in range(len(parents))}) < len(given):
            raise InputError(
                f"The parents of node {name!r} must be positions in names, each given once."
            )
    return Dag(tuple(schema), tuple(len(column.levels) for column in schema.columns), parents)


def families(schema: Schema, parents: Parents) -> list[Family]:
    """The columns of each node's parents, and then its own."""
    dag = dag_of(schema, parents)
    return [[schema.columns[member] for member in dag.family(node)] for node in dag.nodes]


def table_nodes(
    schema: Schema, parents: Parents, tables: Sequence[ArrayLike]
) -> tuple[TableNode, ...]:
    return tuple(map(TableNode.of, families(schema, parents), tables))


def from_tables(
    names: Sequence[object],
    levels: Sequence[Sequence[object]],
    parents: Sequence[Sequence[int]],
    tables: Sequence[ArrayLike],
    name: str = "",
    cuts: Mapping[str, Sequence[float]] | None = None,
    chosen: Edges = (),
) -> Joint:
    """A network in which every node is a table."""
    if len({len(names), len(levels), len(parents), len(tables)}) > 1:
        raise InputError("Each node needs a name of its own, levels, parents and a table.")
    points, given = cuts or {}, tuple(map(tuple, parents))
    require_known("node", points, [*map(str, names)])
    columns = [
        Column(own, Kind.ORDERED, tuple(map(label, labels)), tuple(map(float, points[own])))
        if own in points
        else Column(own, Kind.LABELS, tuple(map(label, labels)))
        for own, labels in zip(map(str, names), levels, strict=True)
    ]
    nodes = list(table_nodes(Schema(tuple(columns)), given, tables))
    # Levels that are named as bins are matched to the groups by name, so they are put in order.
    for at, column in enumerate(columns):
        bins = tuple(bin_names(column.cuts or ()))
        if column.cuts and bins != column.levels and set(bins) == set(column.levels):
            columns[at], order = column.cut(column.cuts), [*map(column.levels.index, bins)]
            for node, own in enumerate(given):
                if at in (family := (*own, node)):
                    table = np.take(nodes[node].table, order, family.index(at))
                    nodes[node] = TableNode(table)
    return Joint(Schema(tuple(columns)), given, tuple(nodes), name, tuple(chosen))
